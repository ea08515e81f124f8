"""Checking, expanding and merging CSR entries. Threads take entries, so that hubs cannot stall."""

from __future__ import annotations

import math
import secrets
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.csr import entries
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import (
    BAD_COLUMN,
    LOOPS,
    NAN_WEIGHT,
    NO_EDGE,
    UNSORTED,
    Chunk,
    Level,
)
from gpugraph.runtime.device import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

RUN = 8  # consecutive entries that one thread checks, after one search for their row

first_from = device_function(entries.first_from)
_is_close = device_function(entries.is_close)
_merge_run = device_function(entries.merge_run)


def check(gpu: Gpu, chunk: Chunk, n: int) -> np.ndarray:
    """The first bad column, NaN weight and out-of-order entry, and the number of loops."""
    report = gpu.upload(np.array([NO_EDGE, NO_EDGE, NO_EDGE, 0]))
    gpu.sweep(_check, -(-len(chunk.columns) // RUN), chunk, n, report)
    return gpu.download(report)


def first_unmirrored(gpu: Gpu, chunk: Chunk, other: Chunk, tolerance: float) -> int:
    """The first entry of `chunk` that points into the rows of `other` and has no mirror there."""
    if chunk is other and _is_balanced(gpu, chunk):
        return NO_EDGE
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


def _is_balanced(gpu: Gpu, chunk: Chunk) -> bool:
    """Whether the entries above the diagonal hash to the same sum as those below.

    That shows exact symmetry without a search, but for a chance of about 2**-64.
    """
    balance, salt = gpu.xp.zeros(1, np.int64), u64(secrets.randbits(64))
    gpu.sweep(_weigh_sides, -(-len(chunk.columns) // RUN), chunk, salt, balance)
    return not gpu.download(balance)[0]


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
    entry, end, row = _own_run(chunk)
    while entry < end:
        row, column = _row_from(chunk.offsets, row, entry), chunk.columns[entry]
        if not 0 <= column < n:
            _report_first(report, BAD_COLUMN, chunk.base + entry)
        if math.isnan(chunk.weights[entry]):
            _report_first(report, NAN_WEIGHT, chunk.base + entry)
        if entry > chunk.offsets[row] and chunk.columns[u32(entry - 1)] >= column:
            _report_first(report, UNSORTED, chunk.base + entry)
        if column == chunk.first_row + row:
            cuda.atomic.add(report, LOOPS, 1)
        entry = u32(entry + 1)


@kernel()
def _weigh_sides(chunk: Chunk, salt: Any, balance: Array) -> None:
    (entry, end, row), total = _own_run(chunk), i64(0)
    while entry < end:
        row = _row_from(chunk.offsets, row, entry)
        tail, head = i64(row), i64(chunk.columns[entry]) - chunk.first_row
        if 0 <= head < len(chunk.offsets) - 1 and head != tail:
            ends = u64(tail << 32 | head if tail < head else head << 32 | tail)
            weight = np.float64(chunk.weights[entry]).view(u64)
            hashed = u64(_mixed(_mixed(ends + salt) ^ weight)).view(i64)
            total = total + hashed if tail < head else total - hashed
        entry = u32(entry + 1)
    total = team_sum(total, WARP)
    if lane() == 0:
        cuda.atomic.add(balance, 0, total)


@device_function
def _own_run(chunk: Chunk) -> tuple[Any, Any, Any]:
    """This thread's first entry, the end of its run, and the row where that begins."""
    first: int = min(cuda.grid(1) * RUN, len(chunk.columns))
    end = min(first + RUN, len(chunk.columns))
    return u32(first), u32(end), row_of(chunk.offsets, u32(first))


@device_function
def _mixed(bits: Any) -> Any:
    """SplitMix64's finaliser."""
    bits = (bits ^ bits >> u64(30)) * u64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> u64(27)) * u64(0x94D049BB133111EB)
    return bits ^ bits >> u64(31)


@device_function
def _report_first(report: Array, slot: int, entry: int) -> None:
    if entry < report[slot]:  # spares most of the atomics when every row is at fault
        cuda.atomic.min(report, slot, entry)


@kernel()
def _find_unmirrored(chunk: Chunk, other: Chunk, tolerance: float, missing: Array) -> None:
    entry = cuda.grid(1)
    if entry >= len(chunk.columns) or chunk.base + entry > missing[0]:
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
