"""Gathering scattered rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.communities.types import Stored
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def fetch_rows(
    device: Device,
    stored: Stored,
    vertices: Array,
    before: Array,
    entries: int,
    parent: Array,
    start: Array,
) -> tuple[Array, Array, Array]:
    """`before` from 0, and the rows' neighbours and weights. See `Fetcher.fetch`."""
    offsets, neighbour = (before - before[0]).astype(np.int32), np.empty(entries, np.uint32)
    weight = np.empty(entries if len(stored.weight) else 0, stored.weight.dtype)
    start[vertices], start[1:][vertices] = offsets[:-1], offsets[1:]
    _fetch(stored, vertices, offsets, parent, neighbour, weight)
    return offsets, neighbour, weight


@serial
def _fetch(
    stored: Stored, vertices: Array, offsets: Array, parent: Array, neighbour: Array, weight: Array
) -> None:
    for row, vertex in enumerate(vertices):
        shift = stored.indptr[vertex] - stored.base - offsets[row] if len(stored.indptr) else 0
        for at in range(offsets[row], offsets[row + 1]):
            head = stored.indices[at + shift]
            neighbour[at] = vertex if len(parent) and parent[head] != parent[vertex] else head
            if len(weight):
                weight[at] = stored.weight[at + shift]
