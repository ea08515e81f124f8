"""A graph as the search kernels see it, with the layouts that only some of them need."""

from __future__ import annotations

import numpy as np

from gpugraph.algos.centrality.tiles import tile_rows
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.pieces import cut_into_pieces
from gpugraph.kernels.centrality.types import TiledRows
from gpugraph.kernels.distances.types import Pieces
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.depth_sample import DepthSample, depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array


class SearchView:
    """The `Searchable` for one call. Each layout is built at first use, and `graph` keeps it.

    The view itself is never cached, since it refers to the graph.
    """

    def __init__(self, graph: DeviceGraph, is_renumbered: bool) -> None:
        self._graph = graph
        self.is_renumbered = is_renumbered  # so that neighbours have nearby numbers
        self.device = graph.device
        self.n = graph.n
        self.m = graph.m
        self.directed = graph.directed
        self.outgoing = graph.outgoing
        self.lengths = graph.lengths if isinstance(graph, WeightedGraph) else None
        self.has_zero_lengths = isinstance(graph, WeightedGraph) and graph.weights.smallest == 0

    @property
    def incoming(self) -> Csr:
        return self._graph.incoming

    @property
    def incoming_lengths(self) -> Array | None:
        return self._graph.incoming_lengths if isinstance(self._graph, WeightedGraph) else None

    @property
    def tails(self) -> tuple[Array, Array]:
        return self._graph.layout(_tails)

    @property
    def pieces(self) -> Pieces:
        return self._graph.layout(cut_into_pieces)

    @property
    def tiled_rows(self) -> TiledRows:
        return self._graph.layout(tile_rows)

    @property
    def depth_sample(self) -> DepthSample:
        return depth_sample(self._graph)


def _tails(graph: DeviceGraph) -> tuple[Array, Array]:
    outgoing = graph.tails_of(graph.outgoing).view(np.uint32)
    if not graph.directed:
        return outgoing, outgoing
    return outgoing, graph.tails_of(graph.incoming).view(np.uint32)
