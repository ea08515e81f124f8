"""Summaries of 64 breadth-first searches at once, with a bit for each (Then et al., MS-BFS).

Searches that reach a vertex on the same level share one pass over its edges. They do so on a
shallow graph, and on a deep one if their sources are near each other. A *group* of searches that
shares too little gives up, and has then written nothing. Each thread runs its own groups.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.distances.outputs import summary as summaries
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.distances.types import Request, Searchable, Searcher
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

LANES = 64  # the bits of a word
MIN_LANES = 8  # narrower groups would keep more threads busy, but share too little
TRIAL_LEVELS = 32  # a group that is not done by then gives up,
MIN_SHARING = 2.0  # unless so many of its searches meet on the mean vertex of that level
MEMORY_SHARE = 2  # groups leave half the spare memory to the searches that they give up
VERTEX_BYTES = itemsize(u64, u64, u32, u64, u32, u32)  # of a workspace
_SEEN, _SEEN_BEFORE = range(2)

_term = uncounted(summaries.term)

# A thread's group, which outlasts a pause for Ctrl-C. The last four fields are by lane.
GROUP = np.dtype(
    [(name, np.int64) for name in ("first", "n_lanes", "depth", "n_frontier", "n_touched")]
    + [(name, np.float64, LANES) for name in ("reached", "total", "farthest")]
    + [("arrivals", u32, LANES)],
    align=True,
)


class Workspace(NamedTuple):
    """Each array has a row for each thread. Between groups, no search has seen a vertex."""

    lanes: Array  # by vertex: the searches that have seen it, and those that had before this level
    frontier: Array
    frontier_lanes: Array  # by place in the frontier: the searches that have just arrived
    found: Array  # the next frontier, and room for one more
    touched: Array  # the vertices that any search has seen, and room for one more


def bit_parallel_searches(
    device: Device, graph: Searchable, request: Request, summary: Summary, job_count: int
) -> Searcher | None:
    """The searcher, or None if the jobs are too few or too short to gain, or memory is short."""
    n, work = graph.n, job_count * (graph.n + graph.m)
    threads = cores.threads_for(work / LANES)
    width = min(-(-job_count // threads), LANES)
    if width < MIN_LANES or work <= device.tuning.trivial_work:
        return None
    if threads * n * VERTEX_BYTES > device.spare_bytes() // MEMORY_SHARE:
        return None
    workspace = Workspace(
        lanes=np.zeros((threads, n, 2), u64),
        frontier=np.empty((threads, n), u32),
        frontier_lanes=np.empty((threads, n), u64),
        found=np.empty((threads, n + 1), u32),
        touched=np.empty((threads, n + 1), u32),
    )
    groups = np.zeros(threads, GROUP)

    def search(jobs: Array) -> np.ndarray:
        sources = graph.numbering.vertex_of[request.sources[jobs]]
        batch = Batch(jobs, sources, np.zeros(len(jobs), bool), np.zeros(1, np.int64), width)
        limits = Limits(request.cutoff, cores.WORK_PER_CALL, TRIAL_LEVELS)
        while batch.n_taken[0] < len(jobs) or groups["n_lanes"].any():
            _run_groups(threads, graph.outgoing, batch, limits, workspace, groups, summary)
        return batch.is_done

    return Searcher(threads * width, search)


class Batch(NamedTuple):
    jobs: Array
    sources: Array  # their vertices
    is_done: Array
    n_taken: Array  # of one int64: how many jobs have been started
    width: int  # how many make a group


class Limits(NamedTuple):
    cutoff: float
    work: int  # of a thread, before it pauses
    trial_levels: int


@parallel
def _run_groups(
    thread: Thread,
    rows: Csr,
    batch: Batch,
    limits: Limits,
    workspaces: Workspace,
    groups: Array,
    summary: Summary,
) -> None:
    """Go on level by level and group by group, until no job is left or it is time to pause."""
    at = thread.number
    lanes, frontier, frontier_lanes, found, touched = workspaces
    own = Workspace(lanes[at], frontier[at], frontier_lanes[at], found[at], touched[at])
    group = groups[at]
    work = 0
    while work < limits.work:
        if group.n_lanes:
            n_found, edges = _expand(rows, own, group.n_frontier)
            work += edges + LANES
            group.depth += 1
        else:
            group.first = atomics.add(batch.n_taken, 0, batch.width)
            if group.first >= len(batch.jobs):
                return
            n_found = _start(own, group, batch.sources[group.first : group.first + batch.width])
        _advance(own, group, n_found)
        n_arrivals = _add_level(group, _term(summary, float(group.depth)))
        if not n_found or group.depth + 1 > limits.cutoff:
            _write(group, batch, summary)
            _forget(own, group)
        elif group.depth == limits.trial_levels and n_arrivals < MIN_SHARING * n_found:
            _forget(own, group)


@uncounted
def _start(own: Workspace, group: Any, sources: Array) -> int:
    """Put the sources in `found`, and return how many distinct ones there are."""
    group.n_lanes = len(sources)
    group.depth = n_found = 0
    for lane in range(LANES):
        group.reached[lane] = group.total[lane] = group.farthest[lane] = 0
    for lane in range(len(sources)):
        own.found[n_found] = source = sources[lane]
        n_found += own.lanes[source, _SEEN] == 0
        own.lanes[source, _SEEN] |= u64(1) << u64(lane)
    return n_found


@uncounted
def _expand(rows: Csr, own: Workspace, n_frontier: int) -> tuple[Integer, int]:
    """List in `found` the vertices that gain a search. Returns how many, and the work that took.

    The inner loop has no branch, because it would often be mispredicted.
    """
    n_found, work = u64(0), 0
    for place in range(n_frontier):
        vertex, arriving = own.frontier[place], own.frontier_lanes[place]
        start, end = rows.indptr[vertex], rows.indptr[vertex + 1]
        work += 1 + end - start
        for edge in range(start, end):
            head = own.found[n_found] = rows.indices[edge]
            seen = own.lanes[head, _SEEN]
            own.lanes[head, _SEEN] = seen | arriving
            n_found += u64((seen == own.lanes[head, _SEEN_BEFORE]) & (arriving & ~seen != 0))
    return np.int64(n_found), work


@uncounted
def _advance(own: Workspace, group: Any, n_found: Integer) -> None:
    """Make the vertices that were found the frontier, and count each search's arrivals."""
    arrivals = group.arrivals
    for lane in range(LANES):
        arrivals[lane] = 0
    n_touched = u64(group.n_touched)
    for place in range(n_found):
        vertex = own.frontier[place] = own.touched[n_touched] = own.found[place]
        seen, before = own.lanes[vertex, _SEEN], own.lanes[vertex, _SEEN_BEFORE]
        own.lanes[vertex, _SEEN_BEFORE] = seen
        own.frontier_lanes[place] = seen ^ before
        n_touched += u64(before == 0)
    group.n_frontier, group.n_touched = n_found, n_touched
    _count_bits(own.frontier_lanes[:n_found], arrivals)


