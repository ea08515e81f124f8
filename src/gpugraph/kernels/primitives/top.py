"""The order in which a source's best rows are chosen. Compiled for both devices."""

from numpy import float64 as f64
from numpy import int64 as i64

from gpugraph.kernels.primitives.types import Flag, Integer, Number

NOISE_BITS = 12  # of a float64, which leaves 12 digits. Equal sums and roots may differ in them


def grade_of(score: Number) -> Integer:
    """A score that is not negative as an integer, rounded so that equal ones tie."""
    return (f64(score).view(i64) + (1 << (NOISE_BITS - 1))) >> NOISE_BITS


def beats(grade: Integer, row: Integer, other_grade: Integer, other_row: Integer) -> Flag:
    """Whether the first comes before the other. Ties go to the lower row."""
    return (grade > other_grade) | ((grade == other_grade) & (row < other_row))
