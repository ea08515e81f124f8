"""Cooperative kernels: several stages in one launch, with a barrier of the whole grid between them.

On small graphs and coarse levels, a launch for each stage would take far longer than the work. Such
a kernel takes a `Shared` as its last argument, calls `stage_of` on it, and may leave a few numbers
in its `report` for the host.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeVarTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_ranks
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 512
WORK_PER_THREAD = 4  # at least: fewer blocks pass a barrier sooner, but share the work less
MAX_BLOCKS = 1022  # so that their sums and the grid's signals fill 4 KB
REPORT = 4  # the numbers that a kernel can report

Ts = TypeVarTuple("Ts")


class Shared(NamedTuple):
    """What all the blocks share, in global memory. It is all zeros at first."""

    report: Array  # REPORT int64, which return to the host
    block_sums: Array  # uint32: MAX_BLOCKS for `scan`, and then the grid's signals


class Stage(NamedTuple):
    """What a stage of the kernel needs in order to wait at a barrier, or to `scan`."""

    grid: Grid
    warp_sums: Array  # in the block's shared memory
    block_sums: Array


def together(gpu: Gpu, kernel: Kernel[*Ts, Shared], work: int, *arguments: *Ts) -> list[int]:
    """Run the kernel to its end, on enough threads for `work` items, and return its report."""
    shared = new_shared(gpu)
    gpu.launch_cooperative(kernel, blocks_for(work), THREADS, *arguments, shared)
    return gpu.download(shared.report).tolist()


def new_shared(gpu: Gpu) -> Shared:
    """It can serve many launches in turn, if they make no report."""
    memory = gpu.xp.zeros(REPORT + (MAX_BLOCKS + SIGNALS) // 2, np.int64)  # one allocation for both
    return Shared(memory[:REPORT], memory[REPORT:].view(np.uint32))


def blocks_for(work: int) -> int:
    return min(work // (THREADS * WORK_PER_THREAD) + 1, MAX_BLOCKS)


@device_function
def stage_of(shared: Shared) -> Stage:
    """The kernel's `Stage`. Call this once, since it declares the block's shared memory."""
    signals = shared.block_sums[MAX_BLOCKS:]
    grid = Grid(signals, signals, cuda.shared.array(1, u32))  # the stop flag is never polled
    return Stage(grid, cuda.shared.array(WARP, u32), shared.block_sums)


@device_function
def each(count: Integer) -> range:
    """This thread's share of range(count): a grid-stride loop."""
    return range(u32(cuda.grid(1)), u32(count), u32(cuda.gridsize(1)))


@device_function
def scan(stage: Stage, values: Array) -> None:
    """Replace each uint32 with the sum of those before it. Starts and ends with a barrier.

    This is for work that is too short to repay leaving the kernel for CuPy's scan.
    """
    grid, warp_sums, block_sums = stage
    warp = u32(cuda.threadIdx.x // WARP)
    per_warp = u32((len(values) // cuda.gridsize(1) + 1) * WARP)
    start = u32(u32(cuda.grid(1) // WARP) * per_warp)
    end = min(u32(start + per_warp), u32(len(values)))

    # Each warp adds up its own values.
    total = u32(0)
    barrier(grid)
    for index in range(u32(start + lane()), end, WARP):
        total = u32(total + values[index])
    total = team_ranks(total, WARP)[1]
    if lane() == 0:
        warp_sums[warp] = total
        cuda.atomic.add(block_sums, cuda.blockIdx.x, total)
    barrier(grid)

    # It adds up the sums of the warps and the blocks before it, and scans its values from there.
    total = warp_sums[lane()] if lane() < warp else u32(0)
    for block in range(lane(), cuda.blockIdx.x, WARP):
        total = u32(total + block_sums[block])
    total = team_ranks(total, WARP)[1]
    while start < end:
        own = u32(start + lane())
        before, added = team_ranks(values[own] if own < end else u32(0), WARP)
        if own < end:
            values[own] = total + before
        start = u32(start + WARP)
        total = u32(total + added)
    barrier(grid)
    if cuda.threadIdx.x == 0:
        block_sums[cuda.blockIdx.x] = 0  # for the next scan
