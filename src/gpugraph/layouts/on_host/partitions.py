"""One rank's part of a graph, as in Gluon (Dathathri et al., PLDI 2018).

Each rank is the master of a range of vertices. The ranks form a grid, and an edge lies in the row
of its source's master and the column of its target's. One column gives "oec", one row "iec", and
the squarest grid "cvc". A rank has a mirror of every other vertex that its edges touch.
"""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from gpugraph.kernels.csr import counting_sort
from gpugraph.layouts.directions import (
    OPPOSITE,
    BlockEdges,
    degrees_along,
    edges_on_host,
    size_along,
)
from gpugraph.layouts.on_host.csr import Block, HostArray, HostCsr, indptr_of
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.runtime import comm
from gpugraph.runtime.arrays import Array

PARTITIONS = ("oec", "iec", "cvc")
BALANCES = ("edges", "vertices")


def even_bounds(cumulative_cost: Array, parts: int, xp: Any = np) -> list[int]:
    """The bounds of ranges of like cost. `cumulative_cost` starts at 0, as an `indptr` does."""
    targets = (xp.arange(1, parts) * int(cumulative_cost[-1]) + (parts - 1)) // parts
    return [0, *xp.searchsorted(cumulative_cost, targets).tolist(), len(cumulative_cost) - 1]


def owner_bounds(indptr: Array, parts: int, balance: str, xp: Any = np) -> list[int]:
    """Rank r owns the vertices bounds[r]:bounds[r + 1]. `xp` is the array module of `indptr`."""
    n = len(indptr) - 1
    if balance == "vertices" or parts == 1 or not int(indptr[-1]):
        return [n * part // parts for part in range(parts + 1)]
    return even_bounds(indptr, parts, xp)


def grid_width(partition: str, size: int) -> int:
    """The number of columns in the grid of `size` ranks."""
    if partition == "cvc":
        return max(width for width in range(1, math.isqrt(size) + 1) if size % width == 0)
    return size if partition == "iec" else 1


class Part:
    """One rank's edges in a direction (see `layouts.directions`), and its masters and mirrors.

    Its `n` vertices are the graph's `vertices`, in order, so those with one master lie together.
    It reads the graph a block at a time, and so never holds more than its own edges.
    """

    def __init__(
        self, host: HostGraph, direction: str, rank: int, size: int, partition: str, balance: str
    ) -> None:
        self._stored = host.rows
        self._direction = direction
        self._is_whole = size == 1
        self._is_symmetric = size == 1 and direction == "out" and not host.directed
        self.is_as_stored = size == 1 and direction == "out"
        self.routes: dict[Hashable, Any] = {}  # what it has agreed with the other ranks

        n = size_along(host.n, direction)
        self.bounds = [0, n]  # in rows of the graph
        if size > 1:
            degrees = degrees_along(host, OPPOSITE[direction] if partition == "iec" else direction)
            self.bounds = owner_bounds(indptr_of(degrees), size, balance)
        self.owned = slice(self.bounds[rank], self.bounds[rank + 1])
        width = grid_width(partition, size)
        first_in_grid_row = rank - rank % width
        self._tails = range(self.bounds[first_in_grid_row], self.bounds[first_in_grid_row + width])
        self._may_be_head = None  # for each of the graph's vertices, unless all may
        if width > 1:
            is_in_column = np.arange(size) % width == rank % width
            self._may_be_head = np.repeat(is_in_column, np.diff(self.bounds))

        self.n = n
        self.vertices: Any = slice(None)
        self.local_bounds = self.bounds
        if size > 1:
            self._choose_vertices()
        self.masters = slice(self.local_bounds[rank], self.local_bounds[rank + 1])

    @cached_property
    def outgoing(self) -> HostCsr:
        return self._stored if self.is_as_stored else self._rows(is_incoming=False)

    @cached_property
    def incoming(self) -> HostCsr:
        return self._stored if self._is_symmetric else self._rows(is_incoming=True)

    @cached_property
    def degrees(self) -> np.ndarray:
        """The out-degree and the in-degree of each of its vertices, as two rows."""
        degrees = np.zeros((2, self.n), np.uint32)
        for edges in self._edges():
            counting_sort().count(edges.tails, degrees[0])
            counting_sort().count(edges.heads, degrees[1])
        return degrees

    def column(
        self, values_of: Callable[[Block], np.ndarray], dtype: np.dtype, is_incoming: bool
    ) -> HostArray:
        """A value for each entry of `incoming` or `outgoing`, given those of the graph's blocks."""
        with comm.current().on_host():
            return self._by_row(lambda one: values_of(one.block)[one.chosen], dtype, is_incoming)

    def rows_of(self, vertices: np.ndarray) -> np.ndarray:
        """Its numbers for those of the graph's vertices that it has."""
        if self._is_whole:
            return vertices
        wanted = vertices.astype(np.uint32)
        first, end = (self.vertices.searchsorted(wanted, side) for side in ("left", "right"))
        return first[first < end]

    def _choose_vertices(self) -> None:
        """Keep the masters, and the ends of the edges."""
        is_here = np.logical_or(*self.degrees)
        is_here[self.owned] = True
        self.vertices = np.flatnonzero(is_here).astype(np.uint32)
        self.degrees = self.degrees.compress(is_here, axis=1)
        self.n = len(self.vertices)
        self.local_bounds = np.searchsorted(self.vertices, self.bounds).tolist()

    def _rows(self, is_incoming: bool) -> HostCsr:
        far_ends = attrgetter("tails" if is_incoming else "heads")
        indices = self._by_row(far_ends, np.dtype(np.uint32), is_incoming)
        return HostCsr(indptr_of(self.degrees[int(is_incoming)]), indices)

    def _by_row(
        self, values_of: Callable[[BlockEdges], np.ndarray], dtype: np.dtype, is_incoming: bool
    ) -> HostArray:
        """The edges' values, sorted by their heads or by their tails."""
        part = weakref.proxy(self)  # a cycle would hold their memory

        def build() -> np.ndarray:
            cursors = indptr_of(part.degrees[int(is_incoming)])
            placed = np.empty(cursors[-1], dtype)
            for edges in part._edges():
                rows = edges.heads if is_incoming else edges.tails
                counting_sort().place(rows, values_of(edges).astype(dtype), cursors, placed)
            return placed

        return HostArray.built_by(build)

    def _edges(self) -> Iterator[BlockEdges]:
        """Its edges, with their ends in its own numbers."""
        blocks = edges_on_host(self._stored, self._direction, self._tails, self._may_be_head)
        if self.n == self.bounds[-1]:
            return blocks
        local_row = np.empty(self.bounds[-1], np.int32)
        local_row[self.vertices] = np.arange(self.n, dtype=np.int32)
        return (
            edges._replace(tails=local_row.take(edges.tails), heads=local_row.take(edges.heads))
            for edges in blocks
        )
