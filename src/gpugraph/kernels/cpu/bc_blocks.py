"""Brandes' algorithm with a thread per source.

The way out lists each vertex's successors, so that the way back reads only shortest-path edges.
The inner loops write unconditionally and advance a cursor by a comparison, since a branch on a
neighbour's depth is mispredicted too often.
"""

import numba
import numpy as np
from numba import prange
from numpy import uint32 as u32

from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import Rows, Searchable, Sources, Tally
from gpugraph.kernels.cpu.jit import parallel, serial
from gpugraph.kernels.path_counts import COUNT_LIMIT, FIRST_COUNT, OVERFLOWED

UNSEEN = u32(0xFFFFFFFF)


def at_once(device: Device, graph: Searchable) -> int:
    return numba.get_num_threads()


def search(
    device: Device, graph: Searchable, sources: Sources, tally: Tally, scan_above: int | None = None
) -> np.ndarray:
    """Add the sources' dependencies to the tally; return each search's depth, or OVERFLOWED.

    Scanning every edge never pays on a CPU, so `scan_above` changes nothing here.
    """
    count = len(sources.vertex)
    most_successors = graph.m if graph.directed else graph.m // 2
    wanted = min(count, at_once(device, graph))
    threads = device.count_that_fit(28 * graph.n + 4 * most_successors, wanted, "one search")
    scores, depths = np.zeros((threads, graph.n)), np.empty(count, np.int32)
    _search_all(graph.outgoing, most_successors, sources, tally, scores, depths)
    for part in scores:
        np.add(tally.scores, part, out=tally.scores)
    return depths


@parallel
def _search_all(
    rows: Rows, most_successors: int, sources: Sources, tally: Tally, scores: Array, depths: Array
) -> None:
    for thread in prange(len(scores)):
        jobs = range(np.int64(thread), len(depths), len(scores))
        _search_some(rows, most_successors, sources, jobs, tally, scores[thread], depths)


@serial
def _search_some(
    rows: Rows,
    most_successors: int,
    sources: Sources,
    jobs: range,
    tally: Tally,
    scores: Array,
    depths: Array,
) -> None:
    n = len(scores)
    depth, value = np.full(n, UNSEEN), np.zeros(n)  # value: the path count, then the coefficient
    order, listed_before = np.empty(n + 1, u32), np.zeros(n + 1, u32)
    successor = np.empty(most_successors + 1, u32)
    for job in jobs:
        source = sources.vertex[job]
        order[0], depth[source], value[source] = source, 0, FIRST_COUNT
        head, tail, listed, largest = u32(0), u32(1), u32(0), 0.0
        while head < tail:
            vertex, first = order[head], listed
            below, count = u32(depth[vertex] + 1), value[vertex]
            largest = max(largest, count)
            for edge in range(rows.start[vertex], rows.start[vertex + 1]):
                neighbour = successor[listed] = rows.neighbour[edge]
                listed = u32(listed + (depth[neighbour] >= below))
            for entry in range(first, listed):
                neighbour = order[tail] = successor[entry]
                tail = u32(tail + (depth[neighbour] != below))
                depth[neighbour] = below
                value[neighbour] += count
            head = u32(head + 1)
            listed_before[head] = listed

        depths[job] = OVERFLOWED if largest > COUNT_LIMIT else depth[order[tail - 1]]
        while head > 0 and largest <= COUNT_LIMIT:
            end, head = listed_before[head], u32(head - 1)
            vertex, owed = order[head], 0.0
            for entry in range(listed_before[head], end):
                owed += value[successor[entry]]
            credit = value[vertex] * owed
            credit = credit + tally.endpoints if head else credit * tally.endpoints
            scores[vertex] += sources.weight[job] * credit
            value[vertex] = tally.targets[vertex] / value[vertex] + owed

        if tail > n // 8:
            depth[:], value[:] = UNSEEN, 0.0
        else:
            for vertex in order[:tail]:
                depth[vertex], value[vertex] = UNSEEN, 0.0
