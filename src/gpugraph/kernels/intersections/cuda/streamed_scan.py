"""SCAN's steps for a graph in parts: listing the similar edges, and joining clusters along them.

A listed edge is three uint32: its two ends and their common neighbours.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.scan import rules
from gpugraph.kernels.intersections.types import Clustering
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.kernels.primitives.cuda.union_find import unite
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
PER_THREAD = 4  # entries. The list lies on the host, so a block writes its share in one run
WORDS = 3 * PER_THREAD * THREADS


def list_similar(
    gpu: Gpu,
    chunk: Chunk,
    counts: Array,
    run: slice,
    rule: tuple[Array, int, int],
    members: Array,
    listed: Array,
) -> int:
    """List the similar entries in `run` that lie below the diagonal, and return how many.

    `rule` holds the degrees, eps and mu. Both ends gain `members`, at least up to mu.
    """
    size, blocks = gpu.xp.zeros(1, np.uint32), -(-(run.stop - run.start) // (PER_THREAD * THREADS))
    arguments = chunk, counts, run.start, run.stop, rule, members, listed, size
    gpu.launch(_list_similar, blocks, THREADS, *arguments)
    return int(gpu.download(size)[0])


def join(gpu: Gpu, edges: Array, state: Clustering) -> None:
    gpu.launch_1d(_join, len(edges) // 3, edges, state)


@kernel()
def _list_similar(
    chunk: Chunk,
    counts: Array,
    first: int,
    end: int,
    rule: tuple[Array, int, int],
    members: Array,
    listed: Array,
    size: Array,
) -> None:
    found, place, (degree, eps, mu) = cuda.shared.array(WORDS, u32), cuda.shared.array(2, u32), rule
    if cuda.threadIdx.x == 0:
        place[0] = 0
    cuda.syncthreads()
    for k in range(PER_THREAD):
        entry = first + (cuda.blockIdx.x * PER_THREAD + k) * THREADS + cuda.threadIdx.x
        if entry < end and chunk.indices[entry] < chunk.first_row + len(chunk.indptr) - 1:
            high, low = (
                u32(u32(chunk.first_row) + row_of(chunk.indptr, u32(entry))),
                chunk.indices[entry],
            )
            if low < high and rules.is_similar(degree, high, low, counts[entry], eps):
                at = u32(3 * cuda.atomic.add(place, 0, 1))
                found[at], found[u32(at + 1)], found[u32(at + 2)] = high, low, counts[entry]
                for vertex in high, low:
                    if members[vertex] < mu:  # spares a hub most of its atomics
                        cuda.atomic.add(members, vertex, 1)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0 and place[0]:
        place[1] = cuda.atomic.add(size, 0, place[0])
    cuda.syncthreads()
    for word in range(cuda.threadIdx.x, 3 * place[0], THREADS):
        listed[u32(3 * place[1] + word)] = found[word]


@kernel()
def _join(edges: Array, state: Clustering) -> None:
    at = 3 * cuda.grid(1)
    if at >= len(edges):
        return
    u, v, cores = edges[at], edges[at + 1], state.cores
    if cores[u] and cores[v]:
        if state.parent[u] != state.parent[v]:
            unite(state.parent, u, v)
    elif cores[u] or cores[v]:
        border, claim = v if cores[u] else u, rules.claim_of(u if cores[u] else v, edges[at + 2])
        best = state.claim[border]
        while rules.is_closer(state, claim, best):
            found = cuda.atomic.cas(state.claim, border, best, claim)
            if found == best:
                return
            best = found
