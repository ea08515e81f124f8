"""Union-find for one thread. A set's root is its lowest vertex."""

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline


@inline
def find(parent: Array, vertex: Integer) -> Integer:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex
