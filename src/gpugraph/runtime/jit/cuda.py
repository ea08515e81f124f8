"""The one place that imports Numba's CUDA target."""

import functools
import struct
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, TypeVarTuple

import numpy as np

from gpugraph.runtime.jit.arena import Arena, forget
from gpugraph.runtime.jit.cache import jitted

if not hasattr(np, "row_stack"):  # gone from NumPy 2.5, but numba-cuda 0.30 still names it
    vars(np)["row_stack"] = np.vstack

from llvmlite import ir
from numba import cuda, types
from numba.cuda.extending import intrinsic, overload

Function = TypeVar("Function", bound=Callable[..., Any])
Ts = TypeVarTuple("Ts")

__all__ = [
    "Compiled",
    "GpuArena",
    "Kernel",
    "array_words",
    "clock_cycles",
    "cuda",
    "device_function",
    "implement",
    "kernel",
    "load_compiler",
]


_device_functions: weakref.WeakSet[Any] = weakref.WeakSet()


def load_compiler() -> None:
    """Raise if the library that compiles kernels is missing."""
    from numba.cuda.cudadrv import nvvm

    nvvm.NVVM()


class Kernel(Generic[*Ts]):
    """For type hints: a kernel that takes these arguments. Only a `Gpu` can start one."""


def kernel(
    max_registers: int | None = None, cache: bool = True
) -> Callable[[Callable[[*Ts], None]], Kernel[*Ts]]:
    """Compile at first launch, and cache on disk. Fewer registers let more threads run at once."""
    return lambda function: jitted(cuda.jit, function, cache, max_registers=max_registers)


def device_function(function: Function) -> Function:
    """Inline the function into its callers, so that constant arguments cost nothing."""
    jitted_function = cuda.jit(device=True, forceinline=True)(function)
    _device_functions.add(jitted_function)
    return jitted_function


def implement(function: Callable[..., Any], body: Callable[..., Any]) -> None:
    """Compile `body` wherever a kernel calls `function` with as many arguments."""
    arity = body.__code__.co_argcount
    choose = functools.wraps(body)(lambda *given: body if len(given) == arity else None)
    overload(function, target="cuda", strict=False)(choose)


@intrinsic
def clock_cycles(typing_context: Any) -> Any:
    """In a kernel, without arguments: the count of its multiprocessor's cycles, as uint64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        reader = ir.FunctionType(ir.IntType(64), [])
        return builder.asm(reader, "mov.u64 $0, %clock64;", "=l", [], side_effect=True)

    return types.uint64(), generate


class GpuArena(Arena):
    """Its kernels are also unloaded from the driver."""

    def _let_go_of(self, module: object) -> None:
        # A device function is compiled once more for each module that it is passed.
        for function in list(_device_functions):
            for given in list(getattr(function, "overloads", ())):
                if any(getattr(one, "pymod", None) is module for one in given):
                    forget(function, given)
        for function in self._functions:
            for compiled in function.overloads.values():
                for loaded in compiled.library._cufunc_cache.values():
                    loaded.module.unload()  # or the driver would keep its code for good


class Compiled:
    """A kernel for the current GPU and one set of argument types, started through the driver.

    Numba's own launch looks at each argument for up to a millisecond, longer than many kernels run.
    `words` holds the scalars, and the `array_words` of the arrays, in order.
    """

    def __init__(self, kernel: Any, examples: Sequence[Any], words: list[Any]) -> None:
        from numba.cuda.cudadrv.driver import driver

        self._driver = driver
        self._kernel = kernel.compile(tuple(map(kernel.typeof_pyval, examples)))
        self._handle = self._kernel.library.get_cufunc().handle
        kinds = [np.dtype(type(word)) for word in words]
        self._layout = struct.Struct("".join(f"{kind.char}{8 - kind.itemsize}x" for kind in kinds))
        self._cells = np.zeros(len(words), np.uint64)
        self._pointers = self._cells.ctypes.data + 8 * np.arange(len(words), dtype=np.uint64)
        self._function = int(self._handle)
        self._parameters = self._pointers.ctypes.data
        self._blocks_at_once: dict[tuple[int, int], int] = {}

    def _allow_shared(self, shared_bytes: int) -> None:
        """Let a block have this much dynamic shared memory. By default it gets at most 48 KB."""
        from cuda.bindings.driver import CUfunction_attribute

        limit = CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        device = cuda.get_current_device().id
        self._driver.cuKernelSetAttribute(limit, shared_bytes, self._handle, device)

    def blocks_at_once(self, threads: int, shared_bytes: int, max_shared_bytes: int) -> int:
        if (shape := (threads, shared_bytes)) not in self._blocks_at_once:
            if shared_bytes:
                self._allow_shared(max_shared_bytes)
            self._blocks_at_once[shape] = self._kernel.max_cooperative_grid_blocks(*shape)
        return self._blocks_at_once[shape]

    def launch(self, blocks: int, threads: int, shared_bytes: int, words: list[Any]) -> None:
        """Start the kernel on the null stream."""
        self._layout.pack_into(self._cells.data, 0, *words)
        call = self._function, blocks, 1, 1, threads, 1, 1, shared_bytes, 0, self._parameters
        if self._kernel.cooperative:
            self._driver.cuLaunchCooperativeKernel(*call)
        else:
            self._driver.cuLaunchKernel(*call, 0)


def array_words(array: Any) -> tuple[int, ...]:
    """A CuPy array in Numba's calling convention."""
    return 0, 0, array.size, array.itemsize, array.data.ptr, *array.shape, *array.strides
