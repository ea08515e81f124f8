"""A running top: the best few of the scores that a block offers. The whole block makes each call.

Scores that beat the *bar* are appended to a list. When that is full, a quickselect cuts it down to
the best, and the worst of those becomes the bar. So a score costs the same however many are wanted.
A source takes `start`, then `offer` for each score, then `write`. Only positive scores are kept.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives import top
from gpugraph.kernels.primitives.cuda.warp import block_any
from gpugraph.kernels.primitives.hashing import GOLDEN, GOLDEN_INVERSE
from gpugraph.kernels.primitives.types import EntryList, Integer, Number
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

SLACK = 16  # scores beyond twice those wanted, before a cut: more need fewer cuts, but longer ones
COUNTERS = 4  # uint32 in shared memory, which every function here is given
_SIZE, _N_BETTER, _BETTER_PIVOT, _WORSE_PIVOT = range(COUNTERS)
_ABOVE_ALL = 2**62  # a grade

Bar: TypeAlias = tuple[Integer, Integer]  # a grade and a row

_top = compiled(top, device_function)


class Tops(NamedTuple):
    """Each array has a row for each block."""

    wanted: int
    scores: Array
    rows: Array


def allocate(gpu: Gpu, wanted: int, max_offered: int, blocks: int, threads: int) -> Tops:
    """Lists for so many blocks, or for as many as fit in half the spare memory."""
    places = min(2 * wanted + SLACK, max_offered) + threads
    blocks = gpu.count_that_fit(2 * places * itemsize(np.float64, np.uint32), blocks, "the top")
    return Tops(wanted, gpu.xp.empty((blocks, places)), gpu.xp.empty((blocks, places), np.uint32))


@device_function
def start(counters: Array) -> Bar:
    """The first bar. It starts and ends with a barrier."""
    cuda.syncthreads()
    if cuda.threadIdx.x < COUNTERS:
        counters[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    return i64(0), u32(0)


@device_function
def offer(tops: Tops, counters: Array, bar: Bar, score: Number, row: Integer) -> Bar:
    """The bar, once each thread has offered a score. One that has none offers 0."""
    is_full = False
    if _top.beats(_top.grade_of(score), row, bar[0], bar[1]):
        is_full = _append(tops, counters, score, row) + cuda.blockDim.x >= tops.scores.shape[1]
    return _cut(tops, counters) if block_any(is_full) else bar


@device_function
def write(tops: Tops, counters: Array, entries: EntryList, source: Integer) -> None:
    """List the best as the entries of the source with this number."""
    if counters[_SIZE] > tops.wanted:
        _cut(tops, counters)
    size = counters[_SIZE]
    if cuda.threadIdx.x == 0:
        first = cuda.atomic.add(entries.used, 0, i64(size))
        counters[_N_BETTER] = min(first, len(entries.keys))
    cuda.syncthreads()
    first = counters[_N_BETTER]
    place = u32(cuda.threadIdx.x)
    while place < size and i64(first) + size <= len(entries.keys):
        entries.keys[first + place] = i64(source) << 32 | i64(tops.rows[_block(), place])
        entries.values[first + place] = tops.scores[_block(), place]
        place = u32(place + cuda.blockDim.x)


@device_function
def _cut(tops: Tops, counters: Array) -> Bar:
    """Keep only the best, of a list that has more than are wanted, and return the new bar."""
    size = counters[_SIZE]
    bar = _last_wanted(tops, counters, size)
    if cuda.threadIdx.x == 0:
        counters[_SIZE] = 0
    first = u32(0)
    while first < size:  # what is kept moves only to places that have been read
        place = u32(first + cuda.threadIdx.x)
        score = tops.scores[_block(), place] if place < size else 0.0
        row = tops.rows[_block(), place] if place < size else u32(0)
        cuda.syncthreads()
        if not _top.beats(bar[0], bar[1], _top.grade_of(score), row):
            _append(tops, counters, score, row)
        first = u32(first + cuda.blockDim.x)
    cuda.syncthreads()
    return bar


@device_function
def _last_wanted(tops: Tops, counters: Array, size: Integer) -> Bar:
    """A quickselect that moves nothing: each pass narrows the bounds on what it looks for."""
    too_good, too_bad = (i64(_ABOVE_ALL), u32(0)), (i64(0), u32(0))
    pivot = _at(tops, u32(0))
    while True:
        # The next pivot on either side is the one with the highest hash, since lists may be sorted.
        n_better = better_pivot = worse_pivot = u32(0)
        place = u32(cuda.threadIdx.x)
        while place < size:
            grade, row = _at(tops, place)
            hashed = u32(place * u32(GOLDEN))
            if _top.beats(grade, row, pivot[0], pivot[1]):
                n_better = u32(n_better + 1)
                if _top.beats(too_good[0], too_good[1], grade, row):
                    better_pivot = max(better_pivot, hashed)
            elif row != pivot[1] and _top.beats(grade, row, too_bad[0], too_bad[1]):
                worse_pivot = max(worse_pivot, hashed)
            place = u32(place + cuda.blockDim.x)
        n_better, better_pivot, worse_pivot = _pooled(counters, n_better, better_pivot, worse_pivot)
        if n_better == tops.wanted - 1:
            return pivot
        if n_better >= tops.wanted:
            too_bad, hashed = pivot, better_pivot
        else:
            too_good, hashed = pivot, worse_pivot
        pivot = _at(tops, u32(hashed * u32(GOLDEN_INVERSE)))


@device_function
def _pooled(
    counters: Array, count: Integer, first: Integer, second: Integer
) -> tuple[Integer, Integer, Integer]:
    """The block's sum of `count`, and its highest `first` and `second`."""
    if _N_BETTER <= cuda.threadIdx.x < COUNTERS:
        counters[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    if count:
        cuda.atomic.add(counters, _N_BETTER, count)
    if first:
        cuda.atomic.max(counters, _BETTER_PIVOT, first)
    if second:
        cuda.atomic.max(counters, _WORSE_PIVOT, second)
    cuda.syncthreads()
    pooled = counters[_N_BETTER], counters[_BETTER_PIVOT], counters[_WORSE_PIVOT]
    cuda.syncthreads()
    return pooled


@device_function
def _append(tops: Tops, counters: Array, score: Number, row: Integer) -> Integer:
    """Returns its place."""
    place = u32(cuda.atomic.add(counters, _SIZE, 1))
    tops.scores[_block(), place] = score
    tops.rows[_block(), place] = row
    return place


@device_function
def _at(tops: Tops, place: Integer) -> Bar:
    return _top.grade_of(tops.scores[_block(), place]), tops.rows[_block(), place]


@device_function
def _block() -> Integer:
    return u32(cuda.blockIdx.x)
