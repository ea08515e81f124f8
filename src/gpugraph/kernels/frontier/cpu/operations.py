"""`frontier.operations` for several threads of a CPU."""

from typing import NamedTuple

import numpy as np

from gpugraph.kernels.frontier.types import Queue
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted

LINE = 16  # int64 that keep two counters off each other's cache lines

atomic_add = atomics.add
atomic_max = atomics.maximum
atomic_and = atomics.bitwise_and
compare_and_swap = atomics.compare_and_swap


class ThreadQueue(NamedTuple):
    """A thread's own items, which go to the `shared` queue many at a time."""

    items: Array
    size: Array
    shared: Queue


def new_counters(count: int) -> Array:
    """A row of int64 zeros for each counter, which is the first of its row."""
    return np.zeros((count, LINE), np.int64)


@uncounted
def push(queue: ThreadQueue, item: Integer) -> None:
    queue.items[queue.size[0]] = item
    queue.size[0] += 1
    if queue.size[0] == len(queue.items):
        flush(queue)


@uncounted
def flush(queue: ThreadQueue) -> None:
    start = atomics.add(queue.shared.size, 0, queue.size[0])
    for slot in range(queue.size[0]):
        queue.shared.items[start + slot] = queue.items[slot]
    queue.size[0] = 0
