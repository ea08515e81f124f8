"""Peeling leaves until none is left. A leaf's parent is the XOR of its remaining neighbours."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def peel(device: Device, tails: Array, heads: Array, pinned: Array) -> Array:
    """Each peeled vertex's parent, else -1. `pinned` must mark one vertex of each tree."""
    parent = np.full(len(pinned), -1, np.int32)
    _peel(tails, heads, pinned.astype(np.int64) * 2, np.zeros_like(parent), parent)
    return parent


@serial
def _peel(tails: Array, heads: Array, degree: Array, neighbours: Array, parent: Array) -> None:
    for edge in range(len(tails)):
        if tails[edge] != heads[edge]:
            degree[tails[edge]] += 1
            neighbours[tails[edge]] ^= heads[edge]
    for start in range(len(parent)):
        leaf = start
        while degree[leaf] == 1:
            above = parent[leaf] = neighbours[leaf]
            degree[leaf] = 0
            degree[above] -= 1
            neighbours[above] ^= leaf
            leaf = above
