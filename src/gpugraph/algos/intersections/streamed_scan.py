"""SCAN on a streamed graph.

The similar edges are listed on the host as they are counted. Once the cores are known, the list
streams back to join them. Each rank then tells the others its clusters, in one edge for a vertex.
A last pass over the rows finds the hubs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.intersections.scan_results import (
    Clusters,
    Roles,
    Summary,
    from_roles,
    summarise,
)
from gpugraph.algos.intersections.streamed import CountedChunks, own_rows
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.intersections import scan_kernels
from gpugraph.kernels.intersections.similarity import CORE_MASK, NO_CLAIM
from gpugraph.kernels.intersections.types import EDGE_WORDS, JoinState, Thresholds
from gpugraph.layouts.on_host.chunks import SLOT_ENTRIES, ChunkStream, Scratch, tails_of
from gpugraph.layouts.on_host.csr import HostArray
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import ALWAYS_PINNED, PREFETCH_SLOTS, HostBuffer

# At the least: a vertex's degree, parent, claim and root, and a root's first row.
VERTEX_BYTES = itemsize(np.uint32, np.uint32, np.int64, np.int32, np.int32)
HUB_VERTEX_BYTES = itemsize(np.int32, np.bool_)  # in `find_hubs`: a cluster seen, and the answer
HUB_ENTRY_BYTES = itemsize(np.uint32)  # its tail
CUT_MARGIN_BYTES = 8  # per entry, for masks and for what remains of the chunk before
CUT_ENTRY_BYTES = itemsize(np.int32, np.int32) + CUT_MARGIN_BYTES  # the clusters of its two ends
EDGE_BYTES = EDGE_WORDS * itemsize(np.uint32)  # in the list of similar edges

BLOCK_EDGES = ALWAYS_PINNED // EDGE_BYTES  # the list grows by pinned blocks, which kernels write to
MIN_ROOM_EDGES = 64  # for each launch, if no pinned memory can be had

# From the degrees on the device: this rank's chunks with their counts, be they new or stored.
CountSource: TypeAlias = Callable[[Array], CountedChunks]


def cluster(call: Call, source: CountSource, thresholds: Thresholds) -> Clusters:
    """SCAN's result, on the device."""
    roles, _ = _find_roles(call, source, thresholds, wants_cut=False)
    return from_roles(call.device, roles)


def summary(call: Call, source: CountSource, thresholds: Thresholds) -> Summary:
    """SCAN's result in figures. They are worked out on the host, which has the memory for it."""
    host = call.host_graph
    roles, n_cut = _find_roles(call, source, thresholds, wants_cut=True)
    clusters = call.device.download(roles.clusters)
    is_hub = call.device.download(roles.is_hub)
    degree = host.simple_degrees.values
    loops = host.out_degrees() - degree
    return summarise(np, clusters, is_hub, np.arange(host.n), degree, loops, n_cut)


def stored_chunks(call: Call, counts: HostArray) -> CountedChunks:
    """This rank's rows, with counts that were made before."""
    stream = ChunkStream(
        call.device, call.host_graph.rows, call.edge_budget(), [counts], own_rows(call)
    )
    return ((chunk, chunk_counts) for chunk, (chunk_counts,) in stream.chunks())


def _find_roles(
    call: Call, source: CountSource, thresholds: Thresholds, wants_cut: bool
) -> tuple[Roles, int]:
    """Each row's role and, if wanted, how many edges are not within a cluster."""
    call.require(VERTEX_BYTES * call.host_graph.n)
    state = _join_all(call, source, thresholds)
    is_core = state.is_core
    clusters = scan_kernels(call.device).name_clusters(call.device, state)
    del state
    is_hub, n_cut = _find_hubs_and_cut(call, clusters, wants_cut)
    return Roles(clusters, is_core, is_hub), n_cut


def _join_all(call: Call, source: CountSource, thresholds: Thresholds) -> JoinState:
    """The cores, united along every rank's similar edges, and the borders' claims on them."""
    xp = call.xp
    n = call.host_graph.n
    degree = call.host_graph.simple_degrees.on(call.device)
    members = xp.ones(n, np.uint32)  # of each neighbourhood, that are similar: at first, itself
    similar = _list_similar(call, source(degree), degree, thresholds, members)
    if call.comm.size > 1:
        members = call.allreduce(members)
        members -= np.uint32(call.comm.size - 1)  # every rank has counted the vertex itself
    is_core = members >= thresholds.mu
    parent = members  # its memory is free again
    parent[:] = xp.arange(n, dtype=np.uint32)
    state = JoinState(
        degree, is_core, xp.empty(0, np.int32), parent, xp.full(n, NO_CLAIM, np.int64)
    )
    _join(call, similar, state)
    if call.comm.size > 1:
        forests = call.comm.allgather(_spanning_edges(call, state))
        del forests[call.comm.rank]
        _join(call, [HostBuffer(edges, is_pinned=False) for edges in forests], state)
    return state


