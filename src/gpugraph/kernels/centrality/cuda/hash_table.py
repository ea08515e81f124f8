"""The cells of a search that stays near its source: a hash table of the vertices it has met.

What a search knows of a vertex lies in the vertex's cell. Without a table, `keys` is None and the
cell is the vertex's own number.
"""

from __future__ import annotations

from typing import Any

from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.types import Flag
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

UNSEEN = u32(0xFFFFFFFF)  # no vertex, cell or position
SPARE = 32  # keys after the last cell. The first is UNSEEN until the table has filled
RUN = 8  # consecutive vertices get consecutive cells, and so share cache sectors
MAX_PROBES = 24  # a table that needs more counts as full


@device_function
def cell_of(keys: Array, vertex: Any, insert: Flag) -> Any:
    """UNSEEN for UNSEEN, and for an absent vertex. A failed insertion marks the table full."""
    if keys is None:
        return u32(vertex)
    if vertex == UNSEEN:
        return UNSEEN
    size, mixed = u32(len(keys) - SPARE), u32(u32(vertex // u32(RUN)) * u32(0x9E3779B1))
    cell = u32(u32(u64(mixed) * u64(size // RUN) >> u64(32)) * RUN + vertex % u32(RUN))
    end = u32(u32(cell + MAX_PROBES * RUN) & u32(size - 1))  # a counted loop would be unrolled
    while True:
        key = keys[cell]
        if key == UNSEEN and insert:
            key = u32(cuda.atomic.cas(keys, cell, UNSEEN, u32(vertex)))
            key = u32(vertex) if key == UNSEEN else key
        if key == vertex:
            return cell
        if key == UNSEEN:
            return UNSEEN
        cell = u32(u32(cell + RUN) & u32(size - 1))
        if cell == end:
            if insert:
                keys[size] = 0
            return UNSEEN


@device_function
def has_filled(keys: Array) -> bool:
    """Without a barrier, the news may be late."""
    if keys is None:
        return False
    return keys[u32(len(keys) - SPARE)] != UNSEEN


@device_function
def vertex_in(keys: Array, cell: Any) -> Any:
    if keys is None:
        return u32(cell)
    return UNSEEN if cell == UNSEEN else keys[cell]
