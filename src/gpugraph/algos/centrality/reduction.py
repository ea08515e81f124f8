"""A smaller graph with the same shortest paths, renumbered for the cache.

Isolated vertices are dropped, and so may be the edges that no shortest path takes. Hanging trees
may be folded away. Paths into a tree are forced, so the vertex that a tree hangs from can stand for
all of it (Sariyüce et al., BADIOS).
"""

from __future__ import annotations

import sys

import numpy as np

from gpugraph.algos.centrality.components import Components, HangingTrees
from gpugraph.algos.centrality.source_order import source_order
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.searches import distances_from
from gpugraph.kernels.centrality.types import NO_PARENT
from gpugraph.layouts import locality
from gpugraph.layouts.depth_sample import depth_sample, inherit_depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array, itemsize

# For temporaries, and for the ancestor jumps, whose number depends on the height of the trees.
MARGIN_BYTES_PER_VERTEX = 88


def reduction_bytes(graph: DeviceGraph, has_lengths: bool) -> int:
    """The memory to allow for building a `ReducedGraph`. Not all these arrays exist at once."""
    entry_bytes = (  # in `DeviceGraph.restricted_to`
        itemsize(np.int32)  # the tails
        + itemsize(np.int64, np.int64)  # both ends, renumbered
        + itemsize(np.int64, np.int64, np.int64)  # the keys: shifted, complete and filtered
        + itemsize(np.int64)  # the sort's buffer
        + itemsize(np.int32)  # the new indices
    )
    if has_lengths:  # in `WeightedGraph.restricted_to`
        entry_bytes += (
            itemsize(np.int64, np.int64)  # both ends, in the old numbering
            + itemsize(np.int64, np.int64)  # their key, and the entry at which it is found
            + itemsize(np.float64)  # the length
        )
    vertex_bytes = (
        itemsize(np.int32, np.int32, np.int64)  # component, parent and folded_vertices
        + itemsize(np.float64, np.float64, np.float64)  # a component's two sizes, and a subtree's
        + itemsize(np.int64, np.int64, np.int64)  # vertices, their new numbers and source_order
        + itemsize(np.int32) * len(locality.PATCH_ROUNDS)  # the labels that give the new order
        + itemsize(np.int64, np.int64, np.int64)  # that order, an argsort and its buffer
        + MARGIN_BYTES_PER_VERTEX
    )
    return entry_bytes * graph.m + vertex_bytes * graph.n


class ReducedGraph:
    """The subgraph on the vertices that `is_included` marks, or else on those with an edge.

    `graph` is that subgraph, renumbered for locality, and its vertex v is `vertices[v]` in the
    original. `source_order` lists its vertices so that those with similar searches are adjacent.
    """

    def __init__(self, original: DeviceGraph, is_included: Array | None = None) -> None:
        xp = original.device.xp
        if is_included is None:
            is_included = original.degrees() > 0
            is_included[original.outgoing.indices] = True
        self.vertices = xp.flatnonzero(is_included)
        self.graph = original.restricted_to(self.vertices)
        self.source_order = xp.arange(self.graph.n)
        if self.graph.m:
            sample = depth_sample(self.graph)
            order = locality.by_shape(self.graph)
            self.vertices, self.graph = self.vertices[order], self.graph.restricted_to(order)
            inherit_depth_sample(self.graph, sample)
            self.source_order = source_order(self.graph)


class FoldedGraph(ReducedGraph):
    """An undirected graph reduced to what is left without its trees, and how those hang from it.

    `folded_vertices` lists the vertices that have a `parent`. That array, `component_size` and
    `subtree_size` have a value for each vertex of the original.
    """

    def __init__(self, original: DeviceGraph) -> None:
        xp = self._xp = original.device.xp
        components, trees = original.layout(Components), original.layout(HangingTrees)
        self.component_sums = components.sums
        self.component_size = components.n_vertices
        self.parent = trees.parent
        self.folded_vertices = xp.flatnonzero(self.parent != NO_PARENT)
        self._jumps = self._ancestor_jumps()
        self.subtree_size = self.subtree_sums(xp.ones(original.n))
        super().__init__(original, trees.remains)

    def subtree_sums(self, values: Array) -> Array:
        """For each vertex, the sum of `values` over itself and all that hangs from it."""
        sums = values.copy()
        for descendants, ancestors in self._jumps:
            self._xp.add.at(sums, ancestors, sums[descendants])
        return sums

    def _ancestor_jumps(self) -> list[tuple[Array, Array]]:
        """For k = 0, 1, ...: the vertices with an ancestor 2**k steps up, and those ancestors."""
        jumps = []
        descendants = self.folded_vertices.astype(np.int32)
        ancestor_of = self.parent.copy()
        while len(descendants):
            ancestors = ancestor_of[descendants]
            jumps.append((descendants, ancestors))
            twice_as_high = ancestor_of[ancestors]
            ancestor_of[descendants] = twice_as_high
            descendants = descendants[twice_as_high != NO_PARENT]
        return jumps


def prune_and_reduce(graph: WeightedGraph, tie_factor: float) -> ReducedGraph:
    """The reduced graph. A shallow one first loses each edge that the way through a hub beats.

    No shortest path takes such an edge, and in a shallow graph they can be most of the edges.
    """
    if depth_sample(graph).is_shallow:
        hub = int(graph.degrees().argmax())
        from_hub = distances_from(graph.widened(), hub)
        to_hub = distances_from(graph.transposed().widened(), hub) if graph.directed else from_hub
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
