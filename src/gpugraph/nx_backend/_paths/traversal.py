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
from gpugraph.nx_backend._offers import Arguments, offer
from gpugraph.nx_backend._paths.estimates import may_stop_early, passes_from
from gpugraph.nx_backend._paths.searches import (
    breadth_first,
    breadth_first_layers,
    last_level,
    limit_of,
    reach_from,
)

UNDIRECTED_COPY_PASSES = 30  # NetworkX makes a deep copy of each edge's attributes


def _source_rows(G: Converted, source: Any) -> list[int]:
    G.network.neighbors(source)  # which refuses a missing node in NetworkX's words
    return [G.row_of[source]]


def _if_sorted(arguments: Arguments) -> str | None:
    return None if arguments["sort_neighbors"] is None else "sort_neighbors is not supported"


@offer(may_stop_early, _if_sorted)
def bfs_edges(
    G: Converted,
    source: Any,
    reverse: bool = False,
    depth_limit: Any = None,
    sort_neighbors: None = None,
) -> Iterator[tuple[Any, Any]]:
    yield from breadth_first(G, _source_rows(G, source), last_level(depth_limit), reverse).edges(G)


def _tree_passes(arguments: Arguments) -> float:
    source, depth = arguments["source"], arguments["depth_limit"]
    return passes_from(arguments["G"], [source], depth, arguments["reverse"])


@offer(_tree_passes, _if_sorted)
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


@offer(may_stop_early, _if_sorted)
def bfs_predecessors(
    G: Converted, source: Any, depth_limit: Any = None, sort_neighbors: None = None
) -> Iterator[tuple[Any, Any]]:
    if not IS_NETWORKX_3_6:
        message = "NetworkX has deprecated bfs_predecessors; use bfs_edges, and swap each pair"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    for parent, child in bfs_edges(G, source, depth_limit=depth_limit):
        yield child, parent


@offer(may_stop_early, _if_sorted)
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


@offer(may_stop_early)
def bfs_layers(G: Converted, sources: Any) -> Iterator[list[Any]]:
    if rows := _layer_rows(G, {sources} if sources in G.network else set(sources)):
        yield from map(G.nodes_at, breadth_first_layers(G, rows))


@offer(lambda arguments: passes_from(arguments["G"], [arguments["source"]], arguments["distance"]))
def descendants_at_distance(G: Converted, source: Any, distance: Any) -> set[Any]:
    reach = reach_from(G.weighted(None), _layer_rows(G, [source]), last_level(distance))
    return set(G.nodes_at(reach.rows[reach.lengths == distance]))


def _others_reached(G: Converted, source: Any, direction: str) -> set[Any]:
    reach = reach_from(G.weighted(None), _source_rows(G, source), direction=direction)
    return set(G.nodes_at(reach.rows[1:]))


@offer(lambda arguments: passes_from(arguments["G"], [arguments["source"]]))
def descendants(G: Converted, source: Any) -> set[Any]:
    return _others_reached(G, source, "out")


@offer(lambda arguments: passes_from(arguments["G"], [arguments["source"]], is_reversed=True))
def ancestors(G: Converted, source: Any) -> set[Any]:
    return _others_reached(G, source, "in")


def _ego_passes(arguments: Arguments) -> float:
    # Otherwise NetworkX's time goes into copying the subgraph, as ours would.
    return UNDIRECTED_COPY_PASSES if arguments["undirected"] else 0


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
