"""Triangles by marking one row and reading others. A thread writes only to the row it marked.

So no atomics are needed, but counts by arc take two passes. For the triangle u > v > w, marking u's
row credits the arcs from u, and marking v's credits v → w. Totals by vertex need only the first.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import neighbours
from gpugraph.kernels.intersections.types import Arcs, InArcs, Job, Orientation, Wanted
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import inline, serial
from gpugraph.runtime.jit.parallel import Thread, parallel
from gpugraph.runtime.progress import batches

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

BLOCKS_PER_THREAD = 64  # more balance better, but make neighbouring threads share cache lines
VISITS_PER_ARC = 100  # a guess, for the number of threads and the size of the first batch


def count_by_triangles(
    device: Device, graph: Orientation, wanted: Wanted, counts: Array
) -> list[Job]:
    arcs = graph.arcs
    in_arcs, _ = graph.in_arcs(max_pieces=1)
    marks = _new_marks(device, graph)
    from_tails = partial(_from_tails, len(marks), arcs, wanted.first, marks, counts)
    from_heads = partial(_from_heads, len(marks), in_arcs, arcs, wanted.first, marks, counts)
    return [_job(graph, arcs.indptr, from_tails), _job(graph, in_arcs.indptr, from_heads)]


def count_at_vertices(device: Device, graph: Orientation, totals: Array) -> list[Job]:
    arcs = graph.arcs
    marks = _new_marks(device, graph)
    counts = np.zeros(graph.m, np.uint32)

    def run_rows(first: int, end: int) -> None:
        _from_tails(len(marks), arcs, arcs.indptr, marks, counts, first, end)
        _credit_vertices(arcs, counts, totals, first, end)

    return [_job(graph, arcs.indptr, run_rows)]


def count_between(device: Device, passing: Chunk, held: Chunk, totals: Array) -> None:
    threads = cores.threads_for(VISITS_PER_ARC * len(passing.indices))
    seconds_each = VISITS_PER_ARC**2 / device.tuning.edges_per_second
    for rows in batches(device.tuning, len(passing.indptr) - 1, seconds_each, 1):
        _count_between(threads, passing, held, totals, rows.start, rows.stop)


def threads_to_count(graph: Orientation) -> int:
    return cores.threads_for(graph.m + graph.n_wedges)


@inline
def own_blocks(thread: Thread, first: int, end: int) -> tuple[range, int]:
    """Where the thread's blocks of first:end start, and their size. The threads take turns."""
    size = (end - first) // (thread.total * BLOCKS_PER_THREAD) + 1
    return range(first + thread.number * size, end, thread.total * size), size


def _job(graph: Orientation, indptr: Array, run_rows: Callable[[int, int], None]) -> Job:
    """A job of arcs, since their cost has a bound. A batch runs the rows that start within it."""

    def run(first: int, end: int) -> None:
        run_rows(*np.searchsorted(indptr, np.array([first, end], np.uint32)))

    return Job(range(graph.m), graph.longest_row, run, is_heaviest_first=False)


def _new_marks(device: Device, graph: Orientation) -> Array:
    """For each thread and vertex: 0, or 1 more than its triangles so far with the marked row."""
    thread_bytes = graph.n * itemsize(np.uint32)
    threads = device.count_that_fit(thread_bytes, threads_to_count(graph), "a thread's marks")
    return np.zeros((threads, graph.n), np.uint32)


@inline
def _mark_row(arcs: Arcs, marks: Array, vertex: int) -> None:
    for arc in range(arcs.indptr[vertex], arcs.indptr[vertex + 1]):
        marks[arcs.head[arc]] = 1


@inline
def _count_marked(heads: Array, marks: Array, start: int, end: int) -> int:
    """How many of heads[start:end] are marked. Each of those marks gains 1."""
    found = 0
    for arc in range(start, end):
        mark = marks[heads[arc]]
        marks[heads[arc]] = mark + (mark != 0)
        found += mark != 0
    return found


@inline
def _collect_row(arcs: Arcs, marks: Array, vertex: int, counts: Array) -> None:
    """Add what the marks have gained to the counts of the row's arcs, and clear them."""
    for arc in range(arcs.indptr[vertex], arcs.indptr[vertex + 1]):
        counts[arc] += marks[arcs.head[arc]] - 1
        marks[arcs.head[arc]] = 0


@parallel
def _from_tails(
    thread: Thread,
    arcs: Arcs,
    first_wanted: Array,
    all_marks: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    """Credit u → v and u → w, for each u in first:end."""
    marks = all_marks[thread.number]
    blocks, size = own_blocks(thread, first, end)
    for block in blocks:
        for u in range(block, min(block + size, end)):
            if first_wanted[u] < arcs.indptr[u + 1]:
                _mark_row(arcs, marks, u)
                second = np.uint32(arcs.indptr[u] + 1)  # the first head has no w before it
                for arc in range(max(first_wanted[u], second), arcs.indptr[u + 1]):
                    v = arcs.head[arc]
                    v_start, v_end = arcs.indptr[v], arcs.indptr[v + 1]
                    counts[arc] += _count_marked(arcs.head, marks, v_start, v_end)
                _collect_row(arcs, marks, u, counts)


@parallel
def _from_heads(
    thread: Thread,
    in_arcs: InArcs,
    arcs: Arcs,
    first_wanted: Array,
    all_marks: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    """Credit v → w, for the head v of each of the pieces first:end."""
    marks = all_marks[thread.number]
    blocks, size = own_blocks(thread, first, end)
    for block in blocks:
        for piece in range(block, min(block + size, end)):
            v = in_arcs.head[piece]
            if first_wanted[v] < arcs.indptr[v + 1]:
                _mark_row(arcs, marks, v)
                for at in range(in_arcs.indptr[piece], in_arcs.indptr[piece + 1]):
                    u = in_arcs.tail[at]
                    _count_marked(arcs.head, marks, arcs.indptr[u], in_arcs.arc[at])
                _collect_row(arcs, marks, v, counts)


@serial
def _credit_vertices(arcs: Arcs, counts: Array, totals: Array, first: int, end: int) -> None:
    """After `_from_tails`, a triangle is counted on two arcs: once for each head, twice for u."""
    odd = 0  # a row's counts have an even sum, so nothing is carried on to the next row
    for arc in range(arcs.indptr[first], arcs.indptr[end]):
        twice = odd + counts[arc]
        totals[arcs.head[arc]] += counts[arc]
        totals[arcs.tail[arc]] += twice >> 1
        odd = twice & 1


@parallel
def _count_between(
    thread: Thread, passing: Chunk, held: Chunk, totals: Array, first: int, end: int
) -> None:
    """Merge the rows of each arc's ends. A streamed call has no memory for marks."""
    heads = passing.indices
    for row in range(first + thread.number, end, thread.total):
        for arc in range(passing.indptr[row] + 0, passing.indptr[row + 1] + 0):
            if neighbours.holds(held, heads[arc]):
                start, v_end = neighbours.list_of(held, heads[arc])
                u_arc, v_arc = passing.indptr[row] + 0, start + 0
                count = 0
                while u_arc < arc and v_arc < v_end:
                    one, other = heads[u_arc], held.indices[v_arc]
                    if one == other:
                        count += 1
                        atomics.add(totals, one, 1)
                    u_arc += one <= other
                    v_arc += other <= one
                if count:
                    atomics.add(totals, passing.first_row + row, count)
                    atomics.add(totals, heads[arc], count)
