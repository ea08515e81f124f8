"""The CPU launchers of the Protocols in `kernels.centrality`."""

from gpugraph.kernels.centrality.cpu.per_source import at_once, per_source_searches, table_sizes
from gpugraph.kernels.centrality.cpu.trees import peel

__all__ = ["at_once", "peel", "per_source_searches", "table_sizes"]
