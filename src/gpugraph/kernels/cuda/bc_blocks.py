"""Brandes' algorithm with a thread block per source (McLaughlin and Bader, SC 2014).

A level is walked either by its own rows (work-efficient) or by scanning every edge of the graph
(edge-parallel). Both ways, each vertex pulls from its neighbours: path counts from the level
above, then, on the way back, coefficients (targets + dependency) / count from the level below.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels.arrays import Rows, Searchable, Sources, Tally
from gpugraph.kernels.cuda import bc_queue
from gpugraph.kernels.cuda.bc_queue import (
    UNSEEN,
    Queue,
    begin,
    claim,
    forget,
    must_stop,
    own_queue,
    put,
    read_together,
    reserve,
    take_source,
)
from gpugraph.kernels.cuda.warp import WARP, ballot, block_any, from_lane, lane, team_sum, warp_any
from gpugraph.kernels.path_counts import COUNT_LIMIT, FIRST_COUNT, OVERFLOWED

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

REGISTERS = 64
THREADS_PER_MULTIPROCESSOR = 1024  # as many as REGISTERS allows
LARGEST_BLOCK = 1024
# Block sizes, each up to a number of edges per level, which is guessed as m / sqrt(n). Small
# blocks idle less on narrow levels; with large ones, fewer searches compete for the cache.
BLOCK_SIZES = ((250, 64), (500, 128), (1000, 256), (8000, 512))
IN_FLIGHT = 4  # loads a thread starts before it waits: hides latency, costs registers
SCAN_IN_FLIGHT = 6
LONG_ROW_ROUNDS = 4  # a row that would keep its team longer than this goes to the whole warp


class Walk(NamedTuple):
    """The graph, and how to walk it."""

    outgoing: Rows
    incoming: Rows
    directed: bool
    team_bits: Any  # 2**team_bits lanes share a row


class Scan(NamedTuple):
    """What edge-parallel levels need besides."""

    out_tails: Array
    in_tails: Array
    sums: Array  # by position; zero between levels
    wider_than: int


def at_once(gpu: Gpu, graph: Searchable) -> int:
    level_edges = graph.m / graph.n**0.5
    threads = next((size for most, size in BLOCK_SIZES if level_edges < most), LARGEST_BLOCK)
    return gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR // threads


def search(
    gpu: Gpu, graph: Searchable, sources: Sources, tally: Tally, scan_above: int | None = None
) -> np.ndarray:
    """Add the sources' dependencies to the tally; return each search's depth, or OVERFLOWED.

    Levels with more than `scan_above` vertices go edge-parallel.
    """
    xp, count = gpu.xp, len(sources.vertex)
    team_bits = min(max(int(graph.m / graph.n / IN_FLIGHT + 0.5) - 1, 0).bit_length(), 3)
    walk = Walk(graph.outgoing, graph.incoming, graph.directed, u32(team_bits))
    tails = None if scan_above is None else graph.tails
    depths, taken = xp.empty(count, np.int32), xp.zeros(1, np.uint32)

    length = bc_queue.row_length(graph.n)
    each = length * (bc_queue.BYTES_PER_VERTEX + (0 if tails is None else 8))
    wanted = at_once(gpu, graph)
    blocks, threads = shape_grid(gpu, gpu.count_that_fit(each, min(count, wanted), "one search"))
    common = walk, bc_queue.allocate(gpu, blocks, graph.n), sources, tally, depths, taken
    if tails is None or scan_above is None:
        gpu.launch(_work_efficient, blocks, threads, *common, gpu.stop_flag)
    else:
        scan = Scan(*tails, xp.zeros((blocks, length)), scan_above)
        gpu.launch(_edge_parallel, blocks, threads, *common, gpu.stop_flag, scan)
    return gpu.download(depths)


def shape_grid(gpu: Gpu, searches: int) -> tuple[int, int]:
    """Blocks and their threads: the fewer the searches, the more threads each gets."""
    threads = THREADS_PER_MULTIPROCESSOR // -(-searches // gpu.multiprocessors)
    return searches, min(threads // WARP * WARP, LARGEST_BLOCK)


@kernel(REGISTERS)
def _work_efficient(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
) -> None:
    unused = Scan(taken, taken, tally.scores, 0)
    _search_all(walk, queues, sources, tally, depths, taken, stop, unused, False)


@kernel(REGISTERS)
def _edge_parallel(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
    scans: Scan,
) -> None:
    scan = Scan(scans.out_tails, scans.in_tails, scans.sums[cuda.blockIdx.x], scans.wider_than)
    _search_all(walk, queues, sources, tally, depths, taken, stop, scan, True)


@device_function
def _search_all(
    walk: Walk,
    queues: Queue,
    sources: Sources,
    tally: Tally,
    depths: Array,
    taken: Array,
    stop: Array,
    scan: Scan,
    may_scan: bool,
) -> None:
    tail = cuda.shared.array(1, u32)
    queue = own_queue(queues)
    while True:
        job = take_source(taken, tail)
        if job >= len(depths):
            return
        begin(queue, tail, sources.vertex[job], FIRST_COUNT)

        level, above, low, high, overflowed = u32(0), u32(0), u32(0), u32(1), False
        while low < high:
            by_edges = may_scan and u32(high - low) > scan.wider_than
            if must_stop(stop, level, u32(len(scan.out_tails)) if by_edges else u32(high - low)):
                return
            if by_edges:
                overflowed |= _count_by_edges(walk, scan, queue, tail, above, low, high)
            else:
                overflowed |= _count_by_rows(walk, queue, tail, above, low, high)
            level, above, low, high = u32(level + 1), low, high, read_together(tail)
            if cuda.threadIdx.x == 0:
                queue.level_start[level] = low

        reached = below = high
        overflowed = block_any(overflowed)
        if cuda.threadIdx.x == 0:
            depths[job] = OVERFLOWED if overflowed else level - 1
        weight, next_low = sources.weight[job], above
        while level > 0 and not overflowed:
            level = u32(level - 1)
            low, next_low = next_low, queue.level_start[u32(max(level, u32(1)) - 1)]
            by_edges = may_scan and u32(high - low) > scan.wider_than
            if must_stop(stop, level, u32(len(scan.out_tails)) if by_edges else u32(high - low)):
                return
            if by_edges:
                _depend_by_edges(walk, scan, queue, tally, weight, low, high, below)
            else:
                _depend_by_rows(walk, queue, tally, weight, low, high, below)
            high, below = low, high
            cuda.syncthreads()
        forget(queue, reached)


@device_function
def _count_by_rows(walk: Walk, queue: Queue, tail: Array, above: Any, low: Any, high: Any) -> bool:
    """Count paths to the level [low, high) and queue the next. True if a count overflowed."""
    bits, overflowed = walk.team_bits, False
    slot, end = _share_of_level(bits, low, high)
    while warp_any(slot < end):
        vertex = queue.order[slot] if slot < end else UNSEEN
        count = _pull(walk.outgoing, bits, queue, tail, vertex, above, low, True)
        if walk.directed:
            count = _pull(walk.incoming, bits, queue, tail, vertex, above, low, False)
        if slot < end and low > 0:
            queue.value[slot] = count
            overflowed |= count > COUNT_LIMIT
        slot = u32(slot + WARP)
    return overflowed


@device_function
def _depend_by_rows(
    walk: Walk, queue: Queue, tally: Tally, weight: float, low: Any, high: Any, below: Any
) -> None:
    slot, end = _share_of_level(walk.team_bits, low, high)
    while warp_any(slot < end):
        vertex, count, targets = UNSEEN, 0.0, u32(0)
        if slot < end:  # loaded now, so that they arrive while the row is walked
            vertex, count = queue.order[slot], queue.value[slot]
            targets = tally.targets[vertex]
        owed = _pull(walk.outgoing, walk.team_bits, queue, queue.order, vertex, high, below, False)
        if slot < end:
            _settle(queue, tally, weight, slot, vertex, count, targets, owed)
        slot = u32(slot + WARP)


@device_function
def _settle(
    queue: Queue,
    tally: Tally,
    weight: float,
    slot: Any,
    vertex: Any,
    count: float,
    targets: Any,
    owed: float,
) -> None:
    """Credit a vertex, given the sum of its successors' coefficients, and store its own."""
    queue.value[slot] = targets / count + owed
    credit = count * owed + tally.endpoints if slot else count * owed * tally.endpoints
    if credit:
        cuda.atomic.add(tally.scores, vertex, weight * credit)


