"""SCAN's steps after counting: cores, their clusters, borders and hubs. Mostly a thread per arc."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections import similarity
from gpugraph.kernels.intersections.types import Arcs, Judged
from gpugraph.kernels.primitives.cuda.union_find import find, flatten, unite
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

rules = compiled(similarity, device_function)


def first_possible(gpu: Gpu, arcs: Arcs, eps: int, mu: int) -> Array:
    """Each row's first arc whose degrees would let it be similar and have a core at one end."""
    first = gpu.xp.empty(len(arcs.degree), np.uint32)
    gpu.launch_1d(_find_possible, len(first), arcs, eps, mu, first)
    return first


def judge(gpu: Gpu, arcs: Arcs, counts: Array, eps: int, mu: int) -> Judged:
    """Which arcs are similar, and which vertices are cores."""
    n, m = len(arcs.degree), len(counts)
    judged = Judged(counts, gpu.xp.empty(m, bool), gpu.xp.empty(n, bool))
    arriving = gpu.xp.zeros(n, np.uint32)
    gpu.launch_1d(_judge_arcs, m, arcs, judged, eps, mu, arriving)
    gpu.launch_1d(_judge_vertices, n, arcs, judged, mu, arriving)
    return judged


def cluster(gpu: Gpu, arcs: Arcs, judged: Judged, row: Array) -> Array:
    """The first row of each vertex's cluster, or -1. `row` gives each vertex's own."""
    n = len(row)
    hung, parent, claim, first = (gpu.xp.empty(n, np.uint32) for _ in range(4))
    gpu.launch_1d(_hang, n, arcs, judged, hung, claim, first)
    gpu.launch_1d(flatten, n, hung, parent)
    gpu.launch_1d(_join, len(arcs.head), arcs, judged, row, parent, claim)
    root = hung  # its memory is free again
    gpu.launch_1d(_gather_clusters, n, arcs, judged, row, parent, claim, root, first)
    return first.view(np.int32).take(root)


def bridges(gpu: Gpu, arcs: Arcs, clusters: Array) -> Array:
    """Which vertices without a cluster have neighbours in two."""
    seen, is_hub = gpu.xp.full(len(clusters), -1, np.int32), gpu.xp.zeros(len(clusters), bool)
    gpu.launch_1d(_find_bridges, len(arcs.head), arcs, clusters, seen, is_hub)
    return is_hub


@kernel()
def _find_possible(arcs: Arcs, eps: int, mu: int, first: Array) -> None:
    vertex = u32(cuda.grid(1))
    if vertex < len(first):
        first[vertex] = rules.first_possible(arcs, vertex, eps, mu)


@kernel()
def _judge_arcs(arcs: Arcs, judged: Judged, eps: int, mu: int, arriving: Array) -> None:
    arc = u32(cuda.grid(1))
    if arc < len(arcs.head):
        head, is_similar = arcs.head[arc], rules.is_similar_arc(arcs, arc, judged.counts[arc], eps)
        judged.similar[arc] = is_similar
        if is_similar and arriving[head] < mu:  # spares a hub most of its atomics
            cuda.atomic.add(arriving, head, 1)


@kernel()
def _judge_vertices(arcs: Arcs, judged: Judged, mu: int, arriving: Array) -> None:
    vertex = u32(cuda.grid(1))
    if vertex < len(arriving):
        members, arc, end = u32(arriving[vertex] + 1), arcs.indptr[vertex], arcs.indptr[vertex + 1]
        while arc < end and members < mu:
            members, arc = u32(members + u32(judged.similar[arc])), u32(arc + 1)
        judged.cores[vertex] = members >= mu


@kernel()
def _hang(arcs: Arcs, judged: Judged, parent: Array, claim: Array, first: Array) -> None:
    """Hanging each core from a similar one below it does most of the uniting, without atomics."""
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        above, arc, end = vertex, arcs.indptr[vertex], arcs.indptr[u32(vertex + 1)]
        while judged.cores[vertex] and arc < end and above == vertex:
            if judged.similar[arc] and judged.cores[arcs.head[arc]]:
                above = arcs.head[arc]
            arc = u32(arc + 1)
        parent[vertex], claim[vertex], first[vertex] = above, NOBODY, NOBODY


@kernel()
def _join(arcs: Arcs, judged: Judged, row: Array, parent: Array, claim: Array) -> None:
    arc = u32(cuda.grid(1))
    if arc >= len(arcs.head) or not judged.similar[arc]:
        return
    u, v = arcs.tail[arc], arcs.head[arc]
    if parent[u] == parent[v]:
        return
    if judged.cores[u] and judged.cores[v]:
        unite(parent, u, v)
    elif judged.cores[u] or judged.cores[v]:
        border, best = v if judged.cores[u] else u, u32(NOBODY)
        while best == NOBODY or rules.is_closer_arc(arcs, judged, row, border, arc, best):
            found = cuda.atomic.cas(claim, border, best, arc)
            if found == best:
                return
            best = found


@kernel()
def _gather_clusters(
    arcs: Arcs, judged: Judged, row: Array, parent: Array, claim: Array, root: Array, first: Array
) -> None:
    """A vertex without a cluster is its own root, whose `first` stays NOBODY."""
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        is_border = claim[vertex] != NOBODY
        mine = find(parent, rules.far_end(arcs, claim[vertex], vertex) if is_border else vertex)
        root[vertex] = mine
        if judged.cores[mine] and row[vertex] <= row[mine] and u32(row[vertex]) < first[mine]:
            cuda.atomic.min(first, mine, u32(row[vertex]))


@kernel()
def _find_bridges(arcs: Arcs, clusters: Array, seen: Array, is_hub: Array) -> None:
    arc = u32(cuda.grid(1))
    if arc < len(arcs.head):
        u, v = arcs.tail[arc], arcs.head[arc]
        if (clusters[u] < 0) != (clusters[v] < 0):
            loner, beside = u if clusters[u] < 0 else v, max(clusters[u], clusters[v])
            earlier = seen[loner]
            if earlier < 0:
                earlier = cuda.atomic.cas(seen, loner, -1, beside)
            if earlier >= 0 and earlier != beside:
                is_hub[loner] = True
