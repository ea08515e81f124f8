"""Work-efficient levels: a block reads only the rows of the level's own vertices.

A level is a range [low, high) of the queue's positions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.kernel_graph import KernelGraph
from gpugraph.kernels.centrality.cuda.queue import (
    ALL_MARKS,
    Queue,
    enqueue_unseen,
    finish_vertex,
    keeps_fewest_zeros,
    mark_of,
    marks_in,
    vertex_at,
)
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import BetweennessSums
from gpugraph.kernels.distances.cuda.hash_table import UNSEEN, has_filled, slot_of
from gpugraph.kernels.distances.cuda.labels import distance_in
from gpugraph.kernels.distances.cuda.nearest_first import is_tight
from gpugraph.kernels.distances.cuda.teams import (
    IN_FLIGHT,
    Adjacency,
    first_position,
    length_of,
    over_rows,
)
from gpugraph.kernels.primitives.cuda.warp import add_to, warp_any
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


class Pull(NamedTuple):
    """Which neighbours' values a vertex adds up: those on shortest paths, queued in [low, high)."""

    queue: Queue
    tie_factor: float
    low: Integer
    high: Integer
    is_forward: bool  # then they are its predecessors, and otherwise its successors
    expand: Flag  # whether it also queues its successors
    edge_scores: Array  # where to credit each edge, or None
    weight: float  # the source's
    is_marked: bool  # whether the rows are the outgoing ones, which `Queue.marks` is about


@device_function
def forward_pull(
    graph: KernelGraph, queue: Queue, end: Integer, expand: Flag, is_outgoing: bool
) -> Pull:
    """A pull of path counts from the predecessors before position `end`."""
    tie_factor = graph.limits.tie_factor
    return Pull(queue, tie_factor, u32(0), u32(end), True, expand, None, 0.0, is_outgoing)


@device_function
def backward_pull(
    graph: KernelGraph, queue: Queue, edge_scores: Array, weight: float, low: Integer, high: Integer
) -> Pull:
    """A pull of coefficients from the successors in [low, high)."""
    tie_factor = graph.limits.tie_factor
    return Pull(queue, tie_factor, u32(low), u32(high), False, False, edge_scores, weight, True)


@device_function
def forward_by_rows(
    graph: KernelGraph, queue: Queue, low: Integer, high: Integer, count_paths: bool, expand: Flag
) -> bool:
    """Count the paths to a level and queue the next, each if asked. True if a count overflowed."""
    team_bits = graph.team_bits
    overflowed = False
    # In an undirected graph, one visit to a row does both.
    end = low if count_paths and not graph.directed else u32(0)
    outward = forward_pull(graph, queue, end, expand, True)
    position = first_position(team_bits, low)
    while warp_any(position < high):
        vertex = vertex_at(queue, position, high)
        path_count = _pull(graph.outgoing, team_bits, vertex, position, outward)
        if count_paths and graph.directed:
            inward = forward_pull(graph, queue, low, False, False)
            path_count = _pull(graph.incoming, team_bits, vertex, position, inward)
        if count_paths and position < high and low > 0:
            queue.values[position] = path_count
            overflowed |= path_count > COUNT_LIMIT
        position = u32(position + cuda.blockDim.x)
    return overflowed


@device_function
def backward_by_rows(
    graph: KernelGraph, sums: BetweennessSums, pull: Pull, low: Integer, high: Integer
) -> None:
    """Credit a level's vertices or edges, and replace its path counts by coefficients."""
    queue = pull.queue
    position = first_position(graph.team_bits, low)
    while warp_any(position < high):
        vertex = vertex_at(queue, position, high)
        path_count, targets = 0.0, 0.0
        if position < high:  # loaded first, so that they arrive while the row is walked
            path_count, targets = queue.values[position], sums.targets[vertex]
        row = vertex if pull.low < pull.high else UNSEEN  # the last level has no successors
        coefficient_sum = _pull(graph.outgoing, graph.team_bits, row, position, pull)
        if position < high:
            finish_vertex(
                queue, sums, pull.weight, position, vertex, path_count, targets, coefficient_sum
            )
        position = u32(position + cuda.blockDim.x)


@device_function
def position_of(
    pull: Pull, own_slot: Integer, slot: Integer, own: float, length: float, other: float
) -> Integer:
    """A neighbour's position; UNSEEN if it is to be claimed; `pull.high` if it does not matter.

    `own` and `other` are the distances of the row's vertex and of the neighbour.
    """
    if pull.queue.distance is None:
        return pull.high if slot == UNSEEN else pull.queue.position[slot]
    zeros = pull.queue.zeros
    is_successor = is_tight(own, length, other, pull.tie_factor)
    matters = is_successor = is_successor and keeps_fewest_zeros(zeros, own_slot, length, slot)
    if pull.is_forward:
        matters = is_tight(other, length, own, pull.tie_factor)
        matters = matters and keeps_fewest_zeros(zeros, slot, length, own_slot)
    position = pull.queue.position[slot] if matters else pull.high
    # A position reads as UNSEEN between the last claim and the queueing, so cap it.
    return UNSEEN if pull.expand and is_successor else min(position, pull.high)


@device_function
def is_pulled(pull: Pull, position: Integer) -> Flag:
    """Whether pull.low <= position < pull.high, by one comparison."""
    return u32(position - pull.low) < u32(pull.high - pull.low)


@device_function
def _pull_strided(
    adjacency: Adjacency,
    edge: Integer,
    end: Integer,
    stride: Integer,
    position: Integer,
    pull: Pull,
) -> float:
    """One lane's part of the sum that the vertex at `position` pulls from its row."""
    slots = cuda.local.array(IN_FLIGHT, u32)
    positions = cuda.local.array(IN_FLIGHT, u32)
    lengths = cuda.local.array(IN_FLIGHT, np.float64)
    loaded = cuda.local.array(IN_FLIGHT, np.float64)  # the neighbours' distances, then their values
    queue = pull.queue
    total = 0.0
    while edge < end and not (pull.expand and has_filled(queue.keys)):
        first = edge
        own_slot = queue.order[position]
        own = distance_in(queue.distance, own_slot)
        weighted_count = pull.weight * queue.values[position]
        marks = marks_in(queue.marks, own_slot) if pull.is_marked else ALL_MARKS
        # Each step is its own loop, so that its loads overlap.
        for k in range(IN_FLIGHT):
            slots[k] = adjacency.rows.indices[edge] if edge < end else UNSEEN  # a vertex, so far
            lengths[k] = length_of(adjacency.lengths, edge, end)
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            insert = pull.expand and queue.distance is None
            is_marked = queue.marks is None or marks & mark_of(first + k * stride) != 0
            slots[k] = slot_of(queue.keys, slots[k] if is_marked else UNSEEN, insert)
        for k in range(IN_FLIGHT):
            loaded[k] = distance_in(queue.distance, slots[k])
        for k in range(IN_FLIGHT):
            positions[k] = position_of(pull, own_slot, slots[k], own, lengths[k], loaded[k])
        for k in range(IN_FLIGHT):
            loaded[k] = queue.values[positions[k]] if is_pulled(pull, positions[k]) else 0.0
        if pull.expand:
            enqueue_unseen(queue, slots, positions, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            add_to(pull.edge_scores, u32(first + k * stride), weighted_count * loaded[k])
            total += loaded[k]
    return total


_pull = over_rows(_pull_strided, is_summed=True)
