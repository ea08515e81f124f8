"""SCAN's steps after counting: cores, their clusters, borders and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import similarity
from gpugraph.kernels.intersections.similarity import NO_CLAIM
from gpugraph.kernels.intersections.types import EDGE_WORDS, Arcs, Classified, JoinState, Thresholds
from gpugraph.kernels.primitives.cpu.union_find import find, unite
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def first_possible(device: Device, arcs: Arcs, thresholds: Thresholds) -> Array:
    first = np.empty(len(arcs.degree), np.uint32)
    _find_possible(
        cores.threads_for(len(arcs.head)), arcs, thresholds.scaled_eps, thresholds.mu, first
    )
    return first


def classify(device: Device, arcs: Arcs, counts: Array, thresholds: Thresholds) -> Classified:
    is_similar = np.empty(len(counts), bool)
    members = np.ones(len(arcs.degree), np.uint32)  # of each neighbourhood, that are similar
    _classify_arcs(cores.threads_for(len(counts)), arcs, counts, *thresholds, is_similar, members)
    return Classified(counts, is_similar, members >= thresholds.mu)


def cluster(device: Device, arcs: Arcs, classified: Classified, row: Array) -> Array:
    parent = np.arange(len(row), dtype=np.uint32)
    claim = np.full(len(row), NO_CLAIM, np.int64)
    state = JoinState(arcs.degree, classified.is_core, row, parent, claim)
    _join_arcs(cores.threads_for(len(arcs.head)), arcs, classified, state)
    return name_clusters(device, state)


def join(device: Device, edges: Array, state: JoinState) -> None:
    _join_listed(cores.threads_for(len(edges) // EDGE_WORDS), edges, state)


def name_clusters(device: Device, state: JoinState) -> Array:
    root = np.empty_like(state.parent)
    first_row = np.full(len(root), NOBODY, np.uint32)
    _find_first_rows(cores.threads_for(len(root)), state, root, first_row)
    return first_row.view(np.int32).take(root, out=state.parent.view(np.int32))  # NOBODY is -1


def find_hubs(device: Device, tails: Array, heads: Array, clusters: Array) -> Array:
    seen = np.full(len(clusters), -1, np.int32)
    is_hub = np.zeros(len(clusters), bool)
    _find_hubs(cores.threads_for(len(heads)), tails, heads, clusters, seen, is_hub)
    return is_hub


@parallel
def _find_possible(thread: Thread, arcs: Arcs, scaled_eps: int, mu: int, first: Array) -> None:
    for vertex in own_range(thread, len(first)):
        first[vertex] = similarity.first_possible(arcs, np.uint32(vertex), scaled_eps, mu)


@parallel
def _classify_arcs(
    thread: Thread,
    arcs: Arcs,
    counts: Array,
    scaled_eps: int,
    mu: int,
    is_similar: Array,
    members: Array,
) -> None:
    """Several threads count members only up to `mu`, which spares most atomics."""
    for arc in own_range(thread, len(counts)):
        u, v = arcs.tail[arc], arcs.head[arc]
        is_similar[arc] = similarity.is_similar(arcs.degree, u, v, counts[arc], scaled_eps)
        if thread.total == 1:
            members[u] += is_similar[arc]
            members[v] += is_similar[arc]
        elif is_similar[arc]:
            if members[u] < mu:
                atomics.add(members, u, 1)
            if members[v] < mu:
                atomics.add(members, v, 1)


@parallel
def _join_arcs(thread: Thread, arcs: Arcs, classified: Classified, state: JoinState) -> None:
    for arc in own_range(thread, len(arcs.head)):
        if classified.is_similar[arc]:
            _join(state, arcs.tail[arc], arcs.head[arc], classified.counts[arc])


@parallel
def _join_listed(thread: Thread, edges: Array, state: JoinState) -> None:
    for edge in own_range(thread, len(edges) // EDGE_WORDS):
        at = EDGE_WORDS * np.int64(edge)
        _join(state, edges[at], edges[at + 1], edges[at + 2])


@uncounted
def _join(state: JoinState, u: Integer, v: Integer, common: Integer) -> None:
    """Unite two similar cores, or let a border claim a core."""
    is_core = state.is_core
    if state.parent[u] == state.parent[v]:
        return
    if is_core[u] and is_core[v]:
        unite(state.parent, u, v)
    elif is_core[u] or is_core[v]:
        core, border = (u, v) if is_core[u] else (v, u)
        claim = similarity.pack_claim(core, common)
        best = state.claim[border]
        while similarity.is_better_claim(state, claim, best):
            found = atomics.compare_and_swap(state.claim, border, best, claim)
            if found == best:
                return
            best = found


@parallel
def _find_first_rows(thread: Thread, state: JoinState, roots: Array, first_row: Array) -> None:
    """Find each vertex's root, borders included, and each root's lowest row.

    A vertex without a cluster is its own root, whose `first_row` stays NOBODY.
    """
    for vertex in own_range(thread, len(roots)):
        root = find(state.parent, similarity.claimed_or_own(state, vertex))
        roots[vertex] = root
        row = similarity.given_row(state, vertex)
        lowest = first_row[root]
        while state.is_core[root] and row < lowest:
            lowest = atomics.compare_and_swap(first_row, root, lowest, row)


@parallel
def _find_hubs(
    thread: Thread, tails: Array, heads: Array, clusters: Array, seen: Array, is_hub: Array
) -> None:
    """`seen` holds a cluster that each vertex is known to touch, or -1."""
    for edge in own_range(thread, len(heads)):
        u, v = tails[edge], heads[edge]
        if (clusters[u] < 0) != (clusters[v] < 0):
            outsider = u if clusters[u] < 0 else v
            touched = max(clusters[u], clusters[v])
            earlier = seen[outsider]
            if earlier < 0:
                earlier = atomics.compare_and_swap(seen, outsider, -1, touched)
            if earlier >= 0 and earlier != touched and not is_hub[outsider]:
                is_hub[outsider] = True
