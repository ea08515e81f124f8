"""Compare-and-swap on an array of floats, which LLVM offers only for integers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from gpugraph.runtime.jit.atomics import address_of


@intrinsic
def compare_and_swap(typing_context: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Put `new` in place of the bits of `expected`. Returns the old value, and whether it did."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word = ir.IntType(array.dtype.bitwidth)
        address = builder.bitcast(
            address_of(context, builder, array, *values[:2]), word.as_pointer()
        )
        pair = builder.cmpxchg(
            address, *(builder.bitcast(one, word) for one in values[2:]), "seq_cst"
        )
        found = builder.bitcast(builder.extract_value(pair, 0), values[2].type)
        return context.make_tuple(
            builder, signature.return_type, [found, builder.extract_value(pair, 1)]
        )

    returned = types.Tuple([array.dtype, types.boolean])
    return returned(array, types.int64, array.dtype, array.dtype), generate
