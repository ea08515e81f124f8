"""NetworkX's breadth-first searches, and the sets of nodes that a search finds."""

from __future__ import annotations

import itertools
import operator
import warnings
from collections.abc import Iterator
from typing import Any

import networkx as nx

from gpugraph.nx_backend._calls import IS_NETWORKX_3_6
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import COPY_PASSES
from gpugraph.nx_backend._functions.paths.estimates import passes_from
from gpugraph.nx_backend._functions.paths.searches import (
    breadth_first,
    breadth_first_layers,
    last_level,
    limit_of,
    reach_from,
)
from gpugraph.nx_backend._offers import LITTLE_TO_SAVE, MAY_STOP_EARLY, Arguments, if_given, offer

_if_sorted = if_given("sort_neighbors")


def _source_rows(G: Converted, source: Any) -> list[int]:
    G.network.neighbors(source)  # which refuses a missing node in NetworkX's words
    return [G.row_of[source]]


@offer(MAY_STOP_EARLY, _if_sorted)
def bfs_edges(
    G: Converted,
    source: Any,
    reverse: bool = False,
    depth_limit: Any = None,
    sort_neighbors: None = None,
) -> Iterator[tuple[Any, Any]]:
    yield from breadth_first(G, _source_rows(G, source), last_level(depth_limit), reverse).edges(G)


@offer(MAY_STOP_EARLY, if_given("neighbors"))
def generic_bfs_edges(
    G: Converted, source: Any, neighbors: None = None, depth_limit: Any = None
) -> Iterator[tuple[Any, Any]]:
    return bfs_edges(G, source, depth_limit=depth_limit)


@offer(LITTLE_TO_SAVE, _if_sorted)
def bfs_tree(
    G: Converted,
    source: Any,
    reverse: bool = False,
    depth_limit: Any = None,
    sort_neighbors: None = None,
) -> Any:
    tree = nx.DiGraph()
    tree.add_node(source)
    tree.add_edges_from(bfs_edges(G, source, reverse, depth_limit))
    return tree


@offer(MAY_STOP_EARLY, _if_sorted)
def bfs_predecessors(
    G: Converted, source: Any, depth_limit: Any = None, sort_neighbors: None = None
) -> Iterator[tuple[Any, Any]]:
    if not IS_NETWORKX_3_6:
        message = "NetworkX has deprecated bfs_predecessors; use bfs_edges, and swap each pair"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    for parent, child in bfs_edges(G, source, depth_limit=depth_limit):
        yield child, parent


@offer(MAY_STOP_EARLY, _if_sorted)
def bfs_successors(
    G: Converted, source: Any, depth_limit: Any = None, sort_neighbors: None = None
) -> Iterator[tuple[Any, list[Any]]]:
    edges = list(bfs_edges(G, source, depth_limit=depth_limit))
    if not edges:
        yield source, []
    for parent, to_children in itertools.groupby(edges, operator.itemgetter(0)):
        yield parent, [child for _, child in to_children]


def _layer_rows(G: Converted, sources: Any) -> list[int]:
    return G.rows(sources, "The node {} is not in the graph.", nx.NetworkXError)


@offer(MAY_STOP_EARLY)
def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Any]]:
    if rows := _layer_rows(G, {sources} if sources in G.network else set(sources)):
        yield from map(G.nodes_at, breadth_first_layers(G, rows))


@offer(MAY_STOP_EARLY)
def descendants_at_distance(G: Converted, source: Any, distance: Any) -> set[Any]:
    reach = reach_from(G.weighted(None), _layer_rows(G, [source]), last_level(distance))
    return set(G.nodes_at(reach.rows[reach.lengths == distance]))


def _others_reached(G: Converted, source: Any, direction: str) -> set[Any]:
    reach = reach_from(G.weighted(None), _source_rows(G, source), direction=direction)
    return set(G.nodes_at(reach.rows[1:]))


@offer(passes_from("source"), is_brief=True)
def descendants(G: Converted, source: Any) -> set[Any]:
    return _others_reached(G, source, "out")


@offer(passes_from("source"), is_brief=True)
def ancestors(G: Converted, source: Any) -> set[Any]:
    return _others_reached(G, source, "in")


def _ego_passes(arguments: Arguments) -> float:
    # Otherwise NetworkX's time goes into copying the subgraph, as ours would.
    return COPY_PASSES if arguments["undirected"] else 0


def _if_lengths_are_merged(arguments: Arguments) -> str | None:
    # Of two opposite arcs NetworkX keeps the length of whichever it meets last.
    merges = arguments["undirected"] and arguments["G"].is_directed()
    if merges and arguments["distance"] is not None:
        return "undirected=True is not supported with distance, in a directed graph"
    return None


@offer(_ego_passes, _if_lengths_are_merged)
def ego_graph(
    G: Converted,
    n: Any,
    radius: Any = 1,
    center: bool = True,
    undirected: bool = False,
    distance: Any = None,
) -> Any:
    if distance is None:
        rows, limit = G.rows([n], "Source {} is not in G"), last_level(radius)
    else:
        rows, limit = G.rows([n]), limit_of(radius)
    reach = reach_from(G.with_lengths(distance), rows, limit, "both" if undirected else "out")
    ego = G.network.subgraph(G.nodes_at(reach.rows)).copy()
    if not center:
        ego.remove_node(n)
    return ego
