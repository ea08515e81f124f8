"""SCAN's steps for a graph in parts: listing the similar edges, and joining clusters along them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.intersections.cpu.scan import rules
from gpugraph.kernels.intersections.types import Clustering
from gpugraph.kernels.primitives.cpu.union_find import find
from gpugraph.kernels.primitives.types import Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def list_similar(
    device: Device,
    chunk: Chunk,
    counts: Array,
    run: slice,
    rule: tuple[Array, int, int],
    members: Array,
    listed: Array,
) -> int:
    """List the similar entries in `run` that lie below the diagonal, and return how many."""
    return _list_similar(chunk, counts, run.start, run.stop, *rule[:2], members, listed)


def join(device: Device, edges: Array, state: Clustering) -> None:
    _join(edges, state)


@serial
def _list_similar(
    chunk: Chunk,
    counts: Array,
    first: Integer,
    end: int,
    degree: Array,
    eps: int,
    members: Array,
    listed: Array,
) -> int:
    row, at = np.searchsorted(chunk.indptr, first, side="right") - 1, 0
    for entry in range(first, end):
        while chunk.indptr[row + 1] <= entry:
            row += 1
        high, low = chunk.first_row + row, chunk.indices[entry]
        if low < high and rules.is_similar(degree, high, low, counts[entry], eps):
            listed[at], listed[at + 1], listed[at + 2], at = high, low, counts[entry], at + 3
            members[high] += 1
            members[low] += 1
    return at // 3


@serial
def _join(edges: Array, state: Clustering) -> None:
    cores = state.cores
    for at in range(0, len(edges), 3):
        u, v = edges[at], edges[at + 1]
        if cores[u] and cores[v]:
            u, v = find(state.parent, u), find(state.parent, v)
            state.parent[max(u, v)] = min(u, v)
        elif cores[u] or cores[v]:
            core, border = (u, v) if cores[u] else (v, u)
            claim = rules.claim_of(core, edges[at + 2])
            if rules.is_closer(state, claim, state.claim[border]):
                state.claim[border] = claim
