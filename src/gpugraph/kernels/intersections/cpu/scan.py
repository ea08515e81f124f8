"""SCAN's steps after counting: cores, their clusters, borders and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange

from gpugraph.kernels.intersections import similarity
from gpugraph.kernels.intersections.types import Arcs, Judged
from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


rules = compiled(similarity, uncounted)


def first_possible(device: Device, arcs: Arcs, eps: int, mu: int) -> Array:
    """Each row's first arc whose degrees would let it be similar and have a core at one end."""
    first = np.empty(len(arcs.degree), np.uint32)
    _find_possible(arcs, eps, mu, first)
    return first


def judge(device: Device, arcs: Arcs, counts: Array, eps: int, mu: int) -> Judged:
    """Which arcs are similar, and which vertices are cores."""
    similar, members = np.empty(len(counts), bool), np.ones(len(arcs.degree), np.uint32)
    _judge_arcs(arcs, counts, eps, similar)
    _count_members(arcs, similar, members)
    return Judged(counts, similar, members >= mu)


def cluster(device: Device, arcs: Arcs, judged: Judged, row: Array) -> Array:
    """The first row of each vertex's cluster, or -1. `row` gives each vertex's own."""
    parent = np.arange(len(row), dtype=np.uint32)
    claim, first = np.full((2, len(row)), NOBODY, np.uint32)
    _join(arcs, judged, row, parent, claim)
    _gather_clusters(arcs, judged, row, parent, claim, first)
    return first.view(np.int32).take(parent)


def bridges(device: Device, arcs: Arcs, clusters: Array) -> Array:
    """Which vertices without a cluster have neighbours in two."""
    is_hub = np.zeros(len(clusters), bool)
    _find_bridges(arcs, clusters, np.full(len(clusters), -1, np.int32), is_hub)
    return is_hub


@parallel
def _find_possible(arcs: Arcs, eps: int, mu: int, first: Array) -> None:
    for vertex in prange(len(first)):
        first[vertex] = rules.first_possible(arcs, np.uint32(vertex), eps, mu)


@parallel
def _judge_arcs(arcs: Arcs, counts: Array, eps: int, similar: Array) -> None:
    for arc in prange(len(counts)):
        similar[arc] = rules.is_similar_arc(arcs, arc, counts[arc], eps)


@serial
def _count_members(arcs: Arcs, similar: Array, members: Array) -> None:
    for arc in range(len(similar)):
        if similar[arc]:
            members[arcs.tail[arc]] += 1
            members[arcs.head[arc]] += 1


@serial
def _join(arcs: Arcs, judged: Judged, row: Array, parent: Array, claim: Array) -> None:
    for arc in range(len(arcs.head)):
        u, v = arcs.tail[arc], arcs.head[arc]
        if not judged.similar[arc] or parent[u] == parent[v]:
            continue
        if judged.cores[u] and judged.cores[v]:
            u, v = find(parent, u), find(parent, v)
            parent[max(u, v)] = min(u, v)
        elif judged.cores[u] or judged.cores[v]:
            border = v if judged.cores[u] else u
            best = claim[border]
            if best == NOBODY or rules.is_closer_arc(arcs, judged, row, border, arc, best):
                claim[border] = arc


@serial
def _gather_clusters(
    arcs: Arcs, judged: Judged, row: Array, parent: Array, claim: Array, first: Array
) -> None:
    for vertex in range(np.uint32(len(parent))):
        is_border = claim[vertex] != NOBODY
        root = find(parent, rules.far_end(arcs, claim[vertex], vertex) if is_border else vertex)
        parent[vertex] = root
        if judged.cores[root]:
            first[root] = min(first[root], row[vertex])


@serial
def _find_bridges(arcs: Arcs, clusters: Array, seen: Array, is_hub: Array) -> None:
    for arc in range(len(arcs.head)):
        u, v = arcs.tail[arc], arcs.head[arc]
        if (clusters[u] < 0) != (clusters[v] < 0):
            loner, beside = u if clusters[u] < 0 else v, max(clusters[u], clusters[v])
            is_hub[loner] |= seen[loner] >= 0 and seen[loner] != beside
            seen[loner] = beside
