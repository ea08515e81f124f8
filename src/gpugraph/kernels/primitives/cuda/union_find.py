"""Union-find without locks. A set's root is its lowest vertex."""

from typing import Any

from numpy import uint32 as u32

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel


@device_function
def find(parent: Array, vertex: Any) -> Any:
    """Parents only ever fall, so a stale one still leads into the right set."""
    above = parent[vertex]
    while above != vertex:
        higher = parent[above]
        if higher != above:
            parent[vertex] = higher
        vertex, above = above, higher
    return vertex


@device_function
def unite(parent: Array, one: Any, other: Any) -> None:
    one, other = find(parent, one), find(parent, other)
    while one != other:
        high, one = max(one, other), min(one, other)
        other = cuda.atomic.cas(parent, high, high, one)
        if other == high:
            return
        other = find(parent, other)


@kernel()
def flatten(parent: Array, root: Array) -> None:
    vertex = u32(cuda.grid(1))
    if vertex < len(parent):
        root[vertex] = find(parent, vertex)
