"""A hash table of the vertices that a search has met, for one that stays near its source.

What a search knows of a vertex lies at the vertex's slot, in arrays as long as the table. Without
a table, `keys` is None and the slot is the vertex's own number. Probing is linear, by runs.
"""

from __future__ import annotations

from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cuda.warp import block_any
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

UNSEEN = u32(0xFFFFFFFF)  # no vertex, slot or position
PADDING = 32  # keys after the last slot. The first of them is UNSEEN until the table has filled
RUN = 8  # consecutive vertices get consecutive slots, and so share cache sectors
MAX_PROBES = 24  # a table that needs more counts as full


def padded_length(n_slots: int) -> int:
    """The length of each array of a search: whole cache lines, with the table's padding.

    A table's size must be a power of two, and at least PADDING.
    """
    return -(-n_slots // PADDING) * PADDING + PADDING


@device_function
def slot_of(keys: Array, vertex: Integer, insert: Flag) -> Integer:
    """The vertex's slot, or UNSEEN if the vertex is absent or is itself UNSEEN.

    With `insert`, an absent vertex is added. If there is no room, the table is marked as full.
    """
    if keys is None:
        return u32(vertex)
    if vertex == UNSEEN:
        return UNSEEN
    n_slots = u32(len(keys) - PADDING)
    hashed = u32(u32(vertex // u32(RUN)) * u32(GOLDEN))
    slot = u32(u32(u64(hashed) * u64(n_slots // RUN) >> u64(32)) * RUN + vertex % u32(RUN))
    end = u32(u32(slot + MAX_PROBES * RUN) & u32(n_slots - 1))  # a counted loop would be unrolled
    while True:
        key = keys[slot]
        if key == UNSEEN and insert:
            key = u32(cuda.atomic.cas(keys, slot, UNSEEN, u32(vertex)))
            key = u32(vertex) if key == UNSEEN else key
        if key == vertex:
            return slot
        if key == UNSEEN:
            return UNSEEN
        slot = u32(u32(slot + RUN) & u32(n_slots - 1))
        if slot == end:
            if insert:
                keys[n_slots] = 0
            return UNSEEN


@device_function
def has_filled(keys: Array) -> bool:
    """Whether an insertion has failed. Without a barrier, the news may be late."""
    if keys is None:
        return False
    return keys[u32(len(keys) - PADDING)] != UNSEEN


@device_function
def is_full(keys: Array) -> bool:
    """Whether the table has filled. The whole block must call it."""
    if keys is None:
        return False
    cuda.syncthreads()
    return block_any(has_filled(keys))


@device_function
def clear_mark(keys: Array) -> None:
    """Forget that the table has filled."""
    if keys is not None:
        keys[u32(len(keys) - PADDING)] = UNSEEN


@device_function
def vertex_in(keys: Array, slot: Integer) -> Integer:
    """The vertex that has this slot, or UNSEEN if the slot is empty or is itself UNSEEN."""
    if keys is None:
        return u32(slot)
    return UNSEEN if slot == UNSEEN else keys[slot]
