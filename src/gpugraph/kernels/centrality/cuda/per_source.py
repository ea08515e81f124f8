"""Brandes' algorithm with a thread block per source (McLaughlin and Bader, SC 2014).

A level is walked either by its own rows (work-efficient) or by scanning every edge of the graph
(edge-parallel). Both ways, each vertex pulls from its neighbours: path counts from the earlier
levels in the forward pass, and coefficients from the later levels in the backward pass.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.counters import (
    COUNTER_BYTES,
    QUEUE_END,
    read_between_barriers,
)
from gpugraph.kernels.centrality.cuda.distances import count_predecessors, find_distances
from gpugraph.kernels.centrality.cuda.edge_parallel import (
    EdgeScan,
    backward_by_edges,
    forward_by_edges,
    plan_level,
)
from gpugraph.kernels.centrality.cuda.queue import (
    Queue,
    allocate_queues,
    distance_in,
    is_full,
    must_stop,
    own_queue,
    queue_bytes,
    queue_length,
    reset,
    start_search,
    take_job,
    vertex_at,
)
from gpugraph.kernels.centrality.cuda.teams import KernelGraph, as_kernel_graph
from gpugraph.kernels.centrality.cuda.wide_counts import accumulate_wide
from gpugraph.kernels.centrality.cuda.work_efficient import (
    backward_by_rows,
    backward_pull,
    forward_by_rows,
)
from gpugraph.kernels.centrality.path_counts import FIRST_COUNT
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    SWALLOWED,
    TABLE_FULL,
    BetweennessSums,
    DistanceSums,
    PathLimits,
    Searchable,
    Searcher,
    Sources,
    Sums,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, block_any
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

REGISTERS = 64  # per thread: more would spill less, but let fewer threads run
THREADS_PER_MULTIPROCESSOR = 1024  # as many as REGISTERS allows
MAX_BLOCK_SIZE = 1024
# Pairs of a bound on the edges per level, guessed as m / sqrt(n), and the block size below it.
# Small blocks idle less on narrow levels; with large ones, fewer searches compete for the cache.
BLOCK_SIZES = ((250, 64), (500, 128), (1000, 256), (8000, 512))
WEIGHTED_WIDE_LEVEL = 3000  # weighted searches need more cache, so get the largest block sooner
SLOTS_PER_THREAD = 128  # a search in a small table has narrow levels, so it gets a small block
MIN_TABLE_SLOTS = 1024
TABLE_GROWTH = 4  # from one size to the next: more wastes memory, and less repeats more searches
MIN_VERTICES_PER_SLOT = 8  # a larger table saves too little memory to be worth its probes
STOPPED = -(2**40)  # in place of a report, and below all of them: the stop flag was set


class Jobs(NamedTuple):
    """A batch of searches, which the blocks take one at a time."""

    sources: Sources
    reports: Array
    next_job: Array  # one uint32, at first 0
    stop: Array


def concurrent_searches(gpu: Gpu, graph: Searchable, table_slots: int | None = None) -> int:
    level_edges = graph.m / graph.n**0.5
    threads = next((size for bound, size in BLOCK_SIZES if level_edges < bound), MAX_BLOCK_SIZE)
    if graph.lengths is not None and level_edges > WEIGHTED_WIDE_LEVEL:
        threads = MAX_BLOCK_SIZE
    if table_slots:
        threads = min(threads, max(table_slots // SLOTS_PER_THREAD, WARP))
    return gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads


def table_sizes(gpu: Gpu, graph: Searchable) -> list[int]:
    sizes = (MIN_TABLE_SLOTS * TABLE_GROWTH**step for step in range(16))
    return [slots for slots in sizes if slots * MIN_VERTICES_PER_SLOT <= graph.n]


@contextmanager
def per_source_searches(
    gpu: Gpu,
    graph: Searchable,
    limits: PathLimits,
    sums: Sums,
    source_count: int,
    scan_above: int | None = None,
    table_slots: int | None = None,
    wide: bool = False,
) -> Iterator[Searcher]:
    xp = gpu.xp
    # What all searches share comes first, so that their own scratch can take the rest.
    kernel_graph = as_kernel_graph(graph, limits, needs_incoming=isinstance(sums, BetweennessSums))
    tails = None if scan_above is None else graph.tails
    all_reports = xp.empty(source_count, np.int64)

    n_slots = table_slots or graph.n
    has_table = table_slots is not None
    has_lengths = graph.lengths is not None
    length = queue_length(n_slots)
    search_bytes = queue_bytes(n_slots, has_table, has_lengths)
    if tails is not None:
        search_bytes += itemsize(np.float64) * length  # EdgeScan.pulled
    if wide:
        search_bytes += itemsize(np.int32) * length  # the exponents
    wanted = min(source_count, concurrent_searches(gpu, graph, table_slots))
    max_blocks = gpu.count_that_fit(search_bytes, wanted, "one search")

    queues = allocate_queues(gpu, max_blocks, n_slots, has_table, has_lengths)
    exponents = xp.empty((max_blocks, length), np.int32) if wide else None
    scan = None
    if tails is not None:
        scan = EdgeScan(*tails, xp.zeros((max_blocks, length), np.float64), scan_above or 0)

    def search(sources: Sources) -> np.ndarray:
        reports = all_reports[: len(sources.vertices)]
        jobs = Jobs(sources, reports, xp.zeros(1, np.uint32), gpu.stop_flag)
        blocks = min(max_blocks, len(reports))
        common = blocks, block_size(gpu, blocks), kernel_graph, queues, jobs
        if isinstance(sums, BetweennessSums):
            gpu.launch(_brandes, *common, sums, scan, exponents, shared_bytes=COUNTER_BYTES)
        else:
            gpu.launch(_sum_distances, *common, sums, shared_bytes=COUNTER_BYTES)
        return gpu.download(reports)

    yield Searcher(max_blocks, search)


def block_size(gpu: Gpu, blocks: int) -> int:
    """The threads for each of so many blocks. The fewer they are, the more each gets."""
    blocks_per_multiprocessor = -(-blocks // gpu.multiprocessors)
    threads = THREADS_PER_MULTIPROCESSOR // blocks_per_multiprocessor
    return min(threads // WARP * WARP, MAX_BLOCK_SIZE)


@kernel(REGISTERS)
def _brandes(
    graph: KernelGraph,
    queues: Queue,
    jobs: Jobs,
    sums: BetweennessSums,
    scan: EdgeScan | None,
    exponents: Array,
) -> None:
    """Run both passes for each job; in wide numbers, given `exponents`."""
    queue = own_queue(queues)
    stop = jobs.stop
    while True:
        job = take_job(jobs.next_job)
        if job >= len(jobs.reports):
            return
        start_search(queue, jobs.sources.vertices[job])
        if not find_distances(graph, scan, queue, queue.distance, stop):
            return
        report: Integer = TABLE_FULL
        if not is_full(queue):
            swallowed = count_predecessors(graph, queue, queue.distance)
            report = SWALLOWED + 1 - np.int64(swallowed)
            if not swallowed:
                report = _find_levels(graph, scan, queue, exponents is None, stop)
        if report >= 0:  # then it is the depth
            weight = jobs.sources.weights[job]
            if exponents is None:
                is_done = _accumulate(graph, scan, queue, sums, weight, report, stop)
            else:
                own_exponents = exponents[cuda.blockIdx.x]
                is_done = accumulate_wide(graph, queue, own_exponents, sums, weight, report, stop)
            report = report if is_done else STOPPED
        if report == STOPPED:
            return
        _finish_job(queue, jobs, job, report)


@kernel(REGISTERS)
def _sum_distances(graph: KernelGraph, queues: Queue, jobs: Jobs, sums: DistanceSums) -> None:
    """Find each job's levels or weighted distances, and add them to `sums`."""
    queue = own_queue(queues)
    while True:
        job = take_job(jobs.next_job)
        if job >= len(jobs.reports):
            return
        start_search(queue, jobs.sources.vertices[job])
        if queue.distance is None:
            report = _find_levels(graph, None, queue, False, jobs.stop)
            level = 1
            while level <= report:
                low, high = queue.level_start[level], queue.level_start[level + 1]
                _add_distances(queue, sums, low, high, float(u32(level)))
                level += 1
        else:
            report = 0 if find_distances(graph, None, queue, queue.distance, jobs.stop) else STOPPED
            if report == 0 and is_full(queue):
                report = TABLE_FULL
            if report == 0:
                _add_distances(queue, sums, u32(1), read_between_barriers(QUEUE_END), 0.0)
        if report == STOPPED:
            return
        _finish_job(queue, jobs, job, report)


