"""The parts of a round of shortest paths: choosing pending vertices, and relaxing their edges.

A distance is held as a key, an integer in the same order, so that lowering it is one native atomic.
A vertex is pending, a bit in a bitmap, from when its key falls until its edges are relaxed.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.frontier import Frontier, edge_of, enlist, walk
from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.rows import row_among
from gpugraph.kernels.primitives.cuda.warp import ALL_LANES, WARP, lane, lowest_bit
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

THREADS = 1024
QUEUE_SLOTS = 2 * THREADS
LOCAL_STEPS = 64  # in one round: more save barriers, but follow more paths that prove too long
LOCAL_ROW = 32  # a longer row waits for the next round, where the whole GPU shares it
THIN_EDGES = 32  # with so few listed, the GPU has nothing better to do than run along chains
CHAIN_STEPS = 2048  # more save rounds, but overshoot further where two fronts meet
NO_KEY = 2**63 - 1
SLOTS = 3  # of a round's report; three reports take turns
LISTED, LOWEST, WORK = range(SLOTS)  # LOWEST is NO_KEY less the key, so that zero means none


class Search(NamedTuple):
    rows: Csr
    weights: Array
    keys: Array
    pending: Array  # two bitmaps, which take turns
    frontier: Frontier
    reports: Array


class Block(NamedTuple):
    """In shared memory: two queues of edges that take turns, and the block's report."""

    edge: Array
    key: Array
    sizes: Array
    report: Array


@device_function
def plant(search: Search, grid: Grid, sources: Array, unreached: Any) -> None:
    for vertex in range(cuda.grid(1), len(search.keys), cuda.gridsize(1)):
        search.keys[u32(vertex)] = unreached
    for word in range(cuda.grid(1), len(search.pending), cuda.gridsize(1)):
        search.pending[u32(word)] = 0
    barrier(grid)
    for at in range(cuda.grid(1), len(sources), cuda.gridsize(1)):
        search.keys[sources[at]] = 0
        _mark(search, u32(0), sources[at])
    barrier(grid)


@device_function
def report_of(number: int) -> int:
    return number % 3 * SLOTS


@device_function
def next_bitmap(search: Search, number: int) -> Any:
    return u32((~number & 1) * (len(search.pending) >> 1))


