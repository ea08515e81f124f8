"""The CUDA launchers of the Protocol in `kernels.paths`."""

from gpugraph.kernels.paths.cuda.search import breadth_first, weighted
from gpugraph.kernels.paths.cuda.streamed import relax_chunk

__all__ = ["breadth_first", "relax_chunk", "weighted"]
