"""Triangles by marking one row and reading others. A thread writes only to the row it marked.

For the triangle u > v > w, marking u's row credits the arcs from u, and marking v's credits v → w.
Totals by vertex need only the first.
"""

from functools import partial

import numpy as np
from numba import get_num_threads, prange

from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import Arcs, Arrivals, Job, Orientation, Wanted
from gpugraph.kernels.cpu.jit import inline, parallel, serial

HAND = 16  # items that are dealt to a thread at once: more share less cache, fewer balance better


def by_arc(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each arc's triangles to `counts`."""
    arrivals = graph.arrivals(1)[0]
    shared, pieces = (graph.arcs, wanted.first, _marks(device, graph), counts), len(arrivals.owner)
    return [
        Job(range(graph.n), 1 + graph.wedges / graph.n, partial(_from_tails, *shared)),
        Job(
            range(pieces),
            1 + graph.wedges / graph.hubs if graph.hubs else 1e3,
            partial(_from_heads, arrivals, *shared),
        ),
    ]


def by_vertex(device: Device, graph: Orientation, totals: Array) -> list[Job]:
    """Jobs that add each vertex's triangles to `totals`."""
    arcs, marks, counts = graph.arcs, _marks(device, graph), np.zeros(graph.m, np.uint32)

    def run(first: int, end: int) -> None:
        _from_tails(arcs, arcs.start, marks, counts, first, end)
        _credit_vertices(arcs, counts, totals, first, end)

    return [Job(range(graph.n), 1 + graph.wedges / graph.n, run)]


def _marks(device: Device, graph: Orientation) -> Array:
    """For each thread and vertex: 0, or 1 more than its triangles so far with the marked row."""
    threads = device.count_that_fit(4 * graph.n, get_num_threads(), "a thread's marks")
    return np.zeros((threads, graph.n), np.uint32)


@inline
def _mark(arcs: Arcs, marks: Array, vertex: int) -> None:
    for arc in range(arcs.start[vertex], arcs.start[vertex + 1]):
        marks[arcs.head[arc]] = 1


@inline
def _tally(heads: Array, marks: Array, start: int, end: int) -> int:
    found = 0
    for arc in range(start, end):
        mark = marks[heads[arc]]
        marks[heads[arc]] = mark + (mark != 0)
        found += mark != 0
    return found


@inline
def _collect(arcs: Arcs, marks: Array, vertex: int, counts: Array) -> None:
    for arc in range(arcs.start[vertex], arcs.start[vertex + 1]):
        counts[arc] += marks[arcs.head[arc]] - 1
        marks[arcs.head[arc]] = 0


@parallel
def _from_tails(
    arcs: Arcs, first_wanted: Array, all_marks: Array, counts: Array, first: int, end: int
) -> None:
    for thread in prange(len(all_marks)):
        marks = all_marks[thread]
        for hand in range(first + np.int64(thread) * HAND, end, len(all_marks) * HAND):
            for u in range(hand, min(hand + HAND, end)):
                if first_wanted[u] < arcs.start[u + 1]:
                    _mark(arcs, marks, u)
                    for arc in range(
                        max(first_wanted[u], np.uint32(arcs.start[u] + 1)), arcs.start[u + 1]
                    ):
                        v = arcs.head[arc]
                        counts[arc] += _tally(arcs.head, marks, arcs.start[v], arcs.start[v + 1])
                    _collect(arcs, marks, u, counts)


@parallel
def _from_heads(
    arrivals: Arrivals,
    arcs: Arcs,
    first_wanted: Array,
    all_marks: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    for thread in prange(len(all_marks)):
        marks = all_marks[thread]
        for hand in range(first + np.int64(thread) * HAND, end, len(all_marks) * HAND):
            for piece in range(hand, min(hand + HAND, end)):
                v = arrivals.owner[piece]
                if first_wanted[v] < arcs.start[v + 1]:
                    _mark(arcs, marks, v)
                    for at in range(arrivals.start[piece], arrivals.start[piece + 1]):
                        _tally(arcs.head, marks, arcs.start[arrivals.tail[at]], arrivals.arc[at])
                    _collect(arcs, marks, v, counts)


@serial
def _credit_vertices(arcs: Arcs, counts: Array, totals: Array, first: int, end: int) -> None:
    for u in range(first, end):
        twice = np.int64(0)
        for arc in range(arcs.start[u], arcs.start[u + 1]):
            if counts[arc]:
                totals[arcs.head[arc]] += counts[arc]
                twice += np.int64(counts[arc])
        totals[u] += twice // 2
