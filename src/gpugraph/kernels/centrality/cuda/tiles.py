"""Brandes' algorithm by hops, with a thread block per source and a bit per vertex.

A tile is 32 consecutive vertices. In a graph that is numbered for locality, a row's neighbours lie
in a few tiles, so one entry and one mask serve several edges. A level lists its vertices tile by
tile, so a neighbour's count lies at its tile's first slot plus its rank there. A search therefore
makes fewer requests of the L2 cache than in `bc_blocks`, and those are what limit both.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.centrality.cuda.counters import (
    COUNTERS,
    NEAR,
    SHARED_BYTES,
    TAIL,
    read,
    reserve,
    write,
)
from gpugraph.kernels.centrality.cuda.per_source import (
    LARGEST_BLOCK,
    REGISTERS,
    STOPPED,
    THREADS_PER_MULTIPROCESSOR,
    Jobs,
    threads_for,
)
from gpugraph.kernels.centrality.cuda.queue import credit_vertex, must_stop, take_source
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT, FIRST_COUNT
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    TILE,
    TILES_PER_CARD,
    Rule,
    Searchable,
    Searcher,
    Sources,
    Tally,
    Tiled,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, block_any, lowest_bit
from gpugraph.kernels.primitives.types import Flag
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

SMALLEST_BLOCK = 64
MAX_SLOTS = 2**32 - 1
LISTED = NEAR  # the counter of touched tiles
SHARED_SHARE = 0.6  # of shared memory may hold arrivals; the rest is cache


class Workspace(NamedTuple):
    """Every block's part of each array, end to end. A pair is a mask above a 32-bit number."""

    seen: Array  # by tile: those in this level or an earlier one
    arriving: Array  # by tile: those in the next level. None if it fits in shared memory
    latest: Array  # by tile, for even and for odd levels: the pair of its members and first slot
    touched: Array  # the tiles with arrivals
    queue: Array  # by slot: the pair of its tile's members in its level, and its vertex
    value: Array  # by slot: the path count, which the way back replaces by the coefficient
    level_start: Array
    tiles: Any  # per block
    slots: Any


class Walk(NamedTuple):
    outgoing: Array  # cards
    incoming: Array
    directed: bool
    most_hops: Any


class Pull(NamedTuple):
    """Adding up the values of the neighbours in the level that has slots [low, high)."""

    parity: Any  # of that level
    low: Any
    high: Any
    grow: Flag  # also note the unseen neighbours' arrival
    listed: Any  # LISTED, as it stood before this level


