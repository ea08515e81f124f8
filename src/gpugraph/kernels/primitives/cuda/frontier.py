"""A frontier: a list of vertices whose edges are shared out evenly among all warps.

The frontier's edges are numbered from 0, vertex by vertex, and each warp takes an equal range of
those numbers, so a hub needs no special case. One atomic reserves a vertex's place in the list and
its range of edge numbers together, so no scan is needed either.

A kernel fills a frontier with `append_vertices`, waits at a barrier, reads its `frontier_size`,
and then visits its edges with `for_each_edge`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.rows import row_among
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    team_ranks,
    warp_any,
    warp_rank,
)
from gpugraph.kernels.primitives.types import Csr, Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

EDGES_PER_STEP = 4 * WARP  # of a warp: four to a lane, so that their loads overlap

Context = TypeVar("Context")
Carried = TypeVar("Carried")

# An edge's entry in the graph's `indices`, and the label of the vertex that it leaves.
Edge: TypeAlias = tuple[Integer, Number]
FourEdges: TypeAlias = tuple[Edge, Edge, Edge, Edge]


class Frontier(NamedTuple):
    """Each array has an item for each vertex in the list. The list's size is kept apart."""

    edges_before: Array  # how many edges the vertices before it have
    first_entry: Array  # where its row starts in the graph
    label: Array  # its distance or its root, say, when it was appended


def empty_frontier(gpu: Gpu, labels: Array) -> Frontier:
    """A frontier that can hold every vertex of `labels`."""
    edges_before = gpu.xp.empty(len(labels), np.uint32)
    first_entry = gpu.xp.empty(len(labels), np.uint32)
    return Frontier(edges_before, first_entry, gpu.xp.empty(len(labels), labels.dtype))


@device_function
def append_vertices(
    frontier: Frontier,
    counters: Array,
    slot: int,
    rows: Csr,
    labels: Array,
    word: Integer,
    chosen: Integer,
) -> None:
    """Append vertex 32 * word + b, if it has edges, for each bit b of `chosen`.

    The int64 `counters[slot]` is the frontier's size: its vertices in the high half, and its edges
    in the low half. The whole warp must call this.
    """
    if not warp_any(chosen != 0):
        return
    n_vertices = u32(0)
    n_edges = u32(0)
    bits = u32(chosen)
    while bits:
        vertex = u32(word * 32 + lowest_bit(bits))
        bits = u32(bits & (bits - 1))
        degree = u32(rows.indptr[u32(vertex + 1)] - rows.indptr[vertex])
        n_vertices = u32(n_vertices + u32(degree > 0))
        n_edges = u32(n_edges + degree)

    place, warp_vertices = team_ranks(n_vertices, WARP)
    edges_before, warp_edges = team_ranks(n_edges, WARP)
    old_size = i64(0)
    if lane() == 0:
        old_size = cuda.atomic.add(counters, slot, i64(warp_vertices) << 32 | i64(warp_edges))
    place = u32(place + from_lane(u32(old_size >> 32), 0))
    edges_before = u32(edges_before + from_lane(u32(old_size), 0))

    bits = u32(chosen)
    while bits:
        vertex = u32(word * 32 + lowest_bit(bits))
        bits = u32(bits & (bits - 1))
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        if start < end:
            frontier.edges_before[place] = edges_before
            frontier.first_entry[place] = start
            frontier.label[place] = labels[vertex]
            place = u32(place + 1)
            edges_before = u32(edges_before + u32(end - start))


@device_function
def frontier_size(counters: Array, slot: int) -> tuple[Integer, Integer]:
    """How many vertices have been appended, and how many edges they have."""
    return u32(counters[slot] >> 32), u32(counters[slot])


@device_function
def edge_of(frontier: Frontier, place: Integer, number: Integer) -> Edge:
    """The frontier's edge `number`, which must belong to the vertex at `place`."""
    entry = u32(frontier.first_entry[place] + u32(number - frontier.edges_before[place]))
    return entry, frontier.label[place]


@device_function
def for_each_edge(
    frontier: Frontier,
    n_vertices: Integer,
    n_edges: Integer,
    visit: Callable[[Context, Carried, FourEdges], Carried],
    context: Context,
    carried: Carried,
) -> Carried:
    """Do `carried = visit(context, carried, edges)` on this lane's edges, and return the last.

    Lanes with too few edges repeat another's, so visiting an edge twice must do no harm. The whole
    grid must call this.
    """
    warps = u32(cuda.gridsize(1) // WARP)
    per_warp = max(u32(n_edges // warps + 1), u32(EDGES_PER_STEP))
    start = u32(warp_rank() * per_warp)
    end = min(u32(start + per_warp), n_edges)
    place = u32(0)  # of the vertex that has edge `start`
    if start < end:
        place = row_among(frontier.edges_before, n_vertices, start)
    while start < end:
        is_in_frontier = u32(place + lane()) < n_vertices
        edges_before = frontier.edges_before[u32(place + lane())] if is_in_frontier else n_edges
        step_end = min(u32(start + EDGES_PER_STEP), end, from_lane(edges_before, WARP - 1))
        own = u32(start + lane())
        last = u32(step_end - 1)
        edges = (
            _find_edge(frontier, place, edges_before, min(own, last)),
            _find_edge(frontier, place, edges_before, min(u32(own + WARP), last)),
            _find_edge(frontier, place, edges_before, min(u32(own + 2 * WARP), last)),
            _find_edge(frontier, place, edges_before, min(u32(own + 3 * WARP), last)),
        )
        carried = visit(context, carried, edges)
        start = step_end
        place = u32(place + u32(cuda.popc(ballot(edges_before <= step_end)) - 1))
    return carried


@device_function
def _find_edge(frontier: Frontier, place: Integer, edges_before: Integer, number: Integer) -> Edge:
    """Edge `number`, by binary search of the lanes. Lane i has the `edges_before` of place + i."""
    low = u32(0)
    for step in (16, 8, 4, 2, 1):
        low = u32(low + step) if from_lane(edges_before, u32(low + step)) <= number else low
    return edge_of(frontier, u32(place + low), number)
