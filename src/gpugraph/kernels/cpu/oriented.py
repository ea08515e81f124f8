"""From the arcs of an oriented graph back to the entries of its matrix."""

import numpy as np
from numba import prange

from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import Arcs, Rows
from gpugraph.kernels.cpu.csr import first_from
from gpugraph.kernels.cpu.jit import parallel


def spread(device: Device, rows: Rows, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = np.zeros(len(rows.neighbour), values.dtype)
    _spread(rows, vertex, arcs, values, entries)
    return entries


@parallel
def _spread(rows: Rows, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    for row in prange(len(vertex)):
        for entry in range(rows.start[row], rows.start[row + 1]):
            one, other = vertex[row], vertex[rows.neighbour[entry]]
            tail, head = max(one, other), min(one, other)
            if tail != head:
                arc = first_from(arcs.head, arcs.start[tail], arcs.start[tail + 1], head)
                entries[entry] = values[arc]
