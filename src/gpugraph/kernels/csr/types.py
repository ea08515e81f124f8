"""What the kernels that check and merge a matrix's entries are given, and what they report."""

from typing import NamedTuple

from gpugraph.runtime.arrays import Array

NO_EDGE = 2**62  # in a report: nothing was found
BAD_COLUMN, NAN_WEIGHT, UNSORTED, LOOPS = range(4)  # the slots of a chunk's check report
MIN, MAX, SUM = range(3)  # how repeated edges merge


class WeightedChunk(NamedTuple):
    """Consecutive rows of a CSR matrix, whose entries start at `base` in the whole."""

    first_row: int
    base: int
    offsets: Array  # int32, from 0
    columns: Array
    weights: Array
