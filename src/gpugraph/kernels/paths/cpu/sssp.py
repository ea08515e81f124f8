"""Distances from one set of sources: Dijkstra's algorithm while the search is narrow, else steps.

A vertex is *pending* if its distance has fallen since its edges were last relaxed. Its distance is
then stored negated, so that one atomic both lowers it and tells whether it was listed already.

A step relaxes the nearest share of the pending vertices, in any order and on many threads (Dong et
al., rho-stepping, SPAA 2021). That needs no heap, but some vertices are relaxed again. If too many
are, Dijkstra's algorithm takes over. A rounded sum never falls as its terms grow, so every order
ends at the same distances, bit for bit.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.frontier.cpu.operations import ThreadQueue, flush, new_counters, push
from gpugraph.kernels.frontier.types import Queue
from gpugraph.kernels.paths.cutoffs import ceiling_of, mark_unreached
from gpugraph.kernels.paths.types import WeightSummary
from gpugraph.kernels.primitives.cpu.float_atomics import compare_and_swap
from gpugraph.kernels.primitives.cpu.heap import lift, sink
from gpugraph.kernels.primitives.types import Csr, Integer, Number
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import serial, uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel, with_helpers
from gpugraph.runtime.thin import UNLIMITED

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device
    from gpugraph.runtime.progress import Progress

WORK_PER_CALL = 1 << 22  # vertices and edges, between looks at Ctrl-C
MIN_WIDTH = 128  # pending vertices from which steps beat a heap,
MIN_ENTRIES = 1 << 16  # on a graph that repays compiling them
NARROWING = 4  # steps go on until the search is so many times narrower than when they began
SAMPLES = 32  # pending vertices, whose distances decide how far a step goes
EDGES_PER_PENDING = 2  # that a step relaxes: fewer repeat less work, but take more passes
MAX_SHARE = 0.5  # of the pending vertices, that a step relaxes
MAX_REPEATED = 0.5  # share of the steps' work that may have to be done again
BATCH = 256  # pending vertices that a thread takes, or lists, at once
# The counters: of a step's pending vertices that are taken and listed, of the work of all steps and
# the part that must be repeated, and then of each thread's own list.
_TAKEN, _LISTED, _WORK, _REPEATED, _OWN = range(5)


class Search(NamedTuple):
    rows: Csr
    weights: Array
    distances: Array
    ceiling: Number


def weighted(
    device: Device,
    rows: Csr,
    weights: WeightSummary,
    sources: np.ndarray,
    bar: Progress,
    cutoff: float = math.inf,
    budget: int = UNLIMITED,
) -> Array:
    n = len(rows.indptr) - 1
    ceiling = ceiling_of(cutoff, weights.values.dtype)
    distances = np.full(n, ceiling)
    distances[sources] = -0.0
    search = Search(rows, weights.values, distances, ceiling)
    pending, spare = np.empty(n, u32), np.empty(n, u32)
    pending[: len(sources)] = sources
    n_pending = len(sources)
    width = MIN_WIDTH if len(rows.indices) >= MIN_ENTRIES else n + 1
    while n_pending:
        if n_pending < width:
            n_pending = _while_narrow(search, pending, spare, n_pending, width, bar)
        else:
            n_pending = _while_wide(search, pending, spare, n_pending, width // NARROWING, bar)
            width = 2 * max(width, n_pending)  # so that the two take turns only a few times
    return mark_unreached(distances, ceiling)


def _while_narrow(
    search: Search, heap: Array, place: Array, size: int, width: int, bar: Progress
) -> int:
    """Run Dijkstra's algorithm from heap[:size]. Returns how many are pending there afterwards."""
    keys = np.empty_like(search.distances)
    _heapify(search.distances, keys, heap, place, size)
    while 0 < size < width:
        size = _settle(search, keys, heap, place, size, width)
        bar.advance(1)
    return size


def _while_wide(
    search: Search, pending: Array, spare: Array, n_pending: int, min_width: int, bar: Progress
) -> int:
    """Take steps from pending[:n_pending]. Returns how many are pending there afterwards."""
    threads = cores.threads_for(len(search.weights))
    counters = new_counters(_OWN + threads)
    own_lists = np.empty((threads, BATCH), u32)
    limits = min_width, cores.WORK_PER_THREAD
    while _should_step(n_pending, min_width, counters):
        n_pending = with_helpers(
            threads, _take_steps, search, pending, spare, n_pending, own_lists, counters, limits
        )
        bar.advance(1)
    return n_pending


@serial
def _heapify(distances: Array, keys: Array, heap: Array, place: Array, size: int) -> None:
    for slot in range(size):
        lift(keys, heap, place, slot, -distances[heap[slot]], heap[slot])


@serial
def _settle(search: Search, keys: Array, heap: Array, place: Array, size: int, width: int) -> int:
    """Take vertices off the heap until it is wide, or for a while. Returns its new size."""
    rows, weights, distances, _ = search
    work = 0
    while 0 < size < width and work < WORK_PER_CALL:
        vertex, distance = heap[0], keys[0]
        distances[vertex] = distance
        size -= 1
        sink(keys, heap, place, size)
        start, end = rows.indptr[vertex], rows.indptr[vertex + 1]
        work += 1 + end - start
        for edge in range(start, end):
            head = rows.indices[edge]
            offer = distance + weights[edge]
            if offer < abs(distances[head]):
                is_new = distances[head] > 0
                lift(keys, heap, place, size if is_new else np.int64(place[head]), offer, head)
                distances[head] = -offer
                size += is_new
    return size


