"""One block's weighted distances from its source, and who waits for whom on the shortest paths.

Each round passes on the distances of the nearest pending vertices. How near is read off a sample
of them, so there is no bucket width to fit to the weights. Distances only fall, by atomic minima,
and so end the same in any order. Ties are judged afterwards, on the final distances.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.centrality.cuda.counters import (
    FAULT,
    NEAR,
    PENDING,
    TAIL,
    raise_to,
    read,
    read_together,
    reserve,
    write,
)
from gpugraph.kernels.centrality.cuda.edge_parallel import Scan, level_cost
from gpugraph.kernels.centrality.cuda.hash_table import UNSEEN, cell_of, has_filled, vertex_in
from gpugraph.kernels.centrality.cuda.queue import (
    UNREACHED,
    Queue,
    as_distance,
    distance_in,
    is_crowded,
    is_full,
    mark_of,
    must_stop,
)
from gpugraph.kernels.centrality.cuda.teams import (
    IN_FLIGHT,
    Walk,
    Way,
    first_slot,
    length_of,
    over_rows,
)
from gpugraph.kernels.centrality.cuda.work_efficient import is_step
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_max, warp_any
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

# A round takes vertices up to the farthest of the nearest in each team of samples. Teams of 4, 8
# and 32 take about 40%, 20% and 3%. Taking more saves rounds, but passes on distances that later
# fall. So teams grow once vertices have been passed on this many times each, on average.
SOME_REPEATS, MANY_REPEATS = 1.05, 1.5
FEW_PENDING = 64  # so few are all taken, or most threads would idle


class Round(NamedTuple):
    queue: Queue
    cutoff: float
    shift: Any  # from the PENDING counter to a place in the list for the next round


@device_function
def find_distances(walk: Walk, scan: Any, queue: Queue, distance: Array, stop: Array) -> bool:
    """List the reached cells in `order`, unless the table fills. False if told to stop.

    Counters only grow, which saves the barriers that resetting them would take.
    """
    if distance is None:
        return True
    if cuda.threadIdx.x == 0:
        distance[queue.order[0]], queue.pending[0] = 1, queue.order[0]
    half, near = u32(len(queue.value)), queue.level_start
    rounds, start, count, listed, passed = u32(0), u32(0), u32(1), u32(0), u32(0)
    reached = read_together(TAIL)
    while count and not is_full(queue):
        by_edges, cost = level_cost(scan, count)
        if must_stop(stop, rounds, cost):
            return False
        task = Round(queue, walk.rule.cutoff, u32(half - start - listed))
        limit = UNREACHED
        if count > FEW_PENDING and not by_edges:
            limit = _sampled_limit(queue, start, count, passed, u32(reached - count))
        _take_near(task, near, passed, start, count, limit)
        cuda.syncthreads()
        taken = u32(read(NEAR) - passed)
        if by_edges:
            _relax_all(scan, walk.outgoing, task)
        else:
            slot = first_slot(walk.team_bits, u32(0))
            while warp_any(slot < taken):
                cell = near[slot] if slot < taken else UNSEEN
                _relax(walk.outgoing, walk.team_bits, vertex_in(queue.keys, cell), cell, task)
                slot = u32(slot + cuda.blockDim.x)
        cuda.syncthreads()
        count, reached = u32(read(PENDING) - listed), read(TAIL)
        cuda.syncthreads()
        rounds, start = u32(rounds + 1), u32(half - start)
        listed, passed = u32(listed + count), u32(passed + taken)
    return True


@device_function
def count_predecessors(walk: Walk, queue: Queue, distance: Array) -> Any:
    """Then only the source is listed, and the result is 0; or it is a swallowed entry, plus 1."""
    if distance is None:
        return u32(0)
    reached = read_together(TAIL)
    everything = is_crowded(queue, reached)
    slot, end = u32(cuda.threadIdx.x), u32(len(distance)) if everything else reached
    while warp_any(slot < end):
        cell = UNSEEN if slot >= end else slot if everything else queue.order[slot]
        cell = UNSEEN if math.isnan(distance_in(distance, cell)) else cell
        task = queue, walk.rule.stretch, walk.directed
        marks = _mark(walk.outgoing, walk.team_bits, vertex_in(queue.keys, cell), cell, task)
        if cell != UNSEEN:
            queue.marks[cell] = u32(marks)
        slot = u32(slot + cuda.blockDim.x)
    fault = read_together(FAULT)
    if cuda.threadIdx.x == 0 and not fault:
        write(TAIL, 1)
    return fault


@device_function
def _sampled_limit(queue: Queue, start: Any, count: Any, passed: Any, done: Any) -> Any:
    """Every warp takes the same sample, and so needs no barrier to agree."""
    sample = queue.pending[u32(start + u32(u64(count) * u64(lane()) // u64(WARP)))]
    team = 4 if passed <= SOME_REPEATS * done else 8 if passed <= MANY_REPEATS * done else WARP
    nearest = -team_max(-as_distance(queue.distance[sample]), team)
    return _as_pending(team_max(nearest, WARP))


@device_function
def _take_near(task: Round, near: Array, passed: Any, start: Any, count: Any, limit: Any) -> None:
    queue, slot = task.queue, u32(cuda.threadIdx.x)
    while slot < count:
        cell = queue.pending[u32(start + slot)]
        word = queue.distance[cell]
        if word <= limit:
            queue.distance[cell] = word ^ u64(1)
            near[u32(reserve(NEAR, u32(1)) - passed)] = cell
        else:
            _keep(task, cell)
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _keep(task: Round, cell: Any) -> None:
    task.queue.pending[u32(reserve(PENDING, u32(1)) + task.shift)] = cell


@device_function
def _as_pending(distance: float) -> Any:
    return u64(np.float64(distance).view(u64) << u64(1) | u64(1))


@device_function
def _lowered(task: Round, cell: Any, before: Any) -> None:
    if not before & u64(1):
        _keep(task, cell)
    if before == UNREACHED:
        task.queue.order[reserve(TAIL, u32(1))] = cell


@device_function
def _relax_strided(way: Way, edge: Any, end: Any, stride: Any, tail: Any, task: Round) -> float:
    cell = cuda.local.array(IN_FLIGHT, u32)
    offer, known = cuda.local.array(IN_FLIGHT, u64), cuda.local.array(IN_FLIGHT, u64)
    queue = task.queue
    while edge < end and not has_filled(queue.keys):
        own = distance_in(queue.distance, tail)
        for k in range(IN_FLIGHT):
            head = way.rows.indices[edge] if edge < end else UNSEEN
            length = own + length_of(way.lengths, edge, end)
            cell[k], offer[k] = head if length <= task.cutoff else UNSEEN, _as_pending(length)
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            cell[k] = cell_of(queue.keys, cell[k], True)
        for k in range(IN_FLIGHT):
            known[k] = u64(0) if cell[k] == UNSEEN else queue.distance[cell[k]]
        for k in range(IN_FLIGHT):
            if offer[k] < known[k]:
                known[k] = cuda.atomic.min(queue.distance, cell[k], offer[k])
        for k in range(IN_FLIGHT):
            if offer[k] < known[k]:
                _lowered(task, cell[k], known[k])
    return 0.0


@device_function
def _relax_all(scan: Scan, way: Way, task: Round) -> None:
    """A round of Bellman and Ford's algorithm."""
    if scan is None:
        return
    distance, edge = task.queue.distance, u32(cuda.threadIdx.x)
    while edge < len(scan.out_tails):
        length = distance_in(distance, scan.out_tails[edge]) + float(way.lengths[edge])
        head, offer = way.rows.indices[edge], _as_pending(length)
        if length <= task.cutoff and offer < distance[head]:
            before = u64(cuda.atomic.min(distance, head, offer))
            if offer < before:
                _lowered(task, head, before)
        edge = u32(edge + cuda.blockDim.x)


