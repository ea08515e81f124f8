"""The forward pass: list the vertices by distance, each with its successors on shortest paths.

The inner loops write unconditionally and advance a cursor by a comparison, since a branch on a
neighbour's distance is mispredicted too often. Arrays that a search does not need are None, and the
compiler drops the code for them.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT, FIRST_COUNT
from gpugraph.kernels.centrality.types import OVERFLOWED, SWALLOWED, PathLimits
from gpugraph.kernels.distances import ties
from gpugraph.kernels.primitives.cpu.heap import lift, sink
from gpugraph.kernels.primitives.types import Csr, Integer, Number
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cpu import inline, uncounted

UNSEEN = u32(0xFFFFFFFF)
DENSE_SHARE = 8  # if over 1/8 of the vertices were reached, resetting all in order is faster

_is_tight = inline(ties.is_tight)


class Workspace(NamedTuple):
    """One thread's scratch memory. A position is an index into `order`."""

    depth: Array  # by vertex; with lengths, its index in the heap instead
    values: Array  # by vertex: the path count, which the backward pass replaces by the coefficient
    order: Array  # the vertices that were reached, nearest first
    successor_start: Array  # by position, and one more
    successors: Array
    successor_edges: Array  # for each successor, the entry that leads to it; None to score vertices
    distance: Array  # by vertex; this and the heap are None without lengths
    heap_keys: Array
    heap: Array
    zeros: Array  # by vertex, if a length is 0: the fewest such edges on a shortest path


def workspace_bytes(
    n: int, max_successors: int, has_lengths: bool, has_zeros: bool, scores_edges: bool
) -> int:
    """The memory that `new_workspace` takes."""
    vertex_bytes = itemsize(u32, np.float64, u32, u32)  # depth, values, order and successor_start
    if has_lengths:
        vertex_bytes += itemsize(np.float64, np.float64, u32)  # distance, heap_keys and heap
    if has_zeros:
        vertex_bytes += itemsize(u32)
    successor_bytes = itemsize(u32, u32) if scores_edges else itemsize(u32)
    return vertex_bytes * n + successor_bytes * max_successors


def new_workspace(
    n: int, max_successors: int, has_lengths: bool, has_zeros: bool, scores_edges: bool
) -> Workspace:
    """A workspace in which every vertex is unseen. Each list has room for a write past its end."""
    return Workspace(
        depth=np.full(n, UNSEEN),
        values=np.zeros(n),
        order=np.empty(n + 1, u32),
        successor_start=np.zeros(n + 1, u32),
        successors=np.empty(max_successors + 1, u32),
        successor_edges=np.empty(max_successors + 1, u32) if scores_edges else None,
        distance=np.full(n, np.inf) if has_lengths else None,
        heap_keys=np.empty(n) if has_lengths else None,
        heap=np.empty(n, u32) if has_lengths else None,
        zeros=np.full(n, UNSEEN) if has_zeros else None,
    )


@uncounted
def explore(
    rows: Csr,
    lengths: Array,
    limits: PathLimits,
    workspace: Workspace,
    source: Integer,
) -> tuple[Integer, Integer]:
    """Search from `source`. Returns how many vertices were reached, and the search's report."""
    workspace.values[source] = FIRST_COUNT
    if lengths is None:
        return _breadth_first(rows, limits, workspace, source)
    reached, report = _dijkstra(rows, lengths, limits, workspace, source)
    if report == 0:
        _order_by_zeros(rows, lengths, limits, workspace, workspace.zeros, reached)
        if _count_paths(rows, lengths, limits, workspace, reached) > COUNT_LIMIT:
            report = OVERFLOWED
    return reached, report


@uncounted
def reset(workspace: Workspace, reached: Integer) -> None:
    """Make every vertex unseen again."""
    if reached > len(workspace.depth) // DENSE_SHARE:
        for vertex in range(np.uint64(len(workspace.depth))):
            _reset_vertex(workspace, vertex)
    else:
        for position in range(reached):
            _reset_vertex(workspace, workspace.order[position])


@uncounted
def _reset_vertex(workspace: Workspace, vertex: Integer) -> None:
    workspace.depth[vertex] = UNSEEN
    workspace.values[vertex] = 0.0
    _store(workspace.distance, vertex, np.inf)
    _store(workspace.zeros, vertex, UNSEEN)


@uncounted
def _store(array: Array, index: Integer, value: Number) -> None:
    if array is not None:
        array[index] = value


@uncounted
def _breadth_first(
    rows: Csr, limits: PathLimits, workspace: Workspace, source: Integer
) -> tuple[Integer, Integer]:
    """Search by hops, and count paths on the way. It returns as `explore` does."""
    depth, path_count = workspace.depth, workspace.values
    order, successors = workspace.order, workspace.successors
    order[0] = source
    depth[source] = 0
    position, reached = u32(0), u32(1)
    n_successors = u32(0)
    largest_count = 0.0
    max_depth = u32(min(limits.cutoff, len(depth)))
    while position < reached:
        vertex = order[position]
        first = n_successors
        next_depth = u32(depth[vertex] + 1)
        count = path_count[vertex]
        largest_count = max(largest_count, count)
        end = rows.indptr[vertex + 1] if next_depth <= max_depth else u32(0)
        # Keep the neighbours that are unseen or on the next level.
        for edge in range(rows.indptr[vertex], end):
            neighbour = successors[n_successors] = rows.indices[edge]
            _store(workspace.successor_edges, n_successors, edge)
            n_successors = u32(n_successors + (depth[neighbour] >= next_depth))
        for index in range(first, n_successors):  # queue those that are unseen
            neighbour = order[reached] = successors[index]
            reached = u32(reached + (depth[neighbour] != next_depth))
            depth[neighbour] = next_depth
            path_count[neighbour] += count
        position = u32(position + 1)
        workspace.successor_start[position] = n_successors
    return reached, OVERFLOWED if largest_count > COUNT_LIMIT else np.int64(
        depth[order[reached - 1]]
    )


