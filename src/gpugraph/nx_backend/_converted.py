"""A NetworkX graph, and the `Graph`s that have been made from it."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from gpugraph import Graph
from gpugraph.algos.centrality.searches import SwallowedEdgeError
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

    def require_nonnegative(self) -> None:
        if self.weights is not None and (self.weights < 0).any():
            raise Declined("weights must not be negative")

    def require_lengths(self) -> None:
        """Decline what searches from every node refuse. They ignore loops and longer parallels."""
        self.require_nonnegative()
        if self.weights is None:
            return
        edges = self.graph.to_scipy().tocoo()
        lengths = edges.data[edges.row != edges.col]
        longest = float(lengths.max(initial=0))
        if not lengths.all() or longest == np.inf:
            raise Declined("weights must be positive and finite")
        if longest * self.graph.n_vertices > sys.float_info.max / 2:
            raise Declined("weights must be small enough for their sums to be finite")

    def require_strengths(self) -> None:
        """Decline what PageRank and modularity refuse, once parallel edges are added up."""
        if self.weights is None:
            return
        strengths = self.graph.to_scipy().data
        if not ((strengths >= 0) & (strengths < np.inf)).all():
            raise Declined("weights must be finite and not negative")


class Converted:
    """What NetworkX holds as this back end's graph. Its nodes are the rows, in their order."""

    __networkx_backend__ = "gpugraph"

    def __init__(self, network: Any) -> None:
        self.network = network
        self._graphs: dict[Hashable, Weighted] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as None. NetworkX caches this on its graph, which must still pickle and copy."""
        return type(None), ()

    def current(self) -> Converted:
        """This, or a new one for a view, whose cache outlives changes to the graph beneath."""
        return Converted(self.network) if hasattr(self.network, "_graph") else self

    @cached_property
    def nodes(self) -> list[Hashable]:
        return list(self.network)

    @cached_property
    def row_of(self) -> dict[Hashable, int]:
        return {node: row for row, node in enumerate(self.nodes)}

    @cached_property
    def arcs(self) -> tuple[np.ndarray, np.ndarray]:
        return arcs_of(self.network, self.row_of)

    @property
    def has_loops(self) -> bool:
        return bool(np.equal(*self.arcs).any())

    def weighted(
        self, weight: Hashable, duplicates: str = "min", reverse: bool = False
    ) -> Weighted:
        """The graph with this attribute as its weights, and parallel edges merged by `duplicates`.

        Weights are read anew at each call, because NetworkX cannot tell when they change.
        """
        weights = None if weight is None else exact_weights(attributes_of(self.network), weight)
        is_directed = self.network.is_directed()
        duplicates = duplicates if self.network.is_multigraph() else "min"
        key = weight, duplicates, reverse and is_directed
        cached = self._graphs.get(key)
        if cached is None or np.any(cached.weights != weights):
            tails, heads = self.arcs
            if reverse:
                tails, heads = heads, tails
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

    def call(self, function: Callable[..., Any], graph: Graph, *args: Any, **options: Any) -> Any:
        """The result of a function that searches from many nodes.

        Everything else that gpugraph refuses is declined beforehand, but only a search can find
        an edge that is lost in rounding.
        """
        try:
            return function(graph, *args, **options)
        except ValueError as error:
            if isinstance(error.__context__, SwallowedEdgeError):
                raise Declined("a weight is too small to change the length of a path") from error
            raise

    def rows(
        self, nodes: Iterable[Hashable], missing: str = "Node {} not found in graph"
    ) -> list[int]:
        """The rows of these nodes. `missing` is NetworkX's message for one that is not there."""
        nodes = list(nodes)
        for node in nodes:
            if node not in self.network:
                raise nx.NodeNotFound(missing.format(node))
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