@device_function
def _find_levels(
    graph: KernelGraph, scan: EdgeScan | None, queue: Queue, count_paths: bool, stop: Array
) -> Integer:
    """The forward pass, which queues the vertices level by level. Returns a report, or STOPPED."""
    if cuda.threadIdx.x == 0:
        queue.position[queue.order[0]] = 0
        queue.level_start[0] = 0
        queue.values[0] = FIRST_COUNT
    cuda.syncthreads()
    level = u32(0)
    low, high = u32(0), u32(1)
    overflowed = False
    while low < high:
        is_scanned, work = plan_level(scan, high - low)
        if must_stop(stop, level, work):
            return STOPPED
        level = u32(level + 1)
        # With lengths, the cutoff has been applied to the distances.
        expand = queue.distance is not None or level <= graph.limits.cutoff
        if is_scanned:
            overflowed |= forward_by_edges(graph, scan, queue, low, high, expand)
        else:
            overflowed |= forward_by_rows(graph, queue, low, high, count_paths, expand)
        low, high = high, read_between_barriers(QUEUE_END)
        if cuda.threadIdx.x == 0:
            queue.level_start[level] = low
        if queue.distance is None and is_full(queue):
            return TABLE_FULL
    return OVERFLOWED if block_any(overflowed) else np.int64(level) - 1


