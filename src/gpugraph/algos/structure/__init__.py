"""The methods of `Graph` that run on its device. `Graph` lies below, so it is handed these."""

from gpugraph.algos.structure.degrees import degree
from gpugraph.algos.structure.derived import largest_component, reverse, subgraph, to_undirected

__all__ = ["degree", "largest_component", "reverse", "subgraph", "to_undirected"]
