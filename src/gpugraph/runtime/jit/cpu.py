"""How CPU kernels are compiled: at first use, cached on disk, with IEEE division."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core.compiler_lock import global_compiler_lock

from gpugraph.runtime.jit.cache import jitted

Function = TypeVar("Function", bound=Callable[..., Any])

if hasattr(os, "register_at_fork"):  # a child would wait for ever for another thread's compiling
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def serial(function: Function, cache: bool = True) -> Function:
    """Compile a kernel. It runs on the thread that calls it, and lets other threads run."""
    return jitted(njit, function, cache, nogil=True, error_model="numpy")


def threaded(function: Function) -> Function:
    """Compile a kernel for `cores.per_part`. It makes no arrays, so it counts no references."""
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
