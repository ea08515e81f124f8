"""One level of 32 breadth-first searches that keep only a bit per vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange

from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def advance(device: Device, rows: Csr, seen: Array) -> tuple[Array, int]:
    """The masks one level on, and the length of the rows reached, summed over the searches."""
    after = seen.copy()
    _advance(rows, seen, after)
    return after, int(np.diff(rows.indptr).astype(np.int64) @ np.bitwise_count(after ^ seen))


@parallel
def _advance(rows: Csr, seen: Array, after: Array) -> None:
    for vertex in prange(len(seen)):
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            after[vertex] |= seen[rows.indices[edge]]
