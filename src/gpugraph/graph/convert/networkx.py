"""The edges of a NetworkX graph."""

from __future__ import annotations

import math
import numbers
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.ids import as_ids


def arcs_of(network: Any, row_of: dict[Hashable, int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each arc's tail and head, in the order of `adjacency()`.

    Each parallel edge is there, and an undirected edge is there from both ends.
    """
    nodes, neighbors = zip(*network.adjacency(), strict=True) if row_of else ((), ())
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


def listing_of(network: Any, weight: Any, description: str = "a NetworkX graph") -> Listing:
    """The graph's edges. `weight` is an attribute, True for "weight" if it is there, or None."""
    if not hasattr(network, "adjacency"):
        raise TypeError(f"G must be a NetworkX graph, not {type(network)}")
    ids = as_ids(list(network), "G's nodes")
    tails, heads = arcs_of(network, {node: row for row, node in enumerate(network)})
    name = "weight" if weight is True else weight
    weights = None
    if name is not None and any(name in data for data in attributes_of(network)):
        absent = network.graph.get("edge_default", {}).get(name, 1)  # GraphML's
        values = [data.get(name, absent) for data in attributes_of(network)]
        weights = _as_weights(values, ids, tails, heads)
        description += f" with weights from {name!r}"
    elif weight is not True and name is not None and len(tails):
        present = sorted({*map(repr, chain.from_iterable(attributes_of(network)))})
        raise ValueError(
            f"weight={weight!r} is not among the edges' attributes, which are "
            f"{', '.join(present) or 'none'}; name one, or pass weight=None"
        )
    kind: Kind = "directed" if network.is_directed() else "mirrored"
    return Listing(description, kind, ids, tails, heads, weights)


def _edge_data(network: Any) -> Iterator[Any]:
    """For each pair of neighbours, the edge's attributes; in a multigraph, those by key."""
    return chain.from_iterable(neighbors.values() for _, neighbors in network.adjacency())


def _as_weights(values: list[Any], ids: np.ndarray, *ends: np.ndarray) -> np.ndarray:
    """The values as floats. The error for one that is no number names its edge."""
    are_real = all(issubclass(kind, numbers.Real | np.bool_) for kind in set(map(type, values)))
    with suppress(OverflowError):
        if are_real and not np.isnan(weights := np.array(values, float)).any():
            return weights
    for at, value in enumerate(values):
        try:
            values[at] = float(value)
        except (TypeError, ValueError, OverflowError):
            values[at] = np.nan
        if math.isnan(values[at]):
            edge = tuple(ids.item(rows[at]) for rows in ends)
            raise ValueError(
                f"edge {edge} has the weight {value!r}, not a number that fits a float"
            )
    return np.array(values)
