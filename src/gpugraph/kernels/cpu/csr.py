"""Checking, expanding and merging CSR entries."""

import math

import numpy as np
from numba import prange

from gpugraph.device import Array, Device
from gpugraph.kernels import entries
from gpugraph.kernels.arrays import NO_EDGE, Chunk
from gpugraph.kernels.cpu.jit import parallel, serial

_has_mirror = serial(entries.has_mirror)
_merge_run = serial(entries.merge_run)


def check(device: Device, chunk: Chunk, n: int) -> np.ndarray:
    """The first bad column, NaN weight and out-of-order entry, and the number of loops."""
    return np.array(_check(chunk, n))


def is_mirrored(device: Device, chunk: Chunk, other: Chunk, tolerance: float) -> bool:
    """Whether `other` holds the mirror of each entry of `chunk` that points into its rows."""
    return _count_unmirrored_rows(chunk, other, tolerance) == 0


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
def _check(chunk: Chunk, n: int) -> tuple[int, int, int, int]:
    bad_column, nan_weight, unsorted, loops = NO_EDGE, NO_EDGE, NO_EDGE, 0
    for row in prange(len(chunk.offsets) - 1):
        found = _check_row(chunk, np.int64(row), n)
        bad_column = min(bad_column, found[0])
        nan_weight = min(nan_weight, found[1])
        unsorted = min(unsorted, found[2])
        loops += found[3]
    return bad_column, nan_weight, unsorted, loops


@serial
def _check_row(chunk: Chunk, row: int, n: int) -> tuple[int, int, int, int]:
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
def _count_unmirrored_rows(chunk: Chunk, other: Chunk, tolerance: float) -> int:
    count = 0
    for row in prange(len(chunk.offsets) - 1):
        count += _is_unmirrored_row(chunk, np.int64(row), other, tolerance)
    return count


@serial
def _is_unmirrored_row(chunk: Chunk, row: int, other: Chunk, tolerance: float) -> bool:
    for entry in range(chunk.offsets[row], chunk.offsets[row + 1]):
        column = chunk.columns[entry]
        if 0 <= column - other.first_row < len(other.offsets) - 1 and not _has_mirror(
            other, chunk.first_row + row, column, chunk.weights[entry], tolerance
        ):
            return True
    return False


@parallel
def _merge_runs(weights: Array, bounds: Array, rule: int, merged: Array, differed: Array) -> None:
    for run in prange(len(merged)):
        merged[run], differed[run] = _merge_run(weights, bounds[run], bounds[run + 1], rule)
