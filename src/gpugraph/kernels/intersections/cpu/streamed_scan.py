"""Listing the similar edges of a streamed graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.compiled import similarity
from gpugraph.kernels.intersections.types import EDGE_WORDS, Thresholds
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def list_similar(
    device: Device,
    chunk: Chunk,
    counts: Array,
    entries: slice,
    degree: Array,
    thresholds: Thresholds,
    members: Array,
    edges: Array,
) -> int:
    first, end = entries.start, entries.stop
    return _list_similar(chunk, counts, first, end, degree, thresholds.scaled_eps, members, edges)


@serial
def _list_similar(
    chunk: Chunk,
    counts: Array,
    first: Integer,
    end: int,
    degree: Array,
    scaled_eps: int,
    members: Array,
    edges: Array,
) -> int:
    row = np.searchsorted(chunk.indptr, first, side="right") - 1
    at = 0
    for entry in range(first, end):
        while chunk.indptr[row + 1] <= entry:
            row += 1
        high, low = chunk.first_row + row, chunk.indices[entry]
        if low < high and similarity.is_similar(degree, high, low, counts[entry], scaled_eps):
            edges[at], edges[at + 1], edges[at + 2] = high, low, counts[entry]
            at += EDGE_WORDS
            members[high] += 1
            members[low] += 1
    return at // EDGE_WORDS
