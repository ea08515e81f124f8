"""One search's way out: vertices in order of distance, each with its successors on shortest paths.

The inner loops write unconditionally and advance a cursor by a comparison, since a branch on a
neighbour's distance is mispredicted too often. Arrays that a search does not need are None, and the
compiler drops the code for them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality import path_counts
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT, FIRST_COUNT
from gpugraph.kernels.centrality.types import OVERFLOWED, SWALLOWED, Rule
from gpugraph.kernels.primitives.cpu.heap import lift, sink
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, uncounted

UNSEEN = u32(0xFFFFFFFF)

_is_step = inline(path_counts.is_step)


class Workspace(NamedTuple):
    """One thread's scratch memory."""

    depth: Array  # by vertex; with lengths, its place in the heap
    value: Array  # by vertex: the path count, which the way back replaces by the coefficient
    order: Array
    listed_before: Array  # by position in `order`, and one more: where its successors start
    successor: Array
    entry: Array  # for each successor, the edge to it; or None
    distance: Array  # by vertex; this and the heap are None without lengths
    heap_keys: Array
    heap: Array


def bytes_for_books(n: int, successors: int, has_lengths: bool, has_entries: bool) -> int:
    return (20 + 20 * has_lengths) * n + (4 + 4 * has_entries) * successors


def new_books(n: int, successors: int, has_lengths: bool, has_entries: bool) -> Workspace:
    listing = np.empty(n + 1, u32), np.zeros(n + 1, u32), np.empty(successors + 1, u32)
    entry = np.empty(successors + 1, u32) if has_entries else None
    measured = (np.full(n, np.inf), np.empty(n), np.empty(n, u32)) if has_lengths else (None,) * 3
    return Workspace(np.full(n, UNSEEN), np.zeros(n), *listing, entry, *measured)


@uncounted
def explore(
    rows: Csr, lengths: Array, rule: Rule, books: Workspace, source: Any, count: bool
) -> tuple[Any, Any]:
    """How many vertices were reached, and a report. Without `count`, only distances are right."""
    books.value[source] = FIRST_COUNT
    if lengths is None:
        return _by_hops(rows, rule, books, source)
    reached, report = _by_length(rows, lengths, rule, books, source)
    if count and report == 0 and _count_paths(rows, lengths, rule, books, reached) > COUNT_LIMIT:
        report = OVERFLOWED
    return reached, report


@uncounted
def distance_of(books: Workspace, distance: Array, vertex: Any) -> float:
    if distance is None:
        return float(books.depth[vertex])
    return distance[vertex]


@uncounted
def forget(books: Workspace, reached: Any) -> None:
    """Writing all vertices in order beats scattering over many."""
    if reached > len(books.depth) // 8:
        for vertex in range(np.uint64(len(books.depth))):
            _forget_one(books, vertex)
    else:
        for slot in range(reached):
            _forget_one(books, books.order[slot])


@uncounted
def _forget_one(books: Workspace, vertex: Any) -> None:
    books.depth[vertex], books.value[vertex] = UNSEEN, 0.0
    _store(books.distance, vertex, np.inf)


@uncounted
def _store(array: Array, at: Any, value: Any) -> None:
    if array is not None:
        array[at] = value


@uncounted
def _by_hops(rows: Csr, rule: Rule, books: Workspace, source: Any) -> tuple[Any, Any]:
    depth, value, order, successor = books.depth, books.value, books.order, books.successor
    order[0], depth[source] = source, 0
    head, tail, listed, largest = u32(0), u32(1), u32(0), 0.0
    deepest = u32(min(rule.cutoff, len(depth)))
    while head < tail:
        vertex, first = order[head], listed
        below, count = u32(depth[vertex] + 1), value[vertex]
        largest = max(largest, count)
        end = rows.indptr[vertex + 1] if below <= deepest else u32(0)
        for edge in range(rows.indptr[vertex], end):
            neighbour = successor[listed] = rows.indices[edge]
            _store(books.entry, listed, edge)
            listed = u32(listed + (depth[neighbour] >= below))
        for entry in range(first, listed):
            neighbour = order[tail] = successor[entry]
            tail = u32(tail + (depth[neighbour] != below))
            depth[neighbour] = below
            value[neighbour] += count
        head = u32(head + 1)
        books.listed_before[head] = listed
    return tail, OVERFLOWED if largest > COUNT_LIMIT else np.int64(depth[order[tail - 1]])


@uncounted
def _by_length(
    rows: Csr, lengths: Array, rule: Rule, books: Workspace, source: Any
) -> tuple[Any, Any]:
    """Dijkstra's algorithm. In place of successors it lists the edges that were good when met."""
    distance, keys, heap, place = books.distance, books.heap_keys, books.heap, books.depth
    keys[0], heap[0], distance[source] = 0.0, source, 0.0
    size, reached, listed, report = 1, u32(0), u32(0), np.int64(0)
    while size:
        vertex, own, first = heap[0], keys[0], listed
        size -= 1
        sink(keys, heap, place, size)
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            books.successor[listed], known = edge, distance[rows.indices[edge]]
            is_good = _is_step(own, lengths[edge], known, rule.stretch)
            if is_good & _is_step(own, lengths[edge], own, rule.stretch):
                report, is_good = SWALLOWED - np.int64(edge), known > own
            listed = u32(listed + is_good)
        for entry in range(first, listed):
            edge = books.successor[entry]
            other, offer = rows.indices[edge], own + lengths[edge]
            if offer < distance[other] and offer <= rule.cutoff:
                is_new = distance[other] == np.inf
                lift(keys, heap, place, size if is_new else np.int64(place[other]), offer, other)
                distance[other] = offer
                size += is_new
        books.order[reached], reached = vertex, u32(reached + 1)
        books.listed_before[reached] = listed
    return reached, report


@uncounted
def _count_paths(rows: Csr, lengths: Array, rule: Rule, books: Workspace, reached: Any) -> float:
    """Keep the listed edges that the final distances bear out. Returns the largest count."""
    distance, value, successor = books.distance, books.value, books.successor
    end, listed, largest = u32(0), u32(0), 0.0
    for slot in range(reached):
        vertex, start, end = books.order[slot], end, books.listed_before[slot + 1]
        own, count = distance[vertex], value[vertex]
        largest = max(largest, count)
        for entry in range(start, end):
            edge = successor[entry]
            other = successor[listed] = rows.indices[edge]
            _store(books.entry, listed, edge)
            known = distance[other]
            is_kept = _is_step(own, lengths[edge], known, rule.stretch) & (known < np.inf)
            value[other] += count if is_kept else 0.0
            listed = u32(listed + is_kept)
        books.listed_before[slot + 1] = listed
    return largest
