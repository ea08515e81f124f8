"""A running top: the best few of the scores that a thread offers, in a heap with the worst first.

A source takes `offer` for each score, of which there must be enough to fill the heap, and then
`write`, which leaves out any that are 0.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpugraph.kernels.primitives import top
from gpugraph.kernels.primitives.types import EntryList, Integer, Number
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

PADDING = 16  # places that keep heaps off each other's cache lines

_top = compiled(top, uncounted)


class Tops(NamedTuple):
    """Each array has a row for each heap."""

    scores: Array
    rows: Array


def allocate(device: Device, size: int, count: int) -> Tops:
    """Heaps of up to `size` places: so many, or as many as memory allows."""
    places = size + PADDING
    count = device.count_that_fit(places * itemsize(np.float64, np.uint32), count, "the top")
    return Tops(np.empty((count, places)), np.empty((count, places), np.uint32))


@uncounted
def offer(
    tops: Tops, heap: Integer, size: Integer, number: Integer, score: Number, row: Integer
) -> None:
    """Offer the score with this number, from 0, to a heap of `size` places."""
    hole = max(size - 1 - np.int64(number), 0)  # the first scores build the heap from the bottom
    if number >= size and not _beats(tops, heap, score, row, 0):
        return
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        if child + 1 < size:
            child += _beats(tops, heap, tops.scores[heap, child], tops.rows[heap, child], child + 1)
        if not _beats(tops, heap, score, row, child):
            break
        tops.scores[heap, hole] = tops.scores[heap, child]
        tops.rows[heap, hole] = tops.rows[heap, child]
        hole = child
    tops.scores[heap, hole] = score
    tops.rows[heap, hole] = row


@uncounted
def write(tops: Tops, heap: Integer, size: Integer, entries: EntryList, source: Integer) -> None:
    """List what was kept as the entries of the source with this number."""
    count = 0
    for place in range(size):
        count += tops.scores[heap, place] > 0
    entry = atomics.add(entries.used, 0, count)
    if entry + count > len(entries.keys):
        return
    for place in range(size):
        if tops.scores[heap, place] > 0:
            entries.keys[entry] = source << 32 | tops.rows[heap, place]
            entries.values[entry] = tops.scores[heap, place]
            entry += 1


@uncounted
def _beats(tops: Tops, heap: Integer, score: Number, row: Integer, place: Integer) -> bool:
    held = _top.grade_of(tops.scores[heap, place])
    return _top.beats(_top.grade_of(score), row, held, tops.rows[heap, place])
