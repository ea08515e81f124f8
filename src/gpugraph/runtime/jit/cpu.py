"""How CPU kernels are compiled: at first use, cached on disk, with IEEE division."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from numba import get_num_threads, njit

from gpugraph.runtime.jit.cache import jitted

Function = TypeVar("Function", bound=Callable[..., Any])


def parallel(function: Function, cache: bool = True) -> Function:
    """Compile a kernel whose `prange` loops run on every core."""
    return jitted(njit, function, cache, nogil=True, error_model="numpy", parallel=True)


def serial(function: Function, cache: bool = True) -> Function:
    """Compile a kernel that runs on the calling thread."""
    return jitted(njit, function, cache, nogil=True, error_model="numpy")


def threaded(function: Function) -> Function:
    """Compile a kernel for `on_cores`. It makes no arrays, so threads count no references."""
    return jitted(njit, function, True, nogil=True, error_model="numpy", _nrt=False)


def inline(function: Function) -> Function:
    """Inline the function into its callers, so that constant arguments cost nothing."""
    return njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)


def uncounted(function: Function) -> Function:
    """Inline a hot function that makes no arrays, without counting references.

    Otherwise Numba would count references to every array in a bundle at each call, atomically.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return njit(error_model="numpy", **options)(function)


def on_cores(work: Callable[[int], Any], parts: int) -> list[Any]:
    """[work(0), work(1), ...], run on threads. That compiles sooner than a `prange`."""
    with ThreadPoolExecutor(get_num_threads(), "gpugraph-core") as threads:
        return list(threads.map(work, range(parts)))


def shares(count: int, parts: int) -> list[slice]:
    """range(count), cut into `parts` slices of like length."""
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
