"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.csr.cuda.checks import first_from, row_of
from gpugraph.kernels.primitives.types import Arcs, Rows
from gpugraph.runtime.device import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def degrees(gpu: Gpu, rows: Rows) -> Array:
    """Without loops."""
    return _split(gpu, rows)[1]


def orient(gpu: Gpu, rows: Rows, vertex: Array) -> tuple[Array, Array, Array]:
    """The start, head and tail of `Arcs`, where row r has become vertex[r]."""
    xp, before = gpu.xp, gpu.xp.zeros(len(rows.start), np.int32)
    before[1:] = xp.cumsum(_split(gpu, rows)[0])
    keys = xp.empty(int(before[-1]), np.int64)
    gpu.sweep(_pack_edges, len(keys), rows, vertex, before, keys)
    keys.sort()
    start = xp.searchsorted(keys, xp.arange(len(before), dtype=np.int64) << 32).astype(np.uint32)
    head = keys.astype(np.uint32)
    keys >>= 32
    return start, head, keys.astype(np.uint32)


def spread(gpu: Gpu, rows: Rows, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = gpu.xp.empty(len(rows.neighbour), values.dtype)
    gpu.sweep(_spread, len(entries), rows, vertex, arcs, values, entries)
    return entries


def _split(gpu: Gpu, rows: Rows) -> tuple[Array, Array]:
    """Each row's entries below the diagonal, and off it."""
    below, degree = (gpu.xp.empty(len(rows.start) - 1, np.uint32) for _ in range(2))
    gpu.sweep(_split_rows, len(below), rows, below, degree)
    return below, degree


@kernel()
def _split_rows(rows: Rows, below: Array, degree: Array) -> None:
    row = cuda.grid(1)
    if row < len(below):
        start, end = rows.start[row] + 0, rows.start[row + 1] + 0
        diagonal = first_from(rows.neighbour, start, end, row)
        below[row] = diagonal - start
        degree[row] = end - start - (diagonal < end and rows.neighbour[diagonal] == row)


@kernel()
def _pack_edges(rows: Rows, vertex: Array, before: Array, keys: Array) -> None:
    edge = cuda.grid(1)
    if edge < len(keys):
        row = row_of(before, edge)
        one, other = vertex[row], vertex[rows.neighbour[rows.start[row] + edge - before[row]]]
        keys[edge] = np.int64(max(one, other)) << 32 | min(one, other)


@kernel()
def _spread(rows: Rows, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    entry = cuda.grid(1)
    if entry < len(entries):
        one, other = vertex[row_of(rows.start, entry)], vertex[rows.neighbour[entry]]
        tail, head = max(one, other), min(one, other)
        if tail == head:
            entries[entry] = 0
        else:
            arc = first_from(arcs.head, arcs.start[tail], arcs.start[tail + 1], head)
            entries[entry] = values[arc]
