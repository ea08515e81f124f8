"""NetworkX's Floyd-Warshall functions, answered by a search from every node."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.graph.convert.networkx import attributes_of
from gpugraph.nx_backend._calls import IS_NETWORKX_3_6
from gpugraph.nx_backend._converted import Converted, Weighted
from gpugraph.nx_backend._offers import Arguments, offer, size_of
from gpugraph.nx_backend._paths.searches import Reach, forest_from_each, reach_from_each

VISITS_PER_STEP = 1 / 2  # of the innermost loop, in Python
VISITS_PER_NUMPY_STEP = 1 / 100


def _steps_per_pass(arguments: Arguments) -> float:
    return len(arguments["G"]) ** 3 / max(size_of(arguments["G"]), 1)


def _python_passes(arguments: Arguments) -> float:
    return VISITS_PER_STEP * _steps_per_pass(arguments)


def _numpy_passes(arguments: Arguments) -> float:
    return VISITS_PER_NUMPY_STEP * _steps_per_pass(arguments)


def _with_lengths(G: Converted, weight: Any) -> Weighted:
    """In version 3.6, an edge without the attribute weighs the float 1.0."""
    weighted = G.with_lengths(weight)
    if IS_NETWORKX_3_6 and any(weight not in data for data in attributes_of(G.network)):
        weights = np.ones(len(G.arcs[0])) if weighted.weights is None else weighted.weights
        return weighted._replace(weights=weights.astype(float))
    return weighted


def _to_every_node(G: Converted, reach: Reach) -> dict[Any, Any]:
    lengths = defaultdict(lambda: math.inf, dict.fromkeys(G.nodes, math.inf))
    lengths.update(reach.by_node(G))
    return lengths


@offer(_python_passes)
def floyd_warshall(G: Converted, weight: Any = "weight") -> dict[Any, Any]:
    reaches = reach_from_each(_with_lengths(G, weight))
    return {node: _to_every_node(G, reach) for node, reach in zip(G.nodes, reaches, strict=True)}


@offer(_python_passes)
def floyd_warshall_predecessor_and_distance(
    G: Converted, weight: Any = "weight"
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    predecessors, lengths = {}, {}
    forests = forest_from_each(_with_lengths(G, weight))
    for source, (reach, forest) in zip(G.nodes, forests, strict=True):
        lengths[source] = _to_every_node(G, reach)
        before = {node: parent for parent, node in forest.edges(G)}
        if G.network.has_edge(source, source):
            before[source] = source
        if before:
            predecessors[source] = before
    return predecessors, lengths


@offer(_numpy_passes)
def floyd_warshall_numpy(G: Converted, nodelist: Any = None, weight: Any = "weight") -> np.ndarray:
    is_each_node_once = nodelist is None or (
        len(nodelist) == len(G.nodes) and set(nodelist) == set(G.nodes)
    )
    if not is_each_node_once or not G.nodes:  # NetworkX answers at once, or refuses in its words
        return nx.floyd_warshall_numpy(G.network, nodelist, weight, backend="networkx")
    weighted = G.with_lengths(weight)
    rows = None if nodelist is None else G.rows(nodelist)
    return gg.distances(weighted.graph, rows, rows, **weighted.metric)
