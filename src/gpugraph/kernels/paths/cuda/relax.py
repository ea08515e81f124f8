"""The parts of a round of shortest paths: selecting pending vertices, and relaxing their edges.

A distance is held as a key, an integer in the same order, so that lowering it is one native atomic.
A vertex is pending, a bit in a bitset, from when its key falls until its edges are relaxed. A round
calls `select_frontier`, waits at a barrier, and then calls `push` and `end_round`.

How `push` works depends on the frontier. A wide one is shared among all warps. With a narrow one,
each block goes on from its share for many steps, with a queue in shared memory, and atomic minima
correct whatever it gets wrong. With a thin one, a thread also runs along chains by itself.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.paths.cuda.chunk import (
    ChunkPlace,
    entries_of,
    first_vertex,
    has_row,
    note_lowered,
    row_of_vertex,
    take_waiting,
)
from gpugraph.kernels.primitives.cuda.frontier import (
    FourEdges,
    Frontier,
    append_vertices,
    edge_of,
    for_each_edge,
)
from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.rows import row_among
from gpugraph.kernels.primitives.cuda.warp import ALL_LANES, WARP, lane, lowest_bit, warp_rank
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

THREADS = 1024
QUEUE_SLOTS = 2 * THREADS  # a block has two queues, each with an edge for every thread
LOCAL_STEPS = 64  # in one round: more save barriers, but follow more paths that prove too long
LOCAL_ROW = 32  # a longer row waits for the next round, where the whole GPU shares it
THIN_EDGES = 32  # with so few in the frontier, the GPU can do no better than to run along chains
CHAIN_STEPS = 2048  # more save rounds, but overshoot further where two fronts meet
NO_KEY = 2**63 - 1

# All blocks add to a round's report. Three reports take turns to be read, added to and cleared.
REPORTS = 3
REPORT_SLOTS = 3
FRONTIER_SIZE = 0  # the frontier's counter
LOWEST_KEY = 1  # NO_KEY less the lowest pending key, so that 0 means that none is pending
EXTRA_EDGES = 2  # the edges met beyond those of the frontier

# A block's counters: three queue sizes, which take turns likewise, and then its extra edges.
BLOCK_COUNTERS = 4
QUEUE_SIZES = 3
BLOCK_EXTRA_EDGES = 3


class Search(NamedTuple):
    """The graph and the state of a search, in global memory."""

    rows: Csr
    weights: Array  # not read by breadth-first search
    keys: Array
    pending: Array  # two bitsets: a round empties one, and fills the other for the next round
    frontier: Frontier
    reports: Array
    place: ChunkPlace | None  # if `rows` are only a chunk


class BlockMemory(NamedTuple):
    """A block's shared memory. Each step of `_push_locally` reads one queue and fills the other."""

    queued_edge: Array
    queued_key: Array  # of the edge's tail
    counters: Array
    report: Array  # the block's part of the round's; only LOWEST_KEY is used


# Given an edge and the key of its tail, the key that it offers its head.
OfferAlong: TypeAlias = Callable[[Search, Integer, Integer], Integer]


@device_function
def start_from(
    search: Search, place: ChunkPlace | None, grid: Grid, sources: Array, unreached: Integer
) -> None:
    """Make the sources pending with a key of 0, and give every other vertex the key `unreached`.

    Without any, the search goes on from where the last launch left it.
    """
    if place is not None:
        take_waiting(place, search.pending)
        barrier(grid)
    if not len(sources):
        return
    for vertex in range(cuda.grid(1), len(search.keys), cuda.gridsize(1)):
        search.keys[u32(vertex)] = unreached
    for word in range(cuda.grid(1), len(search.pending), cuda.gridsize(1)):
        search.pending[u32(word)] = 0
    barrier(grid)
    for index in range(cuda.grid(1), len(sources), cuda.gridsize(1)):
        search.keys[sources[index]] = 0
        _mark_pending(search, u32(0), sources[index])
    barrier(grid)


@device_function
def report_of(round_number: int) -> int:
    """Where the round's report starts in `Search.reports`."""
    return round_number % REPORTS * REPORT_SLOTS


@device_function
def bitset_after(search: Search, round_number: int) -> Integer:
    """Where the bitset that the round fills starts in `Search.pending`."""
    return u32((~round_number & 1) * (len(search.pending) >> 1))


