"""The CUDA launchers of the Protocol in `kernels.ranking`."""

from gpugraph.kernels.ranking.cuda.personalized import iterate, list_top

__all__ = ["iterate", "list_top"]
