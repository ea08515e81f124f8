"""NetworkX's Floyd-Warshall functions, answered by a search from every node."""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._calls import IS_NETWORKX_3_6
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import as_passes
from gpugraph.nx_backend._functions.paths.all_pairs import all_pairs_dijkstra_path
from gpugraph.nx_backend._functions.paths.searches import batches_of
from gpugraph.nx_backend._offers import Arguments, offer
from gpugraph.nx_backend._weights import Weighted

VISITS_PER_STEP = 1 / 2  # of the innermost loop, in Python
VISITS_PER_NUMPY_STEP = 1 / 100


def _python_passes(arguments: Arguments) -> float:
    return as_passes(arguments["G"], VISITS_PER_STEP * len(arguments["G"]) ** 3)


def _numpy_passes(arguments: Arguments) -> float:
    return as_passes(arguments["G"], VISITS_PER_NUMPY_STEP * len(arguments["G"]) ** 3)


def _with_lengths(G: Converted, weight: Any) -> Weighted:
    """In version 3.6, an edge without the attribute weighs the float 1.0."""
    weighted = G.with_lengths(weight)
    if IS_NETWORKX_3_6 and any(weight not in data for data in G.edge_data.dicts):
        return weighted.with_floats()
    return weighted


def _to_every_node(G: Converted, reached: dict[Any, Any]) -> dict[Any, Any]:
    lengths = defaultdict(lambda: math.inf, dict.fromkeys(G.nodes, math.inf))
    lengths.update(reached)
    return lengths


@offer(_python_passes)
def floyd_warshall(G: Converted, weight: Any = "weight") -> dict[Any, Any]:
    batches = batches_of(_with_lengths(G, weight))
    rows = (_to_every_node(G, row) for batch in batches for row in batch.lengths_by_node(G))
    return dict(zip(G.nodes, rows, strict=True))


@offer(_python_passes)
def floyd_warshall_predecessor_and_distance(
    G: Converted, weight: Any = "weight"
) -> tuple[dict[Any, Any], dict[Any, Any]]:
    predecessors = {}
    for source, paths in all_pairs_dijkstra_path(G, weight=weight):
        before = {node: path[-2] for node, path in paths.items() if len(path) > 1}
        if G.network.has_edge(source, source):
            before[source] = source
        if before:
            predecessors[source] = before
    return predecessors, floyd_warshall(G, weight)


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
