"""Sharing out a level's entries, four to a thread, so that a hub is spread over many threads."""

from collections.abc import Callable
from typing import TypeVar

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.rows import row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import Four, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.jit.cuda import cuda, device_function

Context = TypeVar("Context")


@device_function
def four_entries(level: Level, first: Integer) -> tuple[Four, Four]:
    """Four consecutive entries, and their rows. Those past the end repeat the last entry."""
    last = u32(len(level.indices) - 1)
    second = min(u32(first + 1), last)
    third = min(u32(first + 2), last)
    fourth = min(u32(first + 3), last)
    first_row = row_of(level.indptr, first)
    second_row = row_from(level.indptr, first_row, second)
    third_row = row_from(level.indptr, second_row, third)
    fourth_row = row_from(level.indptr, third_row, fourth)
    return (first, second, third, fourth), (first_row, second_row, third_row, fourth_row)


@device_function
def four_units(level: Level, entries: Four) -> Four:
    """The weights of entries from `four_entries`, in whole units, with 0 for the repeats."""
    first, second, third, fourth = entries
    return (
        gains.units(level, first),
        gains.units(level, second) * (second != first),
        gains.units(level, third) * (third != second),
        gains.units(level, fourth) * (fourth != third),
    )


@device_function
def over_entries(
    level: Level, visit: Callable[[Level, Context, Integer], Integer], context: Context
) -> Integer:
    """The sum of `visit(level, context, first)` for this thread's share of every fourth entry."""
    total = i64(0)
    warp_first = u32(4 * u32(cuda.grid(1) - lane()))
    while warp_first < len(level.indices):
        if u32(warp_first + 4 * lane()) < len(level.indices):
            total += visit(level, context, u32(warp_first + 4 * lane()))
        cuda.syncwarp()  # or lanes that once part stay apart
        warp_first = u32(warp_first + 4 * cuda.gridsize(1))
    return total
