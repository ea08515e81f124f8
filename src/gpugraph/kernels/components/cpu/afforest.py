"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest).

The first few edges of each row join most of a giant component. In an undirected graph its other
edges can then be skipped, since any that leaves it is also stored the other way.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import NOBODY, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

FIRST_EDGES = 2  # of each row: enough to join most of a giant component
SAMPLE_EDGES = 64  # whose commonest root is taken for the giant's; a wrong guess only costs time
EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def roots(device: Device, rows: Csr, directed: bool) -> Array:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    parent = np.arange(n, dtype=np.uint32)
    giant = NOBODY
    _unite_all(rows, parent, 0, FIRST_EDGES, giant)
    if m and not directed:
        sample = parent[rows.indices[:: m // SAMPLE_EDGES + 1]]
        candidates, counts = np.unique(sample, return_counts=True)
        giant = int(candidates[counts.argmax()])
    _unite_all(rows, parent, FIRST_EDGES, n, giant)
    return parent.view(np.int32)


def _unite_all(rows: Csr, parent: Array, first_edge: int, end_edge: int, giant: int) -> None:
    """Unite along the edges first_edge:end_edge of each row whose parent is not `giant`.

    Afterwards, every vertex's parent is its root.
    """
    vertex = 0
    while vertex < len(parent):
        vertex = _unite_some(rows, parent, vertex, first_edge, end_edge, giant)


@serial
def _unite_some(
    rows: Csr, parent: Array, vertex: int, first_edge: int, end_edge: int, giant: int
) -> int:
    """Go on from the row `vertex` for about EDGES_PER_CALL edges, and return the next row."""
    edges_done = 0
    while vertex < len(parent) and edges_done < EDGES_PER_CALL:
        start = rows.indptr[vertex] + first_edge
        end = min(rows.indptr[vertex + 1] + 0, rows.indptr[vertex] + end_edge)
        if start < end and parent[vertex] != giant:
            root = find(parent, np.uint32(vertex))
            for edge in range(np.uint64(start), np.uint64(end)):
                head_parent = parent[rows.indices[edge]]
                if head_parent != root:
                    head_root = find(parent, head_parent)
                    parent[max(root, head_root)] = min(root, head_root)
                    root = min(root, head_root)
            edges_done += end - start
        vertex += 1
    if vertex == len(parent):
        for child in range(len(parent)):  # a parent is lower, so it already points at its root
            parent[child] = parent[parent[child]]
    return vertex
