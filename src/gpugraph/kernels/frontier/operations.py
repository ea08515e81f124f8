"""How rules change what their threads share. Each of the atomic ones returns the old value.

These are the forms for one thread. Compiling for many puts those of `cpu` or `cuda` in their place.
"""

from gpugraph.kernels.frontier.types import Queue
from gpugraph.kernels.primitives.types import Integer, Number
from gpugraph.runtime.arrays import Array


def push(queue: Queue, item: Integer) -> None:
    """Add the item to the next frontier."""
    queue.items[queue.size[0]] = item
    queue.size[0] += 1


def atomic_add(array: Array, index: Integer, amount: Number) -> Number:
    old = array[index]
    array[index] = old + amount
    return old


def atomic_max(array: Array, index: Integer, value: Integer) -> Integer:
    old = array[index]
    array[index] = max(old, value)
    return old


def atomic_and(array: Array, index: Integer, bits: Integer) -> Integer:
    old = array[index]
    array[index] = old & bits
    return old


def compare_and_swap(array: Array, index: Integer, expected: Integer, new: Integer) -> Integer:
    old = array[index]
    if old == expected:
        array[index] = new
    return old
