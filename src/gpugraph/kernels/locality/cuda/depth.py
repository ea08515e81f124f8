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

THREADS_PER_MULTIPROCESSOR = 2048


def advance(gpu: Gpu, rows: Csr, seen: Array) -> tuple[Array, int]:
    """The masks one level on, and the length of the rows reached, summed over the searches."""
    after, reached = gpu.xp.empty_like(seen), gpu.xp.zeros(1, np.int64)
    threads = min(len(seen) * WARP, gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR)
    gpu.launch_1d(_advance, threads, rows, seen, after, reached)
    return after, int(gpu.download(reached)[0])


@kernel()
def _advance(rows: Csr, seen: Array, after: Array, reached: Array) -> None:
    total = 0
    for vertex in range(cuda.grid(1) // WARP, len(seen), cuda.gridsize(1) // WARP):
        start, end, mask = rows.indptr[vertex] + 0, rows.indptr[vertex + 1] + 0, seen[vertex]
        if mask != 0xFFFFFFFF:
            for edge in range(start + lane(), end, WARP):
                mask = u32(mask | seen[rows.indices[u32(edge)]])
        mask = team_or(mask, WARP)
        if lane() == 0:
            after[vertex] = mask
            total += (end - start) * cuda.popc(u32(mask ^ seen[vertex]))
    if total:
        cuda.atomic.add(reached, 0, total)
