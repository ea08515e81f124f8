"""Binary search in a sorted row, compiled for both devices."""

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
