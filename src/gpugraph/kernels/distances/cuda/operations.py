"""`distances.operations` for a GPU, where whole warps read each search."""

from typing import Protocol

from numpy import int64 as i64

from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_max, team_sum
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


class Reader(Protocol):
    """Which of how many threads is reading a search."""

    thread: Integer
    threads: Integer


@device_function
def share(found: Reader, start: Integer, end: Integer) -> range:
    return range(i64(start) + i64(found.thread), i64(end), i64(found.threads))


@device_function
def add_up(array: Array, index: Integer, value: float) -> None:
    value = team_sum(value, WARP)
    if lane() == 0 and value:
        cuda.atomic.add(array, index, value)


@device_function
def keep_largest(array: Array, index: Integer, value: float) -> None:
    value = team_max(value, WARP)
    if lane() == 0 and value:
        cuda.atomic.max(array, index, value)


@device_function
def reserve(used: Array, count: Integer) -> Integer:
    return i64(cuda.atomic.add(used, 0, count))
