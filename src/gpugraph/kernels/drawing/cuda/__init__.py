"""The CUDA launchers of the Protocol in `kernels.drawing`."""

from gpugraph.kernels.drawing.cuda.forces import iterate

__all__ = ["iterate"]
