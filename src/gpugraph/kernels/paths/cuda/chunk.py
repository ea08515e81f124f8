"""What changes when a search has only a chunk of the rows: a rank's part, or some of a stream.

Its keys are still those of all the vertices. A vertex outside the chunk has no edges here, so when
its key falls, it waits for a launch on its own chunk. For a whole graph, `place` is None, and all
this is compiled away.
"""

from __future__ import annotations

from typing import NamedTuple

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.types import Csr, Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


class ChunkPlace(NamedTuple):
    """Where a chunk lies among the vertices, and the two bitsets of a `StreamedSearch`."""

    first_row: Integer
    n_rows: Integer
    waiting: Array
    changed: Array


@device_function
def row_of_vertex(place: ChunkPlace | None, vertex: Integer) -> Integer:
    return vertex if place is None else u32(vertex - place.first_row)


@device_function
def first_vertex(place: ChunkPlace | None) -> Integer:
    return 0 if place is None else i64(place.first_row)


@device_function
def has_row(place: ChunkPlace | None, vertex: Integer) -> Flag:
    return True if place is None else row_of_vertex(place, vertex) < place.n_rows


@device_function
def entries_of(place: ChunkPlace | None, rows: Csr, vertex: Integer) -> tuple[Integer, Integer]:
    """Where the vertex's edges start and end."""
    if not has_row(place, vertex):
        return u32(0), u32(0)
    row = row_of_vertex(place, vertex)
    return rows.indptr[row], rows.indptr[u32(row + 1)]


@device_function
def note_lowered(place: ChunkPlace | None, vertex: Integer) -> None:
    if place is not None:
        set_bit(place.changed, vertex)
        if not has_row(place, vertex):
            set_bit(place.waiting, vertex)


@device_function
def take_waiting(place: ChunkPlace, pending: Array) -> None:
    """Move the bits of the chunk's waiting rows into the first half of `pending`."""
    words = len(pending) >> 1
    for word in each(words):
        at, shift = _word_among_all(place, word)
        count: Integer = min(i64(place.n_rows) - 32 * i64(word), 32)
        taken = (i64(place.waiting[at + 1]) << 32 | i64(place.waiting[at])) >> shift
        taken &= (1 << count) - 1
        if taken:
            cuda.atomic.and_(place.waiting, at, u32(~(taken << shift) & 0xFFFFFFFF))
            cuda.atomic.and_(place.waiting, at + 1, u32(~(taken << shift) >> 32 & 0xFFFFFFFF))
        pending[word] = taken
        pending[words + i64(word)] = 0


@device_function
def leave_waiting(place: ChunkPlace | None, pending: Array) -> None:
    """The reverse, for the rows that are still pending at the end of a launch."""
    if place is not None:
        for word in each(len(pending) >> 1):
            if pending[word]:
                at, shift = _word_among_all(place, word)
                left = i64(pending[word]) << shift
                cuda.atomic.or_(place.waiting, at, u32(left & 0xFFFFFFFF))
                cuda.atomic.or_(place.waiting, at + 1, u32(left >> 32 & 0xFFFFFFFF))


@device_function
def _word_among_all(place: ChunkPlace, word: Integer) -> tuple[Integer, Integer]:
    """The word of a bitset of all vertices in which this one of the rows' starts, and its bit."""
    return (i64(place.first_row) >> 5) + i64(word), i64(place.first_row) & 31
