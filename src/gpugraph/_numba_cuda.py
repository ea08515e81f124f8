"""The one place that imports Numba's CUDA target."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph._kernel_cache import versioned

if not hasattr(np, "row_stack"):  # gone from NumPy 2.5, but numba-cuda 0.30 still names it
    vars(np)["row_stack"] = np.vstack

from numba import cuda

__all__ = ["cuda", "device_function", "kernel", "load_compiler"]


def load_compiler() -> None:
    """Raises if the library that compiles kernels is missing."""
    from numba.cuda.cudadrv import nvvm

    nvvm.NVVM()


def kernel(max_registers: int | None = None) -> Callable[[Callable[..., None]], Any]:
    """Compile at first launch, and cache on disk. Fewer registers let more threads run at once."""
    compile_later = cuda.jit(cache=True, max_registers=max_registers)
    return lambda function: compile_later(versioned(function))


def device_function(function: Callable[..., Any]) -> Any:
    """Always inlined, so that constant arguments cost nothing."""
    return cuda.jit(device=True, forceinline=True)(function)
