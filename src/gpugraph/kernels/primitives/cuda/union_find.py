"""Union-find without locks. A set's root is its lowest vertex."""

from numpy import uint32 as u32

from gpugraph.kernels.primitives import union_find
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

find = device_function(union_find.find)


@device_function
def unite(parent: Array, one: Integer, other: Integer) -> None:
    """Hang the higher root from the lower. If another thread has moved it first, try again."""
    one, other = find(parent, one), find(parent, other)
    while one != other:
        high = max(one, other)
        one = min(one, other)
        other = cuda.atomic.cas(parent, high, high, one)
        if other == high:
            return
        other = find(parent, other)


@kernel()
def flatten(parent: Array, root: Array) -> None:
    """Write each vertex's root to `root`, with a thread for each.

    `parent` gets it too, which shortens later threads' paths. But another's `find` may undo that.
    """
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        found = find(parent, vertex)
        root[vertex] = found
        if parent[vertex] != found:
            parent[vertex] = found
