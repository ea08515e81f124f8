"""Checking a matrix's entries, and its symmetry.

Most matrices are sound, so faults are first only counted, in loops that the compiler can vectorise.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange
from numpy import uint64 as u64

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import NO_ENTRY, Report, entry_or_none
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

_is_close = inline(entries.is_close)


def check(device: Device, chunk: Chunk, weights: Array, n: int) -> Report:
    n_faults, loops = _count_faults(chunk, weights, n)
    if not n_faults:
        return Report(None, None, None, loops)
    bad_column, nan_weight, unsorted, loops = _find_faults(chunk, weights, n)
    return Report(
        entry_or_none(bad_column), entry_or_none(nan_weight), entry_or_none(unsorted), loops
    )


def first_unmirrored(
    device: Device,
    chunk: Chunk,
    weights: Array,
    other: Chunk,
    other_weights: Array,
    tolerance: float,
) -> int | None:
    # Each thread looks for mirrors in its own rows of `other`, which hold equally many entries.
    first_entries = np.linspace(0, len(other.indices), get_num_threads() + 1)[:-1]
    bounds = np.append(np.searchsorted(other.indptr, first_entries), len(other.indptr) - 1)
    cursors = other.indptr.copy()
    first = _find_unmirrored(chunk, weights, other, other_weights, tolerance, bounds, cursors)
    return entry_or_none(first)


@parallel
def _count_faults(chunk: Chunk, weights: Array, n: int) -> tuple[int, int]:
    """The numbers of faults and of loops, several times as fast as `_find_faults`.

    A descent is a column that is not above the one before. Only those within a row are faults.
    """
    indices = chunk.indices
    earlier, later = indices[:-1], indices[1:]
    bad_entries = descents = descents_between_rows = loops = 0
    for entry in prange(len(indices)):
        bad_entries += (indices[entry] < 0) | (indices[entry] >= n) | math.isnan(weights[entry])
    for entry in prange(len(later)):
        descents += earlier[entry] >= later[entry]
    for row in prange(len(chunk.indptr) - 1):
        starts_with_descent, row_loops = _count_in_row(chunk, np.int64(row))
        descents_between_rows += starts_with_descent
        loops += row_loops
    return bad_entries + descents - descents_between_rows, loops


@inline
def _count_in_row(chunk: Chunk, row: Integer) -> tuple[bool, int]:
    """Whether the row starts with a descent, and how many loops it has."""
    indices = chunk.indices
    start, end = chunk.indptr[row], chunk.indptr[row + 1]
    loops = 0
    for entry in range(np.uint32(start), np.uint32(end)):
        loops += indices[entry] == chunk.first_row + row
    return 0 < start < end and indices[start - 1] >= indices[start], loops


@parallel
def _find_faults(chunk: Chunk, weights: Array, n: int) -> tuple[int, int, int, int]:
    """The fields of a `Report`, with NO_ENTRY for None."""
    bad_column = nan_weight = unsorted = NO_ENTRY
    loops = 0
    for row in prange(len(chunk.indptr) - 1):
        in_row = _find_in_row(chunk, weights, np.int64(row), n)
        bad_column = min(bad_column, in_row[0])
        nan_weight = min(nan_weight, in_row[1])
        unsorted = min(unsorted, in_row[2])
        loops += in_row[3]
    return bad_column, nan_weight, unsorted, loops


@serial
def _find_in_row(chunk: Chunk, weights: Array, row: Integer, n: int) -> tuple[int, int, int, int]:
    """The same for one row. It is read backwards, so that the first fault of each kind remains."""
    bad_column = nan_weight = unsorted = NO_ENTRY
    loops = 0
    start = chunk.indptr[row]
    for entry in range(chunk.indptr[row + 1] - 1, start - 1, -1):
        column = chunk.indices[entry]
        if not 0 <= column < n:
            bad_column = entry
        if math.isnan(weights[entry]):
            nan_weight = entry
        if entry > start and chunk.indices[entry - 1] >= column:
            unsorted = entry
        loops += column == chunk.first_row + row
    return bad_column, nan_weight, unsorted, loops


@parallel
def _find_unmirrored(
    chunk: Chunk,
    weights: Array,
    other: Chunk,
    other_weights: Array,
    tolerance: float,
    bounds: Array,
    cursors: Array,
) -> int:
    first = NO_ENTRY
    for thread in prange(len(bounds) - 1):
        low, high = other.first_row + bounds[thread], other.first_row + bounds[thread + 1]
        found = _find_in_columns(
            chunk, weights, other, other_weights, tolerance, low, high, cursors
        )
        first = min(first, found)
    return first


@serial
def _find_in_columns(
    chunk: Chunk,
    weights: Array,
    other: Chunk,
    other_weights: Array,
    tolerance: float,
    low: int,
    high: int,
    cursors: Array,
) -> int:
    """The first unmirrored entry in the columns low:high, or NO_ENTRY.

    A row of `other` is asked for its entries in order, so a cursor finds each without a search.
    """
    for local_row in range(len(chunk.indptr) - 1):
        row = chunk.first_row + local_row
        start, end = chunk.indptr[local_row], chunk.indptr[local_row + 1]
        if start == end or chunk.indices[start] >= high or chunk.indices[end - 1] < low:
            continue
        for entry in range(first_from(chunk.indices, start, end, low), end):
            column = chunk.indices[u64(entry)]
            if column >= high:
                break
            other_row = u64(column - other.first_row)
            mirror = u64(cursors[other_row])
            other_end = u64(other.indptr[other_row + u64(1)])
            while mirror < other_end and other.indices[mirror] < row:
                mirror += u64(1)
            if mirror == other_end or other.indices[mirror] != row:
                return entry
            if not _is_close(other_weights[mirror], weights[u64(entry)], tolerance):
                return entry
            cursors[other_row] = mirror + u64(1)
    return NO_ENTRY
