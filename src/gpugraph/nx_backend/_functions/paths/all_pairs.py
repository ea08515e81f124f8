"""NetworkX's paths and their lengths, from every node.

These search from a chunk of nodes at a time, as the caller iterates. None is itself a generator,
because a call can be declined only before it returns.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._functions.paths.estimates import all_pairs_passes, all_routes_passes
from gpugraph.nx_backend._functions.paths.searches import (
    batches_of,
    breadth_first,
    last_level,
    limit_of,
)
from gpugraph.nx_backend._offers import Arguments, offer

BySource = Iterator[tuple[Any, Any]]


def _by_source(G: Converted, results: Iterable[Any]) -> BySource:
    yield from zip(G.nodes, results, strict=True)


@offer(all_pairs_passes)
def all_pairs_shortest_path_length(G: Converted, cutoff: Any = None) -> BySource:
    return all_pairs_dijkstra_path_length(G, last_level(cutoff), None)


def _breadth_first_passes(arguments: Arguments) -> float:
    # Our search for paths does not stop at a cutoff, so each of NetworkX's is judged alone.
    return all_pairs_passes(arguments) if arguments["cutoff"] is None else 0


@offer(_breadth_first_passes)
def all_pairs_shortest_path(G: Converted, cutoff: Any = None) -> BySource:
    last = last_level(cutoff)
    return _by_source(G, (breadth_first(G, [row], last).paths(G) for row in range(len(G.nodes))))


@offer(all_pairs_passes)
def all_pairs_dijkstra_path_length(
    G: Converted, cutoff: Any = None, weight: Any = "weight"
) -> BySource:
    batches = batches_of(G.with_lengths(weight), limit_of(cutoff))
    return _by_source(G, (lengths for batch in batches for lengths in batch.lengths_by_node(G)))


@offer(all_routes_passes)
def all_pairs_dijkstra_path(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    weighted = G.with_lengths(weight)
    batches = batches_of(weighted, limit_of(cutoff))
    return _by_source(G, (paths for batch in batches for paths in batch.paths_by_node(G, weighted)))


@offer(all_routes_passes)
def all_pairs_dijkstra(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    weighted = G.with_lengths(weight)
    pairs = (
        zip(batch.lengths_by_node(G), batch.paths_by_node(G, weighted), strict=True)
        for batch in batches_of(weighted, limit_of(cutoff))
    )
    return _by_source(G, itertools.chain.from_iterable(pairs))


@offer(all_pairs_passes)
def all_pairs_bellman_ford_path_length(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path_length(G, weight=weight)


@offer(all_routes_passes)
def all_pairs_bellman_ford_path(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path(G, weight=weight)


@offer(all_routes_passes)
def johnson(G: Converted, weight: Any = "weight") -> dict[Any, Any]:
    return dict(all_pairs_dijkstra_path(G, weight=weight))
