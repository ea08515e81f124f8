"""Scalar logic about a matrix's entries, compiled for both devices."""

import numpy as np
from numpy import int64 as i64
from numpy import uint64 as u64

from gpugraph.kernels.csr.types import MIN, SUM
from gpugraph.kernels.primitives.hashing import mixed
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array


def is_close(one: float, other: float, tolerance: float) -> bool:
    """Whether two weights differ by at most `tolerance`, relative to the smaller."""
    return one == other or abs(one - other) <= tolerance * min(abs(one), abs(other))


def side_hash(tail: Integer, head: Integer, weight: float, salt: Integer) -> Integer:
    """An int64 that cancels with that of the entry's mirror, and is 0 for a loop.

    So a sum of 0 shows exact symmetry without a search, but for a chance of about 2**-64.
    """
    ends = u64(min(tail, head) << 32 | max(tail, head))
    hashed = u64(mixed(mixed(ends + salt) ^ np.float64(weight).view(u64))).view(i64)
    return hashed * (i64(tail < head) - i64(head < tail))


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
