"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back."""

import numpy as np
from numba import prange

from gpugraph.kernels.csr.cpu.checks import first_from
from gpugraph.kernels.primitives.types import Arcs, Rows
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import inline, parallel

SHORT_ROW = 32  # sorted by insertion, which is quickest for a row that is nearly in order


def degrees(device: Device, rows: Rows) -> Array:
    """Without loops."""
    degree = np.diff(rows.start)
    _discount_loops(rows, degree)
    return degree


def orient(device: Device, rows: Rows, vertex: Array) -> tuple[Array, Array, Array]:
    """The start, head and tail of `Arcs`, where row r has become vertex[r]."""
    start = np.zeros(len(rows.start), np.uint32)
    _count_arcs(rows, vertex, start[1:])
    np.cumsum(start, out=start)
    head, tail = np.empty(start[-1], np.uint32), np.empty(start[-1], np.uint32)
    _fill_arcs(rows, vertex, start, head, tail)
    return start, head, tail


def spread(device: Device, rows: Rows, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = np.zeros(len(rows.neighbour), values.dtype)
    _spread(rows, vertex, arcs, values, entries)
    return entries


@parallel
def _discount_loops(rows: Rows, degree: Array) -> None:
    for row in prange(len(degree)):
        for entry in range(rows.start[row], rows.start[row + 1]):
            degree[row] -= rows.neighbour[entry] == row


@parallel
def _count_arcs(rows: Rows, vertex: Array, lengths: Array) -> None:
    for row in prange(len(vertex)):
        lengths[vertex[row]] = _lower_neighbours(rows, vertex, row)


@inline
def _lower_neighbours(rows: Rows, vertex: Array, row: int) -> int:
    count = 0
    for entry in range(rows.start[row], rows.start[row + 1]):
        count += vertex[rows.neighbour[entry]] < vertex[row]
    return count


@parallel
def _fill_arcs(rows: Rows, vertex: Array, start: Array, head: Array, tail: Array) -> None:
    for row in prange(len(vertex)):
        mine = vertex[row]
        _fill_row(rows, vertex, row, head[start[mine] : start[mine + 1]])
        for arc in range(start[mine], start[mine + 1]):
            tail[arc] = mine


@inline
def _fill_row(rows: Rows, vertex: Array, row: int, heads: Array) -> None:
    filled, entry = 0, rows.start[row] + 0
    while filled < len(heads):
        heads[filled] = other = vertex[rows.neighbour[entry]]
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
def _spread(rows: Rows, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    for row in prange(len(vertex)):
        for entry in range(rows.start[row], rows.start[row + 1]):
            one, other = vertex[row], vertex[rows.neighbour[entry]]
            tail, head = max(one, other), min(one, other)
            if tail != head:
                arc = first_from(arcs.head, arcs.start[tail], arcs.start[tail + 1], head)
                entries[entry] = values[arc]
