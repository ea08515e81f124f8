"""Rows too long for a block's table. Blocks tally pieces, and pool their totals in global memory.

A giant is listed once for each piece, with the piece's rank in `Proposals.target`. The three steps
need a grid barrier between them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda import keyed_sums
from gpugraph.kernels.communities.cuda import shared_hash as tallies
from gpugraph.kernels.communities.cuda.keyed_sums import key_in, rules
from gpugraph.kernels.communities.cuda.proposals import record, wake
from gpugraph.kernels.communities.cuda.shared_hash import Table
from gpugraph.kernels.communities.gains import Turn
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.cuda.warp import WARP, four_from, lane, team_max
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

PIECE_PER_THREAD = 4  # entries; with more, the whole grid waits longer for a piece
SLOTS_PER_THREAD = 8  # in the pool: a multiple of 4
ENTRY_BYTES = 22  # at most, in the pool


class Pool(NamedTuple):
    """By place among the batch's pieces. A giant's sums are kept at its first piece."""

    slots: Array
    own_link: Array
    best: Array


class Piece(NamedTuple):
    vertex: Any
    first: Any  # the place of its giant's first piece
    start: Any
    end: Any


def allocate(gpu: Gpu, level: Level) -> Pool:
    """Enough for every giant to be in one batch."""
    if not has_any(level):
        return Pool(*[level.degree[:0]] * 3)
    total = gpu.xp.zeros(1, np.uint32)
    gpu.launch_1d(_count_all_pieces, len(level.degree), level.indptr, total)
    return _pool_of(gpu, int(gpu.download(total)[0]))


def allocate_for(gpu: Gpu, level: Level, entries: int) -> Pool:
    """Enough for any rows with so many entries."""
    if not has_any(level):
        return allocate(gpu, level)
    pieces = entries // (PIECE_PER_THREAD * tallies.THREADS)
    return _pool_of(gpu, pieces + entries // (tallies.MAX_PER_THREAD * tallies.THREADS))


def has_any(level: Level) -> bool:
    return level.longest_row > tallies.MAX_PER_THREAD * tallies.THREADS


def _pool_of(gpu: Gpu, pieces: int) -> Pool:
    memory = gpu.xp.zeros(pieces * (2 + SLOTS_PER_THREAD * tallies.THREADS), np.int64)
    return Pool(memory[2 * pieces :], memory[:pieces], memory[pieces : 2 * pieces])


@kernel()
def _count_all_pieces(start: Array, total: Array) -> None:
    vertex = cuda.grid(1)
    if vertex + 1 < len(start) and is_giant(u32(start[vertex + 1] - start[vertex])):
        cuda.atomic.add(total, 0, count_pieces(u32(start[vertex + 1] - start[vertex])))


@device_function
def is_giant(length: Any) -> bool:
    return length > tallies.MAX_PER_THREAD * tallies.THREADS


@device_function
def count_pieces(length: Any) -> Any:
    return u32(u32(length - 1) // u32(PIECE_PER_THREAD * tallies.THREADS) + 1)


@device_function
def piece_at(level: Level, listed: Proposals, at: Any, place: Any) -> Piece:
    vertex, rank, entries = listed.vertex[at], listed.target[at], PIECE_PER_THREAD * tallies.THREADS
    start = u32(level.indptr[vertex] + u32(rank * entries))
    return Piece(
        vertex, u32(place - rank), start, min(u32(start + entries), level.indptr[vertex + 1])
    )


@device_function
def pool_totals(
    level: Level, moves: Moves, plan: Plan, table: Table, pool: Pool, piece: Piece
) -> None:
    team, mover = tallies.whole_block(), rules.mover_at(level, moves, plan, piece.vertex)
    own_link = tallies.tally(level, moves, table, team, mover, piece.start, piece.end)
    if team.rank == 0:
        cuda.atomic.add(pool.own_link, piece.first, i64(own_link))
    each = SLOTS_PER_THREAD * tallies.THREADS
    pieces = count_pieces(u32(level.indptr[u32(piece.vertex + 1)] - level.indptr[piece.vertex]))
    first, slots = i64(piece.first) * each, min(i64(pieces) * each, 2**31 - 1)
    at, end = (
        team.rank,
        u32(tallies.depth_for(team, u32(piece.end - piece.start)) * tallies.THREADS),
    )
    while at < end:
        communities, links = tallies.take_four(table, at)
        for k in range(4):
            if links[k]:
                keyed_sums.add(pool.slots, first, slots, communities[k], links[k], 32)
        at = u32(at + 4 * tallies.THREADS)
    cuda.syncthreads()


@device_function
def make_offers(
    level: Level, moves: Moves, plan: Plan, turn: Turn, pool: Pool, piece: Piece, place: Any
) -> None:
    """From this piece's share of its giant's slots, which are emptied."""
    mover, each = (
        rules.mover_at(level, moves, plan, piece.vertex),
        SLOTS_PER_THREAD * tallies.THREADS,
    )
    floor = u32(max(rules.staying_gain(mover, pool.own_link[piece.first]), 0))
    slots, best = pool.slots[i64(place) * each :], i64(0)
    for at in range(cuda.threadIdx.x, each, 4 * tallies.THREADS):
        a, b, c, d = four_from(slots, u32(at), tallies.THREADS, u32(each))
        for k in range(4):
            if (a, b, c, d)[k]:
                slots[u32(at + k * tallies.THREADS)] = 0
        communities = key_in(a, 32), key_in(b, 32), key_in(c, 32), key_in(d, 32)
        links = _link_in(a), _link_in(b), _link_in(c), _link_in(d)
        best = tallies.best_of_four(moves, turn, mover, floor, communities, links, best)
    best = team_max(best, WARP)
    if lane() == 0 and best:
        cuda.atomic.max(pool.best, piece.first, best)


@device_function
def _link_in(held: Any) -> Any:
    return u32(keyed_sums.sum_in(held, 32))


@device_function
def decide(
    level: Level,
    moves: Moves,
    plan: Plan,
    turn: Turn,
    pool: Pool,
    piece: Piece,
    listed: Proposals,
    at: Any,
) -> Any:
    """Every piece decides alike and wakes its own neighbours. The first records the decision."""
    mover = rules.mover_at(level, moves, plan, piece.vertex)
    own_link, best = pool.own_link[piece.first], pool.best[piece.first]
    decision = u32(NOBODY), u32(0), i64(0)
    if rules.may_move(level, moves, plan, piece.vertex):
        decision = rules.decide(level, moves, plan, turn, mover, own_link, best)
    if decision[0] != NOBODY:
        wake(level, moves, turn, u32(piece.start + cuda.threadIdx.x), tallies.THREADS, piece.end)
    cuda.syncthreads()  # every thread has read the piece's rank
    if cuda.threadIdx.x > 0:
        return i64(0)
    if piece.start != level.indptr[piece.vertex]:
        decision = u32(NOBODY), u32(0), i64(0)
    record(moves, turn, listed, at, decision)
    return decision[2]
