"""Common neighbours of the edges between two chunks, by merging or by a bitmap for each thread.

Each edge is counted from the end with the longer list, which is then marked once for all its edges.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cpu.bitmap import count_marked, mark, unmark
from gpugraph.kernels.intersections.cpu.compiled import neighbours, similarity
from gpugraph.kernels.intersections.cpu.merge import count_common
from gpugraph.kernels.intersections.types import ChunkPair
from gpugraph.kernels.primitives.cpu.rows import first_from
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.parallel import Thread, parallel
from gpugraph.runtime.progress import batches

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

MAX_BATCH_ROWS = 1 << 16  # since quick rows say nothing of the later ones
VISITS_PER_ROW = 1e4  # a guess, which sizes the first batch
VISITS_PER_ENTRY = 16  # likewise, for the number of threads


def count_pair_by_merge(device: Device, pair: ChunkPair, warps_only: bool) -> None:
    _count_pair(device, pair, np.empty((cores.count(), 0), np.uint32))


def count_pair_by_bitmap(device: Device, pair: ChunkPair, pool: Array) -> None:
    _count_pair(device, pair, pool)


def bitmap_pool(device: Device, n: int, max_bytes: int) -> Array:
    words = -(-n // 32)
    count = min(max_bytes // (words * itemsize(np.uint32)), cores.count())
    return np.zeros((max(count, 1), words), np.uint32)


def _count_pair(device: Device, pair: ChunkPair, pool: Array) -> None:
    """Each thread takes a bitmap of `pool`. If those have no words, the threads merge."""
    seconds_per_row = VISITS_PER_ROW / device.tuning.edges_per_second
    for own, other in pair.both_ways():
        threads = min(cores.threads_for(VISITS_PER_ENTRY * len(own.indices)), len(pool))
        for rows in batches(device.tuning, len(own.indptr) - 1, seconds_per_row, 1, MAX_BATCH_ROWS):
            _count_rows(threads, pair, own, other, pool, rows.start, rows.stop)


@parallel
def _count_rows(
    thread: Thread,
    pair: ChunkPair,
    own: Chunk,
    other: Chunk,
    pool: Array,
    first_row: int,
    end_row: int,
) -> None:
    """Count the edges from these rows of `own` to the vertices of `other` that they outrank."""
    bitmap = pool[thread.number]
    for row in range(first_row + thread.number, end_row, thread.total):
        u = u32(own.first_row + row)
        start, end = own.indptr[row] + 0, own.indptr[row + 1] + 0
        is_marked = False
        for entry in range(first_from(own.indices, start, end, other.first_row), end):
            v = own.indices[entry]
            if not neighbours.holds(other, v):
                break
            if not (neighbours.outranks(pair, u, v) and similarity.may_be_similar(pair, u, v)):
                continue
            v_start, v_end = neighbours.list_of(other, v)
            if len(bitmap):
                if not is_marked:
                    mark(own.indices, start, end, bitmap)
                    is_marked = True
                found = count_marked(other.indices, v_start, v_end, bitmap)
            else:
                found = count_common(other.indices, v_start + 0, v_end + 0, own.indices, start, end)
            high, low = max(u, v), min(u, v)
            high_start, high_end = neighbours.list_of(pair.held, high)
            held_entry = first_from(pair.held.indices, high_start, high_end, low)
            pair.counts[held_entry] = found - np.int64(neighbours.loops_at_edge(pair, high, low))
        if is_marked:
            unmark(own.indices, start, end, bitmap)
