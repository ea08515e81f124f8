"""Starting the NVIDIA driver, which a forked child cannot use if its parent has started it."""

import ctypes
import functools
import os

INHERITED = (
    "this process was forked from one that had started CUDA; start it with "
    "multiprocessing.get_context('spawn'), or pass device='cpu'"
)
_NOT_INITIALIZED = 3  # what cuInit returns in such a child

_started_by: int | None = None  # the process in which gpugraph started the driver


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
    try:
        driver = ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return None, 0
    count = ctypes.c_int(0)
    if (status := driver.cuInit(0)) == 0:
        _started_by = os.getpid()
        driver.cuDeviceGetCount(ctypes.byref(count))
    return status, count.value
