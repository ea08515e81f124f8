"""Connected components by union-find, with a thread per edge (after ECL-CC)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu


def roots(gpu: Gpu, tails: Array, heads: Array, n: int) -> Array:
    """The lowest vertex in each vertex's component. Every edge must be listed both ways."""
    parent, root = gpu.xp.arange(n, dtype=np.int32), gpu.xp.empty(n, np.int32)
    gpu.sweep(_unite, len(tails), tails, heads, parent)
    gpu.sweep(_flatten, n, parent, root)
    return root


@device_function
def _find(parent: Array, vertex: Any) -> Any:
    """Parents only ever fall, so a stale one still leads into the right set."""
    above = parent[vertex]
    while above != vertex:
        higher = parent[above]
        if higher != above:
            parent[vertex] = higher
        vertex, above = above, higher
    return vertex


@kernel()
def _unite(tails: Array, heads: Array, parent: Array) -> None:
    edge = cuda.grid(1)
    if edge >= len(tails) or tails[edge] <= heads[edge]:
        return
    one, other = _find(parent, tails[edge]), _find(parent, heads[edge])
    while one != other:
        high, one = max(one, other), min(one, other)
        other = cuda.atomic.cas(parent, high, high, one)
        if other == high:
            return


@kernel()
def _flatten(parent: Array, root: Array) -> None:
    vertex = cuda.grid(1)
    if vertex < len(parent):
        root[vertex] = _find(parent, vertex)
