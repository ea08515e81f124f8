"""Work-efficient levels: a block reads only the rows of the level's own vertices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function
from gpugraph.device import Array
from gpugraph.kernels.arrays import Rows, Searchable, Tally
from gpugraph.kernels.cuda.bc_queue import (
    UNSEEN,
    Queue,
    queue_unseen,
    settle,
)
from gpugraph.kernels.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    team_sum,
    warp_any,
)
from gpugraph.kernels.path_counts import COUNT_LIMIT

IN_FLIGHT = 4  # loads a thread starts before it waits: hides latency, costs registers
MOST_TEAM_BITS = 3  # larger teams would idle on the many short rows of a skewed graph
LONG_ROW_ROUNDS = 4  # a row that would keep its team longer than this goes to the whole warp


class Walk(NamedTuple):
    """The graph, and how to walk it."""

    outgoing: Rows
    incoming: Rows
    directed: bool
    team_bits: Any  # 2**team_bits lanes share a row


def walk_of(graph: Searchable) -> Walk:
    """Teams are just large enough to take an average row in one round."""
    lanes = max(round(graph.m / graph.n / IN_FLIGHT), 1)
    team_bits = min((lanes - 1).bit_length(), MOST_TEAM_BITS)
    return Walk(graph.outgoing, graph.incoming, graph.directed, u32(team_bits))


@device_function
def count_by_rows(walk: Walk, queue: Queue, tail: Array, above: Any, low: Any, high: Any) -> bool:
    """Count paths to the level [low, high) and queue the next. True if a count overflowed."""
    bits, overflowed = walk.team_bits, False
    slot = _first_slot(bits, low)
    while warp_any(slot < high):
        vertex = queue.order[slot] if slot < high else UNSEEN
        count = _pull(walk.outgoing, bits, queue, tail, vertex, above, low, True)
        if walk.directed:
            count = _pull(walk.incoming, bits, queue, tail, vertex, above, low, False)
        if slot < high and low > 0:
            queue.value[slot] = count
            overflowed |= count > COUNT_LIMIT
        slot = u32(slot + cuda.blockDim.x)
    return overflowed


@device_function
def depend_by_rows(
    walk: Walk, queue: Queue, tally: Tally, weight: float, low: Any, high: Any, below: Any
) -> None:
    slot = _first_slot(walk.team_bits, low)
    while warp_any(slot < high):
        vertex, count, targets = UNSEEN, 0.0, u32(0)
        if slot < high:  # loaded now, so that they arrive while the row is walked
            vertex, count = queue.order[slot], queue.value[slot]
            targets = tally.targets[vertex]
        owed = _pull(walk.outgoing, walk.team_bits, queue, queue.order, vertex, high, below, False)
        if slot < high:
            settle(queue, tally, weight, slot, vertex, count, targets, owed)
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _first_slot(bits: Any, low: Any) -> Any:
    """Slots are dealt to the block's teams in turn, so a narrow level still keeps them all busy."""
    team = u32(u32(cuda.threadIdx.x) >> bits)
    member = u32(cuda.threadIdx.x - u32(team << bits))
    return u32(low + team + member * u32(u32(cuda.blockDim.x) >> bits))


@device_function
def _pull(
    rows: Rows, bits: Any, queue: Queue, tail: Array, vertex: Any, low: Any, high: Any, grow: bool
) -> float:
    """The summed values of the neighbours placed in [low, high). With `grow`, queue the unseen.

    Each lane brings a vertex. A team walks its members' rows in turn, and the warp the long ones.
    """
    size, start, end = u32(u32(1) << bits), u32(0), u32(0)
    if vertex != UNSEEN:
        start, end = rows.start[vertex], rows.start[u32(vertex + 1)]
    is_long = u32(end - start) > u32(size * LONG_ROW_ROUNDS * IN_FLIGHT)
    member, total = u32(lane() & u32(size - 1)), 0.0
    turn, short_end = u32(0), start if is_long else end
    while warp_any(member >= turn and start < short_end):
        owner = u32(lane() - member + turn)
        edge, last = u32(from_lane(start, owner) + member), from_lane(short_end, owner)
        part = _pull_strided(rows.neighbour, edge, last, size, queue, tail, low, high, grow)
        part = team_sum(part, size)
        total = part if lane() == owner else total
        turn = u32(turn + 1)

    waiting = ballot(is_long)
    while waiting:
        owner = lowest_bit(waiting)
        waiting = u32(waiting & u32(waiting - 1))
        edge, last = u32(from_lane(start, owner) + lane()), from_lane(end, owner)
        part = _pull_strided(rows.neighbour, edge, last, u32(WARP), queue, tail, low, high, grow)
        part = team_sum(part, WARP)
        total = part if lane() == owner else total
    return total


@device_function
def _pull_strided(
    neighbours: Array,
    edge: Any,
    end: Any,
    stride: Any,
    queue: Queue,
    tail: Array,
    low: Any,
    high: Any,
    grow: bool,
) -> float:
    # Each step is its own loop, so that its loads overlap.
    neighbour, place = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, u32)
    value = cuda.local.array(IN_FLIGHT, np.float64)
    total = 0.0
    while edge < end:
        for k in range(IN_FLIGHT):
            neighbour[k] = neighbours[edge] if edge < end else UNSEEN
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            place[k] = queue.position[neighbour[k]] if neighbour[k] != UNSEEN else high
        for k in range(IN_FLIGHT):
            value[k] = queue.value[place[k]] if u32(place[k] - low) < u32(high - low) else 0.0
        if grow:
            queue_unseen(queue, tail, neighbour, place, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            total += value[k]
    return total
