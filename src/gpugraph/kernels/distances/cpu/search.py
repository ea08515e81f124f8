"""One thread's search: by hops, or by Dijkstra's algorithm. It costs only what it reaches."""

from typing import NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy.typing import DTypeLike

from gpugraph.kernels.primitives.cpu.heap import lift, sink
from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cpu import threaded, uncounted


class Workspace(NamedTuple):
    """One thread's scratch memory. Between searches, no vertex has a distance or a depth."""

    order: Array  # the vertices that were reached, and room for one more
    depth: Array  # by vertex
    parent: Array  # by vertex: a row. It is empty unless parents are kept
    is_target: Array  # by vertex
    # The rest are None without lengths.
    distance: Array  # by vertex
    heap_keys: Array
    heap: Array
    heap_index: Array  # by vertex


class Goal(NamedTuple):
    """When a search ends."""

    cutoff: float
    n_targets: int  # how many vertices `is_target` marks; 0 to search on to the cutoff
    max_reached: int  # it gives up once it has reached more


def workspace_bytes(n: int, dtype: DTypeLike | None, keeps_parents: bool) -> int:
    """The memory that `new_workspace` takes."""
    vertex_bytes = itemsize(u32, u32, bool) + keeps_parents * itemsize(u32)
    if dtype is not None:
        vertex_bytes += itemsize(dtype, dtype, u32, u32)
    return vertex_bytes * n


def new_workspace(n: int, dtype: DTypeLike | None, keeps_parents: bool) -> Workspace:
    """A workspace for distances of that dtype, or for hops."""
    has_lengths = dtype is not None
    return Workspace(
        order=np.empty(n + 1, u32),
        depth=np.full(n, NOBODY, u32),
        parent=np.empty(n if keeps_parents else 0, u32),
        is_target=np.zeros(n, bool),
        distance=np.full(n, np.inf, dtype) if has_lengths else None,
        heap_keys=np.empty(n, dtype) if has_lengths else None,
        heap=np.empty(n + 1, u32) if has_lengths else None,
        heap_index=np.empty(n, u32) if has_lengths else None,
    )


@threaded
def search(
    rows: Csr, lengths: Array, row_of: Array, workspace: Workspace, source: Integer, goal: Goal
) -> int:
    """Search from `source`, and return how many vertices `order` lists."""
    keeps_parents = len(workspace.parent) > 0
    if lengths is None:
        if keeps_parents:
            return _find_parents(rows, None, row_of, workspace, workspace.order, source, goal)
        return _breadth_first(rows, workspace, source, goal)
    reached = _dijkstra(rows, lengths, workspace, source, goal)
    if keeps_parents and reached <= goal.max_reached:
        # Edges that add nothing to a distance can make cycles of shortest paths. Depths break them.
        no_cutoff = Goal(np.inf, goal.n_targets, goal.max_reached)
        _find_parents(rows, lengths, row_of, workspace, workspace.heap, source, no_cutoff)
    return reached


@uncounted
def reset(workspace: Workspace, distance: Array, reached: Integer) -> None:
    """Forget a search. Pass the workspace's own `distance`, for Numba to test."""
    for place in range(reached):
        vertex = workspace.order[place]
        if distance is None or len(workspace.parent):
            workspace.depth[vertex] = NOBODY
        if distance is not None:
            distance[vertex] = np.inf


@uncounted
def _breadth_first(rows: Csr, workspace: Workspace, source: Integer, goal: Goal) -> Integer:
    """The inner loop has no branch, because one on a neighbour's depth is often mispredicted."""
    order, depth = workspace.order, workspace.depth
    order[0] = source
    depth[source] = 0
    place, reached = u32(0), u32(1)
    targets_left = goal.n_targets
    while place < reached <= goal.max_reached:
        vertex = order[place]
        next_depth = u32(depth[vertex] + 1)
        targets_left -= workspace.is_target[vertex]
        if next_depth > goal.cutoff or (goal.n_targets and not targets_left):
            break
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            head = order[reached] = rows.indices[edge]
            known = depth[head]
            depth[head] = min(known, next_depth)
            reached = u32(reached + (known > next_depth))
        place = u32(place + 1)
    return np.int64(reached)


@uncounted
def _dijkstra(rows: Csr, lengths: Array, workspace: Workspace, source: Integer, goal: Goal) -> int:
    """It settles every vertex that is as near as the farthest target, so ties are all known."""
    distance, order = workspace.distance, workspace.order
    keys, heap, heap_index = workspace.heap_keys, workspace.heap, workspace.heap_index
    keys[0] = distance[source] = 0
    heap[0] = order[0] = source
    heap_size = reached = 1
    targets_left = goal.n_targets
    cutoff = lengths.dtype.type(goal.cutoff)
    while heap_size and keys[0] <= cutoff and reached <= goal.max_reached:
        vertex, own = heap[0], keys[0]
        heap_size -= 1
        sink(keys, heap, heap_index, heap_size)
        if workspace.is_target[vertex]:
            targets_left -= 1
            cutoff = cutoff if targets_left else own
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            head = rows.indices[edge]
            offer = own + lengths[edge]
            if offer < distance[head] and offer <= cutoff:
                is_new = distance[head] == np.inf
                slot = heap_size if is_new else np.int64(heap_index[head])
                lift(keys, heap, heap_index, slot, offer, head)
                distance[head] = offer
                order[reached] = head
                reached += is_new
                heap_size += is_new
    return reached


@uncounted
def _find_parents(
    rows: Csr,
    lengths: Array,
    row_of: Array,
    workspace: Workspace,
    queue: Array,
    source: Integer,
    goal: Goal,
) -> int:
    """Search the tight edges by hops. A vertex's parent is the lowest row on the level before."""
    depth, parent = workspace.depth, workspace.parent
    queue[0] = source
    depth[source] = 0
    place, reached = 0, 1
    targets_left = goal.n_targets
    while place < reached <= goal.max_reached:
        vertex = queue[place]
        next_depth = u32(depth[vertex] + 1)
        targets_left -= workspace.is_target[vertex]
        if next_depth > goal.cutoff or (goal.n_targets and not targets_left):
            break
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            head = rows.indices[edge]
            if depth[head] < next_depth:
                continue
            if not _is_tight(lengths, workspace.distance, vertex, edge, head):
                continue
            if depth[head] == NOBODY:
                depth[head] = next_depth
                parent[head] = NOBODY
                queue[reached] = head
                reached += 1
            parent[head] = min(parent[head], row_of[vertex])
        place += 1
    return reached


@uncounted
def _is_tight(lengths: Array, distance: Array, tail: Integer, edge: Integer, head: Integer) -> bool:
    if lengths is None:
        return True
    return distance[tail] + lengths[edge] == distance[head] < np.inf
