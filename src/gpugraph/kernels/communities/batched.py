"""Sweeps of moves, driven from the host a range of vertices at a time. For both devices.

Nothing that a vertex reads changes until its whole batch has decided, so neither the size of the
ranges nor their order can change the answer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from gpugraph.kernels.communities import gains
from gpugraph.kernels.communities.types import Level, Plan, Proposals
from gpugraph.runtime.arrays import Array

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


MAX_RANGE_ENTRIES = 1 << 24  # between looks at Ctrl-C
MIN_RANGE_ENTRIES = 1 << 14
RANGES = 6  # a range holds no more than this share of the entries, which bounds its scratch


class Steps(NamedTuple):
    """One device's way to do each step."""

    # (sweep) -> the woken vertices by batch, and the batch of each. Clears `woken`.
    list_woken: Callable[[int], tuple[Array, Array]]
    # (level, sweep, batch, proposals, entries before each and one more) -> their worth, on the
    # device. The level need hold only those rows.
    propose: Callable[[Level, int, int, Proposals, Array], Array]
    commit: Callable[[int, int, Proposals], None]
    entry_bytes: int  # of scratch, in `propose`


def settle(device: Device, level: Level, plan: Plan, steps: Steps) -> None:
    repeat(plan, partial(_sweep, device, level, steps))


def repeat(plan: Plan, sweep: Callable[[int], int]) -> None:
    """Until a sweep, which returns its gain, gains little."""
    all_gains = 0
    for number in range(gains.MAX_SWEEPS):
        gain = sweep(number)
        all_gains += gain
        if gains.has_settled(plan, gain, all_gains):
            return


def _sweep(device: Device, level: Level, steps: Steps, sweep: int) -> int:
    xp, (vertices, batches) = device.xp, steps.list_woken(sweep)
    if not len(vertices):
        return 0
    before = xp.zeros(len(vertices) + 1, np.int32)
    xp.cumsum(xp.diff(level.indptr.view(np.int32)).take(vertices), dtype=np.int32, out=before[1:])
    spans = spans_of(device, batches, before)
    del batches
    room = min(MAX_RANGE_ENTRIES, max(len(level.indices) // RANGES, MIN_RANGE_ENTRIES))
    gain = 0
    for batch, first, end, entries in spans:
        listed = Proposals(vertices[first:end], *xp.empty((2, end - first), np.uint32))
        own = before[first : end + 1]
        for low, high, _ in cut(device, own, entries, room):
            part = Proposals(*(column[low:high] for column in listed))
            gain += steps.propose(level, sweep, batch, part, own[low : high + 1])
        steps.commit(sweep, batch, listed)
    return int(gain)


def spans_of(device: Device, batches: Array, before: Array) -> Iterator[tuple[int, int, int, int]]:
    """Each batch that has vertices: its number, its place in the list, and its count of entries."""
    xp = device.xp
    is_bound = xp.ones(len(before), bool)
    is_bound[1:-1] = batches[1:] != batches[:-1]
    bounds = xp.flatnonzero(is_bound)
    columns = batches[bounds[:-1]], bounds[:-1], bounds[1:], xp.diff(before[bounds])
    return zip(*(column.tolist() for column in columns), strict=True)


def cut(device: Device, before: Array, entries: int, room: int) -> list[tuple[int, int, int]]:
    """Ranges of rows, and their entries: up to `room`, not counting each one's last row."""
    xp, count = device.xp, len(before) - 1
    if entries <= room:
        return [(0, count, entries)] if count else []
    marks = xp.arange(0, entries + room, room, dtype=np.int64) + before[0]
    cuts = xp.searchsorted(before[:-1], marks)
    cuts[-1] = count
    places = zip(*xp.stack([cuts, before.take(cuts)]).tolist(), strict=True)
    return [
        (low, high, end - start) for (low, start), (high, end) in pairwise(places) if low < high
    ]
