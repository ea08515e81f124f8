"""Edge-parallel levels: a block scans every edge, and keeps those that leave the level.

A search that never scans has None for its `EdgeScan`, and the compiler drops this code. One that
may scan has no hash table, so here a slot is a vertex.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.kernel_graph import KernelGraph
from gpugraph.kernels.centrality.cuda.queue import Queue, enqueue_unseen, finish_vertex
from gpugraph.kernels.centrality.cuda.work_efficient import (
    Pull,
    forward_pull,
    is_pulled,
    position_of,
)
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import BetweennessSums
from gpugraph.kernels.distances.cuda.hash_table import UNSEEN
from gpugraph.kernels.distances.cuda.labels import distance_in
from gpugraph.kernels.distances.cuda.teams import Adjacency, length_of
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, from_lane, lane, team_sum, warp_any
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

IN_FLIGHT = 6  # edges a thread starts before it waits: hides latency, costs registers


class EdgeScan(NamedTuple):
    """What edge-parallel levels need besides the graph and the queue."""

    out_tails: Array  # the row of every outgoing entry
    in_tails: Array
    pulled: Array  # by block and position: the sum that a vertex has pulled; zero between levels
    wider_than: int  # a level with more vertices is scanned


@device_function
def forward_by_edges(
    graph: KernelGraph,
    scan: EdgeScan | None,
    queue: Queue,
    low: Integer,
    high: Integer,
    expand: Flag,
) -> bool:
    """Do what `forward_by_rows` does, by scanning. It always counts paths."""
    if scan is None:
        return False
    pulled = scan.pulled[cuda.blockIdx.x]
    outward = forward_pull(graph, queue, u32(0) if graph.directed else low, expand, True)
    _scan_edges(scan.out_tails, graph.outgoing, pulled, outward, low, high)
    if graph.directed:
        inward = forward_pull(graph, queue, low, False, False)
        _scan_edges(scan.in_tails, graph.incoming, pulled, inward, low, high)
    cuda.syncthreads()
    position = u32(low + cuda.threadIdx.x)
    overflowed = False
    while position < high and low > 0:
        overflowed |= pulled[position] > COUNT_LIMIT
        queue.values[position] = pulled[position]
        pulled[position] = 0.0
        position = u32(position + cuda.blockDim.x)
    return overflowed


@device_function
def backward_by_edges(
    graph: KernelGraph,
    scan: EdgeScan | None,
    sums: BetweennessSums,
    pull: Pull,
    low: Integer,
    high: Integer,
) -> None:
    """Do what `backward_by_rows` does, by scanning."""
    if scan is None:
        return
    queue = pull.queue
    pulled = scan.pulled[cuda.blockIdx.x]
    if pull.low < pull.high:  # the last level has no successors
        _scan_edges(scan.out_tails, graph.outgoing, pulled, pull, low, high)
    cuda.syncthreads()
    position = u32(low + cuda.threadIdx.x)
    while position < high:
        vertex = queue.order[position]
        path_count = queue.values[position]
        targets = sums.targets[vertex]
        finish_vertex(
            queue, sums, pull.weight, position, vertex, path_count, targets, pulled[position]
        )
        pulled[position] = 0.0
        position = u32(position + cuda.blockDim.x)


@device_function
def _scan_edges(
    tails: Array, adjacency: Adjacency, pulled: Array, pull: Pull, low: Integer, high: Integer
) -> None:
    """For each edge whose tail is in the level [low, high), add the head's value to `pulled`."""
    tail_positions = cuda.local.array(IN_FLIGHT, u32)
    heads = cuda.local.array(IN_FLIGHT, u32)
    head_positions = cuda.local.array(IN_FLIGHT, u32)
    values = cuda.local.array(IN_FLIGHT, np.float64)
    queue = pull.queue
    stride = u32(cuda.blockDim.x)
    last = u32(len(tails) - 1)
    edge = u32(cuda.threadIdx.x)
    while u32(edge - lane()) <= last:
        for k in range(IN_FLIGHT):
            tail_positions[k] = queue.position[tails[min(u32(edge + k * stride), last)]]
        first = edge
        any_in_level = False
        for k in range(IN_FLIGHT):
            heads[k] = (
                adjacency.rows.indices[edge]
                if edge <= last and low <= tail_positions[k] < high
                else UNSEEN
            )
            any_in_level = any_in_level | (low <= tail_positions[k] < high)
            edge = u32(edge + stride)
        if not warp_any(any_in_level):
            continue
        for k in range(IN_FLIGHT):
            entry = min(u32(first + k * stride), last)
            own = distance_in(queue.distance, tails[entry])
            other = distance_in(queue.distance, heads[k])
            length = length_of(adjacency.lengths, entry, UNSEEN)
            head_positions[k] = position_of(pull, tails[entry], heads[k], own, length, other)
        for k in range(IN_FLIGHT):
            values[k] = (
                queue.values[head_positions[k]] if is_pulled(pull, head_positions[k]) else 0.0
            )
        if pull.expand:
            enqueue_unseen(queue, heads, head_positions, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            if pull.edge_scores is not None and values[k]:
                weighted_count = pull.weight * queue.values[tail_positions[k]]
                add_to(pull.edge_scores, u32(first + k * stride), weighted_count * values[k])
            _add_by_warp(pulled, tail_positions[k], values[k])


@device_function
def _add_by_warp(pulled: Array, position: Integer, value: float) -> None:
    """Add each lane's value at its position; with one atomic, if all lanes have the same one."""
    if not warp_any(value != 0):
        return
    if not warp_any(position != from_lane(position, 0)):  # a hub's atomics wait for each other
        value = team_sum(value, WARP)
        value = value if lane() == 0 else 0.0
    add_to(pulled, position, value)
