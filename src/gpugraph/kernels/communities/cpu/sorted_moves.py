"""Nido's update: each row is sorted by its neighbours' communities, and the runs are summed."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import get_num_threads, prange
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.cpu.moves import record, steps_with
from gpugraph.kernels.communities.cpu.thread_hash import rules, share_of
from gpugraph.kernels.communities.gains import Mover, Turn
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def settle_by_sorting(device: Device, level: Level, moves: Moves, plan: Plan) -> None:
    """Sweep until the moves gain little."""
    batched.settle(device, level, plan, sorting_steps(device, level, moves, plan))


def sorting_steps(device: Device, level: Level, moves: Moves, plan: Plan) -> batched.Steps:
    """`level` need hold no edges."""
    return steps_with(partial(_propose, moves, plan, get_num_threads()), level, moves, plan)


@parallel
def _propose(
    moves: Moves,
    plan: Plan,
    threads: int,
    level: Level,
    sweep: int,
    batch: int,
    listed: Proposals,
    before: Array,
) -> int:
    gain = 0
    for thread in prange(threads):
        share = share_of(before, thread, threads)
        gain += _propose_some(level, moves, plan, sweep, batch, listed, share)
    return gain


@serial
def _propose_some(
    level: Level,
    moves: Moves,
    plan: Plan,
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
            edges = np.empty(u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex]), np.int64)
            _pack(level, moves, mover, edges)
            edges.sort()
            choices = _choices(moves, turn, mover, edges)
            gain += record(level, moves, plan, turn, mover, choices, listed, at)
    return gain


@uncounted
def _pack(level: Level, moves: Moves, mover: Mover, edges: Array) -> None:
    """Each edge as its far end's community above its weight."""
    for k in range(len(edges)):
        entry = u32(level.indptr[mover.vertex] + k)
        neighbour, link = level.indices[entry], rules.scaled_weight(level, entry, mover.scale)
        edges[k] = np.int64(moves.label[neighbour]) << 32 | link * (neighbour != mover.vertex)


@uncounted
def _choices(moves: Moves, turn: Turn, mover: Mover, edges: Array) -> tuple[int, int]:
    """The link to the mover's own community, and the best offer from another."""
    own_link, best, link = 0, 0, 0
    for k in range(len(edges)):
        community = u32(edges[k] >> 32)
        link += edges[k] & 0xFFFFFFFF
        if k + 1 < len(edges) and u32(edges[k + 1] >> 32) == community:
            continue
        if community == mover.own:
            own_link = link
        else:
            best = max(best, rules.offer_of(turn, mover, community, link, moves.volume[community]))
        link = 0
    return own_link, best
