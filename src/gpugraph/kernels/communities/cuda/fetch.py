"""Gathering scattered rows, from memory that may be the host's. A thread to each entry."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.types import Stored
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def fetch_rows(
    gpu: Gpu,
    stored: Stored,
    vertices: Array,
    before: Array,
    entries: int,
    parent: Array,
    start: Array,
) -> tuple[Array, Array, Array]:
    """`before` from 0, and the rows' neighbours and weights. See `Fetcher.fetch`."""
    xp, weights = gpu.xp, entries if len(stored.weight) else 0
    found = (
        xp.empty(len(before), np.int32),
        xp.empty(entries, np.uint32),
        xp.empty(weights, stored.weight.dtype),
    )
    gpu.launch_1d(_fetch, max(entries, len(before)), stored, vertices, before, parent, start, found)
    return found


@kernel()
def _fetch(
    stored: Stored, vertices: Array, before: Array, parent: Array, start: Array, found: Any
) -> None:
    (offsets, neighbour, weight), at, first = found, cuda.grid(1), before[0]
    if at < len(before):
        offsets[at] = before[at] - first
    if at < len(vertices):
        vertex = vertices[at]
        start[vertex], start[u32(vertex + 1)] = before[at] - first, before[at + 1] - first
    if at < len(neighbour):
        row, entry = row_of(before, first + at), at
        vertex = vertices[row]
        if len(stored.indptr):
            entry = stored.indptr[vertex] - stored.base + (first + at - before[row])
        head = stored.indices[entry]
        if len(weight):
            weight[at] = stored.weight[entry]
        neighbour[at] = vertex if len(parent) and parent[head] != parent[vertex] else head