@contextmanager
def tiled_searches(
    gpu: Gpu, graph: Searchable, rule: Rule, tally: Tally, count: int
) -> Iterator[Searcher]:
    """For up to `count` sources."""
    xp, tiled = gpu.xp, graph.tiled
    outgoing = tiled.outgoing.copy()
    outgoing[: graph.n, -1] = tally.targets  # which then come with the row, at no cost
    incoming = tiled.incoming if graph.directed else outgoing
    outgoing, incoming = (cards.view(np.uint64).reshape(-1) for cards in (outgoing, incoming))
    walk = Walk(outgoing, incoming, graph.directed, u32(min(rule.cutoff, graph.n)))

    tiles, slots = (-(-size // WARP) * WARP for size in (-(-graph.n // TILE), graph.n + 2))
    all_reports = xp.empty(count, np.int64)
    wanted = min(count, _at_once(gpu, tiled), MAX_SLOTS // slots)
    fit = gpu.count_that_fit(28 * tiles + 20 * slots, wanted, "one search")
    is_shared = 4 * tiles * -(-fit // gpu.multiprocessors) <= SHARED_SHARE * gpu.shared_bytes
    seen, touched = xp.empty((2, fit * tiles), u32)
    arriving, latest = None if is_shared else xp.empty_like(seen), xp.empty(2 * fit * tiles, u64)
    queue, value, level_start = (xp.empty(fit * slots, kind) for kind in (u64, float, u32))
    sizes = u32(tiles), u32(slots)
    books = Workspace(seen, arriving, latest, touched, queue, value, level_start, *sizes)

    def search(sources: Sources) -> np.ndarray:
        reports = all_reports[: len(sources.vertex)]
        jobs = Jobs(sources, reports, xp.zeros(1, np.uint32), gpu.stop_flag)
        blocks = min(fit, len(reports))
        shape = blocks, threads_for(gpu, blocks)
        shared_bytes = SHARED_BYTES + 4 * tiles * is_shared
        gpu.launch_cooperative(
            _brandes, *shape, walk, books, jobs, tally, shared_bytes=shared_bytes
        )
        return gpu.download(reports)

    yield Searcher(fit, search)


def _at_once(gpu: Gpu, tiled: Tiled) -> int:
    """A level of a mesh has about sqrt(n) vertices. More searches would crowd the cache."""
    threads = 2 ** round(math.log2(len(tiled.outgoing) ** 0.5 / 2))
    threads = min(max(threads, SMALLEST_BLOCK), LARGEST_BLOCK)
    return gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads


@kernel(REGISTERS)
def _brandes(walk: Walk, books: Workspace, jobs: Jobs, tally: Tally) -> None:
    while True:
        job = take_source(jobs.taken)
        if job >= len(jobs.reports):
            return
        _begin(books, jobs.sources.vertex[job])
        report = _find_levels(walk, books, jobs.stop)
        if report >= 0:
            report = _depend(walk, books, tally, jobs.sources.weight[job], report, jobs.stop)
        if report == STOPPED:
            return
        if cuda.threadIdx.x == 0:
            jobs.reports[job] = report


@device_function
def _begin(books: Workspace, source: Any) -> None:
    tile, first = u32(cuda.threadIdx.x), _own_slot(books, u32(0))
    while tile < books.tiles:
        books.seen[_own_tile(books, tile)] = _bit_of(source) if tile == source // TILE else u32(0)
        books.latest[_latest_of(books, tile, 0)] = books.latest[_latest_of(books, tile, 1)] = 0
        _take_arrivals(books, books.arriving, tile)
        tile = u32(tile + cuda.blockDim.x)
    if cuda.threadIdx.x == 0:
        books.queue[first], books.value[first] = _pair(_bit_of(source), source), FIRST_COUNT
        books.level_start[first] = first
        write(TAIL, u32(first + 1))
        write(LISTED, 0)
    cuda.syncthreads()


@device_function
def _find_levels(walk: Walk, books: Workspace, stop: Array) -> Any:
    """Queue the vertices level by level, and count their paths. Returns a report."""
    above = low = _own_slot(books, u32(0))
    level, high, listed, overflowed = u32(0), u32(low + 1), u32(0), False
    while low < high:
        if must_stop(stop, level, u32(high - low)):
            return STOPPED
        parity, grow = u32(~level & 1), level < walk.most_hops
        outward = Pull(parity, above, above if walk.directed else low, grow, listed)
        slot = u32(low + cuda.threadIdx.x)
        while slot < high:
            vertex = _publish(books, level, slot, books.queue[slot])
            paths, _ = _pull(books, walk.outgoing, vertex, outward)
            if walk.directed:
                inward = Pull(parity, above, low, False, listed)
                paths, _ = _pull(books, walk.incoming, vertex, inward)
            if level > 0:
                books.value[slot] = paths
                overflowed |= paths > COUNT_LIMIT
            slot = u32(slot + cuda.blockDim.x)
        cuda.syncthreads()
        touched, listed = u32(read(LISTED) - listed), read(LISTED)
        _admit_arrivals(books, touched)
        cuda.syncthreads()
        level, above, low, high = u32(level + 1), low, high, read(TAIL)
        if cuda.threadIdx.x == 0:
            books.level_start[_own_slot(books, level)] = low
    return OVERFLOWED if block_any(overflowed) else np.int64(level) - 1


@device_function
def _admit_arrivals(books: Workspace, touched: Any) -> None:
    turn = u32(cuda.threadIdx.x)
    while turn < touched:
        tile = books.touched[_own_tile(books, turn)]
        seen = books.seen[_own_tile(books, tile)]
        members = _take_arrivals(books, books.arriving, tile)
        books.seen[_own_tile(books, tile)] = seen | members
        slot, left = reserve(TAIL, cuda.popc(members)), members
        while left:
            books.queue[slot] = _pair(members, u32(tile * TILE + lowest_bit(left)))
            slot, left = u32(slot + 1), u32(left & u32(left - 1))
        turn = u32(turn + cuda.blockDim.x)


@device_function
def _depend(
    walk: Walk, books: Workspace, tally: Tally, weight: float, depth: int, stop: Array
) -> int:
    """The way back. Returns a report."""
    level, first = u32(depth + 1), _own_slot(books, u32(0))
    next_low = books.level_start[u32(first + u32(depth))]
    high = below = books.level_start[u32(first + level)]
    while level > 0:
        pull, level = Pull(u32(level & 1), high, below, False, u32(0)), u32(level - 1)
        low, next_low = next_low, books.level_start[u32(first + max(level, u32(1)) - 1)]
        if must_stop(stop, level, u32(high - low)):
            return STOPPED
        slot = u32(low + cuda.threadIdx.x)
        while slot < high:
            queued, count = books.queue[slot], books.value[slot]
            vertex = _publish(books, level, slot, queued)
            owed, targets = _pull(books, walk.outgoing, vertex, pull)
            books.value[slot] = targets / count + owed
            credit_vertex(tally, weight, level, vertex, count * owed)
            slot = u32(slot + cuda.blockDim.x)
        high, below = low, high
        cuda.syncthreads()
    return depth


@device_function
def _publish(books: Workspace, level: Any, slot: Any, queued: Any) -> Any:
    """The vertex at `slot`. A tile's first tells the next level where the tile's values are."""
    members, vertex = _unpair(queued)
    if not u32(members & u32(_bit_of(vertex) - 1)):
        books.latest[_latest_of(books, u32(vertex // TILE), u32(level & 1))] = _pair(members, slot)
    return vertex


@device_function
def _pull(books: Workspace, cards: Array, card: Any, pull: Pull) -> tuple[float, Any]:
    """The sum over a vertex's row, and its number of targets."""
    # Each step is its own loop, so that its loads overlap.
    tile, wanted = cuda.local.array(TILES_PER_CARD, u32), cuda.local.array(TILES_PER_CARD, u32)
    members, first = cuda.local.array(TILES_PER_CARD, u32), cuda.local.array(TILES_PER_CARD, u32)
    earlier, total, targets = cuda.local.array(TILES_PER_CARD, u32), 0.0, u32(0)
    while True:
        at = u64(card) * u64(TILES_PER_CARD + 1)
        for k in range(TILES_PER_CARD):
            wanted[k], tile[k] = _unpair(cards[at + u64(k)])
        more_targets, card = _unpair(cards[at + u64(TILES_PER_CARD)])
        for k in range(TILES_PER_CARD):
            members[k], first[k] = _unpair(books.latest[_latest_of(books, tile[k], pull.parity)])
        if pull.grow:
            _note_arrivals(books, tile, wanted, earlier)
        for k in range(TILES_PER_CARD):
            is_current = u32(first[k] - pull.low) < u32(pull.high - pull.low)
            wanted[k] &= members[k] if is_current else u32(0)
        total += _add_values(books.value, wanted, members, first)
        if pull.grow:
            _list_touched(books, tile, earlier, pull.listed)
        targets = u32(targets | more_targets)
        if not card:
            return total, targets


@device_function
def _note_arrivals(books: Workspace, tile: Array, wanted: Array, earlier: Array) -> None:
    """Leaves 0 in `earlier` for the tiles whose first arrivals these are."""
    for k in range(TILES_PER_CARD):
        earlier[k] = books.seen[_own_tile(books, tile[k])]
    for k in range(TILES_PER_CARD):
        unseen = u32(wanted[k] & ~earlier[k])
        earlier[k] = _add_arrivals(books, books.arriving, tile[k], unseen) if unseen else u32(1)


@device_function
def _add_arrivals(books: Workspace, arriving: Array, tile: Any, members: Any) -> Any:
    """Returns those that had arrived before."""
    if arriving is None:
        return cuda.atomic.or_(cuda.shared.array(0, u32), u32(COUNTERS + tile), members)
    return cuda.atomic.or_(arriving, _own_tile(books, tile), members)


@device_function
def _take_arrivals(books: Workspace, arriving: Array, tile: Any) -> Any:
    if arriving is None:
        return u32(cuda.atomic.exch(cuda.shared.array(0, u32), u32(COUNTERS + tile), u32(0)))
    return u32(cuda.atomic.exch(arriving, _own_tile(books, tile), u32(0)))


@device_function
def _add_values(value: Array, wanted: Array, members: Array, first: Array) -> float:
    """Those of each tile's `wanted` members, taking one from every tile in turn."""
    loaded, total = cuda.local.array(TILES_PER_CARD, np.float64), 0.0
    while True:
        left = u32(0)
        for k in range(TILES_PER_CARD):
            less = u32(wanted[k] - 1)
            rank = cuda.popc(u32(members[k] & less & ~wanted[k]))
            loaded[k] = value[u32(first[k] + rank)] if wanted[k] else 0.0
            wanted[k] &= less
            left = u32(left | wanted[k])
        for k in range(TILES_PER_CARD):
            total += loaded[k]
        if not left:
            return total


@device_function
def _list_touched(books: Workspace, tile: Array, earlier: Array, listed: Any) -> None:
    """The tiles that had no `earlier` arrivals."""
    count = u32(0)
    for k in range(TILES_PER_CARD):
        count = u32(count + (earlier[k] == 0))
    if count:
        turn = u32(reserve(LISTED, count) - listed)
        for k in range(TILES_PER_CARD):
            if earlier[k] == 0:
                books.touched[_own_tile(books, turn)], turn = tile[k], u32(turn + 1)


@device_function
def _own_slot(books: Workspace, slot: Any) -> Any:
    return u32(u32(cuda.blockIdx.x) * books.slots + slot)


@device_function
def _own_tile(books: Workspace, tile: Any) -> Any:
    return u32(u32(cuda.blockIdx.x) * books.tiles + tile)


@device_function
def _latest_of(books: Workspace, tile: Any, parity: Any) -> Any:
    return u32(u32(2 * cuda.blockIdx.x + parity) * books.tiles + tile)


@device_function
def _bit_of(vertex: Any) -> Any:
    return u32(u32(1) << u32(vertex % TILE))


@device_function
def _pair(mask: Any, number: Any) -> Any:
    return u64(u64(mask) << u64(32) | u64(number))


@device_function
def _unpair(pair: Any) -> tuple[Any, Any]:
    return u32(pair >> u64(32)), u32(pair & u64(0xFFFFFFFF))
