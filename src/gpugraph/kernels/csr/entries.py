"""Scalar logic about a matrix's entries, compiled for both devices."""

from typing import Any

from gpugraph.kernels.primitives.types import MIN, SUM
from gpugraph.runtime.device import Array


def first_from(columns: Array, start: int, end: int, column: int) -> int:
    """The first of the sorted entries start:end whose column is at least `column`, or `end`."""
    low, high = start + 0, end + 0
    while low < high:
        middle = (low + high) >> 1
        if columns[middle] < column:
            low = middle + 1
        else:
            high = middle
    return low


def is_close(one: float, other: float, tolerance: float) -> bool:
    return one == other or abs(one - other) <= tolerance * min(abs(one), abs(other))


def merge_run(weights: Array, start: int, end: int, rule: int) -> tuple[Any, bool]:
    """The weight that replaces weights[start:end], and whether those differed."""
    merged, differed = weights[start], False
    for entry in range(start + 1, end):
        weight = weights[entry]
        differed |= weight != weights[start]
        if rule == SUM:
            merged += weight
        elif (weight < merged) == (rule == MIN):
            merged = weight
    return merged, differed
