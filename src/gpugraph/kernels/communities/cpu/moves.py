"""Moving vertices between communities. Threads decide for ranges of a batch, then one commits."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import prange
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.cpu import thread_hash as tally
from gpugraph.kernels.communities.cpu.thread_hash import Tallies, rules
from gpugraph.kernels.communities.gains import Mover, Turn
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


PARALLEL_ENTRIES = 2000  # for fewer, waking the threads takes longer than the work


def settle_by_hashing(device: Device, level: Level, moves: Moves, plan: Plan) -> None:
    """Sweep until the moves gain little."""
    batched.settle(device, level, plan, hashing_steps(device, level, moves, plan))


def hashing_steps(device: Device, level: Level, moves: Moves, plan: Plan) -> batched.Steps:
    """`level` need hold no edges."""
    tallies = tally.allocate(device, level.longest_row)
    return steps_with(partial(_propose, moves, plan, tallies), level, moves, plan)


def steps_with(
    propose: Callable[..., int], level: Level, moves: Moves, plan: Plan
) -> batched.Steps:
    list_woken, commit = partial(_list_woken, moves, plan), partial(_commit, level, moves, plan)
    return batched.Steps(list_woken, propose, commit, 0)


@uncounted
def record(
    level: Level,
    moves: Moves,
    plan: Plan,
    turn: Turn,
    mover: Mover,
    choices: tuple[int, int],
    listed: Proposals,
    at: Any,
) -> int:
    """Decide from the own link and the best offer, wake the neighbours; return the worth."""
    target, link, worth = rules.decide(level, moves, plan, turn, mover, choices[0], choices[1])
    listed.target[at], listed.link[at], alarm = target, link, rules.alarm(turn)
    if worth and target == NOBODY:
        moves.woken[mover.vertex] = alarm
    elif worth and not rules.is_refining(moves):
        for entry in range(level.indptr[mover.vertex], level.indptr[u32(mover.vertex + 1)]):
            moves.woken[level.indices[entry]] = alarm
    return worth


@serial
def _list_woken(moves: Moves, plan: Plan, sweep: int) -> tuple[Array, Array]:
    turn, woken = rules.turn_of(plan, sweep, 0), np.flatnonzero(moves.woken)
    place = np.zeros(turn.batches + 1, np.int64)
    for vertex in woken:
        place[rules.batch_of(turn, u32(vertex)) + 1] += 1
    for batch in range(len(place) - 1):
        place[batch + 1] += place[batch]
    vertices, batches = np.empty(len(woken), u32), np.empty(len(woken), u32)
    for vertex in woken:
        batch = rules.batch_of(turn, u32(vertex))
        vertices[place[batch]], batches[place[batch]], moves.woken[vertex] = vertex, batch, 0
        place[batch] += 1
    return vertices, batches


@parallel
def _propose(
    moves: Moves,
    plan: Plan,
    tallies: Tallies,
    level: Level,
    sweep: int,
    batch: int,
    listed: Proposals,
    before: Array,
) -> int:
    if before[-1] - before[0] < PARALLEL_ENTRIES:
        everything = u32(0), u32(len(listed.vertex))
        return _propose_some(level, moves, plan, tallies, u32(0), sweep, batch, listed, everything)
    threads, gain = len(tallies.key), 0
    for thread in prange(threads):
        share = tally.share_of(before, thread, threads)
        gain += _propose_some(level, moves, plan, tallies, u32(thread), sweep, batch, listed, share)
    return gain


@uncounted
def _propose_some(
    level: Level,
    moves: Moves,
    plan: Plan,
    tallies: Tallies,
    thread: Any,
    sweep: int,
    batch: int,
    listed: Proposals,
    share: tuple[Any, Any],
) -> int:
    turn, gain = rules.turn_of(plan, sweep, batch), 0
    for at in range(share[0], share[1]):
        vertex, listed.target[at] = listed.vertex[at], NOBODY
        if rules.may_move(level, moves, plan, vertex):
            mover = rules.mover_at(level, moves, plan, vertex)
            choices = _choices(level, moves, turn, mover, tallies, thread)
            gain += record(level, moves, plan, turn, mover, choices, listed, at)
    return gain


@uncounted
def _choices(
    level: Level, moves: Moves, turn: Turn, mover: Mover, tallies: Tallies, thread: Any
) -> tuple[int, int]:
    """The link to the mover's own community, and the best offer from another."""
    start, end = level.indptr[mover.vertex], level.indptr[u32(mover.vertex + 1)]
    slots, count, own_link = tally.slots_for(tallies, u32(end - start)), u32(0), 0
    for entry in range(start, end):
        neighbour = level.indices[entry]
        community, link = moves.label[neighbour], rules.scaled_weight(level, entry, mover.scale)
        if community == mover.own:
            own_link += link if neighbour != mover.vertex else 0
        elif link:
            count = tally.add(tallies, thread, slots, count, community, link)
    best, stay = 0, rules.staying_gain(mover, own_link)
    for number in range(count):
        community, link = tally.take(tallies, thread, number)
        if link > stay:  # spares most looks at a volume
            best = max(best, rules.offer_of(turn, mover, community, link, moves.volume[community]))
    return own_link, best


@serial
def _commit(
    level: Level, moves: Moves, plan: Plan, sweep: int, batch: int, listed: Proposals
) -> None:
    alarm = rules.alarm(rules.turn_of(plan, sweep, batch))
    for at in range(len(listed.vertex)):
        vertex, target = listed.vertex[at], listed.target[at]
        if moves.woken[vertex] != alarm:
            moves.woken[vertex] = 0
        if target != NOBODY:
            moves.volume[moves.label[vertex]] -= level.degree[vertex]
            moves.volume[target] += level.degree[vertex]
            moves.label[vertex] = target
            if rules.is_refining(moves):
                added = rules.added_to_parent(level, moves, vertex, listed.link[at])
                moves.to_parent[target] += added
