"""Shortest paths, for one chunk of rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.paths.types import Spread
from gpugraph.kernels.primitives.cuda import frontier
from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.frontier import Frontier, enlist, listed, walk
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import lane
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
WORK_PER_BLOCK = 16384  # rows and entries; fewer blocks meet sooner


def relax_chunk(gpu: Gpu, chunk: Chunk, weights: Array | None, spread: Spread, steps: int) -> None:
    """Relax the edges of the chunk's pending rows, and repeat up to `steps` times in all."""
    rows = len(chunk.indptr) - 1
    listing = frontier.allocate(gpu, spread.distance[:rows])
    counters = gpu.xp.zeros(2 + SIGNALS // 2, np.int64)
    control = counters[:2], counters[2:].view(np.uint32), gpu.stop_flag
    blocks = (rows + len(chunk.indices)) // WORK_PER_BLOCK + 1
    gpu.launch_cooperative(
        _relax, blocks, THREADS, chunk, weights, spread, steps, listing, *control
    )


@kernel()
def _relax(
    chunk: Chunk,
    weights: Array | None,
    spread: Spread,
    steps: int,
    listing: Frontier,
    sizes: Array,
    signals: Array,
    stop: Array,
) -> None:
    grid, count = Grid(signals, stop, cuda.shared.array(1, u32)), len(chunk.indptr) - 1
    rows, own = Csr(chunk.indptr, chunk.indices), spread.distance[chunk.first_row :]
    for step in range(steps):
        word = cuda.grid(1)
        while 32 * (word - i64(lane())) < count:
            chosen = _take(spread.pending, chunk.first_row + 32 * word, min(count - 32 * word, 32))
            enlist(listing, sizes, step & 1, rows, own, u32(word), chosen)
            word += cuda.gridsize(1)
        barrier(grid)
        listed_rows, edges = listed(sizes, step & 1)
        if not edges:
            return
        if cuda.grid(1) == 0:
            sizes[~step & 1] = 0
        walk(listing, listed_rows, edges, _relax_four, (chunk, weights, spread), 0)
        barrier(grid)
        if must_stop(grid, step):
            return


@device_function
def _take(bits: Array, first: int, count: int) -> Any:
    """Up to 32 bits from `first` on, which are cleared."""
    if count <= 0:
        return u32(0)
    word, shift = first >> 5, first & 31
    taken = (i64(bits[word + 1]) << 32 | i64(bits[word])) & ((1 << count) - 1 << shift)
    if taken:
        cuda.atomic.and_(bits, word, u32(~taken & 0xFFFFFFFF))
        cuda.atomic.and_(bits, word + 1, u32(~taken >> 32 & 0xFFFFFFFF))
    return u32(taken >> shift)


@device_function
def _relax_four(context: Any, nothing: int, four: Any) -> int:
    (chunk, weights, spread), (a, b, c, d) = context, four
    ends, distance = chunk.indices, spread.distance
    heads = ends[a[0]], ends[b[0]], ends[c[0]], ends[d[0]]
    known = distance[heads[0]], distance[heads[1]], distance[heads[2]], distance[heads[3]]
    for k in range(4):
        offer = _further(four[k][1], weights, four[k][0])
        if offer < known[k] and offer < cuda.atomic.min(distance, heads[k], offer):
            set_bit(spread.pending, heads[k])
            set_bit(spread.changed, heads[k])
    return nothing


@device_function
def _further(distance: Any, weights: Array | None, entry: Any) -> Any:
    if weights is None:
        return u32(distance + 1)
    return distance + weights[entry]
