"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest)."""

import numpy as np

from gpugraph.kernels.centrality.types import Searchable
from gpugraph.kernels.primitives.types import Rows
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import inline, serial

FIRST_EDGES = 2  # of each row: enough to join most of a large component
EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def roots(device: Device, graph: Searchable) -> Array:
    """The lowest vertex in each vertex's component."""
    rows, parent, giant = graph.outgoing, np.arange(graph.n, dtype=np.uint32), -1
    _unite_all(rows, parent, 0, FIRST_EDGES, giant)
    if graph.m and not graph.directed:  # an edge that leaves the giant is also stored the other way
        sample = parent[rows.neighbour[:: graph.m // 64 + 1]]
        candidates, counts = np.unique(sample, return_counts=True)
        giant = int(candidates[counts.argmax()])
    _unite_all(rows, parent, FIRST_EDGES, graph.n, giant)
    return parent.view(np.int32)


def _unite_all(rows: Rows, parent: Array, skip: int, most: int, giant: int) -> None:
    vertex = 0
    while vertex < len(parent):
        vertex = _unite(rows, parent, vertex, skip, most, giant)


@inline
def find(parent: Array, vertex: int) -> int:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


@serial
def _unite(rows: Rows, parent: Array, vertex: int, skip: int, most: int, giant: int) -> int:
    """Join edges skip:most of the rows from `vertex`, and return where it stopped."""
    done = 0
    while vertex < len(parent) and done < EDGES_PER_CALL:
        start = rows.start[vertex] + skip
        end = min(rows.start[vertex + 1] + 0, rows.start[vertex] + most)
        if start < end and parent[vertex] != giant:
            one = find(parent, np.uint32(vertex))
            for edge in range(np.uint64(start), np.uint64(end)):
                above = parent[rows.neighbour[edge]]
                if above != one:
                    other = find(parent, above)
                    parent[max(one, other)] = min(one, other)
                    one = min(one, other)
            done += end - start
        vertex += 1
    if vertex == len(parent):
        for below in range(len(parent)):
            parent[below] = parent[parent[below]]
    return vertex
