"""One block's weighted distances from its source, and each vertex's number of predecessors.

A vertex is pending if its distance has fallen since its edges were last relaxed. Each round relaxes
the nearest pending vertices, as in delta-stepping. How near is read off a sample of them, so there
is no bucket width to fit to the weights. Distances only fall, by atomic minima, and so end the same
in any order. Ties are judged afterwards, on the final distances.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.centrality.cuda.counters import (
    NEAR,
    PENDING,
    QUEUE_END,
    SWALLOWED_ENTRY,
    raise_counter,
    read_between_barriers,
    read_counter,
    reserve,
    write_counter,
)
from gpugraph.kernels.centrality.cuda.edge_parallel import EdgeScan, plan_level
from gpugraph.kernels.centrality.cuda.hash_table import UNSEEN, has_filled, slot_of, vertex_in
from gpugraph.kernels.centrality.cuda.queue import (
    UNREACHED,
    Queue,
    as_distance,
    distance_in,
    is_dense,
    is_full,
    mark_of,
    must_stop,
)
from gpugraph.kernels.centrality.cuda.teams import (
    IN_FLIGHT,
    Adjacency,
    KernelGraph,
    first_position,
    length_of,
    over_rows,
)
from gpugraph.kernels.centrality.cuda.work_efficient import is_tight
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_max, warp_any
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

# A round takes vertices up to the farthest of the nearest in each team of samples. Teams of 4, 8
# and 32 take about 40%, 20% and 3%. Taking more saves rounds, but passes on distances that later
# fall. So teams grow once vertices have been relaxed this many times each, on average.
SOME_REPEATS = 1.05
MANY_REPEATS = 1.5
FEW_PENDING = 64  # so few are all taken, or most threads would idle


class Round(NamedTuple):
    """What relaxing an edge needs."""

    queue: Queue
    cutoff: float
    pending_offset: Integer  # added to the PENDING counter, it gives an index in the next list


class Marking(NamedTuple):
    """What marking an edge needs."""

    queue: Queue
    tie_factor: float
    directed: bool


@device_function
def find_distances(
    graph: KernelGraph, scan: EdgeScan | None, queue: Queue, distance: Array, stop: Array
) -> bool:
    """Fill `distance`, and list the reached slots in `order`, unless the table fills.

    Returns False if told to stop. `distance` is the queue's own, passed for Numba to test. The
    counters only grow, which saves the barriers that resetting them would take.
    """
    if distance is None:
        return True
    if cuda.threadIdx.x == 0:
        source = queue.order[0]
        distance[source] = 1  # 0.0, and pending
        queue.pending[0] = source
    # The two halves of `queue.pending` take turns as this round's list, at `start`, and the next.
    half = u32(len(queue.values))
    near = queue.level_start  # which is free until the levels are found
    round_number = u32(0)
    start = u32(0)
    n_pending = u32(1)
    pending_before, near_before = u32(0), u32(0)  # the two counters, as the round began
    reached = read_between_barriers(QUEUE_END)
    while n_pending and not is_full(queue):
        is_scanned, work = plan_level(scan, n_pending)
        if must_stop(stop, round_number, work):
            return False
        task = Round(queue, graph.limits.cutoff, u32(half - start - pending_before))
        limit = UNREACHED
        if n_pending > FEW_PENDING and not is_scanned:
            limit = _sampled_limit(queue, start, n_pending, near_before, u32(reached - n_pending))
        _take_near(task, near, near_before, start, n_pending, limit)
        cuda.syncthreads()
        n_near = u32(read_counter(NEAR) - near_before)
        if is_scanned:
            _relax_all(scan, graph.outgoing, task)
        else:
            index = first_position(graph.team_bits, u32(0))
            while warp_any(index < n_near):
                slot = near[index] if index < n_near else UNSEEN
                _relax(graph.outgoing, graph.team_bits, vertex_in(queue.keys, slot), slot, task)
                index = u32(index + cuda.blockDim.x)
        cuda.syncthreads()
        n_pending = u32(read_counter(PENDING) - pending_before)
        reached = read_counter(QUEUE_END)
        cuda.syncthreads()
        round_number = u32(round_number + 1)
        start = u32(half - start)
        pending_before = u32(pending_before + n_pending)
        near_before = u32(near_before + n_near)
    return True


@device_function
def count_predecessors(graph: KernelGraph, queue: Queue, distance: Array) -> Integer:
    """Mark the tight edges, and make each vertex wait for its predecessors on them.

    Returns 0, with only the source left in the queue; or one more than a swallowed entry.
    """
    if distance is None:
        return u32(0)
    reached = read_between_barriers(QUEUE_END)
    all_slots = is_dense(queue, reached)
    index = u32(cuda.threadIdx.x)
    end = u32(len(distance)) if all_slots else reached
    while warp_any(index < end):
        slot = UNSEEN if index >= end else index if all_slots else queue.order[index]
        slot = UNSEEN if math.isnan(distance_in(distance, slot)) else slot
        task = Marking(queue, graph.limits.tie_factor, graph.directed)
        marks = _mark(graph.outgoing, graph.team_bits, vertex_in(queue.keys, slot), slot, task)
        if slot != UNSEEN:
            queue.marks[slot] = u32(marks)
        index = u32(index + cuda.blockDim.x)
    swallowed = read_between_barriers(SWALLOWED_ENTRY)
    if cuda.threadIdx.x == 0 and not swallowed:
        write_counter(QUEUE_END, 1)
    return swallowed


@device_function
def _sampled_limit(
    queue: Queue, start: Integer, n_pending: Integer, relaxations: Integer, n_done: Integer
) -> Integer:
    """The largest word of `Queue.distance` that is near, after `relaxations` of `n_done` vertices.

    Every warp takes the same sample, and so needs no barrier to agree.
    """
    sample = queue.pending[u32(start + u32(u64(n_pending) * u64(lane()) // u64(WARP)))]
    team_size = (
        4
        if relaxations <= SOME_REPEATS * n_done
        else 8
        if relaxations <= MANY_REPEATS * n_done
        else WARP
    )
    nearest = -team_max(-as_distance(queue.distance[sample]), team_size)
    return _as_pending(team_max(nearest, WARP))


@device_function
def _take_near(
    task: Round,
    near: Array,
    near_before: Integer,
    start: Integer,
    n_pending: Integer,
    limit: Integer,
) -> None:
    """Move the pending vertices up to `limit` to `near`, and the others to the next list."""
    queue = task.queue
    index = u32(cuda.threadIdx.x)
    while index < n_pending:
        slot = queue.pending[u32(start + index)]
        word = queue.distance[slot]
        if word <= limit:
            queue.distance[slot] = word ^ u64(1)  # clears the pending bit
            near[u32(reserve(NEAR, u32(1)) - near_before)] = slot
        else:
            _add_pending(task, slot)
        index = u32(index + cuda.blockDim.x)


@device_function
def _add_pending(task: Round, slot: Integer) -> None:
    task.queue.pending[u32(reserve(PENDING, u32(1)) + task.pending_offset)] = slot


@device_function
def _as_pending(distance: float) -> Integer:
    """The word of `Queue.distance` for a pending vertex. Words sort as their distances do."""
    return u64(np.float64(distance).view(u64) << u64(1) | u64(1))


@device_function
def _list_lowered(task: Round, slot: Integer, word_before: Integer) -> None:
    """List a vertex whose distance fell as pending and as reached, unless it is so already."""
    if not word_before & u64(1):
        _add_pending(task, slot)
    if word_before == UNREACHED:
        task.queue.order[reserve(QUEUE_END, u32(1))] = slot


@device_function
def _relax_strided(
    adjacency: Adjacency,
    edge: Integer,
    end: Integer,
    stride: Integer,
    tail_slot: Integer,
    task: Round,
) -> float:
    """Relax one lane's share of a row."""
    slots = cuda.local.array(IN_FLIGHT, u32)
    offer = cuda.local.array(IN_FLIGHT, u64)
    known = cuda.local.array(IN_FLIGHT, u64)
    queue = task.queue
    while edge < end and not has_filled(queue.keys):
        own = distance_in(queue.distance, tail_slot)
        for k in range(IN_FLIGHT):
            head = adjacency.rows.indices[edge] if edge < end else UNSEEN
            distance = own + length_of(adjacency.lengths, edge, end)
            slots[k] = head if distance <= task.cutoff else UNSEEN  # a vertex, so far
            offer[k] = _as_pending(distance)
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            slots[k] = slot_of(queue.keys, slots[k], True)
        for k in range(IN_FLIGHT):
            known[k] = u64(0) if slots[k] == UNSEEN else queue.distance[slots[k]]
        for k in range(IN_FLIGHT):
            if offer[k] < known[k]:
                known[k] = cuda.atomic.min(queue.distance, slots[k], offer[k])
        for k in range(IN_FLIGHT):
            if offer[k] < known[k]:
                _list_lowered(task, slots[k], known[k])
    return 0.0


