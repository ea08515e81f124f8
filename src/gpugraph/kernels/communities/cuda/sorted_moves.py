"""Nido's update: edges are sorted by their far end's community, and the runs are summed.

The host drives the passes, and CuPy sorts all the edges of a range of vertices at once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels
from gpugraph.kernels.communities.commits import steps
from gpugraph.kernels.communities.cuda import sorted_rows
from gpugraph.kernels.communities.cuda.compiled import commits, gains, volumes
from gpugraph.kernels.communities.cuda.proposals import activate_neighbours, record
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cuda.rows import first_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

ENTRY_BYTES = (
    2 * itemsize(np.int64, np.uint32)  # a key and a weight, before and after sorting
    + 2 * itemsize(np.int64, np.int64)  # to sort: its place, a copy of its key, buffers for both
    + itemsize(np.int64)  # the running total
)


class BatchId(NamedTuple):
    pass_number: int
    number: int


def move_by_sorting(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> Array:
    if sorted_rows.suits(gpu, level, plan):
        return sorted_rows.move_vertices(gpu, level, state, plan)
    return batched.move_vertices(gpu, level, plan, sorting_kernels(gpu, level, state, plan))


def sorting_kernels(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> MoveKernels:
    def commit_batch(pass_number: int, batch_number: int, proposals: Proposals) -> None:
        batch_id = BatchId(pass_number, batch_number)
        for step in steps(state):
            arguments = level, state, plan, batch_id, proposals, step
            gpu.launch_1d(_commit, len(proposals.vertex), *arguments)

    return MoveKernels(
        list_active=lambda pass_number: _list_active(gpu, state, plan, pass_number),
        propose=lambda *work: _propose(gpu, state, plan, *work),
        commit=commit_batch,
        entry_bytes=ENTRY_BYTES,
    )


def _list_active(gpu: Gpu, state: MoveState, plan: Plan, pass_number: int) -> tuple[Array, Array]:
    """It sorts int64 keys that have the batch in the high half, and the vertex in the low."""
    keys = gpu.xp.flatnonzero(state.active)
    state.active.fill(0)
    gpu.launch_1d(_add_batch_numbers, len(keys), plan, pass_number, keys)
    keys.sort()
    return keys.astype(np.uint32), keys.view(np.uint32)[1::2].copy()


def _propose(
    gpu: Gpu,
    state: MoveState,
    plan: Plan,
    level: Level,
    pass_number: int,
    batch_number: int,
    proposals: Proposals,
    offsets: Array,
) -> Integer:
    xp = gpu.xp
    count = len(proposals.vertex)
    offsets = offsets - offsets[0]
    entries = int(offsets[-1])
    keys = xp.empty(entries, np.int64)
    weights = xp.empty(entries, np.uint32)
    gpu.launch_1d(_list_edges, entries, level, state, proposals, offsets, keys, weights)
    order = xp.argsort(keys)
    keys = keys.take(order)
    running = xp.cumsum(weights.take(order), dtype=np.int64)
    del weights
    own_link = xp.zeros(count, np.int64)
    best_offer = xp.zeros(count, np.int64)
    gain = xp.zeros(1, np.int64)
    context = level, state, plan, BatchId(pass_number, batch_number), proposals
    gpu.launch_1d(_weigh_runs, entries, *context, offsets, keys, running, own_link, best_offer)
    gpu.launch_1d(_decide, count, *context, own_link, best_offer, gain)
    if not len(state.parent):
        gpu.launch_1d(_activate_neighbours, entries, *context, offsets)
    return gain[0]


@kernel()
def _add_batch_numbers(plan: Plan, pass_number: int, keys: Array) -> None:
    at = cuda.grid(1)
    if at < len(keys):
        number = gains.batch_number_of(gains.batch_at(plan, pass_number, 0), u32(keys[at]))
        keys[at] |= i64(number) << 32


@kernel()
def _list_edges(
    level: Level,
    state: MoveState,
    proposals: Proposals,
    offsets: Array,
    keys: Array,
    weights: Array,
) -> None:
    """A key is the vertex's place in the list, above the neighbour's community."""
    edge = cuda.grid(1)
    if edge < len(keys):
        at = row_of(offsets, edge)
        vertex = proposals.vertex[at]
        entry = u32(level.indptr[vertex] + (edge - offsets[at]))
        neighbour = level.indices[entry]
        scale = gains.scale_for(level.degree[vertex], gains.ROW_BITS)
        keys[edge] = i64(at) << 32 | i64(state.label[neighbour])
        weights[edge] = gains.scaled_weight(level, entry, scale) if neighbour != vertex else 0


@kernel()
def _weigh_runs(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch_id: BatchId,
    proposals: Proposals,
    offsets: Array,
    keys: Array,
    running: Array,
    own_link: Array,
    best_offer: Array,
) -> None:
    """The last edge in each run of equal keys works out its link from the `running` totals."""
    edge = cuda.grid(1)
    if edge >= len(keys) or (edge + 1 < len(keys) and keys[edge + 1] == keys[edge]):
        return
    at = u32(keys[edge] >> 32)
    community = u32(keys[edge] & 0xFFFFFFFF)
    first = first_from(keys, offsets[at], edge, keys[edge])
    link = running[edge] - (running[first - 1] if first else 0)
    batch = gains.batch_at(plan, batch_id.pass_number, batch_id.number)
    mover = gains.mover_at(level, state, plan, batch, proposals.vertex[at])
    if community == mover.community:
        own_link[at] = link
        return
    volume = volumes.first_column(plan.terms, state.volume, community)
    offer = gains.offer_of(state, plan, mover, community, link, volume)
    if offer > best_offer[at]:
        cuda.atomic.max(best_offer, at, offer)


@kernel()
def _decide(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch_id: BatchId,
    proposals: Proposals,
    own_link: Array,
    best_offer: Array,
    range_gain: Array,
) -> None:
    at = cuda.grid(1)
    batch = gains.batch_at(plan, batch_id.pass_number, batch_id.number)
    decision = gains.no_move()
    if at < len(best_offer):
        if gains.may_move(state, plan, proposals.vertex[at]):
            mover = gains.mover_at(level, state, plan, batch, proposals.vertex[at])
            decision = gains.decide(state, plan, batch, mover, own_link[at], best_offer[at])
        record(state, batch, proposals, at, proposals.vertex[at], decision)
    gain = team_sum(decision.gain, WARP)
    if lane() == 0 and gain:
        cuda.atomic.add(range_gain, 0, gain)


@kernel()
def _activate_neighbours(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch_id: BatchId,
    proposals: Proposals,
    offsets: Array,
) -> None:
    edge = cuda.grid(1)
    if edge < offsets[len(offsets) - 1]:
        at = row_of(offsets, edge)
        batch = gains.batch_at(plan, batch_id.pass_number, batch_id.number)
        entry = u32(level.indptr[proposals.vertex[at]] + (edge - offsets[at]))
        activate_neighbours(level, state, batch, proposals.target[at], entry, 1, u32(entry + 1))


@kernel()
def _commit(
    level: Level, state: MoveState, plan: Plan, batch_id: BatchId, proposals: Proposals, step: int
) -> None:
    at = cuda.grid(1)
    if at < len(proposals.vertex):
        batch = gains.batch_at(plan, batch_id.pass_number, batch_id.number)
        commits.commit(level, state, plan, batch, proposals, at, step)