@device_function
def select_frontier(search: Search, round_number: int, limit: Integer, appends: bool) -> Integer:
    """Take the pending vertices with keys up to `limit`, and if `appends`, make them the frontier.

    The others stay pending. Returns the lowest key that this thread saw among those, or NO_KEY.
    """
    words = u32(len(search.pending) >> 1)
    this_bitset = bitset_after(search, round_number + 1)
    next_bitset = bitset_after(search, round_number)
    keys = search.keys[first_vertex(search.place) :]  # of the rows
    lowest = i64(NO_KEY)
    first_word = u32(warp_rank() * WARP)
    while first_word < words:
        word = u32(first_word + lane())
        chosen = u32(0)
        pending = search.pending[u32(this_bitset + word)] if word < words else u32(0)
        bits = pending
        while bits:
            bit = lowest_bit(bits)
            bits = u32(bits & (bits - 1))
            key = keys[u32(word * 32 + bit)]
            if key <= limit:
                chosen = u32(chosen | u32(1 << bit))
            else:
                lowest = min(lowest, i64(key))
        if pending:
            search.pending[u32(this_bitset + word)] = 0
            search.pending[u32(next_bitset + word)] = u32(pending ^ chosen)
        if appends:
            slot = report_of(round_number) + FRONTIER_SIZE
            append_vertices(search.frontier, search.reports, slot, search.rows, keys, word, chosen)
        first_word = u32(first_word + cuda.gridsize(1))
    return lowest


