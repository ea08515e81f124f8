"""Breadth-first search and weighted shortest paths, with many rounds in one cooperative launch.

Each round relaxes the pending vertices within a window above the lowest pending distance: a bucket
that slides (Dong et al., SPAA 2021). On a deep graph, blocks run on to the window's end by
themselves, which saves most barriers. A wide level of BFS is pulled instead (Beamer et al., 2012).
The parts of a round are in `relax`. The same kernels take a `chunk` of a graph.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, TypeVarTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.paths.cuda.chunk import ChunkPlace, leave_waiting
from gpugraph.kernels.paths.cuda.relax import (
    BLOCK_COUNTERS,
    EXTRA_EDGES,
    FRONTIER_SIZE,
    LOCAL_STEPS,
    NO_KEY,
    QUEUE_SLOTS,
    REPORT_SLOTS,
    REPORTS,
    THIN_EDGES,
    THREADS,
    BlockMemory,
    Search,
    bitset_after,
    clear_block_report,
    end_round,
    is_narrow,
    push,
    report_of,
    select_frontier,
    start_from,
)
from gpugraph.kernels.paths.cutoffs import ceiling_of, mark_unreached
from gpugraph.kernels.paths.types import RelaxChunk, StreamedSearch, WeightSummary
from gpugraph.kernels.primitives.cuda.frontier import Frontier, empty_frontier, frontier_size
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    warp_any,
)
from gpugraph.kernels.primitives.types import Chunk, Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel
from gpugraph.runtime.thin import UNLIMITED, ThinWork

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu
    from gpugraph.runtime.progress import Progress

REGISTERS = 64  # lets one block of THREADS run on each multiprocessor
ROUNDS_PER_LAUNCH = 1024
WATCHDOG_ROUNDS = 32  # in its place, where a launch must be short
THIN_ROUND_COST = 4  # a round that may run along chains counts as so many
VERTICES_PER_BLOCK = 256  # at least: a small graph gains more from cheap barriers

# Breadth-first search.
DEEP_SHARE = 8  # the window is 1/8 of the depth so far, so shallow searches go by levels
PULL_SHARE = 14  # pull once a level has 1/14 of the edges not yet seen,
PULL_VERTEX_SHARE = 4  # and an edge for every fourth vertex, all of which a pull looks at
OWN_EDGES = 32  # that one lane tries in a pull, before its warp helps

# A weighted round aims at a number of edges: fewer waste barriers, more relax edges too early.
NARROW_EDGES = 1 << 20  # the aim after a narrow round
ROUND_SHARE = 64  # after a wide one it is 1/64 of the edges, but no fewer than that
SPARE_ROUNDS = 12  # a search that takes this many more rounds than such aims need is deep,
DECAY = 0.8  # so from then on the wide aim shrinks by this in each round,
MIN_EDGES = 2.0**15  # down to this
MAX_WINDOW = 1e300  # this and its inverse keep the window finite and positive

_NEVER_PULL = 2**32 - 1  # more edges than any level has
_UNFINISHED = REPORTS * REPORT_SLOTS  # the slot after the reports: another launch is needed

Options = TypeVarTuple("Options")


def breadth_first(
    gpu: Gpu,
    outgoing: Csr,
    incoming: Csr | None,
    sources: np.ndarray,
    bar: Progress,
    cutoff: float = math.inf,
    budget: int = UNLIMITED,
) -> Array:
    depths = gpu.xp.empty(len(outgoing.indptr) - 1, np.uint32)
    # What is missing has a stand-in that is never read, so that one compiled kernel serves.
    if incoming:
        options = incoming, max(len(depths) // PULL_VERTEX_SHARE, 1)
    else:
        options = outgoing, _NEVER_PULL
    no_weights = depths
    ceiling = ceiling_of(cutoff, np.uint32)
    state = outgoing, no_weights, depths
    _run_to_end(gpu, _breadth_first, *state, sources, bar, budget, ceiling.item(), *options)
    return mark_unreached(depths, ceiling).view(np.int32)


def weighted(
    gpu: Gpu,
    rows: Csr,
    weights: WeightSummary,
    sources: np.ndarray,
    bar: Progress,
    cutoff: float = math.inf,
    budget: int = UNLIMITED,
) -> Array:
    dtype = weights.values.dtype
    keys = gpu.xp.empty(len(rows.indptr) - 1, f"i{dtype.itemsize}")
    ceiling = ceiling_of(cutoff, dtype)
    options = ceiling.view(keys.dtype).item(), *_windows_and_aims(rows, weights)
    _run_to_end(gpu, _weighted, rows, weights.values, keys, sources, bar, budget, *options)
    return mark_unreached(keys.view(dtype), ceiling)


def prepare_chunks(
    gpu: Gpu, state: StreamedSearch, max_rows: int, summary: WeightSummary | None
) -> RelaxChunk:
    distance, waiting, changed = state
    keys = distance if summary is None else distance.view(f"i{distance.itemsize}")
    pending, frontier, reports, signals = _new_scratch(gpu, keys[:max_rows])
    no_sources = waiting[:0]

    def relax(chunk: Chunk, weights: Array | None, by_level: bool) -> None:
        rows, n_rows = Csr(chunk.indptr, chunk.indices), len(chunk.indptr) - 1
        place = ChunkPlace(u32(chunk.first_row), u32(n_rows), waiting, changed)
        own_pending = pending if n_rows == max_rows else pending[: 2 * -(-n_rows // 32)]
        lengths = keys if weights is None else weights
        search = Search(rows, lengths, keys, own_pending, frontier, reports, place)
        max_rounds = 1 if by_level else _rounds_per_launch(gpu)  # before those, one finds the level
        limits = signals, no_sources, max_rounds
        if summary is None:
            _launch(gpu, _breadth_first, search, *limits, 0, rows, _NEVER_PULL)
        else:
            _launch(gpu, _weighted, search, *limits, 0, *_windows_and_aims(rows, summary))

    return relax


def _windows_and_aims(
    rows: Csr, weights: WeightSummary
) -> tuple[tuple[float, float], tuple[float, float, float]]:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    max_window = min(weights.largest * LOCAL_STEPS, MAX_WINDOW)
    first_window = min(weights.typical * n / max(m, n), max_window)
    wide_aim = max(m / ROUND_SHARE, NARROW_EDGES)
    steady_rounds = m / wide_aim + SPARE_ROUNDS
    return (first_window, max_window), (float(NARROW_EDGES), float(wide_aim), steady_rounds)


def _run_to_end(
    gpu: Gpu,
    search_kernel: Kernel[Search, Array, *Options, int, Array, Array],
    rows: Csr,
    weights: Array,
    keys: Array,
    host_sources: np.ndarray,
    bar: Progress,
    budget: int,
    *options: *Options,
) -> None:
    """Launch the kernel until no vertex is pending, and so fill `keys`."""
    sources = gpu.upload(host_sources, np.uint32)
    pending, frontier, reports, signals = _new_scratch(gpu, keys)
    search = Search(rows, weights, keys, pending, frontier, reports, None)
    launch_rounds = _rounds_per_launch(gpu)
    for spent in range(0, budget, launch_rounds):
        max_rounds = min(launch_rounds, budget - spent)
        _launch(gpu, search_kernel, search, signals, sources, max_rounds, *options)
        is_finished = not gpu.download(reports)[_UNFINISHED]
        bar.advance(1)
        if is_finished:
            return
        sources = sources[:0]
    raise ThinWork("the search has had to take its vertices a few at a time")


def _rounds_per_launch(gpu: Gpu) -> int:
    return WATCHDOG_ROUNDS if gpu.card.has_watchdog else ROUNDS_PER_LAUNCH


def _new_scratch(gpu: Gpu, keys: Array) -> tuple[Array, Frontier, Array, Array]:
    """For rows with these keys: the pending bits, the frontier, the reports and the signals."""
    pending = gpu.xp.empty(2 * -(-len(keys) // 32), np.uint32)
    reports = gpu.xp.empty(_UNFINISHED + 1, np.int64)
    return pending, empty_frontier(gpu, keys), reports, gpu.xp.zeros(SIGNALS, np.uint32)


def _launch(
    gpu: Gpu,
    search_kernel: Kernel[Search, Array, *Options, int, Array, Array],
    search: Search,
    signals: Array,
    sources: Array,
    max_rounds: int,
    *options: *Options,
) -> None:
    blocks = -(-len(search.keys) // VERTICES_PER_BLOCK)
    search.reports.data.memset_async(0, search.reports.nbytes)
    arguments = search, sources, *options, max_rounds, signals, gpu.stop_flag
    gpu.launch_cooperative(search_kernel, blocks, THREADS, *arguments)


@kernel(REGISTERS)
def _breadth_first(
    search: Search,
    sources: Array,
    ceiling: int,
    incoming: Csr,
    min_pull_edges: int,
    max_rounds: int,
    signals: Array,
    stop: Array,
) -> None:
    """The keys are depths. A round takes the levels from `level` to `level + window`."""
    grid, block = _start(search, sources, u32(ceiling), signals, stop)
    level = u32(0)
    window = u32(0)
    unseen_edges = i64(len(search.rows.indices))
    is_pulling = False
    round_number = spent = 0
    while _goes_on(round_number, spent, max_rounds):
        limit = u32(level + window)
        report = report_of(round_number)
        lowest = select_frontier(search, round_number, limit, not is_pulling)
        barrier(grid)
        n_vertices, n_edges = frontier_size(search.reports, report + FRONTIER_SIZE)
        if not is_pulling:
            unseen_edges -= i64(n_edges)
            is_pulling = window == 0 and _should_pull(i64(n_edges), unseen_edges, min_pull_edges)
        if is_pulling:
            extra_edges = _pull(search, incoming, bitset_after(search, round_number), level)
            lowest = min(lowest, i64(level + 1)) if extra_edges else lowest
        else:
            lowest, extra_edges = push(
                search, block, _depth_along, round_number, n_vertices, n_edges, limit, lowest
            )
        lowest = end_round(search, grid, block, round_number, lowest, extra_edges)
        if lowest == NO_KEY or must_stop(grid, round_number):
            return
        level = u32(lowest)
        window = u32(0)
        if is_pulling:  # a pull has counted the next level's edges, so that may need no frontier
            next_edges = search.reports[report + EXTRA_EDGES]
            is_pulling = _should_pull(next_edges, unseen_edges - next_edges, min_pull_edges)
            unseen_edges -= next_edges if is_pulling else 0
        elif is_narrow(n_edges):
            window = min(u32(level // DEEP_SHARE), u32(LOCAL_STEPS - 1))
        round_number += 1
        spent += _cost_of(n_edges)
    search.reports[_UNFINISHED] = 1
    leave_waiting(search.place, search.pending)


@kernel(REGISTERS)
def _weighted(
    search: Search,
    sources: Array,
    ceiling_key: int,
    windows: tuple[float, float],
    aims: tuple[float, float, float],
    max_rounds: int,
    signals: Array,
    stop: Array,
) -> None:
    """After each round, the window is scaled by how far its edges fell short of the aim."""
    grid, block = _start(search, sources, search.keys.dtype.type(ceiling_key), signals, stop)
    nearest = _as_key(search, 0.0)
    window, max_window = windows
    narrow_aim, wide_aim, steady_rounds = aims
    round_number = spent = 0
    while _goes_on(round_number, spent, max_rounds):
        limit = _as_key(search, _as_distance(search, nearest) + window)
        lowest = select_frontier(search, round_number, limit, True)
        barrier(grid)
        n_vertices, n_edges = frontier_size(search.reports, report_of(round_number) + FRONTIER_SIZE)
        lowest, extra_edges = push(
            search, block, _key_along, round_number, n_vertices, n_edges, limit, lowest
        )
        lowest = end_round(search, grid, block, round_number, lowest, extra_edges)
        if lowest == NO_KEY or must_stop(grid, round_number):
            return
        nearest = search.keys.dtype.type(lowest)
        relaxed = 1.0 + n_edges + u32(search.reports[report_of(round_number) + EXTRA_EDGES])
        if u32(round_number) > steady_rounds:
            wide_aim = max(wide_aim * DECAY, MIN_EDGES)
        aim = narrow_aim if is_narrow(n_edges) else wide_aim
        scale = min(max(aim / relaxed, 0.25), 2.0)
        window = min(max(window * scale, 1 / MAX_WINDOW), max_window)
        round_number += 1
        spent += _cost_of(n_edges)
    search.reports[_UNFINISHED] = 1
    leave_waiting(search.place, search.pending)


@device_function
def _goes_on(round_number: int, spent: int, max_rounds: int) -> bool:
    """A launch makes an even number of rounds, so that each starts on the same bitset."""
    return spent < max_rounds or round_number % 2 == 1


@device_function
def _cost_of(n_edges: Integer) -> int:
    return THIN_ROUND_COST if n_edges <= THIN_EDGES else 1


@device_function
def _start(
    search: Search, sources: Array, unreached: Integer, signals: Array, stop: Array
) -> tuple[Grid, BlockMemory]:
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    block = BlockMemory(
        cuda.shared.array(QUEUE_SLOTS, u32),
        cuda.shared.array(QUEUE_SLOTS, search.keys.dtype),
        cuda.shared.array(BLOCK_COUNTERS, u32),
        cuda.shared.array(REPORT_SLOTS, i64),
    )
    if cuda.threadIdx.x == 0:
        clear_block_report(block)
    start_from(search, search.place, grid, sources, unreached)
    return grid, block


@device_function
def _as_key(search: Search, distance: float) -> Integer:
    """The distance's bits. Floats that are not negative sort as their bits do."""
    return search.weights.dtype.type(distance).view(search.keys.dtype.type)


