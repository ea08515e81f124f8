"""Edge-parallel levels: a block scans every edge, and keeps those that leave the level."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.hash_table import UNSEEN
from gpugraph.kernels.centrality.cuda.queue import Queue, distance_in, queue_unseen, settle
from gpugraph.kernels.centrality.cuda.teams import Walk, Way, length_of
from gpugraph.kernels.centrality.cuda.work_efficient import Pull, is_pulled, place_of, pull_forward
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import Tally
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, from_lane, lane, team_sum, warp_any
from gpugraph.kernels.primitives.types import Flag
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

IN_FLIGHT = 6  # edges a thread starts before it waits: hides latency, costs registers


class Scan(NamedTuple):
    """What edge-parallel levels need besides. Only a search without them may use a table."""

    out_tails: Array
    in_tails: Array
    sums: Array  # a row for each block, by position; zero between levels
    wider_than: int


@device_function
def level_cost(scan: Scan, width: Any) -> tuple[Any, Any]:
    """Whether a level of `width` vertices is scanned, and how many items it then takes."""
    if scan is None:
        return False, u32(width)
    is_scanned = u32(width) > scan.wider_than
    return is_scanned, u32(len(scan.out_tails)) if is_scanned else u32(width)


@device_function
def count_by_edges(walk: Walk, scan: Scan, queue: Queue, low: Any, high: Any, grow: Flag) -> bool:
    if scan is None:
        return False
    sums = scan.sums[cuda.blockIdx.x]
    outward = pull_forward(walk, queue, u32(0) if walk.directed else low, grow)
    _scan(scan.out_tails, walk.outgoing, sums, outward, low, high)
    if walk.directed:
        _scan(scan.in_tails, walk.incoming, sums, pull_forward(walk, queue, low, False), low, high)
    cuda.syncthreads()
    slot, overflowed = u32(low + cuda.threadIdx.x), False
    while slot < high and low > 0:
        overflowed |= sums[slot] > COUNT_LIMIT
        queue.value[slot], sums[slot] = sums[slot], 0.0
        slot = u32(slot + cuda.blockDim.x)
    return overflowed


@device_function
def depend_by_edges(walk: Walk, scan: Scan, tally: Tally, pull: Pull, low: Any, high: Any) -> None:
    if scan is None:
        return
    queue, sums = pull.queue, scan.sums[cuda.blockIdx.x]
    if pull.low < pull.high:
        _scan(scan.out_tails, walk.outgoing, sums, pull, low, high)
    cuda.syncthreads()
    slot = u32(low + cuda.threadIdx.x)
    while slot < high:
        vertex, count = queue.order[slot], queue.value[slot]
        settle(queue, tally, pull.weight, slot, vertex, count, tally.targets[vertex], sums[slot])
        sums[slot] = 0.0
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _scan(tails: Array, way: Way, sums: Array, pull: Pull, low: Any, high: Any) -> None:
    """Over all edges from the level [low, high), add what is pulled to the tail's sum."""
    slot, head = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, u32)
    place, value = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, np.float64)
    queue, stride, last = pull.queue, u32(cuda.blockDim.x), u32(len(tails) - 1)
    edge = u32(cuda.threadIdx.x)
    while u32(edge - lane()) <= last:
        for k in range(IN_FLIGHT):
            slot[k] = queue.position[tails[min(u32(edge + k * stride), last)]]
        first, is_live = edge, False
        for k in range(IN_FLIGHT):
            head[k] = way.rows.indices[edge] if edge <= last and low <= slot[k] < high else UNSEEN
            is_live, edge = is_live | (low <= slot[k] < high), u32(edge + stride)
        if not warp_any(is_live):
            continue
        for k in range(IN_FLIGHT):
            at = min(u32(first + k * stride), last)
            own = distance_in(queue.distance, tails[at])
            other = distance_in(queue.distance, head[k])
            place[k] = place_of(pull, head[k], own, length_of(way.lengths, at, UNSEEN), other)
        for k in range(IN_FLIGHT):
            value[k] = queue.value[place[k]] if is_pulled(pull, place[k]) else 0.0
        if pull.grow:
            queue_unseen(queue, head, place, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            if pull.edges is not None and value[k]:
                share = pull.weight * queue.value[slot[k]]
                add_to(pull.edges, u32(first + k * stride), share * value[k])
            _add_by_warp(sums, slot[k], value[k])


@device_function
def _add_by_warp(sums: Array, slot: Any, value: float) -> None:
    if not warp_any(value != 0):
        return
    if not warp_any(slot != from_lane(slot, 0)):  # one hub's atomics would wait for each other
        value = team_sum(value, WARP)
        value = value if lane() == 0 else 0.0
    add_to(sums, slot, value)
