"""Sharing out a level's entries, four to a thread."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.rows import row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import lane
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    pass
if TYPE_CHECKING:
    pass


@device_function
def four_entries(rows: Level, first: Any) -> tuple[Any, Any]:
    """Four consecutive entries and their rows. Those past the end repeat the last."""
    last = u32(len(rows.indices) - 1)
    second, third = min(u32(first + 1), last), min(u32(first + 2), last)
    fourth = min(u32(first + 3), last)
    a = row_of(rows.indptr, first)
    b = row_from(rows.indptr, a, second)
    c = row_from(rows.indptr, b, third)
    return (first, second, third, fourth), (a, b, c, row_from(rows.indptr, c, fourth))


@device_function
def over_entries(level: Level, visit: Any, context: Any) -> Any:
    """The sum of `visit(level, context, first)` for this thread's share of every fourth entry."""
    total, first = i64(0), u32(4 * u32(cuda.grid(1) - lane()))
    while first < len(level.indices):
        if u32(first + 4 * lane()) < len(level.indices):
            total += visit(level, context, u32(first + 4 * lane()))
        cuda.syncwarp()  # or lanes that once part stay apart
        first = u32(first + 4 * cuda.gridsize(1))
    return total
