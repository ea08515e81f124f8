"""What the three sweep kernels share: launching, and the loop over sweeps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import WARP, block_sum
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class Control(NamedTuple):
    first: int  # sweep; -1 only shows the first values to the neighbours, and to the sums
    end: int
    sums: Array  # three rows, by turns read, added to and cleared
    signals: Array  # the barrier's, then the number of sweeps once converged
    stop: Array


def runner(
    gpu: Gpu,
    steps: Steps,
    make_kernel: Callable[[Steps], Any],
    shape: tuple[int, int, int],
    *arguments: Any,
) -> Callable[[slice], int | None]:
    """A function that runs some sweeps, and says after how many in all the program converged.

    `shape` is the most blocks, the threads in each, and its bytes of shared memory.
    """
    sums, signals = gpu.xp.zeros(3 * steps.sum_count), gpu.xp.zeros(SIGNALS + 1, np.uint32)

    blocks, threads, shared_bytes = shape

    def run(sweeps: slice) -> int | None:
        control = Control(sweeps.start or -1, sweeps.stop, sums, signals, gpu.stop_flag)
        gpu.launch_cooperative(
            steps.kernel(make_kernel),
            blocks,
            threads,
            *arguments,
            control,
            shared_bytes=shared_bytes,
        )
        return int(gpu.download(signals)[SIGNALS]) or None

    return run


@device_function
def repeat(steps: Steps, sweep: Any, layout: Any, data: Any, control: Control) -> None:
    """Call `sweep`, which returns this thread's tally, until the program or the slice ends."""
    grid = Grid(control.signals, control.stop, cuda.shared.array(1, u32))
    scratch = cuda.shared.array(WARP, np.float64)
    count = steps.sum_count
    for number in range(control.first, control.end):
        read, add, clear = (number + 3) % 3, (number + 4) % 3, (number + 5) % 3
        sums = steps.load_sums(control.sums, read * count)
        tally = sweep(steps, grid, layout, data, sums, number)
        for slot in range(count):
            total = block_sum(tally[slot], scratch)
            if cuda.threadIdx.x == 0 and total != 0:
                cuda.atomic.add(control.sums, add * count + slot, total)
            if cuda.grid(1) == 0:
                control.sums[clear * count + slot] = 0
        barrier(grid)
        if number >= 0 and steps.is_finished(data, steps.load_sums(control.sums, add * count)):
            if cuda.grid(1) == 0:
                control.signals[SIGNALS] = number + 1
            return
        if must_stop(grid, number + 1):
            return


@device_function
def halves(steps: Steps, number: int, length: int) -> tuple[Any, Any]:
    """Where a sweep reads what vertices sent, and where it writes. The same if values are fresh."""
    if steps.halves == 1:
        return u32(0), u32(0)
    return u32((number & 1) * length), u32((~number & 1) * length)
