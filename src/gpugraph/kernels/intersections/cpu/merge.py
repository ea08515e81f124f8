"""Intersecting the whole lists of an arc's two ends, by merging or, if very unequal, searching."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.intersections import lists as scalars
from gpugraph.kernels.intersections.cpu.triangles import hand_size
from gpugraph.kernels.intersections.types import Arcs, Job, Lists, Orientation, Wanted
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


UNEQUAL = 16  # times as long, from which a search is quicker

is_wanted = inline(scalars.is_wanted)
loops_at = inline(scalars.loops_at)


def count_by_merge(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each wanted arc's common neighbours to `counts`."""
    run = partial(_intersect, graph.arcs, graph.lists, wanted, counts, get_num_threads())
    return [Job(range(graph.m), graph.top_degree, run)]


@parallel
def _intersect(
    arcs: Arcs, lists: Lists, wanted: Wanted, counts: Array, threads: int, first: int, end: int
) -> None:
    size = hand_size(end - first, threads)
    for thread in prange(threads):
        for hand in range(first + np.int64(thread) * size, end, threads * size):
            for arc in range(hand, min(hand + size, end)):
                u, v = arcs.tail[arc], arcs.head[arc]
                if is_wanted(wanted, u, arc):
                    loops = loops_at(arcs, lists, u) + loops_at(arcs, lists, v)
                    counts[arc] += _common(lists, u, v) - np.int64(loops)


@inline
def _common(lists: Lists, u: int, v: int) -> int:
    values, begin, end = lists.indices, lists.begin, lists.end
    return common(values, begin[u] + 0, end[u] + 0, values, begin[v] + 0, end[v] + 0)


@inline
def common(ones: Array, a: int, a_end: int, others: Array, b: int, b_end: int) -> int:
    """Of two sorted lists, the shorter first."""
    found = 0
    if b_end - b >= UNEQUAL * (a_end - a):
        for sought in ones[a:a_end]:
            b = first_from(others, b, b_end, sought)
            found += b < b_end and others[b] == sought
        return found
    while a < a_end and b < b_end:
        one, other = ones[np.uint64(a)], others[np.uint64(b)]
        found, a, b = found + (one == other), a + (one <= other), b + (other <= one)
    return found