@device_function
def _relax_all(scan: EdgeScan | None, adjacency: Adjacency, task: Round) -> None:
    """Relax every edge, as a round of Bellman and Ford's algorithm does."""
    if scan is None:
        return
    words = task.queue.distance
    edge = u32(cuda.threadIdx.x)
    while edge < len(scan.out_tails):
        distance = distance_in(words, scan.out_tails[edge]) + float(adjacency.lengths[edge])
        head = adjacency.rows.indices[edge]
        offer = _as_pending(distance)
        if distance <= task.cutoff and offer < words[head]:
            word_before = u64(cuda.atomic.min(words, head, offer))
            if offer < word_before:
                _list_lowered(task, head, word_before)
        edge = u32(edge + cuda.blockDim.x)


@device_function
def _mark_strided(
    adjacency: Adjacency,
    edge: Integer,
    end: Integer,
    stride: Integer,
    tail_slot: Integer,
    task: Marking,
) -> float:
    """Make the successors in one lane's share of a row wait for its tail. Returns the lane's marks.

    No two lanes of a team share a bit, so their marks can be summed.
    """
    slots = cuda.local.array(IN_FLIGHT, u32)
    lengths = cuda.local.array(IN_FLIGHT, np.float64)
    other = cuda.local.array(IN_FLIGHT, np.float64)
    queue, tie_factor, directed = task
    marks = u32(0)
    while edge < end:
        first = edge
        own = distance_in(queue.distance, tail_slot)
        for k in range(IN_FLIGHT):
            slots[k] = adjacency.rows.indices[edge] if edge < end else UNSEEN  # a vertex, so far
            lengths[k] = length_of(adjacency.lengths, edge, end)
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            slots[k] = slot_of(queue.keys, slots[k], False)
        for k in range(IN_FLIGHT):
            other[k] = distance_in(queue.distance, slots[k])
        for k in range(IN_FLIGHT):
            is_successor = is_tight(own, lengths[k], other[k], tie_factor)
            if is_successor or (not directed and is_tight(other[k], lengths[k], own, tie_factor)):
                marks = u32(marks | mark_of(first + k * stride))
            if is_successor:
                cuda.atomic.sub(queue.position, slots[k], u32(1))
                if is_tight(own, lengths[k], own, tie_factor):
                    raise_counter(SWALLOWED_ENTRY, first + k * stride + 1)
    return float(marks)


_relax = over_rows(_relax_strided, is_summed=False)
_mark = over_rows(_mark_strided, is_summed=True)
