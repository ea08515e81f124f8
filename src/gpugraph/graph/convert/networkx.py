"""The edges of a NetworkX graph."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterator
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from gpugraph.graph.convert import attributes
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.ids import as_ids

# Reading a graph is mostly waiting for Python's objects, which are scattered over memory.
NODES_PER_BLOCK = 512  # whose neighbours stay in the cache between being listed and looked up
MAX_TABLE_SPREAD = 8  # integer nodes index a table, if it has at most this many places for each


def arcs_of(network: Any, row_of: dict[Hashable, int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each arc's tail and head, in the order of `adjacency()`.

    Each parallel edge is there, and an undirected edge is there from both ends.
    """
    rows_of = _row_finder(row_of)
    nodes = [node for node, _ in network.adjacency()]
    neighbors = [row for _, row in network.adjacency()]
    if neighbors and type(neighbors[0]) is not dict:  # a view's lengths are slow, and may be wrong
        neighbors = [list(iter(row)) for row in neighbors]
    tails = np.repeat(rows_of(nodes), np.fromiter(map(len, neighbors), int, len(nodes)))
    starts = range(0, len(nodes) + 1, NODES_PER_BLOCK)
    blocks = (neighbors[start : start + NODES_PER_BLOCK] for start in starts)
    heads = np.concatenate([rows_of(reduce(operator.iadd, block, [])) for block in blocks])
    if not network.is_multigraph():
        return tails, heads
    counts = np.fromiter(map(len, _edge_data(network)), int, len(tails))
    return np.repeat(tails, counts), np.repeat(heads, counts)


def _row_finder(row_of: dict[Hashable, int]) -> Callable[[list[Any]], np.ndarray]:
    """The quickest function from a list of nodes to their rows."""

    def from_dict(nodes: list[Any]) -> np.ndarray:
        rows = operator.itemgetter(*nodes)(row_of) if len(nodes) > 1 else map(row_of.get, nodes)
        return np.fromiter(rows, np.int32, len(nodes))

    if not row_of or not set(map(type, row_of)) <= {int, np.int64, np.int32}:
        return from_dict
    try:
        ids = np.fromiter(row_of, np.int64, len(row_of))
    except OverflowError:
        return from_dict
    if ids.min() < 0 or ids.max() >= MAX_TABLE_SPREAD * len(ids):
        return from_dict
    table = np.zeros(ids.max() + 1, np.int32)
    table[ids] = np.arange(len(ids))
    return lambda nodes: table[np.fromiter(nodes, np.int64, len(nodes))]


class EdgeData(NamedTuple):
    """The edges' dicts of attributes, in the order of their addresses.

    Reading them in that order is several times as fast as going from node to node.
    """

    dicts: list[dict[Hashable, Any]]
    edge_of_arc: np.ndarray  # for each arc of `arcs_of`, the place of its dict

    @classmethod
    def of(cls, network: Any) -> EdgeData:
        of_arcs = np.fromiter(_attributes_of(network), object)
        addresses = np.frombuffer(of_arcs.tobytes(), np.uintp)
        order = np.argsort(addresses)
        is_first = np.diff(addresses[order], prepend=np.uintp(0)) != 0
        edge_of_arc = np.empty(len(order), np.intp)
        edge_of_arc[order] = np.cumsum(is_first) - 1
        return cls(of_arcs[order[is_first]].tolist(), edge_of_arc)

    def values(self, name: Hashable) -> list[Any]:
        """Each edge's value of the attribute, or 1 where it has none."""
        return [data.get(name, 1) for data in self.dicts]


def _attributes_of(network: Any) -> Iterator[dict[Hashable, Any]]:
    """The attributes of each arc, in the order of `arcs_of`."""
    if network.is_multigraph():
        return chain.from_iterable(parallel.values() for parallel in _edge_data(network))
    return _edge_data(network)


def listing_of(network: Any, weight: Any) -> Listing:
    """The graph's edges. `weight` is an attribute, True for "weight" if it is there, or None."""
    if not hasattr(network, "adjacency"):
        raise TypeError(f"G must be a NetworkX graph, not {type(network)}")
    ids = as_ids(list(network), "G's nodes")
    tails, heads = arcs_of(network, {node: row for row, node in enumerate(network)})
    kind: Kind = "directed" if network.is_directed() else "mirrored"
    listing = Listing("a NetworkX graph", kind, ids, tails, heads, None)
    if weight is None:
        return listing
    name = "weight" if weight is True else weight
    defaults = network.graph.get("edge_default", {})  # GraphML's
    if name in defaults or any(name in data for data in _attributes_of(network)):
        absent = defaults.get(name, 1)
        values = [data.get(name, absent) for data in _attributes_of(network)]
        return attributes.with_weights(listing, name, values)
    return attributes.without_weights(listing, weight, attributes.examples(_attributes_of(network)))


def _edge_data(network: Any) -> Iterator[Any]:
    """For each pair of neighbours, the edge's attributes; in a multigraph, those by key."""
    return chain.from_iterable(neighbors.values() for _, neighbors in network.adjacency())
