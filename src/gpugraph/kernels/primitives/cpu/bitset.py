"""Bitsets, as arrays of uint32 in which bit i is bit i % 32 of word i // 32."""

import numpy as np

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline


@inline
def set_bit(bits: Array, index: Integer) -> None:
    """Set one bit. This is not atomic, so no two threads may share a word."""
    bits[index >> 5] |= np.uint32(1 << (index & 31))


@inline
def has_bit(bits: Array, index: Integer) -> bool:
    return bits[index >> 5] >> (index & 31) & 1 != 0
