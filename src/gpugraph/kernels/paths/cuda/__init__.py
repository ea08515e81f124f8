"""The CUDA launchers of the Protocol in `kernels.paths`."""

from gpugraph.kernels.paths.cuda.search import breadth_first, prepare_chunks, weighted
from gpugraph.kernels.paths.cuda.tight_edges import are_tight

__all__ = ["are_tight", "breadth_first", "prepare_chunks", "weighted"]
