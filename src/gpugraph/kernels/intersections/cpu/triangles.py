"""Triangles by marking one row and reading others. A thread writes only to the row it marked.

For the triangle u > v > w, marking u's row credits the arcs from u, and marking v's credits v → w.
Totals by vertex need only the first.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.intersections.types import Arcs, Arrivals, Job, Orientation, Wanted
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


HANDS_PER_THREAD = 64  # more balance better, but make neighbouring threads share cache lines


def count_by_triangles(
    device: Device, graph: Orientation, wanted: Wanted, counts: Array
) -> list[Job]:
    """Jobs that add each arc's triangles to `counts`."""
    arrivals = graph.arrivals(1)[0]
    shared = graph.arcs, wanted.first, _marks(device, graph), counts
    return [
        _job(graph, graph.arcs.indptr, partial(_from_tails, *shared)),
        _job(graph, arrivals.start, partial(_from_heads, arrivals, *shared)),
    ]


def count_at_vertices(device: Device, graph: Orientation, totals: Array) -> list[Job]:
    """Jobs that add each vertex's triangles to `totals`."""
    arcs, marks, counts = graph.arcs, _marks(device, graph), np.zeros(graph.m, np.uint32)

    def run(first: int, end: int) -> None:
        _from_tails(arcs, arcs.indptr, marks, counts, first, end)
        _credit_vertices(arcs, counts, totals, first, end)

    return [_job(graph, arcs.indptr, run)]


@inline
def hand_size(items: int, threads: int) -> int:
    """Items are dealt to the threads in turn, so many at once."""
    return items // (threads * HANDS_PER_THREAD) + 1


def _job(graph: Orientation, start: Array, run_groups: Callable[[int, int], None]) -> Job:
    """Its items are arcs, whose cost has a bound. A batch runs the groups that `start` in it."""

    def run(first: int, end: int) -> None:
        run_groups(*np.searchsorted(start, np.array([first, end], np.uint32)))

    return Job(range(graph.m), graph.longest_row, run, is_heaviest_first=False)


def _marks(device: Device, graph: Orientation) -> Array:
    """For each thread and vertex: 0, or 1 more than its triangles so far with the marked row."""
    threads = device.count_that_fit(4 * graph.n, get_num_threads(), "a thread's marks")
    return np.zeros((threads, graph.n), np.uint32)


@inline
def _mark(arcs: Arcs, marks: Array, vertex: int) -> None:
    for arc in range(arcs.indptr[vertex], arcs.indptr[vertex + 1]):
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
    for arc in range(arcs.indptr[vertex], arcs.indptr[vertex + 1]):
        counts[arc] += marks[arcs.head[arc]] - 1
        marks[arcs.head[arc]] = 0


@parallel
def _from_tails(
    arcs: Arcs, first_wanted: Array, all_marks: Array, counts: Array, first: int, end: int
) -> None:
    for thread in prange(len(all_marks)):
        marks, size = all_marks[thread], hand_size(end - first, len(all_marks))
        for hand in range(first + np.int64(thread) * size, end, len(all_marks) * size):
            for u in range(hand, min(hand + size, end)):
                if first_wanted[u] < arcs.indptr[u + 1]:
                    _mark(arcs, marks, u)
                    second = np.uint32(arcs.indptr[u] + 1)  # no third vertex precedes the first
                    for arc in range(max(first_wanted[u], second), arcs.indptr[u + 1]):
                        v = arcs.head[arc]
                        counts[arc] += _tally(arcs.head, marks, arcs.indptr[v], arcs.indptr[v + 1])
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
        marks, size = all_marks[thread], hand_size(end - first, len(all_marks))
        for hand in range(first + np.int64(thread) * size, end, len(all_marks) * size):
            for piece in range(hand, min(hand + size, end)):
                v = arrivals.owner[piece]
                if first_wanted[v] < arcs.indptr[v + 1]:
                    _mark(arcs, marks, v)
                    for at in range(arrivals.start[piece], arrivals.start[piece + 1]):
                        _tally(arcs.head, marks, arcs.indptr[arrivals.tail[at]], arrivals.arc[at])
                    _collect(arcs, marks, v, counts)


@serial
def _credit_vertices(arcs: Arcs, counts: Array, totals: Array, first: int, end: int) -> None:
    for u in range(first, end):
        twice = np.int64(0)
        for arc in range(arcs.indptr[u], arcs.indptr[u + 1]):
            if counts[arc]:
                totals[arcs.head[arc]] += counts[arc]
                twice += np.int64(counts[arc])
        totals[u] += twice // 2
