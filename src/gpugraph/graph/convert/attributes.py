"""Weights from the attributes of edges, in a NetworkX graph or in a file."""

from __future__ import annotations

import math
import numbers
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from gpugraph.graph.convert.columns import could_be_weights
from gpugraph.graph.convert.listing import Listing
from gpugraph.graph.convert.numbers import is_number


def examples(of_edges: Iterable[dict[Any, Any]]) -> dict[Any, Any]:
    """Each attribute that some edge has, with one of its values."""
    found: dict[Any, Any] = {}
    for attributes in of_edges:
        found |= attributes
    return found


def with_weights(listing: Listing, name: Any, values: list[Any]) -> Listing:
    """The listing, with the `values` of the attribute `name` as its weights."""
    return listing._replace(weights=_as_weights(values, listing), weights_from=repr(name))


def without_weights(listing: Listing, weight: Any, present: dict[Any, Any]) -> Listing:
    """The listing, if the attribute that `weight` asks for is not among the `examples` present."""
    if weight is not True and weight is not None and len(listing.tails):
        raise ValueError(
            f"weight={weight!r} is not among the edges' attributes, which are "
            f"{', '.join(sorted(map(repr, present))) or 'none'}; name one, or pass weight=None"
        )
    unread = [
        str(name)
        for name, value in present.items()
        if weight is True and could_be_weights(str(name)) and is_number(str(value))
    ]
    return listing._replace(unread_weights=tuple(unread))


def _as_weights(values: list[Any], listing: Listing) -> np.ndarray:
    """The values as floats. The error for one that is no number names its edge."""
    are_real = all(issubclass(kind, numbers.Real | np.bool_) for kind in set(map(type, values)))
    with suppress(OverflowError):
        if are_real and not np.isnan(weights := np.array(values, float)).any():
            return weights
    for at, value in enumerate(values):
        try:  # Python alone would read "1_0" as 10
            values[at] = np.nan if isinstance(value, str) and "_" in value else float(value)
        except (TypeError, ValueError, OverflowError):
            values[at] = np.nan
        if math.isnan(values[at]):
            edge = tuple(listing.ids.item(rows[at]) for rows in (listing.tails, listing.heads))
            raise ValueError(
                f"edge {edge} has the weight {value!r}, not a number that fits a float; correct "
                "it, or pass weight=None"
            )
    return np.array(values)
