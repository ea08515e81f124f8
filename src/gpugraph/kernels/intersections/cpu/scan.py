"""SCAN's steps after counting: cores, their clusters, borders and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import similarity
from gpugraph.kernels.intersections.similarity import NO_CLAIM
from gpugraph.kernels.intersections.types import EDGE_WORDS, Arcs, Classified, JoinState, Thresholds
from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted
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
    _classify_arcs(cores.threads_for(len(counts)), arcs, counts, thresholds.scaled_eps, is_similar)
    _count_members(arcs, is_similar, members)
    return Classified(counts, is_similar, members >= thresholds.mu)


def cluster(device: Device, arcs: Arcs, classified: Classified, row: Array) -> Array:
    parent = np.arange(len(row), dtype=np.uint32)
    claim = np.full(len(row), NO_CLAIM, np.int64)
    state = JoinState(arcs.degree, classified.is_core, row, parent, claim)
    _join_arcs(arcs, classified, state)
    return name_clusters(device, state)


def join(device: Device, edges: Array, state: JoinState) -> None:
    _join_listed(edges, state)


def name_clusters(device: Device, state: JoinState) -> Array:
    first_row = np.full(len(state.parent), NOBODY, np.uint32)
    _find_first_rows(state, first_row)
    return first_row.view(np.int32).take(state.parent)  # NOBODY is -1


def find_hubs(device: Device, tails: Array, heads: Array, clusters: Array) -> Array:
    is_hub = np.zeros(len(clusters), bool)
    _find_hubs(tails, heads, clusters, np.full(len(clusters), -1, np.int32), is_hub)
    return is_hub


@parallel
def _find_possible(thread: Thread, arcs: Arcs, scaled_eps: int, mu: int, first: Array) -> None:
    for vertex in own_range(thread, len(first)):
        first[vertex] = similarity.first_possible(arcs, np.uint32(vertex), scaled_eps, mu)


@parallel
def _classify_arcs(
    thread: Thread, arcs: Arcs, counts: Array, scaled_eps: int, is_similar: Array
) -> None:
    for arc in own_range(thread, len(counts)):
        u, v = arcs.tail[arc], arcs.head[arc]
        is_similar[arc] = similarity.is_similar(arcs.degree, u, v, counts[arc], scaled_eps)


@serial
def _count_members(arcs: Arcs, is_similar: Array, members: Array) -> None:
    for arc in range(len(is_similar)):
        if is_similar[arc]:
            members[arcs.tail[arc]] += 1
            members[arcs.head[arc]] += 1


@serial
def _join_arcs(arcs: Arcs, classified: Classified, state: JoinState) -> None:
    for arc in range(len(arcs.head)):
        u, v = arcs.tail[arc], arcs.head[arc]
        if classified.is_similar[arc] and state.parent[u] != state.parent[v]:
            _join(state, u, v, classified.counts[arc])


@serial
def _join_listed(edges: Array, state: JoinState) -> None:
    for at in range(0, len(edges), EDGE_WORDS):
        _join(state, edges[at], edges[at + 1], edges[at + 2])


@uncounted
def _join(state: JoinState, u: Integer, v: Integer, common: Integer) -> None:
    """Unite two similar cores, or let a border claim a core."""
    is_core = state.is_core
    if is_core[u] and is_core[v]:
        u, v = find(state.parent, u), find(state.parent, v)
        state.parent[max(u, v)] = min(u, v)
    elif is_core[u] or is_core[v]:
        core, border = (u, v) if is_core[u] else (v, u)
        claim = similarity.pack_claim(core, common)
        if similarity.is_better_claim(state, claim, state.claim[border]):
            state.claim[border] = claim


@serial
def _find_first_rows(state: JoinState, first_row: Array) -> None:
    """Point each vertex, borders included, at its root, and find each root's lowest row.

    A vertex without a cluster is its own root, whose `first_row` stays NOBODY.
    """
    for vertex in range(np.uint32(len(first_row))):
        root = find(state.parent, similarity.claimed_or_own(state, vertex))
        state.parent[vertex] = root
        if state.is_core[root]:
            first_row[root] = min(first_row[root], similarity.given_row(state, vertex))


@serial
def _find_hubs(tails: Array, heads: Array, clusters: Array, seen: Array, is_hub: Array) -> None:
    """`seen` holds a cluster that each vertex is known to touch, or -1."""
    for edge in range(len(heads)):
        u, v = tails[edge], heads[edge]
        if (clusters[u] < 0) != (clusters[v] < 0):
            outsider = u if clusters[u] < 0 else v
            touched = max(clusters[u], clusters[v])
            is_hub[outsider] |= seen[outsider] >= 0 and seen[outsider] != touched
            seen[outsider] = touched
