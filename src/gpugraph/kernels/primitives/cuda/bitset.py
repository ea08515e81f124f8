"""Bitsets, as arrays of uint32."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy import uint32 as u32

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    pass


@device_function
def set_bit(bits: Array, at: Any) -> None:
    cuda.atomic.or_(bits, u32(at >> 5), u32(1 << (at & 31)))
