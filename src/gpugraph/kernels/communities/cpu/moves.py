"""Moving vertices between communities, with a hash table for each thread.

Threads choose for their shares of a batch, and then one thread makes all the moves. If few
vertices are active, one call runs every pass, since Python would take longer than they do.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels, PassSteps
from gpugraph.kernels.communities.cpu.compiled import commits, gains, volumes
from gpugraph.kernels.communities.gains import Batch, Decision, Mover
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cpu import thread_hash
from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.cpu.thread_hash import ThreadTables
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, threaded, uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

MAX_SERIAL_ENTRIES = 1 << 16  # in a pass. With more, a batch repays several threads
SPARSE_PASS = 256  # if under one vertex in so many chose, only their neighbours are looked at


def move_by_hashing(device: Device, level: Level, state: MoveState, plan: Plan) -> Array:
    if np.count_nonzero(state.active) * len(level.indices) > MAX_SERIAL_ENTRIES * len(state.label):
        kernels = hashing_kernels(device, level, state, plan)
        return batched.move_vertices(device, level, plan, kernels)
    tables = thread_hash.allocate(device, level.longest_row, 1)
    return _run_passes(level, state, plan, tables, state.active.view(bool).nonzero()[0])


def hashing_steps(device: Device, level: Level, state: MoveState, plan: Plan) -> PassSteps:
    kernels = hashing_kernels(device, level, state, plan)
    return batched.in_ranges(device, batched.ResidentRows(device, level), kernels)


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
        list_active=lambda pass_number: _deal(
            state, plan, pass_number, np.flatnonzero(state.active)
        ),
        propose=propose,
        commit=lambda pass_number, batch_number, proposals: _commit(
            level, state, plan, pass_number, batch_number, proposals
        ),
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
    """Write down the decision. Activate those who must choose again because of it."""
    stamp = gains.stamp_of(batch.number)
    proposals.target[at] = decision.target
    proposals.amount[at] = decision.amount
    if gains.stays_active(state, batch, decision):
        state.active[vertex] = stamp
    if gains.tells_neighbours(state, batch, decision.target):
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            neighbour = level.indices[entry]
            if gains.unsettles(batch, decision.target, neighbour, state.label[neighbour]):
                state.active[neighbour] = stamp


@serial
def _run_passes(
    level: Level, state: MoveState, plan: Plan, tables: ThreadTables, active: Array
) -> Array:
    """All passes on one thread, starting from the `active` vertices. Returns the gain of each."""
    pass_gains = np.zeros(gains.MAX_PASSES, np.int64)
    total_gain = 0
    for pass_number in range(gains.MAX_PASSES):
        vertices, numbers = _deal(state, plan, pass_number, active)
        target = np.empty_like(vertices)
        amount = np.empty_like(vertices)
        gain = first = 0
        for end in range(1, len(vertices) + 1):
            if end == len(vertices) or numbers[end] != numbers[first]:
                batch = np.int64(numbers[first])
                proposals = Proposals(vertices[first:end], target[first:end], amount[first:end])
                gain += _propose_each(
                    level, state, plan, pass_number, batch, proposals, 0, end - first, tables, 0
                )
                _commit(level, state, plan, pass_number, batch, proposals)
                first = end
        pass_gains[pass_number] = gain
        total_gain += gain
        if pass_number + 1 == gains.MAX_PASSES or gains.has_converged(plan, gain, total_gain):
            break
        active = _take_active(level, state, vertices)
    return pass_gains


@serial
def _take_active(level: Level, state: MoveState, chosen: Array) -> Array:
    """The active vertices, after a pass in which these have chosen. It may clear their flags."""
    if len(chosen) * SPARSE_PASS >= len(state.active):
        return np.flatnonzero(state.active)
    active = []
    for vertex in chosen:
        start, end = level.indptr[vertex], level.indptr[u32(vertex + 1)]
        for entry in range(start, end + 1):
            near = level.indices[entry] if entry < end else vertex
            if state.active[near]:
                state.active[near] = 0
                active.append(np.int64(near))
    return np.array(active)


@serial
def _deal(state: MoveState, plan: Plan, pass_number: int, active: Array) -> tuple[Array, Array]:
    """A counting sort of the `active` vertices by batch, as `MoveKernels.list_active` returns."""
    first_batch = gains.batch_at(plan, pass_number, 0)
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
    first, end = rows_of_thread(offsets, thread)
    gain_by_thread[thread.number] = _propose_each(
        level,
        state,
        plan,
        pass_number,
        batch_number,
        proposals,
        np.int64(first),
        np.int64(end),
        tables,
        thread.number,
    )


@threaded
def _propose_each(
    level: Level,
    state: MoveState,
    plan: Plan,
    pass_number: int,
    batch_number: Integer,
    proposals: Proposals,
    first: Integer,
    end: Integer,
    tables: ThreadTables,
    thread: int,
) -> int:
    """Fill in proposals first:end, and return their gain."""
    batch = gains.batch_at(plan, pass_number, batch_number)
    gain = 0
    for at in range(u32(first), u32(end)):
        vertex = proposals.vertex[at]
        decision = gains.no_move()
        if gains.may_move(state, plan, vertex):
            mover = gains.mover_at(level, state, plan, batch, vertex)
            own_link, offer = _weigh_communities(level, state, plan, mover, tables, u32(thread))
            decision = gains.decide(state, plan, batch, mover, own_link, offer)
        record(level, state, batch, proposals, at, vertex, decision)
        gain += decision.gain
    return gain


@uncounted
def _weigh_communities(
    level: Level,
    state: MoveState,
    plan: Plan,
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
        # No smaller link can win, which spares most looks at a volume.
        if link > staying and link >= best >> 32:
            volume = volumes.first_column(plan.terms, state.volume, community)
            best = max(best, gains.offer_of(state, plan, mover, community, link, volume))
    return own_link, best


@serial
def _commit(
    level: Level,
    state: MoveState,
    plan: Plan,
    pass_number: int,
    batch_number: Integer,
    proposals: Proposals,
) -> None:
    batch = gains.batch_at(plan, pass_number, batch_number)
    for step in commits.steps(state):
        for at in range(len(proposals.vertex)):
            commits.commit(level, state, plan, batch, proposals, at, step)
