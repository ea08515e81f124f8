"""Listing the similar edges of a streamed graph.

The list lies in the host's memory. So a block first gathers its edges in shared memory, and then
writes them across the bus in one run.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import similarity
from gpugraph.kernels.intersections.types import EDGE_WORDS, Thresholds
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
ENTRIES_PER_THREAD = 4  # more make a block's run longer, but take more shared memory
BLOCK_WORDS = EDGE_WORDS * ENTRIES_PER_THREAD * THREADS
_LENGTH, _START = range(2)  # of a block's run in the list, in edges


def list_similar(
    gpu: Gpu,
    chunk: Chunk,
    counts: Array,
    entries: slice,
    degree: Array,
    thresholds: Thresholds,
    members: Array,
    edges: Array,
) -> int:
    n_edges = gpu.xp.zeros(1, np.uint32)
    first, end = entries.start, entries.stop
    blocks = -(-(end - first) // (ENTRIES_PER_THREAD * THREADS))
    inputs = chunk, counts, first, end, degree, thresholds
    gpu.launch(_list_similar, blocks, THREADS, *inputs, members, edges, n_edges)
    return int(gpu.download(n_edges)[0])


@kernel()
def _list_similar(
    chunk: Chunk,
    counts: Array,
    first: int,
    end: int,
    degree: Array,
    thresholds: Thresholds,
    members: Array,
    edges: Array,
    n_edges: Array,
) -> None:
    gathered = cuda.shared.array(BLOCK_WORDS, u32)
    run = cuda.shared.array(2, u32)
    scaled_eps, mu = thresholds
    if cuda.threadIdx.x == 0:
        run[_LENGTH] = 0
    cuda.syncthreads()
    for k in range(ENTRIES_PER_THREAD):
        entry = first + (cuda.blockIdx.x * ENTRIES_PER_THREAD + k) * THREADS + cuda.threadIdx.x
        # A column past the chunk's rows is above the diagonal, so its row need not be found.
        if entry < end and chunk.indices[entry] < chunk.first_row + len(chunk.indptr) - 1:
            high = u32(u32(chunk.first_row) + row_of(chunk.indptr, u32(entry)))
            low = chunk.indices[entry]
            if low < high and similarity.is_similar(degree, high, low, counts[entry], scaled_eps):
                at = u32(EDGE_WORDS * cuda.atomic.add(run, _LENGTH, 1))
                common = counts[entry]
                gathered[at], gathered[u32(at + 1)], gathered[u32(at + 2)] = high, low, common
                for vertex in high, low:
                    if members[vertex] < mu:  # spares most atomics at high degree
                        cuda.atomic.add(members, vertex, 1)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0 and run[_LENGTH]:
        run[_START] = cuda.atomic.add(n_edges, 0, run[_LENGTH])
    cuda.syncthreads()
    for word in range(cuda.threadIdx.x, EDGE_WORDS * run[_LENGTH], THREADS):
        edges[u32(EDGE_WORDS * run[_START] + word)] = gathered[word]
