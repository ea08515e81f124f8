"""A min-heap of vertices by distance, for Dijkstra's algorithm.

Slot i holds the vertex `heap[i]` with the key `keys[i]`. `place[v]` is the slot of vertex v, which
is how a key is decreased. Slots are unsigned, which spares Numba a sign test on each access.
"""

import numpy as np

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline

ARITY = 4  # more children make the heap shallower, as long as they share a cache line


@inline
def lift(keys: Array, heap: Array, place: Array, slot: Integer, key: float, vertex: int) -> None:
    """Sift `vertex` up from `slot`: its own to decrease its key, or the next free one to add it."""
    hole = np.uint64(slot)
    while hole:
        parent = (hole - np.uint64(1)) // np.uint64(ARITY)
        if keys[parent] <= key:
            break
        keys[hole], heap[hole] = keys[parent], heap[parent]
        place[heap[parent]] = hole
        hole = parent
    keys[hole], heap[hole] = key, vertex
    place[vertex] = hole


@inline
def sink(keys: Array, heap: Array, place: Array, size: int) -> None:
    """Remove the top, by sifting the last entry down from there. `size` is the new size."""
    key, vertex = keys[size], heap[size]
    hole = np.uint64(0)
    while np.int64(hole) * ARITY + 1 < size:
        first_child = int(np.int64(hole)) * ARITY + 1
        child = np.uint64(first_child)
        child_key = keys[child]
        for k in range(1, ARITY):
            sibling = np.uint64(min(first_child + k, size - 1))
            child = sibling if keys[sibling] < child_key else child
            child_key = min(child_key, keys[sibling])
        if child_key >= key:
            break
        keys[hole], heap[hole] = child_key, heap[child]
        place[heap[child]] = hole
        hole = child
    keys[hole], heap[hole] = key, vertex
    place[vertex] = hole
