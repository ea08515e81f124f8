"""NetworkX's sparse matrices of a graph, and the complement, whose edges are their zeros."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse as sp

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import as_passes, share_of_nodes
from gpugraph.nx_backend._functions.paths.searches import chunks_of
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, Arguments, Declined, offer

FORMATS = "bsr", "csr", "csc", "coo", "lil", "dia", "dok"
MATRIX_PASSES = 5  # NetworkX makes a tuple of each edge
PAIRS_PER_VISIT = 5  # that NetworkX tests for an edge in the time of one visit


def _places(G: Converted, nodes: Collection[Any]) -> np.ndarray:
    """Each row's place among the nodes, or -1."""
    place_of = {node: place for place, node in enumerate(nodes)}
    return np.array([place_of.get(node, -1) for node in G.nodes], np.int64)


def _matrix(
    G: Converted, rows: Collection[Any], columns: Collection[Any], dtype: Any, weight: Any
) -> sp.coo_array:
    """The arcs from some nodes to others. Their own values decide the type, as in NetworkX."""
    row_places = _places(G, rows)
    column_places = row_places if columns is rows else _places(G, columns)
    tails, heads = row_places[G.arcs[0]], column_places[G.arcs[1]]
    is_kept = (tails >= 0) & (heads >= 0)
    values = np.fromiter(G.edge_data.values(weight), object)
    edges = G.edge_data.edge_of_arc[is_kept]
    is_used = np.bincount(edges, minlength=len(values)) > 0
    entries = np.array(values[is_used].tolist(), dtype)[np.cumsum(is_used)[edges] - 1]
    return sp.coo_array((entries, (tails[is_kept], heads[is_kept])), (len(rows), len(columns)))


def _are_distinct(nodes: Collection[Any]) -> bool:
    return 0 < len(set(nodes)) == len(nodes)


@offer(lambda arguments: MATRIX_PASSES * share_of_nodes(arguments, "nodelist") ** 2)
def adjacency_matrix(
    G: Converted,
    nodelist: Any = None,
    dtype: Any = None,
    weight: Any = "weight",
    format: str = "csr",
) -> Any:
    nodes = G.nodes if nodelist is None else nodelist
    if format in FORMATS and _are_distinct(nodes) and G.row_of.keys() >= set(nodes):
        return _matrix(G, nodes, nodes, dtype, weight).asformat(format)
    # NetworkX refuses these, in its own words.
    return nx.to_scipy_sparse_array(G.network, nodelist, dtype, weight, format, backend="networkx")


@offer(lambda arguments: MATRIX_PASSES * share_of_nodes(arguments, "row_order"))
def biadjacency_matrix(
    G: Converted,
    row_order: Any,
    column_order: Any = None,
    dtype: Any = None,
    weight: Any = "weight",
    format: str = "csr",
) -> Any:
    columns = list(set(G.network) - set(row_order)) if column_order is None else column_order
    if not G.network.is_directed() and not set(row_order).isdisjoint(columns):
        raise Declined("no node may be both a row and a column")
    if format in FORMATS and _are_distinct(row_order) and _are_distinct(columns):
        matrix = _matrix(G, row_order, columns, dtype, weight)
        if matrix.nnz:
            return matrix.asformat(format)
    # NetworkX refuses most of these, in its own words.
    arguments = row_order, column_order, dtype, weight, format
    return nx.bipartite.biadjacency_matrix(G.network, *arguments, backend="networkx")


@offer(LEFT_TO_INNER_CALL)
def tournament_matrix(G: Converted) -> Any:
    wins = adjacency_matrix(G)
    return wins - wins.T


def _complement_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    return as_passes(network, len(network) ** 2 / PAIRS_PER_VISIT)


@offer(_complement_passes)
def complement(G: Converted) -> Any:
    result = type(G.network)()
    result.add_nodes_from(G.nodes)
    matrix, n = G.weighted(None).matrix, len(G.nodes)
    # NetworkX adds an undirected edge from both ends, which only a multigraph notices.
    is_once = not result.is_directed() and not result.is_multigraph()
    is_wanted = np.less if is_once else np.not_equal
    for rows in chunks_of(range(n), n):
        is_missing = matrix[rows].toarray() == 0
        tails, heads = np.nonzero(is_missing & is_wanted(rows[:, None], np.arange(n)))
        result.add_edges_from(zip(G.nodes_at(rows[tails]), G.nodes_at(heads), strict=True))
    return result
