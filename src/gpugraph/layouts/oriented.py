"""An undirected graph with each edge kept once, as an arc towards the end of higher degree.

Hubs are renumbered first, the largest lowest, and an arc leads to its lower-numbered end. No row
is then much longer than the square root of the number of entries, however large the hubs are.
"""

from __future__ import annotations

import zlib
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.intersections import counting_kernels, host_orientation
from gpugraph.kernels.intersections.types import ARCS_PER_PIECE, HUB_DEGREE, Arcs, InArcs, Lists
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph, number_pieces
from gpugraph.layouts.on_host.csr import HostCsr
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

CLASS_SHIFT = 21  # leaves a float32's exponent and two bits: four classes to each doubling


class OrientedGraph:
    """The arcs, and the layouts that are made from them at first use.

    A *row* is one of the given graph's, and a *vertex* is its number here. With `for_locality`, the
    rows are first put in an order in which neighbours lie close together.
    """

    def __init__(self, graph: DeviceGraph, for_locality: bool) -> None:
        self.device = device = graph.device
        self.n = graph.n
        self._rows = graph.outgoing
        kernels = counting_kernels(device)
        degree = kernels.degrees(device, self._rows)
        self.max_degree = int(degree.max()) if graph.m else 0
        self.row_of_vertex = _hubs_first(graph, degree, self.max_degree, for_locality)
        self.vertex_of_row = device.xp.empty(self.n, np.int32)
        self.vertex_of_row[self.row_of_vertex] = device.xp.arange(self.n, dtype=np.int32)

        indptr, head, tail = kernels.orient(device, self._rows, self.vertex_of_row)
        self.arcs = Arcs(indptr, head, tail, degree.take(self.row_of_vertex))
        self._directed = DeviceGraph(device, indptr, head, True)
        self.m = len(head)
        self.n_hubs = self.count_vertices(HUB_DEGREE)
        lengths = self._directed.degrees().astype(np.int64)
        self.n_wedges = int((lengths * (lengths - 1)).sum()) // 2  # pairs of arcs with one tail
        self.longest_row = int(lengths.max()) if self.m else 0
        self._in_arcs: dict[int, tuple[InArcs, int]] = {}

    def count_vertices(self, min_degree: int) -> int:
        """How many have this degree or more. They come first if it is a hub's power of two."""
        return int(self.device.xp.count_nonzero(self.arcs.degree >= min_degree))

    @cached_property
    def checksum(self) -> int:
        """A hash of the order of the vertices, by which ranks can tell that theirs agree."""
        return zlib.crc32(self.device.download(self.row_of_vertex, may_pin=False).data)

    @cached_property
    def lists(self) -> Lists:
        indptr, indices = self._rows
        return Lists(indptr.take(self.row_of_vertex), indptr[1:].take(self.row_of_vertex), indices)

    def in_arcs(self, max_pieces: int) -> tuple[InArcs, int]:
        """The arcs by head, in up to `max_pieces` for each, and how many pieces are the hubs'."""
        if max_pieces not in self._in_arcs:
            self._in_arcs[max_pieces] = self._cut_into_pieces(max_pieces)
        return self._in_arcs[max_pieces]

    def to_entries(self, values: Array) -> Array:
        """A value for each entry of the given graph, from one for each arc; 0 for a loop."""
        kernels = counting_kernels(self.device)
        return kernels.to_entries(self.device, self._rows, self.vertex_of_row, self.arcs, values)

    @cached_property
    def _by_head(self) -> tuple[Array, Array]:
        """The tails and positions of the arcs, in order of their heads."""
        positions = self._directed.incoming_origin()
        return self.arcs.tail.take(positions), positions.view(np.uint32)

    def _cut_into_pieces(self, max_pieces: int) -> tuple[InArcs, int]:
        xp = self.device.xp
        tails, positions = self._by_head
        in_degree = (self.arcs.degree.view(np.int32) - self._directed.degrees()).astype(np.int64)
        pieces = xp.minimum((in_degree + ARCS_PER_PIECE - 1) // ARCS_PER_PIECE, max_pieces)
        first_piece, head, rank = number_pieces(self.device, pieces)
        indptr = xp.full(len(head) + 1, self.m, np.uint32)
        head_start = (xp.cumsum(in_degree) - in_degree)[head]
        indptr[:-1] = head_start + in_degree[head] * rank // pieces[head]
        return InArcs(indptr, head.view(np.uint32), tails, positions), int(first_piece[self.n_hubs])


class OrientedOnHost(NamedTuple):
    """The arcs of a graph of any size, for streaming."""

    rows: HostCsr
    vertex_of_row: np.ndarray


def oriented_on_host(host: HostGraph) -> OrientedOnHost:
    cpu = Device()
    vertex_of_row = np.empty(host.n, np.int32)
    row_of_vertex = stable_order(cpu, _hub_classes(host.simple_degrees.values))
    vertex_of_row[row_of_vertex] = np.arange(host.n, dtype=np.int32)
    with cpu.locked():
        rows = Csr(host.rows.indptr, host.csr.indices)
        indptr, heads = host_orientation().oriented_rows(rows, vertex_of_row)
    return OrientedOnHost(HostCsr(indptr, heads), vertex_of_row)


def _hubs_first(graph: DeviceGraph, degree: Array, max_degree: int, for_locality: bool) -> Array:
    """The rows in their new order, as int32: hubs by falling class of degree, and then the rest.

    Rows of one class keep their order, and with it their locality.
    """
    device, has_hubs = graph.device, max_degree >= HUB_DEGREE
    if not for_locality:
        if has_hubs:
            return stable_order(device, _hub_classes(degree))
        return device.xp.arange(graph.n, dtype=np.int32)
    order = locality.by_shape(graph)
    if has_hubs:
        order = order[stable_order(device, _hub_classes(degree)[order])]
    return order.astype(np.int32)


def _hub_classes(degree: Array) -> Array:
    """int32 keys that are lowest for the largest hubs, and 0 for all other vertices."""
    return -(degree.astype(np.float32).view(np.int32) >> CLASS_SHIFT) * (degree >= HUB_DEGREE)
