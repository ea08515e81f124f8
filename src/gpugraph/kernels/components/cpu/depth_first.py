"""Strong components by one depth-first search, in Pearce's form of Tarjan's algorithm (2016).

A vertex's one number is 0 until it is reached, then the lowest order of arrival that it is known to
reach, and at last its component. Components count down from the top, so none can look lower.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.progress import Progress

EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C
_VERTEX, _NEXT_ENTRY, _ARRIVAL, _WORDS = range(4)  # of a step of the path


class Place(NamedTuple):
    """Where the search stands."""

    start: int  # the next row to start from
    depth: int  # of the path
    n_open: int  # vertices that have left the path, but whose component is not complete
    arrivals: int


def strong_roots(rows: Csr, bar: Progress) -> Array:
    n = len(rows.indptr) - 1
    number = np.zeros(n, u32)
    path = np.empty((n, _WORDS), u32)
    open_vertices = np.empty(n, u32)
    place = Place(0, 0, 0, 0)
    while place.start < n:
        place = _search(rows, number, path, open_vertices, place)
        bar.advance(1)
    return np.invert(number, out=number).view(np.int32)


@serial
def _search(rows: Csr, number: Array, path: Array, open_vertices: Array, place: Place) -> Place:
    """Go on for about EDGES_PER_CALL edges. A component's number is NOBODY less its lowest row."""
    start, depth, n_open, arrivals = place
    work = 0
    while start < len(number) and work < EDGES_PER_CALL:
        if not depth:
            if number[u64(start)]:
                start += 1
                continue
            arrivals += 1
            _arrive(rows, number, path, depth, u32(start), arrivals)
            depth += 1
        top = u64(depth - 1)
        vertex, entry = path[top, _VERTEX], path[top, _NEXT_ENTRY]
        end, lowest = rows.indptr[vertex + 1], number[vertex]
        work += 1 - entry
        while entry < end and number[rows.indices[entry]]:
            lowest = min(lowest, number[rows.indices[entry]])
            entry = u32(entry + 1)
        work += entry
        number[vertex] = lowest
        if entry < end:
            path[top, _NEXT_ENTRY] = entry  # which is read again on the way back
            arrivals += 1
            _arrive(rows, number, path, depth, rows.indices[entry], arrivals)
            depth += 1
        else:
            depth -= 1
            open_vertices[u64(n_open)] = vertex
            n_open += 1
            if lowest == path[top, _ARRIVAL]:
                n_open = _close_component(number, open_vertices, n_open, lowest)
    return Place(start, depth, n_open, arrivals)


@uncounted
def _arrive(rows: Csr, number: Array, path: Array, depth: int, vertex: Integer, order: int) -> None:
    number[vertex] = order
    path[u64(depth), _VERTEX] = vertex
    path[u64(depth), _NEXT_ENTRY] = rows.indptr[vertex]
    path[u64(depth), _ARRIVAL] = order


@uncounted
def _close_component(number: Array, open_vertices: Array, n_open: int, arrival: int) -> int:
    """Number the open vertices that reach nothing before `arrival`. Return how many others are."""
    first, root = n_open, u32(NOBODY)
    while first and number[open_vertices[u64(first - 1)]] >= arrival:
        first -= 1
        root = min(root, open_vertices[u64(first)])
    for slot in range(u64(first), u64(n_open)):
        number[open_vertices[slot]] = NOBODY - root
    return first
