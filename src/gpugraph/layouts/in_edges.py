"""Incoming edges as CSR, for sweeps in which each vertex gathers from its in-neighbours."""

from __future__ import annotations

import numpy as np

from gpugraph.kernels.programs.types import LongRows
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph, number_pieces
from gpugraph.layouts.sorting import packed, stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

PIECE_LENGTH = 1024  # of a long row: shorter pieces balance better, but leave more to add up


class InEdges:
    """A graph's incoming `rows`, with the vertices as they are or renumbered for locality.

    If they are renumbered, row i is vertex `order[i]`, and vertex v is row `place[v]`.
    """

    def __init__(self, graph: DeviceGraph, renumber: bool) -> None:
        self.order: Array | None = None
        self.place: Array | None = None
        if not renumber:
            self.rows = graph.incoming
            return
        xp = graph.device.xp
        self.order = locality.by_shape(graph).astype(np.int32)
        self.place = xp.empty_like(self.order)
        self.place[self.order] = xp.arange(graph.n, dtype=np.int32)
        self.rows = DeviceGraph.from_keys(graph.device, self._keys(graph), graph.n, True).outgoing

    def origin(self, graph: DeviceGraph) -> Array:
        """Where each entry lies among the graph's outgoing ones."""
        if self.place is None:
            return graph.incoming_origin()
        return graph.device.xp.argsort(self._keys(graph)).astype(np.int32)

    def _keys(self, graph: DeviceGraph) -> Array:
        """For each outgoing entry, a key that sorts it into the renumbered incoming rows."""
        assert self.place is not None
        tails, heads = graph.arcs()
        return packed(self.place[heads], self.place[tails])


class InAndOutEdges:
    """The incoming `rows` of an `InEdges`, and the `outgoing` ones in the same numbering."""

    def __init__(self, graph: DeviceGraph, in_edges: InEdges) -> None:
        self.order, self.place, self.rows = in_edges.order, in_edges.place, in_edges.rows
        self._in_edges = in_edges
        self.outgoing = graph.outgoing
        if self.place is not None:
            self.outgoing = DeviceGraph(graph.device, *self.rows, graph.directed).incoming

    def origin(self, graph: DeviceGraph) -> Array:
        """Where each incoming entry, and then each outgoing one, lies among the graph's own."""
        xp = graph.device.xp
        incoming = self._in_edges.origin(graph)
        if self.place is None:
            return xp.concatenate([incoming, xp.arange(graph.m, dtype=np.int32)])
        return xp.concatenate([incoming, incoming[stable_order(graph.device, self.rows.indices)]])


def share_from_first(graph: DeviceGraph, in_edges: InEdges, n_rows: int) -> float:
    """The share of a sample of the edges whose source is among the first `n_rows`."""
    return float((in_edges.rows.indices[:: graph.m // locality.SAMPLE + 1] < n_rows).mean())


def long_rows(graph: DeviceGraph, in_edges: InEdges, longer_than: int) -> LongRows:
    """`cut_long_rows`, in the form that `DeviceGraph.layout` can keep."""
    return cut_long_rows(graph.device, in_edges.rows.indptr.astype(np.int64), longer_than)


def cut_long_rows(
    device: Device, indptr: Array, longer_than: int, length: int | None = None
) -> LongRows:
    """The pieces of the long rows. `indptr` is int64, and their bounds keep its low 32 bits."""
    xp = device.xp
    length = length or PIECE_LENGTH
    degrees = xp.diff(indptr)
    piece_counts = (degrees > longer_than) * ((degrees - 1) // length + 1)
    first_piece, row, place_in_row = number_pieces(device, piece_counts)
    start = indptr[row] + place_in_row * length
    end = xp.minimum(start + length, indptr[row + 1])
    return LongRows(longer_than, *(array.astype(np.uint32) for array in (first_piece, start, end)))


def mean_short_row(device: Device, indptr: Array, max_length: int) -> float:
    """The mean length of the rows that have from 1 to `max_length` entries, or 0."""
    degrees = device.xp.diff(indptr)
    degrees = degrees[(degrees > 0) & (degrees <= max_length)]
    return float(degrees.mean()) if len(degrees) else 0.0
