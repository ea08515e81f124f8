"""What `parallel` needs and Numba lacks: waiting, and calling a kernel by address.

These are called from compiled code. An intrinsic is called without its first argument.
"""

import ctypes
import platform
import sys
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gpugraph.runtime.jit.atomics import address_of

_TASK_ARGUMENTS = types.int64, types.int64, types.int64  # its data, a thread's number, their total

_X86_PAUSE = "llvm.x86.sse2.pause"


def _external(function: Any, signature: Any) -> Any:
    """A C function, by a name that means the same in the next process, as the disk cache needs."""
    name = f"gpugraph_{function.__name__}"
    binding.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
    return types.ExternalFunction(name, signature)


if sys.platform == "win32":
    yield_core = _external(ctypes.windll.kernel32.SwitchToThread, types.int32())
else:
    yield_core = _external(ctypes.CDLL(None).sched_yield, types.int32())

# Python's own plain locks, which work on every system and do not need the interpreter.
acquire = _external(ctypes.pythonapi.PyThread_acquire_lock, types.int32(types.intp, types.int32))
release = _external(ctypes.pythonapi.PyThread_release_lock, types.void(types.intp))


def new_held_lock() -> int:
    """The address of such a lock. Unlike the rest, this is called from Python."""
    lock = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThread_allocate_lock", ctypes.pythonapi))()
    ctypes.pythonapi.PyThread_acquire_lock(ctypes.c_void_p(lock), 1)
    return lock


@intrinsic
def pause(typing_context: Any) -> Any:
    """Tell an x86 processor that this thread is waiting, so that its twin runs faster."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if platform.machine().lower() in ("x86_64", "amd64"):
            kind = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, kind, _X86_PAUSE), [])
        return context.get_dummy_value()

    return types.void(), generate


@intrinsic
def peek(typing_context: Any, words: Any, at: Any) -> Any:
    """words[at], with all that was written before another thread set it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(address_of(context, builder, words, *values), "acquire", 8)

    return types.int64(words, types.int64), generate


@intrinsic
def as_task(typing_context: Any, kernel: Any, thread: Any, arguments: Any) -> Any:
    """The addresses of a function that calls `kernel(thread, *arguments)`, and of its data.

    Only the type of `thread` counts. The data lies on the caller's stack, and owns no arrays.
    """
    call = kernel.get_call_type(typing_context, (thread, *arguments), {})

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = cgutils.alloca_once_value(builder, _unowned(context, builder, arguments, values[2]))
        task = ir.Function(
            builder.module, _task_type(context), builder.module.get_unique_name("task")
        )
        task.linkage = "internal"
        inside = ir.IRBuilder(task.append_basic_block())
        address, *numbers = context.call_conv.decode_arguments(inside, _TASK_ARGUMENTS, task)
        given = cgutils.unpack_tuple(inside, inside.load(inside.inttoptr(address, data.type)))
        own_thread = context.make_tuple(inside, thread, numbers)
        context.get_function(kernel, call)(inside, [own_thread, *given])
        context.call_conv.return_native_none(inside)
        addresses = [builder.ptrtoint(pointer, cgutils.intp_t) for pointer in (task, data)]
        return context.make_tuple(builder, signature.return_type, addresses)

    return types.UniTuple(types.int64, 2)(kernel, thread, arguments), generate


@intrinsic
def call_task(typing_context: Any, task: Any, data: Any, number: Any, total: Any) -> Any:
    """Run a task as thread `number` of `total`, and return whether it raised."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = builder.inttoptr(values[0], _task_type(context).as_pointer())
        call = builder, function, types.none, _TASK_ARGUMENTS, values[1:]
        return context.call_conv.call_function(*call)[0].is_error

    return types.boolean(types.int64, *_TASK_ARGUMENTS), generate


def _task_type(context: Any) -> Any:
    return context.call_conv.get_function_type(types.none, _TASK_ARGUMENTS)


def _unowned(context: Any, builder: Any, numba_type: Any, value: Any) -> Any:
    """The value with no owner for its arrays, so that threads count no references to them."""
    if isinstance(numba_type, types.BaseTuple):
        items = zip(numba_type, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(
            builder, numba_type, [_unowned(context, builder, *item) for item in items]
        )
    if not isinstance(numba_type, types.Array):
        return value
    array = context.make_array(numba_type)(context, builder, value)
    array.meminfo = cgutils.get_null_value(array.meminfo.type)
    return array._getvalue()
