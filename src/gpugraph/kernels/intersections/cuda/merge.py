"""SCAN-XP's merge: a warp intersects the whole lists of an arc's two ends (Che et al.).

Its 32 lanes compare 4 of one list with 8 of the other, and the side that ends lower moves on. If
one list is far longer, each lane searches it instead.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from numpy import uint32 as u32

from gpugraph.kernels.intersections import lists as scalars
from gpugraph.kernels.intersections.types import HUB_DEGREE, Arcs, Job, Lists, Orientation, Wanted
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, from_lane, lane, lowest_bit
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 128
UNEQUAL = 8  # times as long, from which a search is quicker
GIANT_DEGREE = 1 << 13  # two such lists would keep one warp busy long after the others
GIANT_PARTS = 128

_is_wanted = device_function(scalars.is_wanted)
_loops_at = device_function(scalars.loops_at)


def count_by_merge(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each wanted arc's common neighbours to `counts`."""
    arcs = graph.arcs

    def run(parts: int, per_warp: int, first: int, end: int) -> None:
        blocks = -(-(end - first) * parts // (per_warp * THREADS // WARP))
        share = first, end, parts, per_warp
        gpu.launch(_intersect, blocks, THREADS, arcs, graph.lists, wanted, share, counts)

    giants, hubs = int(arcs.indptr[graph.count_from(GIANT_DEGREE)]), int(arcs.indptr[graph.hubs])
    return [
        Job(range(giants), graph.top_degree, partial(run, GIANT_PARTS, 1)),
        Job(range(giants, hubs), GIANT_DEGREE, partial(run, 1, 1)),
        Job(range(hubs, graph.m), 4 * HUB_DEGREE, partial(run, 1, WARP)),
    ]


@kernel()
def _intersect(arcs: Arcs, lists: Lists, wanted: Wanted, share: Any, counts: Array) -> None:
    """Each lane prepares one part of one arc, and then the warp does those in turn."""
    first, end, parts, per_warp = share
    warp = cuda.blockIdx.x * (THREADS // WARP) + cuda.threadIdx.x // WARP
    task = u32(warp * per_warp + lane())
    arc, part = u32(first + u32(task // u32(parts))), u32(task % u32(parts))
    is_mine = lane() < per_warp and arc < end and _is_wanted(wanted, arcs.tail[arc], arc)
    short, short_end, long, long_end, count = u32(0), u32(0), u32(0), u32(0), u32(0)
    if is_mine:
        u, v = arcs.tail[arc], arcs.head[arc]
        if arcs.degree[u] > arcs.degree[v]:
            u, v = v, u
        short, short_end = lists.begin[u], lists.end[u]
        long, long_end = lists.begin[v], lists.end[v]
        if parts > 1:
            length = u32(u32(short_end - short) // u32(parts) + 1)
            short = min(u32(short + part * length), short_end)
            short_end = min(u32(short + length), short_end)
            if short < short_end:
                long = u32(first_from(lists.indices, long, long_end, lists.indices[short]))
                past = u32(lists.indices[u32(short_end - 1)] + 1)
                long_end = u32(first_from(lists.indices, long, long_end, past))
        if part == 0:
            count = u32(count - _loops_at(arcs, lists, u) - _loops_at(arcs, lists, v))
    turns = ballot(is_mine)
    while turns:
        turn, turns = lowest_bit(turns), u32(turns & (turns - 1))
        a, a_end = from_lane(short, turn), from_lane(short_end, turn)
        b, b_end = from_lane(long, turn), from_lane(long_end, turn)
        found = common(lists.indices, a, a_end, lists.indices, b, b_end)
        if lane() == turn:
            count = u32(count + found)
    if count:
        cuda.atomic.add(counts, arc, count)


@device_function
def common(ones: Array, a: Any, a_end: Any, others: Array, b: Any, b_end: Any) -> Any:
    """Of two sorted lists, the shorter first. The whole warp must call it."""
    if u32(b_end - b) // UNEQUAL >= u32(a_end - a):
        return _search(ones, a, a_end, others, b, b_end)
    return _merge(ones, a, a_end, others, b, b_end)


@device_function
def _merge(ones: Array, a: Any, a_end: Any, others: Array, b: Any, b_end: Any) -> Any:
    found = u32(0)
    while (a < a_end) & (b < b_end):
        i, j = u32(a + (lane() >> 3)), u32(b + (lane() & 7))
        one, other = ones[min(i, u32(a_end - 1))], others[min(j, u32(b_end - 1))]
        found = u32(found + u32(cuda.popc(ballot((one == other) & (i < a_end) & (j < b_end)))))
        one, other = from_lane(one, WARP - 1), from_lane(other, WARP - 1)
        a, b = u32(a + 4) if one <= other else a, u32(b + 8) if other <= one else b
    return found


@device_function
def _search(ones: Array, a: Any, a_end: Any, others: Array, b: Any, b_end: Any) -> Any:
    found = u32(0)
    while a < a_end:
        i = u32(a + lane())
        sought, at, left = ones[min(i, u32(a_end - 1))], b, u32(b_end - b)
        while left > 1:
            half = u32(left >> 1)
            at = u32(at + half) if others[u32(at + half)] <= sought else at
            left = u32(left - half)
        found = u32(found + u32(cuda.popc(ballot((others[at] == sought) & (i < a_end)))))
        a, b = u32(a + WARP), from_lane(at, WARP - 1)
    return found
