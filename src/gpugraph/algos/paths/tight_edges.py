"""The steps from distances to predecessors, on all of a graph's edges or on a chunk of them.

An edge is tight if it lies on a shortest path. Edges that add nothing to a distance can make tight
cycles. So `predecessors` searches the tight edges breadth-first, and each vertex takes the lowest
tail among the edges that are tight in that search too.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


def are_tight(
    device: Device, distances: Array, tails: Array, heads: Array, weights: Array | None
) -> Array:
    """Whether each edge lies on a shortest path. Without `weights`, `distances` is as `bfs`'s."""
    if weights is None:
        tail_depths = distances[tails]
        return (tail_depths >= 0) & (tail_depths + 1 == distances[heads])
    return path_kernels(device).are_tight(device, distances, tails, heads, weights)


def lowest_tails(xp: Any, n: int, tails: Array, heads: Array) -> Array:
    """For each of `n` vertices, the lowest tail of these edges into it, or -1, as int32."""
    lowest = xp.full(n, NOBODY, np.uint32)  # the largest number, and -1 once read as signed
    xp.minimum.at(lowest, heads, tails.view(np.uint32))
    return lowest.view(np.int32)
