"""How an output shares its work among the threads that read one search.

These are the forms for one thread. `cpu` and `cuda` put their own in their place.
"""

from gpugraph.kernels.distances.reading import Found
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


def share(found: Found, start: Integer, end: Integer) -> range:
    """This thread's share of range(start, end)."""
    return range(start, end)


def add_up(array: Array, index: Integer, value: float) -> None:
    """Add every thread's value to array[index]. All threads must call it."""
    array[index] += value


def keep_largest(array: Array, index: Integer, value: float) -> None:
    """Raise array[index] to every thread's value, which is not negative. All must call it."""
    array[index] = max(array[index], value)


def reserve(used: Array, count: Integer) -> Integer:
    """Add `count` to used[0], which all searches share, and return what it was before."""
    before = used[0]
    used[0] = before + count
    return before
