"""A heap of vertices by distance, for Dijkstra's algorithm. `place` finds a vertex in it."""

import numpy as np

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline

ARITY = 4  # children share a cache line


@inline
def lift(keys: Array, heap: Array, place: Array, slot: Integer, key: float, vertex: int) -> None:
    at = np.uint64(slot)
    while at:
        parent = (at - np.uint64(1)) // np.uint64(ARITY)
        if keys[parent] <= key:
            break
        keys[at], heap[at], place[heap[parent]] = keys[parent], heap[parent], at
        at = parent
    keys[at], heap[at], place[vertex] = key, vertex, at


@inline
def sink(keys: Array, heap: Array, place: Array, size: int) -> None:
    """Fill the top's hole with the entry at `size`."""
    key, vertex, at = keys[size], heap[size], np.uint64(0)
    while np.int64(at) * ARITY + 1 < size:
        first = int(np.int64(at)) * ARITY + 1
        child = np.uint64(first)
        least = keys[child]
        for step in range(1, ARITY):
            other = np.uint64(min(first + step, size - 1))
            child = other if keys[other] < least else child
            least = min(least, keys[other])
        if least >= key:
            break
        keys[at], heap[at], place[heap[child]] = least, heap[child], at
        at = child
    keys[at], heap[at], place[vertex] = key, vertex, at
