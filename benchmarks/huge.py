"""A graph of over 2³¹ stored edges, and its answers in plain CuPy. It needs 80 GB on each side.

A vertex may be joined to those whose numbers differ by one of a fixed set of bit masks. Most masks
stay within a planted community of 256, and none leaves a quarter of the graph.
"""

import cupy as cp
import numpy as np
import scipy.sparse as sp

from benchmarks.graphs import _hash

COMMUNITY, OUTER_MASKS, BLOCK_ROWS = 256, 32, 1 << 19


class Huge:
    def __init__(self, scale=24):
        self.n = n = 1 << scale
        outer = np.random.default_rng(0).choice(np.arange(COMMUNITY, n // 4), OUTER_MASKS, False)
        masks = cp.asarray(np.append(np.arange(1, COMMUNITY), outer), np.int32)
        keenness = (_hash(cp, cp.arange(n), 1) % 50).astype(np.uint64)
        self._heads, lengths = [], []
        for first in range(0, n, BLOCK_ROWS):
            tails = cp.arange(first, min(first + BLOCK_ROWS, n), dtype=np.int32)[:, None]
            heads = cp.sort(tails ^ masks)
            pair = cp.minimum(tails, heads).astype(np.int64) * n + cp.maximum(tails, heads)
            is_edge = _hash(cp, pair, 2) % 100 < keenness[tails] + keenness[heads]
            self._heads.append(heads[is_edge])
            lengths.append(is_edge.sum(1))
        self._lengths, self.degree = lengths, cp.concatenate(lengths)

    def matrix(self):
        indptr = np.append(0, cp.cumsum(self.degree).get())
        indices = np.empty(indptr[-1], np.int64)
        for block, heads in enumerate(self._heads):
            indices[indptr[block * BLOCK_ROWS] :][: len(heads)] = heads.get()
        return sp.csr_array((np.ones(len(indices), bool), indices, indptr), (self.n, self.n))

    def edges(self):
        for block, (heads, lengths) in enumerate(zip(self._heads, self._lengths, strict=True)):
            rows = cp.searchsorted(cp.cumsum(lengths), cp.arange(len(heads)), side="right")
            yield rows + block * BLOCK_ROWS, heads

    def lowest(self, values, step):
        """Until no vertex has a neighbour whose value plus `step` is below its own."""
        before = None
        while before is None or (before != values).any():
            before = values.copy()
            for tails, heads in self.edges():
                cp.minimum.at(values, heads, values[tails] + step)
        return values

    def depths(self, source):
        depths = self.lowest(cp.where(cp.arange(self.n) == source, 0, self.n).astype(np.int32), 1)
        return cp.where(depths < self.n, depths, -1).get()

    def components(self):
        roots = self.lowest(cp.arange(self.n, dtype=np.int32), 0)
        return cp.unique(roots, return_inverse=True)[1].get()

    def pagerank(self, iterations, alpha=0.85):
        ranks = cp.full(self.n, 1 / self.n)
        for _ in range(iterations):
            shares = alpha * ranks / cp.maximum(self.degree, 1)
            ranks = cp.full(self.n, (1 - alpha + alpha * ranks[self.degree == 0].sum()) / self.n)
            for tails, heads in self.edges():
                cp.add.at(ranks, heads, shares[tails])
        return ranks.get()

    def modularity(self, labels):
        labels, total = cp.asarray(labels), int(self.degree.sum())
        inside = sum(int((labels[tails] == labels[heads]).sum()) for tails, heads in self.edges())
        return inside / total - float(((cp.bincount(labels, self.degree) / total) ** 2).sum())
