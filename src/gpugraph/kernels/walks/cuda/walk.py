"""Walks on a GPU: a thread takes each."""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy import int32 as i32
from numpy import uint32 as u32

from gpugraph.kernels.walks import steps as rules
from gpugraph.kernels.walks.steps import END, Walker
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

_rules = compiled(rules, device_function)


def walk(gpu: Gpu, walker: Walker, first_walk: int, walks: Array, steps: range) -> None:
    gpu.launch_1d(_walk, len(walks), walker, first_walk, walks, steps.start, steps.stop)


@kernel(max_registers=64)
def _walk(walker: Walker, first_walk: int, walks: Array, first_step: int, end_step: int) -> None:
    row = u32(min(cuda.grid(1), len(walks) - 1))
    is_walking = cuda.grid(1) < len(walks)
    stream = _rules.stream_of(walker, first_walk + row)
    previous = walks[row, first_step - 2] if first_step > 1 else i32(END)
    current = walks[row, first_step - 1]
    for step in range(first_step, end_step):
        if is_walking:
            following = i32(_rules.next_vertex(walker, stream, step, previous, current))
            previous, current = current, following
            walks[row, step] = current
        cuda.syncwarp()
