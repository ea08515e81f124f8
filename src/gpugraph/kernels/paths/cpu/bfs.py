"""Direction-optimising breadth-first search (Beamer et al., SC 2012).

One thread pushes the narrow levels. All cores pull the widest ones, and push the other wide ones.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, serial
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel
from gpugraph.runtime.thin import UNLIMITED

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device
    from gpugraph.runtime.progress import Progress

EDGES_PER_CALL = 1 << 22  # between looks at Ctrl-C
PULL_SHARE = 14  # pull once a wide level has 1/14 of the edges not yet seen
MIN_SHARED_LEVEL = 1 << 18  # edges, which repay compiling the push of many threads
TURN = 16  # vertices of a level that a thread pushes at a time: fewer spread the hubs better
SHORT_ROW = 4  # a row up to this long is copied as so many entries, which needs no loop
LOOKAHEAD = 1024  # neighbours gathered before any is looked up, so that cache misses overlap
_NARROW, _SHARED_PUSH, _PULL = range(3)  # how to expand a level


def breadth_first(
    device: Device,
    outgoing: Csr,
    incoming: Csr | None,
    sources: np.ndarray,
    bar: Progress,
    cutoff: float = math.inf,
    budget: int = UNLIMITED,
) -> Array:
    n = len(outgoing.indptr) - 1
    depths = np.full(n, -1, np.int32)
    depths[sources] = 0
    queue = np.empty(n + 1, np.uint32)  # `_visit_gathered` writes one past the end
    queue[: len(sources)] = sources
    start, end = 0, len(sources)  # of the current level, in the queue
    unseen_edges = len(outgoing.indices)
    max_depth = int(min(cutoff, n))
    threads = cores.threads_for(unseen_edges)
    # A wide level has an edge for each vertex, and so repays a pass over them all.
    min_shared = max(n, MIN_SHARED_LEVEL) if threads > 1 else unseen_edges + 1
    limits = bool(incoming), min_shared, max_depth
    while start < end and depths[queue[start]] < max_depth:
        start, end, unseen_edges, step = _push(
            outgoing, depths, queue, start, end, unseen_edges, *limits
        )
        if step != _NARROW:
            level = depths[queue[start]]
            if incoming and step == _PULL:
                _pull(threads, incoming, depths, level)
            else:
                _push_shared(threads, outgoing, depths, queue[start:end], level)
            found = np.flatnonzero(depths == level + 1)
            start, end = end, end + len(found)
            queue[start:end] = found
        bar.advance(1)
    return depths


@serial
def _push(
    rows: Csr,
    depths: Array,
    queue: Array,
    level_start: int,
    level_end: int,
    unseen_edges: int,
    may_pull: bool,
    min_shared: int,
    max_depth: int,
) -> tuple[Integer, Integer, int, int]:
    """Expand whole levels, until one is wide or at `max_depth`, or for about EDGES_PER_CALL edges.

    Returns the bounds in `queue` of the level that is next, the edges still unseen, and how to
    expand that level.
    """
    unseen_at_pause = unseen_edges - EDGES_PER_CALL
    one = np.uint64(1)  # a signed 1 would turn these sums into floats
    start, end = np.uint64(level_start), np.uint64(level_end)
    gathered = np.empty(LOOKAHEAD + SHORT_ROW, np.uint32)
    while start < end and unseen_edges > unseen_at_pause and depths[queue[start]] < max_depth:
        level = range(start, end)
        level_edges = 0
        n_gathered = np.uint64(0)
        for slot in level:
            level_edges += (rows.indptr[queue[slot] + one] + 0) - rows.indptr[queue[slot]]
        unseen_edges -= level_edges
        if may_pull and level_edges >= len(depths) and level_edges * PULL_SHARE > unseen_edges:
            return np.int64(start), np.int64(end), unseen_edges, _PULL
        if level_edges >= min_shared:
            return np.int64(start), np.int64(end), unseen_edges, _SHARED_PUSH
        depth = np.uint32(depths[queue[start]] + 1)
        start = end  # from here on, these bound the next level
        for slot in level:
            row_start, row_end = rows.indptr[queue[slot]], rows.indptr[queue[slot] + one]
            if row_end - row_start <= SHORT_ROW and row_start + SHORT_ROW <= len(rows.indices):
                for k in range(np.uint64(SHORT_ROW)):
                    gathered[n_gathered + k] = rows.indices[row_start + k]
                n_gathered += row_end - row_start
            else:
                for edge in range(row_start, row_end):
                    head = rows.indices[edge]
                    if depths[head] < 0:
                        depths[head] = depth
                        queue[end] = head
                        end += one
            if n_gathered >= LOOKAHEAD or slot + one == start:
                end = _visit_gathered(depths, queue, end, gathered, n_gathered, depth)
                n_gathered = np.uint64(0)
    return np.int64(start), np.int64(end), unseen_edges, _NARROW


@inline
def _visit_gathered(
    depths: Array, queue: Array, end: Integer, gathered: Array, count: Integer, depth: Integer
) -> Integer:
    """Queue those of `gathered[:count]` that are unreached, and return the queue's new end.

    There is no branch, because on a mesh it would be a coin toss. As uint32, -1 is the deepest.
    """
    for k in range(count):
        head = gathered[k]
        queue[end] = head
        known = np.uint32(depths[head])
        depths[head] = min(known, depth)
        end += np.uint64(known > depth)
    return end


@parallel
def _push_shared(thread: Thread, rows: Csr, depths: Array, frontier: Array, level: Integer) -> None:
    """Put on the next level each unreached neighbour. Threads that race write the same depth."""
    for first in range(thread.number * TURN, len(frontier), thread.total * TURN):
        for vertex in frontier[first : first + TURN]:
            for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
                if depths[rows.indices[edge]] < 0:
                    depths[rows.indices[edge]] = level + 1


@parallel
def _pull(thread: Thread, incoming: Csr, depths: Array, level: Integer) -> None:
    """Put on the next level each unreached vertex that has an edge from `level`."""
    for vertex in own_range(thread, len(depths)):
        if depths[vertex] < 0:
            for edge in range(incoming.indptr[vertex], incoming.indptr[vertex + 1]):
                if depths[incoming.indices[edge]] == level:
                    depths[vertex] = level + 1
                    break
