"""One level of 32 breadth-first searches that keep only a bit per vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def advance_searches(device: Device, rows: Csr, seen: Array) -> tuple[Array, int]:
    seen_next = seen.copy()
    _advance(cores.threads_for(len(rows.indices)), rows, seen, seen_next)
    degrees = np.diff(rows.indptr).astype(np.int64)
    return seen_next, int(degrees @ np.bitwise_count(seen_next ^ seen))


@parallel
def _advance(thread: Thread, rows: Csr, seen: Array, seen_next: Array) -> None:
    for vertex in own_range(thread, len(seen)):
        for edge in range(rows.indptr[vertex], rows.indptr[vertex + 1]):
            seen_next[vertex] |= seen[rows.indices[edge]]