@serial
def _should_step(n_pending: int, min_width: int, counters: Array) -> bool:
    return n_pending > min_width and counters[_REPEATED, 0] <= MAX_REPEATED * counters[_WORK, 0]


@serial
def _take_steps(
    board: Array,
    search: Search,
    pending: Array,
    spare: Array,
    n_pending: int,
    own_lists: Array,
    counters: Array,
    limits: tuple[int, int],
) -> int:
    """Take steps for a while, and return how many vertices `pending` then lists."""
    min_width, work_per_thread = limits
    pause = counters[_WORK, 0] + WORK_PER_CALL
    nearest = np.empty(SAMPLES, search.distances.dtype)
    before, after = pending, spare
    while _should_step(n_pending, min_width, counters) and counters[_WORK, 0] < pause:
        reach, work = _plan_step(search, before[:n_pending], nearest)
        threads = min(work // work_per_thread + 1, len(own_lists))
        counters[_TAKEN, 0] = counters[_LISTED, 0] = 0
        _launch_step(
            board, threads, (search, before[:n_pending], reach, after, own_lists, counters)
        )
        n_pending = counters[_LISTED, 0]
        before, after = after, before
    for slot in range(n_pending):
        pending[slot] = before[slot]
    return n_pending


@uncounted
def _plan_step(search: Search, pending: Array, nearest: Array) -> tuple[Number, int]:
    """The distance up to which a step should relax vertices, and about how much work that is."""
    edges = 0
    for count in range(SAMPLES):
        distance, degree = _sample(search, pending, count)
        edges += degree
        for rank in range(count):  # an insertion sort without branches
            nearest[rank], distance = min(nearest[rank], distance), max(nearest[rank], distance)
        nearest[count] = distance
    reach = nearest[int(SAMPLES * min(EDGES_PER_PENDING * SAMPLES / (edges + 1), MAX_SHARE))]
    work = 0
    for count in range(SAMPLES):
        distance, degree = _sample(search, pending, count)
        work += 1 + degree * (distance <= reach)
    return reach, work * len(pending) // SAMPLES


@uncounted
def _sample(search: Search, pending: Array, number: int) -> tuple[Number, Integer]:
    """The distance and degree of one of SAMPLES evenly spaced vertices."""
    vertex = pending[u64(len(pending) * (2 * number + 1) // (2 * SAMPLES))]
    indptr = search.rows.indptr
    return -search.distances[vertex], np.int64(indptr[vertex + 1] - indptr[vertex])


@parallel
def _step(
    thread: Thread,
    search: Search,
    pending: Array,
    reach: Number,
    still_pending: Array,
    own_lists: Array,
    counters: Array,
) -> None:
    """Relax the pending vertices within `reach`, and list all that are pending after that."""
    rows, weights, distances, ceiling = search
    is_alone = thread.total == 1
    shared = Queue(still_pending, counters[_LISTED])
    queue = ThreadQueue(own_lists[thread.number], counters[_OWN + thread.number], shared)
    work = repeated = 0
    while True:
        first = atomics.add(counters[_TAKEN], 0, BATCH)
        if first >= len(pending):
            break
        for slot in range(u64(first), u64(min(first + BATCH, len(pending)))):
            vertex = pending[slot]
            if -distances[vertex] > reach:
                push(queue, vertex)
                continue
            distance = _take(distances, vertex, is_alone)
            start, end = rows.indptr[vertex], rows.indptr[vertex + 1]
            work += 1 + end - start
            for edge in range(start, end):
                head = rows.indices[edge]
                offer = distance + weights[edge]
                if offer < abs(distances[head]):
                    replaced = _lower(distances, head, offer, is_alone)
                    if replaced > 0:
                        push(queue, head)
                        if replaced < ceiling:
                            repeated += 1 + rows.indptr[head + 1] - rows.indptr[head]
    flush(queue)
    atomics.add(counters[_WORK], 0, work)
    atomics.add(counters[_REPEATED], 0, repeated)


_launch_step = _step.launch


@uncounted
def _take(distances: Array, vertex: Integer, is_alone: bool) -> Number:
    """Make the vertex no longer pending, and return its distance."""
    stored = distances[vertex]
    if is_alone:
        distances[vertex] = -stored
    is_done = is_alone
    while not is_done:
        stored, is_done = compare_and_swap(distances, vertex, stored, -stored)
    return -stored


@uncounted
def _lower(distances: Array, vertex: Integer, offer: Number, is_alone: bool) -> Number:
    """Make the vertex pending at `offer`, and return what was stored; 0 if that was no farther."""
    stored = distances[vertex]
    if is_alone:
        distances[vertex] = -offer
    is_done = is_alone
    while not is_done and offer < abs(stored):
        stored, is_done = compare_and_swap(distances, vertex, stored, -offer)
    return stored if is_done else distances.dtype.type(0)
