"""Host memory that a GPU copies to quickly: pinned, or else at least used before."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime.device import HostBuffer
from gpugraph.runtime.host import host_bytes

IDLE_BLOCKS = 4  # the arrays of two matrices, since a loop holds one result while it gets the next
RECYCLED_SHARE = 1 / 32  # of the host's memory, for any one block


def try_pinned(
    count: int, dtype: DTypeLike, allocate: Callable[[int], Any] | None = None
) -> HostBuffer:
    """An empty array. It is pinned unless the system refuses, as WSL2 does past about 0.5 GB."""
    try:
        memory = (allocate or cp.cuda.alloc_pinned_memory)(count * np.dtype(dtype).itemsize)
    except (cp.cuda.runtime.CUDARuntimeError, MemoryError):
        return HostBuffer(np.empty(count, dtype), is_pinned=False)
    return HostBuffer(np.frombuffer(memory, dtype, count), is_pinned=True)


def pinned_exactly(size: int) -> Any:
    """Pinned memory from outside the pools, which would round it up to a power of two."""
    return cp.cuda.PinnedMemoryPointer(cp.cuda.PinnedMemory(size), 0)


class Recycler:
    """Large results in memory that earlier ones have given up.

    The first write to new memory takes several times as long as the copy itself.
    """

    def __init__(self) -> None:
        self._idle: deque[np.ndarray] = deque(maxlen=IDLE_BLOCKS)

    def empty(self, count: int, dtype: DTypeLike) -> np.ndarray:
        size = count * np.dtype(dtype).itemsize
        if size > RECYCLED_SHARE * host_bytes():
            return np.empty(count, dtype)
        block = self._take(size)
        # Through a memoryview, so that any view of the array keeps it alive, not just the block.
        array = np.frombuffer(block.data, dtype)
        weakref.finalize(array, Recycler._give_back, weakref.ref(self), block).atexit = False
        return array

    def _take(self, size: int) -> np.ndarray:
        for _ in range(len(self._idle)):  # a finaliser may add blocks at any moment
            if len(block := self._idle.popleft()) == size:
                return block
            self._idle.append(block)
        return np.empty(size, np.uint8)

    @staticmethod
    def _give_back(owner: weakref.ref[Recycler], block: np.ndarray) -> None:
        if recycler := owner():
            recycler._idle.append(block)
