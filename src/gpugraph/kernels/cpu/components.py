"""Connected components by union-find."""

import numpy as np

from gpugraph.device import Array, Device
from gpugraph.kernels.cpu.jit import serial


def roots(device: Device, tails: Array, heads: Array, n: int) -> Array:
    """The lowest vertex in each vertex's component. Every edge must be listed both ways."""
    parent = np.arange(n, dtype=np.int32)
    _unite(tails, heads, parent)
    return parent


@serial
def _find(parent: Array, vertex: int) -> int:
    while parent[vertex] != vertex:
        parent[vertex] = parent[parent[vertex]]
        vertex = parent[vertex]
    return vertex


@serial
def _unite(tails: Array, heads: Array, parent: Array) -> None:
    for edge in range(len(tails)):
        if tails[edge] > heads[edge]:
            one, other = _find(parent, tails[edge]), _find(parent, heads[edge])
            parent[max(one, other)] = min(one, other)
    for vertex in range(len(parent)):
        parent[vertex] = parent[parent[vertex]]
