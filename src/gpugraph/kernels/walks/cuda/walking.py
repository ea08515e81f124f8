"""Walks on a GPU: a thread takes each.

A warp collects a few steps in shared memory, and then writes each walk's together. Written singly,
they would leave the cache before their neighbours in memory had arrived.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy import int32 as i32
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.warp import WARP, lane
from gpugraph.kernels.walks import steps as rules
from gpugraph.kernels.walks.steps import END, Walker
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
STEPS = 16  # that are collected: more make fuller writes, but leave less cache for the rows
_PADDED_STEPS = STEPS + 1  # so that lanes use different banks

_rules = compiled(rules, device_function)


def walk(gpu: Gpu, walker: Walker, first_walk: int, walks: Array, steps: range) -> None:
    blocks = -(-len(walks) // THREADS)
    gpu.launch(_walk, blocks, THREADS, walker, first_walk, walks, steps.start, steps.stop)


@kernel(max_registers=64, max_threads=THREADS)
def _walk(walker: Walker, first_walk: int, walks: Array, first_step: int, end_step: int) -> None:
    collected = cuda.shared.array((THREADS, _PADDED_STEPS), i32)
    row, thread = u32(cuda.grid(1)), u32(cuda.threadIdx.x)
    stream = _rules.stream_of(walker, first_walk + row)
    current = walks[row, first_step - 1] if row < len(walks) else i32(END)
    previous = walks[row, first_step - 2] if row < len(walks) and first_step > 1 else i32(END)
    for first in range(first_step, end_step, STEPS):
        count = u32(min(end_step - first, STEPS))
        for k in range(count):
            following = i32(_rules.next_vertex(walker, stream, first + k, previous, current))
            previous, current = current, following
            collected[thread, k] = current
            cuda.syncwarp()
        for turn in range(STEPS):
            place = u32(turn * WARP + lane())
            shift, step = u32(u32(place // STEPS) - lane()), u32(place % STEPS)
            if step < count and u32(row + shift) < len(walks):
                walks[u32(row + shift), first + step] = collected[u32(thread + shift), step]
        cuda.syncwarp()
