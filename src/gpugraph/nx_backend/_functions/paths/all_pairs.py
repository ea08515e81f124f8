"""NetworkX's paths and their lengths, from every node.

These search from a chunk of nodes at a time, as the caller iterates. None is itself a generator,
because a call can be declined only before it returns.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import networkx as nx

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import as_passes
from gpugraph.nx_backend._functions.paths.estimates import all_pairs_passes, all_routes_passes
from gpugraph.nx_backend._functions.paths.searches import (
    batches_of,
    breadth_first,
    last_level,
    limit_of,
)
from gpugraph.nx_backend._offers import Arguments, offer

SCIPY_VISITS = 300  # that starting a search in SciPy costs
PATH_VISITS = 2.5  # to build a path, which is all that NetworkX does near a hub

BySource = Iterator[tuple[Any, Any]]


def _by_source(G: Converted, results: Iterable[Any]) -> BySource:
    yield from zip(G.nodes, results, strict=True)


def _from_each(search: Callable[..., Any], part: int | None = None) -> Callable[..., BySource]:
    """A relay, which calls NetworkX's own search from each node, and may keep one part of it."""
    takes_a_set = search.__name__.startswith("multi_source")

    def relay(G: Any, **options: Any) -> BySource:
        for node in G:
            found = search(G, {node} if takes_a_set else node, **options, backend="networkx")
            yield node, found if part is None else found[part]

    return relay


@offer(all_pairs_passes, relay=_from_each(nx.single_source_shortest_path_length))
def all_pairs_shortest_path_length(G: Converted, cutoff: Any = None) -> BySource:
    return all_pairs_dijkstra_path_length(G, last_level(cutoff), None)


def _breadth_first_passes(arguments: Arguments) -> float:
    # Our search for paths does not stop at a cutoff, so each of NetworkX's is judged alone.
    if arguments["cutoff"] is not None:
        return 0
    n = len(arguments["G"])
    return all_pairs_passes(arguments) - as_passes(
        arguments["G"], n * (SCIPY_VISITS + n * PATH_VISITS)
    )


@offer(_breadth_first_passes, relay=_from_each(nx.single_source_shortest_path))
def all_pairs_shortest_path(G: Converted, cutoff: Any = None) -> BySource:
    last = last_level(cutoff)
    return _by_source(G, (breadth_first(G, [row], last).paths(G) for row in range(len(G.nodes))))


@offer(all_pairs_passes, relay=_from_each(nx.multi_source_dijkstra_path_length))
def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> BySource:
    batches = batches_of(G.with_lengths(weight), limit_of(cutoff))
    return _by_source(G, (lengths for batch in batches for lengths in batch.lengths_by_node(G)))


@offer(all_routes_passes, relay=_from_each(nx.multi_source_dijkstra, part=1))
def all_pairs_dijkstra_path(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    weighted = G.with_lengths(weight)
    batches = batches_of(weighted, limit_of(cutoff))
    return _by_source(G, (paths for batch in batches for paths in batch.paths_by_node(G, weighted)))


@offer(all_routes_passes, relay=_from_each(nx.multi_source_dijkstra))
def all_pairs_dijkstra(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    weighted = G.with_lengths(weight)
    pairs = (
        zip(batch.lengths_by_node(G), batch.paths_by_node(G, weighted), strict=True)
        for batch in batches_of(weighted, limit_of(cutoff))
    )
    return _by_source(G, itertools.chain.from_iterable(pairs))


@offer(all_pairs_passes, relay=_from_each(nx.single_source_bellman_ford_path_length))
def all_pairs_bellman_ford_path_length(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path_length(G, weight=weight)


@offer(all_routes_passes, relay=_from_each(nx.single_source_bellman_ford, part=1))
def all_pairs_bellman_ford_path(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path(G, weight=weight)


@offer(all_routes_passes)
def johnson(G: Converted, weight: Any = "weight") -> dict[Any, Any]:
    return dict(all_pairs_dijkstra_path(G, weight=weight))
