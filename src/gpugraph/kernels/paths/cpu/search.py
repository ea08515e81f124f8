"""Breadth-first search that pulls its wide levels on all cores, and Dijkstra's algorithm."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numba import prange

from gpugraph.kernels.paths.types import WeightSummary
from gpugraph.kernels.primitives.cpu.heap import lift, sink
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device
    from gpugraph.runtime.progress import Progress


EDGES_PER_CALL = 1 << 22  # between looks at Ctrl-C
PULL_SHARE = 14  # pull once a level has 1/14 of the edges not yet seen, and one for each vertex
LOOKAHEAD = 1024  # neighbours gathered before any is looked up, so that cache misses overlap


def breadth_first(
    device: Device, rows: Csr, incoming: Csr | None, sources: np.ndarray, bar: Progress
) -> Array:
    """Without `incoming`, no level is pulled."""
    n, unseen = len(rows.indptr) - 1, len(rows.indices)
    depths, queue = np.full(n, -1, np.int32), np.empty(n + 1, np.uint32)
    depths[sources], queue[: len(sources)] = 0, sources
    head, tail = 0, len(sources)
    while head < tail:
        head, tail, unseen, is_wide = _push(rows, depths, queue, head, tail, unseen, bool(incoming))
        if incoming and is_wide:
            level = depths[queue[head]]
            _pull(incoming, depths, level)
            found = np.flatnonzero(depths == level + 1)
            head, tail = tail, tail + len(found)
            queue[head:tail] = found
        bar.advance(1)
    return depths


def weighted(
    device: Device, rows: Csr, weights: WeightSummary, sources: np.ndarray, bar: Progress
) -> Array:
    n, size = len(rows.indptr) - 1, len(sources)
    distances = np.full(n, np.inf, weights.values.dtype)
    heap = np.empty(n, distances.dtype), np.empty(n, np.uint32), np.empty(n, np.uint32)
    distances[sources] = heap[0][:size] = 0
    heap[1][:size], heap[2][sources] = sources, np.arange(size)
    while size:
        size = _settle(rows, weights.values, distances, *heap, size)
        bar.advance(1)
    return distances


@serial
def _push(
    rows: Csr, depths: Array, queue: Array, head: int, tail: int, unseen: int, may_pull: bool
) -> tuple[Any, Any, int, bool]:
    """Expand whole levels, until one is wide or enough has been done."""
    enough, one = unseen - EDGES_PER_CALL, np.uint64(1)
    first, end, ahead = np.uint64(head), np.uint64(tail), np.empty(LOOKAHEAD + 4, np.uint32)
    while first < end and unseen > enough:
        level, edges, waiting = range(first, end), 0, np.uint64(0)
        for at in level:
            edges += (rows.indptr[queue[at] + one] + 0) - rows.indptr[queue[at]]
        unseen -= edges
        if may_pull and edges >= len(depths) and edges * PULL_SHARE > unseen:
            return np.int64(first), np.int64(end), unseen, True
        first, depth = end, np.uint32(depths[queue[first]] + 1)
        for at in level:
            start, stop = rows.indptr[queue[at]], rows.indptr[queue[at] + one]
            if stop - start <= 4 and start + 4 <= len(rows.indices):
                for step in range(np.uint64(4)):
                    ahead[waiting + step] = rows.indices[start + step]
                waiting += stop - start
            else:
                for edge in range(start, stop):
                    other = rows.indices[edge]
                    if depths[other] < 0:
                        depths[other], queue[end] = depth, other
                        end += one
            if waiting >= LOOKAHEAD or at + one == first:
                end, waiting = _admit(depths, queue, end, ahead, waiting, depth), np.uint64(0)
    return np.int64(first), np.int64(end), unseen, False


@inline
def _admit(depths: Array, queue: Array, end: Any, ahead: Array, count: Any, depth: Any) -> Any:
    """For the neighbours in short rows. Without a branch, which on a mesh is a coin toss."""
    for at in range(count):
        other = queue[end] = ahead[at]
        known = np.uint32(depths[other])
        depths[other] = min(known, depth)
        end += np.uint64(known > depth)
    return end


@parallel
def _pull(incoming: Csr, depths: Array, level: int) -> None:
    for vertex in prange(len(depths)):
        if depths[vertex] < 0:
            for edge in range(incoming.indptr[vertex], incoming.indptr[vertex + 1]):
                if depths[incoming.indices[edge]] == level:
                    depths[vertex] = level + 1
                    break


@serial
def _settle(
    rows: Csr, weights: Array, distances: Array, keys: Array, heap: Array, place: Array, size: int
) -> int:
    """Take vertices off the heap until enough has been done, and return its size."""
    done = 0
    while size and done < EDGES_PER_CALL:
        vertex, distance = heap[0], keys[0]
        size -= 1
        sink(keys, heap, place, size)
        start, end = rows.indptr[vertex], rows.indptr[vertex + 1]
        done += 1 + end - start
        for edge in range(start, end):
            other, offer = rows.indices[edge], distance + weights[edge]
            if offer < distances[other]:
                is_new = distances[other] == np.inf
                lift(keys, heap, place, size if is_new else np.int64(place[other]), offer, other)
                distances[other] = offer
                size += is_new
    return size
