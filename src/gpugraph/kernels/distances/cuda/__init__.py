"""The CUDA launchers of the Protocols in `kernels.distances`."""

from gpugraph.kernels.distances.cuda.blocks import table_sizes
from gpugraph.kernels.distances.cuda.columns import collect_one
from gpugraph.kernels.distances.cuda.lanes import lane_searches
from gpugraph.kernels.distances.cuda.per_source import per_source_searches

__all__ = ["collect_one", "lane_searches", "per_source_searches", "table_sizes"]
