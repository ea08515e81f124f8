"""The edges of a NetworkX graph, and of the GML and GraphML files that NetworkX parses."""

from __future__ import annotations

import io
import numbers
import re
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from gpugraph._ids import as_ids
from gpugraph.io._libraries import failing_as, optional
from gpugraph.io._listing import Kind, Listing, Reading
from gpugraph.io._spellings import ids_of
from gpugraph.io._text import as_utf8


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


def parse_gml(data: bytes, reading: Reading) -> Listing:
    nx, text = optional("networkx", "reading GML"), data.decode()
    if not re.search(r"(?m)^[^\S\n]*+multigraph\s+1", text):  # others repeat edges unannounced
        text = re.sub(r"(?m)(^|\s)(graph\s*\[)", r"\1\2 multigraph 1 ", text, count=1)
    with failing_as("it is not valid GML"):
        network = nx.parse_gml(text, label="id")
    names = {name for data in attributes_of(network) for name in data}
    is_newmans = reading.weight is True and "value" in names and "weight" not in names
    listing = listing_of(network, "value" if is_newmans else reading.weight, "GML")
    return _named(listing, network, reading, "label")


def parse_graphml(data: bytes, reading: Reading) -> Listing:
    nx = optional("networkx", "reading GraphML")
    text = as_utf8(data, reading.encoding).decode() if reading.encoding else None  # else XML says
    with failing_as("it is not valid GraphML"):
        network = nx.read_graphml(io.StringIO(text) if text else io.BytesIO(data))
    return _named(listing_of(network, reading.weight, "GraphML"), network, reading, None)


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


def _named(listing: Listing, network: Any, reading: Reading, usual: str | None) -> Listing:
    """By the attribute asked for, else by the `usual` one if it can serve, else by id."""
    names, label = list(network), reading.label or usual
    if label not in (None, "id"):
        labels = [data.get(label) for data in network.nodes.values()]
        given = [str(one) for one in labels if one is not None]
        if len(set(given)) == len(names):
            names = given
        elif reading.label:
            present = sorted({"id", *chain.from_iterable(network.nodes.values())})
            raise ValueError(
                f"label={label!r} does not give each node its own name; the nodes' attributes are "
                f"{', '.join(map(repr, present))}"
            )
        elif given:
            reading.doubts.append(
                "its labels are not distinct, so the vertices go by their ids; say which attribute "
                "names them with label= (--label)"
            )
    spellings = list(map(str, names))
    ids, row_of = ids_of(spellings)
    if len(ids) < len(names):  # such as 7 and 7.0, which the file has told apart
        ids, row_of = np.unique(np.array(spellings, object), return_inverse=True)
    return listing._replace(ids=ids, tails=row_of[listing.tails], heads=row_of[listing.heads])
