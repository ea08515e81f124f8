"""The graph as the kernels with a block per source take it."""

from typing import NamedTuple

from gpugraph.kernels.centrality.types import PathLimits, Searchable
from gpugraph.kernels.distances.cuda.teams import Adjacency, team_bits_for
from gpugraph.kernels.primitives.types import Integer


class KernelGraph(NamedTuple):
    outgoing: Adjacency
    incoming: Adjacency
    directed: bool
    team_bits: Integer  # 2**team_bits lanes share a row
    limits: PathLimits


def as_kernel_graph(graph: Searchable, limits: PathLimits) -> KernelGraph:
    outgoing = Adjacency(graph.outgoing, graph.lengths)
    incoming = Adjacency(graph.incoming, graph.incoming_lengths)
    return KernelGraph(outgoing, incoming, graph.directed, team_bits_for(graph), limits)
