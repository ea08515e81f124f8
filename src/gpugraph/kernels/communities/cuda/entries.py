"""Sharing out a level's entries, four to a thread, so that a hub is spread over many threads."""

from collections.abc import Callable
from typing import TypeVar

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.rows import row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, Four, from_lane, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.jit.cuda import cuda, device_function

MAX_TURNS = 4  # of a warp in one run; more need fewer searches, but share the work less evenly

Context = TypeVar("Context")


def threads_for(level: Level) -> int:
    """How many threads a kernel needs, if it only goes `over_entries`."""
    return -(-len(level.indices) // (4 * MAX_TURNS))


@device_function
def _four_entries(level: Level, first: Integer, earlier_row: Integer) -> tuple[Four, Four]:
    """Four consecutive entries, and their rows. Those past the end repeat the last entry."""
    last = u32(len(level.indices) - 1)
    second = min(u32(first + 1), last)
    third = min(u32(first + 2), last)
    fourth = min(u32(first + 3), last)
    first_row = row_from(level.indptr, earlier_row, first)
    second_row = row_from(level.indptr, first_row, second)
    third_row = row_from(level.indptr, second_row, third)
    fourth_row = row_from(level.indptr, third_row, fourth)
    return (first, second, third, fourth), (first_row, second_row, third_row, fourth_row)


@device_function
def four_units(level: Level, entries: Four) -> Four:
    """The weights of entries from `over_entries`, in whole units, with 0 for the repeats."""
    first, second, third, fourth = entries
    return (
        gains.units(level, first),
        gains.units(level, second) * (second != first),
        gains.units(level, third) * (third != second),
        gains.units(level, fourth) * (fourth != third),
    )


@device_function
def over_entries(
    level: Level, visit: Callable[[Level, Context, Four, Four], Integer], context: Context
) -> Integer:
    """The sum of `visit(level, context, entries, their rows)` over this thread's share.

    A warp takes runs of entries, and searches all the rows only for the first of a run.
    """
    total = i64(0)
    m = u32(len(level.indices))
    threads = u32(cuda.gridsize(1))
    turns: Integer = u32(m // u32(4 * threads)) + 1
    run = u32(4 * WARP * min(turns, MAX_TURNS))
    start = u32(u32(cuda.grid(1) // WARP) * run)
    while start < m:
        end = min(u32(start + run), m)
        row = row_of(level.indptr, start)
        warp_first = start
        while warp_first < end:
            if u32(warp_first + 4 * lane()) < end:
                entries, rows = _four_entries(level, u32(warp_first + 4 * lane()), row)
                total += visit(level, context, entries, rows)
                row = rows[3]
            row = from_lane(row, WARP - 1)  # it also brings together lanes that have parted
            warp_first = u32(warp_first + 4 * WARP)
        start = u32(start + u32(threads // WARP) * run)
    return total
