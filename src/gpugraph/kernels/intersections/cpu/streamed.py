"""Common neighbours of the edges between two bands, by merging or by a bitmap to each thread."""

import numpy as np
from numba import get_num_threads, prange
from numpy import uint32 as u32

from gpugraph.kernels import compiled
from gpugraph.kernels.csr.cpu.checks import first_from
from gpugraph.kernels.intersections import pairs
from gpugraph.kernels.intersections.cpu import scan
from gpugraph.kernels.intersections.cpu.bitmap import count_marked, mark, unmark
from gpugraph.kernels.intersections.cpu.merge import common
from gpugraph.kernels.primitives.types import Band, Pair
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted
from gpugraph.runtime.progress import batches

ROWS_PER_CALL = 1 << 16  # at most, since quick rows say nothing of the later ones
ROW_VISITS = 1e4  # a guess, which sizes the first batch

rules = compiled(pairs, uncounted)


def bitmaps(device: Device, n: int, room: int) -> Array:
    words = -(-n // 32)
    return np.zeros((max(min(room // (4 * words), get_num_threads()), 1), words), np.uint32)


def count(device: Device, pair: Pair, method: str, pool: Array | None) -> None:
    held, passing, *rest = pair
    pool = np.empty((get_num_threads(), 0), np.uint32) if pool is None else pool
    for own, other in [(held, passing), (passing, held)][: 1 + (held.first != passing.first)]:
        seconds = ROW_VISITS / device.edges_per_second
        for rows in batches(len(own.start) - 1, seconds, 1, ROWS_PER_CALL):
            _count(own, other, own is held, *rest, pool, rows.start, rows.stop)


def credit(device: Device, band: Band, counts: Array, totals: Array) -> None:
    """Add each entry's count to both its ends."""
    _credit(band, counts, totals)


@parallel
def _count(
    own: Band,
    other: Band,
    is_held: bool,
    counts: Array,
    degree: Array,
    eps: int,
    pool: Array,
    first: int,
    end: int,
) -> None:
    for thread in prange(len(pool)):
        rows = first + np.int64(thread), end, len(pool)
        _count_rows(own, other, is_held, counts, degree, eps, pool[thread], rows)


@serial
def _count_rows(
    own: Band,
    other: Band,
    is_held: bool,
    counts: Array,
    degree: Array,
    eps: int,
    bitmap: Array,
    rows: tuple[int, int, int],
) -> None:
    """A row takes its edges to shorter rows. Without a bitmap, it merges."""
    pair = (
        Pair(own, other, counts, degree, eps) if is_held else Pair(other, own, counts, degree, eps)
    )
    for row in range(*rows):
        vertex, start, end = u32(own.first + row), own.start[row] + 0, own.start[row + 1] + 0
        first, is_marked = first_from(own.neighbour, start, end, other.first), False
        for entry in range(first, end):
            far = own.neighbour[entry]
            if not rules.holds(other, far):
                break
            if not (rules.outranks(pair, vertex, far) and scan.rules.may_matter(pair, vertex, far)):
                continue
            a, a_end = rules.list_of(other, far)
            if len(bitmap):
                if not is_marked:
                    mark(own.neighbour, start, end, bitmap)
                    is_marked = True
                found = count_marked(other.neighbour, a, a_end, bitmap)
            else:
                found = common(other.neighbour, a + 0, a_end + 0, own.neighbour, start, end)
            high, low = max(vertex, far), min(vertex, far)
            a, a_end = rules.list_of(pair.held, high)
            at = first_from(pair.held.neighbour, a, a_end, low)
            counts[at] = found - np.int64(rules.loops_in(pair, high, low))
        if is_marked:
            unmark(own.neighbour, start, end, bitmap)


@serial
def _credit(band: Band, counts: Array, totals: Array) -> None:
    for row in range(len(band.start) - 1):
        for entry in range(band.start[row], band.start[row + 1]):
            totals[band.first + row] += counts[entry]
            totals[band.neighbour[entry]] += counts[entry]
