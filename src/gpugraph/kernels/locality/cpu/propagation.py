"""Label rounds, from which `layouts.locality` orders the vertices."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numba import prange

from gpugraph.kernels.locality.labels import VOTERS, next_label
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


_next_label = serial(next_label)


def spread(device: Device, rows: Csr, labels: Array, by_vote: bool) -> Array:
    """The labels after one synchronous round."""
    result = np.empty_like(labels)
    _spread(rows, labels, by_vote, result)
    return result


@parallel
def _spread(rows: Csr, labels: Array, by_vote: bool, result: Array) -> None:
    for vertex in prange(len(labels)):
        votes = np.empty(VOTERS, np.int32)  # Numba hoists this to once per thread
        result[vertex] = _next_label(rows, labels, np.int64(vertex), by_vote, votes)
