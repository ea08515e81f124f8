"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest).

The first few edges of each row join most of a giant component. In an undirected graph its other
edges can then be skipped, since any that leaves it is also stored the other way.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import NOBODY, Chunk, Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

FIRST_EDGES = 2  # of each row: enough to join most of a giant component
SAMPLE_EDGES = 64  # whose commonest root is taken for the giant's; a wrong guess only costs time
EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def roots(device: Device, rows: Csr, directed: bool) -> Array:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    whole = Chunk(0, *rows)
    parent = np.arange(n, dtype=np.uint32)
    giant = NOBODY
    _unite_all(whole, parent, 0, FIRST_EDGES, giant)
    _flatten(parent)
    if m and not directed:
        sample = parent[rows.indices[:: m // SAMPLE_EDGES + 1]]
        candidates, counts = np.unique(sample, return_counts=True)
        giant = int(candidates[counts.argmax()])
    _unite_all(whole, parent, FIRST_EDGES, m, giant)
    _flatten(parent)
    return parent.view(np.int32)


def unite_chunk(device: Device, chunk: Chunk, parent: Array) -> None:
    _unite_all(chunk, parent, 0, len(chunk.indices), NOBODY)


def flatten(device: Device, parent: Array) -> Array:
    root = parent.copy()
    _flatten(root)
    return root


def _unite_all(chunk: Chunk, parent: Array, first_edge: int, end_edge: int, giant: int) -> None:
    """Unite along the edges first_edge:end_edge of each row whose parent is not `giant`."""
    row = 0
    while row < len(chunk.indptr) - 1:
        row = _unite_some(chunk, parent, row, first_edge, end_edge, giant)


@serial
def _unite_some(
    chunk: Chunk, parent: Array, row: int, first_edge: int, end_edge: int, giant: int
) -> int:
    """Go on from `row` for about EDGES_PER_CALL edges, and return the next row."""
    edges_done = 0
    while row < len(chunk.indptr) - 1 and edges_done < EDGES_PER_CALL:
        vertex = np.uint32(chunk.first_row + row)
        start = chunk.indptr[row] + first_edge
        end = min(chunk.indptr[row + 1] + 0, chunk.indptr[row] + end_edge)
        if start < end and parent[vertex] != giant:
            root = find(parent, vertex)
            for edge in range(np.uint64(start), np.uint64(end)):
                head_parent = parent[chunk.indices[edge]]
                if head_parent != root:
                    head_root = find(parent, head_parent)
                    parent[max(root, head_root)] = min(root, head_root)
                    root = min(root, head_root)
            edges_done += end - start
        row += 1
    return row


@serial
def _flatten(parent: Array) -> None:
    for vertex in range(len(parent)):  # a parent is lower, so it already points at its root
        parent[vertex] = parent[parent[vertex]]
