"""Choosing a device, and what every device offers: arrays, transfers and a memory budget."""

from __future__ import annotations

import ctypes
import functools
import numbers
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime.arrays import to_host

Array: TypeAlias = Any  # NumPy's on the CPU, CuPy's on a GPU
Devices: TypeAlias = str | Sequence[str] | None  # the argument `device=`

INSTALL_HINT = (
    "a GPU needs an NVIDIA driver and pip install 'gpugraph[cuda13]' "
    "('gpugraph[cuda12]' if nvidia-smi shows CUDA 12)"
)
ALWAYS_PINNED = 1 << 27  # bytes: `host_array` pins up to so many on any machine with a GPU
RELAY_SLOTS = 3  # one is read, one is filled, and one lets the next copy be queued behind it


class Source(NamedTuple):
    values: np.ndarray
    is_pinned: bool  # and then also of the type that the device wants


class Relay:
    """Brings runs of host arrays to the device, one after another. The CPU needs no copy."""

    def __init__(self, dtypes: Sequence[np.dtype]) -> None:
        self._dtypes = dtypes

    def carry(self, sources: Sequence[Source], runs: Sequence[slice]) -> Iterator[list[Array]]:
        """Each run of all the sources. It may be overwritten once the next is asked for."""
        for run in runs:
            pairs = zip(sources, self._dtypes, strict=True)
            yield [np.ascontiguousarray(source.values[run], dtype) for source, dtype in pairs]


