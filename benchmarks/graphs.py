"""The benchmark graphs, identical bit for bit whether built with NumPy or CuPy.

A name is a family and log2 of the vertex count: ``kron22``, ``road18``.
Every graph is undirected and simple, with sorted rows and whole-number weights in 1..255.
"""

from __future__ import annotations

import re
from types import ModuleType
from typing import Any

import numpy as np
import scipy.sparse as sp

Array = Any


def _hash(xp: ModuleType, keys: Array, stream: int) -> Array:
    """SplitMix64 of each key; integer-only, so every device agrees."""
    u = xp.uint64
    z = keys.astype(u) + u(((stream + 1) * 0x9E3779B97F4A7C15) % 2**64)
    z = (z ^ (z >> u(30))) * u(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u(27))) * u(0x94D049BB133111EB)
    return z ^ (z >> u(31))


def _below(xp: ModuleType, bound: int | Array, count: int, stream: int) -> Array:
    return (_hash(xp, xp.arange(count), stream) >> xp.uint64(1)).astype(xp.int64) % bound


def _shuffle(xp: ModuleType, n: int, stream: int) -> Array:
    return xp.argsort(_hash(xp, xp.arange(n), stream))


def kron(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """Graph500 Kronecker: extreme hubs, tiny diameter, many isolated vertices."""
    count = 16 << scale
    src, dst = xp.zeros(count, xp.int64), xp.zeros(count, xp.int64)
    for bit in range(scale):
        pick = _below(xp, 100, count, seed + bit)
        src = 2 * src + (pick >= 76)
        dst = 2 * dst + (((pick >= 57) & (pick < 76)) | (pick >= 95))
    ids = _shuffle(xp, 1 << scale, seed + 99)
    return ids[src], ids[dst]


def road(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """A street grid with 30% of its streets missing: degree under 3, huge diameter."""
    n, side = 1 << scale, 1 << (scale // 2)
    v = xp.arange(n)
    east = v[(v % side < side - 1) & (_below(xp, 100, n, seed) < 70)]
    south = v[(v + side < n) & (_below(xp, 100, n, seed + 1) < 70)]
    return xp.concatenate([east, south]), xp.concatenate([east + 1, south + side])


def geo(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """Jittered points joined within a radius: degree about 13, many triangles, large diameter."""
    n, side = 1 << scale, 1 << (scale // 2)
    v = xp.arange(n)
    x = v % side * 1000 + _below(xp, 1000, n, seed)
    y = v // side * 1000 + _below(xp, 1000, n, seed + 1)
    src, dst = [], []
    for step in (dy * side + dx for dy in range(4) for dx in range(-3, 4) if (dy, dx) > (0, 0)):
        u = v[: n - step]
        u = u[(x[u] - x[u + step]) ** 2 + (y[u] - y[u + step]) ** 2 < 2100**2]
        src.append(u)
        dst.append(u + step)
    return xp.concatenate(src), xp.concatenate(dst)


def social(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """Planted communities of 16 to 1,024 members, with a fifth of the edges drawn toward hubs."""
    n, count = 1 << scale, 12 << scale
    src = _below(xp, n, count, seed)
    size = 16 << (_hash(xp, src >> 10, seed + 1) % xp.uint64(7)).astype(xp.int64)
    inside = (src // size * size + _below(xp, size, count, seed + 2)) % n
    rank = _below(xp, n, count, seed + 3)
    hub = _shuffle(xp, n, seed + 4)[rank * rank // n * rank // n]
    dst = xp.where(_below(xp, 5, count, seed + 5) == 0, hub, inside)
    ids = _shuffle(xp, n, seed + 99)
    return ids[src], ids[dst]


def ring(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """Watts-Strogatz small world: degree 10, a tenth of the edges rewired."""
    n, count = 1 << scale, 5 << scale
    edge = xp.arange(count)
    src = edge // 5
    rewired = _below(xp, 10, count, seed) == 0
    return src, xp.where(rewired, _below(xp, n, count, seed + 1), (src + edge % 5 + 1) % n)


def web(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """The arcs of `kron` as they are drawn: one giant strong component, and many lone vertices."""
    return kron(xp, scale, seed)


def oneway(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """`road`, with 15% of its streets closed in each direction: many small strong components."""
    src, dst = road(xp, scale, seed)
    draw = _below(xp, 100, len(src), seed + 2)
    tails, heads = xp.concatenate([src, dst]), xp.concatenate([dst, src])
    is_open = xp.concatenate([draw >= 15, draw < 85])
    return tails[is_open], heads[is_open]


def follows(xp: ModuleType, scale: int, seed: int) -> tuple[Array, Array]:
    """The arcs of `social`, as they were drawn."""
    return social(xp, scale, seed)


DIRECTED = {family.__name__: family for family in (web, oneway, follows)}
FAMILIES = {family.__name__: family for family in (kron, road, geo, social, ring)} | DIRECTED


def build(name: str, xp: ModuleType = np, seed: int = 0) -> sp.csr_array:
    """The named graph on the host. Pass ``xp=cupy`` to build it on the GPU in about a second."""
    match = re.fullmatch(r"([a-z]+)(\d+)", name)
    if not match or match[1] not in FAMILIES:
        raise ValueError(f"{name!r} is not one of {sorted(FAMILIES)} followed by a scale")
    n = 1 << int(match[2])
    src, dst = FAMILIES[match[1]](xp, int(match[2]), 1000 * seed)
    keep = src != dst
    src, dst = src[keep], dst[keep]
    arcs = src * n + dst
    arcs = xp.sort(arcs if match[1] in DIRECTED else xp.concatenate([arcs, dst * n + src]))
    arcs = arcs[xp.diff(arcs, prepend=-1) != 0]  # NumPy's `unique` takes a hundred times as long
    src, dst = arcs // n, arcs % n
    weights = _hash(xp, xp.minimum(src, dst) * n + xp.maximum(src, dst), 777) % xp.uint64(255) + 1
    return _matrix(xp, n, arcs, weights.astype(xp.float32))


def shuffled(graph: sp.csr_array, xp: ModuleType = np) -> sp.csr_array:
    """The same graph with its vertices in a random order."""
    ids, (tails, heads, weights) = _shuffle(xp, graph.shape[0], 888), _entries(graph, xp)
    keys = ids[tails] * graph.shape[0] + ids[heads]
    order = xp.argsort(keys)
    return _matrix(xp, graph.shape[0], keys[order], weights[order])


def one_way(graph: sp.csr_array, xp: ModuleType = np) -> sp.csr_array:
    """Without a fifth of its entries, so that about a third of its edges lead one way."""
    tails, heads, weights = _entries(graph, xp)
    keep = _below(xp, 5, graph.nnz, 999) > 0
    return _matrix(xp, graph.shape[0], (tails * graph.shape[0] + heads)[keep], weights[keep])


def _entries(graph: sp.csr_array, xp: ModuleType) -> tuple[Array, Array, Array]:
    tails = xp.searchsorted(xp.asarray(graph.indptr), xp.arange(graph.nnz), side="right") - 1
    return tails, xp.asarray(graph.indices), xp.asarray(graph.data)


def _matrix(xp: ModuleType, n: int, keys: Array, weights: Array) -> sp.csr_array:
    """From sorted keys, each a tail times n plus a head."""
    indptr = xp.searchsorted(keys, xp.arange(n + 1) * n)
    arrays = weights, (keys % n).astype(xp.int32), indptr.astype(xp.int32)
    return sp.csr_array(tuple(map(getattr(xp, "asnumpy", np.asarray), arrays)), shape=(n, n))


def sources(graph: sp.csr_array, count: int) -> np.ndarray:
    """``count`` distinct vertices that have an edge, in ascending order."""
    order = _shuffle(np, graph.shape[0], 555)
    return np.sort(order[np.diff(graph.indptr)[order] > 0][:count]).astype(np.int32)


def with_path(graph: sp.csr_array, length: int, closed: bool = False) -> sp.csr_array:
    """Attach a path to the largest hub, by both ends if ``closed``: hubbed and deep at once."""
    n, hub = graph.shape[0], np.diff(graph.indptr).argmax()
    path = np.concatenate([[hub], n + np.arange(length), [hub] * closed]).astype(np.int32)
    steps = np.ones(len(path) - 1, np.float32)
    added = sp.csr_array((steps, (path[:-1], path[1:])), shape=(n + length, n + length))
    return (
        sp.block_diag([graph, sp.csr_array((length, length))], "csr", np.float32) + added + added.T
    )


def root(graph: sp.csr_array) -> int:
    """The source of single-source runs: the middle one of the vertices of highest degree."""
    degree = np.diff(graph.indptr)
    highest = np.flatnonzero(degree == degree.max())
    return int(highest[len(highest) // 2])
