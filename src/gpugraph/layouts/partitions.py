"""One rank's part of a graph, as in Gluon (Dathathri et al., PLDI 2018).

Each rank is the master of a range of vertices. The ranks form a grid, and an edge lies in the row
of its source's master and the column of its target's. One column gives "oec", one row "iec", and
the squarest grid "cvc". A rank has a mirror of every other vertex that its edges touch.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from gpugraph.layouts.chunks import HostArray, HostCsr
from gpugraph.layouts.host_graph import HostGraph, as_scipy

PARTITIONS = ("oec", "iec", "cvc")
BALANCES = ("edges", "vertices")


def even_bounds(before: np.ndarray, parts: int) -> list[int]:
    """Ranges of like cost, from the cost before each item and after the last."""
    marks = np.arange(1, parts) * (before[-1] / parts)
    return [0, *np.searchsorted(before, marks).tolist(), len(before) - 1]


def owner_bounds(indptr: np.ndarray, parts: int, balance: str) -> list[int]:
    """Rank r owns the vertices bounds[r]:bounds[r + 1]."""
    n = len(indptr) - 1
    if balance == "vertices" or parts == 1 or not indptr[-1]:
        return [n * part // parts for part in range(parts + 1)]
    return even_bounds(indptr, parts)


def grid_width(partition: str, size: int) -> int:
    if partition == "cvc":
        return max(width for width in range(1, math.isqrt(size) + 1) if size % width == 0)
    return size if partition == "iec" else 1


class Part:
    """Its `n` vertices are the graph's `vertices`, in order, so each rank's lie together."""

    def __init__(self, host: HostGraph, rank: int, size: int, partition: str, balance: str) -> None:
        indptr = host.rows.indptr
        if partition == "iec" and host.directed and size > 1:
            indptr = np.append(0, np.cumsum(host.in_degrees()))
        self.bounds = bounds = owner_bounds(indptr, size, balance)
        self.owned = slice(bounds[rank], bounds[rank + 1])
        self.routes: dict[Hashable, Any] = {}  # what it has agreed with the other ranks
        self._is_symmetric = size == 1 and not host.directed
        self._entries = slice(None)  # of the graph's: those of its sources' rows
        self._chosen: Any = slice(None)  # of those: the ones in its column of the grid
        if size == 1:
            self.n, self.outgoing, self.first_of = host.n, host.rows, bounds
            self.vertices: Any = slice(None)
        else:
            self._select(host, rank, grid_width(partition, size))
            self.first_of = np.searchsorted(self.vertices, bounds).tolist()
        self.masters = slice(self.first_of[rank], self.first_of[rank + 1])

    @cached_property
    def incoming(self) -> HostCsr:
        if self._is_symmetric:
            return self.outgoing
        transposed = self._transposed(np.zeros(self.outgoing.m, bool))
        return HostCsr(transposed.indptr, transposed.indices)

    def column(self, values: np.ndarray, dtype: np.dtype, is_incoming: bool) -> HostArray:
        """From a value for each of the graph's entries."""
        values = values[self._entries][self._chosen]
        if is_incoming:
            values = self._transposed(values.astype(dtype, copy=False)).data
        return HostArray(values, dtype)

    def _transposed(self, values: np.ndarray) -> Any:
        neighbour = self.outgoing.indices.values
        neighbour = neighbour.view(np.int32) if neighbour.dtype == np.uint32 else neighbour
        return as_scipy(self.outgoing.indptr, neighbour, values).tocsc()

    def _select(self, host: HostGraph, rank: int, width: int) -> None:
        bounds, leftmost = self.bounds, rank - rank % width
        sources = range(bounds[leftmost], bounds[leftmost + width])
        self._entries = host.rows.entries(sources)
        heads = host.csr.indices[self._entries]
        indptr = host.rows.indptr[sources.start : sources.stop + 1] - self._entries.start
        if width > 1:
            is_in_column = np.arange(len(bounds) - 1) % width == rank % width
            self._chosen = np.repeat(is_in_column, np.diff(bounds))[heads]
            heads, indptr = heads[self._chosen], np.flatnonzero(self._chosen).searchsorted(indptr)
        lengths, is_target = np.zeros(host.n, np.int64), np.zeros(host.n, bool)
        lengths[sources.start : sources.stop], is_target[heads] = np.diff(indptr), True
        is_here = is_target | (lengths > 0)
        is_here[self.owned] = True
        self.vertices = np.flatnonzero(is_here).astype(np.uint32)
        self.n, place = len(self.vertices), np.cumsum(is_here, dtype=np.int32) - 1
        self.is_source, self.is_target = lengths[is_here] > 0, is_target[is_here]
        self.outgoing = HostCsr(np.append(0, np.cumsum(lengths[is_here])), place[heads])
