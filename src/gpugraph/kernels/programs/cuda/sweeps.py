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
from gpugraph.kernels.programs.types import INITIAL_SWEEP, FlatData, RunSweeps, Sums, Swept
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

# The rows take turns: a sweep reads the last one's sums, adds up its own, and clears a third.
_SUM_ROWS = 3
# A launch's report: how many sweeps it ran, whether they converged, and then the sums of each.
_N_SWEEPS, _CONVERGED, _HISTORY = range(3)

Layout = TypeVar("Layout")


class Control(NamedTuple):
    """Which sweeps a launch runs, and what it hands on to the next launch and to the host."""

    first_sweep: int
    end_sweep: int
    sums: Array
    report: Array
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
    """A function that runs sweeps in one launch, of at most `blocks`."""
    sums = gpu.xp.zeros(_SUM_ROWS * steps.sum_count)
    signals = gpu.xp.zeros(SIGNALS, np.uint32)
    done = 0

    def run(end: int) -> Swept:
        nonlocal done
        report = gpu.xp.zeros(_HISTORY + (end - done) * steps.sum_count)
        control = Control(done or INITIAL_SWEEP, end, sums, report, signals, gpu.stop_flag)
        gpu.launch_cooperative(
            sweep_kernel, blocks, threads, layout, data, control, shared_bytes=shared_bytes
        )
        found = gpu.download(report, may_pin=False)
        history = found[_HISTORY:].reshape(-1, steps.sum_count)[: int(found[_N_SWEEPS])]
        done += len(history)
        return Swept(history, bool(found[_CONVERGED]))

    return run


@device_function
def repeat_sweeps(
    steps: Steps,
    sweep: Callable[[Steps, Grid, Layout, FlatData, Sums, int], Sums],
    layout: Layout,
    given: FlatData,
    control: Control,
) -> None:
    """Call `sweep`, which returns this thread's partial sums, until the program or launch ends."""
    grid = Grid(control.signals, control.stop, cuda.shared.array(1, u32))
    for sweep_number in range(control.first_sweep, control.end_sweep):
        data = steps.in_sweep(given, sweep_number)
        sums = sums_before(steps, control, sweep_number)
        partial_sums = sweep(steps, grid, layout, data, sums, sweep_number)
        if end_sweep(steps, grid, data, control, sweep_number, partial_sums):
            return


@device_function
def sums_before(steps: Steps, control: Control, sweep_number: int) -> Sums:
    return steps.load_sums(control.sums, (sweep_number + 3) % _SUM_ROWS * steps.sum_count)


@device_function
def end_sweep(
    steps: Steps,
    grid: Grid,
    data: FlatData,
    control: Control,
    sweep_number: int,
    partial_sums: Sums,
) -> bool:
    """Add up every thread's sums, wait for all, and return whether the launch is to end."""
    scratch = cuda.shared.array(WARP, np.float64)
    count = steps.sum_count
    this_row = (sweep_number + 4) % _SUM_ROWS
    next_row = (sweep_number + 5) % _SUM_ROWS
    for slot in range(count):
        block_total = block_sum(partial_sums[slot], scratch)
        if cuda.threadIdx.x == 0 and block_total != 0:
            cuda.atomic.add(control.sums, this_row * count + slot, block_total)
        if cuda.grid(1) == 0:
            control.sums[next_row * count + slot] = 0
    barrier(grid)
    if sweep_number > INITIAL_SWEEP:
        sums = sums_before(steps, control, sweep_number + 1)
        converged = steps.is_finished(data, sums)
        if cuda.grid(1) == 0:
            done = sweep_number - max(control.first_sweep, 0)
            control.report[_N_SWEEPS] = u32(done + 1)
            control.report[_CONVERGED] = converged
            for slot in range(count):
                control.report[_HISTORY + done * count + slot] = sums[slot]
        if converged:
            return True
    return must_stop(grid, sweep_number + 1)


@device_function
def buffer_offsets(steps: Steps, sweep_number: int, length: int) -> tuple[Integer, Integer]:
    """Where a sweep reads what vertices sent and where it writes, in buffers of `length` each."""
    if steps.buffers == 1:
        return u32(0), u32(0)
    return u32((sweep_number & 1) * length), u32((~sweep_number & 1) * length)
