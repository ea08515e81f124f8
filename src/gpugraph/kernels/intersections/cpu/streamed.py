"""Common neighbours of the edges between two chunks, by merging or by a bitmap to each thread."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange
from numpy import uint32 as u32

from gpugraph.kernels.intersections import pairs
from gpugraph.kernels.intersections.cpu import scan
from gpugraph.kernels.intersections.cpu.bitmap import count_marked, mark, unmark
from gpugraph.kernels.intersections.cpu.merge import common
from gpugraph.kernels.intersections.types import Pair
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted
from gpugraph.runtime.jit.shared import compiled
from gpugraph.runtime.progress import batches

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


ROWS_PER_CALL = 1 << 16  # at most, since quick rows say nothing of the later ones
ROW_VISITS = 1e4  # a guess, which sizes the first batch

rules = compiled(pairs, uncounted)


def bitmaps(device: Device, n: int, room: int) -> Array:
    words = -(-n // 32)
    return np.zeros((max(min(room // (4 * words), get_num_threads()), 1), words), np.uint32)


def count_pair(device: Device, pair: Pair, method: str, pool: Array | None) -> None:
    held, passing, counts, degree, eps = pair
    pool = np.empty((get_num_threads(), 0), np.uint32) if pool is None else pool
    for own, other in [(held, passing), (passing, held)][
        : 1 + (held.first_row != passing.first_row)
    ]:
        seconds = ROW_VISITS / device.tuning.edges_per_second
        for rows in batches(len(own.indptr) - 1, seconds, 1, ROWS_PER_CALL):
            _count(own, other, own is held, counts, degree, eps, pool, rows.start, rows.stop)


def credit(device: Device, chunk: Chunk, counts: Array, totals: Array) -> None:
    """Add each entry's count to both its ends."""
    _credit(chunk, counts, totals)


@parallel
def _count(
    own: Chunk,
    other: Chunk,
    is_held: bool,
    counts: Array,
    degree: Array,
    eps: int,
    pool: Array,
    first: int,
    end: int,
) -> None:
    for thread in prange(len(pool)):
        rows = first + np.int64(thread), end, len(pool)
        _count_rows(own, other, is_held, counts, degree, eps, pool[thread], rows)


@serial
def _count_rows(
    own: Chunk,
    other: Chunk,
    is_held: bool,
    counts: Array,
    degree: Array,
    eps: int,
    bitmap: Array,
    rows: tuple[Integer, int, int],
) -> None:
    """A row takes its edges to shorter rows. Without a bitmap, it merges."""
    pair = (
        Pair(own, other, counts, degree, eps) if is_held else Pair(other, own, counts, degree, eps)
    )
    for row in range(*rows):
        vertex, start, end = u32(own.first_row + row), own.indptr[row] + 0, own.indptr[row + 1] + 0
        first, is_marked = first_from(own.indices, start, end, other.first_row), False
        for entry in range(first, end):
            far = own.indices[entry]
            if not rules.holds(other, far):
                break
            if not (rules.outranks(pair, vertex, far) and scan.rules.may_matter(pair, vertex, far)):
                continue
            a, a_end = rules.list_of(other, far)
            if len(bitmap):
                if not is_marked:
                    mark(own.indices, start, end, bitmap)
                    is_marked = True
                found = count_marked(other.indices, a, a_end, bitmap)
            else:
                found = common(other.indices, a + 0, a_end + 0, own.indices, start, end)
            high, low = max(vertex, far), min(vertex, far)
            a, a_end = rules.list_of(pair.held, high)
            at = first_from(pair.held.indices, a, a_end, low)
            counts[at] = found - np.int64(rules.loops_in(pair, high, low))
        if is_marked:
            unmark(own.indices, start, end, bitmap)


@serial
def _credit(chunk: Chunk, counts: Array, totals: Array) -> None:
    for row in range(len(chunk.indptr) - 1):
        for entry in range(chunk.indptr[row], chunk.indptr[row + 1]):
            totals[chunk.first_row + row] += counts[entry]
            totals[chunk.indices[entry]] += counts[entry]
