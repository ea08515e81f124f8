"""The CUDA launchers of the Protocol in `kernels.paths`."""

from gpugraph.kernels.paths.cuda.search import breadth_first, weighted
from gpugraph.kernels.paths.cuda.streamed import relax_chunk
from gpugraph.kernels.paths.cuda.tight_edges import are_tight

__all__ = ["are_tight", "breadth_first", "relax_chunk", "weighted"]
