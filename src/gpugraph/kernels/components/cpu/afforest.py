"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


FIRST_EDGES = 2  # of each row: enough to join most of a large component
EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def roots(device: Device, rows: Csr, directed: bool) -> Array:
    """The lowest vertex in each vertex's component."""
    n, m = len(rows.indptr) - 1, len(rows.indices)
    parent = np.arange(n, dtype=np.uint32)
    giant = -1
    _unite_all(rows, parent, 0, FIRST_EDGES, giant)
    if m and not directed:  # an edge that leaves the giant is also stored the other way
        sample = parent[rows.indices[:: m // 64 + 1]]
        candidates, counts = np.unique(sample, return_counts=True)
        giant = int(candidates[counts.argmax()])
    _unite_all(rows, parent, FIRST_EDGES, n, giant)
    return parent.view(np.int32)


def _unite_all(rows: Csr, parent: Array, skip: int, most: int, giant: int) -> None:
    vertex = 0
    while vertex < len(parent):
        vertex = _unite(rows, parent, vertex, skip, most, giant)


@serial
def _unite(rows: Csr, parent: Array, vertex: int, skip: int, most: int, giant: int) -> int:
    """Join edges skip:most of the rows from `vertex`, and return where it stopped."""
    done = 0
    while vertex < len(parent) and done < EDGES_PER_CALL:
        start = rows.indptr[vertex] + skip
        end = min(rows.indptr[vertex + 1] + 0, rows.indptr[vertex] + most)
        if start < end and parent[vertex] != giant:
            one = find(parent, np.uint32(vertex))
            for edge in range(np.uint64(start), np.uint64(end)):
                above = parent[rows.indices[edge]]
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