def _list_similar(
    call: Call, counted: CountedChunks, degree: Array, thresholds: Thresholds, members: Array
) -> list[HostBuffer]:
    """This rank's similar edges, in runs of host memory. They are added to `members`."""
    device = call.device
    kernels = scan_kernels(device)
    block_edges = min(BLOCK_EDGES, call.host_graph.m)
    runs = []
    free, is_pinned = np.empty(0, np.uint32), False  # what is left of the last block
    for chunk, counts in counted:
        start = 0
        while start < len(counts):
            # A launch takes no more entries than could be listed, so a small remnant is given up.
            if len(free) // EDGE_WORDS < min(len(counts) - start, block_edges // 4 + 1):
                free, is_pinned = device.host_array(EDGE_WORDS * block_edges, np.uint32)
            max_edges = min(len(free) // EDGE_WORDS, len(counts) - start)
            if not is_pinned:  # the kernel cannot write there, so it gets room on the device
                max_edges = min(max_edges, max(call.edge_budget() // EDGE_BYTES, MIN_ROOM_EDGES))
            room = (
                device.mapped(free)
                if is_pinned
                else call.xp.empty(EDGE_WORDS * max_edges, np.uint32)
            )
            entries = slice(start, start + max_edges)
            n_words = EDGE_WORDS * kernels.list_similar(
                device, chunk, counts, entries, degree, thresholds, members, room
            )
            if not is_pinned:
                device.download_to(free[:n_words], room[:n_words])
            runs.append(HostBuffer(free[:n_words], is_pinned))
            free = free[n_words:]
            del room
            start = entries.stop
        del chunk, counts
    return runs


def _join(call: Call, edge_lists: list[HostBuffer], state: JoinState) -> None:
    """Stream lists of similar edges to the device, and join along them."""
    device = call.device
    longest_words = max((len(edges.values) for edges in edge_lists), default=0)
    slot_edges = min(
        call.edge_budget() // (EDGE_BYTES * PREFETCH_SLOTS),
        SLOT_ENTRIES // EDGE_WORDS,
        longest_words // EDGE_WORDS,
    )
    slot_words = EDGE_WORDS * max(slot_edges, 1)
    ring = device.prefetch_ring([np.dtype(np.uint32)], slot_words)
    for edges in edge_lists:
        end = len(edges.values)
        runs = [slice(start, min(start + slot_words, end)) for start in range(0, end, slot_words)]
        for (on_device,) in ring.carry([edges], runs):
            scan_kernels(device).join(device, on_device, state)


def _spanning_edges(call: Call, state: JoinState) -> np.ndarray:
    """On the host: an edge from each core to its root, and from each border to its closest core."""
    device = call.device
    root = device.download(component_kernels(device).flatten(device, state.parent))
    claim = device.download(state.claim)
    is_border = claim != NO_CLAIM
    vertices = np.arange(len(root))
    edges = np.stack([vertices, np.where(is_border, claim & CORE_MASK, root), claim >> 32], axis=1)
    return edges[is_border | (root != vertices)].astype(np.uint32).ravel()


def _find_hubs_and_cut(call: Call, clusters: Array, wants_cut: bool) -> tuple[Array, int]:
    """Which rows are hubs and, if wanted, how many edges are not within a cluster."""
    device, host = call.device, call.host_graph
    is_hub = call.xp.zeros(host.n, bool)
    n_cut = 0
    scratch = Scratch(HUB_ENTRY_BYTES + (CUT_ENTRY_BYTES if wants_cut else 0))
    stream_bytes = call.edge_budget(HUB_VERTEX_BYTES * host.n)
    stream = ChunkStream(device, host.rows, stream_bytes, (), own_rows(call), scratch)
    for chunk, _ in stream.chunks():
        # A chunk has whole rows, so it alone can show that one of them is a hub.
        tails, heads = tails_of(device, chunk), chunk.indices
        is_hub |= scan_kernels(device).find_hubs(device, tails, heads, clusters)
        if wants_cut:
            of_tail = clusters.take(tails)
            is_cut = (heads < tails) & ((of_tail < 0) | (of_tail != clusters.take(heads)))
            n_cut += int(is_cut.sum())
        del tails, heads
    return call.allreduce(is_hub), sum(call.comm.allgather(n_cut))
