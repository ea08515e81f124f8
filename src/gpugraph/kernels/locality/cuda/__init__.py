"""The CUDA launchers of the Protocol in `kernels.locality`."""

from gpugraph.kernels.locality.cuda.depth import advance
from gpugraph.kernels.locality.cuda.propagation import spread

__all__ = ["advance", "spread"]
