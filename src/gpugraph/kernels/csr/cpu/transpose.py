"""Transposing by a counting sort, in which each thread counts and then places its own rows."""

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel


def transposed(rows: Csr, lists_entries: bool) -> Csr:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    threads = min(cores.threads_for(m), m // n + 1)  # so that their counts take little memory
    places = np.zeros((threads, n), u32)
    result = Csr(np.zeros(n + 1, u32), np.empty(m, u32))
    _count(threads, rows, places)
    _add_up(threads, places, result.indptr)
    np.cumsum(result.indptr, out=result.indptr)
    _place(threads, rows, places, lists_entries, result)
    return result


@serial
def count(rows: Array, lengths: Array) -> None:
    for row in rows:
        lengths[u32(row)] += 1


@serial
def place(rows: Array, values: Array, cursors: Array, placed: Array) -> None:
    for at in range(len(rows)):
        row = u32(rows[at])
        placed[cursors[row]] = values[at]
        cursors[row] += 1


@parallel
def _count(thread: Thread, rows: Csr, counts: Array) -> None:
    first, end = rows_of_thread(rows.indptr, thread)
    own = counts[thread.number]
    for entry in range(rows.indptr[first], rows.indptr[end]):
        own[rows.indices[entry]] += 1


@parallel
def _add_up(thread: Thread, counts: Array, lengths: Array) -> None:
    """Turn the counts into where each thread starts within each column."""
    for number in range(len(counts)):
        counted = counts[number]
        for column in own_range(thread, len(counted)):
            before = lengths[u32(column) + 1]
            lengths[u32(column) + 1] = before + counted[column]
            counted[column] = before


@parallel
def _place(thread: Thread, rows: Csr, places: Array, lists_entries: bool, result: Csr) -> None:
    first, end = rows_of_thread(rows.indptr, thread)
    own = places[thread.number]
    for column in range(len(own)):
        own[column] += result.indptr[column]
    for row in range(first, end):
        for entry in range(rows.indptr[row], rows.indptr[row + 1]):
            column = rows.indices[entry]
            result.indices[own[column]] = entry if lists_entries else row
            own[column] += 1
