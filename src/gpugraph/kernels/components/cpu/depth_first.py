"""Strong components by one depth-first search, in Pearce's form of Tarjan's algorithm (2016).

A vertex's one number is 0 until it is reached, then an order of arrival that it is known to reach,
and at last its component. Components count down from the top, so none can look like an early one.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.progress import Progress

STEPS_PER_CALL = 1 << 24  # between looks at Ctrl-C
_VERTEX, _NEXT_ENTRY, _LOWEST, _WORDS = range(4)  # of each vertex on the path


class Search(NamedTuple):
    rows: Csr
    number: Array
    path: Array
    open_vertices: Array  # those that have left the path, but whose component is not complete


class Place(NamedTuple):
    """Where the search stands."""

    start: Integer  # the row that it has started from
    depth: Integer  # of the path
    n_open: Integer
    arrivals: Integer


def strong_roots(rows: Csr, bar: Progress) -> Array:
    n = len(rows.indptr) - 1
    search = Search(rows, np.zeros(n, u32), np.empty((n, _WORDS), u32), np.empty(n, u32))
    place = Place(0, 0, 0, 0)
    while place.start < n:
        place = _go_on(search, place, STEPS_PER_CALL)
        bar.advance(1)
    return np.invert(search.number, out=search.number).view(np.int32)


@serial
def _go_on(search: Search, place: Place, max_steps: int) -> Place:
    """Take some steps. A component's number is NOBODY less its lowest row."""
    (indptr, indices), number, path, open_vertices = search
    start, depth, n_open, arrivals = place
    steps = 0
    while start < len(number) and steps < max_steps:
        if not depth:
            if number[u32(start)]:
                start += 1
                continue
            arrivals += 1
            number[u32(start)] = arrivals
            _hold(path, depth, start, indptr[u32(start)], arrivals)
            depth += 1

        # The end of the path is kept in variables.
        depth -= 1
        vertex, entry, lowest = _held(path, depth)
        end = indptr[vertex + 1]
        while steps < max_steps:
            steps += 1
            if entry < end:
                head = indices[entry]
                entry = u32(entry + 1)
                if number[head]:
                    lowest = min(lowest, number[head])
                    continue
                _hold(path, depth, vertex, entry, lowest)
                depth += 1
                arrivals += 1
                vertex, entry, lowest = head, indptr[head], u32(arrivals)
                number[vertex] = lowest
            else:
                open_vertices[u32(n_open)] = vertex
                n_open += 1
                if lowest == number[vertex]:
                    n_open = _close_component(number, open_vertices, n_open, lowest)
                else:
                    number[vertex] = lowest
                if not depth:
                    break
                depth -= 1
                vertex, entry, its_lowest = _held(path, depth)
                lowest = min(lowest, its_lowest)
            end = indptr[vertex + 1]
        else:
            _hold(path, depth, vertex, entry, lowest)
            depth += 1
    return Place(start, depth, n_open, arrivals)


@uncounted
def _hold(path: Array, depth: int, vertex: Integer, entry: Integer, lowest: Integer) -> None:
    path[u32(depth), _VERTEX] = vertex
    path[u32(depth), _NEXT_ENTRY] = entry
    path[u32(depth), _LOWEST] = lowest


@uncounted
def _held(path: Array, depth: int) -> tuple[Integer, Integer, Integer]:
    return path[u32(depth), _VERTEX], path[u32(depth), _NEXT_ENTRY], path[u32(depth), _LOWEST]


@uncounted
def _close_component(number: Array, open_vertices: Array, n_open: int, arrival: int) -> int:
    """Number the open vertices that reach nothing before `arrival`. Return how many others are."""
    first, root = n_open, u32(NOBODY)
    while first and number[open_vertices[u32(first - 1)]] >= arrival:
        first -= 1
        root = min(root, open_vertices[u32(first)])
    for slot in range(u32(first), u32(n_open)):
        number[open_vertices[slot]] = NOBODY - root
    return first
