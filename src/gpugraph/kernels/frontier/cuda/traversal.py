"""Traversals on a GPU, with many rounds in one cooperative launch.

A warp collects what it pushes in shared memory, and adds that to the frontier many items at a time.
If the rules allow, a warp that has pushed only a few goes on with those itself, which saves most
barriers on a deep graph. Each warp also keeps its own share of the waiting items, in place.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import int32 as i32
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.frontier import rounds
from gpugraph.kernels.frontier.compiling import compiled_rules
from gpugraph.kernels.frontier.cuda import advance, operations
from gpugraph.kernels.frontier.cuda.advance import DeferredRows
from gpugraph.kernels.frontier.types import (
    MAX_PUSHES,
    NEVER,
    NO_LEVEL,
    Now,
    Position,
    Queue,
    Rules,
    RunRounds,
    Traversal,
)
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    from_lane,
    lane,
    team_max,
    warp_rank,
)
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 1024
REGISTERS = 64  # as many as a block of THREADS can have
WORK_PER_BLOCK = 4096  # items and entries, at least: a small graph gains more from cheap barriers
WATCHDOG_ROUNDS = 32  # in a launch, where that must be short
WARP_QUEUE = 256  # items: more spare atomics, but leave less shared memory to serve as cache
BLOCK_QUEUES = THREADS // WARP * WARP_QUEUE
LOCAL_ITEMS = 16  # a warp that has pushed more hands them over, for idle warps to share
LOCAL_STEPS = 16  # that a warp runs ahead: more save barriers, but keep the others waiting
THIN = 64  # a round is thin if it has no more items than this, and no more pieces of long rows

# All blocks add to a round's report. Three reports take turns to be read, added to and cleared.
_REPORTS = 3
_QUEUED, _DEFERRED, _WAITING, _BELOW_NO_LEVEL, _STOPPING, _REPORT_SLOTS = range(6)
_POSITION = _REPORTS * _REPORT_SLOTS  # where the launch leaves that, after the reports
_SIGNALS = _POSITION + len(Position._fields)

_rounds = compiled(rounds, device_function)


class Lists(NamedTuple):
    """A traversal's arrays in global memory."""

    queues: tuple[Array, Array]
    waiting: Array  # in tiles of 32, which the warps own in turn
    n_waiting: Array  # for each warp
    deferred: DeferredRows


class Round(NamedTuple):
    """What a warp needs in order to visit entries."""

    rules: Rules
    state: Any
    now: Now
    queue: Queue  # its own
    frontier: Array  # the next
    reports: Array
    report: Integer  # where this round's starts


