"""Work-efficient levels: a block reads only the rows of the level's own vertices."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality import path_counts
from gpugraph.kernels.centrality.cuda.hash_table import UNSEEN, cell_of, has_filled
from gpugraph.kernels.centrality.cuda.queue import (
    ALL_MARKS,
    Queue,
    distance_in,
    mark_of,
    marks_in,
    queue_unseen,
    settle,
    vertex_at,
)
from gpugraph.kernels.centrality.cuda.teams import (
    IN_FLIGHT,
    Walk,
    Way,
    first_slot,
    length_of,
    over_rows,
)
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import Tally
from gpugraph.kernels.primitives.cuda.warp import add_to, warp_any
from gpugraph.kernels.primitives.types import Flag
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

is_step = device_function(path_counts.is_step)


class Pull(NamedTuple):
    """Adding up the values of the neighbours on shortest paths that are placed in [low, high)."""

    queue: Queue
    stretch: float
    low: Any
    high: Any
    is_forward: bool  # then they are predecessors, and otherwise successors
    grow: Flag  # also queue the successors
    edges: Array  # where to credit each edge, or None
    weight: float


@device_function
def pull_forward(walk: Walk, queue: Queue, end: Any, grow: Flag) -> Pull:
    return Pull(queue, walk.rule.stretch, u32(0), u32(end), True, grow, None, 0.0)


@device_function
def pull_back(walk: Walk, queue: Queue, edges: Array, weight: float, low: Any, high: Any) -> Pull:
    return Pull(queue, walk.rule.stretch, u32(low), u32(high), False, False, edges, weight)


@device_function
def count_by_rows(walk: Walk, queue: Queue, low: Any, high: Any, count: bool, grow: Flag) -> bool:
    """Count paths to the level [low, high), and queue the next. True if a count overflowed."""
    bits, overflowed = walk.team_bits, False
    outward = pull_forward(walk, queue, low if count and not walk.directed else u32(0), grow)
    slot = first_slot(bits, low)
    while warp_any(slot < high):
        vertex = vertex_at(queue, slot, high)
        paths = _pull(walk.outgoing, bits, vertex, slot, outward)
        if count and walk.directed:
            paths = _pull(walk.incoming, bits, vertex, slot, pull_forward(walk, queue, low, False))
        if count and slot < high and low > 0:
            queue.value[slot] = paths
            overflowed |= paths > COUNT_LIMIT
        slot = u32(slot + cuda.blockDim.x)
    return overflowed


@device_function
def depend_by_rows(walk: Walk, tally: Tally, pull: Pull, low: Any, high: Any) -> None:
    queue, slot = pull.queue, first_slot(walk.team_bits, low)
    while warp_any(slot < high):
        vertex, count, targets = vertex_at(queue, slot, high), 0.0, u32(0)
        if slot < high:  # loaded now, so that they arrive while the row is walked
            count, targets = queue.value[slot], tally.targets[vertex]
        row = vertex if pull.low < pull.high else UNSEEN  # the last level has no successors
        owed = _pull(walk.outgoing, walk.team_bits, row, slot, pull)
        if slot < high:
            settle(queue, tally, pull.weight, slot, vertex, count, targets, owed)
        slot = u32(slot + cuda.blockDim.x)


@device_function
def place_of(pull: Pull, cell: Any, own: float, length: float, other: float) -> Any:
    """A neighbour's position; UNSEEN if it is to be claimed; `pull.high` if it does not matter.

    `own` and `other` are the distances of the row's vertex and of the neighbour.
    """
    if pull.queue.distance is None:
        return pull.high if cell == UNSEEN else pull.queue.position[cell]
    is_after = is_step(own, length, other, pull.stretch)
    matters = is_step(other, length, own, pull.stretch) if pull.is_forward else is_after
    place = pull.queue.position[cell] if matters else pull.high
    # A position reads as UNSEEN between the last claim and the queueing, so cap it.
    return UNSEEN if pull.grow and is_after else min(place, pull.high)


@device_function
def is_pulled(pull: Pull, place: Any) -> Any:
    return u32(place - pull.low) < u32(pull.high - pull.low)


@device_function
def _pull_strided(way: Way, edge: Any, end: Any, stride: Any, slot: Any, pull: Pull) -> float:
    # Each step is its own loop, so that its loads overlap.
    cell, place = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, u32)
    length, value = cuda.local.array(IN_FLIGHT, np.float64), cuda.local.array(IN_FLIGHT, np.float64)
    queue, total = pull.queue, 0.0
    while edge < end and not (pull.grow and has_filled(queue.keys)):
        first, own = edge, distance_in(queue.distance, queue.order[slot])
        share = pull.weight * queue.value[slot]
        marks = marks_in(queue.marks, queue.order[slot]) if way.is_marked else ALL_MARKS
        for k in range(IN_FLIGHT):
            cell[k] = way.rows.indices[edge] if edge < end else UNSEEN
            length[k], edge = length_of(way.lengths, edge, end), u32(edge + stride)
        for k in range(IN_FLIGHT):
            is_new = pull.grow and queue.distance is None
            is_marked = queue.marks is None or marks & mark_of(first + k * stride) != 0
            cell[k] = cell_of(queue.keys, cell[k] if is_marked else UNSEEN, is_new)
        for k in range(IN_FLIGHT):
            value[k] = distance_in(queue.distance, cell[k])
        for k in range(IN_FLIGHT):
            place[k] = place_of(pull, cell[k], own, length[k], value[k])
        for k in range(IN_FLIGHT):
            value[k] = queue.value[place[k]] if is_pulled(pull, place[k]) else 0.0
        if pull.grow:
            queue_unseen(queue, cell, place, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            add_to(pull.edges, u32(first + k * stride), share * value[k])
            total += value[k]
    return total


_pull = over_rows(_pull_strided, is_summed=True)
