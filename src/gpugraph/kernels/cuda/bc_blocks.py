"""Brandes' algorithm with a thread block per source (McLaughlin and Bader, SC 2014).

A level is walked either by its own rows (work-efficient) or by scanning every edge of the graph
(edge-parallel). Both ways, each vertex pulls from its neighbours: path counts from the level
above, then, on the way back, coefficients (targets + dependency) / count from the level below.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels.arrays import Searchable, Sources, Tally
from gpugraph.kernels.cuda import bc_queue
from gpugraph.kernels.cuda.bc_by_edges import Scan, count_by_edges, depend_by_edges
from gpugraph.kernels.cuda.bc_by_rows import Walk, count_by_rows, depend_by_rows, walk_of
from gpugraph.kernels.cuda.bc_queue import (
    Queue,
    begin,
    forget,
    must_stop,
    own_queue,
    read_together,
    take_source,
)
from gpugraph.kernels.cuda.warp import (
    WARP,
    block_any,
)
from gpugraph.kernels.path_counts import FIRST_COUNT, OVERFLOWED

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

REGISTERS = 64
THREADS_PER_MULTIPROCESSOR = 1024  # as many as REGISTERS allows
LARGEST_BLOCK = 1024
# Block sizes, each up to a number of edges per level, which is guessed as m / sqrt(n). Small
# blocks idle less on narrow levels; with large ones, fewer searches compete for the cache.
BLOCK_SIZES = ((250, 64), (500, 128), (1000, 256), (8000, 512))


def at_once(gpu: Gpu, graph: Searchable) -> int:
    level_edges = graph.m / graph.n**0.5
    threads = next((size for most, size in BLOCK_SIZES if level_edges < most), LARGEST_BLOCK)
    return gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads


def search(
    gpu: Gpu, graph: Searchable, sources: Sources, tally: Tally, scan_above: int | None = None
) -> np.ndarray:
    """Add the sources' dependencies to the tally; return each search's depth, or OVERFLOWED.

    Levels with more than `scan_above` vertices go edge-parallel.
    """
    xp, count = gpu.xp, len(sources.vertex)
    walk, tails = walk_of(graph), None if scan_above is None else graph.tails
    depths, taken = xp.empty(count, np.int32), xp.zeros(1, np.uint32)

    length = bc_queue.row_length(graph.n)
    each = length * (bc_queue.BYTES_PER_VERTEX + (0 if tails is None else 8))
    wanted = min(count, at_once(gpu, graph))
    blocks, threads = shape_grid(gpu, gpu.count_that_fit(each, wanted, "one search"))
    common = walk, bc_queue.allocate(gpu, blocks, graph.n), sources, tally, depths, taken
    if tails is None or scan_above is None:
        gpu.launch(_work_efficient, blocks, threads, *common, gpu.stop_flag)
    else:
        scan = Scan(*tails, xp.zeros((blocks, length)), scan_above)
        gpu.launch(_edge_parallel, blocks, threads, *common, gpu.stop_flag, scan)
    return gpu.download(depths)


def shape_grid(gpu: Gpu, searches: int) -> tuple[int, int]:
    """Blocks and their threads: the fewer the searches, the more threads each gets."""
    threads = THREADS_PER_MULTIPROCESSOR // -(-searches // gpu.multiprocessors)
    return searches, min(threads // WARP * WARP, LARGEST_BLOCK)


@kernel(REGISTERS)
def _work_efficient(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
) -> None:
    unused = Scan(taken, taken, tally.scores, 0)
    _search_all(walk, queues, sources, tally, depths, taken, stop, unused, False)


@kernel(REGISTERS)
def _edge_parallel(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
    scans: Scan,
) -> None:
    scan = Scan(scans.out_tails, scans.in_tails, scans.sums[cuda.blockIdx.x], scans.wider_than)
    _search_all(walk, queues, sources, tally, depths, taken, stop, scan, True)


@device_function
def _search_all(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
    scan: Scan,
    may_scan: bool,
) -> None:
    tail = cuda.shared.array(1, u32)
    queue = own_queue(queues)
    while True:
        job = take_source(taken, tail)
        if job >= len(depths):
            return
        begin(queue, tail, sources.vertex[job], FIRST_COUNT)

        level, above, low, high, overflowed = u32(0), u32(0), u32(0), u32(1), False
        while low < high:
            by_edges = may_scan and u32(high - low) > scan.wider_than
            if must_stop(stop, level, u32(len(scan.out_tails)) if by_edges else u32(high - low)):
                return
            if by_edges:
                overflowed |= count_by_edges(walk, scan, queue, tail, above, low, high)
            else:
                overflowed |= count_by_rows(walk, queue, tail, above, low, high)
            level, above, low, high = u32(level + 1), low, high, read_together(tail)
            if cuda.threadIdx.x == 0:
                queue.level_start[level] = low

        reached = below = high
        overflowed = block_any(overflowed)
        if cuda.threadIdx.x == 0:
            depths[job] = OVERFLOWED if overflowed else level - 1
        weight, next_low = sources.weight[job], above
        while level > 0 and not overflowed:
            level = u32(level - 1)
            low, next_low = next_low, queue.level_start[u32(max(level, u32(1)) - 1)]
            by_edges = may_scan and u32(high - low) > scan.wider_than
            if must_stop(stop, level, u32(len(scan.out_tails)) if by_edges else u32(high - low)):
                return
            if by_edges:
                depend_by_edges(walk, scan, queue, tally, weight, low, high, below)
            else:
                depend_by_rows(walk, queue, tally, weight, low, high, below)
            high, below = low, high
            cuda.syncthreads()
        forget(queue, reached)
