"""A graph whose weights are lengths, for searches from many sources."""

from __future__ import annotations

import sys

import numpy as np

from gpugraph.algos.centrality.folding import ReducedGraph
from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.csr.types import NO_EDGE, WeightedChunk
from gpugraph.kernels.paths import path_kernels
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import Progress


class WeightedGraph(DeviceGraph):
    """Has no loops. If it is undirected, an edge is exactly as long both ways."""

    lengths: Array

    def __init__(self, edges: DeviceGraph, lengths: Array) -> None:
        super().__init__(edges.device, *edges.outgoing, edges.directed)
        self.lengths, self.weights = lengths, Weights(lengths)

    def restricted_to(self, vertices: Array) -> WeightedGraph:
        part = super().restricted_to(vertices)
        return WeightedGraph(
            part, self.lengths[self.find(*(vertices[ends] for ends in part.arcs()))]
        )

    def transposed(self) -> WeightedGraph:
        return WeightedGraph(super().transposed(), self.incoming_lengths)

    def keeping(self, is_kept: Array) -> WeightedGraph:
        xp, (start, neighbour) = self.device.xp, self.outgoing
        kept = xp.flatnonzero(is_kept)
        offsets = xp.searchsorted(kept, start.astype(np.int64)).astype(np.int32)
        edges = DeviceGraph(self.device, offsets, neighbour[kept], self.directed)
        return WeightedGraph(edges, self.lengths[kept])


def measured(whole: DeviceGraph, weights: Weights, has_loops: bool) -> WeightedGraph:
    device, lengths = whole.device, weights.values
    if not whole.directed:  # the two weights of an edge may differ by rounding
        offsets, columns = (array.view(np.int32) for array in whole.outgoing)
        chunk = WeightedChunk(0, 0, offsets, columns, lengths)
        if csr_kernels(device).first_unmirrored(device, chunk, chunk, 0.0) != NO_EDGE:
            lengths = device.xp.minimum(lengths, lengths[whole.incoming_origin()])
    graph = WeightedGraph(whole, lengths)
    return graph.keeping(device.xp.not_equal(*graph.arcs())) if has_loops else graph


def pruned_core(graph: WeightedGraph, stretch: float) -> ReducedGraph:
    """Without edges that are longer than the way round through the largest hub.

    No shortest path has one, and in a shallow graph they can be most of the edges.
    """
    if graph.depth_sample.is_shallow:
        hub = int(graph.degrees().argmax())
        from_hub = _distances(graph, hub)
        to_hub = _distances(graph.transposed(), hub) if graph.directed else from_hub
        # An edge must lose by more than a tie and rounding on the longest possible path.
        margin = (stretch - 1 + 4 * graph.n * sys.float_info.epsilon) * graph.n * graph.weights.most
        tails, heads = graph.arcs()
        graph = graph.keeping(graph.lengths <= to_hub[tails] + from_hub[heads] + margin)
        del tails, heads
    return ReducedGraph(graph)


def _distances(graph: WeightedGraph, source: int) -> Array:
    device, wide = graph.device, Weights(graph.lengths.astype(np.float64))
    search = path_kernels(device).weighted
    return search(device, graph.outgoing, wide, np.array([source]), Progress(None, "batch", False))
