"""What every device offers: arrays, transfers and a memory budget."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from gpugraph.runtime import cores, tuning
from gpugraph.runtime.arrays import Array, is_on_gpu, to_host
from gpugraph.runtime.host import host_bytes
from gpugraph.runtime.tuning import Tuning

ALWAYS_PINNED = 1 << 27  # bytes: `may_pin` allows so many on any machine with a GPU
PREFETCH_SLOTS = 3  # one is read, one is filled, and one lets the next copy be queued behind it


# In a family's Protocol: the kind of device that its launchers take.
OnDevice = TypeVar("OnDevice", bound="Device", contravariant=True)


class HostBuffer(NamedTuple):
    """Host memory that is to be copied to a device."""

    values: np.ndarray
    is_pinned: bool  # and then also of the type that the device wants


class PrefetchRing:
    """Brings runs of host arrays to the device, one after another. The CPU needs no copy."""

    def __init__(self, dtypes: Sequence[np.dtype]) -> None:
        self._dtypes = dtypes

    def carry(self, sources: Sequence[HostBuffer], runs: Sequence[slice]) -> Iterator[list[Array]]:
        """Each run of all the sources, which may be overwritten once the next is asked for."""
        for run in runs:
            pairs = zip(sources, self._dtypes, strict=True)
            yield [np.ascontiguousarray(source.values[run], dtype) for source, dtype in pairs]


class Device:
    """The CPU. `Gpu` overrides what differs."""

    name = "cpu"
    kind = "cpu"  # which of each family's kernels serve this device
    xp: Any = np
    holds_part = False  # of a graph that is split among ranks

    # One call fills a device, and may change the layouts that a graph keeps there.
    _lock = threading.RLock()

    def __init__(self, memory: int | None = None) -> None:
        self.memory = memory

    @property
    def tuning(self) -> Tuning:
        return tuning.for_cpu(cores.count())

    def describe(self) -> str:
        return f"{cores.count()} threads"

    @contextmanager
    def active(self) -> Iterator[None]:
        """All work with `xp` and with kernels happens inside this context."""
        with self._lock:
            yield

    def locked(self) -> AbstractContextManager[Any]:
        """The lock alone. It is enough for the CPU's kernels while another device is active."""
        return self._lock

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Inside `active`: let others use the device for a while. Their work queues behind ours."""
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    @contextmanager
    def reserving(self, enough: int) -> Iterator[None]:
        """Take up to `enough` bytes of a budget as one block, for arrays of changing sizes."""
        yield

    def upload(self, array: Array, dtype: DTypeLike | None = None) -> Array:
        """A contiguous array on this device, which may share memory with `array`."""
        return np.ascontiguousarray(to_host(array), dtype)

    def stand_in_weights(self, weights: np.ndarray) -> np.ndarray:
        """Weights that pass or fail the checks as these do, but may upload sooner."""
        return weights

    def download(self, array: Array, may_pin: bool = True) -> np.ndarray:
        """The array on the host. Pinned memory is quickest once pooled, but slow to get anew."""
        return array

    def download_each(self, arrays: Iterable[Array]) -> list[np.ndarray]:
        """The arrays on the host. From a generator, each travels while the next is computed."""
        return list(arrays)

    def download_joined(self, parts: Iterable[Array], count: int, dtype: DTypeLike) -> np.ndarray:
        """Likewise, but end to end in one array of `count`. Two parts exist at a time."""
        whole, end = np.empty(count, dtype), 0
        for part in parts:
            start, end = end, end + len(part)
            self.download_to(whole[start:end], part)
        return whole

    def download_copy(self, array: Array) -> np.ndarray:
        """The array on the host, in memory of its own, for the user to change at will."""
        return self.download(array, may_pin=False) if is_on_gpu(array) else array.copy()

    def hand_over(self, array: Array) -> Array:
        """A result that stays on this device, as an array that is the user's own."""
        return array

    def hand_over_matrix(self, values: Array, indices: Array, indptr: Array, width: int) -> Any:
        """The same for a CSR matrix with sorted rows."""
        return sp.csr_array((values, indices, indptr), shape=(len(indptr) - 1, width))

    def upload_run(self, source: HostBuffer, run: slice, dtype: DTypeLike) -> Array:
        """`source.values[run]` on this device."""
        return self.upload(source.values[run], dtype)

    def upload_to(self, target: Array, values: np.ndarray) -> None:
        target[:] = values

    def download_to(self, target: np.ndarray, array: Array) -> None:
        target[:] = array

    def joined(self, arrays: Sequence[Array]) -> Array:
        """Contiguous arrays of one dtype, from any devices of this kind, end to end on this one."""
        return np.concatenate(arrays)

    def may_pin(self, size: int) -> bool:
        """Whether to lock so many bytes of host memory, which the device can then read directly."""
        return False

    def host_array(self, count: int, dtype: DTypeLike, is_lasting: bool = False) -> HostBuffer:
        """An empty array, which is pinned if `may_pin` and the system allow."""
        values = np.empty(count, dtype)
        return HostBuffer(values, self.may_pin(values.nbytes))

    def mapped(self, pinned: np.ndarray) -> Array:
        """The same memory, as kernels take it."""
        return pinned

    def prefetch_ring(self, dtypes: Sequence[np.dtype], capacity: int) -> PrefetchRing:
        """A ring for runs of up to `capacity` values, which takes PREFETCH_SLOTS times as many."""
        return PrefetchRing(dtypes)

    def wait(self) -> None:
        """Wait until the kernels started so far have finished."""

    def spare_bytes(self) -> int:
        """How much scratch memory may be allocated now."""
        return host_bytes() // 2 if self.memory is None else self.memory

    def count_that_fit(self, bytes_each: int, wanted: int, what: str, besides: int = 0) -> int:
        """How many items fit, from 1 to `wanted`. If none does, a MemoryError names `what`."""
        spare = self.spare_bytes()
        if bytes_each + besides > spare:
            allowed = spare if self.memory is None else self.memory
            needed = allowed - spare + bytes_each + besides
            raise MemoryError(
                f"{what} needs at least {needed:,} bytes on {self.name}, but {allowed:,} bytes "
                f"are allowed; {self._memory_remedy()}"
            )
        return max(1, min(wanted, (spare - besides) // max(bytes_each, 1)))

    def _memory_remedy(self) -> str:
        return "free some memory or use another device" if self.memory is None else "raise memory="


def _new_lock() -> None:
    """In a forked child, no thread is left to release the lock that another may have held."""
    Device._lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_new_lock)
