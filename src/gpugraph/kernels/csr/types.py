"""What the kernels that check and merge a matrix's entries are given, and what they report."""

from typing import NamedTuple

from gpugraph.runtime.arrays import Array

MIN, MAX, SUM = range(3)  # the rules by which repeated edges merge
NO_ENTRY = 2**62  # in kernels: above every position, so that the minimum of several ignores it


class Report(NamedTuple):
    """Where in a chunk each kind of fault first occurs, if at all, and how many loops it has."""

    bad_column: int | None  # out of range
    nan_weight: int | None
    unsorted: int | None  # a column that is not above the one before it in its row
    loops: int


class MergedRows(NamedTuple):
    """Consecutive sorted rows, with one entry for each distinct edge."""

    degrees: Array
    indices: Array
    weights: Array
    conflict: tuple[int, int] | None  # the first edge whose repeats had different weights


def entry_or_none(position: int) -> int | None:
    """The position that a kernel reported, or None for NO_ENTRY."""
    return None if position == NO_ENTRY else int(position)
