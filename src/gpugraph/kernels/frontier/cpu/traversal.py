"""Traversals on the CPU. One thread starts each round, and the others join it if the round is long.

So a deep graph pays for neither threads nor atomics. If the rules allow, a thread goes on with the
items that it has pushed, as long as its own queue holds them.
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
from gpugraph.kernels.frontier.cpu.operations import ThreadQueue, flush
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
from gpugraph.runtime.jit.parallel import Thread, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

SERIAL_WORK = 10_000  # items and entries of a round, before the other threads are called
WORK_PER_CALL = 1 << 22  # of a thread, between looks at Ctrl-C
MAX_TAKEN = 256  # items that a thread takes at once: more spare atomics, fewer balance better
TAKES_PER_THREAD = 8  # at least, if there are so many items
THREAD_QUEUE = 1024  # items that a thread collects before it shares them
LINE = 16  # int64 that keep two counters off each other's cache lines

_rounds = compiled(rounds, uncounted)
_push = uncounted(operations.push)


class Lists(NamedTuple):
    queues: tuple[Array, Array]
    waiting: Array
    n_taken: Array  # of one int64: how many of this round's items have been started
    n_pushed: Array  # likewise, for the next round


def prepare(device: Device, traversal: Traversal, queues: tuple[Array, Array]) -> RunRounds:
    rules, state = traversal.rules, traversal.state
    counters = np.zeros(2 * LINE, np.int64)
    lists = Lists(queues, np.arange(traversal.n_items, dtype=u32), counters[:1], counters[LINE:])
    threads = cores.threads_for(traversal.n_items + traversal.n_entries)
    serial_work = SERIAL_WORK if threads > 1 else WORK_PER_CALL
    own_items = np.empty((threads, THREAD_QUEUE), u32)
    own_sizes = np.zeros((threads, LINE), np.int64)

    def run(at: Position, max_rounds: int) -> Position:
        limits = at.round + max_rounds, traversal.min_items, serial_work
        at = _alone(rules)(state, lists, rounds.typed(at), limits)
        if threads > 1 and lists.n_taken[0]:
            _together(rules)(threads, state, lists, rounds.typed(at), own_items, own_sizes)
        return at

    return run


@functools.cache
def _alone(source: Rules) -> Callable[[Any, Lists, Position, tuple[int, int, int]], Position]:
    rules = compiled_rules(source, uncounted, compiled(operations, uncounted))

    @rules.named
    def alone(state: Any, lists: Lists, at: Position, limits: tuple[int, int, int]) -> Position:
        """Run rounds, until one proves long. That one is left with some of its items taken."""
        end_round, min_items, serial_work = limits
        work = 0
        while at.round < end_round and work < WORK_PER_CALL and not _rounds.is_over(at):
            now = Now(at.round, at.level)
            frontier = lists.queues[at.round & 1]
            queue = Queue(lists.queues[~at.round & 1], lists.n_pushed)
            if at.n_queued:
                slot = lists.n_taken[0]
                pause = work + serial_work
                while slot < at.n_queued and work < pause:
                    work += _visit_row(rules, state, now, queue, frontier[slot])
                    slot += 1
                if slot < at.n_queued:
                    lists.n_taken[0] = slot
                    break
                at = _rounds.after_visiting(at, queue.size[0], False)
            else:
                work += at.n_waiting
                n_kept, lowest = _select(rules, state, now, queue, lists.waiting, at.n_waiting)
                at = _rounds.after_selecting(
                    at, queue.size[0], n_kept, lowest, min_items, rules.PEELS
                )
            lists.n_taken[0] = lists.n_pushed[0] = 0
        return at

    return serial(alone)


@functools.cache
def _together(source: Rules) -> parallel[[Any, Lists, Position, Array, Array]]:
    rules = compiled_rules(source, uncounted, shared_operations)

    @rules.named
    def together(
        thread: Thread, state: Any, lists: Lists, at: Position, own_items: Array, own_sizes: Array
    ) -> None:
        """Go on with the round, until it ends or Ctrl-C is due to be heard."""
        now = Now(at.round, at.level)
        frontier = lists.queues[at.round & 1]
        shared = Queue(lists.queues[~at.round & 1], lists.n_pushed)
        queue = ThreadQueue(own_items[thread.number], own_sizes[thread.number], shared)
        count = min(at.n_queued // (thread.total * TAKES_PER_THREAD) + 1, MAX_TAKEN)
        slot = end = work = 0
        while work < WORK_PER_CALL or slot < end:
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
def _select(
    rules: Rules, state: Any, now: Now, queue: Queue, waiting: Array, n_waiting: Integer
) -> tuple[int, int]:
    """Queue the items of this level. Return how many wait for later ones, and the lowest."""
    n_kept = 0
    lowest = NO_LEVEL
    for slot in range(n_waiting):
        item = waiting[slot]
        level = rules.level_of(state, now, item)
        if level == now.level:
            _push(queue, item)
        elif level > now.level:
            waiting[u64(n_kept)] = item
            n_kept += 1
            lowest = min(lowest, level)
    return n_kept, lowest
