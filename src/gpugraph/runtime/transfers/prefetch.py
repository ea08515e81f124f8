"""Copying runs of host arrays to a GPU ahead of the kernels that read them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cupy as cp
import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import PREFETCH_SLOTS, HostBuffer, PrefetchRing
from gpugraph.runtime.gpu_arrays import xp


class GpuPrefetchRing(PrefetchRing):
    """A ring of slots, filled on a stream of its own while kernels read the slot before."""

    def __init__(
        self,
        dtypes: Sequence[np.dtype],
        capacity: int,
        wait: Callable[[Any], None],
        stage: Callable[[Array, Array], Array],
    ) -> None:
        """`wait` takes an event, and `stage` copies from pageable memory."""
        self._wait = wait
        self._stage = stage
        self._stream = cp.cuda.Stream(non_blocking=True)
        self._slots = [
            [xp.empty(capacity, dtype) for dtype in dtypes] for _ in range(PREFETCH_SLOTS)
        ]
        self._filled, self._read = (
            [cp.cuda.Event(disable_timing=True) for _ in self._slots] for _ in range(2)
        )

    def carry(self, sources: Sequence[HostBuffer], runs: Sequence[slice]) -> Iterator[list[Array]]:
        kernels = cp.cuda.Stream.null
        ahead = PREFETCH_SLOTS - 1
        for event in self._read:
            event.record(kernels)
        try:
            loaded = [self._fill(turn, sources, run) for turn, run in enumerate(runs[:ahead])]
            for turn in range(len(runs)):
                kernels.wait_event(self._filled[turn % PREFETCH_SLOTS])
                yield loaded.pop(0)
                self._read[turn % PREFETCH_SLOTS].record(kernels)
                if turn + ahead < len(runs):
                    loaded.append(self._fill(turn + ahead, sources, runs[turn + ahead]))
        finally:
            self._stream.synchronize()  # the slots must outlast their copies

    def _fill(self, turn: int, sources: Sequence[HostBuffer], run: slice) -> list[Any]:
        slot = turn % PREFETCH_SLOTS
        self._wait(self._read[slot])
        targets = [array[: run.stop - run.start] for array in self._slots[slot]]
        for (values, is_pinned), target in zip(sources, targets, strict=True):
            if is_pinned:
                target.set(values[run], self._stream)
            else:
                self._stage(values[run], target)
        self._filled[slot].record(self._stream)
        return targets
