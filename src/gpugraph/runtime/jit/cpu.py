"""How CPU kernels are compiled: at first use, cached on disk, with IEEE division."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from numba import get_num_threads, njit

from gpugraph.runtime.jit.cache import jitted


def parallel(function: Callable[..., Any], cache: bool = True) -> Any:
    return jitted(njit, function, cache, nogil=True, error_model="numpy", parallel=True)


def serial(function: Callable[..., Any], cache: bool = True) -> Any:
    return jitted(njit, function, cache, nogil=True, error_model="numpy")


def threaded(function: Callable[..., Any]) -> Any:
    """For `on_cores`. It makes no arrays, so threads need not contend to count references."""
    return jitted(njit, function, True, nogil=True, error_model="numpy", _nrt=False)


def inline(function: Callable[..., Any]) -> Any:
    """Compiled only into its callers, so that constant arguments cost nothing."""
    return njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)


def uncounted(function: Callable[..., Any]) -> Any:
    """For hot code that makes no arrays, called from other kernels.

    Numba would count references to every array in a bundle at each call, atomically.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return njit(error_model="numpy", **options)(function)


def on_cores(work: Callable[[int], Any], parts: int) -> list[Any]:
    """work(0), work(1) and so on. A `threaded` kernel compiles sooner than a prange."""
    with ThreadPoolExecutor(get_num_threads(), "gpugraph-core") as threads:
        return list(threads.map(work, range(parts)))


def shares(count: int, parts: int) -> list[slice]:
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]
