"""Finding an entry's row, and a column within a row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy import uint32 as u32

from gpugraph.kernels.primitives import search
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function

if TYPE_CHECKING:
    pass

first_from = device_function(search.first_from)


@device_function
def row_among(starts: Array, count: Any, entry: Any) -> Any:
    """The last of the first `count` rows that starts at or before `entry`."""
    low, high = u32(0), u32(count)
    while u32(high - low) > 1:
        middle = u32(u32(low + high) >> 1)
        if starts[middle] <= entry:
            low = middle
        else:
            high = middle
    return low


@device_function
def row_of(offsets: Array, entry: Any) -> Any:
    return row_among(offsets, len(offsets) - 1, entry)


@device_function
def row_from(offsets: Array, row: Any, entry: Any) -> Any:
    if entry < offsets[u32(row + 1)]:
        return row
    return u32(row + 1) if entry < offsets[u32(row + 2)] else row_of(offsets, entry)
