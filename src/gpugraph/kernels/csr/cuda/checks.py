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
from gpugraph.kernels.csr.types import (
    BAD_COLUMN,
    LOOPS,
    NAN_WEIGHT,
    NO_EDGE,
    UNSORTED,
    WeightedChunk,
)
from gpugraph.kernels.primitives.cuda.rows import first_from, row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

RUN = 8  # consecutive entries that one thread checks, after one search for their row

_is_close = device_function(entries.is_close)
_merge_run = device_function(entries.merge_run)


def check(gpu: Gpu, chunk: WeightedChunk, n: int) -> np.ndarray:
    """The first bad column, NaN weight and out-of-order entry, and the number of loops."""
    report = gpu.upload(np.array([NO_EDGE, NO_EDGE, NO_EDGE, 0]))
    gpu.launch_1d(_check, -(-len(chunk.columns) // RUN), chunk, n, report)
    return gpu.download(report)


def first_unmirrored(gpu: Gpu, chunk: WeightedChunk, other: WeightedChunk, tolerance: float) -> int:
    """The first entry of `chunk` that points into the rows of `other` and has no mirror there."""
    if chunk is other and _is_balanced(gpu, chunk):
        return NO_EDGE
    missing = gpu.xp.full(1, NO_EDGE, np.int64)
    gpu.launch_1d(_find_unmirrored, len(chunk.columns), chunk, other, tolerance, missing)
    return int(gpu.download(missing)[0])


def tails(gpu: Gpu, offsets: Array, count: int) -> Array:
    """The row of each of the `count` entries."""
    rows = gpu.xp.empty(count, np.int32)
    gpu.launch_1d(_fill_tails, count, offsets, rows)
    return rows


def merge_runs(gpu: Gpu, weights: Array, bounds: Array, rule: int) -> tuple[Array, Array]:
    """One weight for each run between `bounds`, and whether the run's weights differed."""
    count = len(bounds) - 1
    merged, differed = gpu.xp.empty(count, weights.dtype), gpu.xp.empty(count, bool)
    gpu.launch_1d(_merge_runs, count, weights, bounds, rule, merged, differed)
    return merged, differed


def _is_balanced(gpu: Gpu, chunk: WeightedChunk) -> bool:
    """Whether the entries above the diagonal hash to the same sum as those below.

    That shows exact symmetry without a search, but for a chance of about 2**-64.
    """
    balance, salt = gpu.xp.zeros(1, np.int64), u64(secrets.randbits(64))
    gpu.launch_1d(_weigh_sides, -(-len(chunk.columns) // RUN), chunk, salt, balance)
    return not gpu.download(balance)[0]


@kernel()
def _check(chunk: WeightedChunk, n: int, report: Array) -> None:
    entry, end, row = _own_run(chunk)
    while entry < end:
        row, column = row_from(chunk.offsets, row, entry), chunk.columns[entry]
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
def _weigh_sides(chunk: WeightedChunk, salt: Any, balance: Array) -> None:
    (entry, end, row), total = _own_run(chunk), i64(0)
    while entry < end:
        row = row_from(chunk.offsets, row, entry)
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
def _own_run(chunk: WeightedChunk) -> tuple[Any, Any, Any]:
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
def _find_unmirrored(
    chunk: WeightedChunk, other: WeightedChunk, tolerance: float, missing: Array
) -> None:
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
