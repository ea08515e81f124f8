"""A NetworkX graph as arrays, which are kept on the graph until it changes."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

from gpugraph import Graph
from gpugraph.graph.convert.networkx import EdgeData, arcs_of
from gpugraph.nx_backend._weights import Pattern, Weighted, exact_weights

VIEW_SAMPLING_STEP = 20  # counting all of a view's arcs takes as long as searching it


class Attribute(NamedTuple):
    """An edge attribute, as it was last read."""

    values: list[Any]  # of each edge; holding them keeps their addresses from being used again
    weights: np.ndarray  # of each arc
    lowest: float
    graphs: dict[str, Weighted]  # by the rule for parallel edges


class Converted:
    """The graph that each offered function is given. Its nodes are the rows, in their order."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self.nodes: list[Hashable] = list(network)
        self.row_of = dict(zip(self.nodes, itertools.count()))
        self.arcs = arcs_of(network, self.row_of)
        self._pattern = Pattern.of(network, *self.arcs, len(self.nodes))
        self._attributes: dict[Hashable, Attribute] = {}
        self._unweighted: dict[str, Weighted] = {}
        self._neighbors: dict[bool, sp.csr_array] = {}

        # Found now, because the searches that they help to judge may be too short to wait.
        self.max_degree = int(np.diff(self._pattern.runs.indptr).max(initial=0))
        self.component_sizes = _component_sizes(self._pattern.runs)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as None. This is kept on NetworkX's graph, which must still pickle and copy."""
        return type(None), ()

    @property
    def size(self) -> int:
        """The number of nodes and arcs, with parallel ones counted once."""
        return len(self.nodes) + self._pattern.runs.nnz

    @cached_property
    def _node_array(self) -> np.ndarray:
        return np.fromiter(self.nodes, object, len(self.nodes))

    def nodes_at(self, rows: np.ndarray) -> list[Hashable]:
        return self._node_array[rows].tolist()

    @cached_property
    def edge_arcs(self) -> np.ndarray:
        """The arc for each item of `G.edges`, which lists an edge from the end that comes first."""
        tails, heads = self.arcs
        arcs = np.arange(len(tails))
        if self.network.is_directed():
            return arcs
        place = np.zeros(len(self.nodes), int)  # a view's adjacency need not be in the nodes' order
        place[tails] = arcs
        return arcs[place[tails] <= place[heads]]

    @cached_property
    def edge_data(self) -> EdgeData:
        return EdgeData.of(self.network)

    def last_lowest(self, weight: Hashable) -> float | None:
        """For estimates: the lowest weight when a call last read them, if one has."""
        return self._attributes[weight].lowest if weight in self._attributes else None

    @property
    def has_loops(self) -> bool:
        return bool(np.equal(*self.arcs).any())

    @property
    def is_strongly_connected(self) -> bool:
        return bool(self.nodes) and self.component_sizes.item(0) == self.size

    def degrees(self, direction: str = "both") -> np.ndarray:
        """As NetworkX counts them: each parallel edge, and both ends of a loop."""
        tails, heads = self.arcs
        if not self.network.is_directed():
            heads = heads[tails == heads]
        counted = {"out": [tails], "in": [heads], "both": [tails, heads]}[direction]
        return np.bincount(np.concatenate(counted), minlength=len(self.nodes))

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

    @property
    def graph(self) -> Graph:
        """The graph without weights."""
        return self.weighted(None).graph

    def weighted(self, weight: Hashable, duplicates: str = "min") -> Weighted:
        """The graph with this attribute as its weights, and parallel edges merged by a rule."""
        if weight is None:
            weights, graphs = None, self._unweighted
        else:
            attribute = self._attribute(weight)
            weights, graphs = attribute.weights, attribute.graphs
        duplicates = duplicates if self.network.is_multigraph() else "min"
        return graphs.setdefault(duplicates, Weighted(self._pattern, weights, duplicates))

    def _attribute(self, name: Hashable) -> Attribute:
        """The attribute as it is now. NetworkX cannot tell when one changes, so we read it all."""
        values = self.edge_data.values(name)
        known = self._attributes.get(name)
        # Equal values would not do, since 1.0 in place of 1 changes the type of a result.
        if known is None or not all(map(operator.is_, values, known.values)):
            weights = exact_weights(values, name)[self.edge_data.edge_of_arc]
            known = Attribute(values, weights, weights.astype(float).min(initial=np.inf), {})
            self._attributes[name] = known
        return known

    def with_lengths(self, weight: Hashable) -> Weighted:
        """The graph for a search, which takes the shortest of parallel edges."""
        weighted = self.weighted(weight)
        weighted.require_lengths()
        return weighted

    def with_strengths(self, weight: Hashable, duplicates: str = "sum") -> Weighted:
        """The graph for ranks, communities and layouts, in which parallel edges add up."""
        weighted = self.weighted(weight, duplicates)
        weighted.require_strengths()
        return weighted

    def rows(
        self,
        nodes: Iterable[Hashable],
        missing: str = "Node {} not found in graph",
        error: type[Exception] = nx.NodeNotFound,
    ) -> list[int]:
        """The rows of these nodes. For one that is not there, NetworkX raises `error(missing)`."""
        nodes = list(nodes)
        try:
            return list(map(self.row_of.__getitem__, nodes))
        except (KeyError, TypeError):
            stranger = next(node for node in nodes if node not in self.network)
            raise error(missing.format(stranger)) from None

    def by_node(self, values: np.ndarray, nodes: Any = None) -> Any:
        """All the values, or as NetworkX takes `nodes`: one node's, or a dict of several."""
        if nodes is None:
            return dict(zip(self.nodes, values.tolist(), strict=True))
        if nodes in self.network:
            return values.item(self.row_of[nodes])
        return {node: values.item(self.row_of[node]) for node in self.network.nbunch_iter(nodes)}

    def groups(self, labels: np.ndarray) -> list[set[Hashable]]:
        """The set of nodes with each label."""
        nodes = self.nodes_at(np.argsort(labels, kind="stable"))
        bounds = [0, *np.cumsum(np.bincount(labels)).tolist()]
        return [set(nodes[start:stop]) for start, stop in itertools.pairwise(bounds)]


