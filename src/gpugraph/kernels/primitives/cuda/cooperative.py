"""Launching a kernel of several stages, which reports a few numbers to the host.

On small graphs and coarse levels, a launch for each stage would take far longer than the work.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_ranks
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 512
WORK_PER_THREAD = 4  # at least; fewer blocks meet sooner
MAX_BLOCKS = 1022
REPORT = 4


class Shared(NamedTuple):
    """The kernel's last argument, in global memory. All zeros at first."""

    report: Array  # int64
    block_sums: Array  # for `scan`, and then the grid's signals


class Stage(NamedTuple):
    grid: Grid
    warp_sums: Array
    block_sums: Array


def together(gpu: Gpu, kernel: Any, work: int, *arguments: Any) -> list[int]:
    """Run the kernel to its end, and return its report."""
    memory = gpu.xp.zeros(REPORT + (MAX_BLOCKS + SIGNALS) // 2, np.int64)
    shared = Shared(memory[:REPORT], memory[REPORT:].view(np.uint32))
    blocks = min(work // (THREADS * WORK_PER_THREAD) + 1, MAX_BLOCKS)
    gpu.launch_cooperative(kernel, blocks, THREADS, *arguments, shared)
    return gpu.download(shared.report).tolist()


@device_function
def stage_of(shared: Shared) -> Stage:
    signals = shared.block_sums[MAX_BLOCKS:]
    grid = Grid(signals, signals, cuda.shared.array(1, u32))  # the stop flag is never polled
    return Stage(grid, cuda.shared.array(WARP, u32), shared.block_sums)


@device_function
def each(count: Any) -> Any:
    """This thread's share of range(count)."""
    return range(u32(cuda.grid(1)), u32(count), u32(cuda.gridsize(1)))


@device_function
def scan(stage: Stage, values: Array) -> None:
    """Replace each uint32 with the sum of those before it. Starts and ends with a barrier.

    For work that is too short to repay leaving the kernel for CuPy's scan.
    """
    (grid, warp_sums, block_sums), warp = stage, u32(cuda.threadIdx.x // WARP)
    share = u32((len(values) // cuda.gridsize(1) + 1) * WARP)
    first = u32(u32(cuda.grid(1) // WARP) * share)
    end, total = min(u32(first + share), u32(len(values))), u32(0)
    barrier(grid)
    for at in range(u32(first + lane()), end, WARP):
        total = u32(total + values[at])
    total = team_ranks(total, WARP)[1]
    if lane() == 0:
        warp_sums[warp] = total
        cuda.atomic.add(block_sums, cuda.blockIdx.x, total)
    barrier(grid)
    total = warp_sums[lane()] if lane() < warp else u32(0)
    for block in range(lane(), cuda.blockIdx.x, WARP):
        total = u32(total + block_sums[block])
    total = team_ranks(total, WARP)[1]
    while first < end:
        mine = u32(first + lane())
        before, added = team_ranks(values[mine] if mine < end else u32(0), WARP)
        if mine < end:
            values[mine] = total + before
        first, total = u32(first + WARP), u32(total + added)
    barrier(grid)
    if cuda.threadIdx.x == 0:
        block_sums[cuda.blockIdx.x] = 0
