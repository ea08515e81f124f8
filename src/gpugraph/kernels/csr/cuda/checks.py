"""Checking a matrix's entries, and its symmetry.

Threads take entries rather than rows, so that a long row cannot stall them. Mirrors are searched
for only if hashes of the two sides of the diagonal differ.
"""

from __future__ import annotations

import math
import secrets
from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import NO_ENTRY, Report, entry_or_none
from gpugraph.kernels.primitives.cuda.rows import first_from, row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

ENTRIES_PER_THREAD = 8  # more share one search for their row, but scatter a warp's loads
_BAD_COLUMN, _NAN_WEIGHT, _UNSORTED, _LOOPS = range(4)  # a `Report`'s fields, in a device array

_entries = compiled(entries, device_function)


def check(gpu: Gpu, chunk: Chunk, weights: Array, n: int) -> Report:
    report = gpu.upload(np.array([NO_ENTRY, NO_ENTRY, NO_ENTRY, 0]))
    gpu.launch_1d(_check, -(-len(chunk.indices) // ENTRIES_PER_THREAD), chunk, weights, n, report)
    bad_column, nan_weight, unsorted, loops = gpu.download(report).tolist()
    return Report(
        entry_or_none(bad_column), entry_or_none(nan_weight), entry_or_none(unsorted), loops
    )


def first_unmirrored(
    gpu: Gpu, chunk: Chunk, weights: Array, other: Chunk, other_weights: Array, tolerance: float
) -> int | None:
    if chunk is other and _sides_hash_alike(gpu, chunk, weights):
        return None
    first = gpu.xp.full(1, NO_ENTRY, np.int64)
    threads = len(chunk.indices)
    gpu.launch_1d(_find_unmirrored, threads, chunk, weights, other, other_weights, tolerance, first)
    return entry_or_none(gpu.download(first)[0])


def _sides_hash_alike(gpu: Gpu, chunk: Chunk, weights: Array) -> bool:
    """Whether the entries above the diagonal hash to the same sum as those below."""
    difference = gpu.xp.zeros(1, np.int64)
    salt = u64(secrets.randbits(64))
    threads = -(-len(chunk.indices) // ENTRIES_PER_THREAD)
    gpu.launch_1d(_hash_sides, threads, chunk, weights, salt, difference)
    return not gpu.download(difference)[0]


@kernel()
def _check(chunk: Chunk, weights: Array, n: int, report: Array) -> None:
    entry, end, row = _own_entries(chunk)
    while entry < end:
        row = row_from(chunk.indptr, row, entry)
        column = chunk.indices[entry]
        if not 0 <= column < n:
            _report_first(report, _BAD_COLUMN, i64(entry))
        if math.isnan(weights[entry]):
            _report_first(report, _NAN_WEIGHT, i64(entry))
        if entry > chunk.indptr[row] and chunk.indices[u32(entry - 1)] >= column:
            _report_first(report, _UNSORTED, i64(entry))
        if column == chunk.first_row + row:
            cuda.atomic.add(report, _LOOPS, 1)
        entry = u32(entry + 1)


@kernel()
def _hash_sides(chunk: Chunk, weights: Array, salt: Integer, difference: Array) -> None:
    """Add the hashes of the entries above the diagonal, and subtract those of the ones below."""
    entry, end, row = _own_entries(chunk)
    total = i64(0)
    while entry < end:
        row = row_from(chunk.indptr, row, entry)
        tail, head = i64(row), i64(chunk.indices[entry]) - chunk.first_row
        if 0 <= head < len(chunk.indptr) - 1:
            total += _entries.side_hash(tail, head, weights[entry], salt)
        entry = u32(entry + 1)
    total = team_sum(total, WARP)
    if lane() == 0:
        cuda.atomic.add(difference, 0, total)


@kernel()
def _find_unmirrored(
    chunk: Chunk, weights: Array, other: Chunk, other_weights: Array, tolerance: float, first: Array
) -> None:
    entry = cuda.grid(1)
    if entry >= len(chunk.indices) or entry > first[0]:
        return
    other_row = chunk.indices[entry] - other.first_row
    if 0 <= other_row < len(other.indptr) - 1:
        row = chunk.first_row + row_of(chunk.indptr, entry)
        end = other.indptr[other_row + 1]
        mirror = first_from(other.indices, other.indptr[other_row], end, row)
        is_present = mirror < end and other.indices[mirror] == row
        if not (is_present and _entries.is_close(other_weights[mirror], weights[entry], tolerance)):
            _report_first(first, 0, entry)


@device_function
def _own_entries(chunk: Chunk) -> tuple[Integer, Integer, Integer]:
    """The start and end of this thread's entries, and the row of the first."""
    start: int = min(cuda.grid(1) * ENTRIES_PER_THREAD, len(chunk.indices))
    end = min(start + ENTRIES_PER_THREAD, len(chunk.indices))
    return u32(start), u32(end), row_of(chunk.indptr, u32(start))


@device_function
def _report_first(report: Array, slot: int, entry: Integer) -> None:
    if entry < report[slot]:  # spares most of the atomics when every row is at fault
        cuda.atomic.min(report, slot, entry)
