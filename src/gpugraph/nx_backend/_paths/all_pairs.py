"""NetworkX's paths and their lengths, from every node.

These search from a chunk of nodes at a time, as the caller iterates. None is itself a generator,
because a call can be declined only before it returns.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._offers import Arguments, offer
from gpugraph.nx_backend._paths.estimates import all_pairs_passes
from gpugraph.nx_backend._paths.searches import (
    breadth_first,
    forest_from_each,
    last_level,
    limit_of,
    reach_from_each,
)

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
    reaches = reach_from_each(G.with_lengths(weight), limit_of(cutoff))
    return _by_source(G, (reach.by_node(G) for reach in reaches))


@offer(all_pairs_passes)
def all_pairs_dijkstra_path(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    forests = forest_from_each(G.with_lengths(weight), limit_of(cutoff))
    return _by_source(G, (forest.paths(G) for _, forest in forests))


@offer(all_pairs_passes)
def all_pairs_dijkstra(G: Converted, cutoff: Any = None, weight: Any = "weight") -> BySource:
    forests = forest_from_each(G.with_lengths(weight), limit_of(cutoff))
    return _by_source(G, ((reach.by_node(G), forest.paths(G)) for reach, forest in forests))


@offer(all_pairs_passes)
def all_pairs_bellman_ford_path_length(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path_length(G, weight=weight)


@offer(all_pairs_passes)
def all_pairs_bellman_ford_path(G: Converted, weight: Any = "weight") -> BySource:
    return all_pairs_dijkstra_path(G, weight=weight)


@offer(all_pairs_passes)
def johnson(G: Converted, weight: Any = "weight") -> dict[Any, Any]:
    return dict(all_pairs_dijkstra_path(G, weight=weight))