def _component_sizes(matrix: sp.csr_array) -> np.ndarray:
    """The nodes and arcs in each row's strong component, all of which a search from it visits."""
    _, labels = csgraph.connected_components(matrix, connection="strong")
    return np.bincount(labels, np.diff(matrix.indptr) + 1)[labels]


def converted(network: Any) -> Converted:
    """The graph's conversion, made now unless a good one was kept."""
    kept = kept_conversion(network)
    # NetworkX empties its cache after a change, so not after one that an exception cut short.
    if kept and (len(kept.nodes), kept.size) == (len(network), _counted_size(network)):
        return kept
    fresh = Converted(network)
    if nx.config.cache_converted_graphs and not is_view(network):
        notes_on(network).update(converted=fresh, size=fresh.size)
    return fresh


def kept_conversion(network: Any) -> Converted | None:
    return notes_on(network).get("converted") if nx.config.cache_converted_graphs else None


def is_view(network: Any) -> bool:
    """Whether the graph shows another, whose changes do not empty this one's cache."""
    return hasattr(network, "_graph")


def notes_on(network: Any) -> dict[str, Any]:
    """What we remember of a graph from call to call, until it changes."""
    cache = getattr(network, "__networkx_cache__", None)
    return {} if cache is None else cache.setdefault("gpugraph", {})


def size_of(network: Any) -> int:
    """The number of nodes and arcs, for estimates."""
    notes = notes_on(network)
    if "size" not in notes:
        notes["size"] = _sampled_size(network) if is_view(network) else _counted_size(network)
    return notes["size"]


def _sampled_size(view: Any) -> int:
    sample = itertools.islice(view, VIEW_SAMPLING_STEP // 2, None, VIEW_SAMPLING_STEP)
    return VIEW_SAMPLING_STEP * sum(1 + len(view._adj[node]) for node in sample)


def _counted_size(network: Any) -> int:
    return len(network._adj) + sum(map(len, network._adj.values()))
