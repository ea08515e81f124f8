"""Nido's update: each row is sorted by its neighbours' communities, and the runs are summed."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels
from gpugraph.kernels.communities.cpu.compiled import gains, volumes
from gpugraph.kernels.communities.cpu.moves import kernels_with, record
from gpugraph.kernels.communities.gains import Mover
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def move_by_sorting(device: Device, level: Level, state: MoveState, plan: Plan) -> Array:
    return batched.move_vertices(device, level, plan, sorting_kernels(device, level, state, plan))


def sorting_kernels(device: Device, level: Level, state: MoveState, plan: Plan) -> MoveKernels:
    return kernels_with(_propose, (state, plan), cores.count(), level, state, plan)


@parallel
def _propose(
    thread: Thread,
    state: MoveState,
    plan: Plan,
    level: Level,
    pass_number: int,
    batch_number: int,
    proposals: Proposals,
    offsets: Array,
    gain_by_thread: Array,
) -> None:
    batch = gains.batch_at(plan, pass_number, batch_number)
    first, end = rows_of_thread(offsets, thread)
    gain = 0
    for at in range(first, end):
        vertex = proposals.vertex[at]
        decision = gains.no_move()
        if gains.may_move(state, plan, vertex):
            mover = gains.mover_at(level, state, plan, batch, vertex)
            keys = np.empty(u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex]), np.int64)
            _fill_keys(level, state, mover, keys)
            keys.sort()
            own_link, offer = _weigh_runs(state, plan, mover, keys)
            decision = gains.decide(state, plan, batch, mover, own_link, offer)
        record(level, state, batch, proposals, at, vertex, decision)
        gain += decision.gain
    gain_by_thread[thread.number] = gain


@uncounted
def _fill_keys(level: Level, state: MoveState, mover: Mover, keys: Array) -> None:
    """An entry's key is its neighbour's community, above its weight. A loop weighs nothing."""
    for k in range(len(keys)):
        entry = u32(level.indptr[mover.vertex] + k)
        neighbour = level.indices[entry]
        weight = gains.scaled_weight(level, entry, mover.scale)
        keys[k] = np.int64(state.label[neighbour]) << 32 | weight * (neighbour != mover.vertex)


@uncounted
def _weigh_runs(state: MoveState, plan: Plan, mover: Mover, keys: Array) -> tuple[int, int]:
    """The link to the mover's own community, and the best offer from another."""
    own_link = best = link = 0
    for k in range(len(keys)):
        community = u32(keys[k] >> 32)
        link += keys[k] & 0xFFFFFFFF
        if k + 1 < len(keys) and u32(keys[k + 1] >> 32) == community:
            continue
        if community == mover.community:
            own_link = link
        else:
            volume = volumes.first_column(plan.terms, state.volume, community)
            best = max(best, gains.offer_of(state, plan, mover, community, link, volume))
        link = 0
    return own_link, best
