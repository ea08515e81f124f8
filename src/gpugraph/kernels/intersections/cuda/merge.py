"""SCAN-XP's merge: a warp intersects the lists of an arc's two ends (Che et al.).

Its 32 lanes compare 4 of one list with 8 of the other, and the side that ends lower moves on. If
one list is far longer, each lane searches it instead.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import neighbours
from gpugraph.kernels.intersections.types import HUB_DEGREE, Arcs, Job, Lists, Orientation, Wanted
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, from_lane, lane, lowest_bit
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 128
SEARCH_RATIO = 8  # if one list is so many times as long, searching it is quicker than merging
SPLIT_DEGREE = 1 << 13  # two such lists would keep one warp busy long after the others
SPLIT_PARTS = 128  # warps that share those two lists; each must first search for its part


def count_by_merge(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    arcs = graph.arcs

    def run(parts: int, per_warp: int, first: int, end: int) -> None:
        blocks = -(-(end - first) * parts // (per_warp * THREADS // WARP))
        inputs = arcs, graph.lists, wanted
        gpu.launch(_intersect, blocks, THREADS, *inputs, first, end, parts, per_warp, counts)

    # Arcs are in order of their tails, which have the shorter lists, and the largest come first.
    split_end = int(arcs.indptr[graph.count_vertices(SPLIT_DEGREE)])
    hubs_end = int(arcs.indptr[graph.n_hubs])
    return [
        Job(range(split_end), graph.max_degree, partial(run, SPLIT_PARTS, 1)),
        Job(range(split_end, hubs_end), SPLIT_DEGREE, partial(run, 1, 1)),
        Job(range(hubs_end, graph.m), 4 * HUB_DEGREE, partial(run, 1, WARP)),
    ]


@kernel()
def _intersect(
    arcs: Arcs,
    lists: Lists,
    wanted: Wanted,
    first: int,
    end: int,
    parts: int,
    per_warp: int,
    counts: Array,
) -> None:
    """Count for the arcs first:end, each cut into `parts` tasks, of which a warp takes `per_warp`.

    Each lane finds the bounds of one task, and then the whole warp does the tasks in turn.
    """
    warp = cuda.blockIdx.x * (THREADS // WARP) + cuda.threadIdx.x // WARP
    task = u32(warp * per_warp + lane())
    arc, part = u32(first + u32(task // u32(parts))), u32(task % u32(parts))
    has_task = lane() < per_warp and arc < end and neighbours.is_wanted(wanted, arcs.tail[arc], arc)
    short, short_end = u32(0), u32(0)
    long, long_end = u32(0), u32(0)
    count = u32(0)
    if has_task:
        u, v = arcs.tail[arc], arcs.head[arc]
        if arcs.degree[u] > arcs.degree[v]:
            u, v = v, u
        short, short_end = lists.start[u], lists.end[u]
        long, long_end = lists.start[v], lists.end[v]
        if parts > 1:  # take a slice of the short list, and the same span of values in the long one
            length = u32(u32(short_end - short) // u32(parts) + 1)
            short = min(u32(short + part * length), short_end)
            short_end = min(u32(short + length), short_end)
            if short < short_end:
                long = u32(first_from(lists.indices, long, long_end, lists.indices[short]))
                past = u32(lists.indices[u32(short_end - 1)] + 1)
                long_end = u32(first_from(lists.indices, long, long_end, past))
        if part == 0:  # wraps below 0, until the matches are added
            count = u32(count - neighbours.loops_at_arc(arcs, lists, u, v))
    waiting = ballot(has_task)
    while waiting:
        leader = lowest_bit(waiting)
        waiting = u32(waiting & (waiting - 1))
        a, a_end = from_lane(short, leader), from_lane(short_end, leader)
        b, b_end = from_lane(long, leader), from_lane(long_end, leader)
        found = warp_common(lists.indices, a, a_end, lists.indices, b, b_end)
        if lane() == leader:
            count = u32(count + found)
    if count:
        cuda.atomic.add(counts, arc, count)


@device_function
def warp_common(
    ones: Array, a: Integer, a_end: Integer, others: Array, b: Integer, b_end: Integer
) -> Integer:
    """How many values the sorted ones[a:a_end] and others[b:b_end] share.

    The whole warp must call it, with the shorter list first.
    """
    if u32(b_end - b) // SEARCH_RATIO >= u32(a_end - a):
        return _search(ones, a, a_end, others, b, b_end)
    return _merge(ones, a, a_end, others, b, b_end)


@device_function
def lane_common(
    ones: Array, a: Integer, a_end: Integer, others: Array, b: Integer, b_end: Integer
) -> Integer:
    """The same by one lane alone, for short lists in either order."""
    found = u32(0)
    while (a < a_end) & (b < b_end):
        one, other = ones[a], others[b]
        found = u32(found + u32(one == other))
        a = u32(a + u32(one <= other))
        b = u32(b + u32(other <= one))
    return found


@device_function
def _merge(
    ones: Array, a: Integer, a_end: Integer, others: Array, b: Integer, b_end: Integer
) -> Integer:
    found = u32(0)
    while (a < a_end) & (b < b_end):
        i, j = u32(a + (lane() >> 3)), u32(b + (lane() & 7))
        one, other = ones[min(i, u32(a_end - 1))], others[min(j, u32(b_end - 1))]
        found = u32(found + u32(cuda.popc(ballot((one == other) & (i < a_end) & (j < b_end)))))
        last_one, last_other = from_lane(one, WARP - 1), from_lane(other, WARP - 1)
        a = u32(a + 4) if last_one <= last_other else a
        b = u32(b + 8) if last_other <= last_one else b
    return found


@device_function
def _search(
    ones: Array, a: Integer, a_end: Integer, others: Array, b: Integer, b_end: Integer
) -> Integer:
    """Each lane bisects for one value. The next 32 start from where the last lane ended."""
    found = u32(0)
    while a < a_end:
        i = u32(a + lane())
        sought = ones[min(i, u32(a_end - 1))]
        at, length = b, u32(b_end - b)
        while length > 1:
            half = u32(length >> 1)
            at = u32(at + half) if others[u32(at + half)] <= sought else at
            length = u32(length - half)
        found = u32(found + u32(cuda.popc(ballot((others[at] == sought) & (i < a_end)))))
        a = u32(a + WARP)
        b = from_lane(at, WARP - 1)
    return found
