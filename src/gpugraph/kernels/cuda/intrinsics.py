"""Operations that Numba lacks: the one place that uses its extension API."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.cuda.extending import intrinsic


@intrinsic
def load_pair(typing_context: Any, array: Any, index: Any) -> Any:
    """array[index] and array[index + 1] in one 16-byte load. Needs float64 and an even index."""
    signature = types.UniTuple(types.float64, 2)(array, index)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], signature.args[1], types.uint64)
        pair_pointer = ir.VectorType(ir.DoubleType(), 2).as_pointer()
        pair = builder.load(builder.bitcast(builder.gep(data, [offset]), pair_pointer), align=16)
        halves = [builder.extract_element(pair, ir.IntType(32)(half)) for half in range(2)]
        return context.make_tuple(builder, signature.return_type, halves)

    return signature, generate