@device_function
def _accumulate(
    graph: KernelGraph,
    scan: EdgeScan | None,
    queue: Queue,
    sums: BetweennessSums,
    weight: float,
    depth: int,
    stop: Array,
) -> bool:
    """The backward pass, from the deepest level to the source. Returns False if told to stop."""
    level = u32(depth + 1)
    next_low = queue.level_start[u32(depth)]  # always loaded a level early, to hide the latency
    reached = queue.level_start[level]
    high = reached
    while level > 0:
        level = u32(level - 1)
        low, next_low = next_low, queue.level_start[u32(max(level, u32(1)) - 1)]
        is_scanned, work = plan_level(scan, high - low)
        if must_stop(stop, level, work):
            return False
        pull = backward_pull(graph, queue, sums.edge_scores, weight, high, reached)
        if is_scanned:
            backward_by_edges(graph, scan, sums, pull, low, high)
        else:
            backward_by_rows(graph, sums, pull, low, high)
        high = low
        cuda.syncthreads()
    return True


@device_function
def _add_distances(
    queue: Queue, sums: DistanceSums, low: Integer, high: Integer, hops: float
) -> None:
    """Add the distances of the vertices queued in [low, high). With lengths, `hops` must be 0."""
    position = u32(low + cuda.threadIdx.x)
    while position < high:
        vertex = vertex_at(queue, position, high)
        distance = hops + distance_in(queue.distance, queue.order[position])
        add_to(sums.total, vertex, 1 / distance if sums.reached_by is None else distance)
        add_to(sums.reached_by, vertex, u32(1))
        position = u32(position + cuda.blockDim.x)


@device_function
def _finish_job(queue: Queue, jobs: Jobs, job: Integer, report: int) -> None:
    if cuda.threadIdx.x == 0:
        jobs.reports[job] = report
    reset(queue)