def prepare(gpu: Gpu, traversal: Traversal, queues: tuple[Array, Array]) -> RunRounds:
    xp, n_items = gpu.xp, traversal.n_items
    blocks = min((n_items + traversal.n_entries) // WORK_PER_BLOCK + 1, gpu.multiprocessors)
    # A warp that runs ahead may meet a row again, but stops once it has deferred any.
    spare_rows = 0 if traversal.rules.IN_ROUNDS else blocks * THREADS
    deferred = advance.deferred_rows(gpu, n_items, traversal.n_entries, spare_rows)
    lists = Lists(queues, xp.empty(n_items, u32), xp.empty(blocks * THREADS // WARP, u32), deferred)

    def run(at: Position, max_rounds: int) -> Position:
        max_rounds = min(max_rounds, WATCHDOG_ROUNDS) if gpu.card.has_watchdog else max_rounds
        limits = u32(at.round + max_rounds), u32(traversal.min_items)
        reports = xp.zeros(_SIGNALS + SIGNALS, np.int64)
        signals = reports[_SIGNALS:].view(u32)
        arguments = traversal.state, lists, rounds.typed(at), limits, reports, signals
        gpu.launch_cooperative(
            _traverse(traversal.rules), blocks, THREADS, *arguments, gpu.stop_flag
        )
        return Position(*gpu.download(reports)[_POSITION:_SIGNALS].tolist())

    return run


@functools.cache
def _traverse(
    source: Rules,
) -> Kernel[Any, Lists, Position, tuple[Integer, Integer], Array, Array, Array]:
    rules = compiled_rules(source, device_function, operations)

    @kernel(REGISTERS)
    @rules.named
    def traverse(
        state: Any,
        lists: Lists,
        at: Position,
        limits: tuple[Integer, Integer],
        reports: Array,
        signals: Array,
        stop: Array,
    ) -> None:
        grid = Grid(signals, stop, cuda.shared.array(1, u32))
        warp = u32(cuda.threadIdx.x // WARP)
        own_items = cuda.shared.array(BLOCK_QUEUES, u32)[warp * WARP_QUEUE :]
        queue = Queue(own_items, cuda.shared.array(WARP, u32)[warp:])
        block_report = cuda.shared.array(_REPORT_SLOTS, u32)
        if lane() == 0:
            queue.size[0] = 0
        if cuda.threadIdx.x < _REPORT_SLOTS:
            block_report[cuda.threadIdx.x] = 0
        cuda.syncthreads()

        end_round, min_items = limits
        while at.round < end_round and not _rounds.is_over(at):
            report = u32(at.round % _REPORTS * _REPORT_SLOTS)
            if cuda.grid(1) < _REPORT_SLOTS:
                reports[(at.round + 1) % _REPORTS * _REPORT_SLOTS + cuda.grid(1)] = 0
            if cuda.grid(1) == 0:  # one thread looks, so that all agree
                reports[report + _STOPPING] = cuda.atomic.max(stop, 0, 0)
            frontier, following = lists.queues
            if at.round & 1:
                frontier, following = following, frontier
            this = Round(rules, state, Now(at.round, at.level), queue, following, reports, report)
            if at.n_queued:
                _visit_frontier(this, lists.deferred, frontier, at.n_queued)
                _end_step(this, grid, block_report)
                deferred = reports[report + _DEFERRED]
                if deferred:
                    advance.visit_deferred_rows(_visit, this, lists.deferred, deferred)
                    _end_step(this, grid, block_report)
                is_thin = at.n_queued <= THIN and u32(deferred) <= THIN
                at = _rounds.after_visiting(at, reports[report + _QUEUED], is_thin)
            else:
                _select(this, lists, block_report)
                _end_step(this, grid, block_report)
                n_queued, n_waiting = reports[report + _QUEUED], reports[report + _WAITING]
                lowest = NO_LEVEL - reports[report + _BELOW_NO_LEVEL]
                at = _rounds.after_selecting(
                    at, n_queued, n_waiting, lowest, min_items, rules.PEELS
                )
            if reports[report + _STOPPING]:
                break
        if cuda.grid(1) == 0:
            _write_position(reports, at)

    return traverse


@device_function
def _write_position(reports: Array, at: Position) -> None:
    reports[_POSITION] = at.round
    reports[_POSITION + 1] = at.level
    reports[_POSITION + 2] = at.n_queued
    reports[_POSITION + 3] = at.n_waiting
    reports[_POSITION + 4] = at.thin_rounds


@device_function
def _select(this: Round, lists: Lists, block_report: Array) -> None:
    """Queue the warp's items of this level, and move those that still wait to its first tiles."""
    warp, warps = warp_rank(), u32(cuda.gridsize(1) // WARP)
    is_first = this.now.round == 0  # then every item waits, and the list is yet to be written
    n_waiting = u32(len(lists.waiting)) if is_first else lists.n_waiting[warp]
    n_kept, lowest = u32(0), i32(NO_LEVEL)
    slot = lane()  # among the warp's own
    place = u32(warp * WARP + slot)
    while u32((place if is_first else slot) - lane()) < n_waiting:
        item, level = place, i32(NEVER)
        if (place if is_first else slot) < n_waiting:
            item = place if is_first else lists.waiting[place]
            level = i32(this.rules.level_of(this.state, this.now, item))
            if level == this.now.level:
                operations.push(this.queue, item)
        kept = ballot(level > this.now.level)
        if level > this.now.level:
            lowest = min(lowest, level)
            own = u32(n_kept + cuda.popc(u32(kept & u32((1 << lane()) - 1))))
            lists.waiting[u32((own // WARP * warps + warp) * WARP + own % WARP)] = item
        n_kept = u32(n_kept + cuda.popc(kept))
        _flush_if_full(this)
        slot = u32(slot + WARP)
        place = u32(place + cuda.gridsize(1))
    below_no_level = team_max(i32(NO_LEVEL - lowest), WARP)
    if lane() == 0:
        lists.n_waiting[warp] = n_kept
        cuda.atomic.add(block_report, _WAITING, n_kept)
        cuda.atomic.max(block_report, _BELOW_NO_LEVEL, u32(below_no_level))


@device_function
def _visit_frontier(this: Round, deferred: DeferredRows, frontier: Array, size: Integer) -> None:
    """Visit the short rows of the warp's share, and perhaps go on with what that has pushed."""
    warps = u32(cuda.gridsize(1) // WARP)
    per_warp = min(u32(u32(size - 1) // warps + 1), u32(WARP))
    first = u32(warp_rank() * per_warp)
    local_steps = u32(LOCAL_STEPS if this.rules.IN_ROUNDS else 0)
    while True:
        item = u32(0)
        is_local = first >= size
        if is_local:
            count = _queue_size(this)
            if count == 0 or count > LOCAL_ITEMS or local_steps >= LOCAL_STEPS:
                return
            if lane() < count:
                item = this.queue.items[lane()]
            _empty_queue(this)
        else:
            count = min(per_warp, u32(size - first))
            if lane() < count:
                item = frontier[u32(first + lane())]
            first = u32(first + warps * per_warp)

        row = u32(0), u32(0), u32(0)
        if lane() < count:
            start, end, label = this.rules.expand(this.state, this.now, this.queue, item)
            row = u32(start), u32(end), u32(label)
        _flush_if_full(this)
        has_deferred = advance.defer_long_rows(
            deferred, this.reports, this.report + _DEFERRED, item, row
        )
        steps = advance.visit_short_rows(_visit, this, item, row)
        if is_local:
            local_steps = u32(LOCAL_STEPS if has_deferred else local_steps + max(steps, u32(1)))


@device_function
def _visit(this: Round, has_entry: Flag, item: Integer, label: Integer, entry: Integer) -> None:
    if has_entry:
        this.rules.visit(this.state, this.now, this.queue, item, label, entry)
    _flush_if_full(this)


@device_function
def _queue_size(this: Round) -> Integer:
    """The size of the warp's queue. No lane pushes again until all have read it."""
    cuda.syncwarp()
    size = this.queue.size[0]
    cuda.syncwarp()
    return size


@device_function
def _empty_queue(this: Round) -> None:
    if lane() == 0:
        this.queue.size[0] = 0
    cuda.syncwarp()


@device_function
def _flush_if_full(this: Round) -> None:
    """Leave room in the warp's queue for every lane to push."""
    size = _queue_size(this)
    if size > WARP_QUEUE - MAX_PUSHES * WARP:
        start = u32(0)
        if lane() == 0:
            start = u32(cuda.atomic.add(this.reports, this.report + _QUEUED, i64(size)))
        _move_to_frontier(this, from_lane(start, 0), size)


@device_function
def _move_to_frontier(this: Round, start: Integer, size: Integer) -> None:
    slot = lane()
    while slot < size:
        this.frontier[u32(start + slot)] = this.queue.items[slot]
        slot = u32(slot + WARP)
    _empty_queue(this)


@device_function
def _end_step(this: Round, grid: Grid, block_report: Array) -> None:
    """Hand in the block's queues and its report, with one atomic for each, and wait for all."""
    size = _queue_size(this)
    offset = u32(0)
    if lane() == 0 and size:
        offset = u32(cuda.atomic.add(block_report, _QUEUED, size))
    cuda.syncthreads()
    slot = cuda.threadIdx.x
    if slot < _REPORT_SLOTS and block_report[slot]:
        own = i64(block_report[slot])
        if slot == _BELOW_NO_LEVEL:
            cuda.atomic.max(this.reports, this.report + slot, own)
        else:
            block_report[slot] = cuda.atomic.add(this.reports, this.report + slot, own)
    cuda.syncthreads()
    _move_to_frontier(this, u32(block_report[_QUEUED] + from_lane(offset, 0)), size)
    cuda.syncthreads()
    if slot < _REPORT_SLOTS:
        block_report[slot] = 0
    barrier(grid)
