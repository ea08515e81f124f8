"""Vertices whose rows are too long for a block's table in shared memory.

Such a row is cut into pieces, and a block takes each. There are three steps, with a grid barrier
between them: `merge_links` into the row's table in global memory, `make_offers` from that table,
and `decide`.

The worklist has the vertex once for each piece, with the piece's rank in `Proposals.target`.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda import shared_hash
from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.proposals import activate_neighbours, record
from gpugraph.kernels.communities.cuda.shared_hash import Table
from gpugraph.kernels.communities.gains import Batch
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cuda import keyed_sums
from gpugraph.kernels.primitives.cuda.warp import WARP, four_from, lane, team_max
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

PIECE_PER_THREAD = 4  # entries; with more, the whole grid waits longer for a piece
SLOTS_PER_THREAD = 8  # that a piece brings to its row's table: a multiple of 4, and half stay empty
LINK_BITS = 32  # of a slot
# The slots for each entry, counting a row's last piece, which may be nearly empty. Rounding up
# covers each piece's `own_link` and `best_offer`.
ENTRY_BYTES = math.ceil(
    itemsize(np.int64) * SLOTS_PER_THREAD * (1 / PIECE_PER_THREAD + 1 / shared_hash.MAX_PER_THREAD)
)


class GlobalTables(NamedTuple):
    """Scratch for one batch, by piece number. All of it is int64, and zeros between batches."""

    slots: Array  # a row's table is the slots of all its pieces
    own_link: Array  # at a row's first piece
    best_offer: Array  # likewise


class Piece(NamedTuple):
    """Entries start:end of a vertex's row."""

    vertex: Integer
    first: Integer  # the number, within the batch, of the row's first piece
    start: Integer
    end: Integer


def has_any(level: Level) -> bool:
    return level.longest_row > shared_hash.MAX_PER_THREAD * shared_hash.THREADS


def tables_for_level(gpu: Gpu, level: Level) -> GlobalTables:
    """Enough for all the level's high-degree vertices to be in one batch."""
    if not has_any(level):
        return _no_tables(level)
    pieces = gpu.xp.zeros(1, np.uint32)
    gpu.launch_1d(_count_all_pieces, len(level.degree), level.indptr, pieces)
    return _allocate(gpu, int(gpu.download(pieces)[0]))


def tables_for_range(gpu: Gpu, rows: Level) -> GlobalTables:
    """Enough for any rows with as many entries as these, which spares counting on the device."""
    if not has_any(rows):
        return _no_tables(rows)
    full_pieces = len(rows.indices) // (PIECE_PER_THREAD * shared_hash.THREADS)
    last_pieces = len(rows.indices) // (shared_hash.MAX_PER_THREAD * shared_hash.THREADS)
    return _allocate(gpu, full_pieces + last_pieces)


def _no_tables(level: Level) -> GlobalTables:
    empty = level.degree[:0]
    return GlobalTables(empty, empty, empty)


def _allocate(gpu: Gpu, pieces: int) -> GlobalTables:
    memory = gpu.xp.zeros(pieces * (2 + SLOTS_PER_THREAD * shared_hash.THREADS), np.int64)
    return GlobalTables(memory[2 * pieces :], memory[:pieces], memory[pieces : 2 * pieces])


@kernel()
def _count_all_pieces(indptr: Array, total: Array) -> None:
    vertex = cuda.grid(1)
    if vertex + 1 < len(indptr) and is_high(u32(indptr[vertex + 1] - indptr[vertex])):
        cuda.atomic.add(total, 0, count_pieces(u32(indptr[vertex + 1] - indptr[vertex])))


@device_function
def is_high(length: Integer) -> Flag:
    return length > shared_hash.MAX_PER_THREAD * shared_hash.THREADS


