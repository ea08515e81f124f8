"""Label rounds, from which `layouts.locality` orders the vertices."""

import numpy as np
from numba import prange

from gpugraph.kernels.locality.labels import VOTERS, next_label
from gpugraph.kernels.primitives.types import Rows
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import parallel, serial

_next_label = serial(next_label)


def spread(device: Device, rows: Rows, labels: Array, by_vote: bool) -> Array:
    """The labels after one synchronous round."""
    result = np.empty_like(labels)
    _spread(rows, labels, by_vote, result)
    return result


@parallel
def _spread(rows: Rows, labels: Array, by_vote: bool, result: Array) -> None:
    for vertex in prange(len(labels)):
        votes = np.empty(VOTERS, np.int32)  # Numba hoists this to once per thread
        result[vertex] = _next_label(rows, labels, np.int64(vertex), by_vote, votes)
