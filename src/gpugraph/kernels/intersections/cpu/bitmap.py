"""Intersecting whole lists by marking one vertex's neighbours in a bitmap, one to a thread."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.intersections.cpu.merge import is_wanted, loops_at
from gpugraph.kernels.intersections.types import Arcs, Arrivals, Job, Lists, Orientation, Wanted
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


MAX_PIECES = 8  # for one hub: each piece has to mark all its neighbours again


def count_by_bitmap(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each wanted arc's common neighbours to `counts`."""
    arrivals, words = graph.arrivals(MAX_PIECES)[0], -(-graph.n // 32)
    threads = device.count_that_fit(4 * words, get_num_threads(), "a bitmap")
    pool = np.zeros((threads, words), np.uint32)
    run = partial(_probe_pieces, graph.arcs, graph.lists, arrivals, wanted, pool, counts)
    return [Job(range(len(arrivals.owner)), min(graph.top_degree**2, graph.m), run)]


@parallel
def _probe_pieces(
    arcs: Arcs,
    lists: Lists,
    arrivals: Arrivals,
    wanted: Wanted,
    pool: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    for thread in prange(len(pool)):
        bitmap = pool[thread]
        for piece in range(first + np.int64(thread), end, len(pool)):
            v = arrivals.owner[piece]
            mark(lists.indices, lists.begin[v], lists.end[v], bitmap)
            for at in range(arrivals.start[piece], arrivals.start[piece + 1]):
                u, arc = arrivals.tail[at], arrivals.arc[at]
                if is_wanted(wanted, u, arc):
                    loops = loops_at(arcs, lists, u) + loops_at(arcs, lists, v)
                    found = count_marked(lists.indices, lists.begin[u], lists.end[u], bitmap)
                    counts[arc] += found - np.int64(loops)
            unmark(lists.indices, lists.begin[v], lists.end[v], bitmap)


@uncounted
def mark(values: Array, start: Any, end: Any, bitmap: Array) -> None:
    for at in range(start, end):
        bitmap[values[at] >> 5] |= 1 << (values[at] & 31)


@uncounted
def unmark(values: Array, start: Any, end: Any, bitmap: Array) -> None:
    """Clears whole words, since nothing else is marked."""
    for at in range(start, end):
        bitmap[values[at] >> 5] = 0


@uncounted
def count_marked(values: Array, start: Any, end: Any, bitmap: Array) -> int:
    found = 0
    for at in range(start, end):
        found += bitmap[values[at] >> 5] >> (values[at] & 31) & 1 != 0
    return found
