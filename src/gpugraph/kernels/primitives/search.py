"""Binary search in a sorted row or among the rows, compiled for both devices."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


def first_from(indices: Array, start: Integer, end: Integer, column: Integer) -> Integer:
    """The first of the sorted entries start:end whose column is at least `column`, or `end`."""
    low, high = start + 0, end + 0  # adding 0 widens both to one signed type
    while low < high:
        middle = (low + high) >> 1
        if indices[middle] < column:
            low = middle + 1
        else:
            high = middle
    return low


def row_among(indptr: Array, n_rows: Integer, entry: Integer) -> Integer:
    """The last of the first `n_rows` rows that starts at or before `entry`."""
    low, high = u32(0), u32(n_rows)
    while u32(high - low) > 1:
        middle = u32(u32(low + high) >> 1)
        if indptr[middle] <= entry:
            low = middle
        else:
            high = middle
    return low


def row_of(indptr: Array, entry: Integer) -> Integer:
    """The row that holds `entry`."""
    return row_among(indptr, len(indptr) - 1, entry)
