"""The one place that imports Numba's CUDA target."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gpugraph._kernel_cache import versioned

if not hasattr(np, "row_stack"):  # gone from NumPy 2.5, but numba-cuda 0.30 still names it
    vars(np)["row_stack"] = np.vstack

from numba import cuda

__all__ = ["Compiled", "array_words", "cuda", "device_function", "kernel", "load_compiler"]


def load_compiler() -> None:
    """Raises if the library that compiles kernels is missing."""
    from numba.cuda.cudadrv import nvvm

    nvvm.NVVM()


def kernel(
    max_registers: int | None = None, cache: bool = True
) -> Callable[[Callable[..., None]], Any]:
    """Compile at first launch, and cache on disk. Fewer registers let more threads run at once."""
    compile_later = cuda.jit(cache=cache, max_registers=max_registers)
    return lambda function: compile_later(versioned(function))


def device_function(function: Callable[..., Any]) -> Any:
    """Always inlined, so that constant arguments cost nothing."""
    return cuda.jit(device=True, forceinline=True)(function)


class Compiled:
    """A kernel for one set of argument types, which starts without Numba's look at each argument.

    That look takes up to a millisecond, longer than many of the kernels run.
    """

    def __init__(self, kernel: Any, examples: Sequence[Any]) -> None:
        self._kernel = kernel.compile(tuple(map(kernel.typeof_pyval, examples)))
        self._kernel._prepare_args = lambda _, words, stream, after, passed: passed.extend(words)
        self._stream = kernel[1024, 1].stream

    def allow_shared(self, shared_bytes: int) -> None:
        """Without this, a block gets at most 48 KB."""
        from cuda.bindings.driver import CUfunction_attribute
        from numba.cuda.cudadrv.driver import driver

        limit = CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        function = self._kernel.library.get_cufunc()
        driver.cuKernelSetAttribute(
            limit, shared_bytes, function.handle, cuda.get_current_device().id
        )

    def blocks_at_once(self, threads: int, shared_bytes: int) -> int:
        return self._kernel.max_cooperative_grid_blocks(threads, shared_bytes)

    def launch(self, blocks: int, threads: int, shared_bytes: int, words: list[Any]) -> None:
        """`words` holds the scalars, and the `array_words` of the arrays, in order."""
        self._kernel.launch([words], (blocks, 1, 1), (threads, 1, 1), self._stream, shared_bytes)


def array_words(array: Any) -> tuple[int, ...]:
    """A CuPy array in Numba's calling convention."""
    return 0, 0, array.size, array.itemsize, array.data.ptr, *array.shape, *array.strides
