"""Intersecting whole lists by marking one vertex's neighbours in a bitmap, one to a thread."""

from functools import partial

import numpy as np
from numba import get_num_threads, prange

from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import Arcs, Arrivals, Job, Lists, Orientation, Wanted
from gpugraph.kernels.cpu.jit import inline, parallel
from gpugraph.kernels.cpu.merge import is_wanted, loops_at

MOST_PIECES = 8  # for one hub: each piece has to mark all its neighbours again


def by_arc(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each wanted arc's common neighbours to `counts`."""
    arrivals, words = graph.arrivals(MOST_PIECES)[0], -(-graph.n // 32)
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
            for at in range(lists.begin[v], lists.end[v]):
                bitmap[lists.neighbour[at] >> 5] |= 1 << (lists.neighbour[at] & 31)
            for at in range(arrivals.start[piece], arrivals.start[piece + 1]):
                u, arc = arrivals.tail[at], arrivals.arc[at]
                if is_wanted(wanted, u, arc):
                    loops = loops_at(arcs, lists, u) + loops_at(arcs, lists, v)
                    counts[arc] += _marked(lists, bitmap, u) - np.int64(loops)
            for at in range(lists.begin[v], lists.end[v]):
                bitmap[lists.neighbour[at] >> 5] = 0


@inline
def _marked(lists: Lists, bitmap: Array, vertex: int) -> int:
    found = 0
    for at in range(lists.begin[vertex], lists.end[vertex]):
        other = lists.neighbour[at]
        found += bitmap[other >> 5] >> (other & 31) & 1 != 0
    return found
