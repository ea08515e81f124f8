"""Edge-parallel levels: a block scans every edge, and keeps those that leave the level."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function
from gpugraph.device import Array
from gpugraph.kernels.arrays import Tally
from gpugraph.kernels.cuda.bc_by_rows import Walk
from gpugraph.kernels.cuda.bc_queue import (
    UNSEEN,
    Queue,
    queue_unseen,
    settle,
)
from gpugraph.kernels.cuda.warp import (
    WARP,
    from_lane,
    lane,
    team_sum,
    warp_any,
)
from gpugraph.kernels.path_counts import COUNT_LIMIT

IN_FLIGHT = 6  # edges a thread starts before it waits: hides latency, costs registers


class Scan(NamedTuple):
    """What edge-parallel levels need besides."""

    out_tails: Array
    in_tails: Array
    sums: Array  # by position; zero between levels
    wider_than: int


@device_function
def count_by_edges(
    walk: Walk, scan: Scan, queue: Queue, tail: Array, above: Any, low: Any, high: Any
) -> bool:
    heads, sums = walk.outgoing.neighbour, scan.sums
    pull_from = low if walk.directed else above  # out-neighbours are not predecessors
    _scan(scan.out_tails, heads, sums, queue, tail, low, high, pull_from, low, True)
    if walk.directed:
        heads = walk.incoming.neighbour
        _scan(scan.in_tails, heads, sums, queue, tail, low, high, above, low, False)
    cuda.syncthreads()
    slot, overflowed = u32(low + cuda.threadIdx.x), False
    while slot < high and low > 0:
        overflowed |= sums[slot] > COUNT_LIMIT
        queue.value[slot], sums[slot] = sums[slot], 0.0
        slot = u32(slot + cuda.blockDim.x)
    return overflowed


@device_function
def depend_by_edges(
    walk: Walk,
    scan: Scan,
    queue: Queue,
    tally: Tally,
    weight: float,
    low: Any,
    high: Any,
    below: Any,
) -> None:
    heads, sums = walk.outgoing.neighbour, scan.sums
    if high < below:
        _scan(scan.out_tails, heads, sums, queue, queue.order, low, high, high, below, False)
    cuda.syncthreads()
    slot = u32(low + cuda.threadIdx.x)
    while slot < high:
        vertex, count = queue.order[slot], queue.value[slot]
        settle(queue, tally, weight, slot, vertex, count, tally.targets[vertex], sums[slot])
        sums[slot] = 0.0
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _scan(
    tails: Array,
    heads: Array,
    sums: Array,
    queue: Queue,
    tail: Array,
    low: Any,
    high: Any,
    head_low: Any,
    head_high: Any,
    grow: bool,
) -> None:
    """Over all edges from [low, high) to [head_low, head_high), add the head's value to `sums`."""
    slot, head = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, u32)
    place = cuda.local.array(IN_FLIGHT, u32)
    value = cuda.local.array(IN_FLIGHT, np.float64)
    edge, stride, last = u32(cuda.threadIdx.x), u32(cuda.blockDim.x), u32(len(tails) - 1)
    while u32(edge - lane()) <= last:
        for k in range(IN_FLIGHT):
            slot[k] = queue.position[tails[min(u32(edge + k * stride), last)]]
        is_live = False
        for k in range(IN_FLIGHT):
            head[k] = heads[edge] if edge <= last and low <= slot[k] < high else UNSEEN
            is_live, edge = is_live | (low <= slot[k] < high), u32(edge + stride)
        if not warp_any(is_live):
            continue
        for k in range(IN_FLIGHT):
            place[k] = queue.position[head[k]] if head[k] != UNSEEN else head_high
        for k in range(IN_FLIGHT):
            value[k] = queue.value[place[k]] if head_low <= place[k] < head_high else 0.0
        if grow:
            queue_unseen(queue, tail, head, place, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            _add_by_warp(sums, slot[k], value[k])


@device_function
def _add_by_warp(sums: Array, slot: Any, value: float) -> None:
    if not warp_any(value != 0):
        return
    if not warp_any(slot != from_lane(slot, 0)):  # one hub's atomics would wait for each other
        value = team_sum(value, WARP)
        value = value if lane() == 0 else 0.0
    if value:
        cuda.atomic.add(sums, slot, value)
