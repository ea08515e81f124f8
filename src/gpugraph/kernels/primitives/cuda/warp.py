"""Warp idioms. All 32 lanes must make together each call that votes or shuffles.

A team is an aligned run of lanes, whose size is a power of two. A team of WARP lanes is the warp.
"""

from typing import TypeAlias

from numpy import int32 as i32
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Flag, Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

WARP = 32
ALL_LANES = 0xFFFFFFFF

Four: TypeAlias = tuple[Number, Number, Number, Number]


@device_function
def lane() -> Integer:
    """This thread's place in its warp."""
    return u32(cuda.threadIdx.x & (WARP - 1))


@device_function
def warp_rank() -> Integer:
    """A number for each warp of the grid. Consecutive ones are in different blocks.

    So a short list that is shared out by this number is spread over the whole GPU.
    """
    return u32(cuda.threadIdx.x // WARP * cuda.gridDim.x + cuda.blockIdx.x)


@device_function
def ballot(vote: Flag) -> Integer:
    """A word in which bit i is the vote of lane i."""
    return u32(cuda.ballot_sync(ALL_LANES, vote))


@device_function
def lowest_bit(bits: Integer) -> Integer:
    """The place of the lowest set bit of a word that is not 0."""
    return u32(cuda.ffs(u32(bits)) - 1)


@device_function
def warp_any(vote: Flag) -> bool:
    return cuda.any_sync(ALL_LANES, vote)


@device_function
def block_any(vote: Flag) -> bool:
    """Whether any thread of the block votes yes. It is a barrier too, so all must call it."""
    return cuda.syncthreads_or(i32(vote)) != 0


@device_function
def from_lane(value: Integer, source: Integer) -> Integer:
    """The unsigned 32-bit `value` of the lane `source`."""
    return u32(cuda.shfl_sync(ALL_LANES, i32(value), source))


@device_function
def team_sum(value: Number, team_size: Integer) -> Number:
    """The sum of `value` over this lane's team."""
    step = u32(team_size >> 1)
    while step:
        value += cuda.shfl_xor_sync(ALL_LANES, value, step)
        step = u32(step >> 1)
    return value


@device_function
def team_max(value: Number, team_size: Integer) -> Number:
    """The largest `value` in this lane's team."""
    step = u32(team_size >> 1)
    while step:
        value = max(value, cuda.shfl_xor_sync(ALL_LANES, value, step))
        step = u32(step >> 1)
    return value


@device_function
def team_or(bits: Integer, team_size: Integer) -> Integer:
    """The union of the 32 `bits` over this lane's team."""
    step = u32(team_size >> 1)
    while step:
        bits = u32(bits | u32(cuda.shfl_xor_sync(ALL_LANES, i32(bits), step)))
        step = u32(step >> 1)
    return bits


@device_function
def team_ranks(count: Integer, team_size: Integer) -> tuple[Integer, Integer]:
    """The sum of `count` over the team's lower lanes, and over the whole team."""
    before = u32(0)
    total = u32(count)
    step = u32(1)
    while step < team_size:
        other = u32(cuda.shfl_xor_sync(ALL_LANES, i32(total), step))
        before = u32(before + other) if lane() & step else before
        total = u32(total + other)
        step = u32(step << 1)
    return before, total


@device_function
def four_from(values: Array, start: Integer, step: Integer, end: Integer) -> Four:
    """Four values, `step` apart, whose loads overlap. Any at or past `end` repeat the last."""
    last = u32(end - 1)
    return (
        values[start],
        values[min(u32(start + step), last)],
        values[min(u32(start + 2 * step), last)],
        values[min(u32(start + 3 * step), last)],
    )


@device_function
def four_in_passing(values: Array, start: Integer, step: Integer, end: Integer) -> Four:
    """As `four_from`, for values that the cache should drop first, to keep others."""
    last = u32(end - 1)
    return (
        cuda.ldcs(values, start),
        cuda.ldcs(values, min(u32(start + step), last)),
        cuda.ldcs(values, min(u32(start + 2 * step), last)),
        cuda.ldcs(values, min(u32(start + 3 * step), last)),
    )


@device_function
def four_at(values: Array, places: Four) -> Four:
    """The values at four places, whose loads overlap."""
    return values[places[0]], values[places[1]], values[places[2]], values[places[3]]


@device_function
def add_to(array: Array, index: Integer, amount: Number) -> None:
    """Add to array[index] atomically, unless the array is None or the amount is 0."""
    if array is not None:  # noqa: SIM102 (Numba prunes only a bare test)
        if amount:
            cuda.atomic.add(array, index, amount)


@device_function
def warp_reserve(counter: Array, slot: int, count: Integer) -> Integer:
    """Add every lane's `count` to counter[slot] with one atomic; return where this lane's begin."""
    before, total = team_ranks(count, WARP)
    start = u32(0)
    if lane() == 0:
        start = u32(cuda.atomic.add(counter, slot, total))
    return u32(from_lane(start, 0) + before)


@device_function
def block_sum(value: float, scratch: Array) -> float:
    """The block's sum of `value`, which only its first warp gets. The whole block must call it.

    `scratch` is WARP floats in shared memory.
    """
    value = team_sum(value, WARP)
    cuda.syncthreads()
    if lane() == 0:
        scratch[cuda.threadIdx.x // WARP] = value
    cuda.syncthreads()
    if cuda.threadIdx.x < WARP:
        value = team_sum(scratch[lane()] if lane() < cuda.blockDim.x // WARP else 0.0, WARP)
    return value
