"""Shortest paths, for one chunk of rows at a time: Bellman-Ford, with a queue of pending rows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.paths.types import RelaxChunk, StreamedSearch, WeightSummary
from gpugraph.kernels.primitives.cpu.bitset import has_bit, set_bit
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

EDGES_PER_CALL = 1 << 24  # between looks at Ctrl-C


def prepare_chunks(
    device: Device, state: StreamedSearch, max_rows: int, summary: WeightSummary | None
) -> RelaxChunk:
    def relax(chunk: Chunk, weights: Array | None, by_level: bool) -> None:
        _relax(chunk, weights, state, 1 if by_level else EDGES_PER_CALL)

    return relax


@serial
def _relax(chunk: Chunk, weights: Array | None, search: StreamedSearch, max_passes: int) -> None:
    distance, pending, changed = search
    first, end = chunk.first_row, chunk.first_row + len(chunk.indptr) - 1
    queue = np.empty(end - first, np.int64)
    n_queued = 0
    edges_done = 0
    for word in range(first >> 5, (end + 31) >> 5):
        if pending[word]:
            for vertex in range(max(32 * word, first), min(32 * word + 32, end)):
                if has_bit(pending, vertex):
                    queue[n_queued] = vertex
                    n_queued += 1

    for _ in range(max_passes):
        if not n_queued or edges_done > EDGES_PER_CALL:
            return
        frontier = queue[:n_queued].copy()
        n_queued = 0
        frontier_distance = distance[frontier]
        for vertex in frontier:
            pending[vertex >> 5] ^= np.uint32(1 << (vertex & 31))  # clears the bit
        for place, vertex in enumerate(frontier):
            for entry in range(chunk.indptr[vertex - first], chunk.indptr[vertex - first + 1]):
                head = np.int64(chunk.indices[entry])
                if weights is None:
                    offer = np.uint32(frontier_distance[place] + 1)
                else:
                    offer = frontier_distance[place] + weights[entry]
                edges_done += 1
                if offer < distance[head]:
                    if first <= head < end and not has_bit(pending, head):
                        queue[n_queued] = head
                        n_queued += 1
                    distance[head] = offer
                    set_bit(pending, head)
                    set_bit(changed, head)
