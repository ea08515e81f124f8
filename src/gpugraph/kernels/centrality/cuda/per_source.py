"""Brandes' algorithm with a thread block per source (McLaughlin and Bader, SC 2014).

A level is walked either by its own rows (work-efficient) or by scanning every edge of the graph
(edge-parallel). Both ways, each vertex pulls from its neighbours: path counts from the levels
above, then, on the way back, coefficients (targets + dependency) / count from the levels below.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda import queue as bc_queue
from gpugraph.kernels.centrality.cuda.counters import SHARED_BYTES, TAIL, read_together
from gpugraph.kernels.centrality.cuda.distances import count_predecessors, find_distances
from gpugraph.kernels.centrality.cuda.edge_parallel import (
    Scan,
    count_by_edges,
    depend_by_edges,
    level_cost,
)
from gpugraph.kernels.centrality.cuda.queue import (
    Queue,
    begin,
    distance_in,
    forget,
    is_full,
    must_stop,
    own_queue,
    take_source,
    vertex_at,
)
from gpugraph.kernels.centrality.cuda.teams import Walk, walk_of
from gpugraph.kernels.centrality.cuda.wide_counts import depend_widely
from gpugraph.kernels.centrality.cuda.work_efficient import count_by_rows, depend_by_rows, pull_back
from gpugraph.kernels.centrality.path_counts import FIRST_COUNT
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    SWALLOWED,
    TABLE_FULL,
    Nearness,
    Rule,
    Searchable,
    Searcher,
    Sources,
    Tally,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, block_any
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

REGISTERS = 64
THREADS_PER_MULTIPROCESSOR = 1024  # as many as REGISTERS allows
LARGEST_BLOCK = 1024
# Block sizes, each up to a number of edges per level, which is guessed as m / sqrt(n). Small
# blocks idle less on narrow levels; with large ones, fewer searches compete for the cache.
BLOCK_SIZES = ((250, 64), (500, 128), (1000, 256), (8000, 512))
WEIGHTED_WIDE_LEVEL = 3000  # weighted searches need more cache, so get the largest block sooner
CELLS_PER_THREAD = 128  # sizes the block of a search in a table
SMALLEST_TABLE, TABLE_GROWTH = 1024, 4
VERTICES_PER_CELL = 8  # a larger table saves too little memory to be worth its probes
STOPPED = -(2**40)  # below every report


class Jobs(NamedTuple):
    sources: Sources
    reports: Array
    taken: Array
    stop: Array


def at_once(gpu: Gpu, graph: Searchable, table: int | None = None) -> int:
    level_edges = graph.m / graph.n**0.5
    threads = next((size for most, size in BLOCK_SIZES if level_edges < most), LARGEST_BLOCK)
    if graph.lengths is not None and level_edges > WEIGHTED_WIDE_LEVEL:
        threads = LARGEST_BLOCK
    if table:
        threads = min(threads, max(table // CELLS_PER_THREAD, WARP))
    return gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads


def table_sizes(gpu: Gpu, graph: Searchable) -> list[int]:
    """Those worth trying when a cutoff keeps searches near their sources."""
    sizes = (SMALLEST_TABLE * TABLE_GROWTH**step for step in range(16))
    return [size for size in sizes if size * VERTICES_PER_CELL <= graph.n]


@contextmanager
def per_source_searches(
    gpu: Gpu,
    graph: Searchable,
    rule: Rule,
    tally: Tally | Nearness,
    count: int,
    scan_above: int | None = None,
    table: int | None = None,
    wide: bool = False,
) -> Iterator[Searcher]:
    """For up to `count` sources. At most one of the last three arguments may be given.

    Levels with more than `scan_above` vertices go edge-parallel. A search with a `table` of that
    many cells needs no memory for the other vertices. `wide` counts cannot overflow.
    """
    xp, cells, kind = gpu.xp, table or graph.n, (table is not None, graph.lengths is not None)
    walk = walk_of(graph, rule, goes_back=isinstance(tally, Tally))
    tails = None if scan_above is None else graph.tails
    length, all_reports = bc_queue.row_length(cells), xp.empty(count, np.int64)
    each = length * (bc_queue.bytes_per_cell(*kind) + 8 * (tails is not None) + 4 * wide)
    wanted = min(count, at_once(gpu, graph, table))
    fit = gpu.count_that_fit(each, wanted, "one search")
    queues = bc_queue.allocate(gpu, fit, cells, *kind)
    exponents = xp.empty((fit, length), np.int32) if wide else None
    scan = tails and Scan(*tails, xp.zeros((fit, length)), scan_above or 0)

    def search(sources: Sources) -> np.ndarray:
        reports = all_reports[: len(sources.vertex)]
        jobs = Jobs(sources, reports, xp.zeros(1, np.uint32), gpu.stop_flag)
        blocks = min(fit, len(reports))
        common = blocks, threads_for(gpu, blocks), walk, queues, jobs
        if isinstance(tally, Tally):
            gpu.launch(_brandes, *common, tally, scan, exponents, shared_bytes=SHARED_BYTES)
        else:
            gpu.launch(_measure, *common, tally, shared_bytes=SHARED_BYTES)
        return gpu.download(reports)

    yield Searcher(fit, search)


def threads_for(gpu: Gpu, searches: int) -> int:
    """The fewer the searches, the more threads each gets."""
    threads = THREADS_PER_MULTIPROCESSOR // -(-searches // gpu.multiprocessors)
    return min(threads // WARP * WARP, LARGEST_BLOCK)


@kernel(REGISTERS)
def _brandes(
    walk: Walk, queues: Queue, jobs: Jobs, tally: Tally, scan: Any, exponents: Array
) -> None:
    queue, stop = own_queue(queues), jobs.stop
    while True:
        job = take_source(jobs.taken)
        if job >= len(jobs.reports):
            return
        begin(queue, jobs.sources.vertex[job])
        if not find_distances(walk, scan, queue, queue.distance, stop):
            return
        report: Any = TABLE_FULL
        if not is_full(queue):
            fault = count_predecessors(walk, queue, queue.distance)
            report = SWALLOWED + 1 - np.int64(fault)
            if not fault:
                report = _find_levels(walk, scan, queue, exponents is None, stop)
        if report >= 0:
            weight = jobs.sources.weight[job]
            if exponents is None:
                is_done = _depend(walk, scan, queue, tally, weight, report, stop)
            else:
                exponent = exponents[cuda.blockIdx.x]
                is_done = depend_widely(walk, queue, exponent, tally, weight, report, stop)
            report = report if is_done else STOPPED
        if report == STOPPED:
            return
        _finish(queue, jobs, job, report)


@kernel(REGISTERS)
def _measure(walk: Walk, queues: Queue, jobs: Jobs, nearness: Nearness) -> None:
    queue = own_queue(queues)
    while True:
        job = take_source(jobs.taken)
        if job >= len(jobs.reports):
            return
        begin(queue, jobs.sources.vertex[job])
        if queue.distance is None:
            report = _find_levels(walk, None, queue, False, jobs.stop)
            level = 1
            while level <= report:
                low, high = queue.level_start[level], queue.level_start[level + 1]
                _add_distances(queue, nearness, low, high, float(u32(level)))
                level += 1
        else:
            report = 0 if find_distances(walk, None, queue, queue.distance, jobs.stop) else STOPPED
            if report == 0 and is_full(queue):
                report = TABLE_FULL
            if report == 0:
                _add_distances(queue, nearness, u32(1), read_together(TAIL), 0.0)
        if report == STOPPED:
            return
        _finish(queue, jobs, job, report)


@device_function
def _find_levels(walk: Walk, scan: Any, queue: Queue, count: bool, stop: Array) -> Any:
    """Queue the vertices level by level and, with `count`, count their paths. Returns a report."""
    if cuda.threadIdx.x == 0:
        queue.position[queue.order[0]], queue.level_start[0], queue.value[0] = 0, 0, FIRST_COUNT
    cuda.syncthreads()
    level, low, high, overflowed = u32(0), u32(0), u32(1), False
    while low < high:
        by_edges, cost = level_cost(scan, high - low)
        if must_stop(stop, level, cost):
            return STOPPED
        level = u32(level + 1)
        grow = queue.distance is not None or level <= walk.rule.cutoff
        if by_edges:
            overflowed |= count_by_edges(walk, scan, queue, low, high, grow)
        else:
            overflowed |= count_by_rows(walk, queue, low, high, count, grow)
        low, high = high, read_together(TAIL)
        if cuda.threadIdx.x == 0:
            queue.level_start[level] = low
        if queue.distance is None and is_full(queue):
            return TABLE_FULL
    return OVERFLOWED if block_any(overflowed) else np.int64(level) - 1


@device_function
def _depend(
    walk: Walk, scan: Any, queue: Queue, tally: Tally, weight: float, depth: int, stop: Array
) -> bool:
    """The way back. False if told to stop."""
    level = u32(depth + 1)
    next_low, reached = queue.level_start[u32(depth)], queue.level_start[level]
    high = reached
    while level > 0:
        level = u32(level - 1)
        low, next_low = next_low, queue.level_start[u32(max(level, u32(1)) - 1)]
        by_edges, cost = level_cost(scan, high - low)
        if must_stop(stop, level, cost):
            return False
        pull = pull_back(walk, queue, tally.edges, weight, high, reached)
        if by_edges:
            depend_by_edges(walk, scan, tally, pull, low, high)
        else:
            depend_by_rows(walk, tally, pull, low, high)
        high = low
        cuda.syncthreads()
    return True


@device_function
def _add_distances(queue: Queue, nearness: Nearness, low: Any, high: Any, hops: float) -> None:
    slot = u32(low + cuda.threadIdx.x)
    while slot < high:
        vertex = vertex_at(queue, slot, high)
        distance = hops + distance_in(queue.distance, queue.order[slot])
        add_to(nearness.total, vertex, 1 / distance if nearness.reached_by is None else distance)
        add_to(nearness.reached_by, vertex, u32(1))
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _finish(queue: Queue, jobs: Jobs, job: Any, report: int) -> None:
    if cuda.threadIdx.x == 0:
        jobs.reports[job] = report
    forget(queue)
