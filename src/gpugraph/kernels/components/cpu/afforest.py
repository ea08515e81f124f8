"""Weak components by union-find, skipping most edges of the largest (Sutton et al., Afforest).

The first few edges of each row join most of a giant component. In an undirected graph its other
edges can then be skipped, since any that leaves it is also stored the other way. In a directed
graph they come last, and are skipped if no vertex is left outside.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.cpu.union_find import find, unite
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

FIRST_EDGES = 2  # of each row: enough to join most of a giant component
SAMPLE_EDGES = 64  # whose commonest root is taken for the giant's; a wrong guess only costs time
EDGES_PER_CALL = 1 << 25  # between looks at Ctrl-C


def roots(device: Device, rows: Csr, directed: bool) -> Array:
    n, m = len(rows.indptr) - 1, len(rows.indices)
    whole = Chunk(0, *rows)
    parent = np.arange(n, dtype=u32)
    _unite_rows(whole, parent, np.ones(n, bool), 0, FIRST_EDGES)
    root = flatten(device, parent)
    if m:
        sample = root[rows.indices[:: m // SAMPLE_EDGES + 1]].tolist()
        is_outside = root != max(sample, key=sample.count)
        _unite_rows(whole, root, is_outside, FIRST_EDGES, m)
        _flatten(cores.threads_for(n), root, parent)
        if directed and parent.any():
            _unite_rows(whole, parent, ~is_outside, FIRST_EDGES, m)
            _flatten(cores.threads_for(n), parent, root)
            return root.view(np.int32)
    return parent.view(np.int32)


def unite_chunk(device: Device, chunk: Chunk, parent: Array) -> None:
    _unite_rows(chunk, parent, np.ones(len(chunk.indptr) - 1, bool), 0, len(chunk.indices))


def flatten(device: Device, parent: Array) -> Array:
    root = np.empty_like(parent)
    _flatten(cores.threads_for(len(parent)), parent, root)
    return root


def _unite_rows(
    chunk: Chunk, parent: Array, is_chosen: Array, first_edge: int, end_edge: int
) -> None:
    """Unite along the edges first_edge:end_edge of each chosen row."""
    marks = np.arange(0, len(chunk.indices), EDGES_PER_CALL).astype(chunk.indptr.dtype)
    threads = cores.threads_for(len(is_chosen) + len(chunk.indices))
    for first, end in pairwise([*chunk.indptr.searchsorted(marks).tolist(), len(is_chosen)]):
        part = Chunk(chunk.first_row + first, chunk.indptr[first : end + 1], chunk.indices)
        _unite(threads, part, parent, is_chosen[first:end], first_edge, end_edge)


@parallel
def _unite(
    thread: Thread, chunk: Chunk, parent: Array, is_chosen: Array, first_edge: int, end_edge: int
) -> None:
    first_row, end_row = rows_of_thread(chunk.indptr, thread)
    for row in range(first_row, end_row):
        start = chunk.indptr[row] + first_edge
        end = min(chunk.indptr[row + 1] + 0, chunk.indptr[row] + end_edge)
        if is_chosen[row] and start < end:
            root = parent[u32(chunk.first_row + row)]
            for edge in range(np.uint64(start), np.uint64(end)):
                head_parent = parent[chunk.indices[edge]]
                if head_parent != root:
                    root = unite(parent, root, head_parent)


@parallel
def _flatten(thread: Thread, parent: Array, root: Array) -> None:
    """Not in place, where another thread's `find` could put a stale parent over a root."""
    for vertex in own_range(thread, len(parent)):
        root[vertex] = find(parent, u32(vertex))
