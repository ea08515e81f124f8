"""Bitsets, as arrays of uint32 in which bit i is bit i % 32 of word i // 32."""

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.warp import WARP, from_lane, lane, team_sum
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def set_bit(bits: Array, index: Integer) -> None:
    """Set one bit, atomically."""
    cuda.atomic.or_(bits, u32(index >> 5), u32(1 << (index & 31)))


@device_function
def set_bits_of_warp(bits: Array, index: Integer, is_set: Flag) -> None:
    """The same in at most two atomics, if the lanes have the 32 indices from lane 0's."""
    word = u32(from_lane(index, 0) >> 5)
    both_words = team_sum(i64(is_set) << (i64(index) - 32 * i64(word)), WARP)
    own = u32(both_words >> 32 * i64(lane()) & 0xFFFFFFFF) if lane() < 2 else u32(0)
    if own:
        cuda.atomic.or_(bits, u32(word + lane()), own)
