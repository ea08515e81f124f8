"""Common neighbours of the edges between two chunks, by merging or by a bitmap for each block."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import neighbours, similarity
from gpugraph.kernels.intersections.cuda.merge import lane_common, warp_common
from gpugraph.kernels.intersections.types import ChunkPair
from gpugraph.kernels.primitives.cuda.rows import first_from, row_of
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    block_any,
    from_lane,
    lane,
    lowest_bit,
    team_ranks,
)
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 128  # of a block that merges
PROBING_THREADS = 512  # of a block that has a bitmap
SHORT_LISTS = 128  # entries in both: one lane merges so few, and so a warp does 32 pairs at once
BITMAPS_PER_MULTIPROCESSOR = 4  # as many blocks of PROBING_THREADS as run at once


def count_pair_by_merge(gpu: Gpu, pair: ChunkPair, warps_only: bool) -> None:
    blocks = -(-len(pair.passing.indices) // THREADS)
    gpu.launch(_merge_lists, blocks, THREADS, pair, 0 if warps_only else SHORT_LISTS, gpu.stop_flag)


def count_pair_by_bitmap(gpu: Gpu, pair: ChunkPair, pool: Array) -> None:
    for marked, probed in pair.both_ways():
        blocks = min(len(pool), len(marked.indptr) // WARP + 1)
        gpu.launch(_probe_lists, blocks, PROBING_THREADS, pair, marked, probed, pool, gpu.stop_flag)


def bitmap_pool(gpu: Gpu, n: int, max_bytes: int) -> Array:
    words = -(-n // 32)
    useful = min(n // WARP, gpu.multiprocessors * BITMAPS_PER_MULTIPROCESSOR)
    count = min(max_bytes // (words * itemsize(np.uint32)), useful)
    return gpu.xp.zeros((max(count, 1), words), np.uint32)


@device_function
def _store(pair: ChunkPair, high: Integer, low: Integer, found: Integer) -> None:
    """Store the count of the edge between `high` and `low`, whose lists had `found` matches."""
    common = u32(found - neighbours.loops_at_edge(pair, high, low))
    if common:
        start, end = neighbours.list_of(pair.held, high)
        pair.counts[first_from(pair.held.indices, start, end, low)] = common


@kernel()
def _merge_lists(pair: ChunkPair, short_lists: int, stop: Array) -> None:
    """A lane takes one passing entry. It merges short lists, and the warp does the rest in turn."""
    held, passing = pair.held, pair.passing
    warps = u32(cuda.gridsize(1) >> 5)
    entry = u32(u32(lane() * warps) + u32(cuda.grid(1) >> 5))  # no warp gets all of a hub's
    high, low = u32(0), u32(0)
    a, a_end = u32(0), u32(0)
    b, b_end = u32(0), u32(0)
    found = u32(0)
    has_edge = entry < len(passing.indices) and neighbours.holds(held, passing.indices[entry])
    if has_edge:
        high = passing.indices[entry]
        low = u32(u32(passing.first_row) + row_of(passing.indptr, entry))
        has_edge = low < high and similarity.may_be_similar(pair, high, low)
    if has_edge:
        a, a_end = neighbours.list_of(held, high)
        b, b_end = neighbours.list_of(passing, low)
    is_long = i64(u32(a_end - a)) + i64(u32(b_end - b)) > short_lists
    if not is_long:
        found = lane_common(held.indices, a, a_end, passing.indices, b, b_end)
    waiting = ballot(is_long)
    if waiting and ballot(stop[0] != 0):
        return
    while waiting:
        leader = lowest_bit(waiting)
        waiting = u32(waiting & (waiting - 1))
        i, i_end = from_lane(a, leader), from_lane(a_end, leader)
        j, j_end = from_lane(b, leader), from_lane(b_end, leader)
        if u32(i_end - i) <= u32(j_end - j):
            total = warp_common(held.indices, i, i_end, passing.indices, j, j_end)
        else:
            total = warp_common(passing.indices, j, j_end, held.indices, i, i_end)
        found = total if lane() == leader else found
    if has_edge:
        _store(pair, high, low, found)


@kernel()
def _probe_lists(pair: ChunkPair, marked: Chunk, probed: Chunk, pool: Array, stop: Array) -> None:
    """A block takes 32 rows of `marked` at a time, and does those with edges into `probed`."""
    bitmap = pool[cuda.blockIdx.x]
    base = cuda.blockIdx.x * WARP
    n_rows = len(marked.indptr) - 1
    while base < n_rows and not block_any(stop[0] != 0):
        # Each lane finds one row's entries that lead into `probed`. Every warp finds the same.
        start, end = u32(0), u32(0)
        if base + i64(lane()) < n_rows:
            own_vertex = u32(marked.first_row + base + i64(lane()))
            row_start, row_end = neighbours.list_of(marked, own_vertex)
            start = u32(first_from(marked.indices, row_start, row_end, probed.first_row))
            past = probed.first_row + len(probed.indptr) - 1
            end = u32(first_from(marked.indices, start, row_end, past))
        waiting = ballot(start < end)
        while waiting:
            leader = lowest_bit(waiting)
            waiting = u32(waiting & (waiting - 1))
            u = u32(marked.first_row + base + i64(leader))
            u_start, u_end = from_lane(start, leader), from_lane(end, leader)
            _probe_row(pair, marked, probed, bitmap, u, u_start, u_end)
        base += cuda.gridDim.x * WARP


@device_function
def _probe_row(
    pair: ChunkPair,
    marked: Chunk,
    probed: Chunk,
    bitmap: Array,
    u: Integer,
    start: Integer,
    end: Integer,
) -> None:
    """Count for u's entries start:end. The block marks u's list; a warp probes a shorter one."""
    thread, threads = u32(cuda.threadIdx.x), u32(cuda.blockDim.x)
    has_work = False
    for entry in range(u32(start + thread), end, threads):
        has_work |= _is_to_probe(pair, u, marked.indices[entry])
    if block_any(has_work):
        _mark(marked, u, bitmap, True)
        for entry in range(u32(start + u32(thread >> 5)), end, u32(threads >> 5)):
            v = marked.indices[entry]
            if _is_to_probe(pair, u, v):
                found = _count_marked(probed, v, bitmap)
                if lane() == 0:
                    _store(pair, max(u, v), min(u, v), found)
        _mark(marked, u, bitmap, False)


@device_function
def _is_to_probe(pair: ChunkPair, u: Integer, v: Integer) -> bool:
    return neighbours.outranks(pair, u, v) and similarity.may_be_similar(pair, u, v)


@device_function
def _mark(chunk: Chunk, vertex: Integer, bitmap: Array, is_set: bool) -> None:
    """Set the bits of the vertex's neighbours, or else clear their words, with the whole block."""
    start, end = neighbours.list_of(chunk, vertex)
    cuda.syncthreads()
    for entry in range(u32(start + u32(cuda.threadIdx.x)), end, u32(cuda.blockDim.x)):
        neighbour = chunk.indices[entry]
        if is_set:
            cuda.atomic.or_(bitmap, u32(neighbour >> 5), u32(1 << (neighbour & 31)))
        else:
            bitmap[neighbour >> 5] = 0
    cuda.syncthreads()


@device_function
def _count_marked(chunk: Chunk, vertex: Integer, bitmap: Array) -> Integer:
    """How many of the vertex's neighbours are marked. The whole warp must call it."""
    start, end = neighbours.list_of(chunk, vertex)
    found = u32(0)
    for entry in range(u32(start + lane()), end, u32(WARP)):
        neighbour = chunk.indices[entry]
        found = u32(found + u32(bitmap[neighbour >> 5] >> (neighbour & 31) & 1))
    _, total = team_ranks(found, WARP)
    return total
