"""Sweeps of moves, driven from the host a range of vertices at a time. For both devices.

Nothing that a vertex reads changes until its whole batch has decided, so neither the size of the
ranges nor their order can change the answer.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpugraph.device import Array, Device
from gpugraph.kernels import gains
from gpugraph.kernels.arrays import Level, Plan, Proposals

MOST_RANGE_ENTRIES = 1 << 24  # between looks at Ctrl-C
FEWEST_RANGE_ENTRIES = 1 << 14
RANGES = 6  # a range holds no more than this share of the entries, which bounds its scratch


class Steps(NamedTuple):
    """One device's way to do each step."""

    # (sweep) -> the woken vertices by batch, and the batch of each. Clears `woken`.
    list_woken: Callable[[int], tuple[Array, Array]]
    # (sweep, batch, proposals, entries before each and one more) -> their worth, on the device.
    propose: Callable[[int, int, Proposals, Array], Array]
    commit: Callable[[int, int, Proposals], None]


def settle(device: Device, level: Level, plan: Plan, steps: Steps) -> None:
    xp, all_gains = device.xp, 0
    lengths = xp.diff(level.start)
    room = min(MOST_RANGE_ENTRIES, max(len(level.neighbour) // RANGES, FEWEST_RANGE_ENTRIES))
    for sweep in range(gains.MOST_SWEEPS):
        vertices, batches = steps.list_woken(sweep)
        if not len(vertices):
            return
        listed = Proposals(vertices, xp.empty_like(vertices), xp.empty_like(vertices))
        before = xp.zeros(len(vertices) + 1, np.int64)
        xp.cumsum(lengths.take(vertices), dtype=np.int64, out=before[1:])
        gain = 0
        for batch, first, end, entries in _spans(device, batches, before):
            cuts = [first, end] if entries <= room else _cuts(device, before, first, end, room)
            for low, high in pairwise(cuts):
                part = _part(listed, low, high)
                gain += steps.propose(sweep, batch, part, before[low : high + 1])
            steps.commit(sweep, batch, _part(listed, first, end))
        all_gains += int(gain)
        if gains.has_settled(plan, int(gain), all_gains):
            return


def _spans(device: Device, batches: Array, before: Array) -> Iterator[tuple[int, int, int, int]]:
    """Each batch that has vertices: its number, its place in the list, and its count of entries."""
    xp = device.xp
    is_bound = xp.ones(len(before), bool)
    is_bound[1:-1] = batches[1:] != batches[:-1]
    bounds = xp.flatnonzero(is_bound)
    columns = batches[bounds[:-1]], bounds[:-1], bounds[1:], xp.diff(before[bounds])
    return zip(*(column.tolist() for column in columns), strict=True)


def _cuts(device: Device, before: Array, first: int, end: int, room: int) -> list[int]:
    """Ranges of at most `room` entries, not counting each one's last row."""
    marks = device.xp.arange(int(before[first]), int(before[end]), room)
    return sorted(
        {first, end, *(device.xp.searchsorted(before[first:end], marks) + first).tolist()}
    )


def _part(listed: Proposals, first: int, end: int) -> Proposals:
    return Proposals(listed.vertex[first:end], listed.target[first:end], listed.link[first:end])
