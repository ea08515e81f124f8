"""The CUDA launchers of the Protocol in `kernels.walks`."""

from gpugraph.kernels.walks.cuda.walking import walk

__all__ = ["walk"]
