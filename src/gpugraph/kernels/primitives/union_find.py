"""Finding a set's root in a forest of parents, compiled for both devices."""

from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array


def find(parent: Array, vertex: Integer) -> Integer:
    """The root of the set that holds `vertex`. The path to it is shortened on the way.

    Many threads may do this at once, since a stale parent still leads into the right set.
    """
    above = parent[vertex]
    while above != vertex:
        grandparent = parent[above]
        if grandparent != above:
            parent[vertex] = grandparent
        vertex, above = above, grandparent
    return vertex
