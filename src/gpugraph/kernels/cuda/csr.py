"""Checking, expanding and merging CSR entries. A thread per entry keeps hubs from stalling."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels import entries
from gpugraph.kernels.arrays import BAD_COLUMN, LOOPS, NAN_WEIGHT, NO_EDGE, UNSORTED, Chunk, Level

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

first_from = device_function(entries.first_from)
_is_close = device_function(entries.is_close)
_merge_run = device_function(entries.merge_run)


def check(gpu: Gpu, chunk: Chunk, n: int) -> np.ndarray:
    """The first bad column, NaN weight and out-of-order entry, and the number of loops."""
    report = gpu.upload(np.array([NO_EDGE, NO_EDGE, NO_EDGE, 0]))
    gpu.sweep(_check, len(chunk.columns), chunk, n, report)
    return gpu.download(report)


def first_unmirrored(gpu: Gpu, chunk: Chunk, other: Chunk, tolerance: float) -> int:
    """The first entry of `chunk` that points into the rows of `other` and has no mirror there."""
    missing = gpu.xp.full(1, NO_EDGE, np.int64)
    gpu.sweep(_find_unmirrored, len(chunk.columns), chunk, other, tolerance, missing)
    return int(gpu.download(missing)[0])


def tails(gpu: Gpu, offsets: Array, count: int) -> Array:
    """The row of each of the `count` entries."""
    rows = gpu.xp.empty(count, np.int32)
    gpu.sweep(_fill_tails, count, offsets, rows)
    return rows


def merge_runs(gpu: Gpu, weights: Array, bounds: Array, rule: int) -> tuple[Array, Array]:
    """One weight for each run between `bounds`, and whether the run's weights differed."""
    count = len(bounds) - 1
    merged, differed = gpu.xp.empty(count, weights.dtype), gpu.xp.empty(count, bool)
    gpu.sweep(_merge_runs, count, weights, bounds, rule, merged, differed)
    return merged, differed


@device_function
def row_among(starts: Array, count: Any, entry: Any) -> Any:
    """The last of the first `count` rows that starts at or before `entry`."""
    low, high = u32(0), u32(count)
    while u32(high - low) > 1:
        middle = u32(u32(low + high) >> 1)
        if starts[middle] <= entry:
            low = middle
        else:
            high = middle
    return low


@device_function
def row_of(offsets: Array, entry: Any) -> Any:
    return row_among(offsets, len(offsets) - 1, entry)


@device_function
def four_entries(rows: Level, first: Any) -> tuple[Any, Any]:
    """Four consecutive entries and their rows. Those past the end repeat the last."""
    last = u32(len(rows.neighbour) - 1)
    second, third = min(u32(first + 1), last), min(u32(first + 2), last)
    fourth = min(u32(first + 3), last)
    a = row_of(rows.start, first)
    b = _row_from(rows.start, a, second)
    c = _row_from(rows.start, b, third)
    return (first, second, third, fourth), (a, b, c, _row_from(rows.start, c, fourth))


@device_function
def _row_from(offsets: Array, row: Any, entry: Any) -> Any:
    if entry < offsets[u32(row + 1)]:
        return row
    return u32(row + 1) if entry < offsets[u32(row + 2)] else row_of(offsets, entry)


@kernel()
def _check(chunk: Chunk, n: int, report: Array) -> None:
    entry = cuda.grid(1)
    if entry >= len(chunk.columns):
        return
    row, column = row_of(chunk.offsets, entry), chunk.columns[entry]
    if not 0 <= column < n:
        _report_first(report, BAD_COLUMN, chunk.base + entry)
    if math.isnan(chunk.weights[entry]):
        _report_first(report, NAN_WEIGHT, chunk.base + entry)
    if entry > chunk.offsets[row] and chunk.columns[entry - 1] >= column:
        _report_first(report, UNSORTED, chunk.base + entry)
    if column == chunk.first_row + row:
        cuda.atomic.add(report, LOOPS, 1)


@device_function
def _report_first(report: Array, slot: int, entry: int) -> None:
    if entry < report[slot]:  # spares most of the atomics when every row is at fault
        cuda.atomic.min(report, slot, entry)


@kernel()
def _find_unmirrored(chunk: Chunk, other: Chunk, tolerance: float, missing: Array) -> None:
    entry = cuda.grid(1)
    if entry >= len(chunk.columns):
        return
    column = chunk.columns[entry]
    if 0 <= column - other.first_row < len(other.offsets) - 1:
        row = chunk.first_row + row_of(chunk.offsets, entry)
        there = column - other.first_row
        end = other.offsets[there + 1]
        mirror = first_from(other.columns, other.offsets[there], end, row)
        is_present = mirror < end and other.columns[mirror] == row
        if not (is_present and _is_close(other.weights[mirror], chunk.weights[entry], tolerance)):
            _report_first(missing, 0, chunk.base + entry)


@kernel()
def _fill_tails(offsets: Array, rows: Array) -> None:
    entry = cuda.grid(1)
    if entry < len(rows):
        rows[entry] = row_of(offsets, entry)


@kernel()
def _merge_runs(weights: Array, bounds: Array, rule: int, merged: Array, differed: Array) -> None:
    run = cuda.grid(1)
    if run < len(merged):
        merged[run], differed[run] = _merge_run(weights, bounds[run], bounds[run + 1], rule)
