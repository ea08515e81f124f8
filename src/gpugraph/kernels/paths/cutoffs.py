"""A cutoff that costs a search nothing on an edge.

Every vertex but the sources starts at the *ceiling*, the least distance beyond the cutoff. A path
that long cannot lower it, so the search ends there. Vertices still at the ceiling are unreached.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime.arrays import Array

UNREACHED = 2**32 - 1  # the deepest uint32 depth, and -1 once read as int32


def ceiling_of(cutoff: float, dtype: DTypeLike) -> np.generic:
    """The ceiling for uint32 depths, or for floats, to whose type the cutoff is first rounded."""
    if np.dtype(dtype).kind == "u":
        return np.uint32(int(min(cutoff, UNREACHED - 1)) + 1)
    with np.errstate(over="ignore", under="ignore"):
        return np.nextafter(np.array(cutoff, dtype), np.array(math.inf, dtype))[()]


def mark_unreached(distances: Array, ceiling: np.generic) -> Array:
    """The same array, with UNREACHED or inf in place of the ceiling."""
    unreached = ceiling_of(math.inf, ceiling.dtype)
    if ceiling != unreached:
        words = f"i{ceiling.itemsize}"  # as floats, CuPy would take a subnormal ceiling for 0
        bits = distances.view(words)
        bits[bits == ceiling.view(words)] = unreached.view(words)
    return distances
