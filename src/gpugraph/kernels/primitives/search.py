"""Searches in a sorted row, compiled for both devices."""

from numpy import int64 as i64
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


def has_column(
    indices: Array, start: Integer, end: Integer, column: Integer, guess: Integer
) -> bool:
    """Whether the sorted entries start:end have this column. It gallops from the entry `guess`."""
    low, high, probe = i64(start), i64(end), i64(guess)
    reach = 1
    while low < high:
        found = indices[u32(probe)]
        if found == column:
            return True
        if found < column:
            low = probe + 1
            probe = min(probe + reach, (low + high) >> 1)
        else:
            high = probe
            probe = max(probe - reach, (low + high) >> 1)
        reach *= 2
    return False


def missing_column(indices: Array, start: Integer, end: Integer, rank: Integer) -> Integer:
    """The column that the sorted entries start:end lack, and that has `rank` such columns below."""
    low, high = i64(start), i64(end)
    while low < high:
        middle = (low + high) >> 1
        if indices[u32(middle)] - (middle - start) <= rank:
            low = middle + 1
        else:
            high = middle
    return rank + (low - start)
