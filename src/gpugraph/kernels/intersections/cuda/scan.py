"""SCAN's steps after counting: cores, their clusters, borders and hubs.

A thread takes one arc or one vertex. Clusters are the components of the similar arcs between cores,
found by a union-find without locks.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import similarity
from gpugraph.kernels.intersections.types import Arcs, Classified, Thresholds
from gpugraph.kernels.primitives.cuda.union_find import find, flatten, unite
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def first_possible(gpu: Gpu, arcs: Arcs, thresholds: Thresholds) -> Array:
    first = gpu.xp.empty(len(arcs.degree), np.uint32)
    gpu.launch_1d(_find_possible, len(first), arcs, thresholds, first)
    return first


def classify(gpu: Gpu, arcs: Arcs, counts: Array, thresholds: Thresholds) -> Classified:
    n, m = len(arcs.degree), len(counts)
    classified = Classified(counts, gpu.xp.empty(m, bool), gpu.xp.empty(n, bool))
    similar_in = gpu.xp.zeros(n, np.uint32)  # arcs into each vertex, counted at least up to mu
    gpu.launch_1d(_classify_arcs, m, arcs, classified, thresholds, similar_in)
    gpu.launch_1d(_classify_vertices, n, arcs, classified, thresholds.mu, similar_in)
    return classified


def cluster(gpu: Gpu, arcs: Arcs, classified: Classified, row: Array) -> Array:
    n = len(row)
    hooked, parent, claim, first_row = (gpu.xp.empty(n, np.uint32) for _ in range(4))
    gpu.launch_1d(_hook, n, arcs, classified, hooked, claim, first_row)
    gpu.launch_1d(flatten, n, hooked, parent)
    gpu.launch_1d(_join, len(arcs.head), arcs, classified, row, parent, claim)
    root = hooked  # its memory is free again
    gpu.launch_1d(_find_first_rows, n, arcs, classified, row, parent, claim, root, first_row)
    return first_row.view(np.int32).take(root)  # NOBODY becomes -1


def find_hubs(gpu: Gpu, tails: Array, heads: Array, clusters: Array) -> Array:
    seen = gpu.xp.full(len(clusters), -1, np.int32)
    is_hub = gpu.xp.zeros(len(clusters), bool)
    gpu.launch_1d(_find_hubs, len(heads), tails, heads, clusters, seen, is_hub)
    return is_hub


@kernel()
def _find_possible(arcs: Arcs, thresholds: Thresholds, first: Array) -> None:
    vertex = u32(cuda.grid(1))
    if vertex < len(first):
        scaled_eps, mu = thresholds
        first[vertex] = similarity.first_possible(arcs, vertex, scaled_eps, mu)


@kernel()
def _classify_arcs(
    arcs: Arcs, classified: Classified, thresholds: Thresholds, similar_in: Array
) -> None:
    arc = u32(cuda.grid(1))
    if arc < len(arcs.head):
        head = arcs.head[arc]
        common = classified.counts[arc]
        tail = arcs.tail[arc]
        is_similar = similarity.is_similar(arcs.degree, tail, head, common, thresholds.scaled_eps)
        classified.is_similar[arc] = is_similar
        if is_similar and similar_in[head] < thresholds.mu:  # spares most atomics at high degree
            cuda.atomic.add(similar_in, head, 1)


@kernel()
def _classify_vertices(arcs: Arcs, classified: Classified, mu: int, similar_in: Array) -> None:
    """A core has mu similar members in its neighbourhood: itself, tails of arcs, and heads."""
    vertex = u32(cuda.grid(1))
    if vertex < len(similar_in):
        members = u32(similar_in[vertex] + 1)
        arc, end = arcs.indptr[vertex], arcs.indptr[vertex + 1]
        while arc < end and members < mu:
            members = u32(members + u32(classified.is_similar[arc]))
            arc = u32(arc + 1)
        classified.is_core[vertex] = members >= mu


@kernel()
def _hook(
    arcs: Arcs, classified: Classified, parent: Array, claim: Array, first_row: Array
) -> None:
    """Give each core the first similar core in its row as its parent, and clear the other arrays.

    That needs no atomics, and leaves `_join` few sets to unite.
    """
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        chosen = vertex
        arc, end = arcs.indptr[vertex], arcs.indptr[u32(vertex + 1)]
        while classified.is_core[vertex] and arc < end and chosen == vertex:
            if classified.is_similar[arc] and classified.is_core[arcs.head[arc]]:
                chosen = arcs.head[arc]
            arc = u32(arc + 1)
        parent[vertex] = chosen
        claim[vertex] = NOBODY
        first_row[vertex] = NOBODY


@kernel()
def _join(arcs: Arcs, classified: Classified, row: Array, parent: Array, claim: Array) -> None:
    """Unite similar cores, and let each border claim the arc to its closest core."""
    arc = u32(cuda.grid(1))
    if arc >= len(arcs.head) or not classified.is_similar[arc]:
        return
    u, v = arcs.tail[arc], arcs.head[arc]
    if parent[u] == parent[v]:
        return
    if classified.is_core[u] and classified.is_core[v]:
        unite(parent, u, v)
    elif classified.is_core[u] or classified.is_core[v]:
        border = v if classified.is_core[u] else u
        best = u32(NOBODY)
        while best == NOBODY or similarity.is_better_arc(arcs, classified, row, border, arc, best):
            found = cuda.atomic.cas(claim, border, best, arc)
            if found == best:
                return
            best = found


@kernel()
def _find_first_rows(
    arcs: Arcs,
    classified: Classified,
    row: Array,
    parent: Array,
    claim: Array,
    roots: Array,
    first_row: Array,
) -> None:
    """Find each vertex's root, borders included, and each root's lowest row.

    A vertex without a cluster is its own root, whose `first_row` stays NOBODY.
    """
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        is_border = claim[vertex] != NOBODY
        core = similarity.far_end(arcs, claim[vertex], vertex) if is_border else vertex
        root = find(parent, core)
        roots[vertex] = root
        if (
            classified.is_core[root]
            and row[vertex] <= row[root]  # this test and the next spare most of the atomics
            and u32(row[vertex]) < first_row[root]
        ):
            cuda.atomic.min(first_row, root, u32(row[vertex]))


@kernel()
def _find_hubs(tails: Array, heads: Array, clusters: Array, seen: Array, is_hub: Array) -> None:
    """`seen` holds a cluster that each vertex is known to touch, or -1."""
    edge = u32(cuda.grid(1))
    if edge < len(heads):
        u, v = tails[edge], heads[edge]
        if (clusters[u] < 0) != (clusters[v] < 0):
            outsider = u if clusters[u] < 0 else v
            touched = max(clusters[u], clusters[v])
            earlier = seen[outsider]
            if earlier < 0:
                earlier = cuda.atomic.cas(seen, outsider, -1, touched)
            if earlier >= 0 and earlier != touched:
                is_hub[outsider] = True
