"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange

from gpugraph.kernels.intersections.types import Arcs
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


SHORT_ROW = 32  # sorted by insertion, which is quickest for a row that is nearly in order


def degrees(device: Device, rows: Csr) -> Array:
    """Without loops."""
    degree = np.diff(rows.indptr)
    _discount_loops(rows, degree)
    return degree


def orient(device: Device, rows: Csr, vertex: Array) -> tuple[Array, Array, Array]:
    """The start, head and tail of `Arcs`, where row r has become vertex[r]."""
    start = np.zeros(len(rows.indptr), np.uint32)
    _count_arcs(rows, vertex, start[1:])
    np.cumsum(start, out=start)
    head, tail = np.empty(start[-1], np.uint32), np.empty(start[-1], np.uint32)
    _fill_arcs(rows, vertex, start, head, tail)
    return start, head, tail


def spread(device: Device, rows: Csr, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = np.zeros(len(rows.indices), values.dtype)
    _spread(rows, vertex, arcs, values, entries)
    return entries


@parallel
def _discount_loops(rows: Csr, degree: Array) -> None:
    for row in prange(len(degree)):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            degree[row] -= rows.indices[entry] == row


@parallel
def _count_arcs(rows: Csr, vertex: Array, lengths: Array) -> None:
    for row in prange(len(vertex)):
        lengths[vertex[row]] = _lower_neighbours(rows, vertex, row)


@inline
def _lower_neighbours(rows: Csr, vertex: Array, row: int) -> int:
    count = 0
    for entry in range(rows.indptr[row], rows.indptr[row + 1]):
        count += vertex[rows.indices[entry]] < vertex[row]
    return count


@parallel
def _fill_arcs(rows: Csr, vertex: Array, start: Array, head: Array, tail: Array) -> None:
    for row in prange(len(vertex)):
        mine = vertex[row]
        _fill_row(rows, vertex, row, head[start[mine] : start[mine + 1]])
        for arc in range(start[mine], start[mine + 1]):
            tail[arc] = mine


@inline
def _fill_row(rows: Csr, vertex: Array, row: int, heads: Array) -> None:
    filled, entry = 0, rows.indptr[row] + 0
    while filled < len(heads):
        heads[filled] = other = vertex[rows.indices[entry]]
        filled, entry = filled + (other < vertex[row]), entry + 1
    if len(heads) > SHORT_ROW:
        heads.sort()
        return
    for end in range(1, len(heads)):
        at, other = end, heads[end]
        while at and heads[at - 1] > other:
            heads[at], at = heads[at - 1], at - 1
        heads[at] = other


@parallel
def _spread(rows: Csr, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    for row in prange(len(vertex)):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            one, other = vertex[row], vertex[rows.indices[entry]]
            tail, head = max(one, other), min(one, other)
            if tail != head:
                arc = first_from(arcs.head, arcs.indptr[tail], arcs.indptr[tail + 1], head)
                entries[entry] = values[arc]