@device_function
def choose(search: Search, number: int, limit: Any, listing: bool) -> Any:
    """List the pending vertices with keys up to `limit`. Return the lowest key of the rest."""
    words = u32(len(search.pending) >> 1)
    now, later, lowest = next_bitmap(search, number + 1), next_bitmap(search, number), i64(NO_KEY)
    first = u32((cuda.threadIdx.x // WARP * cuda.gridDim.x + cuda.blockIdx.x) * WARP)
    while first < words:
        word, chosen = u32(first + lane()), u32(0)
        bits = waiting = search.pending[u32(now + word)] if word < words else u32(0)
        while bits:
            bit, bits = lowest_bit(bits), u32(bits & (bits - 1))
            key = search.keys[u32(word * 32 + bit)]
            if key <= limit:
                chosen = u32(chosen | u32(1 << bit))
            else:
                lowest = min(lowest, i64(key))
        if waiting:
            search.pending[u32(now + word)] = 0
            search.pending[u32(later + word)] = u32(waiting ^ chosen)
        if listing:
            slot = report_of(number) + LISTED
            enlist(search.frontier, search.reports, slot, search.rows, search.keys, word, chosen)
        first = u32(first + cuda.gridsize(1))
    return lowest


@device_function
def is_narrow(edges: Any) -> bool:
    return edges <= cuda.gridDim.x * (THREADS // 2)


@device_function
def push(
    search: Search, block: Block, extend: Any, number: int, size: Any, limit: Any, lowest: Any
) -> tuple[Any, Any]:
    """Relax the listed edges. Return the lowest pending key seen, and further edges relaxed."""
    count, edges = size
    later = next_bitmap(search, number)
    if is_narrow(edges):
        return _push_locally(search, block, extend, later, count, edges, limit, lowest)
    return walk(search.frontier, count, edges, _relax_four, (search, extend, later), lowest), u32(0)


@device_function
def finish(search: Search, grid: Grid, block: Block, number: int, lowest: Any, work: Any) -> Any:
    """End the round, and return the lowest pending key of all, or NO_KEY."""
    for step in (16, 8, 4, 2, 1):
        lowest = min(lowest, cuda.shfl_xor_sync(ALL_LANES, lowest, step))
    if lane() == 0 and lowest != NO_KEY:
        cuda.atomic.max(block.report, LOWEST, NO_KEY - lowest)
    if work:
        cuda.atomic.add(block.sizes, 3, work)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        cuda.atomic.max(search.reports, report_of(number) + LOWEST, block.report[LOWEST])
        cuda.atomic.add(search.reports, report_of(number) + WORK, i64(block.sizes[3]))
        block.report[LOWEST], block.sizes[3] = 0, 0
    if cuda.grid(1) < SLOTS:
        search.reports[report_of(number + 1) + cuda.grid(1)] = 0
    barrier(grid)
    return NO_KEY - search.reports[report_of(number) + LOWEST]


@device_function
def _mark(search: Search, bitmap: Any, vertex: Any) -> None:
    cuda.atomic.or_(search.pending, u32(bitmap + (vertex >> 5)), u32(1 << (vertex & 31)))


@device_function
def _relax_four(context: Any, lowest: Any, four: Any) -> Any:
    search, extend, later = context
    neighbour, keys, (a, b, c, d) = search.rows.indices, search.keys, four
    heads = neighbour[a[0]], neighbour[b[0]], neighbour[c[0]], neighbour[d[0]]
    offers = (
        extend(search, a[0], a[1]),
        extend(search, b[0], b[1]),
        extend(search, c[0], c[1]),
        extend(search, d[0], d[1]),
    )
    known = keys[heads[0]], keys[heads[1]], keys[heads[2]], keys[heads[3]]
    for k in range(4):
        if offers[k] < known[k]:  # losing the race marks the vertex needlessly, but saves a wait
            cuda.atomic.min(keys, heads[k], offers[k])
            _mark(search, later, heads[k])
            lowest = min(lowest, i64(offers[k]))
    return lowest


@device_function
def _push_locally(
    search: Search,
    block: Block,
    extend: Any,
    later: Any,
    count: Any,
    edges: Any,
    limit: Any,
    lowest: Any,
) -> tuple[Any, Any]:
    """Each block follows its share of a narrow frontier on, without waiting for the others."""
    thread, share = u32(cuda.threadIdx.x), u32(edges // cuda.gridDim.x + 1)
    number, work = u32(cuda.blockIdx.x * share + thread), u32(0)
    is_busy = thread < share and number < edges
    edge, key = u32(0), limit
    if is_busy:
        row = row_among(search.frontier.before, count, number)
        edge, key = edge_of(search.frontier, row, number)
    if thread < 3:
        block.sizes[thread] = 0
    cuda.syncthreads()

    step, turn = u32(1), u32(0)
    while True:
        queue = u32((step & 1) * THREADS)
        if is_busy:
            head, key = search.rows.indices[edge], extend(search, edge, key)
            if edges <= THIN_EDGES and key < search.keys[head]:
                head, key = _run_along(search, extend, edge, head, key)
            start, end = search.rows.indptr[head], search.rows.indptr[u32(head + 1)]
            if cuda.atomic.min(search.keys, head, key) > key:
                degree, slot = u32(end - start), u32(THREADS)
                if key <= limit and degree <= LOCAL_ROW and step < LOCAL_STEPS:
                    slot = u32(cuda.atomic.add(block.sizes, turn, degree))
                while start < end and slot < THREADS:
                    block.edge[u32(queue + slot)], block.key[u32(queue + slot)] = start, key
                    start, slot = u32(start + 1), u32(slot + 1)
                if start < end:
                    _mark(search, later, head)
                    lowest = min(lowest, i64(key))
        after = u32(0) if turn == 2 else u32(turn + 1)
        if thread == 0:
            block.sizes[after] = 0
        cuda.syncthreads()
        size = block.sizes[turn]
        if size == 0:
            return lowest, work
        is_busy = thread < size
        if is_busy:
            edge, key = block.edge[u32(queue + thread)], block.key[u32(queue + thread)]
            work = u32(work + 1)
        step, turn = u32(step + 1), after


@device_function
def _run_along(search: Search, extend: Any, edge: Any, head: Any, key: Any) -> tuple[Any, Any]:
    """Pass through vertices that have one way on, without waiting for their atomics.

    Returns the vertex at which the chain ends, and the key to offer it.
    """
    (offsets, neighbour), tail = search.rows, head
    start, end = offsets[head], offsets[u32(head + 1)]
    if u32(end - start) > 2:
        return head, key
    for at in range(start + 0, end + 0):
        near = neighbour[u32(at)]
        tail = near if offsets[near] <= edge < offsets[u32(near + 1)] else tail
    for _ in range(CHAIN_STEPS):
        degree = u32(end - start)
        if degree == 0 or degree > 2:
            break
        first, last = neighbour[start], neighbour[u32(end - 1)]
        if (first == tail or last == tail) != (degree == 2):
            break
        cuda.atomic.min(search.keys, head, key)
        edge, onward = (u32(end - 1), last) if first == tail else (start, first)
        tail, head, key = head, onward, extend(search, edge, key)
        start, end = offsets[head], offsets[u32(head + 1)]
    return head, key
