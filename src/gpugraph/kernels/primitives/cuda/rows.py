"""Finding an entry's row, and a column within a row."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives import search
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import device_function

first_from = device_function(search.first_from)


@device_function
def row_between(indptr: Array, low: Integer, high: Integer, entry: Integer) -> Integer:
    """The last of rows low:high that starts at or before `entry`."""
    low, high = u32(low), u32(high)
    while u32(high - low) > 1:
        middle = u32(u32(low + high) >> 1)
        if indptr[middle] <= entry:
            low = middle
        else:
            high = middle
    return low


@device_function
def row_among(indptr: Array, n_rows: Integer, entry: Integer) -> Integer:
    """The last of the first `n_rows` rows that starts at or before `entry`."""
    return row_between(indptr, 0, n_rows, entry)


@device_function
def row_of(indptr: Array, entry: Integer) -> Integer:
    """The row that holds `entry`, by binary search."""
    return row_among(indptr, len(indptr) - 1, entry)


@device_function
def row_from(indptr: Array, row: Integer, entry: Integer) -> Integer:
    """The row that holds `entry`, if it is not before `row`. The nearer it is, the quicker."""
    n_rows = u32(len(indptr) - 1)
    low = u32(row)
    high = u32(row + 1)
    while indptr[high] <= entry:
        low, high = high, min(u32(u32(2 * high) - row), n_rows)
    return row_between(indptr, low, high, entry)