@device_function
def count_pieces(length: Integer) -> Integer:
    return u32(u32(length - 1) // u32(PIECE_PER_THREAD * shared_hash.THREADS) + 1)


@device_function
def piece_at(level: Level, proposals: Proposals, at: Integer, number: Integer) -> Piece:
    """The piece at place `at` in the worklist, which has this `number` within its batch."""
    vertex = proposals.vertex[at]
    rank = proposals.target[at]
    entries = PIECE_PER_THREAD * shared_hash.THREADS
    start = u32(level.indptr[vertex] + u32(rank * entries))
    first = u32(number - rank)
    end = min(u32(start + entries), level.indptr[vertex + 1])
    return Piece(vertex, first, start, end)


@device_function
def merge_links(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    merged: GlobalTables,
    piece: Piece,
) -> None:
    """Add up the piece in the block's table, and then empty that into the row's."""
    team = shared_hash.whole_block()
    mover = gains.mover_at(level, state, plan, batch, piece.vertex)
    own_link = shared_hash.add_up_links(level, state, table, team, mover, piece.start, piece.end)
    if team.rank == 0:
        cuda.atomic.add(merged.own_link, piece.first, i64(own_link))
    piece_slots = SLOTS_PER_THREAD * shared_hash.THREADS
    pieces = count_pieces(u32(level.indptr[u32(piece.vertex + 1)] - level.indptr[piece.vertex]))
    first = i64(piece.first) * piece_slots
    slots = min(i64(pieces) * piece_slots, 2**31 - 1)
    at = team.rank
    end = u32(shared_hash.depth_for(team, u32(piece.end - piece.start)) * shared_hash.THREADS)
    while at < end:
        communities, links = shared_hash.take_four(table, at)
        for k in range(4):
            if links[k]:
                keyed_sums.add(merged.slots, first, slots, communities[k], links[k], LINK_BITS)
        at = u32(at + 4 * shared_hash.THREADS)
    cuda.syncthreads()


@device_function
def make_offers(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    merged: GlobalTables,
    piece: Piece,
    number: Integer,
) -> None:
    """Raise the row's best offer by those in this piece's share of its table, which is emptied."""
    mover = gains.mover_at(level, state, plan, batch, piece.vertex)
    piece_slots = SLOTS_PER_THREAD * shared_hash.THREADS
    gain_to_beat = u32(max(gains.staying_gain(mover, merged.own_link[piece.first]), 0))
    slots = merged.slots[i64(number) * piece_slots :]
    best = i64(0)
    for at in range(cuda.threadIdx.x, piece_slots, 4 * shared_hash.THREADS):
        a, b, c, d = four_from(slots, u32(at), shared_hash.THREADS, u32(piece_slots))
        for k in range(4):
            if (a, b, c, d)[k]:
                slots[u32(at + k * shared_hash.THREADS)] = 0
        communities = _community_in(a), _community_in(b), _community_in(c), _community_in(d)
        links = _link_in(a), _link_in(b), _link_in(c), _link_in(d)
        best = shared_hash.best_of_four(state, plan, mover, gain_to_beat, communities, links, best)
    best = team_max(best, WARP)
    if lane() == 0 and best:
        cuda.atomic.max(merged.best_offer, piece.first, best)


@device_function
def _community_in(held: Integer) -> Integer:
    return keyed_sums.key_in(held, LINK_BITS)


@device_function
def _link_in(held: Integer) -> Integer:
    return u32(keyed_sums.sum_in(held, LINK_BITS))


@device_function
def decide(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    merged: GlobalTables,
    piece: Piece,
    proposals: Proposals,
    at: Integer,
) -> Integer:
    """Every piece decides alike, and activates its own neighbours.

    Only the row's first piece records the move, and only its first thread returns the gain.
    """
    mover = gains.mover_at(level, state, plan, batch, piece.vertex)
    own_link = merged.own_link[piece.first]
    offer = merged.best_offer[piece.first]
    decision = gains.no_move()
    if gains.may_move(state, plan, piece.vertex):
        decision = gains.decide(state, plan, batch, mover, own_link, offer)
    entry = u32(piece.start + cuda.threadIdx.x)
    activate_neighbours(level, state, batch, decision.target, entry, shared_hash.THREADS, piece.end)
    cuda.syncthreads()  # every thread has read the piece's rank, which `record` overwrites
    if cuda.threadIdx.x > 0:
        return i64(0)
    if piece.start != level.indptr[piece.vertex]:
        decision = gains.no_move()
    record(state, batch, proposals, at, piece.vertex, decision)
    return decision.gain
