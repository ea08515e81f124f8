"""The CUDA launchers of the Protocol in `kernels.locality`."""

from gpugraph.kernels.locality.cuda.depth import advance_searches
from gpugraph.kernels.locality.cuda.propagation import propagate_labels

__all__ = ["advance_searches", "propagate_labels"]