class Device:
    """The CPU. `Gpu` overrides what differs."""

    name = "cpu"
    kind = "cpu"  # the package under kernels/ that serves this device
    xp: Any = np
    lanes = 1  # searches that one edge visit can serve
    trivial_work = 1e7  # edge visits; for fewer, choosing a method costs more than it can save

    holds_part = False  # of a graph that is split among ranks

    # One call fills a device, and Numba's fallback thread pool aborts if entered twice.
    _lock = threading.RLock()

    def __init__(self, memory: int | None = None) -> None:
        self.memory = memory

    @property
    def edges_per_second(self) -> float:
        """A cautious guess, which only sizes the first batch of a long call."""
        return 5e7 * _cpu_threads()

    @property
    def layout_cost(self) -> int:
        """How many searches it takes to repay rearranging a graph."""
        return max(256, 100 * _cpu_threads())

    def describe(self) -> str:
        return f"{_cpu_threads()} threads"

    @contextmanager
    def active(self) -> Iterator[None]:
        """All work with `xp` and with kernels happens inside this context."""
        with self._lock:
            yield

    def locked(self) -> AbstractContextManager[Any]:
        """Enough for the CPU's kernels, when another device is the active one."""
        return self._lock

    @contextmanager
    def idle(self) -> Iterator[None]:
        """Inside `active`: finish the work begun, and let others use the device for a while."""
        self.wait()
        self._lock.release()
        try:
            yield
        finally:
            self._lock.acquire()

    @contextmanager
    def reserving(self, enough: int) -> Iterator[None]:
        """For work that fills a tight budget with arrays of changing sizes."""
        yield

    def upload(self, array: Array, dtype: DTypeLike | None = None) -> Array:
        """A contiguous array on this device, which may share memory with `array`."""
        return np.ascontiguousarray(to_host(array), dtype)

    def stand_in(self, weights: np.ndarray) -> np.ndarray:
        """For weights that a call only checks: some that pass or fail alike, but upload sooner."""
        return weights

    def download(self, array: Array, may_pin: bool = True) -> np.ndarray:
        """Pinned memory is quickest once it is pooled, but slow to get for the first time."""
        return array

    def download_each(self, arrays: Iterable[Array]) -> list[np.ndarray]:
        """If `arrays` is a generator, each can travel while the next is computed."""
        return list(arrays)

    def bring(self, source: Source, run: slice, dtype: DTypeLike) -> Array:
        return self.upload(source.values[run], dtype)

    def download_to(self, target: np.ndarray, array: Array) -> None:
        target[:] = array

    def copy_of(self, array: Array) -> Array:
        """From another device of the same kind."""
        return array.copy()

    def may_pin(self, size: int) -> bool:
        """Whether to lock so many bytes of host memory, which the device can then read directly."""
        return False

    def host_array(self, count: int, dtype: DTypeLike, is_lasting: bool = False) -> np.ndarray:
        """An empty array, which is pinned if `may_pin` allows."""
        return np.empty(count, dtype)

    def mapped(self, pinned: np.ndarray) -> Array:
        """The same memory, as kernels take it."""
        return pinned

    def relay(self, dtypes: Sequence[np.dtype], room: int) -> Relay:
        """For runs of up to `room` values. It takes RELAY_SLOTS times their bytes."""
        return Relay(dtypes)

    def wait(self) -> None:
        """Until the kernels started so far have finished."""

    def spare_bytes(self) -> int:
        """How much scratch memory may be allocated now."""
        return host_bytes() // 2 if self.memory is None else self.memory

    def count_that_fit(self, bytes_each: int, wanted: int, what: str, besides: int = 0) -> int:
        """Up to `wanted`, and at least one, or a MemoryError that says what one `what` needs."""
        spare = self.spare_bytes()
        if bytes_each + besides > spare:
            allowed = spare if self.memory is None else self.memory
            needed = allowed - spare + bytes_each + besides
            raise MemoryError(
                f"{what} needs {needed:,} bytes on {self.name}, but {allowed:,} bytes are "
                f"allowed; {self._memory_remedy()}"
            )
        return max(1, min(wanted, (spare - besides) // max(bytes_each, 1)))

    def _memory_remedy(self) -> str:
        return "free some memory or use another device" if self.memory is None else "raise memory="


def host_bytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if os.name == "posix" else 2**62


def choose_all(requested: Any, memory: float | None, local_rank: int = 0) -> list[Device]:
    """One device, or one for each in a list."""
    if not isinstance(requested, list | tuple):
        return [choose(requested, memory, local_rank)]
    return [choose(name, memory) for name in canonical_names(requested, local_rank)]


def choose(requested: str | None, memory: float | None = None, local_rank: int = 0) -> Device:
    """The device that `device=` and `memory=` ask for. Ranks on a machine take its GPUs in turn."""
    budget = _checked_budget(memory)
    origin = "device"
    if requested is None:
        requested, origin = os.environ.get("GPUGRAPH_DEVICE") or None, "GPUGRAPH_DEVICE"
    if requested is None:
        requested = _default_name()
    name = canonical_name(requested, origin, local_rank)
    if name == "cpu":
        return Device(budget)
    index = int(name.removeprefix("cuda:"))
    if problem := gpu_problem(index):
        raise ValueError(f"{origin}={requested!r} cannot be used: {problem}")
    from gpugraph.runtime.gpu import Gpu

    return Gpu(index, budget)


def canonical_names(requested: Any, local_rank: int) -> list[str]:
    listed = requested if isinstance(requested, list | tuple) else [requested]
    names = [canonical_name(name, "device", local_rank) for name in listed]
    if len({name == "cpu" for name in names}) != 1:
        raise ValueError(f"device={requested!r} must list one or more GPUs, or else only 'cpu'")
    return names


def canonical_name(requested: str, origin: str = "device", local_rank: int = 0) -> str:
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", requested) if isinstance(requested, str) else None
    if not match:
        error = ValueError if isinstance(requested, str) else TypeError
        raise error(f"{origin}={requested!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
    if requested == "cpu":
        return "cpu"
    return f"cuda:{int(match[1] or (local_rank and local_rank % max(_count_gpus(), 1)))}"


def explain_choice() -> str:
    """Which device `device=None` gives, and why."""
    device = choose(None)
    if os.environ.get("GPUGRAPH_DEVICE"):
        reason = "GPUGRAPH_DEVICE asks for it"
    else:
        reason = gpu_problem(0) or "it is the first GPU, and it is usable"
    return f"device: {device.name} ({device.describe()})\nreason: {reason}"


@functools.cache
def gpu_problem(index: int) -> str | None:
    """Why this GPU cannot be used and what to do about it, or None if it can."""
    count = _count_gpus()
    if count == 0:
        return f"no NVIDIA GPU was found; {INSTALL_HINT}"
    if index >= count:
        return f"the last GPU here is 'cuda:{count - 1}'"
    try:
        # Where warnings are errors, one from loading the compiler must not cost the GPU.
        with warnings.catch_warnings(action="ignore"):
            from gpugraph.runtime.gpu import try_out

            try_out(index)
    except Exception as error:  # a broken CUDA install can raise almost anything
        cause = " ".join(str(error).split())
        return f"{type(error).__name__}: {cause}; {INSTALL_HINT}"
    return None


@functools.cache
def _count_gpus() -> int:
    """Ask the driver itself, so that a GPU is noticed even when the CUDA extra is missing."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    if driver.cuInit(0) == 0:
        driver.cuDeviceGetCount(ctypes.byref(count))
    return count.value


@functools.cache  # which also makes it warn only once
def _default_name() -> str:
    problem = gpu_problem(0)
    if problem and _count_gpus():
        warnings.warn(
            f"using the CPU, because the GPU cannot be used: {problem}",
            RuntimeWarning,
            stacklevel=2,
        )
    return "cpu" if problem else "cuda"


def _cpu_threads() -> int:
    import numba

    return numba.get_num_threads()


def _checked_budget(memory: float | None) -> int | None:
    if memory is None:
        return None
    if isinstance(memory, bool) or not isinstance(memory, numbers.Real):
        raise TypeError(f"memory={memory!r} must be a number of bytes, such as 2 * 1024**3")
    if not 1 <= memory < 2**63:
        raise ValueError(f"memory={memory!r} must be a positive, finite number of bytes")
    return int(memory)
