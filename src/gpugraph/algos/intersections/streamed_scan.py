"""SCAN on a graph in parts.

The similar edges are listed on the host as they are counted. Once the cores are known, the list
streams back to join them. Each rank then tells the others its clusters, in one edge for a vertex.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gpugraph import kernels
from gpugraph.algos.intersections.streamed import Counted, own_rows
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.intersections.similarity import NO_CLAIM
from gpugraph.kernels.primitives.types import NOBODY, Arcs, Clustering
from gpugraph.layouts.chunks import SLOT_ENTRIES, Column, Feed, Scratch, tails_of
from gpugraph.runtime.device import ALWAYS_PINNED, RELAY_SLOTS, Array, Source

VERTEX_BYTES = 24  # at the least
BLOCK_EDGES = ALWAYS_PINNED // 12  # of the list
PIECE_VERTICES = 1 << 20  # bounds the scratch of steps that take several arrays


def stored(rank: Rank, counts: Column) -> Counted:
    """This rank's rows, with counts that were made before."""
    feed = Feed(rank.device, rank.host.rows, rank.room(), [counts], own_rows(rank))
    return ((band, own) for band, (own,) in feed.bands())


def roles(
    rank: Rank, count: Callable[[Array], Counted], eps: int, mu: int, wants_cut: bool = False
) -> tuple[Array, Array, Array, int]:
    """Each vertex's cluster's first row or -1, whether it is a core, and whether a hub.

    If wanted, also how many edges are not within a cluster. `count` takes the degrees.
    """
    rank.require(VERTEX_BYTES * rank.host.n)
    state = _joined(rank, count, eps, mu)
    cores, clusters = state.cores, _first_rows(rank, state)
    del state
    return clusters, cores, *_hubs_and_cut(rank, clusters, wants_cut)


def _joined(rank: Rank, count: Callable[[Array], Counted], eps: int, mu: int) -> Clustering:
    device, comm, xp = rank.device, rank.comm, rank.device.xp
    degree, members = rank.host.simple_degrees.on(device), xp.ones(rank.host.n, np.uint32)
    similar = _list_similar(rank, count(degree), (degree, eps, mu), members)
    if comm.size > 1:
        members[:] = device.upload(comm.total(device.download(members) - 1) + 1)
    cores, parent = members >= mu, members
    parent[:] = xp.arange(len(parent), dtype=np.uint32)
    state = Clustering(degree, cores, parent, xp.full(len(parent), NO_CLAIM, np.int64))
    _join(rank, [Source(block, True) for block in similar], state)
    if comm.size > 1:
        summaries = comm.gather(_summary(rank, state))
        del summaries[comm.rank]
        _join(rank, [Source(edges, False) for edges in summaries], state)
    return state


def _first_rows(rank: Rank, state: Clustering) -> Array:
    """A border takes its core's root. A vertex without a cluster is its own, which has no first."""
    xp, first, claim = rank.device.xp, state.parent, state.claim.view(np.uint32)[::2]
    root = kernels.load(rank.device, "band_paths").flatten(rank.device, state.parent)
    first.fill(NOBODY)
    step = max(min(PIECE_VERTICES, len(root) // 4), 1024)
    for start in range(0, len(root), step):
        own, core = root[start : start + step], claim[start : start + step]
        rows = xp.arange(start, start + len(own), dtype=np.uint32)
        own[:] = root.take(xp.where(core == NOBODY, rows, core))
        xp.minimum.at(first, own, xp.where(state.cores.take(own), rows, np.uint32(NOBODY)))
    return first.view(np.int32).take(root)


def _hubs_and_cut(rank: Rank, clusters: Array, wants_cut: bool) -> tuple[Array, int]:
    device, n = rank.device, rank.host.n
    is_hub, cut, scratch = device.xp.zeros(n, bool), 0, Scratch(20 if wants_cut else 4)
    feed = Feed(device, rank.host.rows, rank.room(5 * n), (), own_rows(rank), scratch)
    for band, _ in feed.bands():
        arcs = Arcs(band.start, band.neighbour, tails_of(device, band), band.start)
        is_hub |= kernels.load(device, "scan").bridges(device, arcs, clusters)
        if wants_cut:
            own = clusters.take(arcs.tail)
            is_cut = (arcs.head < arcs.tail) & ((own < 0) | (own != clusters.take(arcs.head)))
            cut += int(is_cut.sum())
        del arcs
    if rank.comm.size > 1:
        is_hub = device.upload(rank.comm.total(device.download(is_hub)))
    return is_hub, sum(rank.comm.gather(cut))


def _list_similar(
    rank: Rank, counted: Counted, rule: tuple[Array, int, int], members: Array
) -> list[np.ndarray]:
    device, steps = rank.device, kernels.load(rank.device, "band_scan")
    size, listed = min(BLOCK_EDGES, rank.host.m), list[np.ndarray]()
    free = np.empty(0, np.uint32)
    for band, counts in counted:
        done = 0
        while done < len(counts):
            if len(free) // 3 < min(len(counts) - done, size // 4 + 1):
                free = device.host_array(3 * size, np.uint32)
            run = slice(done, min(done + len(free) // 3, len(counts)))
            found = steps.list_similar(
                device, band, counts, run, rule, members, device.mapped(free)
            )
            listed.append(free[: 3 * found])
            free, done = free[3 * found :], run.stop
        del band, counts
    return listed


def _join(rank: Rank, lists: list[Source], state: Clustering) -> None:
    device, longest = rank.device, max((len(edges.values) for edges in lists), default=0)
    step = 3 * max(min(rank.room() // (12 * RELAY_SLOTS), SLOT_ENTRIES // 3, longest // 3), 1)
    relay = device.relay([np.dtype(np.uint32)], step)
    for edges in lists:
        size = len(edges.values)
        runs = [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for (some,) in relay.carry([edges], runs):
            kernels.load(device, "band_scan").join(device, some, state)


def _summary(rank: Rank, state: Clustering) -> np.ndarray:
    """On the host: an edge from each core to its root, and from each border to its best core."""
    root = kernels.load(rank.device, "band_paths").flatten(rank.device, state.parent)
    root, claim = rank.device.download(root), rank.device.download(state.claim)
    is_border, vertices = claim != NO_CLAIM, np.arange(len(root))
    edges = np.stack([vertices, np.where(is_border, claim & 0xFFFFFFFF, root), claim >> 32], 1)
    return edges[is_border | (root != vertices)].astype(np.uint32).ravel()
