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
import scipy.sparse as sp

from gpugraph.layouts.chunks import HostArray, HostCsr
from gpugraph.layouts.host_graph import HostGraph, as_scipy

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


class Part:
    """The edges of one rank, and its masters and mirrors.

    Its `n` vertices are the graph's `vertices`, in order, so those with one master lie together.
    """

    def __init__(self, host: HostGraph, rank: int, size: int, partition: str, balance: str) -> None:
        indptr = host.rows.indptr
        if partition == "iec" and host.directed and size > 1:
            indptr = np.append(0, np.cumsum(host.in_degrees()))
        self.bounds = owner_bounds(indptr, size, balance)  # in rows of the graph
        self.owned = slice(self.bounds[rank], self.bounds[rank + 1])
        self.routes: dict[Hashable, Any] = {}  # what it has agreed with the other ranks
        self._is_symmetric = size == 1 and not host.directed
        # Its edges are those of the graph's entries in this slice that the mask then selects.
        self._source_entries = slice(None)
        self._in_grid_column: np.ndarray | slice = slice(None)
        if size == 1:
            self.n = host.n
            self.vertices: Any = slice(None)
            self.outgoing = host.rows
            self.local_bounds = self.bounds
        else:
            self._select_edges(host, rank, grid_width(partition, size))
            self.local_bounds = np.searchsorted(self.vertices, self.bounds).tolist()
        self.masters = slice(self.local_bounds[rank], self.local_bounds[rank + 1])

    @cached_property
    def incoming(self) -> HostCsr:
        if self._is_symmetric:
            return self.outgoing
        transposed = self._transposed(np.zeros(self.outgoing.m, bool))
        return HostCsr(transposed.indptr, transposed.indices)

    def column(self, values: np.ndarray, dtype: np.dtype, is_incoming: bool) -> HostArray:
        """The values for this part's entries, from a value for each of the graph's."""
        values = values[self._source_entries][self._in_grid_column]
        if is_incoming:
            values = self._transposed(values.astype(dtype, copy=False)).data
        return HostArray(values, dtype)

    def _transposed(self, values: np.ndarray) -> sp.csc_array:
        indices = self.outgoing.indices.values
        if indices.dtype == np.uint32:
            indices = indices.view(np.int32)
        return as_scipy(self.outgoing.indptr, indices, values).tocsc()

    def _select_edges(self, host: HostGraph, rank: int, width: int) -> None:
        """Take the edges at this rank's place in a grid of `width` columns, and renumber them."""
        bounds = self.bounds
        grid_column = rank % width
        first_in_grid_row = rank - grid_column
        sources = range(bounds[first_in_grid_row], bounds[first_in_grid_row + width])
        self._source_entries = host.rows.entries(sources)
        heads = host.csr.indices[self._source_entries]
        indptr = host.rows.indptr[sources.start : sources.stop + 1] - self._source_entries.start
        if width > 1:
            is_rank_in_column = np.arange(len(bounds) - 1) % width == grid_column
            self._in_grid_column = np.repeat(is_rank_in_column, np.diff(bounds))[heads]
            heads = heads[self._in_grid_column]
            indptr = np.flatnonzero(self._in_grid_column).searchsorted(indptr)

        degrees = np.zeros(host.n, np.int64)
        degrees[sources.start : sources.stop] = np.diff(indptr)
        is_target = np.zeros(host.n, bool)
        is_target[heads] = True
        is_here = is_target | (degrees > 0)
        is_here[self.owned] = True

        self.vertices = np.flatnonzero(is_here).astype(np.uint32)
        self.n = len(self.vertices)
        self.is_source = degrees[is_here] > 0
        self.is_target = is_target[is_here]
        local_row = np.cumsum(is_here, dtype=np.int32) - 1
        self.outgoing = HostCsr(np.append(0, np.cumsum(degrees[is_here])), local_row[heads])
