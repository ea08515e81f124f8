"""Checking edges that come as separate sequences of tails, heads and weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.graph.caller import warn
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.ids import as_ids, is_pandas
from gpugraph.runtime.arrays import is_tensor, to_host


def checked_edges(
    tails: Any, heads: Any, weights: Any, names: tuple[str, str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ids of the ends, and the weights, which are 1 by default. `names` are the ends'."""
    _warn_if_shuffled({names[0]: tails, names[1]: heads, "weights": weights})
    tails, heads = as_ids(tails, names[0]), as_ids(heads, names[1])
    if len(tails) != len(heads):
        raise ValueError(
            f"{names[0]} has {len(tails)} ids but {names[1]} has {len(heads)}; they must pair up"
        )
    if weights is None:
        return tails, heads, np.ones(len(tails))
    weights = np.asarray(to_host(weights))
    check_real(weights.dtype, "weights")
    if weights.shape != tails.shape:
        raise ValueError(f"weights has shape {weights.shape}, but there are {len(tails)} edges")
    if len(missing := np.flatnonzero(np.isnan(weights))):
        at = missing[0]
        edge = tails.item(at), heads.item(at)
        raise ValueError(f"weights[{at}], for edge {edge}, is NaN; drop the edge or give a number")
    return tails, heads, weights


def two_rows(edge_index: Any) -> tuple[Any, Any]:
    """The tails and the heads, from an array or a tensor that has a column for each edge."""
    shape = tuple(getattr(edge_index, "shape", ()))
    may_be_pairs = shape == (2, 2) and not is_tensor(edge_index)
    if len(shape) != 2 or shape[0] != 2 or may_be_pairs or is_pandas(edge_index):
        raise TypeError(
            "dst is missing; pass the edges' two ends apart, as src and dst, or else one "
            "edge_index of shape (2, edges)"
        )
    return edge_index[0], edge_index[1]


def _warn_if_shuffled(columns: dict[str, Any]) -> None:
    """pandas would pair up such Series by their index, but edges go by position."""
    indexes = [(name, column.index) for name, column in columns.items() if is_pandas(column)]
    for name, index in indexes[1:]:
        first_name, first = indexes[0]
        if len(index) == len(first) and not index.equals(first) and index.isin(first).all():
            warn(
                f"{name} has the index of {first_name} in another order, but they were paired by "
                "position; put them in one DataFrame, or pass each one's .to_numpy()"
            )
