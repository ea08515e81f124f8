"""Copying runs of host arrays to a GPU ahead of the kernels that read them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import cupy as cp
import numpy as np

from gpugraph.runtime.device import RELAY_SLOTS, Array, Relay, Source

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


class GpuRelay(Relay):
    """A ring of slots, filled on a stream of its own while kernels read the slot before."""

    def __init__(self, gpu: Gpu, dtypes: Sequence[np.dtype], room: int) -> None:
        self._gpu, self._stream = gpu, cp.cuda.Stream(non_blocking=True)
        self._slots = [[cp.empty(room, dtype) for dtype in dtypes] for _ in range(RELAY_SLOTS)]
        self._filled, self._read = (
            [cp.cuda.Event(disable_timing=True) for _ in self._slots] for _ in range(2)
        )

    def carry(self, sources: Sequence[Source], runs: Sequence[slice]) -> Iterator[list[Array]]:
        kernels, ahead = cp.cuda.Stream.null, RELAY_SLOTS - 1
        for event in self._read:
            event.record(kernels)
        try:
            loaded = [self._fill(turn, sources, run) for turn, run in enumerate(runs[:ahead])]
            for turn in range(len(runs)):
                kernels.wait_event(self._filled[turn % RELAY_SLOTS])
                yield loaded.pop(0)
                self._read[turn % RELAY_SLOTS].record(kernels)
                if turn + ahead < len(runs):
                    loaded.append(self._fill(turn + ahead, sources, runs[turn + ahead]))
        finally:
            self._stream.synchronize()  # the slots must outlast their copies

    def _fill(self, turn: int, sources: Sequence[Source], run: slice) -> list[Any]:
        slot = turn % RELAY_SLOTS
        self._gpu.wait(self._read[slot])
        targets = [array[: run.stop - run.start] for array in self._slots[slot]]
        for (values, is_pinned), target in zip(sources, targets, strict=True):
            if is_pinned:
                target.set(values[run], self._stream)
            else:
                self._gpu.stage(values[run], target)
        self._filled[slot].record(self._stream)
        return targets
