"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.types import Arcs
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.cpu.tails import all_tails, block_starts, block_tails
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import inline
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

SHORT_ROW = 32  # sorted by insertion, which is quickest for a row that is nearly in order


def degrees(device: Device, rows: Csr) -> Array:
    degree = np.diff(rows.indptr)
    _discount_loops(cores.threads_for(len(rows.indices)), rows, degree)
    return degree


def orient(device: Device, rows: Csr, vertex_of_row: Array) -> tuple[Array, Array, Array]:
    indptr, head = oriented_rows(rows, vertex_of_row)
    return indptr, head, all_tails(indptr.view(np.int32), len(head)).view(np.uint32)


def oriented_rows(rows: Csr, vertex_of_row: Array) -> tuple[Array, Array]:
    indptr = np.zeros_like(rows.indptr)
    threads = cores.threads_for(len(rows.indices))
    _count_arcs(threads, rows, vertex_of_row, indptr[1:])
    np.cumsum(indptr, out=indptr)
    head = np.empty(indptr[-1], np.uint32)
    _fill_arcs(threads, rows, vertex_of_row, indptr, head)
    return indptr, head


def to_entries(device: Device, rows: Csr, vertex_of_row: Array, arcs: Arcs, values: Array) -> Array:
    by_entry = np.zeros(len(rows.indices), values.dtype)
    _to_entries(cores.threads_for(len(by_entry)), rows, vertex_of_row, arcs, values, by_entry)
    return by_entry


@parallel
def _discount_loops(thread: Thread, rows: Csr, degree: Array) -> None:
    for first in block_starts(thread, len(rows.indices)):
        tails, heads = block_tails(rows.indptr, first), rows.indices[first:]
        loops = 0
        for at in range(len(tails)):
            loops += tails[at] == heads[at]
        for at in range(len(tails) if loops else 0):
            if tails[at] == heads[at]:
                atomics.add(degree, tails[at], -1)


@parallel
def _count_arcs(thread: Thread, rows: Csr, vertex_of_row: Array, lengths: Array) -> None:
    for row in own_range(thread, len(vertex_of_row)):
        lengths[vertex_of_row[row]] = _count_lower_neighbours(rows, vertex_of_row, row)


@inline
def _count_lower_neighbours(rows: Csr, vertex_of_row: Array, row: int) -> int:
    count = 0
    for entry in range(rows.indptr[row], rows.indptr[row + 1]):
        count += vertex_of_row[rows.indices[entry]] < vertex_of_row[row]
    return count


@parallel
def _fill_arcs(thread: Thread, rows: Csr, vertex_of_row: Array, indptr: Array, head: Array) -> None:
    for row in own_range(thread, len(vertex_of_row)):
        vertex = vertex_of_row[row]
        _fill_heads(rows, vertex_of_row, row, head[indptr[vertex] : indptr[vertex + 1]])


@inline
def _fill_heads(rows: Csr, vertex_of_row: Array, row: int, heads: Array) -> None:
    """Fill `heads` with the row's lower neighbours, in order."""
    filled = 0
    entry = rows.indptr[row] + 0
    while filled < len(heads):  # a higher neighbour is written too, and then overwritten
        head = vertex_of_row[rows.indices[entry]]
        heads[filled] = head
        filled += head < vertex_of_row[row]
        entry += 1
    if len(heads) > SHORT_ROW:
        heads.sort()
        return
    for end in range(1, len(heads)):
        head = heads[end]
        at = end
        while at and heads[at - 1] > head:
            heads[at] = heads[at - 1]
            at -= 1
        heads[at] = head


@parallel
def _to_entries(
    thread: Thread, rows: Csr, vertex_of_row: Array, arcs: Arcs, values: Array, by_entry: Array
) -> None:
    for row in own_range(thread, len(vertex_of_row)):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            u, v = vertex_of_row[row], vertex_of_row[rows.indices[entry]]
            tail, head = max(u, v), min(u, v)
            if tail != head:
                arc = first_from(arcs.head, arcs.indptr[tail], arcs.indptr[tail + 1], head)
                by_entry[entry] = values[arc]
