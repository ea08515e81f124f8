"""From the arcs of an oriented graph back to the entries of its matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gpugraph._numba_cuda import cuda, kernel
from gpugraph.device import Array
from gpugraph.kernels.arrays import Arcs, Rows
from gpugraph.kernels.cuda.csr import first_from, row_of

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu


def spread(gpu: Gpu, rows: Rows, vertex: Array, arcs: Arcs, values: Array) -> Array:
    """Each entry's value is that of its arc, and a loop's is 0."""
    entries = gpu.xp.empty(len(rows.neighbour), values.dtype)
    gpu.sweep(_spread, len(entries), rows, vertex, arcs, values, entries)
    return entries


@kernel()
def _spread(rows: Rows, vertex: Array, arcs: Arcs, values: Array, entries: Array) -> None:
    entry = cuda.grid(1)
    if entry < len(entries):
        one, other = vertex[row_of(rows.start, entry)], vertex[rows.neighbour[entry]]
        tail, head = max(one, other), min(one, other)
        if tail == head:
            entries[entry] = 0
        else:
            arc = first_from(arcs.head, arcs.start[tail], arcs.start[tail + 1], head)
            entries[entry] = values[arc]