@device_function
def _as_distance(search: Search, key: Integer) -> float:
    return search.keys.dtype.type(key).view(search.weights.dtype.type)


@device_function
def _depth_along(search: Search, edge: Integer, tail_depth: Integer) -> Integer:
    return u32(tail_depth + 1)


@device_function
def _key_along(search: Search, edge: Integer, tail_key: Integer) -> Integer:
    return _as_key(search, _as_distance(search, tail_key) + search.weights[edge])


@device_function
def _should_pull(level_edges: Integer, unseen_edges: Integer, min_pull_edges: int) -> bool:
    return level_edges >= min_pull_edges and level_edges * PULL_SHARE > unseen_edges


@device_function
def _pull(search: Search, incoming: Csr, next_bitset: Integer, level: Integer) -> Integer:
    """Put on the next level each deeper vertex that has an edge from `level`.

    Returns how many edges leave the vertices that this thread put there.
    """
    depths = search.keys
    n = u32(len(depths))
    first = u32(cuda.grid(1) - lane())  # of the warp's 32 vertices
    edges_out = u32(0)
    while first < n:
        vertex = min(u32(first + lane()), u32(n - 1))
        edge, end = incoming.indptr[vertex], incoming.indptr[u32(vertex + 1)]
        if depths[vertex] <= u32(level + 1) or u32(first + lane()) >= n:
            end = edge

        # Each lane tries the first edges of its own vertex.
        is_found = False
        own_end = min(end, u32(edge + OWN_EDGES))
        while edge < own_end and not is_found:
            is_found = _any_from_level(incoming, depths, level, edge, u32(1), u32(end - 1))
            edge = u32(edge + 4)

        # The whole warp then goes through the rest of each row that is still undecided.
        undecided = ballot(edge < end and not is_found)
        while undecided:
            owner = lowest_bit(undecided)
            undecided = u32(undecided & (undecided - 1))
            start, stop = from_lane(edge, owner), from_lane(end, owner)
            is_met = False
            while start < stop and not is_met:
                own = u32(start + lane())
                is_met = warp_any(
                    _any_from_level(incoming, depths, level, own, WARP, u32(stop - 1))
                )
                start = u32(start + 4 * WARP)
            is_found |= is_met and lane() == owner

        degree = u32(0)
        if is_found:
            depths[vertex] = level + 1
            degree = u32(search.rows.indptr[u32(vertex + 1)] - search.rows.indptr[vertex])
        edges_out = u32(edges_out + degree)
        pending = ballot(degree > 0)
        if pending and lane() == 0:
            cuda.atomic.or_(search.pending, u32(next_bitset + (first >> 5)), pending)
        first = u32(first + cuda.gridsize(1))
    return edges_out


@device_function
def _any_from_level(
    incoming: Csr, depths: Array, level: Integer, edge: Integer, step: Integer, last: Integer
) -> bool:
    """Whether any of four edges, `step` apart and none past `last`, comes from `level`."""
    a = incoming.indices[min(edge, last)]
    b = incoming.indices[min(u32(edge + step), last)]
    c = incoming.indices[min(u32(edge + 2 * step), last)]
    d = incoming.indices[min(u32(edge + 3 * step), last)]
    return (depths[a] == level) | (depths[b] == level) | (depths[c] == level) | (depths[d] == level)
