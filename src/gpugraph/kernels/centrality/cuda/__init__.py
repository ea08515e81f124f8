"""The CUDA launchers of the Protocols in `kernels.centrality`."""

from gpugraph.kernels.centrality.cuda.bit_parallel import bit_parallel_searches
from gpugraph.kernels.centrality.cuda.per_source import (
    concurrent_searches,
    per_source_searches,
    table_sizes,
)
from gpugraph.kernels.centrality.cuda.tiles import tiled_searches
from gpugraph.kernels.centrality.cuda.trees import peel

__all__ = [
    "bit_parallel_searches",
    "concurrent_searches",
    "peel",
    "per_source_searches",
    "table_sizes",
    "tiled_searches",
]
