"""What the three sweep kernels share: launching, and the loop over sweeps.

That loop, with the sums and the stopping rule, is inside the kernel, so a sweep costs one barrier.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import WARP, block_sum
from gpugraph.kernels.primitives.types import Integer
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.kernels.programs.types import INITIAL_SWEEP, FlatData, RunSweeps, Sums
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

# The rows take turns: a sweep reads the last one's sums, adds up its own, and clears a third.
_SUM_ROWS = 3
_CONVERGED_AFTER = SIGNALS  # the slot after the grid's signals: how many sweeps it took, or 0

Layout = TypeVar("Layout")


class Control(NamedTuple):
    """Which sweeps a launch runs, and what it hands on to the next launch and to the host."""

    first_sweep: int
    end_sweep: int
    sums: Array
    signals: Array
    stop: Array


def sweep_runner(
    gpu: Gpu,
    steps: Steps,
    sweep_kernel: Kernel[Layout, FlatData, Control],
    blocks: int,
    threads: int,
    shared_bytes: int,
    layout: Layout,
    data: FlatData,
) -> RunSweeps:
    """A function that runs a slice of the sweeps in one launch, of at most `blocks`."""
    sums = gpu.xp.zeros(_SUM_ROWS * steps.sum_count)
    signals = gpu.xp.zeros(_CONVERGED_AFTER + 1, np.uint32)

    def run(sweeps: slice) -> int | None:
        first_sweep = INITIAL_SWEEP if sweeps.start == 0 else sweeps.start
        control = Control(first_sweep, sweeps.stop, sums, signals, gpu.stop_flag)
        gpu.launch_cooperative(
            sweep_kernel, blocks, threads, layout, data, control, shared_bytes=shared_bytes
        )
        return int(gpu.download(signals)[_CONVERGED_AFTER]) or None

    return run


@device_function
def repeat_sweeps(
    steps: Steps,
    sweep: Callable[[Steps, Grid, Layout, FlatData, Sums, int], Sums],
    layout: Layout,
    data: FlatData,
    control: Control,
) -> None:
    """Call `sweep`, which returns this thread's partial sums, until the program or launch ends."""
    grid = Grid(control.signals, control.stop, cuda.shared.array(1, u32))
    scratch = cuda.shared.array(WARP, np.float64)
    count = steps.sum_count
    for sweep_number in range(control.first_sweep, control.end_sweep):
        last_row = (sweep_number + 3) % _SUM_ROWS
        this_row = (sweep_number + 4) % _SUM_ROWS
        next_row = (sweep_number + 5) % _SUM_ROWS
        sums = steps.load_sums(control.sums, last_row * count)
        partial_sums = sweep(steps, grid, layout, data, sums, sweep_number)
        for slot in range(count):
            block_total = block_sum(partial_sums[slot], scratch)
            if cuda.threadIdx.x == 0 and block_total != 0:
                cuda.atomic.add(control.sums, this_row * count + slot, block_total)
            if cuda.grid(1) == 0:
                control.sums[next_row * count + slot] = 0
        barrier(grid)
        if sweep_number > INITIAL_SWEEP:
            sums = steps.load_sums(control.sums, this_row * count)
            if steps.is_finished(data, sums):
                if cuda.grid(1) == 0:
                    control.signals[_CONVERGED_AFTER] = sweep_number + 1
                return
        if must_stop(grid, sweep_number + 1):
            return


@device_function
def buffer_offsets(steps: Steps, sweep_number: int, length: int) -> tuple[Integer, Integer]:
    """Where a sweep reads what vertices sent and where it writes, in buffers of `length` each."""
    if steps.buffers == 1:
        return u32(0), u32(0)
    return u32((sweep_number & 1) * length), u32((~sweep_number & 1) * length)
