"""An undirected graph with each edge kept once, pointing at the end that is more of a hub.

Hubs are renumbered first, the largest lowest, and an arc leads to its lower-numbered end. No row
is then much longer than the square root of the number of entries, however large the hubs are.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.types import HUB_DEGREE, PIECE_ARRIVALS, Arcs, Arrivals, Lists
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph, number_pieces
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array

CLASS_SHIFT = 21  # leaves a float32's exponent and two bits: four classes to each doubling


class Oriented:
    """Vertex v here is row `row[v]` of the graph, and row r is vertex `vertex[r]`.

    Vertices of like degree keep their order, and with it their locality. `is_local` first looks
    for an order that has more.
    """

    def __init__(self, pattern: DeviceGraph, is_local: bool) -> None:
        self.device, self.n, self._rows = pattern.device, pattern.n, pattern.outgoing
        xp, steps = self.device.xp, counting_kernels(self.device)
        degree = steps.degrees(self.device, self._rows)
        rank = -(degree.astype(np.float32).view(np.int32) >> CLASS_SHIFT) * (degree >= HUB_DEGREE)
        if is_local:
            order = locality.by_shape(pattern)
            self.row = order[stable_order(self.device, rank[order])].astype(np.int32)
        else:
            self.row = stable_order(self.device, rank)
        self.vertex = xp.empty(self.n, np.int32)
        self.vertex[self.row] = xp.arange(self.n, dtype=np.int32)

        start, head, tail = steps.orient(self.device, self._rows, self.vertex)
        self.arcs = Arcs(start, head, tail, degree.take(self.row))
        self._directed = DeviceGraph(self.device, start, head, True)
        self.m, self.hubs = len(head), self.count_from(HUB_DEGREE)
        lengths = self._directed.degrees().astype(np.int64)
        self.wedges = int((lengths * (lengths - 1)).sum()) // 2  # pairs of arcs with one tail
        self.top_degree = int(degree.max()) if self.m else 0
        self.longest_row = int(lengths.max()) if self.m else 0
        self._arrivals: dict[int, tuple[Arrivals, int]] = {}

    def count_from(self, degree: int) -> int:
        """How many vertices have this degree or more. For a hub's power of two, they come first."""
        return int(self.device.xp.count_nonzero(self.arcs.degree >= degree))

    @cached_property
    def lists(self) -> Lists:
        start, neighbour = self._rows
        return Lists(start.take(self.row), start[1:].take(self.row), neighbour)

    def arrivals(self, most_pieces: int) -> tuple[Arrivals, int]:
        """With up to `most_pieces` for a vertex. Also how many pieces belong to hubs."""
        if most_pieces not in self._arrivals:
            xp, by_head = self.device.xp, self._by_head
            counts = (self.arcs.degree.view(np.int32) - self._directed.degrees()).astype(np.int64)
            pieces = xp.minimum((counts + PIECE_ARRIVALS - 1) // PIECE_ARRIVALS, most_pieces)
            first, owner, rank = number_pieces(self.device, pieces)
            start = xp.full(len(owner) + 1, self.m, np.uint32)
            start[:-1] = (xp.cumsum(counts) - counts)[owner] + counts[owner] * rank // pieces[owner]
            arrivals = Arrivals(start, owner.view(np.uint32), *by_head)
            self._arrivals[most_pieces] = arrivals, int(first[self.hubs])
        return self._arrivals[most_pieces]

    def on_entries(self, values: Array) -> Array:
        """From a value for each arc, one for each entry of the graph; 0 for a loop."""
        spread = counting_kernels(self.device).spread
        return spread(self.device, self._rows, self.vertex, self.arcs, values)

    @cached_property
    def _by_head(self) -> tuple[Array, Array]:
        arcs = self._directed.incoming_origin()
        return self.arcs.tail.take(arcs), arcs.view(np.uint32)
