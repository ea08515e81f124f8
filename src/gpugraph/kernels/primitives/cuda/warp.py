"""Warp idioms. All 32 lanes must make each call together."""

from typing import Any

from numpy import int32 as i32
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Flag, Integer, Number
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

WARP = 32
ALL_LANES = 0xFFFFFFFF


@device_function
def lane() -> Any:
    return u32(cuda.threadIdx.x & (WARP - 1))


@device_function
def ballot(vote: Flag) -> Any:
    return u32(cuda.ballot_sync(ALL_LANES, vote))


@device_function
def lowest_bit(bits: Any) -> Any:
    return u32(cuda.ffs(u32(bits)) - 1)


@device_function
def warp_any(vote: Flag) -> Any:
    return cuda.any_sync(ALL_LANES, vote)


@device_function
def block_any(vote: Flag) -> bool:
    """A barrier too, so the whole block must call it."""
    return cuda.syncthreads_or(i32(vote)) != 0


@device_function
def from_lane(value: Any, source: Integer) -> Any:
    """Another lane's unsigned 32-bit value."""
    return u32(cuda.shfl_sync(ALL_LANES, i32(value), source))


@device_function
def team_sum(value: Number, size: Integer) -> Number:
    """The sum over each run of `size` lanes, a power of two."""
    step = u32(size >> 1)
    while step:
        value += cuda.shfl_xor_sync(ALL_LANES, value, step)
        step = u32(step >> 1)
    return value


@device_function
def team_max(value: Any, size: Integer) -> Any:
    step = u32(size >> 1)
    while step:
        value = max(value, cuda.shfl_xor_sync(ALL_LANES, value, step))
        step = u32(step >> 1)
    return value


@device_function
def team_or(bits: Any, size: Integer) -> Any:
    step = u32(size >> 1)
    while step:
        bits = u32(bits | u32(cuda.shfl_xor_sync(ALL_LANES, i32(bits), step)))
        step = u32(step >> 1)
    return bits


@device_function
def team_ranks(count: Any, size: Integer) -> tuple[Any, Any]:
    """The sum of `count` over the team's lower lanes, and over the whole team."""
    before, total, step = u32(0), u32(count), u32(1)
    while step < size:
        other = u32(cuda.shfl_xor_sync(ALL_LANES, i32(total), step))
        before = u32(before + other) if lane() & step else before
        total, step = u32(total + other), u32(step << 1)
    return before, total


@device_function
def four_from(values: Array, at: Any, step: Any, end: Any) -> tuple[Any, Any, Any, Any]:
    """Four loads in flight at once. Those at or past `end` repeat the last value."""
    last = u32(end - 1)
    return (
        values[at],
        values[min(u32(at + step), last)],
        values[min(u32(at + 2 * step), last)],
        values[min(u32(at + 3 * step), last)],
    )


@device_function
def four_at(values: Array, places: Any) -> tuple[Any, Any, Any, Any]:
    return values[places[0]], values[places[1]], values[places[2]], values[places[3]]


@device_function
def add_to(array: Array, at: Any, amount: Any) -> None:
    """Atomically, unless there is no array or nothing to add. Lanes may call it alone."""
    if array is not None:  # noqa: SIM102 (Numba prunes only a bare test)
        if amount:
            cuda.atomic.add(array, at, amount)


@device_function
def warp_reserve(counter: Array, slot: int, count: Any) -> Any:
    """Add every lane's `count` to counter[slot] with one atomic; return where this lane's begin."""
    before, total = team_ranks(count, WARP)
    start = u32(0)
    if lane() == 0:
        start = u32(cuda.atomic.add(counter, slot, total))
    return u32(from_lane(start, 0) + before)


@device_function
def block_sum(value: float, scratch: Array) -> float:
    """The block's sum, in its first warp. The whole block must call it."""
    value = team_sum(value, WARP)
    cuda.syncthreads()
    if lane() == 0:
        scratch[cuda.threadIdx.x // WARP] = value
    cuda.syncthreads()
    if cuda.threadIdx.x < WARP:
        value = team_sum(scratch[lane()] if lane() < cuda.blockDim.x // WARP else 0.0, WARP)
    return value
