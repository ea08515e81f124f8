"""Scalar logic about a matrix's entries, compiled for both devices."""

from typing import Any

from gpugraph.device import Array
from gpugraph.kernels.arrays import MIN, SUM, Chunk


def has_mirror(chunk: Chunk, row: int, column: int, weight: float, tolerance: float) -> bool:
    """Whether `chunk`, which holds row `column`, has the entry (column, row) with this weight."""
    low = chunk.offsets[column - chunk.first_row] + 0
    end = high = chunk.offsets[column - chunk.first_row + 1] + 0
    while low < high:
        middle = (low + high) >> 1
        if chunk.columns[middle] < row:
            low = middle + 1
        else:
            high = middle
    if low == end or chunk.columns[low] != row:
        return False
    other = chunk.weights[low]
    return other == weight or abs(other - weight) <= tolerance * min(abs(other), abs(weight))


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
