"""Scalar logic about a matrix's entries, compiled for both devices."""

from gpugraph.kernels.csr.types import MIN, SUM
from gpugraph.kernels.primitives.types import Number
from gpugraph.runtime.arrays import Array


def is_close(one: float, other: float, tolerance: float) -> bool:
    """Whether two weights differ by at most `tolerance`, relative to the smaller."""
    return one == other or abs(one - other) <= tolerance * min(abs(one), abs(other))


def merge_run(weights: Array, start: int, end: int, rule: int) -> tuple[Number, bool]:
    """The weight that replaces weights[start:end], and whether those differed."""
    merged = weights[start]
    differed = False
    for entry in range(start + 1, end):
        weight = weights[entry]
        differed |= weight != weights[start]
        if rule == SUM:
            merged += weight
        elif (weight < merged) == (rule == MIN):
            merged = weight
    return merged, differed
