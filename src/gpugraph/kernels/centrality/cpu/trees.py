"""Peeling leaves until none is left. A leaf's parent is the XOR of its remaining neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.centrality.types import NO_PARENT
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def peel(device: Device, tails: Array, heads: Array, pinned: Array) -> Array:
    parent = np.full(len(pinned), NO_PARENT, np.int32)
    degree = pinned.astype(np.int64) * 2  # so that a pinned vertex never becomes a leaf
    _peel(tails, heads, degree, np.zeros_like(parent), parent)
    return parent


@serial
def _peel(tails: Array, heads: Array, degree: Array, neighbours_xor: Array, parent: Array) -> None:
    for edge in range(len(tails)):
        if tails[edge] != heads[edge]:
            degree[tails[edge]] += 1
            neighbours_xor[tails[edge]] ^= heads[edge]
    for start in range(len(parent)):
        leaf = start
        while degree[leaf] == 1:
            above = parent[leaf] = neighbours_xor[leaf]
            degree[leaf] = 0
            degree[above] -= 1
            neighbours_xor[above] ^= leaf
            leaf = above
