"""Gathering scattered rows, from memory that may be the host's. A thread to each entry."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def fetch_rows(
    gpu: Gpu,
    stored: WeightedCsr,
    vertices: Array,
    offsets: Array,
    entries: int,
    parent: Array,
    indptr: Array,
) -> tuple[Array, Array, Array]:
    fetched = WeightedCsr(
        gpu.xp.empty(len(offsets), np.int32),
        gpu.xp.empty(entries, np.uint32),
        gpu.xp.empty(entries if len(stored.weights) else 0, stored.weights.dtype),
    )
    threads = max(entries, len(offsets))
    gpu.launch_1d(_fetch, threads, stored, vertices, offsets, parent, indptr, fetched)
    return fetched


@kernel()
def _fetch(
    stored: WeightedCsr,
    vertices: Array,
    offsets: Array,
    parent: Array,
    indptr: Array,
    fetched: WeightedCsr,
) -> None:
    at = cuda.grid(1)
    first = offsets[0]
    if at < len(offsets):
        fetched.indptr[at] = offsets[at] - first
    if at < len(vertices):
        vertex = vertices[at]
        indptr[vertex], indptr[u32(vertex + 1)] = offsets[at] - first, offsets[at + 1] - first
    if at < len(fetched.indices):
        row = row_of(offsets, first + at)
        vertex = vertices[row]
        entry = at
        if len(stored.indptr):
            entry = stored.indptr[vertex] + (first + at - offsets[row])
        head = stored.indices[entry]
        if len(fetched.weights):
            fetched.weights[at] = stored.weights[entry]
        fetched.indices[at] = vertex if len(parent) and parent[head] != parent[vertex] else head
