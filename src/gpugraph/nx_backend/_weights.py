"""One choice of a converted graph's weights, and whether gpugraph can work with them."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Hashable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from gpugraph import Graph
from gpugraph.nx_backend._offers import Declined

MERGES = {"min": np.minimum, "sum": np.add}  # of parallel edges


class Pattern(NamedTuple):
    """A graph's matrix without its weights. It has one entry for each run of parallel arcs."""

    runs: sp.csr_array  # the number of each entry's run
    run_starts: np.ndarray | None  # among the arcs; None if each run is one arc
    n_arcs: int
    is_directed: bool

    @classmethod
    def of(cls, network: Any, tails: np.ndarray, heads: np.ndarray, n: int) -> Pattern:
        n_arcs, starts = len(tails), None
        if network.is_multigraph() and n_arcs:
            starts = np.flatnonzero(np.diff(tails, prepend=-1) | np.diff(heads, prepend=-1))
            tails, heads = tails[starts], heads[starts]
        # Going from columns to rows sorts each row, in linear time.
        runs = sp.csc_array((np.arange(len(tails)), (tails, heads)), shape=(n, n)).tocsr()
        return cls(runs, starts, n_arcs, network.is_directed())


class Weighted:
    """The graph with one choice of weights."""

    def __init__(self, pattern: Pattern, weights: np.ndarray | None, duplicates: str) -> None:
        self.weights = weights  # of each arc, as NetworkX holds them
        self._pattern = pattern
        self._duplicates = duplicates

    @cached_property
    def matrix(self) -> sp.csr_array:
        """The weights as floats, with parallel edges merged."""
        runs, starts = self._pattern.runs, self._pattern.run_starts
        weights = self._floats()
        if starts is not None:
            with np.errstate(all="ignore"):  # sums that are not finite are declined later
                weights = MERGES[self._duplicates].reduceat(weights, starts)
        return sp.csr_array((weights[runs.data], runs.indices, runs.indptr), shape=runs.shape)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.matrix, directed=self._pattern.is_directed)

    @property
    def has_integer_weights(self) -> bool:
        return self.weights is None or self.weights.dtype.kind != "f"

    @property
    def metric(self) -> dict[str, Any]:
        """The argument that makes a search count these weights, or else edges."""
        return {"weighted": self.weights is not None}

    def as_lengths(self, distances: np.ndarray) -> np.ndarray:
        """Finite distances, in the type of NetworkX's sums of the weights."""
        return distances.astype(np.int64 if self.has_integer_weights else np.float64)

    def with_floats(self) -> Weighted:
        """The same weights, as floats even if NetworkX holds integers."""
        return Weighted(self._pattern, self._floats(), self._duplicates)

    def _floats(self) -> np.ndarray:
        if self.weights is None:
            return np.ones(self._pattern.n_arcs)
        return self.weights.astype(float, copy=False)

    @cached_property
    def has_finite_sums(self) -> bool:
        """Whether no path can be infinitely long. Searches ignore loops and longer parallels."""
        limit = sys.float_info.max / 2 / max(self._pattern.runs.shape[0], 1)
        if self.weights is None or float(self.weights.max(initial=0)) <= limit:
            return True
        edges = self.matrix.tocoo()
        return edges.data[edges.row != edges.col].max(initial=0) <= limit

    def require_nonnegative(self) -> None:
        if self.weights is not None and self.weights.min(initial=0) < 0:
            raise Declined("weights must not be negative")

    def require_lengths(self) -> None:
        """NetworkX reaches a node along an infinite path, which to gpugraph is no path."""
        self.require_nonnegative()
        if not self.has_finite_sums:
            raise Declined("weights must be finite, and small enough for their sums to be")

    def require_strengths(self) -> None:
        """Decline what PageRank, modularity and layouts refuse."""
        strengths = self.matrix.data
        if not ((strengths >= 0) & (strengths < np.inf)).all():
            raise Declined("weights must be finite and not negative")


def exact_weights(values: list[Any], name: Hashable) -> np.ndarray:
    """The values of the attribute `name`, as integers if they all are, and otherwise as floats."""
    kinds = set(map(type, values))
    if all(issubclass(kind, numbers.Integral | float | np.floating) for kind in kinds):
        weights = np.array(values, None if kinds else int)
        if weights.dtype.kind == "f" and not np.isnan(weights).any():
            return weights.astype(np.float64, copy=False)
        if weights.dtype.kind in "biu" and np.abs(weights, dtype=float).sum() < 2**53:
            return weights
    raise Declined(f"the weights {name!r} cannot all be held exactly as floats")
