"""Personalised PageRank on a GPU. A warp gathers a row, with a lane for each column of a group.

A block takes a tile of consecutive rows. If those are a community, most of what it gathers is in
its multiprocessor's own cache.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda import top as running
from gpugraph.kernels.primitives.cuda.top import COUNTERS
from gpugraph.kernels.primitives.cuda.warp import ALL_LANES, WARP, from_lane, lane
from gpugraph.kernels.primitives.types import EntryList, Integer, Number
from gpugraph.kernels.ranking import restarts
from gpugraph.kernels.ranking.restarts import CHANGE, DANGLING, SUMS, Iteration, Transitions
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
ROWS_PER_WARP = 32  # in a tile: more share the cache, fewer balance better
LOADS = 8  # that a lane has under way; more are wasted on the end of a row
TOP_THREADS = 1024
TOP_BLOCKS_PER_MULTIPROCESSOR = 2
_WARPS = THREADS // WARP

_restarts = compiled(restarts, device_function)


def iterate(gpu: Gpu, graph: Transitions, iteration: Iteration) -> None:
    groups = len(iteration.sent)
    gpu.launch_1d(_add_up_pieces, groups * len(graph.long_rows.start) * WARP, graph, iteration)
    tiles = -(-len(graph.row) // (THREADS // WARP * ROWS_PER_WARP))
    gpu.launch(_update, groups * tiles, THREADS, graph, iteration, tiles)


def list_top(
    gpu: Gpu, graph: Transitions, sent: Array, seeds: range, top: int, entries: EntryList
) -> None:
    blocks = min(len(seeds), TOP_BLOCKS_PER_MULTIPROCESSOR * gpu.multiprocessors)
    tops = running.allocate(gpu, top, len(graph.row), blocks, TOP_THREADS)
    arguments = graph.out_degree, graph.row, sent, seeds.start, len(seeds), tops, entries
    gpu.launch(_list_top, len(tops.rows), TOP_THREADS, *arguments)


@kernel()
def _add_up_pieces(graph: Transitions, iteration: Iteration) -> None:
    pieces = graph.long_rows
    group, piece = divmod(cuda.grid(1) // WARP, len(pieces.start))
    if group < len(iteration.sent):
        total = _gather(graph, iteration.sent[group], pieces.start[piece], pieces.end[piece])
        if lane() < iteration.sent.shape[2]:
            iteration.piece_sums[group, piece, lane()] = total


@kernel(max_registers=48, max_threads=THREADS)
def _update(graph: Transitions, iteration: Iteration, tiles: int) -> None:
    indptr = graph.incoming.indptr
    group, tile = u32(u32(cuda.blockIdx.x) // u32(tiles)), u32(u32(cuda.blockIdx.x) % u32(tiles))
    warp, warps = u32(cuda.threadIdx.x // WARP), u32(cuda.blockDim.x // WARP)
    sent, next_sent = iteration.sent[group], iteration.next_sent[group]
    column = _column(sent)
    own = _restarts.column_of(iteration, group, column)
    dangling = change = 0.0

    vertex = u32(tile * warps * ROWS_PER_WARP + warp)
    end = min(u32(vertex + warps * ROWS_PER_WARP), u32(len(graph.row)))
    while vertex < end:
        following = u32(vertex + 1)
        degree, old = graph.out_degree[vertex], sent[vertex, column]
        start, stop = indptr[vertex], indptr[following]
        if u32(stop - start) <= graph.long_rows.longer_than:
            incoming = _gather(graph, sent, start, stop)
        else:
            incoming = _restarts.of_pieces(graph, iteration, group, column, vertex)
        new = _restarts.next_sent_by(iteration, own, vertex, incoming, old, degree)
        if lane() == column:
            next_sent[vertex, column] = new
        change += _restarts.rank_from(abs(new - old), degree)
        if degree == 0:
            dangling += new
        vertex = u32(vertex + warps)

    warp_sums = cuda.shared.array((_WARPS, SUMS, WARP), np.float64)
    warp_sums[warp, DANGLING, lane()] = dangling
    warp_sums[warp, CHANGE, lane()] = change
    cuda.syncthreads()
    if warp == 0 and lane() == column:
        for which in range(SUMS):
            total = 0.0
            for other in range(warps):
                total += warp_sums[other, which, column]
            cuda.atomic.add(iteration.next_sums, (group, u32(which), column), total)


@device_function
def _column(sent: Array) -> Integer:
    """The lane's. In a narrow group, the spare lanes repeat the last."""
    return min(lane(), u32(sent.shape[1] - 1))


@device_function
def _gather(graph: Transitions, sent: Array, start: Integer, end: Integer) -> Number:
    """The total that the entries start:end bring to the lane's column."""
    spare, column = u32(len(graph.row)), _column(sent)
    total = sent.dtype.type(0)
    while start < end:
        entry = min(u32(start + lane()), u32(end - 1))
        tail = cuda.ldcs(graph.incoming.indices, entry)
        tail = tail if u32(start + lane()) < end else spare
        share = _restarts.share_at(graph.share, entry)
        first, count = u32(0), min(u32(end - start), u32(WARP))
        while first < count:
            for k in range(LOADS):
                holder = u32(first + k)
                value = sent[from_lane(tail, holder), column]
                total += _carried(graph.share, share, holder, value)
            first = u32(first + LOADS)
        start = u32(start + WARP)
    return total


@device_function
def _carried(shares: Array | None, share: Number, holder: Integer, value: Number) -> Number:
    """The value, times any `share` of the lane `holder`."""
    return value if shares is None else value * cuda.shfl_sync(ALL_LANES, share, holder)


@kernel(max_registers=64)
def _list_top(
    out_degree: Array,
    row: Array,
    sent: Array,
    first_seed: int,
    n_seeds: int,
    tops: running.Tops,
    entries: EntryList,
) -> None:
    counters = cuda.shared.array(COUNTERS, np.uint32)
    n, width = u32(len(row)), sent.shape[2]
    for seed in range(cuda.blockIdx.x, n_seeds, cuda.gridDim.x):
        group, column = u32(seed // width), u32(seed % width)
        bar = running.start(counters)
        for first in range(0, n, cuda.blockDim.x):
            vertex = u32(first + cuda.threadIdx.x)
            rank, own_row = 0.0, u32(0)
            if vertex < n:
                rank = _restarts.rank_from(sent[group, vertex, column], out_degree[vertex])
                own_row = u32(row[vertex])
            bar = running.offer(tops, counters, bar, rank, own_row)
        running.write(tops, counters, entries, first_seed + seed)
