"""A graph's core: what is left without isolated vertices and, if folded, hanging trees.

Paths into a tree are forced, so a core vertex can stand for the whole tree that hangs from it
(Sariyüce et al., BADIOS).
"""

from __future__ import annotations

import numpy as np

from gpugraph.kernels.centrality import centrality_kernels
from gpugraph.kernels.components import component_kernels
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.runtime.arrays import Array


def bytes_for_core(pattern: DeviceGraph) -> int:
    """A bound on the memory that building a `ReducedGraph` takes at its peak."""
    return (56 if pattern.lengths is None else 96) * pattern.m + 200 * pattern.n


class ReducedGraph:
    """`pattern` is the renumbered core, and `vertices` its vertices in the whole graph.

    `source_order` lists the core so that sources with similar searches are next to each other.
    """

    def __init__(self, whole: DeviceGraph, in_core: Array = None) -> None:
        xp = whole.device.xp
        if in_core is None:
            in_core = whole.degrees() > 0
            in_core[whole.outgoing.indices] = True
        self.vertices = xp.flatnonzero(in_core)
        self.pattern = whole.restricted_to(self.vertices)
        self.source_order = xp.arange(self.pattern.n)
        if self.pattern.m:
            sample, order = self.pattern.depth_sample, locality.by_shape(self.pattern)
            self.vertices, self.pattern = self.vertices[order], self.pattern.restricted_to(order)
            self.pattern.depth_sample, self.pattern.is_local = sample, True
            self.source_order = locality.by_nearest_hub(self.pattern)


class Folded(ReducedGraph):
    """The core of an undirected graph without its trees, and how those hang from it."""

    def __init__(self, whole: DeviceGraph) -> None:
        device, xp = whole.device, whole.device.xp
        self._xp = xp
        tails, heads = whole.arcs()
        self.root = component_kernels(device).roots(device, whole.outgoing, whole.directed)
        self.component_size = self.component_sums(xp.ones(whole.n))
        degrees = whole.degrees().astype(np.float64)
        degrees[tails[tails == heads]] -= 1
        in_tree = self.component_sums(degrees) == 2 * (self.component_size - 1)
        pinned = in_tree & (self.root == xp.arange(whole.n))
        self.parent = centrality_kernels(device).peel(device, tails, heads, pinned)
        del tails, heads

        self.hanging = xp.flatnonzero(self.parent >= 0)
        self._jumps = self._doubling_jumps()
        self.subtree_size = self.subtree_sums(xp.ones(whole.n))
        super().__init__(whole, (self.parent < 0) & ~in_tree)

    def component_sums(self, values: Array) -> Array:
        """For each vertex, the sum over its component."""
        sums = self._xp.zeros(len(values))
        self._xp.add.at(sums, self.root, values)
        return sums[self.root]

    def subtree_sums(self, values: Array) -> Array:
        """For each vertex, the sum over itself and all that hangs from it."""
        sums = values.copy()
        for below, above in self._jumps:
            self._xp.add.at(sums, above, sums[below])
        return sums

    def _doubling_jumps(self) -> list[tuple[Array, Array]]:
        """For k = 0, 1, ...: the vertices with an ancestor 2**k steps up, and that ancestor."""
        jumps, below, ancestor = [], self.hanging.astype(np.int32), self.parent.copy()
        while len(below):
            above = ancestor[below]
            jumps.append((below, above))
            ancestor[below] = higher = ancestor[above]
            below = below[higher >= 0]
        return jumps
