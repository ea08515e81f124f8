"""A graph as the search kernels see it, with the layouts that only some of them need."""

from __future__ import annotations

import numpy as np

from gpugraph.algos.centrality.tiles import tile_rows
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.pieces import cut_into_pieces
from gpugraph.algos.distances.searches import distances_from
from gpugraph.kernels.centrality.types import LaneLengths, TiledRows
from gpugraph.kernels.distances.types import Pieces
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.depth_sample import DepthSample, depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array

MAX_NARROW_LENGTH = 4096  # so that float32 holds the length of any path of as many edges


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
    def lane_lengths(self) -> LaneLengths:
        return self._graph.layout(_lane_lengths)

    @property
    def longest_row(self) -> int:
        """The most entries in any row, outgoing or incoming."""
        return self._graph.layout(_longest_row)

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

    def distances_from(self, source: int, cutoff: float, budget: int) -> Array:
        """Each vertex's distance by length, as float64, from a search with the whole device."""
        graph = self._graph
        assert isinstance(graph, WeightedGraph)
        return distances_from(graph.in_float64(), source, cutoff, budget)


def _lane_lengths(graph: DeviceGraph) -> LaneLengths:
    assert isinstance(graph, WeightedGraph)
    device = graph.device
    wide = cast(device, graph.lengths, np.float64)
    is_small = graph.weights.largest <= MAX_NARROW_LENGTH
    is_narrow = is_small and not (wide.astype(np.int32) != wide).any()
    outgoing = cast(device, graph.lengths, np.float32) if is_narrow else wide
    if not graph.directed:
        return LaneLengths(outgoing, outgoing)
    return LaneLengths(outgoing, cast(device, graph.incoming_lengths, outgoing.dtype))


def _longest_row(graph: DeviceGraph) -> int:
    xp = graph.device.xp
    return max(int(xp.diff(rows.indptr).max()) for rows in (graph.outgoing, graph.incoming))


def _tails(graph: DeviceGraph) -> tuple[Array, Array]:
    outgoing = graph.tails_of(graph.outgoing).view(np.uint32)
    if not graph.directed:
        return outgoing, outgoing
    return outgoing, graph.tails_of(graph.incoming).view(np.uint32)
