"""Gathering scattered rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def fetch_rows(
    device: Device,
    stored: WeightedCsr,
    vertices: Array,
    offsets: Array,
    entries: int,
    parent: Array,
    indptr: Array,
) -> tuple[Array, Array, Array]:
    offsets = (offsets - offsets[0]).astype(np.int32)
    indices = np.empty(entries, np.uint32)
    weights = np.empty(entries if len(stored.weights) else 0, stored.weights.dtype)
    indptr[vertices] = offsets[:-1]
    indptr[1:][vertices] = offsets[1:]
    _fetch(stored, vertices, offsets, parent, indices, weights)
    return offsets, indices, weights


@serial
def _fetch(
    stored: WeightedCsr,
    vertices: Array,
    offsets: Array,
    parent: Array,
    indices: Array,
    weights: Array,
) -> None:
    for row, vertex in enumerate(vertices):
        shift = stored.indptr[vertex] - offsets[row] if len(stored.indptr) else 0
        for at in range(offsets[row], offsets[row + 1]):
            head = stored.indices[at + shift]
            indices[at] = vertex if len(parent) and parent[head] != parent[vertex] else head
            if len(weights):
                weights[at] = stored.weights[at + shift]
