"""The CPU launchers of the Protocol in `kernels.ranking`."""

from gpugraph.kernels.ranking.cpu.personalized import iterate, list_top

__all__ = ["iterate", "list_top"]
