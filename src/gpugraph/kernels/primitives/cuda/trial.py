"""A tiny kernel that shows whether a GPU can run ours: it needs a barrier of the whole grid."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

BLOCKS = 2


def blocks_meet(gpu: Gpu) -> bool:
    """Whether each block, after the barrier, sees that every thread has come."""
    signals, counts = gpu.xp.zeros(SIGNALS, np.uint32), gpu.xp.zeros(1 + BLOCKS, np.uint32)
    gpu.launch_cooperative(_meet, BLOCKS, WARP, signals, counts)
    return gpu.download(counts).tolist() == [BLOCKS * WARP] * (1 + BLOCKS)


@kernel()
def _meet(signals: Array, counts: Array) -> None:
    cuda.atomic.add(counts, 0, 1)
    barrier(Grid(signals, signals, cuda.shared.array(1, u32)))
    counts[1 + cuda.blockIdx.x] = counts[0]
