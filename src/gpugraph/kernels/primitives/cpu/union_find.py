"""Union-find for one thread. A set's root is its lowest vertex."""

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline


@inline
def find(parent: Array, vertex: Integer) -> Integer:
    """The root of the set that holds `vertex`. The path to it is halved on the way."""
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex
