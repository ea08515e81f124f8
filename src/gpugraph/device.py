"""Choosing a device, and what every device offers: arrays, transfers and a memory budget."""

from __future__ import annotations

import ctypes
import functools
import numbers
import os
import re
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

Array: TypeAlias = Any  # NumPy's on the CPU, CuPy's on a GPU

INSTALL_HINT = (
    "a GPU needs an NVIDIA driver and pip install 'gpugraph[cuda13]' "
    "('gpugraph[cuda12]' if nvidia-smi shows CUDA 12)"
)


class Device:
    """The CPU. `Gpu` overrides what differs."""

    name = "cpu"
    kind = "cpu"  # the package under kernels/ that serves this device
    xp: Any = np
    lanes = 1  # searches that one edge visit can serve
    trivial_work = 1e7  # edge visits; for fewer, choosing a method costs more than it can save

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

    def upload(self, array: Array, dtype: DTypeLike | None = None) -> Array:
        """A contiguous array on this device, which may share memory with `array`."""
        return np.ascontiguousarray(to_host(array), dtype)

    def download(self, array: Array, may_pin: bool = True) -> np.ndarray:
        """Pinned memory is quickest once it is pooled, but slow to get for the first time."""
        return array

    def download_each(self, arrays: Iterable[Array]) -> list[np.ndarray]:
        """If `arrays` is a generator, each can travel while the next is computed."""
        return list(arrays)

    def wait(self) -> None:
        """Until the kernels started so far have finished."""

    def spare_bytes(self) -> int:
        """How much scratch memory may be allocated now."""
        if self.memory is not None:
            return self.memory
        if os.name != "posix":
            return 2**62
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2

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


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__cuda_array_interface__")


def to_host(array: Any) -> Any:
    return array.get() if is_on_gpu(array) else array


def choose(requested: str | None, memory: float | None = None) -> Device:
    """The device that `device=` and `memory=` ask for."""
    budget = _checked_budget(memory)
    origin = "device"
    if requested is None:
        requested, origin = os.environ.get("GPUGRAPH_DEVICE") or None, "GPUGRAPH_DEVICE"
    if requested is None:
        requested = _default_name()
    name = canonical_name(requested, origin)
    if name == "cpu":
        return Device(budget)
    index = int(name.removeprefix("cuda:"))
    if problem := gpu_problem(index):
        raise ValueError(f"{origin}={requested!r} cannot be used: {problem}")
    from gpugraph._gpu import Gpu

    return Gpu(index, budget)


def canonical_name(requested: str, origin: str = "device") -> str:
    match = re.fullmatch(r"cpu|cuda(?::(\d+))?", requested) if isinstance(requested, str) else None
    if not match:
        error = ValueError if isinstance(requested, str) else TypeError
        raise error(f"{origin}={requested!r} is not a device; use 'cpu', 'cuda' or 'cuda:N'")
    return "cpu" if requested == "cpu" else f"cuda:{int(match[1] or 0)}"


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
        from gpugraph._gpu import try_out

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
