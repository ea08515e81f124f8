"""A list of rows whose edges are shared out evenly among all warps, whatever the degrees.

One atomic reserves a row's place in the list and its range of edge numbers together, so the list
is born with its prefix sums and a hub needs no special case.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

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
)
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

STRIDE = 4 * WARP  # edges that a warp takes at once


class Frontier(NamedTuple):
    before: Array  # the edges of the rows listed earlier
    first: Array  # the row's first edge in the graph
    label: Array


def allocate(gpu: Gpu, labels: Array) -> Frontier:
    before, first = (gpu.xp.empty(len(labels), np.uint32) for _ in range(2))
    return Frontier(before, first, gpu.xp.empty(len(labels), labels.dtype))


@device_function
def enlist(
    frontier: Frontier, sizes: Array, slot: int, rows: Csr, labels: Array, word: Any, chosen: Any
) -> None:
    """List vertex 32 * word + b for each bit b of `chosen`. The whole warp must call it."""
    if not warp_any(chosen != 0):
        return
    count, edges, bits = u32(0), u32(0), u32(chosen)
    while bits:
        vertex, bits = u32(word * 32 + lowest_bit(bits)), u32(bits & (bits - 1))
        degree = u32(rows.indptr[u32(vertex + 1)] - rows.indptr[vertex])
        count, edges = u32(count + u32(degree > 0)), u32(edges + degree)
    at, all_rows = team_ranks(count, WARP)
    before, all_edges = team_ranks(edges, WARP)
    reserved = i64(0)
    if lane() == 0:
        reserved = cuda.atomic.add(sizes, slot, i64(all_rows) << 32 | i64(all_edges))
    at = u32(at + from_lane(u32(reserved >> 32), 0))
    before = u32(before + from_lane(u32(reserved), 0))
    bits = u32(chosen)
    while bits:
        vertex, bits = u32(word * 32 + lowest_bit(bits)), u32(bits & (bits - 1))
        start, end = rows.indptr[vertex], rows.indptr[u32(vertex + 1)]
        if start < end:
            frontier.before[at], frontier.first[at] = before, start
            frontier.label[at] = labels[vertex]
            at, before = u32(at + 1), u32(before + u32(end - start))


@device_function
def listed(sizes: Array, slot: int) -> tuple[Any, Any]:
    """How many rows, and how many edges."""
    return u32(sizes[slot] >> 32), u32(sizes[slot])


@device_function
def edge_of(frontier: Frontier, row: Any, number: Any) -> tuple[Any, Any]:
    """Where the list's edge `number` is in the graph, and its row's label."""
    return u32(frontier.first[row] + u32(number - frontier.before[row])), frontier.label[row]


@device_function
def walk(frontier: Frontier, count: Any, edges: Any, visit: Any, context: Any, carried: Any) -> Any:
    """`carried = visit(context, carried, four)` for this warp's share of the edges.

    `four` holds this lane's results of `edge_of`. An edge may come more than once.
    """
    warps = u32(cuda.gridsize(1) // WARP)
    share = max(u32(edges // warps + 1), u32(STRIDE))
    number = u32(u32(cuda.threadIdx.x // WARP * cuda.gridDim.x + cuda.blockIdx.x) * share)
    end, row = min(u32(number + share), edges), u32(0)
    if number < end:
        row = row_among(frontier.before, count, number)
    while number < end:
        before = frontier.before[u32(row + lane())] if u32(row + lane()) < count else edges
        stop = min(u32(number + STRIDE), end, from_lane(before, WARP - 1))
        mine, last = u32(number + lane()), u32(stop - 1)
        four = (
            _locate(frontier, row, before, min(mine, last)),
            _locate(frontier, row, before, min(u32(mine + WARP), last)),
            _locate(frontier, row, before, min(u32(mine + 2 * WARP), last)),
            _locate(frontier, row, before, min(u32(mine + 3 * WARP), last)),
        )
        carried = visit(context, carried, four)
        number, row = stop, u32(row + u32(cuda.popc(ballot(before <= stop)) - 1))
    return carried


@device_function
def _locate(frontier: Frontier, row: Any, before: Any, number: Any) -> tuple[Any, Any]:
    """A binary search among the 32 rows from `row`, whose `before` the lanes hold."""
    found = u32(0)
    for step in (16, 8, 4, 2, 1):
        found = u32(found + step) if from_lane(before, u32(found + step)) <= number else found
    return edge_of(frontier, u32(row + found), number)
