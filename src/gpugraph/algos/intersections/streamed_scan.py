"""SCAN on a graph in parts.

The similar edges are listed on the host as they are counted. Once the cores are known, the list
streams back to join them. Each rank then tells the others its clusters, in one edge for a vertex.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.intersections.streamed import Counted, own_rows
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.intersections import scan_kernels
from gpugraph.kernels.intersections.similarity import NO_CLAIM
from gpugraph.kernels.intersections.types import Arcs, Clustering
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.layouts.chunks import SLOT_ENTRIES, ChunkStream, HostArray, Scratch, tails_of
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import ALWAYS_PINNED, PREFETCH_SLOTS, HostBuffer

VERTEX_BYTES = 24  # at the least
BLOCK_EDGES = ALWAYS_PINNED // 12  # of the list
PIECE_VERTICES = 1 << 20  # bounds the scratch of steps that take several arrays


def stored(call: Call, counts: HostArray) -> Counted:
    """This rank's rows, with counts that were made before."""
    stream = ChunkStream(call.device, call.host_graph.rows, call.room(), [counts], own_rows(call))
    return ((chunk, own) for chunk, (own,) in stream.chunks())


def roles(
    call: Call, count: Callable[[Array], Counted], eps: int, mu: int, wants_cut: bool = False
) -> tuple[Array, Array, Array, int]:
    """Each vertex's cluster's first row or -1, whether it is a core, and whether a hub.

    If wanted, also how many edges are not within a cluster. `count` takes the degrees.
    """
    call.require(VERTEX_BYTES * call.host_graph.n)
    state = _joined(call, count, eps, mu)
    cores, clusters = state.cores, _first_rows(call, state)
    del state
    return clusters, cores, *_hubs_and_cut(call, clusters, wants_cut)


def _joined(call: Call, count: Callable[[Array], Counted], eps: int, mu: int) -> Clustering:
    device, comm, xp = call.device, call.comm, call.device.xp
    degree, members = (
        call.host_graph.simple_degrees.on(device),
        xp.ones(call.host_graph.n, np.uint32),
    )
    similar = _list_similar(call, count(degree), (degree, eps, mu), members)
    if comm.size > 1:
        members[:] = device.upload(comm.allreduce(device.download(members) - 1) + 1)
    cores, parent = members >= mu, members
    parent[:] = xp.arange(len(parent), dtype=np.uint32)
    state = Clustering(degree, cores, parent, xp.full(len(parent), NO_CLAIM, np.int64))
    _join(call, [HostBuffer(block, True) for block in similar], state)
    if comm.size > 1:
        summaries = comm.allgather(_summary(call, state))
        del summaries[comm.rank]
        _join(call, [HostBuffer(edges, False) for edges in summaries], state)
    return state


def _first_rows(call: Call, state: Clustering) -> Array:
    """A border takes its core's root. A vertex without a cluster is its own, which has no first."""
    xp, first, claim = call.device.xp, state.parent, state.claim.view(np.uint32)[::2]
    root = component_kernels(call.device).flatten(call.device, state.parent)
    first.fill(NOBODY)
    step = max(min(PIECE_VERTICES, len(root) // 4), 1024)
    for start in range(0, len(root), step):
        own, core = root[start : start + step], claim[start : start + step]
        rows = xp.arange(start, start + len(own), dtype=np.uint32)
        own[:] = root.take(xp.where(core == NOBODY, rows, core))
        xp.minimum.at(first, own, xp.where(state.cores.take(own), rows, np.uint32(NOBODY)))
    return first.view(np.int32).take(root)


def _hubs_and_cut(call: Call, clusters: Array, wants_cut: bool) -> tuple[Array, int]:
    device, n = call.device, call.host_graph.n
    is_hub, cut, scratch = device.xp.zeros(n, bool), 0, Scratch(20 if wants_cut else 4)
    stream = ChunkStream(
        device, call.host_graph.rows, call.room(5 * n), (), own_rows(call), scratch
    )
    for chunk, _ in stream.chunks():
        arcs = Arcs(chunk.indptr, chunk.indices, tails_of(device, chunk), chunk.indptr)
        is_hub |= scan_kernels(device).bridges(device, arcs, clusters)
        if wants_cut:
            own = clusters.take(arcs.tail)
            is_cut = (arcs.head < arcs.tail) & ((own < 0) | (own != clusters.take(arcs.head)))
            cut += int(is_cut.sum())
        del arcs
    if call.comm.size > 1:
        is_hub = device.upload(call.comm.allreduce(device.download(is_hub)))
    return is_hub, sum(call.comm.allgather(cut))


def _list_similar(
    call: Call, counted: Counted, rule: tuple[Array, int, int], members: Array
) -> list[np.ndarray]:
    device, steps = call.device, scan_kernels(call.device)
    size, listed = min(BLOCK_EDGES, call.host_graph.m), list[np.ndarray]()
    free = np.empty(0, np.uint32)
    for chunk, counts in counted:
        done = 0
        while done < len(counts):
            if len(free) // 3 < min(len(counts) - done, size // 4 + 1):
                free = device.host_array(3 * size, np.uint32)
            run = slice(done, min(done + len(free) // 3, len(counts)))
            found = steps.list_similar(
                device, chunk, counts, run, rule, members, device.mapped(free)
            )
            listed.append(free[: 3 * found])
            free, done = free[3 * found :], run.stop
        del chunk, counts
    return listed


def _join(call: Call, lists: list[HostBuffer], state: Clustering) -> None:
    device, longest = call.device, max((len(edges.values) for edges in lists), default=0)
    step = 3 * max(min(call.room() // (12 * PREFETCH_SLOTS), SLOT_ENTRIES // 3, longest // 3), 1)
    prefetch_ring = device.prefetch_ring([np.dtype(np.uint32)], step)
    for edges in lists:
        size = len(edges.values)
        runs = [slice(start, min(start + step, size)) for start in range(0, size, step)]
        for (some,) in prefetch_ring.carry([edges], runs):
            scan_kernels(device).join(device, some, state)


def _summary(call: Call, state: Clustering) -> np.ndarray:
    """On the host: an edge from each core to its root, and from each border to its best core."""
    root = component_kernels(call.device).flatten(call.device, state.parent)
    root, claim = call.device.download(root), call.device.download(state.claim)
    is_border, vertices = claim != NO_CLAIM, np.arange(len(root))
    edges = np.stack([vertices, np.where(is_border, claim & 0xFFFFFFFF, root), claim >> 32], 1)
    return edges[is_border | (root != vertices)].astype(np.uint32).ravel()
