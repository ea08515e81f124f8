"""Intersecting lists by marking one vertex's neighbours in a bitmap. Each thread has its own."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import neighbours
from gpugraph.kernels.intersections.cpu.triangles import threads_to_count
from gpugraph.kernels.intersections.types import Arcs, InArcs, Job, Lists, Orientation, Wanted
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

MAX_PIECES = 8  # for one hub: more balance better, but each marks all its neighbours again


def count_by_bitmap(device: Device, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    in_arcs, _ = graph.in_arcs(MAX_PIECES)
    words = -(-graph.n // 32)
    threads = device.count_that_fit(
        words * itemsize(np.uint32), threads_to_count(graph), "a bitmap"
    )
    pool = np.zeros((threads, words), np.uint32)
    run = partial(_probe_pieces, threads, graph.arcs, graph.lists, in_arcs, wanted, pool, counts)
    return [Job(range(len(in_arcs.head)), min(graph.max_degree**2, graph.m), run)]


@parallel
def _probe_pieces(
    thread: Thread,
    arcs: Arcs,
    lists: Lists,
    in_arcs: InArcs,
    wanted: Wanted,
    pool: Array,
    counts: Array,
    first: int,
    end: int,
) -> None:
    bitmap = pool[thread.number]
    for piece in range(first + thread.number, end, thread.total):
        v = in_arcs.head[piece]
        mark(lists.indices, lists.start[v], lists.end[v], bitmap)
        for at in range(in_arcs.indptr[piece], in_arcs.indptr[piece + 1]):
            u, arc = in_arcs.tail[at], in_arcs.arc[at]
            if neighbours.is_wanted(wanted, u, arc):
                loops = neighbours.loops_at_arc(arcs, lists, u, v)
                found = count_marked(lists.indices, lists.start[u], lists.end[u], bitmap)
                counts[arc] += found - np.int64(loops)
        unmark(lists.indices, lists.start[v], lists.end[v], bitmap)


@uncounted
def mark(indices: Array, start: Integer, end: Integer, bitmap: Array) -> None:
    for entry in range(start, end):
        bitmap[indices[entry] >> 5] |= 1 << (indices[entry] & 31)


@uncounted
def unmark(indices: Array, start: Integer, end: Integer, bitmap: Array) -> None:
    """Undo `mark`. Whole words are cleared, since nothing else is marked."""
    for entry in range(start, end):
        bitmap[indices[entry] >> 5] = 0


@uncounted
def count_marked(indices: Array, start: Integer, end: Integer, bitmap: Array) -> int:
    found = 0
    for entry in range(start, end):
        found += bitmap[indices[entry] >> 5] >> (indices[entry] & 31) & 1 != 0
    return found
