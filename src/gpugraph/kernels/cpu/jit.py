"""How CPU kernels are compiled: at first use, cached on disk, with IEEE division."""

from collections.abc import Callable
from typing import Any

from numba import njit

from gpugraph._kernel_cache import versioned


def parallel(function: Callable[..., Any], cache: bool = True) -> Any:
    return njit(cache=cache, nogil=True, error_model="numpy", parallel=True)(versioned(function))


def serial(function: Callable[..., Any], cache: bool = True) -> Any:
    return njit(cache=cache, nogil=True, error_model="numpy")(versioned(function))


def inline(function: Callable[..., Any]) -> Any:
    """Compiled only into its callers, so that constant arguments cost nothing."""
    return njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True)(function)


def uncounted(function: Callable[..., Any]) -> Any:
    """For hot code that makes no arrays, called from other kernels.

    Numba would count references to every array in a bundle at each call, atomically.
    """
    options = {"forceinline": True, "no_cpython_wrapper": True, "_nrt": False}
    return njit(error_model="numpy", **options)(function)
