"""Numbering groups of vertices by their first rows."""

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def numbered(device: Device, first_rows: Array) -> Array:
    n = len(first_rows)
    numbers = np.zeros(n + 1, np.int32)  # the last is for -1
    np.cumsum(first_rows == np.arange(n, dtype=np.int32), out=numbers[:n])
    numbers -= 1
    return numbers.take(first_rows)
