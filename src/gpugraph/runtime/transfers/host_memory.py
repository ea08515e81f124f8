"""Host memory that a GPU copies to quickly: pinned, if the system allows."""

from __future__ import annotations

import mmap
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime import nvidia
from gpugraph.runtime.device import HostBuffer
from gpugraph.runtime.host import host_bytes

IDLE_BLOCKS = 6  # the arrays of two matrices
RECYCLED_SHARE = 1 / 32  # of the host's memory, for any one block
_PORTABLE = 1  # CUDA's flag: pinned for every GPU
_REFUSALS = cp.cuda.runtime.CUDARuntimeError, MemoryError


def try_pinned(
    count: int, dtype: DTypeLike, allocate: Callable[[int], Any] | None = None
) -> HostBuffer:
    """An empty array. It is pinned unless the system refuses, as WSL2 does past about 0.5 GB."""
    try:
        memory = (allocate or cp.cuda.alloc_pinned_memory)(count * np.dtype(dtype).itemsize)
    except _REFUSALS:
        return HostBuffer(np.empty(count, dtype), is_pinned=False)
    return HostBuffer(np.frombuffer(memory, dtype, count), is_pinned=True)


def pinned_exactly(size: int) -> Any:
    """Pinned memory from outside the pools, which would round it up to a power of two."""
    return cp.cuda.PinnedMemoryPointer(cp.cuda.PinnedMemory(size), 0)


class Recycler:
    """Memory for large results, which is used again once the user has dropped them.

    New pinned memory takes ten times as long to get as the copy takes, so a first result is
    pageable. A block that comes back is already in memory, and is cheap to pin where it lies.
    """

    def __init__(self) -> None:
        self._idle: deque[_Block] = deque(maxlen=IDLE_BLOCKS)

    def empty(self, count: int, dtype: DTypeLike) -> HostBuffer:
        size = count * np.dtype(dtype).itemsize
        if size > RECYCLED_SHARE * host_bytes():
            return HostBuffer(np.empty(count, dtype), is_pinned=False)
        block = self._take(size)
        # Through a memoryview, so that any view of the array keeps it alive, not just the block.
        array = np.frombuffer(block.bytes.data, dtype)
        weakref.finalize(array, Recycler._give_back, weakref.ref(self), block).atexit = False
        return HostBuffer(array, block.is_pinned)

    def _take(self, size: int) -> _Block:
        for _ in range(len(self._idle)):  # a finaliser may add blocks at any moment
            if len((block := self._idle.popleft()).bytes) == size:
                block.try_to_pin()
                return block
            self._idle.append(block)
        return _Block(size)

    @staticmethod
    def _give_back(owner: weakref.ref[Recycler], block: _Block) -> None:
        if recycler := owner():
            recycler._idle.append(block)


class _Block:
    """Bytes that share no page with other arrays, since whole pages are pinned."""

    def __init__(self, size: int) -> None:
        padded = np.empty(size + 2 * mmap.PAGESIZE, np.uint8)
        self.bytes = padded[-padded.ctypes.data % mmap.PAGESIZE :][:size]
        self.is_pinned = False

    def try_to_pin(self) -> None:
        if not self.is_pinned:
            with suppress(*_REFUSALS):
                cp.cuda.runtime.hostRegister(self.bytes.ctypes.data, len(self.bytes), _PORTABLE)
                self.is_pinned = True
                weakref.finalize(self, _unpin, self.bytes).atexit = False


def _unpin(pinned: np.ndarray) -> None:
    if not nvidia.is_inherited():
        cp.cuda.runtime.hostUnregister(pinned.ctypes.data)
