"""The edges of a NetworkX graph."""

from __future__ import annotations

import numbers
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from gpugraph.graph.convert.listing import Kind, Listing
from gpugraph.graph.ids import as_ids


def arcs_of(network: Any, row_of: dict[Hashable, int]) -> tuple[np.ndarray, np.ndarray]:
    """In the order of `adjacency()`: parallel edges each, and undirected ones from both ends."""
    nodes, around = zip(*network.adjacency(), strict=True) if row_of else ((), ())
    tails = np.repeat(np.fromiter(map(row_of.get, nodes), np.int32), list(map(len, around)))
    heads = np.fromiter(map(row_of.get, chain.from_iterable(around)), np.int32, len(tails))
    if not network.is_multigraph():
        return tails, heads
    counts = np.fromiter(map(len, _values(network)), int, len(tails))
    return np.repeat(tails, counts), np.repeat(heads, counts)


def attributes_of(network: Any) -> Iterator[dict[Hashable, Any]]:
    """Of each arc, in the same order."""
    if network.is_multigraph():
        return chain.from_iterable(parallel.values() for parallel in _values(network))
    return _values(network)


def listing_of(network: Any, weight: Any, what: str = "a NetworkX graph") -> Listing:
    if not hasattr(network, "adjacency"):
        raise TypeError(f"G must be a NetworkX graph, not {type(network)}")
    ids = as_ids(list(network), "G's nodes")
    tails, heads = arcs_of(network, {node: row for row, node in enumerate(network)})
    weights, name = None, "weight" if weight is True else weight
    if name is not None and any(name in data for data in attributes_of(network)):
        absent = network.graph.get("edge_default", {}).get(name, 1)  # GraphML's
        values = [data.get(name, absent) for data in attributes_of(network)]
        weights, what = _as_weights(values, ids, tails, heads), f"{what} with weights from {name!r}"
    elif weight is not True and name is not None and len(tails):
        present = sorted({*map(repr, chain.from_iterable(attributes_of(network)))})
        raise ValueError(
            f"weight={weight!r} is not among the edges' attributes, which are "
            f"{', '.join(present) or 'none'}; name one, or pass weight=None"
        )
    kind: Kind = "directed" if network.is_directed() else "mirrored"
    return Listing(what, kind, ids, tails, heads, weights)


def _values(network: Any) -> Iterator[Any]:
    return chain.from_iterable(around.values() for _, around in network.adjacency())


def _as_weights(values: list[Any], ids: np.ndarray, *ends: np.ndarray) -> np.ndarray:
    are_real = all(issubclass(kind, numbers.Real | np.bool_) for kind in set(map(type, values)))
    with suppress(OverflowError):
        if are_real and not np.isnan(weights := np.array(values, float)).any():
            return weights
    for at, value in enumerate(values):
        try:
            values[at] = float(value)
        except (TypeError, ValueError, OverflowError):
            values[at] = np.nan
        if values[at] != values[at]:
            edge = tuple(ids.item(rows[at]) for rows in ends)
            raise ValueError(
                f"edge {edge} has the weight {value!r}, not a number that fits a float"
            )
    return np.array(values)
