"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest).

Two edges of each row join most of a large component. In an undirected graph its other edges can
then be skipped, since any that leaves it is also stored the other way.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda import frontier
from gpugraph.kernels.primitives.cuda.frontier import Frontier, enlist, listed, walk
from gpugraph.kernels.primitives.cuda.union_find import flatten, unite
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, from_lane, lane
from gpugraph.kernels.primitives.types import NOBODY, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS_PER_MULTIPROCESSOR = 2048


def roots(gpu: Gpu, rows: Csr, directed: bool) -> Array:
    """The lowest vertex in each vertex's component."""
    n, m = len(rows.indptr) - 1, len(rows.indices)
    parent, root = gpu.xp.empty(n, np.uint32), gpu.xp.empty(n, np.uint32)
    listing, size = frontier.allocate(gpu, root), gpu.xp.zeros(1, np.int64)
    gpu.launch_1d(_hang, n, rows, parent)
    gpu.launch_1d(_unite_first_edges, n, rows, parent)
    gpu.launch_1d(flatten, n, parent, root)
    if m:
        gpu.launch_1d(_list_the_rest, -(-n // 32), rows, root, directed, listing, size)
        threads = min(m, gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR)
        gpu.launch_1d(_unite_listed, threads, rows, root, listing, size)
    gpu.launch_1d(flatten, n, root, parent)
    return parent.view(np.int32)


@kernel()
def _hang(rows: Csr, parent: Array) -> None:
    """Hanging each vertex from its first neighbour, if that is lower, needs no atomic."""
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        parent[vertex] = min(vertex, rows.indices[start]) if start < end else vertex


@kernel()
def _unite_first_edges(rows: Csr, parent: Array) -> None:
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        if start < end and rows.indices[start] > vertex:
            unite(parent, vertex, rows.indices[start])
        if u32(start + 1) < end:
            unite(parent, vertex, rows.indices[u32(start + 1)])


@kernel()
def _list_the_rest(rows: Csr, root: Array, directed: bool, listing: Frontier, size: Array) -> None:
    giant = u32(NOBODY) if directed else _commonest(rows, root)
    word, chosen = u32(cuda.grid(1)), u32(0)
    for bit in range(min(32, len(root) - 32 * cuda.grid(1))):
        vertex = u32(32 * word + bit)
        if root[vertex] != giant and u32(rows.indptr[u32(vertex + 1)] - rows.indptr[vertex]) > 2:
            chosen = u32(chosen | u32(1 << bit))
    enlist(listing, size, 0, rows, root, word, chosen)


@device_function
def _commonest(rows: Csr, root: Array) -> Any:
    """Among the ends of 32 evenly spaced edges. Every warp finds the same."""
    mine = root[rows.indices[u32(len(rows.indices) * lane() // WARP)]]
    best, most = u32(0), 0
    for other in range(WARP):
        candidate = from_lane(mine, other)
        count = cuda.popc(ballot(mine == candidate)) + 0
        if count > most:
            best, most = candidate, count
    return best


@kernel()
def _unite_listed(rows: Csr, parent: Array, listing: Frontier, size: Array) -> None:
    count, edges = listed(size, 0)
    walk(listing, count, edges, _unite_four, (rows, parent), 0)


@device_function
def _unite_four(context: Any, nothing: int, four: Any) -> int:
    (rows, parent), (a, b, c, d) = context, four
    heads = rows.indices[a[0]], rows.indices[b[0]], rows.indices[c[0]], rows.indices[d[0]]
    above = parent[heads[0]], parent[heads[1]], parent[heads[2]], parent[heads[3]]
    for k in range(4):
        if above[k] != four[k][1]:
            unite(parent, four[k][1], above[k])
    return nothing
