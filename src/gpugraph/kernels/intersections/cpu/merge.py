"""Intersecting the lists of an arc's two ends, by merging or, if very unequal, by searching."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import neighbours
from gpugraph.kernels.intersections.cpu.triangles import own_blocks, threads_to_count
from gpugraph.kernels.intersections.types import Arcs, Job, Lists, Orientation, Wanted
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

SEARCH_RATIO = 16  # if one list is so many times as long, searching it is quicker than merging


def count_by_merge(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    run = partial(_intersect, threads_to_count(graph), graph.arcs, graph.lists, wanted, counts)
    return [Job(range(graph.m), graph.max_degree, run)]


@parallel
def _intersect(
    thread: Thread, arcs: Arcs, lists: Lists, wanted: Wanted, counts: Array, first: int, end: int
) -> None:
    blocks, size = own_blocks(thread, first, end)
    for block in blocks:
        for arc in range(block, min(block + size, end)):
            u, v = arcs.tail[arc], arcs.head[arc]
            if neighbours.is_wanted(wanted, u, arc):
                loops = neighbours.loops_at_arc(arcs, lists, u, v)
                counts[arc] += _common_to(lists, u, v) - np.int64(loops)


@inline
def _common_to(lists: Lists, u: int, v: int) -> int:
    start, end, indices = lists.start, lists.end, lists.indices
    # Adding 0 widens a uint32 to the int64 that the positions become as they advance.
    return count_common(indices, start[u] + 0, end[u] + 0, indices, start[v] + 0, end[v] + 0)


@inline
def count_common(ones: Array, a: int, a_end: int, others: Array, b: int, b_end: int) -> int:
    """How many values the sorted ones[a:a_end] and others[b:b_end] share. The shorter is first."""
    found = 0
    if b_end - b >= SEARCH_RATIO * (a_end - a):
        for sought in ones[a:a_end]:
            b = first_from(others, b, b_end, sought)
            found += b < b_end and others[b] == sought
        return found
    while a < a_end and b < b_end:
        one, other = ones[np.uint64(a)], others[np.uint64(b)]
        found += one == other
        a += one <= other
        b += other <= one
    return found
