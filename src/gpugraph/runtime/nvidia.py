"""The NVIDIA driver, and what it says of each card.

A forked child cannot use the driver if its parent has started it.
"""

import ctypes
import functools
import os
from typing import Any, NamedTuple

INHERITED = (
    "this process was forked from one that had started CUDA; start it with "
    "multiprocessing.get_context('spawn'), or pass device='cpu'"
)
_OUT_OF_MEMORY = 2
_NOT_INITIALIZED = 3  # what cuInit returns in such a child
_NOT_READY = 600

# The driver's numbers for a card's attributes.
_MULTIPROCESSORS = 16
_HAS_WATCHDOG = 17
_MEMORY_KILOHERTZ = 36
_BUS_BITS = 37
_MAJOR, _MINOR = 75, 76
_MAX_SHARED_BYTES = 97

_started_by: int | None = None  # the process in which gpugraph started the driver


class DriverError(RuntimeError):
    pass


class Card(NamedTuple):
    name: str
    capability: int  # compute capability, times 10
    multiprocessors: int
    shared_bytes: int  # the most that a block can have
    bytes_per_second: float  # of its memory
    has_watchdog: bool  # it drives a display, so the system ends a launch after about 2 s
    driver_version: int  # the latest major version of CUDA that its driver runs


def call(function: str, *arguments: Any) -> None:
    """Call one of the driver's functions, and raise if it fails."""
    if status := getattr(_driver(), function)(*arguments):
        raise _failure(function, status)


def is_done(event: int | None = None) -> bool:
    """Whether the null stream has finished, or the event with that handle has happened.

    CuPy's `done` takes a failed GPU for a busy one, and keeps Python's lock from other threads.
    """
    function = "cuStreamQuery" if event is None else "cuEventQuery"
    status = getattr(_driver(), function)(ctypes.c_void_p(event))
    if status and status != _NOT_READY:
        raise _failure(function, status)
    return not status


@functools.cache
def card(index: int) -> Card:
    def attribute(number: int) -> int:
        return _integer_from("cuDeviceGetAttribute", number, index)

    name = ctypes.create_string_buffer(256)
    call("cuDeviceGetName", name, len(name), index)
    return Card(
        name=name.value.decode(),
        capability=10 * attribute(_MAJOR) + attribute(_MINOR),
        multiprocessors=attribute(_MULTIPROCESSORS),
        shared_bytes=attribute(_MAX_SHARED_BYTES),
        bytes_per_second=2e3 * attribute(_MEMORY_KILOHERTZ) * attribute(_BUS_BITS) / 8,
        has_watchdog=bool(attribute(_HAS_WATCHDOG)),
        driver_version=_integer_from("cuDriverGetVersion") // 1000,
    )


def is_installed() -> bool:
    """Whether there is a driver. Unlike `count_gpus`, this does not start it."""
    try:
        return bool(_driver())
    except OSError:
        return False


def create_context(index: int) -> None:
    """Create the context that CuPy will use. If that fails, CuPy will say why."""
    _driver().cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), index)


def is_inherited() -> bool:
    """Whether gpugraph started CUDA in a process from which this one was forked."""
    return _started_by not in (None, os.getpid())


def check_not_inherited() -> None:
    if is_inherited():
        raise ValueError(f"the GPU cannot be used: {INHERITED}")


def refuses_to_start() -> bool:
    """Whether the driver acts as it does once another library has started it in a parent."""
    return _start()[0] == _NOT_INITIALIZED


def count_gpus() -> int:
    """Ask the driver itself, so that a GPU is noticed even when the CUDA extra is missing."""
    return _start()[1]


@functools.cache
def _start() -> tuple[int | None, int]:
    """The driver's status, or None if there is no driver; and the number of GPUs."""
    global _started_by
    if not is_installed():
        return None, 0
    driver = _driver()
    count = ctypes.c_int(0)
    if (status := driver.cuInit(0)) == 0:
        _started_by = os.getpid()
        driver.cuDeviceGetCount(ctypes.byref(count))
    return status, count.value


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")


def _failure(function: str, status: int) -> Exception:
    text = ctypes.c_char_p(b"unknown error")
    _driver().cuGetErrorString(status, ctypes.byref(text))
    error = MemoryError if status == _OUT_OF_MEMORY else DriverError
    return error(f"{function} failed with CUDA error {status}: {(text.value or b'').decode()}")


def _integer_from(function: str, *arguments: int) -> int:
    value = ctypes.c_int()
    call(function, ctypes.byref(value), *arguments)
    return value.value
