"""Checking a matrix's entries, and its symmetry.

Most matrices are sound, so faults are first only counted, in loops that the compiler can vectorise.
"""

from __future__ import annotations

import math
import secrets
from typing import TYPE_CHECKING

import numpy as np
from numpy import uint64 as u64

from gpugraph.kernels.csr import entries
from gpugraph.kernels.csr.types import NO_ENTRY, Report, entry_or_none
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.cpu.tails import block_starts, block_tails
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

_entries = compiled(entries, inline)


def check(device: Device, chunk: Chunk, weights: Array, n: int) -> Report:
    threads = cores.threads_for(len(chunk.indices))
    counts = np.empty((threads, 2), np.int64)
    _count_faults(threads, chunk, weights, n, counts)
    n_faults, loops = counts.sum(axis=0).tolist()
    if not n_faults:
        return Report(None, None, None, loops)
    firsts = np.empty((threads, 3), np.int64)
    _find_faults(threads, chunk, weights, n, firsts)
    bad_column, nan_weight, unsorted = firsts.min(axis=0).tolist()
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
    threads = cores.threads_for(len(chunk.indices))
    if chunk is other and len(chunk.indices) >= cores.MIN_SHARED_WORK:
        rows = range(chunk.first_row, chunk.first_row + len(chunk.indptr) - 1)
        if not side_hashes(chunk, weights, rows, secrets.randbits(64)):
            return None
    # Each thread looks for mirrors in its own rows of `other`, which hold equally many entries.
    first_entries = np.linspace(0, len(other.indices), threads + 1)[:-1]
    bounds = np.append(np.searchsorted(other.indptr, first_entries), len(other.indptr) - 1)
    cursors = other.indptr.copy()
    firsts = np.empty(threads, np.int64)
    _find_unmirrored(
        threads, chunk, weights, other, other_weights, tolerance, bounds, cursors, firsts
    )
    return entry_or_none(int(firsts.min()))


def side_hashes(chunk: Chunk, weights: Array, columns: range, salt: int) -> int:
    sums = np.empty(cores.threads_for(len(chunk.indices)), np.int64)
    _hash_sides(len(sums), chunk, weights, columns.start, columns.stop, u64(salt), sums)
    return int(sums.sum())


@parallel
def _count_faults(thread: Thread, chunk: Chunk, weights: Array, n: int, counts: Array) -> None:
    """Count each thread's faults and loops, several times as fast as `_find_faults`."""
    faults = loops = 0
    for first in block_starts(thread, len(chunk.indices)):
        tails, heads, own_weights = (
            block_tails(chunk.indptr, first),
            chunk.indices[first:],
            weights[first:],
        )
        for at in range(len(tails)):
            faults += (heads[at] < 0) | (heads[at] >= n) | math.isnan(own_weights[at])
            loops += heads[at] == chunk.first_row + tails[at]
        for at in range(len(tails) - 1):
            faults += (tails[at] == tails[at + 1]) & (heads[at] >= heads[at + 1])
        if chunk.indptr[tails[0]] < first:  # the row began in the block before
            faults += chunk.indices[first - 1] >= heads[0]
    counts[thread.number, 0], counts[thread.number, 1] = faults, loops


@parallel
def _find_faults(thread: Thread, chunk: Chunk, weights: Array, n: int, firsts: Array) -> None:
    """Find each thread's first fault of each kind in a `Report`, or NO_ENTRY."""
    bad_column = nan_weight = unsorted = NO_ENTRY
    for row in own_range(thread, len(chunk.indptr) - 1):
        start = chunk.indptr[row]
        for entry in range(start, chunk.indptr[row + 1]):
            column = chunk.indices[entry]
            if not 0 <= column < n:
                bad_column = min(bad_column, entry)
            if math.isnan(weights[entry]):
                nan_weight = min(nan_weight, entry)
            if entry > start and chunk.indices[entry - 1] >= column:
                unsorted = min(unsorted, entry)
    own = firsts[thread.number]
    own[0], own[1], own[2] = bad_column, nan_weight, unsorted


@parallel
def _hash_sides(
    thread: Thread, chunk: Chunk, weights: Array, low: int, high: int, salt: Integer, sums: Array
) -> None:
    total = 0
    for first in block_starts(thread, len(chunk.indices)):
        tails, heads, own_weights = (
            block_tails(chunk.indptr, first),
            chunk.indices[first:],
            weights[first:],
        )
        for at in range(len(tails)):
            tail, head = chunk.first_row + tails[at], np.int64(heads[at])
            hashed = _entries.side_hash(tail, head, own_weights[at], salt)
            total += hashed if (low <= head) & (head < high) else 0
    sums[thread.number] = total


@parallel
def _find_unmirrored(
    thread: Thread,
    chunk: Chunk,
    weights: Array,
    other: Chunk,
    other_weights: Array,
    tolerance: float,
    bounds: Array,
    cursors: Array,
    firsts: Array,
) -> None:
    """Find the first unmirrored entry in each thread's columns, or NO_ENTRY.

    A row of `other` is asked for its entries in order, so a cursor finds each without a search.
    """
    low = other.first_row + bounds[thread.number]
    high = other.first_row + bounds[thread.number + 1]
    firsts[thread.number] = NO_ENTRY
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
            is_there = mirror < other_end and other.indices[mirror] == row
            if not (
                is_there
                and _entries.is_close(other_weights[mirror], weights[u64(entry)], tolerance)
            ):
                firsts[thread.number] = entry
                return
            cursors[other_row] = mirror + u64(1)