@device_function
def _share_of_level(bits: Any, low: Any, high: Any) -> tuple[Any, Any]:
    """This lane's first slot, and the end of its warp's equal share.

    Slots are dealt to the teams in turn, so that a short share still keeps all of them busy.
    """
    teams = u32(u32(WARP) >> bits)
    per_turn = u32(u32(cuda.blockDim.x) >> bits)
    share = u32(u32(high - low + per_turn - 1) // per_turn * teams)
    first = u32(low + u32(cuda.threadIdx.x // WARP) * share)
    team = u32(lane() >> bits)
    return u32(first + u32(lane() - (team << bits)) * teams + team), min(u32(first + share), high)


@device_function
def _pull(
    rows: Rows, bits: Any, queue: Queue, tail: Array, vertex: Any, low: Any, high: Any, grow: bool
) -> float:
    """The summed values of the neighbours placed in [low, high). With `grow`, queue the unseen.

    Each lane brings a vertex. A team walks its members' rows in turn, and the warp the long ones.
    """
    size, start, end = u32(u32(1) << bits), u32(0), u32(0)
    if vertex != UNSEEN:
        start, end = rows.start[vertex], rows.start[u32(vertex + 1)]
    is_long = u32(end - start) > u32(size * LONG_ROW_ROUNDS * IN_FLIGHT)
    member, total = u32(lane() & u32(size - 1)), 0.0
    turn, short_end = u32(0), start if is_long else end
    while warp_any(member >= turn and start < short_end):
        owner = u32(lane() - member + turn)
        edge, last = u32(from_lane(start, owner) + member), from_lane(short_end, owner)
        part = _pull_strided(rows.neighbour, edge, last, size, queue, tail, low, high, grow)
        part = team_sum(part, size)
        total = part if lane() == owner else total
        turn = u32(turn + 1)

    waiting = ballot(is_long)
    while waiting:
        owner = u32(cuda.ffs(waiting) - 1)
        waiting = u32(waiting & u32(waiting - 1))
        edge, last = u32(from_lane(start, owner) + lane()), from_lane(end, owner)
        part = _pull_strided(rows.neighbour, edge, last, u32(WARP), queue, tail, low, high, grow)
        part = team_sum(part, WARP)
        total = part if lane() == owner else total
    return total


@device_function
def _pull_strided(
    neighbours: Array,
    edge: Any,
    end: Any,
    stride: Any,
    queue: Queue,
    tail: Array,
    low: Any,
    high: Any,
    grow: bool,
) -> float:
    # Each step is its own loop, so that its loads overlap.
    neighbour, place = cuda.local.array(IN_FLIGHT, u32), cuda.local.array(IN_FLIGHT, u32)
    value = cuda.local.array(IN_FLIGHT, np.float64)
    total = 0.0
    while edge < end:
        for k in range(IN_FLIGHT):
            neighbour[k] = neighbours[edge] if edge < end else UNSEEN
            edge = u32(edge + stride)
        for k in range(IN_FLIGHT):
            place[k] = queue.position[neighbour[k]] if neighbour[k] != UNSEEN else high
        for k in range(IN_FLIGHT):
            value[k] = queue.value[place[k]] if u32(place[k] - low) < u32(high - low) else 0.0
        if grow:
            _queue_unseen(queue, tail, neighbour, place, IN_FLIGHT)
        for k in range(IN_FLIGHT):
            total += value[k]
    return total


@device_function
def _queue_unseen(queue: Queue, tail: Array, vertex: Array, place: Array, count: int) -> None:
    """Queue those of this thread's `count` vertices that it is the first to find."""
    won = u32(0)
    for k in range(count):
        if place[k] == UNSEEN:
            place[k] = claim(queue, vertex[k])
    for k in range(count):
        won = u32(won + (place[k] == UNSEEN))
    if won:
        slot = reserve(tail, won)
        for k in range(count):
            if place[k] == UNSEEN:
                put(queue, slot, vertex[k])
                slot = u32(slot + 1)


@device_function
def _count_by_edges(
    walk: Walk, scan: Scan, queue: Queue, tail: Array, above: Any, low: Any, high: Any
) -> bool:
    heads, sums = walk.outgoing.neighbour, scan.sums
    pull_from = low if walk.directed else above  # out-neighbours are not predecessors
    _scan(scan.out_tails, heads, sums, queue, tail, low, high, pull_from, low, True)
    if walk.directed:
        heads = walk.incoming.neighbour
        _scan(scan.in_tails, heads, sums, queue, tail, low, high, above, low, False)
    cuda.syncthreads()
    slot, overflowed = u32(low + cuda.threadIdx.x), False
    while slot < high and low > 0:
        overflowed |= sums[slot] > COUNT_LIMIT
        queue.value[slot], sums[slot] = sums[slot], 0.0
        slot = u32(slot + cuda.blockDim.x)
    return overflowed


@device_function
def _depend_by_edges(
    walk: Walk,
    scan: Scan,
    queue: Queue,
    tally: Tally,
    weight: float,
    low: Any,
    high: Any,
    below: Any,
) -> None:
    heads, sums = walk.outgoing.neighbour, scan.sums
    if high < below:
        _scan(scan.out_tails, heads, sums, queue, queue.order, low, high, high, below, False)
    cuda.syncthreads()
    slot = u32(low + cuda.threadIdx.x)
    while slot < high:
        vertex, count = queue.order[slot], queue.value[slot]
        _settle(queue, tally, weight, slot, vertex, count, tally.targets[vertex], sums[slot])
        sums[slot] = 0.0
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _scan(
    tails: Array,
    heads: Array,
    sums: Array,
    queue: Queue,
    tail: Array,
    low: Any,
    high: Any,
    head_low: Any,
    head_high: Any,
    grow: bool,
) -> None:
    """Over all edges from [low, high) to [head_low, head_high), add the head's value to `sums`."""
    slot, head = cuda.local.array(SCAN_IN_FLIGHT, u32), cuda.local.array(SCAN_IN_FLIGHT, u32)
    place = cuda.local.array(SCAN_IN_FLIGHT, u32)
    value = cuda.local.array(SCAN_IN_FLIGHT, np.float64)
    edge, stride, last = u32(cuda.threadIdx.x), u32(cuda.blockDim.x), u32(len(tails) - 1)
    while u32(edge - lane()) <= last:
        for k in range(SCAN_IN_FLIGHT):
            slot[k] = queue.position[tails[min(u32(edge + k * stride), last)]]
        is_live = False
        for k in range(SCAN_IN_FLIGHT):
            head[k] = heads[edge] if edge <= last and low <= slot[k] < high else UNSEEN
            is_live, edge = is_live | (low <= slot[k] < high), u32(edge + stride)
        if not warp_any(is_live):
            continue
        for k in range(SCAN_IN_FLIGHT):
            place[k] = queue.position[head[k]] if head[k] != UNSEEN else head_high
        for k in range(SCAN_IN_FLIGHT):
            value[k] = queue.value[place[k]] if head_low <= place[k] < head_high else 0.0
        if grow:
            _queue_unseen(queue, tail, head, place, SCAN_IN_FLIGHT)
        for k in range(SCAN_IN_FLIGHT):
            _add_by_warp(sums, slot[k], value[k])


@device_function
def _add_by_warp(sums: Array, slot: Any, value: float) -> None:
    if not warp_any(value != 0):
        return
    if not warp_any(slot != from_lane(slot, 0)):  # one hub's atomics would wait for each other
        value = team_sum(value, WARP)
        value = value if lane() == 0 else 0.0
    if value:
        cuda.atomic.add(sums, slot, value)
