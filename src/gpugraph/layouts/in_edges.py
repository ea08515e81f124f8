"""Incoming edges as CSR, for sweeps in which each vertex gathers from its in-neighbours."""

from __future__ import annotations

import numpy as np

from gpugraph.kernels.programs.types import LongRows
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph, number_pieces
from gpugraph.layouts.sorting import packed
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

PIECE_LENGTH = 1024  # of a long row: shorter pieces balance better, but leave more to add up


class InEdges:
    """With `renumber`, row i is vertex `order[i]`, and vertex v is row `place[v]`."""

    def __init__(self, pattern: DeviceGraph, renumber: bool) -> None:
        self.order: Array | None = None
        self.place: Array | None = None
        if not renumber:
            self.rows = pattern.incoming
            return
        xp = pattern.device.xp
        self.order = locality.by_shape(pattern).astype(np.int32)
        self.place = xp.empty_like(self.order)
        self.place[self.order] = xp.arange(pattern.n, dtype=np.int32)
        self.rows = DeviceGraph.from_keys(
            pattern.device, self._keys(pattern), pattern.n, True
        ).outgoing

    def origin(self, pattern: DeviceGraph) -> Array:
        """Where each entry lies among the graph's outgoing ones."""
        if self.place is None:
            return pattern.incoming_origin()
        return pattern.device.xp.argsort(self._keys(pattern)).astype(np.int32)

    def _keys(self, pattern: DeviceGraph) -> Array:
        assert self.place is not None
        tails, heads = pattern.arcs()
        return packed(self.place[heads], self.place[tails])


def share_from_first(pattern: DeviceGraph, in_edges: InEdges, count: int) -> float:
    """The share of the edges that leave the first `count` rows."""
    return float((in_edges.rows.indices[:: pattern.m // locality.SAMPLE + 1] < count).mean())


def long_rows(pattern: DeviceGraph, in_edges: InEdges, longer_than: int) -> LongRows:
    return long_rows_at(pattern.device, in_edges.rows.indptr.astype(np.int64), longer_than)


def long_rows_at(device: Device, offsets: Array, longer_than: int) -> LongRows:
    """From int64 offsets, of which the answer keeps the low 32 bits."""
    xp, degrees = device.xp, device.xp.diff(offsets)
    counts = (degrees > longer_than) * ((degrees - 1) // PIECE_LENGTH + 1)
    first, owner, rank = number_pieces(device, counts)
    start = offsets[owner] + rank * PIECE_LENGTH
    end = xp.minimum(start + PIECE_LENGTH, offsets[owner + 1])
    return LongRows(longer_than, *(array.astype(np.uint32) for array in (first, start, end)))


def mean_short_row(device: Device, offsets: Array, at_most: int) -> float:
    """The mean length of the rows that are neither empty nor long."""
    degrees = device.xp.diff(offsets)
    degrees = degrees[(degrees > 0) & (degrees <= at_most)]
    return float(degrees.mean()) if len(degrees) else 0.0
