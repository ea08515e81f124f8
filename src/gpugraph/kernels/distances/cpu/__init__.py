"""The CPU launchers of the Protocol in `kernels.distances`."""

from gpugraph.kernels.distances.cpu.per_source import per_source_searches, table_sizes

__all__ = ["per_source_searches", "table_sizes"]
