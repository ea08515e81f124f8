"""Counts and dependencies in wide numbers, for a block whose search overflowed float64.

Only very deep graphs get here, and their rows are short, so each thread takes a whole row.
"""

from __future__ import annotations

import math
from typing import Any

from numpy import uint32 as u32

from gpugraph.kernels.centrality import path_counts
from gpugraph.kernels.centrality.cuda.queue import Queue, credit_vertex, distance_in, must_stop
from gpugraph.kernels.centrality.cuda.teams import Walk, Way, length_of
from gpugraph.kernels.centrality.cuda.work_efficient import (
    Pull,
    is_pulled,
    place_of,
    pull_back,
    pull_forward,
)
from gpugraph.kernels.centrality.path_counts import ZERO_EXPONENT
from gpugraph.kernels.centrality.types import Tally
from gpugraph.kernels.primitives.cuda.warp import add_to
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

_add_wide = device_function(path_counts.add_wide)


@device_function
def depend_widely(
    walk: Walk, queue: Queue, exponent: Array, tally: Tally, weight: float, depth: int, stop: Array
) -> bool:
    """Given the levels, in a queue without a table. False if told to stop."""
    reached = queue.level_start[depth + 1]
    if cuda.threadIdx.x == 0:
        queue.value[0], exponent[0] = 1.0, 0
    for level in range(1, depth + 1):
        cuda.syncthreads()
        low, high = queue.level_start[level], queue.level_start[level + 1]
        if must_stop(stop, level, u32(high - low)):
            return False
        for slot in range(low + cuda.threadIdx.x, high, cuda.blockDim.x):
            pull = pull_forward(walk, queue, low, False)
            queue.value[slot], exponent[slot] = _pull(walk.incoming, pull, exponent, slot)

    for level in range(depth, -1, -1):
        cuda.syncthreads()
        low, high = queue.level_start[level], queue.level_start[level + 1]
        if must_stop(stop, level, u32(high - low)):
            return False
        for slot in range(low + cuda.threadIdx.x, high, cuda.blockDim.x):
            vertex, count, scale = queue.order[slot], queue.value[slot], exponent[slot]
            back = pull_back(walk, queue, tally.edges, weight, high, reached)
            owed, owed_scale = _pull(walk.outgoing, back, exponent, slot)
            credit_vertex(tally, weight, slot, vertex, math.ldexp(count * owed, scale + owed_scale))
            own = tally.targets[vertex] / count
            queue.value[slot], exponent[slot] = _add_wide(owed, owed_scale, own, -scale)
    return True


@device_function
def _pull(way: Way, pull: Pull, exponent: Array, slot: Any) -> tuple[float, int]:
    queue, total, scale = pull.queue, 0.0, ZERO_EXPONENT
    vertex = queue.order[slot]
    own, end = distance_in(queue.distance, vertex), way.rows.indptr[vertex + 1]
    for edge in range(way.rows.indptr[vertex], end):
        other, length = way.rows.indices[edge], length_of(way.lengths, edge, end)
        place = place_of(pull, other, own, length, distance_in(queue.distance, other))
        if is_pulled(pull, place):
            value, power = queue.value[place], exponent[place]
            total, scale = _add_wide(total, scale, value, power)
            if pull.edges is not None:
                flow = math.ldexp(queue.value[slot] * value, exponent[slot] + power)
                add_to(pull.edges, edge, pull.weight * flow)
    return total, scale
