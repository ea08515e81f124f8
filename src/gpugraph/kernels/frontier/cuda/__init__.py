"""The CUDA launcher of the Protocol in `kernels.frontier`."""

from gpugraph.kernels.frontier.cuda.traversal import prepare

__all__ = ["prepare"]
