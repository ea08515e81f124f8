"""Bitsets, as arrays of uint32."""

from typing import Any

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline


@inline
def set_bit(bits: Array, at: Any) -> None:
    """Not atomic."""
    bits[at >> 5] |= np.uint32(1 << (at & 31))
