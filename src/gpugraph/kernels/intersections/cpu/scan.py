"""SCAN's steps after counting: cores, their clusters, borders and hubs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import similarity
from gpugraph.kernels.intersections.types import Arcs, Classified, Thresholds
from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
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
    claim, first_row = np.full((2, len(row)), NOBODY, np.uint32)
    _join(arcs, classified, row, parent, claim)
    _find_first_rows(arcs, classified, row, parent, claim, first_row)
    return first_row.view(np.int32).take(parent)  # NOBODY becomes -1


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
def _join(arcs: Arcs, classified: Classified, row: Array, parent: Array, claim: Array) -> None:
    """Unite similar cores, and let each border claim the arc to its closest core."""
    for arc in range(len(arcs.head)):
        u, v = arcs.tail[arc], arcs.head[arc]
        if not classified.is_similar[arc] or parent[u] == parent[v]:
            continue
        if classified.is_core[u] and classified.is_core[v]:
            u, v = find(parent, u), find(parent, v)
            parent[max(u, v)] = min(u, v)
        elif classified.is_core[u] or classified.is_core[v]:
            border = v if classified.is_core[u] else u
            best = claim[border]
            if best == NOBODY or similarity.is_better_arc(arcs, classified, row, border, arc, best):
                claim[border] = arc


@serial
def _find_first_rows(
    arcs: Arcs, classified: Classified, row: Array, parent: Array, claim: Array, first_row: Array
) -> None:
    """Point each vertex, borders included, at its root, and find each root's lowest row.

    A vertex without a cluster is its own root, whose `first_row` stays NOBODY.
    """
    for vertex in range(np.uint32(len(parent))):
        is_border = claim[vertex] != NOBODY
        core = similarity.far_end(arcs, claim[vertex], vertex) if is_border else vertex
        root = find(parent, core)
        parent[vertex] = root
        if classified.is_core[root]:
            first_row[root] = min(first_row[root], row[vertex])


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
