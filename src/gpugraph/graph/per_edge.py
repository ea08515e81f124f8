"""From a result on the graph's edges back to the user's own list of edges."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.graph.caller import warn
from gpugraph.graph.convert.edge_lists import checked_edges
from gpugraph.graph.data import GraphData
from gpugraph.layouts.sorting import packed
from gpugraph.runtime.arrays import to_host

SAME_LENGTH = 1e-10  # the share by which parallel edges may differ and still tie, as paths do


def checked_per_edge(name: str, given: Any, n: int) -> sp.csr_array:
    """An argument that has a value for each edge, on the host."""
    given = to_host(given)
    if not sp.issparse(given):
        raise TypeError(f"{name} must be a sparse matrix, as from edge_bc, not {type(given)}")
    if given.shape != (n, n):
        raise ValueError(f"{name} has shape {given.shape}, but the graph has {n:,} vertices")
    return sp.csr_array(given)


def on_edges(graph: GraphData, result: Any, source: Any, target: Any, weights: Any) -> np.ndarray:
    result = checked_per_edge("result", result, graph.n_vertices)
    source, target, lengths = checked_edges(source, target, weights, ("source", "target"))
    tails, heads = graph.ids.rows(source, "source"), graph.ids.rows(target, "target")
    if not len(tails):
        return np.zeros(0, result.dtype if weights is None else np.float64)
    matrix = graph.to_scipy()
    entries = _entries(matrix, tails, heads)
    if len(unknown := np.flatnonzero(entries < 0)):
        at = unknown[0]
        raise ValueError(
            f"source[{at}] and target[{at}] give {source.item(at), target.item(at)}, which is "
            "not an edge of the graph; drop that row, or build the graph from the same rows"
        )
    values = result[tails, heads]
    if weights is None:
        return values
    if not graph.directed:  # the two ways round are one edge
        entries = _entries(matrix, np.minimum(tails, heads), np.maximum(tails, heads))
    shares = _shares(matrix.data, entries, lengths.astype(matrix.dtype))
    return np.where(shares > 0, values, 0) * shares


def _entries(matrix: sp.csr_array, tails: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """The position of each edge among the matrix's entries, or -1."""
    stored = matrix.tocoo()
    keys = np.append(packed(stored.row, stored.col), np.iinfo(np.int64).max)
    wanted = packed(tails, heads)
    entries = keys.searchsorted(wanted)
    return np.where(keys[entries] == wanted, entries, -1)


def _shares(graph_weights: np.ndarray, entries: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each listed edge's share of its entry's value: the shortest ones split it."""
    shortest = graph_weights.copy()
    np.minimum.at(shortest, entries, lengths)
    is_shortest = np.isclose(lengths, shortest[entries], SAME_LENGTH, 0)
    if not (np.allclose(shortest, graph_weights, SAME_LENGTH, 0) and is_shortest.any()):
        warn(
            "the graph's weights are not the least of these weights; build it from them, with "
            "duplicates='min', or leave out weights="
        )
    return is_shortest / np.bincount(entries, is_shortest)[entries].clip(min=1)
