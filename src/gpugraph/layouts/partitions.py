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
from typing import Any, NamedTuple

import numpy as np

from gpugraph.kernels.csr import counting_sort
from gpugraph.layouts.chunks import Block, HostArray, HostCsr
from gpugraph.layouts.directions import OPPOSITE, degrees_along, size_along
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.runtime import comm

PARTITIONS = ("oec", "iec", "cvc")
BALANCES = ("edges", "vertices")


def even_bounds(cumulative_cost: np.ndarray, parts: int) -> list[int]:
    """The bounds of ranges of like cost. `cumulative_cost` starts at 0, as an `indptr` does."""
    targets = np.arange(1, parts) * (cumulative_cost[-1] / parts)
    return [0, *np.searchsorted(cumulative_cost, targets).tolist(), len(cumulative_cost) - 1]


def owner_bounds(indptr: np.ndarray, parts: int, balance: str) -> list[int]:
    """Rank r owns the vertices bounds[r]:bounds[r + 1]."""
    n = len(indptr) - 1
    if balance == "vertices" or parts == 1 or not indptr[-1]:
        return [n * part // parts for part in range(parts + 1)]
    return even_bounds(indptr, parts)


def grid_width(partition: str, size: int) -> int:
    """The number of columns in the grid of `size` ranks."""
    if partition == "cvc":
        return max(width for width in range(1, math.isqrt(size) + 1) if size % width == 0)
    return size if partition == "iec" else 1


class _Edges(NamedTuple):
    """A rank's edges in one block of the graph's entries. Their ends are int32."""

    block: Block
    chosen: np.ndarray | slice  # among the block's entries
    tails: np.ndarray
    heads: np.ndarray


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
        self._is_head = None  # of each of the graph's vertices, unless all may be
        if width > 1:
            self._is_head = np.repeat(np.arange(size) % width == rank % width, np.diff(self.bounds))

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
        for edges in self._edges(self._local_rows()):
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
        self, values_of: Callable[[_Edges], np.ndarray], dtype: np.dtype, is_incoming: bool
    ) -> HostArray:
        """The edges' values, sorted by their heads or by their tails."""
        part = weakref.proxy(self)  # a cycle would hold their memory

        def build() -> np.ndarray:
            cursors = indptr_of(part.degrees[int(is_incoming)])
            placed = np.empty(cursors[-1], dtype)
            for edges in part._edges(part._local_rows()):
                rows = edges.heads if is_incoming else edges.tails
                counting_sort().place(rows, values_of(edges).astype(dtype), cursors, placed)
            return placed

        return HostArray.built_by(build)

    def _local_rows(self) -> np.ndarray | None:
        """Its number for each of the graph's vertices, if those differ."""
        if self.n == self.bounds[-1]:
            return None
        local_row = np.empty(self.bounds[-1], np.int32)
        local_row[self.vertices] = np.arange(self.n, dtype=np.int32)
        return local_row

    def _edges(self, local_row: np.ndarray | None) -> Iterator[_Edges]:
        stored, own = self._stored, self._tails
        blocks = []
        if self._direction != "in":
            blocks += stored.blocks(range(min(own.start, stored.n), min(own.stop, stored.n)))
        if self._direction != "out":  # any row may have an arc into this rank's vertices
            blocks += [block._replace(is_turned=True) for block in stored.blocks()]
        for block in blocks:
            comm.current().check_abort()
            tails = stored.tails(block.rows)
            heads = stored.indices.values[block.entries].astype(np.int32)
            heads += self.bounds[-1] - stored.n  # to the second copy, if there are two sides
            masks = []
            if block.is_turned:
                tails, heads = heads, tails
                masks.append((own.start <= tails) & (tails < own.stop))
            if self._is_head is not None:
                masks.append(self._is_head.take(heads))
            chosen: Any = np.flatnonzero(np.all(masks, axis=0)) if masks else slice(None)
            tails, heads = tails[chosen], heads[chosen]
            if local_row is not None:
                tails, heads = local_row.take(tails), local_row.take(heads)
            yield _Edges(block, chosen, tails, heads)


def indptr_of(degrees: np.ndarray) -> np.ndarray:
    """Where rows of these lengths start, and one more, as int64."""
    indptr = np.zeros(len(degrees) + 1, np.int64)
    np.cumsum(degrees, out=indptr[1:])
    return indptr
