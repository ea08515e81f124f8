"""Sharing out the entries of a frontier's rows among lanes. Traversals and programs both use this.

A warp pools the short rows of its lanes, and takes their entries 32 at a time. A long row is
*deferred*: it joins a list of pieces, which all warps share after a barrier. One atomic reserves
its place in that list and the numbers of its pieces, so no scan is needed.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.frontier.types import Row
from gpugraph.kernels.primitives.cuda.rows import row_among
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    from_lane,
    lane,
    team_ranks,
    warp_any,
    warp_rank,
)
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

LONG_ROW = 128  # a longer row would hold up its warp for longer than the extra barrier takes
PIECE = 64  # entries: longer pieces are found less often, but spread a few rows less widely

# The words of a deferred row.
_ITEM, _LABEL, _START, _END, _WORDS = range(5)

Context = TypeVar("Context")
# The whole warp calls it, with whether the lane has an entry, and its item, label and entry.
Visit: TypeAlias = Callable[[Context, Flag, Integer, Integer, Integer], None]


class DeferredRows(NamedTuple):
    """An int64 counter is kept apart, with the rows in its high half and the pieces in its low."""

    piece_length: Integer
    pieces_before: Array
    words: Array


def deferred_rows(gpu: Gpu, n_rows: int, n_entries: int, spare_rows: int = 0) -> DeferredRows:
    """A list for the long ones among rows that have so many entries in all."""
    capacity = min(n_rows, n_entries // LONG_ROW)
    capacity += spare_rows if capacity else 0
    piece_length = max(PIECE, (n_entries >> 30) + 1)  # so that the pieces can be counted in 32 bits
    arrays = gpu.xp.empty(capacity, np.uint32), gpu.xp.empty(capacity * _WORDS, np.uint32)
    return DeferredRows(u32(piece_length), *arrays)


@device_function
def is_long(row: Row) -> Flag:
    start, end, _ = row
    return u32(end - start) > LONG_ROW


@device_function
def visit_short_rows(visit: Visit[Context], context: Context, item: Integer, row: Row) -> Integer:
    """Visit each lane's row, unless it is long. Returns how many steps the whole warp took."""
    start, end, label = row
    before, total = team_ranks(u32(0) if is_long(row) else u32(end - start), WARP)
    offset = u32(start - before)
    done = u32(0)
    while done < total:
        number = u32(done + lane())
        owner = u32(0)  # the last lane whose row starts at or before `number`
        for step in (16, 8, 4, 2, 1):
            owner = u32(owner + step) if from_lane(before, u32(owner + step)) <= number else owner
        entry = u32(from_lane(offset, owner) + number)
        visit(context, number < total, from_lane(item, owner), from_lane(label, owner), entry)
        done = u32(done + WARP)
    return u32(done // WARP)


@device_function
def defer_long_rows(
    deferred: DeferredRows, counters: Array, slot: Integer, item: Integer, row: Row
) -> bool:
    """Defer each lane's row if it is long, and return whether any was. The whole warp calls it."""
    if not warp_any(is_long(row)):
        return False
    start, end, label = row
    pieces = u32(u32(end - start - 1) // deferred.piece_length + 1) if is_long(row) else u32(0)
    place, warp_rows = team_ranks(u32(pieces != 0), WARP)
    pieces_before, warp_pieces = team_ranks(pieces, WARP)
    old = i64(0)
    if lane() == 0:
        old = cuda.atomic.add(counters, slot, i64(warp_rows) << 32 | i64(warp_pieces))
    place = u32(place + from_lane(u32(old >> 32), 0))
    pieces_before = u32(pieces_before + from_lane(u32(old), 0))
    if pieces:
        deferred.pieces_before[place] = pieces_before
        deferred.words[place * _WORDS + _ITEM] = item
        deferred.words[place * _WORDS + _LABEL] = label
        deferred.words[place * _WORDS + _START] = start
        deferred.words[place * _WORDS + _END] = end
    return True


@device_function
def visit_deferred_rows(
    visit: Visit[Context], context: Context, deferred: DeferredRows, counter: Integer
) -> None:
    """Visit them all, with an equal range of pieces for each warp. The whole grid calls this."""
    n_rows, n_pieces = u32(counter >> 32), u32(counter)
    per_warp = u32(n_pieces // u32(cuda.gridsize(1) // WARP) + 1)
    piece = u32(warp_rank() * per_warp)
    end_piece = min(u32(piece + per_warp), n_pieces)
    place = row_among(deferred.pieces_before, n_rows, piece) if piece < end_piece else u32(0)
    while piece < end_piece:
        item = deferred.words[place * _WORDS + _ITEM]
        label = deferred.words[place * _WORDS + _LABEL]
        skipped = u32(u32(piece - deferred.pieces_before[place]) * deferred.piece_length)
        start = u32(deferred.words[place * _WORDS + _START] + skipped)
        length = u32(deferred.words[place * _WORDS + _END] - start)
        pieces = min(u32(u32(length - 1) // deferred.piece_length + 1), u32(end_piece - piece))
        end = u32(start + min(length, u32(pieces * deferred.piece_length)))
        while start < end:
            visit(context, u32(start + lane()) < end, item, label, u32(start + lane()))
            start = u32(start + WARP)
        piece = u32(piece + pieces)
        place = u32(place + 1)
