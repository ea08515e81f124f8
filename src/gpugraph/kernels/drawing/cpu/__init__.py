"""The CPU launchers of the Protocol in `kernels.drawing`."""

from gpugraph.kernels.drawing.cpu.forces import iterate

__all__ = ["iterate"]
