"""Union-find over one chunk of rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def unite_chunk(device: Device, chunk: Chunk, parent: Array) -> None:
    """Join the sets of the ends of each edge."""
    _unite(chunk, parent)


def flatten(device: Device, parent: Array) -> Array:
    """The lowest vertex in each vertex's set."""
    return _flattened(parent)


@serial
def _unite(chunk: Chunk, parent: Array) -> None:
    for row in range(len(chunk.indptr) - 1):
        one = find(parent, np.uint32(chunk.first_row + row))
        for entry in range(chunk.indptr[row], chunk.indptr[row + 1]):
            other = find(parent, chunk.indices[entry])
            parent[max(one, other)] = one = min(one, other)


@serial
def _flattened(parent: Array) -> Array:
    root = parent.copy()
    for vertex in range(len(root)):
        root[vertex] = root[root[vertex]]
    return root
