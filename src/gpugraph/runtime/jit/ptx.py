"""From a kernel's Python to PTX and to cubins, without a GPU.

This is the one place that imports Numba's CUDA target.
"""

import functools
import re
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

if not hasattr(np, "row_stack"):  # gone from NumPy 2.5, but numba-cuda 0.30 still names it
    vars(np)["row_stack"] = np.vstack

from cuda.bindings import nvjitlink
from llvmlite import ir
from numba import cuda, types
from numba.cuda import dispatcher
from numba.cuda.compiler import _compile_pyfunc_with_fixup
from numba.cuda.core.compiler_lock import global_compiler_lock
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import intrinsic, overload
from numba.cuda.typing.typeof import typeof

from gpugraph.runtime.garbage import collector_paused

# The compiler marks PTX with its own version, which an older driver or nvJitLink then refuses,
# though the code uses nothing new. This is the version of CUDA 12.0.
PTX_VERSION = "8.0"
PTX_CAPABILITY = 75  # the oldest that CUDA 13 compiles for. Later cards run the same PTX

device_functions: weakref.WeakSet[Any] = weakref.WeakSet()


class Cubin(NamedTuple):
    code: bytes
    log: str  # empty, unless an option asks for it


class Translation:
    """A kernel in NVVM's language, for the types of `examples` and cards from `capability` on."""

    def __init__(
        self,
        function: Callable[..., None],
        examples: tuple[Any, ...],
        max_registers: int | None,
        capability: int,
    ) -> None:
        self._max_registers = max_registers
        with _compiling_for(min(capability, PTX_CAPABILITY)) as self._target:
            self._library, _ = _compile_pyfunc_with_fixup(
                function, tuple(map(typeof, examples)), device=False, cc=self._target, abi="numba"
            )
        self.entry: str = self._library._entry_name

    @functools.cached_property
    def ptx(self) -> str:
        ptx = self._library.get_asm_str(self._target)
        ptx = re.sub(r"(?m)^\.version .*", f".version {PTX_VERSION}", ptx)
        if self._max_registers:  # so that the cap also holds when a driver assembles it
            ptx = re.sub(r"\.entry [^)]*\)", rf"\g<0>\n.maxnreg {self._max_registers}", ptx)
        return ptx

    def cubin(self, capability: int, *options: str) -> Cubin | None:
        """The code for one capability, or None if nvJitLink is older than that card.

        Link-time optimisation gives a few per cent fewer instructions, and fewer spills. But it
        needs an nvJitLink as new as the compiler, and PyTorch often brings an older one.
        """
        cap = [f"-maxrregcount={self._max_registers}"] if self._max_registers else []
        with suppress(nvjitlink.nvJitLinkError):
            code = self._library.get_ltoir(self._target)
            return _link(nvjitlink.InputType.LTOIR, code, capability, "-lto", *cap, *options)
        with suppress(nvjitlink.nvJitLinkError):
            return _link(nvjitlink.InputType.PTX, self.ptx.encode() + b"\0", capability, *options)
        return None


def _link(kind: Any, code: bytes, capability: int, *more_options: str) -> Cubin:
    options = [f"-arch=sm_{capability}", "-no-cache", *more_options]
    link = nvjitlink.create(len(options), options)
    try:
        nvjitlink.add_data(link, kind, code, len(code), "kernel")
        nvjitlink.complete(link)
        cubin = bytearray(nvjitlink.get_linked_cubin_size(link))
        nvjitlink.get_linked_cubin(link, cubin)
        log = bytearray(nvjitlink.get_info_log_size(link))
        nvjitlink.get_info_log(link, log)
        return Cubin(bytes(cubin), log.decode(errors="replace").rstrip("\0"))
    finally:
        nvjitlink.destroy(link)


def inlined(function: Callable[..., Any]) -> Any:
    """The function, as kernels can call it."""
    jitted = cuda.jit(device=True, forceinline=True)(function)
    device_functions.add(jitted)
    return jitted


def type_of_global(value: Any) -> Any:
    """Numba's type for a module or a function that a kernel names."""
    return cuda_target.typing_context.resolve_value_type(value)


def return_type(jitted: Any, argument_types: tuple[Any, ...]) -> Any:
    """Compile a function from `inlined` for Numba's types, and return the type of its result."""
    with _compiling_for(PTX_CAPABILITY):
        return jitted.compile_device(argument_types).signature.return_type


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


@intrinsic
def reciprocal(typing_context: Any, value: Any) -> Any:
    """In a kernel: 1 / value as float32, in one instruction. Its last bit may be wrong."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType()])
        return builder.asm(kind, "rcp.approx.ftz.f32 $0, $1;", "=f,f", arguments, side_effect=False)

    return types.float32(types.float32), generate


@intrinsic
def pointer(typing_context: Any, address: Any, dtype: Any) -> Any:
    """In a kernel: `pointer(address, int32)[0]` is the int32 at that address."""
    result = types.CPointer(dtype.instance_type)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return result(types.int64, dtype), generate


@contextmanager
def _compiling_for(capability: int) -> Iterator[tuple[int, int]]:
    """Have Numba compile device functions for this target, rather than ask for the current GPU.

    The garbage collector waits meanwhile, or it would keep scanning the compiler's objects.
    """
    target = divmod(capability, 10)
    with global_compiler_lock, collector_paused():
        ask_for_gpu = dispatcher.get_current_device
        try:
            dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=target)
            yield target
        finally:
            dispatcher.get_current_device = ask_for_gpu
