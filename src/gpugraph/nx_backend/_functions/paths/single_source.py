"""NetworkX's paths and their lengths, from one node or from the nearest of several."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, kept_conversion
from gpugraph.nx_backend._functions.paths.estimates import passes_from, weighted_passes_from
from gpugraph.nx_backend._functions.paths.searches import (
    breadth_first,
    forest_from,
    last_level,
    limit_of,
    reach_from,
)
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, MAY_STOP_EARLY, Arguments, offer


@offer(passes_from("source"), is_brief=True)
def single_source_shortest_path_length(G: Converted, source: Any, cutoff: Any = None) -> Any:
    rows = G.rows([source], "Source {} is not in G")
    return reach_from(G.weighted(None), rows, last_level(cutoff)).by_node(G)


@offer(passes_from("target"), is_brief=True)
def single_target_shortest_path_length(G: Converted, target: Any, cutoff: Any = None) -> Any:
    rows = G.rows([target], "Target {} is not in G")
    return reach_from(G.weighted(None), rows, last_level(cutoff), "in").by_node(G)


@offer(passes_from("source"), is_brief=True)
def single_source_shortest_path(G: Converted, source: Any, cutoff: Any = None) -> Any:
    rows = G.rows([source], "Source {} not in G")
    return breadth_first(G, rows, last_level(cutoff)).paths(G)


@offer(passes_from("target"), is_brief=True)
def single_target_shortest_path(G: Converted, target: Any, cutoff: Any = None) -> Any:
    rows = G.rows([target], "Target {} not in G")
    return breadth_first(G, rows, last_level(cutoff), is_reversed=True).paths_to_roots(G)


def _dijkstra_passes(arguments: Arguments) -> float:
    # We read every weight at each call, which a search that stops early does not repay.
    if arguments["cutoff"] is not None or arguments.get("target") is not None:
        return 0
    if not isinstance(arguments["sources"], Collection):
        return 0
    return weighted_passes_from(arguments["G"], arguments["sources"], arguments["weight"])


def _if_sources_are_an_iterator(arguments: Arguments) -> str | None:
    return "sources must be a collection" if isinstance(arguments["sources"], Iterator) else None


def _source_rows(G: Converted, sources: Any) -> list[int]:
    if not sources:
        raise ValueError("sources must not be empty")
    return list(dict.fromkeys(G.rows(sources)))


@offer(_dijkstra_passes, _if_sources_are_an_iterator, is_brief=True)
def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    rows = _source_rows(G, sources)
    return reach_from(G.with_lengths(weight), rows, limit_of(cutoff)).by_node(G)


@offer(_dijkstra_passes, _if_sources_are_an_iterator, is_brief=True)
def multi_source_dijkstra(
    G: Converted, sources: Any, target: Any = None, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    rows = _source_rows(G, sources)
    if target is not None:
        if found := shortest_route(G, rows, target, weight, cutoff):
            return found
        raise nx.NetworkXNoPath(f"No path to {target}.")
    reach, forest = forest_from(G.with_lengths(weight), rows, limit_of(cutoff))
    return reach.by_node(G), forest.paths(G)


def shortest_route(
    G: Converted, sources: list[int], target: Any, weight: Any, cutoff: Any = None
) -> tuple[Any, list[Any]] | None:
    """The length and the nodes of a shortest path from any of these rows, if there is one."""
    row = G.row_of.get(target)
    if row in sources:
        return 0, [target]
    weighted, limit = G.with_lengths(weight), limit_of(cutoff)
    if row is None:
        return None
    if len(sources) > 1:
        nearest = gg.predecessors(weighted.graph, sources, **weighted.metric)
        sources = [_root_of(row, nearest)]
        if sources == [row]:
            return None
    routes = gg.routes(weighted.graph, sources, [row], **weighted.metric)
    if routes.lengths[0] == np.inf or routes.lengths[0] > limit:
        return None
    return weighted.as_lengths(routes.lengths).item(), G.nodes_at(routes[0])


def _root_of(row: int, parents: np.ndarray) -> int:
    while parents[row] >= 0:
        row = parents.item(row)
    return row


@offer(LEFT_TO_INNER_CALL, _if_sources_are_an_iterator)
def multi_source_dijkstra_path(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return multi_source_dijkstra(G, sources, None, cutoff, weight)[1]


@offer(LEFT_TO_INNER_CALL)
def single_source_dijkstra(
    G: Converted, source: Any, target: Any = None, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return multi_source_dijkstra(G, {source}, target, cutoff, weight)


@offer(LEFT_TO_INNER_CALL)
def single_source_dijkstra_path(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return multi_source_dijkstra_path(G, {source}, cutoff, weight)


@offer(LEFT_TO_INNER_CALL)
def single_source_dijkstra_path_length(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return multi_source_dijkstra_path_length(G, {source}, cutoff, weight)


@offer(MAY_STOP_EARLY)
def dijkstra_path(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    return single_source_dijkstra(G, source, target, weight=weight)[1]


@offer(MAY_STOP_EARLY)
def dijkstra_path_length(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    if found := shortest_route(G, G.rows([source]), target, weight):
        return found[0]
    raise nx.NetworkXNoPath(f"Node {target} not reachable from {source}")


def _bellman_ford_passes(arguments: Arguments) -> float:
    # It does not stop at a target, unless that is the source.
    if arguments.get("target") == arguments["source"]:
        return 0
    # Whoever calls it may well have negative weights, which we would read only to decline.
    network, weight = arguments["G"], arguments["weight"]
    kept = kept_conversion(network)
    lowest = kept.last_lowest(weight) if kept else None
    if lowest is None or lowest < 0:
        return 0
    return weighted_passes_from(network, [arguments["source"]], weight)


@offer(_bellman_ford_passes, is_brief=True)
def single_source_bellman_ford_path_length(
    G: Converted, source: Any, weight: Any = "weight"
) -> Any:
    rows = G.rows([source], "Source {} not in G")
    return reach_from(G.with_lengths(weight), rows).by_node(G)


@offer(_bellman_ford_passes, is_brief=True)
def single_source_bellman_ford(
    G: Converted, source: Any, target: Any = None, weight: Any = "weight"
) -> Any:
    missing = "Node {} is not found in the graph" if source == target else "Source {} not in G"
    rows = G.rows([source], missing)
    if target is None:
        return single_source_dijkstra(G, source, weight=weight)
    if found := shortest_route(G, rows, target, weight):
        return found
    raise nx.NetworkXNoPath(f"Target {target} cannot be reached from given sources")


@offer(LEFT_TO_INNER_CALL)
def single_source_bellman_ford_path(G: Converted, source: Any, weight: Any = "weight") -> Any:
    return single_source_bellman_ford(G, source, weight=weight)[1]


@offer(LEFT_TO_INNER_CALL)
def bellman_ford_path(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


@offer(_bellman_ford_passes, is_brief=True)
def bellman_ford_path_length(G: Converted, source: Any, target: Any, weight: Any = "weight") -> Any:
    missing = "Node {} not found in graph" if source == target else "Source {} not in G"
    if found := shortest_route(G, G.rows([source], missing), target, weight):
        return found[0]
    raise nx.NetworkXNoPath(f"node {target} not reachable from {source}")
