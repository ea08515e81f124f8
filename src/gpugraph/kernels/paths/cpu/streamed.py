"""Paths and components, for one band of rows at a time."""

from typing import Any

import numpy as np

from gpugraph.kernels.components.cpu.afforest import find
from gpugraph.kernels.mirrors.cpu.sync import set_bit
from gpugraph.kernels.primitives.types import Band, Spread
from gpugraph.runtime.device import Array, Device
from gpugraph.runtime.jit.cpu import inline, serial

EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C
ROW_BYTES = 16  # of scratch, in `relax`


def relax(device: Device, band: Band, weights: Array | None, spread: Spread, steps: int) -> None:
    """Relax the edges of the band's pending rows, and repeat up to `steps` times in all."""
    _relax(band, weights, spread, steps)


def unite(device: Device, band: Band, parent: Array) -> None:
    """Join the sets of the ends of each edge."""
    _unite(band, parent)


def flatten(device: Device, parent: Array) -> Array:
    """The lowest vertex in each vertex's set."""
    return _flattened(parent)


@serial
def _relax(band: Band, weights: Array | None, spread: Spread, steps: int) -> None:
    (distance, pending, changed), end = spread, band.first + len(band.start) - 1
    due, count, done = np.empty(end - band.first, np.int64), 0, 0
    for word in range(band.first >> 5, (end + 31) >> 5):
        if pending[word]:
            for vertex in range(max(32 * word, band.first), min(32 * word + 32, end)):
                if _has_bit(pending, vertex):
                    due[count], count = vertex, count + 1
    for _ in range(steps):
        if not count or done > EDGES_PER_CALL:
            return
        level, count = due[:count].copy(), 0
        reached = distance[level]
        for vertex in level:
            pending[vertex >> 5] ^= np.uint32(1 << (vertex & 31))
        for at, vertex in enumerate(level):
            for entry in range(
                band.start[vertex - band.first], band.start[vertex - band.first + 1]
            ):
                head, offer = np.int64(band.neighbour[entry]), _further(reached[at], weights, entry)
                done += 1
                if offer < distance[head]:
                    if band.first <= head < end and not _has_bit(pending, head):
                        due[count], count = head, count + 1
                    distance[head] = offer
                    set_bit(pending, head)
                    set_bit(changed, head)


@inline
def _has_bit(bits: Array, at: int) -> bool:
    return bits[at >> 5] >> (at & 31) & 1 != 0


@inline
def _further(distance: Any, weights: Array | None, entry: Any) -> Any:
    if weights is None:
        return np.uint32(distance + 1)
    return distance + weights[entry]


@serial
def _unite(band: Band, parent: Array) -> None:
    for row in range(len(band.start) - 1):
        one = find(parent, np.uint32(band.first + row))
        for entry in range(band.start[row], band.start[row + 1]):
            other = find(parent, band.neighbour[entry])
            parent[max(one, other)] = one = min(one, other)


@serial
def _flattened(parent: Array) -> Array:
    root = parent.copy()
    for vertex in range(len(root)):
        root[vertex] = root[root[vertex]]
    return root
