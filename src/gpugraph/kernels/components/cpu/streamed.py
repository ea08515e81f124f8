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
    _unite(chunk, parent)


def flatten(device: Device, parent: Array) -> Array:
    return _flattened(parent)


@serial
def _unite(chunk: Chunk, parent: Array) -> None:
    for row in range(len(chunk.indptr) - 1):
        root = find(parent, np.uint32(chunk.first_row + row))
        for entry in range(chunk.indptr[row], chunk.indptr[row + 1]):
            head_root = find(parent, chunk.indices[entry])
            lower = min(root, head_root)
            parent[max(root, head_root)] = lower
            root = lower


@serial
def _flattened(parent: Array) -> Array:
    root = parent.copy()
    for vertex in range(len(root)):  # a parent is lower, so it already points at its root
        root[vertex] = root[root[vertex]]
    return root
