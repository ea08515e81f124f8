"""Finding the columns that two sorted rows share, one by one. Compiled for both devices."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

LONG_SKIP = 8  # entries: so many are passed by binary search, and fewer one by one


def next_common(
    indices: Array, entry: Integer, end: Integer, other: Integer, other_end: Integer
) -> tuple[Integer, Integer]:
    """The first of entry:end whose column is among other:other_end, or `end`; and that other.

    All four are uint32.
    """
    while entry < end and other < other_end:
        column, other_column = indices[entry], indices[other]
        if column == other_column:
            return entry, other
        if indices[min(u32(entry + LONG_SKIP), u32(end - 1))] < other_column:
            entry = u32(first_from(indices, entry, end, other_column))
        elif indices[min(u32(other + LONG_SKIP), u32(other_end - 1))] < column:
            other = u32(first_from(indices, other, other_end, column))
        else:  # without a branch, which could not be predicted
            entry = u32(entry + (column < other_column))
            other = u32(other + (other_column < column))
    return end, other
