"""Checking, expanding and merging CSR entries."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import NO_EDGE, WeightedChunk
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


_is_close = inline(entries.is_close)
_merge_run = serial(entries.merge_run)


def check(device: Device, chunk: WeightedChunk, n: int) -> np.ndarray:
    """The first bad column, NaN weight and out-of-order entry, and the number of loops."""
    faults, loops = _screen(chunk, n)
    return np.array(_check(chunk, n) if faults else (NO_EDGE, NO_EDGE, NO_EDGE, loops))


def first_unmirrored(
    device: Device, chunk: WeightedChunk, other: WeightedChunk, tolerance: float
) -> int:
    """The first entry of `chunk` that points into the rows of `other` and has no mirror there."""
    shares = np.linspace(0, len(other.columns), get_num_threads() + 1)
    bounds = np.append(np.searchsorted(other.offsets, shares[:-1]), len(other.offsets) - 1)
    return _unmirrored_in_parts(chunk, other, tolerance, bounds, other.offsets.copy())


def tails(device: Device, offsets: Array, count: int) -> Array:
    """The row of each of the `count` entries."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def merge_runs(device: Device, weights: Array, bounds: Array, rule: int) -> tuple[Array, Array]:
    """One weight for each run between `bounds`, and whether the run's weights differed."""
    count = len(bounds) - 1
    merged, differed = np.empty(count, weights.dtype), np.empty(count, bool)
    _merge_runs(weights, bounds, rule, merged, differed)
    return merged, differed


@parallel
def _screen(chunk: WeightedChunk, n: int) -> tuple[int, int]:
    """Counts faults and loops several times as fast as `_check` finds them."""
    columns, weights = chunk.columns, chunk.weights
    earlier, later = columns[:-1], columns[1:]
    bad_entries, falls, falls_between_rows, loops = 0, 0, 0, 0
    for entry in prange(len(columns)):
        bad_entries += (columns[entry] < 0) | (columns[entry] >= n) | math.isnan(weights[entry])
    for entry in prange(len(later)):
        falls += earlier[entry] >= later[entry]
    for row in prange(len(chunk.offsets) - 1):
        found = _screen_row(chunk, np.int64(row))
        falls_between_rows += found[0]
        loops += found[1]
    return bad_entries + falls - falls_between_rows, loops


@inline
def _screen_row(chunk: WeightedChunk, row: Integer) -> tuple[bool, int]:
    columns, start, end, loops = chunk.columns, chunk.offsets[row], chunk.offsets[row + 1], 0
    for entry in range(np.uint32(start), np.uint32(end)):
        loops += columns[entry] == chunk.first_row + row
    return 0 < start < end and columns[start - 1] >= columns[start], loops


@parallel
def _check(chunk: WeightedChunk, n: int) -> tuple[int, int, int, int]:
    bad_column, nan_weight, unsorted, loops = NO_EDGE, NO_EDGE, NO_EDGE, 0
    for row in prange(len(chunk.offsets) - 1):
        found = _check_row(chunk, np.int64(row), n)
        bad_column = min(bad_column, found[0])
        nan_weight = min(nan_weight, found[1])
        unsorted = min(unsorted, found[2])
        loops += found[3]
    return bad_column, nan_weight, unsorted, loops


@serial
def _check_row(chunk: WeightedChunk, row: Integer, n: int) -> tuple[int, int, int, int]:
    bad_column, nan_weight, unsorted, loops = NO_EDGE, NO_EDGE, NO_EDGE, 0
    start = chunk.offsets[row]
    for entry in range(chunk.offsets[row + 1] - 1, start - 1, -1):
        column = chunk.columns[entry]
        if not 0 <= column < n:
            bad_column = chunk.base + entry
        if math.isnan(chunk.weights[entry]):
            nan_weight = chunk.base + entry
        if entry > start and chunk.columns[entry - 1] >= column:
            unsorted = chunk.base + entry
        loops += column == chunk.first_row + row
    return bad_column, nan_weight, unsorted, loops


@parallel
def _unmirrored_in_parts(
    chunk: WeightedChunk, other: WeightedChunk, tolerance: float, bounds: Array, cursors: Array
) -> int:
    first = NO_EDGE
    for part in prange(len(bounds) - 1):
        low, high = other.first_row + bounds[part], other.first_row + bounds[part + 1]
        first = min(first, _unmirrored(chunk, other, tolerance, low, high, cursors))
    return first


@serial
def _unmirrored(
    chunk: WeightedChunk,
    other: WeightedChunk,
    tolerance: float,
    low: int,
    high: int,
    cursors: Array,
) -> int:
    """For columns low:high. Mirrors are met in the order of their rows, so a cursor finds each."""
    for at in range(len(chunk.offsets) - 1):
        row, start, end = chunk.first_row + at, chunk.offsets[at], chunk.offsets[at + 1]
        if start == end or chunk.columns[start] >= high or chunk.columns[end - 1] < low:
            continue
        for entry in range(first_from(chunk.columns, start, end, low), end):
            column = chunk.columns[np.uint64(entry)]
            if column >= high:
                break
            there = np.uint64(column - other.first_row)
            mirror, last = np.uint64(cursors[there]), np.uint64(other.offsets[there + np.uint64(1)])
            while mirror < last and other.columns[mirror] < row:
                mirror += np.uint64(1)
            if mirror == last or other.columns[mirror] != row:
                return chunk.base + entry
            if not _is_close(other.weights[mirror], chunk.weights[np.uint64(entry)], tolerance):
                return chunk.base + entry
            cursors[there] = mirror + np.uint64(1)
    return NO_EDGE


@parallel
def _merge_runs(weights: Array, bounds: Array, rule: int, merged: Array, differed: Array) -> None:
    for run in prange(len(merged)):
        merged[run], differed[run] = _merge_run(weights, bounds[run], bounds[run + 1], rule)
