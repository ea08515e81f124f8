"""SCAN's steps after counting: cores, their clusters, borders and hubs.

A thread takes one arc or one vertex. Clusters are the components of the similar arcs between cores,
found by a union-find without locks.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import similarity
from gpugraph.kernels.intersections.similarity import NO_CLAIM
from gpugraph.kernels.intersections.types import EDGE_WORDS, Arcs, Classified, JoinState, Thresholds
from gpugraph.kernels.primitives.cuda.union_find import find, flatten, hang, unite
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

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
    hooked, parent = (gpu.xp.empty(n, np.uint32) for _ in range(2))
    state = JoinState(arcs.degree, classified.is_core, row, parent, gpu.xp.empty(n, np.int64))
    gpu.launch_1d(_hook, n, arcs, classified, hooked, state.claim)
    gpu.launch_1d(flatten, n, hooked, parent)
    del hooked
    gpu.launch_1d(_join_arcs, len(arcs.head), arcs, classified, state)
    return name_clusters(gpu, state)


def join(gpu: Gpu, edges: Array, state: JoinState) -> None:
    gpu.launch_1d(_join_listed, len(edges) // EDGE_WORDS, edges, state)


def name_clusters(gpu: Gpu, state: JoinState) -> Array:
    root = gpu.xp.empty_like(state.parent)
    first_row = gpu.xp.full(len(root), NOBODY, np.uint32)
    gpu.launch_1d(_find_first_rows, len(root), state, root, first_row)
    return first_row.view(np.int32).take(root, out=state.parent.view(np.int32))  # NOBODY is -1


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
def _hook(arcs: Arcs, classified: Classified, parent: Array, claim: Array) -> None:
    """Hang each core from the first similar core in its row, and clear the claims.

    That needs no atomics, and leaves `_join_arcs` few sets to unite.
    """
    vertex = chosen = u32(cuda.grid(1))
    if vertex < len(parent):
        arc, end = arcs.indptr[vertex], arcs.indptr[u32(vertex + 1)]
        while classified.is_core[vertex] and arc < end and chosen == vertex:
            if classified.is_similar[arc] and classified.is_core[arcs.head[arc]]:
                chosen = arcs.head[arc]
            arc = u32(arc + 1)
        claim[vertex] = NO_CLAIM
    hang(parent, vertex, chosen)


@kernel()
def _join_arcs(arcs: Arcs, classified: Classified, state: JoinState) -> None:
    arc = u32(cuda.grid(1))
    if arc < len(arcs.head) and classified.is_similar[arc]:
        _join(state, arcs.tail[arc], arcs.head[arc], classified.counts, arc)


@kernel()
def _join_listed(edges: Array, state: JoinState) -> None:
    at = EDGE_WORDS * cuda.grid(1)
    if at < len(edges):
        _join(state, edges[at], edges[at + 1], edges, at + 2)


@device_function
def _join(state: JoinState, u: Integer, v: Integer, counts: Array, at: Integer) -> None:
    """Unite two similar cores, or let a border claim a core. They share counts[at] neighbours."""
    is_core = state.is_core
    if state.parent[u] == state.parent[v]:
        return
    if is_core[u] and is_core[v]:
        unite(state.parent, u, v)
    elif is_core[u] or is_core[v]:
        border = v if is_core[u] else u
        claim = similarity.pack_claim(u if is_core[u] else v, counts[at])
        best = state.claim[border]
        while similarity.is_better_claim(state, claim, best):
            found = cuda.atomic.cas(state.claim, border, best, claim)
            if found == best:
                return
            best = found


@kernel()
def _find_first_rows(state: JoinState, roots: Array, first_row: Array) -> None:
    """Find each vertex's root, borders included, and each root's lowest row.

    A vertex without a cluster is its own root, whose `first_row` stays NOBODY.
    """
    vertex = u32(cuda.grid(1))
    if vertex < len(roots):
        root = find(state.parent, similarity.claimed_or_own(state, vertex))
        roots[vertex] = root
        row = similarity.given_row(state, vertex)
        if (
            state.is_core[root]
            and row <= similarity.given_row(state, root)  # this and the next spare most atomics
            and row < first_row[root]
        ):
            cuda.atomic.min(first_row, root, row)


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
