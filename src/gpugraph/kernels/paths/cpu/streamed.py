"""Shortest paths, for one chunk of rows at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph.kernels.paths.types import Spread
from gpugraph.kernels.primitives.cpu.bitset import set_bit
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def relax_chunk(
    device: Device, chunk: Chunk, weights: Array | None, spread: Spread, steps: int
) -> None:
    """Relax the edges of the chunk's pending rows, and repeat up to `steps` times in all."""
    _relax(chunk, weights, spread, steps)


@serial
def _relax(chunk: Chunk, weights: Array | None, spread: Spread, steps: int) -> None:
    (distance, pending, changed), end = spread, chunk.first_row + len(chunk.indptr) - 1
    due, count, done = np.empty(end - chunk.first_row, np.int64), 0, 0
    for word in range(chunk.first_row >> 5, (end + 31) >> 5):
        if pending[word]:
            for vertex in range(max(32 * word, chunk.first_row), min(32 * word + 32, end)):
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
                chunk.indptr[vertex - chunk.first_row], chunk.indptr[vertex - chunk.first_row + 1]
            ):
                head, offer = np.int64(chunk.indices[entry]), _further(reached[at], weights, entry)
                done += 1
                if offer < distance[head]:
                    if chunk.first_row <= head < end and not _has_bit(pending, head):
                        due[count], count = head, count + 1
                    distance[head] = offer
                    set_bit(pending, head)
                    set_bit(changed, head)


@inline
def _has_bit(bits: Array, at: Integer) -> bool:
    return bits[at >> 5] >> (at & 31) & 1 != 0


@inline
def _further(distance: Any, weights: Array | None, entry: Any) -> Any:
    if weights is None:
        return np.uint32(distance + 1)
    return distance + weights[entry]
