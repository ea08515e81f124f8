"""Nido's update: edges are sorted by their far end's community, and the runs are summed."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.cuda import sorted_rows
from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.cuda.proposals import commit, record
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.cuda.rows import first_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

ENTRY_BYTES = 64  # keys, links, their order, and the sort's own copies


class Batch(NamedTuple):
    sweep: int
    number: int


def settle_by_sorting(gpu: Gpu, level: Level, moves: Moves, plan: Plan) -> None:
    """Sweep until the moves gain little."""
    if sorted_rows.suits(gpu, level, plan):
        sorted_rows.settle(gpu, level, moves, plan)
    else:
        batched.settle(gpu, level, plan, sorting_steps(gpu, level, moves, plan))


def sorting_steps(gpu: Gpu, level: Level, moves: Moves, plan: Plan) -> batched.Steps:
    """`level` need hold no edges."""

    def commit_all(sweep: int, batch: int, listed: Proposals) -> None:
        gpu.launch_1d(_commit, len(listed.vertex), level, moves, plan, Batch(sweep, batch), listed)

    list_woken = partial(_list_woken, gpu, moves, plan)
    return batched.Steps(list_woken, partial(_propose, gpu, moves, plan), commit_all, ENTRY_BYTES)


def _list_woken(gpu: Gpu, moves: Moves, plan: Plan, sweep: int) -> tuple[Array, Array]:
    keys = gpu.xp.flatnonzero(moves.woken)
    moves.woken.fill(0)
    gpu.launch_1d(_add_batches, len(keys), plan, sweep, keys)
    keys.sort()
    return keys.astype(np.uint32), keys.view(np.uint32)[1::2].copy()


def _propose(
    gpu: Gpu,
    moves: Moves,
    plan: Plan,
    level: Level,
    sweep: int,
    number: int,
    listed: Proposals,
    before: Array,
) -> Array:
    xp, count, before = gpu.xp, len(listed.vertex), before - before[0]
    entries, state = int(before[-1]), (level, moves, plan, Batch(sweep, number), listed)
    keys, links = xp.empty(entries, np.int64), xp.empty(entries, np.uint32)
    gpu.launch_1d(_list_edges, entries, level, moves, plan, listed, before, keys, links)
    order = xp.argsort(keys)
    keys = keys.take(order)
    links = xp.cumsum(links.take(order), dtype=np.int64)
    own_link, best, worth = (xp.zeros(size, np.int64) for size in (count, count, 1))
    gpu.launch_1d(_offer_runs, entries, *state, before, keys, links, own_link, best)
    gpu.launch_1d(_decide, count, *state, own_link, best, worth)
    if not len(moves.parent):
        gpu.launch_1d(_wake, entries, *state, before)
    return worth[0]


@kernel()
def _add_batches(plan: Plan, sweep: int, vertices: Array) -> None:
    at = cuda.grid(1)
    if at < len(vertices):
        batch = rules.batch_of(rules.turn_of(plan, sweep, 0), u32(vertices[at]))
        vertices[at] |= i64(batch) << 32


@kernel()
def _list_edges(
    level: Level,
    moves: Moves,
    plan: Plan,
    listed: Proposals,
    before: Array,
    keys: Array,
    links: Array,
) -> None:
    """A key is the vertex's place in the list, above the neighbour's community."""
    edge = cuda.grid(1)
    if edge < len(keys):
        at = row_of(before, edge)
        vertex = listed.vertex[at]
        entry = u32(level.indptr[vertex] + (edge - before[at]))
        neighbour, scale = level.indices[entry], rules.mover_at(level, moves, plan, vertex).scale
        keys[edge] = i64(at) << 32 | i64(moves.label[neighbour])
        links[edge] = rules.scaled_weight(level, entry, scale) if neighbour != vertex else 0


@kernel()
def _offer_runs(
    level: Level,
    moves: Moves,
    plan: Plan,
    batch: Batch,
    listed: Proposals,
    before: Array,
    keys: Array,
    running: Array,
    own_link: Array,
    best: Array,
) -> None:
    """The last edge of each run works out its sum from the `running` totals."""
    edge = cuda.grid(1)
    if edge >= len(keys) or (edge + 1 < len(keys) and keys[edge + 1] == keys[edge]):
        return
    at, community = u32(keys[edge] >> 32), u32(keys[edge] & 0xFFFFFFFF)
    first = first_from(keys, before[at], edge, keys[edge])
    link = running[edge] - (running[first - 1] if first else 0)
    mover = rules.mover_at(level, moves, plan, listed.vertex[at])
    if community == mover.own:
        own_link[at] = link
        return
    turn = rules.turn_of(plan, batch.sweep, batch.number)
    offer = rules.offer_of(turn, mover, community, link, moves.volume[community])
    if offer > best[at]:
        cuda.atomic.max(best, at, offer)


@kernel()
def _decide(
    level: Level,
    moves: Moves,
    plan: Plan,
    batch: Batch,
    listed: Proposals,
    own_link: Array,
    best: Array,
    worth: Array,
) -> None:
    at, turn = cuda.grid(1), rules.turn_of(plan, batch.sweep, batch.number)
    decision = u32(NOBODY), u32(0), i64(0)
    if at < len(best):
        if rules.may_move(level, moves, plan, listed.vertex[at]):
            mover = rules.mover_at(level, moves, plan, listed.vertex[at])
            decision = rules.decide(level, moves, plan, turn, mover, own_link[at], best[at])
        record(moves, turn, listed, at, decision)
    gain = team_sum(decision[2], WARP)
    if lane() == 0 and gain:
        cuda.atomic.add(worth, 0, gain)


@kernel()
def _wake(
    level: Level, moves: Moves, plan: Plan, batch: Batch, listed: Proposals, before: Array
) -> None:
    edge = cuda.grid(1)
    if edge < before[len(before) - 1]:
        at = row_of(before, edge)
        if listed.target[at] != NOBODY:
            neighbour = level.indices[u32(level.indptr[listed.vertex[at]] + (edge - before[at]))]
            moves.woken[neighbour] = rules.alarm(rules.turn_of(plan, batch.sweep, batch.number))


@kernel()
def _commit(level: Level, moves: Moves, plan: Plan, batch: Batch, listed: Proposals) -> None:
    at = cuda.grid(1)
    if at < len(listed.vertex):
        commit(level, moves, rules.turn_of(plan, batch.sweep, batch.number), listed, at)