@uncounted
def _dijkstra(
    rows: Csr, lengths: Array, limits: PathLimits, workspace: Workspace, source: Integer
) -> tuple[Integer, Integer]:
    """Search by length. It returns as `explore` does.

    In place of successors it lists candidates: the edges that were tight, or better, when met.
    """
    distance = workspace.distance
    keys, heap, heap_index = workspace.heap_keys, workspace.heap, workspace.depth
    keys[0], heap[0] = 0.0, source
    distance[source] = 0.0
    heap_index[source] = 0
    heap_size = 1
    reached = u32(0)
    n_candidates = u32(0)
    report = np.int64(0)
    while heap_size:
        vertex, own = heap[0], keys[0]
        first = n_candidates
        heap_size -= 1
        sink(keys, heap, heap_index, heap_size)
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            known = distance[rows.indices[edge]]
            workspace.successors[n_candidates] = edge
            is_candidate = _is_tight(own, lengths[edge], known, limits.tie_factor)
            adds_nothing = _is_tight(own, lengths[edge], own, limits.tie_factor)
            if is_candidate & adds_nothing & (lengths[edge] > 0):
                report = SWALLOWED - np.int64(edge)
                is_candidate = known > own  # the list has no room for an edge both ways
            n_candidates = u32(n_candidates + is_candidate)
        for index in range(first, n_candidates):
            edge = workspace.successors[index]
            neighbour = rows.indices[edge]
            offer = own + lengths[edge]
            if offer < distance[neighbour] and offer <= limits.cutoff:
                is_new = distance[neighbour] == np.inf
                start = heap_size if is_new else np.int64(heap_index[neighbour])
                lift(keys, heap, heap_index, start, offer, neighbour)
                distance[neighbour] = offer
                heap_size += is_new
        workspace.order[reached] = vertex
        reached = u32(reached + 1)
        workspace.successor_start[reached] = n_candidates
    return reached, report


@uncounted
def _order_by_zeros(
    rows: Csr,
    lengths: Array,
    limits: PathLimits,
    workspace: Workspace,
    zeros: Array,
    reached: Integer,
) -> None:
    """Fill `zeros`, and list the vertices and their successors again, by zeros and then distance.

    A successor has more zeros or a greater distance, so it comes later. This is Dijkstra's
    algorithm once more, on the tight edges. `values` lends each vertex its rank by distance.
    """
    if zeros is None:
        return
    distance, order, rank = workspace.distance, workspace.order, workspace.values
    keys, heap, heap_index = workspace.heap_keys, workspace.heap, workspace.depth
    for position in range(reached):
        rank[order[position]] = position
    keys[0], heap[0] = 0.0, order[0]
    zeros[order[0]] = 0
    heap_size = 1
    n_candidates = u32(0)
    for position in range(reached):
        vertex = order[position] = heap[0]
        heap_size -= 1
        sink(keys, heap, heap_index, heap_size)
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            head = rows.indices[edge]
            offer = u32(zeros[vertex] + (lengths[edge] == 0))
            is_tight = _is_tight(distance[vertex], lengths[edge], distance[head], limits.tie_factor)
            if not is_tight or distance[head] == np.inf or offer > zeros[head]:
                continue
            workspace.successors[n_candidates] = edge
            n_candidates = u32(n_candidates + 1)
            if offer < zeros[head]:
                is_new = zeros[head] == UNSEEN
                start = heap_size if is_new else np.int64(heap_index[head])
                lift(keys, heap, heap_index, start, float(offer) * reached + rank[head], head)
                zeros[head] = offer
                heap_size += is_new
        workspace.successor_start[position + 1] = n_candidates
    for position in range(reached):
        workspace.values[order[position]] = 0.0 if position else FIRST_COUNT


@uncounted
def _keeps_fewest_zeros(zeros: Array, tail: Integer, length: float, head: Integer) -> bool:
    if zeros is None:
        return True
    return zeros[tail] + (length == 0) == zeros[head]


@uncounted
def _count_paths(
    rows: Csr, lengths: Array, limits: PathLimits, workspace: Workspace, reached: Integer
) -> float:
    """Turn the candidates that are still tight into successors, in place, and count paths.

    Returns the largest count.
    """
    distance, path_count, successors = workspace.distance, workspace.values, workspace.successors
    end = u32(0)
    n_successors = u32(0)
    largest_count = 0.0
    for position in range(reached):
        vertex = workspace.order[position]
        start, end = end, workspace.successor_start[position + 1]
        own = distance[vertex]
        count = path_count[vertex]
        largest_count = max(largest_count, count)
        for index in range(start, end):
            edge = successors[index]
            neighbour = successors[n_successors] = rows.indices[edge]
            _store(workspace.successor_edges, n_successors, edge)
            known = distance[neighbour]
            is_successor = _is_tight(own, lengths[edge], known, limits.tie_factor) & (
                known < np.inf
            )
            is_successor &= _keeps_fewest_zeros(workspace.zeros, vertex, lengths[edge], neighbour)
            path_count[neighbour] += count if is_successor else 0.0
            n_successors = u32(n_successors + is_successor)
        workspace.successor_start[position + 1] = n_successors
    return largest_count
