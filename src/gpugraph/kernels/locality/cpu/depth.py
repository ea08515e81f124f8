"""One level of 32 breadth-first searches that keep only a bit per vertex."""

import numpy as np
from numba import prange

from gpugraph.kernels.primitives.types import Rows
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import parallel


def advance(device: Device, rows: Rows, seen: Array) -> tuple[Array, int]:
    """The masks one level on, and the length of the rows reached, summed over the searches."""
    after = seen.copy()
    _advance(rows, seen, after)
    return after, int(np.diff(rows.start).astype(np.int64) @ np.bitwise_count(after ^ seen))


@parallel
def _advance(rows: Rows, seen: Array, after: Array) -> None:
    for vertex in prange(len(seen)):
        for edge in range(rows.start[vertex], rows.start[vertex + 1]):
            after[vertex] |= seen[rows.neighbour[edge]]
