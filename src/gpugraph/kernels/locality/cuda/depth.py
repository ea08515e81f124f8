"""One level of 32 breadth-first searches that keep only a bit per vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_or
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS_PER_MULTIPROCESSOR = 2048  # as many as can be resident


def advance_searches(gpu: Gpu, rows: Csr, seen: Array) -> tuple[Array, int]:
    seen_next = gpu.xp.empty_like(seen)
    edges_met = gpu.xp.zeros(1, np.int64)
    threads = min(len(seen) * WARP, gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR)
    gpu.launch_1d(_advance, threads, rows, seen, seen_next, edges_met)
    return seen_next, int(gpu.download(edges_met)[0])


@kernel()
def _advance(rows: Csr, seen: Array, seen_next: Array, edges_met: Array) -> None:
    """A warp takes each vertex, and skips the row if every search has reached it."""
    total = 0
    for vertex in range(cuda.grid(1) // WARP, len(seen), cuda.gridsize(1) // WARP):
        start, end = rows.indptr[vertex] + 0, rows.indptr[vertex + 1] + 0  # + 0 makes them signed
        mask = seen[vertex]
        if mask != 0xFFFFFFFF:
            for edge in range(start + lane(), end, WARP):
                mask = u32(mask | seen[rows.indices[u32(edge)]])
        mask = team_or(mask, WARP)
        if lane() == 0:
            seen_next[vertex] = mask
            total += (end - start) * cuda.popc(u32(mask ^ seen[vertex]))
    if total:
        cuda.atomic.add(edges_met, 0, total)
