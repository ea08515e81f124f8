"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.types import Arcs
from gpugraph.kernels.primitives.cuda.rows import first_from, row_of
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def degrees(gpu: Gpu, rows: Csr) -> Array:
    """Without loops."""
    return _split(gpu, rows)[1]


def orient(gpu: Gpu, rows: Csr, vertex: Array) -> tuple[Array, Array, Array]:
    """The start, head and tail of `Arcs`, where row r has become vertex[r]."""
    xp, before = gpu.xp, gpu.xp.zeros(len(rows.indptr), np.int32)
    before[1:] = xp.cumsum(_split(gpu, rows)[0])
    keys = xp.empty(int(before[-1]), np.int64)
    gpu.launch_1d(_pack_edges, len(keys), rows, vertex, before, keys)
    keys.sort()
    start = xp.searchsorted(keys, xp.arange(len(before), dtype=np.int64) << 32).astype(np.uint32)
    head = keys.astype(np.uint32)
    keys >>= 32
    return start, head, keys.astype(np.uint32)


def spread(gpu: Gpu, rows: Csr, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = gpu.xp.empty(len(rows.indices), values.dtype)
    gpu.launch_1d(_spread, len(entries), rows, vertex, arcs, values, entries)
    return entries


def _split(gpu: Gpu, rows: Csr) -> tuple[Array, Array]:
    """Each row's entries below the diagonal, and off it."""
    below, degree = (gpu.xp.empty(len(rows.indptr) - 1, np.uint32) for _ in range(2))
    gpu.launch_1d(_split_rows, len(below), rows, below, degree)
    return below, degree


@kernel()
def _split_rows(rows: Csr, below: Array, degree: Array) -> None:
    row = cuda.grid(1)
    if row < len(below):
        start, end = rows.indptr[row] + 0, rows.indptr[row + 1] + 0
        diagonal = first_from(rows.indices, start, end, row)
        below[row] = diagonal - start
        degree[row] = end - start - (diagonal < end and rows.indices[diagonal] == row)


@kernel()
def _pack_edges(rows: Csr, vertex: Array, before: Array, keys: Array) -> None:
    edge = cuda.grid(1)
    if edge < len(keys):
        row = row_of(before, edge)
        one, other = vertex[row], vertex[rows.indices[rows.indptr[row] + edge - before[row]]]
        keys[edge] = np.int64(max(one, other)) << 32 | min(one, other)


@kernel()
def _spread(rows: Csr, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    entry = cuda.grid(1)
    if entry < len(entries):
        one, other = vertex[row_of(rows.indptr, entry)], vertex[rows.indices[entry]]
        tail, head = max(one, other), min(one, other)
        if tail == head:
            entries[entry] = 0
        else:
            arc = first_from(arcs.head, arcs.indptr[tail], arcs.indptr[tail + 1], head)
            entries[entry] = values[arc]