@device_function
def _mark_strided(way: Way, edge: Any, end: Any, stride: Any, tail: Any, task: Any) -> float:
    """Returns this lane's marks. No two lanes of a team share a bit, so they can be summed."""
    cell = cuda.local.array(IN_FLIGHT, u32)
    length, other = cuda.local.array(IN_FLIGHT, np.float64), cuda.local.array(IN_FLIGHT, np.float64)
    queue, stretch, directed = task
    marks = u32(0)
    while edge < end:
        first, own = edge, distance_in(queue.distance, tail)
        for k in range(IN_FLIGHT):
            cell[k] = way.rows.indices[edge] if edge < end else UNSEEN
            length[k], edge = length_of(way.lengths, edge, end), u32(edge + stride)
        for k in range(IN_FLIGHT):
            cell[k] = cell_of(queue.keys, cell[k], False)
        for k in range(IN_FLIGHT):
            other[k] = distance_in(queue.distance, cell[k])
        for k in range(IN_FLIGHT):
            is_after = is_step(own, length[k], other[k], stretch)
            if is_after or (not directed and is_step(other[k], length[k], own, stretch)):
                marks = u32(marks | mark_of(first + k * stride))
            if is_after:
                cuda.atomic.sub(queue.position, cell[k], u32(1))
                if is_step(own, length[k], own, stretch):
                    raise_to(FAULT, first + k * stride + 1)
    return float(marks)


_relax = over_rows(_relax_strided, is_summed=False)
_mark = over_rows(_mark_strided, is_summed=True)
