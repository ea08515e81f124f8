"""Cutting a long call into batches, so that it can show progress and hear Ctrl-C."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph.runtime import comm

if TYPE_CHECKING:
    from gpugraph.runtime.arrays import Array
    from gpugraph.runtime.device import Device
    from gpugraph.runtime.tuning import Tuning

MAX_GROWTH = 8  # per batch, in case the first items were unusually cheap
QUIET_SECONDS = 2.0


class Progress:
    """A tqdm bar. With `show=None` it appears after a while, in a terminal or notebook only."""

    def __init__(self, total: int | None, unit: str, show: bool | None) -> None:
        self.total = total
        self._unit = unit
        self._done = 0
        self._bar: Any = None
        self._wanted = someone_is_watching() if show is None else show and not comm.current().rank
        self._due = time.perf_counter() + (0 if show else QUIET_SECONDS)

    def __enter__(self) -> Progress:
        self.advance(0)
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def advance(self, count: int) -> None:
        comm.current().check_abort()
        self._done += count
        if self._bar is not None:
            self._bar.update(count)
        elif self._wanted and time.perf_counter() >= self._due:
            from tqdm.auto import tqdm

            self._bar = tqdm(total=self.total, initial=self._done, unit=self._unit)


def batches(
    tuning: Tuning, count: int, seconds_each: float, multiple: int, max_size: float = math.inf
) -> Iterator[slice]:
    """Slices of range(count). Each is sized by how long the caller spent on the one before.

    `seconds_each` is a guess for the first. Sizes are multiples of what the device runs at once.
    """
    start = 0
    seconds = tuning.batch_seconds
    multiple = int(min(multiple, tuning.max_batch_multiple))
    size = seconds / seconds_each
    while start < count:
        size = max(1, int(min(size, max_size)) // multiple) * multiple
        comm.current().check_abort()
        began = time.perf_counter()
        yield slice(start, min(start + size, count))
        start += size
        size *= seconds / max(time.perf_counter() - began, seconds / MAX_GROWTH)


def batches_by_work(device: Device, work: Array, cost: float) -> Iterator[tuple[slice, int]]:
    """Slices of items whose `work` may differ widely, each with its total.

    `work` is on the device, and a unit of it takes as long as `cost` edge visits.
    """
    xp, tuning = device.xp, device.tuning
    before = xp.zeros(len(work) + 1, np.int64)
    before[1:] = work + 1
    xp.cumsum(before, out=before)
    per_batch = max(int(tuning.batch_seconds * tuning.edges_per_second / cost), 1)
    bounds = xp.searchsorted(before, xp.arange(0, int(before[-1]), per_batch))
    bounds = xp.append(bounds, len(work))
    marks = zip(bounds.tolist(), before.take(bounds).tolist(), strict=True)
    for (start, done), (end, then_done) in pairwise(marks):
        if start < end:
            comm.current().check_abort()
            yield slice(start, end), then_done - done


def someone_is_watching() -> bool:
    """Whether this is the first rank, in a terminal or a notebook."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    return (is_terminal or "ipykernel" in sys.modules) and not comm.current().rank
