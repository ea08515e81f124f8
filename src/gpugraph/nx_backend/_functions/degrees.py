"""NetworkX's functions that only count edges: degrees, isolates, loops and reciprocity."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import COPY_PASSES, always, share_of_nodes
from gpugraph.nx_backend._offers import (
    LITTLE_TO_SAVE,
    MAY_STOP_EARLY,
    Arguments,
    if_multigraph,
    offer,
)

RECIPROCITY_PASSES = 3  # NetworkX makes two sets for each node, and intersects them


def _shares_of_others(G: Converted, direction: str) -> dict[Any, float]:
    if len(G.nodes) < 2:
        return dict.fromkeys(G.nodes, 1)
    return G.by_node(G.degrees(direction) * (1 / (len(G.nodes) - 1)))


@offer(LITTLE_TO_SAVE)
def degree_centrality(G: Converted) -> dict[Any, float]:
    return _shares_of_others(G, "both")


@offer(LITTLE_TO_SAVE)
def in_degree_centrality(G: Converted) -> dict[Any, float]:
    return _shares_of_others(G, "in")


@offer(LITTLE_TO_SAVE)
def out_degree_centrality(G: Converted) -> dict[Any, float]:
    return _shares_of_others(G, "out")


@offer(MAY_STOP_EARLY)
def isolates(G: Converted) -> Iterator[Any]:
    return iter(G.nodes_at(np.flatnonzero(G.degrees() == 0)))


@offer(LITTLE_TO_SAVE)
def number_of_isolates(G: Converted) -> int:
    return int(np.count_nonzero(G.degrees() == 0))


@offer(LITTLE_TO_SAVE)
def number_of_selfloops(G: Converted) -> int:
    return int(np.count_nonzero(np.equal(*G.arcs)))


@offer(MAY_STOP_EARLY)
def is_negatively_weighted(G: Converted, edge: Any = None, weight: Any = "weight") -> bool:
    if edge is not None:  # one look-up
        return nx.is_negatively_weighted(G.network, edge, weight, backend="networkx")
    weights = G.weighted(weight).weights
    return weights is not None and bool((weights < 0).any())


def _if_not_a_digraph(arguments: Arguments) -> str | None:
    return (
        if_multigraph(arguments) if arguments["G"].is_directed() else "the graph must be directed"
    )


def _returned_arcs(G: Converted) -> np.ndarray:
    """How many of each node's arcs have an opposite. A loop is its own."""
    matrix = G.weighted(None).matrix
    return np.diff(matrix.multiply(matrix.T).tocsr().indptr)


@offer(always(COPY_PASSES), _if_not_a_digraph)  # NetworkX makes an undirected copy
def overall_reciprocity(G: Converted) -> float:
    if not len(G.arcs[0]):
        raise nx.NetworkXError("Not defined for empty graphs")
    return (int(_returned_arcs(G).sum()) - number_of_selfloops(G)) / len(G.arcs[0])


def _reciprocity_passes(arguments: Arguments) -> float:
    if arguments["nodes"] is None:
        return COPY_PASSES
    return RECIPROCITY_PASSES * share_of_nodes(arguments, "nodes")


@offer(_reciprocity_passes, _if_not_a_digraph)
def reciprocity(G: Converted, nodes: Any = None) -> Any:
    if nodes is None:
        return overall_reciprocity(G)
    degrees = G.degrees()
    shares = np.where(degrees, 2 * _returned_arcs(G) / np.maximum(degrees, 1), np.array(None))
    found = G.by_node(shares, nodes)
    if found is None:
        raise nx.NetworkXError("Not defined for isolated nodes.")
    return found
