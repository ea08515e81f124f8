"""Shortest paths, for one chunk of rows at a time: Bellman-Ford, on a frontier of pending rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.paths import offers
from gpugraph.kernels.paths.types import StreamedSearch
from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.frontier import (
    FourEdges,
    Frontier,
    append_vertices,
    empty_frontier,
    for_each_edge,
    frontier_size,
)
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import lane
from gpugraph.kernels.primitives.types import Chunk, Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
WORK_PER_BLOCK = 16384  # rows and entries: fewer blocks pass a barrier sooner

_offer_along = device_function(offers.offer_along)


def relax_chunk(
    gpu: Gpu, chunk: Chunk, weights: Array | None, search: StreamedSearch, max_passes: int
) -> None:
    n_rows = len(chunk.indptr) - 1
    frontier = empty_frontier(gpu, search.distance[:n_rows])
    zeros = gpu.xp.zeros(2 + SIGNALS // 2, np.int64)  # one allocation for both of these:
    counters, signals = zeros[:2], zeros[2:].view(np.uint32)
    blocks = (n_rows + len(chunk.indices)) // WORK_PER_BLOCK + 1
    arguments = chunk, weights, search, max_passes, frontier, counters, signals, gpu.stop_flag
    gpu.launch_cooperative(_relax, blocks, THREADS, *arguments)


@kernel(max_threads=THREADS)
def _relax(
    chunk: Chunk,
    weights: Array | None,
    search: StreamedSearch,
    max_passes: int,
    frontier: Frontier,
    counters: Array,
    signals: Array,
    stop: Array,
) -> None:
    """The frontier has two `counters`, so that a pass can clear the one that the next will use."""
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    n_rows = len(chunk.indptr) - 1
    rows = Csr(chunk.indptr, chunk.indices)
    row_distance = search.distance[chunk.first_row :]
    for pass_number in range(max_passes):
        word = cuda.grid(1)
        while 32 * (word - i64(lane())) < n_rows:  # the same for the whole warp
            first_vertex = chunk.first_row + 32 * word
            chosen = _take_bits(search.pending, first_vertex, min(n_rows - 32 * word, 32))
            slot = pass_number & 1
            append_vertices(frontier, counters, slot, rows, row_distance, u32(word), chosen)
            word += cuda.gridsize(1)
        barrier(grid)
        n_vertices, n_edges = frontier_size(counters, pass_number & 1)
        if not n_edges:
            return
        if cuda.grid(1) == 0:
            counters[~pass_number & 1] = 0
        for_each_edge(frontier, n_vertices, n_edges, _relax_four, (chunk, weights, search), 0)
        barrier(grid)
        if must_stop(grid, pass_number):
            return


@device_function
def _take_bits(bits: Array, first: int, count: int) -> Integer:
    """Clear `count` bits from `first` on, at most 32, and return what they were as a word."""
    if count <= 0:
        return u32(0)
    word, shift = first >> 5, first & 31
    taken = (i64(bits[word + 1]) << 32 | i64(bits[word])) & ((1 << count) - 1 << shift)
    if taken:
        cuda.atomic.and_(bits, word, u32(~taken & 0xFFFFFFFF))
        cuda.atomic.and_(bits, word + 1, u32(~taken >> 32 & 0xFFFFFFFF))
    return u32(taken >> shift)


@device_function
def _relax_four(
    context: tuple[Chunk, Array | None, StreamedSearch], unused: int, edges: FourEdges
) -> int:
    chunk, weights, search = context
    indices = chunk.indices
    distance = search.distance
    (a, _), (b, _), (c, _), (d, _) = edges
    heads = indices[a], indices[b], indices[c], indices[d]
    known = distance[heads[0]], distance[heads[1]], distance[heads[2]], distance[heads[3]]
    for k in range(4):
        entry, tail_distance = edges[k]
        offer = _offer_along(tail_distance, weights, entry)
        if offer < known[k] and offer < cuda.atomic.min(distance, heads[k], offer):
            set_bit(search.pending, heads[k])
            set_bit(search.changed, heads[k])
    return unused
