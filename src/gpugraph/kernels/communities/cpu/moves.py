"""Moving vertices between communities, with a hash table for each thread.

Threads choose for their shares of a batch, and then one thread makes all the moves.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels
from gpugraph.kernels.communities.cpu.compiled import gains
from gpugraph.kernels.communities.gains import Batch, Decision, Mover
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cpu import thread_hash
from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.cpu.thread_hash import ThreadTables
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def move_by_hashing(device: Device, level: Level, state: MoveState, plan: Plan) -> None:
    batched.move_vertices(device, level, plan, hashing_kernels(device, level, state, plan))


def hashing_kernels(device: Device, level: Level, state: MoveState, plan: Plan) -> MoveKernels:
    tables = thread_hash.allocate(device, level.longest_row, cores.count())
    return kernels_with(_propose, (state, plan, tables), len(tables.key), level, state, plan)


def kernels_with(
    kernel: parallel[...],
    first_arguments: tuple[Any, ...],
    max_threads: int,
    level: Level,
    state: MoveState,
    plan: Plan,
) -> MoveKernels:
    """One method's kernel for proposing moves, with the steps that both methods share."""

    def propose(
        rows: Level, pass_number: int, batch_number: int, proposals: Proposals, offsets: Array
    ) -> int:
        threads = min(thread_hash.threads_for(offsets[-1] - offsets[0]), max_threads)
        gain = np.empty(threads, np.int64)
        kernel(threads, *first_arguments, rows, pass_number, batch_number, proposals, offsets, gain)
        return sum(gain.tolist())

    return MoveKernels(
        list_active=lambda pass_number: _list_active(state, plan, pass_number),
        propose=propose,
        commit=lambda _, batch_number, proposals: _commit(level, state, batch_number, proposals),
        entry_bytes=0,
    )


@uncounted
def record(
    level: Level,
    state: MoveState,
    batch: Batch,
    proposals: Proposals,
    at: Integer,
    vertex: Integer,
    decision: Decision,
) -> None:
    """Write down the decision. Activate the vertex if it waits, and its neighbours if it moves."""
    stamp = gains.stamp_of(batch.number)
    proposals.target[at] = decision.target
    proposals.link[at] = decision.link
    if decision.gain and decision.target == NOBODY:
        state.active[vertex] = stamp
    elif decision.gain and not gains.is_refining(state):
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            state.active[level.indices[entry]] = stamp


@serial
def _list_active(state: MoveState, plan: Plan, pass_number: int) -> tuple[Array, Array]:
    """A counting sort of the active vertices by batch."""
    first_batch = gains.batch_at(plan, pass_number, 0)
    active = np.flatnonzero(state.active)
    place = np.zeros(first_batch.per_pass + 1, np.int64)
    for vertex in active:
        place[gains.batch_number_of(first_batch, u32(vertex)) + 1] += 1
    for number in range(len(place) - 1):
        place[number + 1] += place[number]
    vertices = np.empty(len(active), u32)
    batch_numbers = np.empty(len(active), u32)
    for vertex in active:
        number = gains.batch_number_of(first_batch, u32(vertex))
        vertices[place[number]] = vertex
        batch_numbers[place[number]] = number
        state.active[vertex] = 0
        place[number] += 1
    return vertices, batch_numbers


@parallel
def _propose(
    thread: Thread,
    state: MoveState,
    plan: Plan,
    tables: ThreadTables,
    level: Level,
    pass_number: int,
    batch_number: int,
    proposals: Proposals,
    offsets: Array,
    gain_by_thread: Array,
) -> None:
    batch = gains.batch_at(plan, pass_number, batch_number)
    first, end = rows_of_thread(offsets, thread)
    table = u32(thread.number)
    gain = 0
    for at in range(first, end):
        vertex = proposals.vertex[at]
        proposals.target[at] = NOBODY
        if gains.may_move(level, state, plan, vertex):
            mover = gains.mover_at(level, state, plan, vertex)
            own_link, offer = _weigh_communities(level, state, batch, mover, tables, table)
            decision = gains.decide(level, state, plan, batch, mover, own_link, offer)
            record(level, state, batch, proposals, at, vertex, decision)
            gain += decision.gain
    gain_by_thread[thread.number] = gain


@uncounted
def _weigh_communities(
    level: Level,
    state: MoveState,
    batch: Batch,
    mover: Mover,
    tables: ThreadTables,
    thread: Integer,
) -> tuple[int, int]:
    """The link to the mover's own community, and the best offer from another."""
    start, end = level.indptr[mover.vertex], level.indptr[u32(mover.vertex + 1)]
    slots = thread_hash.slots_for(tables, u32(end - start))
    count = u32(0)
    own_link = 0
    for entry in range(start, end):
        neighbour = level.indices[entry]
        community = state.label[neighbour]
        link = gains.scaled_weight(level, entry, mover.scale)
        if community == mover.community:
            own_link += link if neighbour != mover.vertex else 0
        elif link:
            count = thread_hash.add(tables, thread, slots, count, community, link)
    staying = gains.staying_gain(mover, own_link)
    best = 0
    for k in range(count):
        community, link = thread_hash.take(tables, thread, k)
        if link > staying:  # no smaller link can win, which spares most looks at a volume
            best = max(best, gains.offer_of(batch, mover, community, link, state.volume[community]))
    return own_link, best


@serial
def _commit(level: Level, state: MoveState, batch_number: int, proposals: Proposals) -> None:
    stamp = gains.stamp_of(u32(batch_number))
    for at in range(len(proposals.vertex)):
        vertex = proposals.vertex[at]
        target = proposals.target[at]
        if state.active[vertex] != stamp:
            state.active[vertex] = 0
        if target != NOBODY:
            state.volume[state.label[vertex]] -= level.degree[vertex]
            state.volume[target] += level.degree[vertex]
            state.label[vertex] = target
            if gains.is_refining(state):
                change = gains.parent_link_change(level, state, vertex, proposals.link[at])
                state.parent_link[target] += change