@uncounted
def _count_bits(words: Array, counts: Array) -> None:
    """Add to counts[i] the words that have bit i. Eight counts at a time share a word's bytes."""
    for first in range(0, len(words), 255):
        some = words[first : first + 255]
        for bit in range(8):
            sums = u64(0)
            for place in range(len(some)):
                sums += some[place] >> u64(bit) & u64(0x0101010101010101)
            for byte in range(8):
                counts[8 * byte + bit] += sums >> u64(8 * byte) & u64(0xFF)


@uncounted
def _add_level(group: Any, term: float) -> int:
    """Add the arrivals to the searches' summaries, and return how many there are in all."""
    arrivals, total = group.arrivals, group.total
    n_arrivals = most = 0
    for lane in range(LANES):
        n_arrivals += arrivals[lane]
        most = max(most, arrivals[lane] + 0)
        group.reached[lane] += arrivals[lane]
        group.farthest[lane] = group.depth if arrivals[lane] else group.farthest[lane]
    if term == group.depth:
        for lane in range(LANES):
            total[lane] += term * arrivals[lane]
    else:  # one at a time, so that the sum rounds as that of a search on its own
        for count in range(most):
            for lane in range(LANES):
                total[lane] += term if count < arrivals[lane] else 0.0
    return n_arrivals


@uncounted
def _write(group: Any, batch: Batch, summary: Summary) -> None:
    for lane in range(group.n_lanes):
        job = batch.jobs[group.first + lane]
        summary.reached[job] = group.reached[lane]
        summary.total[job] = group.total[lane]
        summary.farthest[job] = group.farthest[lane]
        batch.is_done[group.first + lane] = True


@uncounted
def _forget(own: Workspace, group: Any) -> None:
    for vertex in own.touched[: group.n_touched]:
        own.lanes[vertex, _SEEN] = own.lanes[vertex, _SEEN_BEFORE] = 0
    group.n_lanes = group.n_touched = 0
