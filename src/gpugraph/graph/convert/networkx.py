"""The edges of a NetworkX graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from gpugraph.graph.convert import attributes
from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.ids import as_ids


def arcs_of(network: Any, row_of: dict[Hashable, int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each arc's tail and head, in the order of `adjacency()`.

    Each parallel edge is there, and an undirected edge is there from both ends.
    """
    nodes, neighbors = zip(*network.adjacency(), strict=True) if row_of else ((), ())
    if network.is_multigraph():  # in a view of some edges, a row's length counts hidden neighbours
        neighbors = tuple(list(iter(row)) for row in neighbors)
    tails = np.repeat(np.fromiter(map(row_of.get, nodes), np.int32), list(map(len, neighbors)))
    heads = np.fromiter(map(row_of.get, chain.from_iterable(neighbors)), np.int32, len(tails))
    if not network.is_multigraph():
        return tails, heads
    counts = np.fromiter(map(len, _edge_data(network)), int, len(tails))
    return np.repeat(tails, counts), np.repeat(heads, counts)


def attributes_of(network: Any) -> Iterator[dict[Hashable, Any]]:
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
    if name in defaults or any(name in data for data in attributes_of(network)):
        absent = defaults.get(name, 1)
        values = [data.get(name, absent) for data in attributes_of(network)]
        return attributes.with_weights(listing, name, values)
    return attributes.without_weights(listing, weight, attributes.examples(attributes_of(network)))


def _edge_data(network: Any) -> Iterator[Any]:
    """For each pair of neighbours, the edge's attributes; in a multigraph, those by key."""
    return chain.from_iterable(neighbors.values() for _, neighbors in network.adjacency())
