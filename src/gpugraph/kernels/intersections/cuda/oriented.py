"""From the entries of a symmetric matrix to the arcs of an oriented graph, and back.

The entries below the diagonal name each edge once. They are renumbered, and sorted as 64-bit keys.
"""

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
    return _row_lengths(gpu, rows)[1]


def orient(gpu: Gpu, rows: Csr, vertex_of_row: Array) -> tuple[Array, Array, Array]:
    xp = gpu.xp
    lower_indptr = xp.zeros(len(rows.indptr), np.int32)  # of the entries below the diagonal
    xp.cumsum(_row_lengths(gpu, rows)[0], np.int32, out=lower_indptr[1:])
    keys = xp.empty(int(lower_indptr[-1]), np.int64)
    gpu.launch_1d(_pack_edges, len(keys), rows, vertex_of_row, lower_indptr, keys)
    keys.sort()
    indptr = xp.searchsorted(keys, xp.arange(len(rows.indptr), dtype=np.int64) << 32)
    indptr = indptr.astype(np.uint32)
    head = keys.astype(np.uint32)
    keys >>= 32
    return indptr, head, keys.astype(np.uint32)


def to_entries(gpu: Gpu, rows: Csr, vertex_of_row: Array, arcs: Arcs, values: Array) -> Array:
    by_entry = gpu.xp.empty(len(rows.indices), values.dtype)
    gpu.launch_1d(_to_entries, len(by_entry), rows, vertex_of_row, arcs, values, by_entry)
    return by_entry


def _row_lengths(gpu: Gpu, rows: Csr) -> tuple[Array, Array]:
    """How many of each row's entries are below the diagonal, and how many are off it."""
    n = len(rows.indptr) - 1
    below = gpu.xp.empty(n, np.uint32)
    degree = gpu.xp.empty(n, np.uint32)
    gpu.launch_1d(_measure_rows, n, rows, below, degree)
    return below, degree


@kernel()
def _measure_rows(rows: Csr, below: Array, degree: Array) -> None:
    row = cuda.grid(1)
    if row < len(below):
        start, end = rows.indptr[row] + 0, rows.indptr[row + 1] + 0
        diagonal = first_from(rows.indices, start, end, row)
        below[row] = diagonal - start
        degree[row] = end - start - (diagonal < end and rows.indices[diagonal] == row)


@kernel()
def _pack_edges(rows: Csr, vertex_of_row: Array, lower_indptr: Array, keys: Array) -> None:
    edge = cuda.grid(1)
    if edge < len(keys):
        row = row_of(lower_indptr, edge)
        u = vertex_of_row[row]
        v = vertex_of_row[rows.indices[rows.indptr[row] + edge - lower_indptr[row]]]
        keys[edge] = np.int64(max(u, v)) << 32 | min(u, v)


@kernel()
def _to_entries(
    rows: Csr, vertex_of_row: Array, arcs: Arcs, values: Array, by_entry: Array
) -> None:
    entry = cuda.grid(1)
    if entry < len(by_entry):
        u, v = vertex_of_row[row_of(rows.indptr, entry)], vertex_of_row[rows.indices[entry]]
        tail, head = max(u, v), min(u, v)
        if tail == head:
            by_entry[entry] = 0
        else:
            arc = first_from(arcs.head, arcs.indptr[tail], arcs.indptr[tail + 1], head)
            by_entry[entry] = values[arc]
