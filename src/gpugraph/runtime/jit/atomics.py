"""Atomic operations on an item of a 1-D array, for the CPU's kernels. Each returns the old value.

They are called from compiled code, without their first argument.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic


@intrinsic
def add(typing_context: Any, array: Any, index: Any, amount: Any) -> Any:
    return _read_modify_write(array, "fadd" if isinstance(array.dtype, types.Float) else "add")


@intrinsic
def maximum(typing_context: Any, array: Any, index: Any, value: Any) -> Any:
    return _read_modify_write(array, "max" if array.dtype.signed else "umax")


@intrinsic
def bitwise_and(typing_context: Any, array: Any, index: Any, bits: Any) -> Any:
    return _read_modify_write(array, "and")


@intrinsic
def compare_and_swap(typing_context: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, array, *values[:2])
        return builder.extract_value(builder.cmpxchg(address, *values[2:], "seq_cst"), 0)

    return array.dtype(array, types.int64, array.dtype, array.dtype), generate


def address_of(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """While generating code: the address of array[index]."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _read_modify_write(array: Any, operation: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = address_of(context, builder, array, *values[:2])
        return builder.atomic_rmw(operation, address, values[2], "seq_cst")

    return array.dtype(array, types.int64, array.dtype), generate
