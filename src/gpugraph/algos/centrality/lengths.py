"""A graph whose weights are lengths, and the pruning of edges that no shortest path takes."""

from __future__ import annotations

import sys
from functools import cached_property

import numpy as np

from gpugraph.algos.centrality.reduction import ReducedGraph
from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import Weights, cast, ordered_bits
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import Progress


class WeightedGraph(DeviceGraph):
    """A graph with a length for each entry of `outgoing`.

    It has no loops. If it is undirected, an edge is exactly as long both ways.
    """

    def __init__(self, edges: DeviceGraph, lengths: Array) -> None:
        super().__init__(edges.device, *edges.outgoing, edges.directed)
        self.lengths = lengths
        self.weights = Weights(lengths)  # the same array, with its extremes cached

    @cached_property
    def incoming_lengths(self) -> Array:
        """The length of each entry of `incoming`."""
        return self.lengths[self.incoming_origin()] if self.directed else self.lengths

    def restricted_to(self, vertices: Array) -> WeightedGraph:
        subgraph = super().restricted_to(vertices)
        old_ends = (vertices[ends] for ends in subgraph.arcs())
        return WeightedGraph(subgraph, self.lengths[self.find(*old_ends)])

    def transposed(self) -> WeightedGraph:
        return WeightedGraph(super().transposed(), self.incoming_lengths)

    def filtered(self, is_included: Array) -> WeightedGraph:
        """The graph on the same vertices, with only the entries that `is_included` marks."""
        xp = self.device.xp
        indptr, indices = self.outgoing
        entries = xp.flatnonzero(is_included)
        new_indptr = xp.searchsorted(entries, indptr.astype(np.int64)).astype(np.int32)
        edges = DeviceGraph(self.device, new_indptr, indices[entries], self.directed)
        return WeightedGraph(edges, self.lengths[entries])


def with_lengths(graph: DeviceGraph, weights: Weights, has_loops: bool) -> WeightedGraph:
    """The graph without its loops, and with its weights as lengths."""
    device = graph.device
    lengths = weights.values
    if not graph.directed:  # the two weights of an edge may differ by rounding
        chunk = Chunk(0, *(array.view(np.int32) for array in graph.outgoing))
        entry = csr_kernels(device).first_unmirrored(device, chunk, lengths, chunk, lengths, 0.0)
        if entry is not None:
            bits = ordered_bits(lengths)
            lengths = device.xp.minimum(bits, bits[graph.incoming_origin()]).view(lengths.dtype)
    weighted = WeightedGraph(graph, lengths)
    return weighted.filtered(device.xp.not_equal(*weighted.arcs())) if has_loops else weighted


def prune_and_reduce(graph: WeightedGraph, tie_factor: float) -> ReducedGraph:
    """The reduced graph. A shallow one first loses each edge that the way through a hub beats.

    No shortest path takes such an edge, and in a shallow graph they can be most of the edges.
    """
    if depth_sample(graph).is_shallow:
        hub = int(graph.degrees().argmax())
        from_hub = _distances(graph, hub)
        to_hub = _distances(graph.transposed(), hub) if graph.directed else from_hub
        # An edge must lose by more than a tie and rounding on the longest possible path.
        relative_margin = tie_factor - 1 + 4 * graph.n * sys.float_info.epsilon
        margin = relative_margin * graph.n * graph.weights.largest
        tails, heads = graph.arcs()
        through_hub = to_hub[tails] + from_hub[heads] + margin
        del tails, heads
        is_kept = cast(graph.device, graph.lengths, np.float64) <= through_hub
        del through_hub
        graph = graph.filtered(is_kept)
    return ReducedGraph(graph)


def _distances(graph: WeightedGraph, source: int) -> Array:
    """The float64 distance of every vertex from `source`."""
    device = graph.device
    lengths = Weights(cast(device, graph.lengths, np.float64))
    no_bar = Progress(None, "batch", show=False)
    sources = np.array([source])
    return path_kernels(device).weighted(device, graph.outgoing, lengths, sources, no_bar)
