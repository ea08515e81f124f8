"""Traversals on the CPU. One thread starts each round, and the others join it if the round is long.

So a deep graph pays for neither threads nor atomics. If the rules allow, a thread goes on with the
items that it has pushed, as long as its own queue holds them. The waiting items lie in blocks that
each shrink on their own, so threads can also share the search for those of a level.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.frontier import operations, rounds
from gpugraph.kernels.frontier.compiling import compiled_rules
from gpugraph.kernels.frontier.cpu import operations as shared_operations
from gpugraph.kernels.frontier.cpu.operations import ThreadQueue, flush, new_counters
from gpugraph.kernels.frontier.types import (
    NO_LEVEL,
    Now,
    Position,
    Queue,
    Rules,
    RunRounds,
    Traversal,
)
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import serial, uncounted
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

SERIAL_WORK = 10_000  # items and entries of a round, before the other threads are called
SELECT_GAIN = 4  # looking at a waiting item is about so many times quicker than a visit
WORK_PER_CALL = 1 << 22  # of a thread, between looks at Ctrl-C
MAX_TAKEN = 256  # items that a thread takes at once: more spare atomics, fewer balance better
TAKES_PER_THREAD = 8  # at least, if there are so many items
THREAD_QUEUE = 1024  # items that a thread collects before it shares them, and that a block holds
_KEPT, _LOWEST = 1, 2  # a thread's counters for its last selection, after the size of its queue

_rounds = compiled(rounds, uncounted)


class Lists(NamedTuple):
    queues: tuple[Array, Array]
    waiting: Array  # in blocks as long as a thread's queue
    block_sizes: Array
    n_taken: Array  # of one int64: how many of this round's items have been started
    n_pushed: Array  # likewise, for the next round
    own_items: Array  # by thread: its queue
    own_counters: Array  # by thread
    work_per_call: int


def prepare(device: Device, traversal: Traversal, queues: tuple[Array, Array]) -> RunRounds:
    rules, state, n_items = traversal.rules, traversal.state, traversal.n_items
    threads = cores.threads_for(n_items + traversal.n_entries)
    counters = new_counters(threads + 2)
    lists = Lists(
        queues=queues,
        waiting=np.arange(n_items, dtype=u32),
        block_sizes=np.minimum(np.arange(n_items, 0, -THREAD_QUEUE), THREAD_QUEUE),
        n_taken=counters[0],
        n_pushed=counters[1],
        own_items=np.empty((threads, THREAD_QUEUE), u32),
        own_counters=counters[2:],
        work_per_call=WORK_PER_CALL,
    )

    def run(at: Position, max_rounds: int) -> Position:
        limits = at.round + max_rounds, traversal.min_items, SERIAL_WORK if threads > 1 else 0
        at, is_long = _alone(rules)(state, lists, rounds.typed(at), limits)
        if not is_long:
            return at
        _together(rules)(threads, state, lists, rounds.typed(at))
        if at.n_queued:
            return at
        n_kept, lowest = lists.own_counters[:, _KEPT].sum(), lists.own_counters[:, _LOWEST].min()
        n_queued, lists.n_pushed[0] = lists.n_pushed[0], 0
        at = rounds.after_selecting(at, n_queued, n_kept, lowest, traversal.min_items, rules.PEELS)
        return Position(*map(int, at))

    return run


@functools.cache
def _alone(source: Rules) -> Callable[..., tuple[Position, bool]]:
    rules = compiled_rules(source, uncounted, compiled(operations, uncounted))

    @rules.named
    def alone(
        state: Any, lists: Lists, at: Position, limits: tuple[int, int, int]
    ) -> tuple[Position, bool]:
        """Run rounds for a while. Also returns whether one proved longer than `serial_work`.

        That one is left with some of its items taken. With a `serial_work` of 0, none is too long.
        """
        end_round, min_items, serial_work = limits
        work = 0
        while at.round < end_round and work < lists.work_per_call and not _rounds.is_over(at):
            now = Now(at.round, at.level)
            frontier = lists.queues[at.round & 1]
            queue = Queue(lists.queues[~at.round & 1], lists.n_pushed)
            if at.n_queued:
                slot = lists.n_taken[0]
                pause = work + (serial_work or lists.work_per_call)
                while slot < at.n_queued and work < pause:
                    work += _visit_row(rules, state, now, queue, frontier[slot])
                    slot += 1
                if slot < at.n_queued:
                    lists.n_taken[0] = slot
                    return at, serial_work > 0
                at = _rounds.after_visiting(at, queue.size[0], False)
            elif 0 < serial_work * SELECT_GAIN < at.n_waiting:
                return at, True
            else:
                work += at.n_waiting + len(lists.block_sizes)
                n_kept, lowest = _select(rules, state, now, lists, Thread(0, 1))
                at = _rounds.after_selecting(
                    at, queue.size[0], n_kept, lowest, min_items, rules.PEELS
                )
            lists.n_taken[0] = lists.n_pushed[0] = 0
        return at, False

    return serial(alone)


@functools.cache
def _together(source: Rules) -> parallel[[Any, Lists, Position]]:
    rules = compiled_rules(source, uncounted, shared_operations)

    @rules.named
    def together(thread: Thread, state: Any, lists: Lists, at: Position) -> None:
        """Go on with the round, until it ends or Ctrl-C is due to be heard."""
        now = Now(at.round, at.level)
        if not at.n_queued:
            counters = lists.own_counters[thread.number]
            counters[_KEPT], counters[_LOWEST] = _select(rules, state, now, lists, thread)
            return
        frontier = lists.queues[at.round & 1]
        queue = _own_queue(lists, now, thread)
        count = min(at.n_queued // (thread.total * TAKES_PER_THREAD) + 1, MAX_TAKEN)
        slot = end = work = 0
        while work < lists.work_per_call or slot < end:
            if slot < end:
                item = frontier[u64(slot)]
                slot += 1
            elif queue.size[0] and not rules.IN_ROUNDS:
                queue.size[0] -= 1
                item = queue.items[queue.size[0]]
            else:
                slot = atomics.add(lists.n_taken, 0, count)
                end = min(slot + count, at.n_queued)
                if slot >= end:
                    break
                continue
            work += _visit_row(rules, state, now, queue, item)
        flush(queue)

    return parallel(together)


@uncounted
def _visit_row(rules: Rules, state: Any, now: Now, queue: Any, item: Integer) -> Integer:
    """Expand an item and visit its entries, and return how much work that was."""
    start, end, label = rules.expand(state, now, queue, item)
    for entry in range(u32(start), u32(end)):
        rules.visit(state, now, queue, item, label, u32(entry))
    return 1 + u32(end - start)


@uncounted
def _own_queue(lists: Lists, now: Now, thread: Thread) -> ThreadQueue:
    shared = Queue(lists.queues[~now.round & 1], lists.n_pushed)
    return ThreadQueue(lists.own_items[thread.number], lists.own_counters[thread.number], shared)


@uncounted
def _select(rules: Rules, state: Any, now: Now, lists: Lists, thread: Thread) -> tuple[int, int]:
    """Queue this level's items from the thread's blocks. Returns how many wait, and the lowest.

    The inner loop has no branch, because it would often be mispredicted.
    """
    queue = _own_queue(lists, now, thread)
    n_waiting = 0
    lowest = NO_LEVEL
    for block in own_range(thread, len(lists.block_sizes)):
        waiting = lists.waiting[np.int64(block) * len(queue.items) :]
        n_queued = n_kept = u64(0)
        for slot in range(lists.block_sizes[block]):
            item = queue.items[n_queued] = waiting[n_kept] = waiting[slot]
            level = rules.level_of(state, now, item)
            n_queued += u64(level == now.level)
            n_kept += u64(level > now.level)
            lowest = min(lowest, level if level > now.level else NO_LEVEL)
        lists.block_sizes[block] = n_kept
        n_waiting += lists.block_sizes[block]
        if n_queued:
            queue.size[0] = n_queued
            flush(queue)
    return n_waiting, lowest
