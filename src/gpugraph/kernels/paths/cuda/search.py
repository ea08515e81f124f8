"""Breadth-first search and weighted shortest paths, with every round in one cooperative launch.

Each round relaxes the pending vertices within a window above the lowest pending distance: a bucket
that slides (Dong et al., SPAA 2021). On a deep graph, blocks run on to the window's end by
themselves, which saves most barriers. A wide level of BFS is pulled instead (Beamer et al., 2012).
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.paths.cuda.relax import (
    LISTED,
    LOCAL_STEPS,
    LOWEST,
    NO_KEY,
    QUEUE_SLOTS,
    SLOTS,
    THREADS,
    WORK,
    Block,
    Search,
    choose,
    finish,
    is_narrow,
    next_bitmap,
    plant,
    push,
    report_of,
)
from gpugraph.kernels.paths.types import WeightSummary
from gpugraph.kernels.primitives.cuda import frontier
from gpugraph.kernels.primitives.cuda.frontier import listed
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    warp_any,
)
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu
    from gpugraph.runtime.progress import Progress

REGISTERS = 64  # lets one block of THREADS run on each multiprocessor
ROUNDS_PER_LAUNCH = 1024  # even, so that every launch starts on the same bitmap
VERTICES_PER_BLOCK = 256  # at least: a small graph gains more from cheap barriers
UNREACHED = 2**32 - 1
DEEP_SHARE = 8  # the window of BFS is 1/8 of the depth so far, so shallow searches go by levels
PULL_SHARE = 14  # pull once a level has 1/14 of the edges not yet seen,
PULL_VERTEX_SHARE = 4  # and an edge for every fourth vertex, all of which a pull looks at
OWN_EDGES = 32  # that one lane tries in a pull, before its warp helps
# The work that a weighted round aims at: less wastes barriers, more relaxes edges too early.
NARROW_EDGES = 1 << 20
ROUND_SHARE = 64  # a wide round aims at 1/64 of the edges, but at no fewer than a narrow one
# A search with more rounds than those need is deep, so its wide rounds aim lower and lower.
SPARE_ROUNDS, DECAY, MIN_EDGES = 12, 0.8, 2.0**15
MAX_WINDOW = 1e300


def breadth_first(
    gpu: Gpu, rows: Csr, incoming: Csr | None, sources: np.ndarray, bar: Progress
) -> Array:
    """Without `incoming`, no level is pulled."""
    depths = gpu.xp.empty(len(rows.indptr) - 1, np.uint32)
    pull_from = max(len(depths) // PULL_VERTEX_SHARE, 1) if incoming else UNREACHED
    _search(gpu, bar, _breadth_first, rows, depths, depths, sources, incoming or rows, pull_from)
    return depths.view(np.int32)


def weighted(
    gpu: Gpu, rows: Csr, weights: WeightSummary, sources: np.ndarray, bar: Progress
) -> Array:
    dtype, n, m = weights.values.dtype, len(rows.indptr) - 1, len(rows.indices)
    keys = gpu.xp.empty(n, f"i{dtype.itemsize}")
    widest = min(weights.most * LOCAL_STEPS, MAX_WINDOW)
    windows = min(weights.typical * n / max(m, n), widest), widest
    wide = max(m / ROUND_SHARE, NARROW_EDGES)
    goals = float(NARROW_EDGES), float(wide), m / wide + SPARE_ROUNDS
    _search(gpu, bar, _weighted, rows, weights.values, keys, sources, windows, goals)
    return keys.view(dtype)


def _search(
    gpu: Gpu,
    bar: Progress,
    rounds: Any,
    rows: Csr,
    weights: Array,
    keys: Array,
    sources: Array,
    *options: Any,
) -> None:
    xp, sources = gpu.xp, gpu.upload(sources, np.uint32)
    pending, signals = xp.empty(2 * -(-len(keys) // 32), np.uint32), xp.zeros(SIGNALS, np.uint32)
    listing, blocks = frontier.allocate(gpu, keys), -(-len(keys) // VERTICES_PER_BLOCK)
    while True:
        reports = xp.zeros(3 * SLOTS + 1, np.int64)  # the last says that work remains
        search = Search(rows, weights, keys, pending, listing, reports)
        arguments = search, sources, *options, signals, gpu.stop_flag
        gpu.launch_cooperative(rounds, blocks, THREADS, *arguments)
        is_finished = not gpu.download(reports)[-1]
        bar.advance(1)
        if is_finished:
            return
        sources = sources[:0]


@kernel(REGISTERS)
def _breadth_first(
    search: Search, sources: Array, incoming: Csr, pull_from: int, signals: Array, stop: Array
) -> None:
    grid, block = _start(search, sources, u32(UNREACHED), signals, stop)
    level, window, unseen, pulling = u32(0), u32(0), i64(len(search.rows.indices)), False
    for number in range(ROUNDS_PER_LAUNCH):
        limit, report = u32(level + window), report_of(number)
        lowest = choose(search, number, limit, not pulling)
        barrier(grid)
        size = listed(search.reports, report + LISTED)
        if not pulling:
            unseen -= i64(size[1])
            pulling = window == 0 and _should_pull(i64(size[1]), unseen, pull_from)
        if pulling:
            work = _pull(search, incoming, next_bitmap(search, number), level)
            lowest = min(lowest, i64(level + 1)) if work else lowest
        else:
            lowest, work = push(search, block, _one_further, number, size, limit, lowest)
        lowest = finish(search, grid, block, number, lowest, work)
        if lowest == NO_KEY or must_stop(grid, number):
            return
        level, window = u32(lowest), u32(0)
        if pulling:  # a pull has counted the next level's edges, so that may need no list
            found = search.reports[report + WORK]
            pulling = _should_pull(found, unseen - found, pull_from)
            unseen -= found if pulling else 0
        elif is_narrow(size[1]):
            window = min(u32(level // DEEP_SHARE), u32(LOCAL_STEPS - 1))
    search.reports[3 * SLOTS] = 1


@kernel(REGISTERS)
def _weighted(
    search: Search,
    sources: Array,
    windows: tuple[float, float],
    goals: tuple[float, float, float],
    signals: Array,
    stop: Array,
) -> None:
    grid, block = _start(search, sources, _key(search, np.inf), signals, stop)
    nearest, (window, widest) = _key(search, 0.0), windows
    narrow_goal, wide_goal, steady_rounds = goals
    for number in range(ROUNDS_PER_LAUNCH):
        limit = _key(search, _distance(search, nearest) + window)
        lowest = choose(search, number, limit, True)
        barrier(grid)
        size = listed(search.reports, report_of(number) + LISTED)
        lowest, work = push(search, block, _weight_further, number, size, limit, lowest)
        lowest = finish(search, grid, block, number, lowest, work)
        if lowest == NO_KEY or must_stop(grid, number):
            return
        nearest = search.keys.dtype.type(lowest)
        done = 1.0 + size[1] + u32(search.reports[report_of(number) + WORK])
        if u32(number) > steady_rounds:
            wide_goal = max(wide_goal * DECAY, MIN_EDGES)
        goal = narrow_goal if is_narrow(size[1]) else wide_goal
        window = min(max(window * min(max(goal / done, 0.25), 2.0), 1 / MAX_WINDOW), widest)
    search.reports[3 * SLOTS] = 1


@device_function
def _start(
    search: Search, sources: Array, unreached: Any, signals: Array, stop: Array
) -> tuple[Grid, Block]:
    """Without sources, the search goes on from where the last launch left it."""
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    block = Block(
        cuda.shared.array(QUEUE_SLOTS, u32),
        cuda.shared.array(QUEUE_SLOTS, search.keys.dtype),
        cuda.shared.array(4, u32),
        cuda.shared.array(SLOTS, i64),
    )
    if cuda.threadIdx.x == 0:
        block.report[LOWEST], block.sizes[3] = 0, 0
    if len(sources):
        plant(search, grid, sources, unreached)
    return grid, block


@device_function
def _key(search: Search, distance: float) -> Any:
    """Floats that are not negative sort as their bits do."""
    return search.weights.dtype.type(distance).view(search.keys.dtype.type)


@device_function
def _distance(search: Search, key: Any) -> float:
    return search.keys.dtype.type(key).view(search.weights.dtype.type)


@device_function
def _one_further(search: Search, edge: Any, depth: Any) -> Any:
    return u32(depth + 1)


@device_function
def _weight_further(search: Search, edge: Any, key: Any) -> Any:
    return _key(search, _distance(search, key) + search.weights[edge])


@device_function
def _should_pull(edges: Any, unseen: Any, pull_from: int) -> bool:
    return edges >= pull_from and edges * PULL_SHARE > unseen


@device_function
def _pull(search: Search, incoming: Csr, later: Any, level: Any) -> Any:
    """Every deeper vertex looks for a neighbour on `level`. Return the edges of those found."""
    depths, n = search.keys, u32(len(search.keys))
    first, edges = u32(cuda.grid(1) - lane()), u32(0)
    while first < n:
        vertex = min(u32(first + lane()), u32(n - 1))
        edge, end = incoming.indptr[vertex], incoming.indptr[u32(vertex + 1)]
        if depths[vertex] <= u32(level + 1) or u32(first + lane()) >= n:
            end = edge
        found, own_end = False, min(end, u32(edge + OWN_EDGES))
        while edge < own_end and not found:
            found = _meets(incoming, depths, level, edge, u32(1), u32(end - 1))
            edge = u32(edge + 4)
        unsure = ballot(edge < end and not found)
        while unsure:
            owner, unsure = lowest_bit(unsure), u32(unsure & (unsure - 1))
            at, stop, met = from_lane(edge, owner), from_lane(end, owner), False
            while at < stop and not met:
                met = warp_any(
                    _meets(incoming, depths, level, u32(at + lane()), WARP, u32(stop - 1))
                )
                at = u32(at + 4 * WARP)
            found |= met and lane() == owner
        degree = u32(0)
        if found:
            depths[vertex] = level + 1
            degree = u32(search.rows.indptr[u32(vertex + 1)] - search.rows.indptr[vertex])
        edges, arrivals = u32(edges + degree), ballot(degree > 0)
        if arrivals and lane() == 0:
            cuda.atomic.or_(search.pending, u32(later + (first >> 5)), arrivals)
        first = u32(first + cuda.gridsize(1))
    return edges


@device_function
def _meets(rows: Csr, depths: Array, level: Any, edge: Any, step: Any, last: Any) -> bool:
    """Whether any of four edges, `step` apart, comes from `level`."""
    a, b = rows.indices[min(edge, last)], rows.indices[min(u32(edge + step), last)]
    c = rows.indices[min(u32(edge + 2 * step), last)]
    d = rows.indices[min(u32(edge + 3 * step), last)]
    return (depths[a] == level) | (depths[b] == level) | (depths[c] == level) | (depths[d] == level)
