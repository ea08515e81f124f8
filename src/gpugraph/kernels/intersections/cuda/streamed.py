"""Common neighbours of the edges between two chunks, by merging or by a bitmap.

The chunks are one and the same, or else all `passing` rows come before the `held` ones. An edge's
count is stored at its entry in the higher row, so counts are needed for the held chunk alone.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.intersections import pairs
from gpugraph.kernels.intersections.cuda import merge, scan
from gpugraph.kernels.intersections.types import Pair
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
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS, PROBING_THREADS = 128, 512
SHORT_LISTS = 128  # entries in both: "auto" leaves so few to one lane, and a warp does 32 at once
BITMAPS_PER_MULTIPROCESSOR = 4

rules = compiled(pairs, device_function)


def bitmaps(gpu: Gpu, n: int, room: int) -> Array:
    words = -(-n // 32)
    count = min(room // (4 * words), n // WARP, gpu.multiprocessors * BITMAPS_PER_MULTIPROCESSOR)
    return gpu.xp.zeros((max(count, 1), words), np.uint32)


def count_pair(gpu: Gpu, pair: Pair, method: str, pool: Array | None) -> None:
    held, passing = pair.held, pair.passing
    if pool is None:
        blocks, short = -(-len(passing.indices) // THREADS), SHORT_LISTS * (method == "auto")
        gpu.launch(_merge_lists, blocks, THREADS, pair, short, gpu.stop_flag)
        return
    for marked, probed in [(held, passing), (passing, held)][
        : 1 + (held.first_row != passing.first_row)
    ]:
        blocks = min(len(pool), len(marked.indptr) // WARP + 1)
        gpu.launch(_probe_lists, blocks, PROBING_THREADS, pair, marked, probed, pool, gpu.stop_flag)


def credit(gpu: Gpu, chunk: Chunk, counts: Array, totals: Array) -> None:
    """Add each entry's count to both its ends."""
    gpu.launch_1d(_credit, len(counts), chunk, counts, totals)


@device_function
def _store(pair: Pair, high: Any, low: Any, found: Any) -> None:
    common = u32(found - rules.loops_in(pair, high, low))
    if common:
        start, end = rules.list_of(pair.held, high)
        pair.counts[first_from(pair.held.indices, start, end, low)] = common


@kernel()
def _merge_lists(pair: Pair, short: int, stop: Array) -> None:
    """Each lane prepares one passing entry. The warp then does those with long lists in turn."""
    held, passing, warps = pair.held, pair.passing, u32(cuda.gridsize(1) >> 5)
    entry = u32(u32(lane() * warps) + u32(cuda.grid(1) >> 5))  # no warp gets all of a hub's
    ones, others = held.indices, passing.indices
    high, low, a, a_end, b, b_end, found = u32(0), u32(0), u32(0), u32(0), u32(0), u32(0), u32(0)
    is_mine = entry < len(others) and rules.holds(held, others[entry])
    if is_mine:
        high, low = others[entry], u32(u32(passing.first_row) + row_of(passing.indptr, entry))
        is_mine = low < high and scan.rules.may_matter(pair, high, low)
    if is_mine:
        (a, a_end), (b, b_end) = rules.list_of(held, high), rules.list_of(passing, low)
    is_long = i64(u32(a_end - a)) + i64(u32(b_end - b)) > short
    if not is_long:
        found = rules.merged(ones, a, a_end, others, b, b_end)
    turns = ballot(is_long)
    if turns and ballot(stop[0] != 0):
        return
    while turns:
        turn, turns = lowest_bit(turns), u32(turns & (turns - 1))
        i, i_end = from_lane(a, turn), from_lane(a_end, turn)
        j, j_end = from_lane(b, turn), from_lane(b_end, turn)
        if u32(i_end - i) <= u32(j_end - j):
            total = merge.common(ones, i, i_end, others, j, j_end)
        else:
            total = merge.common(others, j, j_end, ones, i, i_end)
        found = total if lane() == turn else found
    if is_mine:
        _store(pair, high, low, found)


@kernel()
def _probe_lists(pair: Pair, marked: Chunk, probed: Chunk, pool: Array, stop: Array) -> None:
    """A block marks a row, and its warps probe the lists of its neighbours that are shorter."""
    bitmap, tile, rows = pool[cuda.blockIdx.x], cuda.blockIdx.x * WARP, len(marked.indptr) - 1
    while tile < rows and not block_any(stop[0] != 0):
        first, last = u32(0), u32(0)  # every warp finds the same
        if tile + i64(lane()) < rows:
            start, end = rules.list_of(marked, u32(marked.first_row + tile + i64(lane())))
            first = u32(first_from(marked.indices, start, end, probed.first_row))
            past = probed.first_row + len(probed.indptr) - 1
            last = u32(first_from(marked.indices, first, end, past))
        turns = ballot(first < last)
        while turns:
            turn, turns = lowest_bit(turns), u32(turns & (turns - 1))
            vertex = u32(marked.first_row + tile + i64(turn))
            entries = from_lane(first, turn), from_lane(last, turn)
            _probe_row(pair, marked, probed, bitmap, vertex, entries)
        tile += cuda.gridDim.x * WARP


@device_function
def _probe_row(
    pair: Pair, marked: Chunk, probed: Chunk, bitmap: Array, vertex: Any, entries: Any
) -> None:
    (first, last), thread, threads = entries, u32(cuda.threadIdx.x), u32(cuda.blockDim.x)
    has_work = False
    for entry in range(u32(first + thread), last, threads):
        has_work |= _is_to_probe(pair, vertex, marked.indices[entry])
    if block_any(has_work):
        _mark(marked, vertex, bitmap, True)
        for entry in range(u32(first + u32(thread >> 5)), last, u32(threads >> 5)):
            other = marked.indices[entry]
            if _is_to_probe(pair, vertex, other):
                found = _count_marked(probed, other, bitmap)
                if lane() == 0:
                    _store(pair, max(vertex, other), min(vertex, other), found)
        _mark(marked, vertex, bitmap, False)


@device_function
def _is_to_probe(pair: Pair, vertex: Any, other: Any) -> bool:
    return rules.outranks(pair, vertex, other) and scan.rules.may_matter(pair, vertex, other)


@device_function
def _mark(chunk: Chunk, vertex: Any, bitmap: Array, is_set: bool) -> None:
    start, end = rules.list_of(chunk, vertex)
    cuda.syncthreads()
    for entry in range(u32(start + u32(cuda.threadIdx.x)), end, u32(cuda.blockDim.x)):
        other = chunk.indices[entry]
        if is_set:
            cuda.atomic.or_(bitmap, u32(other >> 5), u32(1 << (other & 31)))
        else:
            bitmap[other >> 5] = 0
    cuda.syncthreads()


@device_function
def _count_marked(chunk: Chunk, vertex: Any, bitmap: Array) -> Any:
    (start, end), found = rules.list_of(chunk, vertex), u32(0)
    for entry in range(u32(start + lane()), end, u32(WARP)):
        other = chunk.indices[entry]
        found = u32(found + u32(bitmap[other >> 5] >> (other & 31) & 1))
    return team_ranks(found, WARP)[1]


@kernel()
def _credit(chunk: Chunk, counts: Array, totals: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(counts) and counts[entry]:
        cuda.atomic.add(
            totals, u32(u32(chunk.first_row) + row_of(chunk.indptr, entry)), counts[entry]
        )
        cuda.atomic.add(totals, chunk.indices[entry], counts[entry])
