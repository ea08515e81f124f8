"""A NetworkX graph, and the `Graph`s that have been made from it."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gpugraph import Graph
from gpugraph.graph.convert.networkx import arcs_of, attributes_of


class Declined(NotImplementedError):
    """A call is left to NetworkX on purpose, and why. Any other error must reach the user."""


class Weighted(NamedTuple):
    """A `Graph` made with one choice of weights."""

    graph: Graph
    weights: np.ndarray | None  # of each arc, as NetworkX holds them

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

    @property
    def has_finite_sums(self) -> bool:
        """Whether no path can be infinitely long. Searches ignore loops and longer parallels."""
        limit = sys.float_info.max / 2 / max(self.graph.n_vertices, 1)
        if self.weights is None or float(self.weights.max(initial=0)) <= limit:
            return True
        edges = self.graph.to_scipy().tocoo()
        return edges.data[edges.row != edges.col].max(initial=0) <= limit

    def require_nonnegative(self) -> None:
        if self.weights is not None and (self.weights < 0).any():
            raise Declined("weights must not be negative")

    def require_lengths(self) -> None:
        """NetworkX reaches a node along an infinite path, which to gpugraph is no path."""
        self.require_nonnegative()
        if not self.has_finite_sums:
            raise Declined("weights must be finite, and small enough for their sums to be")

    def require_strengths(self, at_most: float = np.inf) -> None:
        """Decline what PageRank, modularity and layouts refuse, with parallel edges added up."""
        if self.weights is None:
            return
        strengths = self.graph.to_scipy().data
        if not ((strengths >= 0) & (strengths < np.inf)).all():
            raise Declined("weights must be finite and not negative")
        if strengths.max(initial=0) > at_most:
            raise Declined(f"weights must be at most {at_most:g}")


class Converted:
    """What NetworkX holds as this back end's graph. Its nodes are the rows, in their order."""

    __networkx_backend__ = "gpugraph"

    def __init__(self, network: Any) -> None:
        self.network = network
        self._graphs: dict[Hashable, Weighted] = {}
        self._neighbors: dict[bool, sp.csr_array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as None. NetworkX caches this on its graph, which must still pickle and copy."""
        return type(None), ()

    def current(self) -> Converted:
        """This, or a new one for a view, whose cache outlives changes to the graph beneath."""
        return Converted(self.network) if is_view(self.network) else self

    @cached_property
    def nodes(self) -> list[Hashable]:
        return list(self.network)

    @cached_property
    def _node_array(self) -> np.ndarray:
        return np.fromiter(self.nodes, object, len(self.nodes))

    def nodes_at(self, rows: np.ndarray) -> list[Hashable]:
        return self._node_array[rows].tolist()

    @cached_property
    def row_of(self) -> dict[Hashable, int]:
        return {node: row for row, node in enumerate(self.nodes)}

    @cached_property
    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        return arcs_of(self.network, self.row_of)

    @property
    def has_loops(self) -> bool:
        return bool(np.equal(*self.arcs).any())

    def neighbors(self, is_reversed: bool = False) -> sp.csr_array:
        """Each row's successors, or else its predecessors, in NetworkX's order and so unsorted."""
        is_reversed = bool(is_reversed) and self.network.is_directed()
        if is_reversed not in self._neighbors:
            if is_reversed:
                tails, heads = arcs_of(nx.reverse_view(self.network), self.row_of)
            else:
                tails, heads = self.arcs
            n = len(self.nodes)
            order = np.argsort(tails, kind="stable")
            indptr = np.searchsorted(tails[order], np.arange(n + 1)).astype(heads.dtype)
            entries = np.ones(len(heads)), heads[order], indptr
            self._neighbors[is_reversed] = sp.csr_array(entries, shape=(n, n))
        return self._neighbors[is_reversed]

    def weighted(self, weight: Hashable, duplicates: str = "min") -> Weighted:
        """The graph with this attribute as its weights, and parallel edges merged by `duplicates`.

        Weights are read anew at each call, because NetworkX cannot tell when they change.
        """
        weights = None if weight is None else exact_weights(attributes_of(self.network), weight)
        is_directed = self.network.is_directed()
        duplicates = duplicates if self.network.is_multigraph() else "min"
        key = weight, duplicates
        cached = self._graphs.get(key)
        if cached is None or np.any(cached.weights != weights):
            tails, heads = self.arcs
            once = slice(None) if is_directed else tails <= heads
            graph = Graph.from_edges(
                tails[once],
                heads[once],
                None if weights is None else weights[once],
                directed=is_directed,
                duplicates=duplicates,
                ids=np.arange(len(self.nodes)),
            )
        else:
            graph = cached.graph
        self._graphs[key] = Weighted(graph, weights)
        return self._graphs[key]

    def with_lengths(self, weight: Hashable) -> Weighted:
        """The same, for a search."""
        weighted = self.weighted(weight)
        weighted.require_lengths()
        return weighted

    def rows(
        self,
        nodes: Iterable[Hashable],
        missing: str = "Node {} not found in graph",
        error: type[Exception] = nx.NodeNotFound,
    ) -> list[int]:
        """The rows of these nodes. For one that is not there, NetworkX raises `error(missing)`."""
        nodes = list(nodes)
        for node in nodes:
            if node not in self.network:
                raise error(missing.format(node))
        return [self.row_of[node] for node in nodes]

    def by_node(self, values: np.ndarray, nodes: Any = None) -> Any:
        """All the values, or as NetworkX takes `nodes`: one node's, or a dict of several."""
        if nodes is None:
            return dict(zip(self.nodes, values.tolist(), strict=True))
        if nodes in self.network:
            return values.item(self.row_of[nodes])
        return {node: values.item(self.row_of[node]) for node in self.network.nbunch_iter(nodes)}

    def groups(self, labels: np.ndarray) -> list[set[Hashable]]:
        """The set of nodes with each label."""
        groups: list[set[Hashable]] = [set() for _ in range(labels.max(initial=-1) + 1)]
        for node, label in zip(self.nodes, labels.tolist(), strict=True):
            groups[label].add(node)
        return groups


def is_view(network: Any) -> bool:
    return hasattr(network, "_graph")


def exact_weights(attributes: Iterable[Mapping[Hashable, Any]], weight: Hashable) -> np.ndarray:
    """Each edge's value of the attribute, or 1 where it has none."""
    values = [data.get(weight, 1) for data in attributes]
    kinds = set(map(type, values))
    if all(issubclass(kind, numbers.Integral | float | np.floating) for kind in kinds):
        weights = np.array(values, None if kinds else int)
        if weights.dtype.kind == "f" and not np.isnan(weights).any():
            return weights.astype(np.float64, copy=False)
        if weights.dtype.kind in "biu" and np.abs(weights, dtype=float).sum() < 2**53:
            return weights
    raise Declined(f"the weights {weight!r} cannot all be held exactly as floats")
