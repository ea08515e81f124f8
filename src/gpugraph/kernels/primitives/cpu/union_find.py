"""Union-find without locks. A set's root is its lowest vertex."""

from gpugraph.kernels.primitives import union_find
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.cpu import uncounted

find = uncounted(union_find.find)


@uncounted
def unite(parent: Array, one: Integer, other: Integer) -> Integer:
    """Hang the higher root from the lower, and return that. If another thread moves it, retry."""
    one, other = find(parent, one), find(parent, other)
    while one != other:
        high = max(one, other)
        one = min(one, other)
        other = atomics.compare_and_swap(parent, high, high, one)
        if other == high:
            break
        other = find(parent, other)
    return one
