"""The CPU launchers of the Protocol in `kernels.walks`."""

from gpugraph.kernels.walks.cpu.walking import walk

__all__ = ["walk"]
