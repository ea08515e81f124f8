"""NetworkX's functions that choose among the others by their arguments."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._functions.paths import all_pairs, single_source
from gpugraph.nx_backend._functions.paths.searches import forest_from, reach_from
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, MAY_STOP_EARLY, offer

# What NetworkX says of a missing node, in a search from it by each method.
_MISSING = {"dijkstra": "Node {} not found in graph", "bellman-ford": "Source {} not in G"}


def _check_method(method: Any) -> None:
    if method not in tuple(_MISSING):
        raise ValueError(f"method not supported: {method}")


def _both_ends(G: Converted, source: Any, target: Any) -> list[int]:
    return G.rows([source], "Source {} is not in G") + G.rows([target], "Target {} is not in G")


def _between(G: Converted, source: Any, target: Any, weight: Any) -> tuple[Any, list[Any]]:
    origin, _ = _both_ends(G, source, target)
    if found := single_source.shortest_route(G, [origin], target, weight):
        return found
    raise nx.NetworkXNoPath(f"No path between {source} and {target}.")


@offer(MAY_STOP_EARLY)
def has_path(G: Converted, source: Any, target: Any) -> bool:
    origin, destination = _both_ends(G, source, target)
    lengths = gg.distances(G.graph, [origin], [destination], weighted=False)
    return lengths.item() < np.inf


@offer(MAY_STOP_EARLY)
def bidirectional_shortest_path(G: Converted, source: Any, target: Any) -> list[Any]:
    return _between(G, source, target, None)[1]


@offer(LEFT_TO_INNER_CALL)
def shortest_path(
    G: Converted,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    method: Any = "dijkstra",
) -> Any:
    _check_method(method)
    if source is None and target is None:
        if weight is None:
            return all_pairs.all_pairs_shortest_path(G)
        return all_pairs.all_pairs_dijkstra_path(G, weight=weight)
    if source is None:
        if weight is None:
            G.rows([target], "Source {} not in G")
            return single_source.single_target_shortest_path(G, target)
        rows = G.rows([target], _MISSING[method])
        return forest_from(G.with_lengths(weight), rows, direction="in")[1].paths_to_roots(G)
    if weight is not None and method == "bellman-ford":
        return single_source.single_source_bellman_ford(G, source, target, weight)[1]
    if target is not None:
        return _between(G, source, target, weight)[1]
    if weight is None:
        return single_source.single_source_shortest_path(G, source)
    return single_source.single_source_dijkstra_path(G, source, weight=weight)


@offer(LEFT_TO_INNER_CALL)
def shortest_path_length(
    G: Converted,
    source: Any = None,
    target: Any = None,
    weight: Any = None,
    method: Any = "dijkstra",
) -> Any:
    _check_method(method)
    if source is None and target is None:
        return all_pairs.all_pairs_dijkstra_path_length(G, weight=weight)
    if source is None or target is None:
        end, direction = (target, "in") if source is None else (source, "out")
        rows = G.rows([end], "Source {} is not in G" if weight is None else _MISSING[method])
        return reach_from(G.with_lengths(weight), rows, direction=direction).by_node(G)
    if weight is None:
        return _between(G, source, target, weight)[0]
    if method == "dijkstra":
        return single_source.dijkstra_path_length(G, source, target, weight)
    return single_source.bellman_ford_path_length(G, source, target, weight)