@device_function
def is_narrow(n_edges: Integer) -> bool:
    """Whether a frontier of so many edges would leave at least half of all threads idle."""
    return n_edges <= cuda.gridDim.x * (THREADS // 2)


@device_function
def push(
    search: Search,
    block: BlockMemory,
    offer_along: OfferAlong,
    round_number: int,
    n_vertices: Integer,
    n_edges: Integer,
    limit: Integer,
    lowest: Integer,
) -> tuple[Integer, Integer]:
    """Relax the edges of the frontier, whose size is `n_vertices` and `n_edges`.

    Returns the lowest of `lowest` and the keys that this thread made pending, and how many extra
    edges it relaxed.
    """
    next_bitset = bitset_after(search, round_number)
    if is_narrow(n_edges):
        return _push_locally(
            search, block, offer_along, next_bitset, n_vertices, n_edges, limit, lowest
        )
    context = search, offer_along, next_bitset
    return for_each_edge(search.frontier, n_vertices, n_edges, _relax_four, context, lowest), u32(0)


@device_function
def end_round(
    search: Search,
    grid: Grid,
    block: BlockMemory,
    round_number: int,
    lowest: Integer,
    extra_edges: Integer,
) -> Integer:
    """Add each thread's figures to the report. Return the lowest pending key of all, or NO_KEY."""
    for step in (16, 8, 4, 2, 1):
        lowest = min(lowest, cuda.shfl_xor_sync(ALL_LANES, lowest, step))
    if lane() == 0 and lowest != NO_KEY:
        cuda.atomic.max(block.report, LOWEST_KEY, NO_KEY - lowest)
    if extra_edges:
        cuda.atomic.add(block.counters, BLOCK_EXTRA_EDGES, extra_edges)
    cuda.syncthreads()
    reports = search.reports
    if cuda.threadIdx.x == 0:
        report = report_of(round_number)
        cuda.atomic.max(reports, report + LOWEST_KEY, block.report[LOWEST_KEY])
        cuda.atomic.add(reports, report + EXTRA_EDGES, i64(block.counters[BLOCK_EXTRA_EDGES]))
        clear_block_report(block)
    if cuda.grid(1) < REPORT_SLOTS:
        reports[report_of(round_number + 1) + cuda.grid(1)] = 0
    barrier(grid)
    return NO_KEY - reports[report_of(round_number) + LOWEST_KEY]


@device_function
def clear_block_report(block: BlockMemory) -> None:
    block.report[LOWEST_KEY] = 0
    block.counters[BLOCK_EXTRA_EDGES] = 0


@device_function
def _mark_pending(search: Search, bitset: Integer, vertex: Integer) -> None:
    row = row_of_vertex(search.place, vertex)
    cuda.atomic.or_(search.pending, u32(bitset + (row >> 5)), u32(1 << (row & 31)))


@device_function
def _relax_four(
    context: tuple[Search, OfferAlong, Integer], lowest: Integer, edges: FourEdges
) -> Integer:
    search, offer_along, next_bitset = context
    indices = search.rows.indices
    keys = search.keys
    (a, key_a), (b, key_b), (c, key_c), (d, key_d) = edges
    heads = indices[a], indices[b], indices[c], indices[d]
    offers = (
        offer_along(search, a, key_a),
        offer_along(search, b, key_b),
        offer_along(search, c, key_c),
        offer_along(search, d, key_d),
    )
    known = keys[heads[0]], keys[heads[1]], keys[heads[2]], keys[heads[3]]
    for k in range(4):
        if offers[k] < known[k]:  # losing the race marks the vertex needlessly, but saves a wait
            cuda.atomic.min(keys, heads[k], offers[k])
            note_lowered(search.place, heads[k])
            if has_row(search.place, heads[k]):
                _mark_pending(search, next_bitset, heads[k])
                lowest = min(lowest, i64(offers[k]))
    return lowest


@device_function
def _push_locally(
    search: Search,
    block: BlockMemory,
    offer_along: OfferAlong,
    next_bitset: Integer,
    n_vertices: Integer,
    n_edges: Integer,
    limit: Integer,
    lowest: Integer,
) -> tuple[Integer, Integer]:
    """As `push`, but each block goes on from its share of the frontier, without the others.

    In a step, each thread relaxes one edge. If that lowers the head's key, the head's edges join
    the queue for the next step; if they may not, or do not all fit, the head becomes pending.
    """
    thread = u32(cuda.threadIdx.x)
    per_block = u32(n_edges // cuda.gridDim.x + 1)
    number = u32(cuda.blockIdx.x * per_block + thread)  # among the frontier's edges
    extra_edges = u32(0)
    has_edge = thread < per_block and number < n_edges
    edge, key = u32(0), limit  # only for their types
    if has_edge:
        place = row_among(search.frontier.edges_before, n_vertices, number)
        edge, key = edge_of(search.frontier, place, number)
    if thread < QUEUE_SIZES:
        block.counters[thread] = 0
    cuda.syncthreads()

    step = u32(1)
    counter = u32(0)  # which holds the size of the queue that this step fills
    while True:
        queue = u32((step & 1) * THREADS)
        if has_edge:
            head = search.rows.indices[edge]
            key = offer_along(search, edge, key)
            if n_edges <= THIN_EDGES and key < search.keys[head]:
                head, key = _follow_chain(search, offer_along, edge, head, key)
            start, end = entries_of(search.place, search.rows, head)
            if cuda.atomic.min(search.keys, head, key) > key:
                note_lowered(search.place, head)
                degree = u32(end - start)
                slot = u32(THREADS)  # past the queue's end
                if key <= limit and degree <= LOCAL_ROW and step < LOCAL_STEPS:
                    slot = u32(cuda.atomic.add(block.counters, counter, degree))
                while start < end and slot < THREADS:
                    block.queued_edge[u32(queue + slot)] = start
                    block.queued_key[u32(queue + slot)] = key
                    start = u32(start + 1)
                    slot = u32(slot + 1)
                if start < end:
                    _mark_pending(search, next_bitset, head)
                    lowest = min(lowest, i64(key))
        next_counter = u32(0) if counter == QUEUE_SIZES - 1 else u32(counter + 1)
        if thread == 0:
            block.counters[next_counter] = 0
        cuda.syncthreads()
        n_queued = block.counters[counter]
        if n_queued == 0:
            return lowest, extra_edges
        has_edge = thread < n_queued
        if has_edge:
            edge = block.queued_edge[u32(queue + thread)]
            key = block.queued_key[u32(queue + thread)]
            extra_edges = u32(extra_edges + 1)
        step = u32(step + 1)
        counter = next_counter


@device_function
def _follow_chain(
    search: Search, offer_along: OfferAlong, edge: Integer, head: Integer, key: Integer
) -> tuple[Integer, Integer]:
    """Pass through vertices that have one way on, without waiting for their atomics.

    `edge` offers `key` to `head`. Returns the vertex at which the chain ends, and its offer.
    """
    indices = search.rows.indices
    tail = head  # unless the tail of `edge` is found among the head's neighbours
    start, end = entries_of(search.place, search.rows, head)
    if u32(end - start) > 2:
        return head, key
    for entry in range(start + 0, end + 0):
        neighbour = indices[u32(entry)]
        its_start, its_end = entries_of(search.place, search.rows, neighbour)
        tail = neighbour if its_start <= edge < its_end else tail
    for _ in range(CHAIN_STEPS):
        degree = u32(end - start)
        if degree == 0 or degree > 2:
            break
        first, last = indices[start], indices[u32(end - 1)]
        # There is one way on with two edges of which one leads back, or with one that does not.
        if (first == tail or last == tail) != (degree == 2):
            break
        cuda.atomic.min(search.keys, head, key)
        note_lowered(search.place, head)
        edge, onward = (u32(end - 1), last) if first == tail else (start, first)
        tail, head = head, onward
        key = offer_along(search, edge, key)
        start, end = entries_of(search.place, search.rows, head)
    return head, key
