"""Walks on the CPU. A thread steps several in turn, so that their cache misses overlap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpugraph.kernels.walks import steps as rules
from gpugraph.kernels.walks.steps import END, Walker
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

TILE = 32  # walks that are stepped in turn; more would push each other's rows out of the cache
STEP_COST = 8  # edge visits that take as long as a step

_rules = compiled(rules, uncounted)


def walk(device: Device, walker: Walker, first_walk: int, walks: Array, steps: range) -> None:
    threads = min(cores.threads_for(STEP_COST * len(walks) * len(steps)), len(walks))
    _walk(threads, walker, first_walk, walks, steps.start, steps.stop)


@parallel
def _walk(
    thread: Thread, walker: Walker, first_walk: int, walks: Array, first_step: int, end_step: int
) -> None:
    end = len(walks) * (thread.number + 1) // thread.total
    for tile in range(len(walks) * thread.number // thread.total, end, TILE):
        for step in range(first_step, end_step):
            for row in range(tile, min(tile + TILE, end)):
                stream = _rules.stream_of(walker, first_walk + row)
                previous = walks[row, step - 2] if step > 1 else END
                current = walks[row, step - 1]
                walks[row, step] = _rules.next_vertex(walker, stream, step, previous, current)
