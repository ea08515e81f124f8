"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest).

Two edges of each row join most of a giant component. In an undirected graph its other edges can
then be skipped, since any that leaves it is also stored the other way. The remaining rows go into a
frontier, which balances their edges.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.frontier import (
    FourEdges,
    Frontier,
    append_vertices,
    empty_frontier,
    for_each_edge,
    frontier_size,
)
from gpugraph.kernels.primitives.cuda.union_find import flatten, hang, spread_thread, unite
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, from_lane, lane
from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS_PER_MULTIPROCESSOR = 2048  # as many as run at once; each warp pays for a binary search


def roots(gpu: Gpu, rows: Csr, directed: bool) -> Array:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    # `flatten` cannot work in place, so the forest moves from one array to the other and back.
    parent = gpu.xp.empty(n, np.uint32)
    gpu.launch_1d(_hang_from_first_neighbour, n, rows, parent)
    gpu.launch_1d(_unite_first_edges, n, rows, parent)
    flat_parent = gpu.xp.empty(n, np.uint32)
    gpu.launch_1d(flatten, n, parent, flat_parent)
    if m:
        frontier, counter = empty_frontier(gpu, flat_parent), gpu.xp.zeros(1, np.int64)
        words = -(-n // 32)
        gpu.launch_1d(_append_remaining_rows, words, rows, flat_parent, directed, frontier, counter)
        threads = min(m, gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR)
        gpu.launch_1d(_unite_frontier, threads, rows, flat_parent, frontier, counter)
    gpu.launch_1d(flatten, n, flat_parent, parent)
    return parent.view(np.int32)


@kernel()
def _hang_from_first_neighbour(rows: Csr, parent: Array) -> None:
    """Start the forest without atomics: a vertex hangs from its first neighbour, if lower."""
    vertex = above = u32(cuda.grid(1))
    if vertex < len(parent):
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        if start < end:
            above = min(vertex, rows.indices[start])
    hang(parent, vertex, above)


@kernel()
def _unite_first_edges(rows: Csr, parent: Array) -> None:
    """Unite along each row's second edge, and along its first if it could not hang from that."""
    vertex = spread_thread()
    if vertex < len(parent):
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        if start < end and rows.indices[start] > vertex:
            unite(parent, vertex, rows.indices[start])
        if u32(start + 1) < end:
            unite(parent, vertex, rows.indices[u32(start + 1)])


@kernel()
def _append_remaining_rows(
    rows: Csr, root: Array, directed: bool, frontier: Frontier, counter: Array
) -> None:
    """Append the rows outside the giant that have more than two edges. A thread takes 32 rows."""
    giant = u32(NOBODY) if directed else _commonest_root(rows, root)
    word = u32(cuda.grid(1))
    chosen = u32(0)
    for bit in range(min(32, len(root) - 32 * cuda.grid(1))):
        vertex = u32(32 * word + bit)
        if root[vertex] != giant and u32(rows.indptr[u32(vertex + 1)] - rows.indptr[vertex]) > 2:
            chosen = u32(chosen | u32(1 << bit))
    append_vertices(frontier, counter, 0, rows, root, word, chosen)


@device_function
def _commonest_root(rows: Csr, root: Array) -> Integer:
    """The commonest root among the heads of 32 evenly spaced edges. Every warp finds the same."""
    sample = root[rows.indices[u32(len(rows.indices) * lane() // WARP)]]
    best, best_count = u32(0), 0
    for other_lane in range(WARP):
        candidate = from_lane(sample, other_lane)
        count = cuda.popc(ballot(sample == candidate)) + 0
        if count > best_count:
            best, best_count = candidate, count
    return best


@kernel()
def _unite_frontier(rows: Csr, parent: Array, frontier: Frontier, counter: Array) -> None:
    n_vertices, n_edges = frontier_size(counter, 0)
    for_each_edge(frontier, n_vertices, n_edges, _unite_four, (rows, parent), 0)


@device_function
def _unite_four(context: tuple[Csr, Array], unused: int, edges: FourEdges) -> int:
    rows, parent = context
    (a, _), (b, _), (c, _), (d, _) = edges
    heads = rows.indices[a], rows.indices[b], rows.indices[c], rows.indices[d]
    head_parents = parent[heads[0]], parent[heads[1]], parent[heads[2]], parent[heads[3]]
    for k in range(4):
        _, tail_root = edges[k]
        if head_parents[k] != tail_root:
            unite(parent, tail_root, head_parents[k])
    return unused
