"""Bitsets, as arrays of uint32 in which bit i is bit i % 32 of word i // 32."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def set_bit(bits: Array, index: Integer) -> None:
    """Set one bit, atomically."""
    cuda.atomic.or_(bits, u32(index >> 5), u32(1 << (index & 31)))
