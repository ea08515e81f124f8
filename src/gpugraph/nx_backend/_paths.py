"""NetworkX's path lengths."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, Declined, Weighted
from gpugraph.nx_backend._offers import Arguments, offer

DIJKSTRA_PASSES = 4  # its heap makes a search this much slower than a breadth-first one


def one_pass(arguments: Arguments) -> float:
    # With a cutoff, NetworkX may see very little of the graph.
    return arguments.get("cutoff") is None


def _dijkstra_passes(arguments: Arguments) -> float:
    return DIJKSTRA_PASSES * one_pass(arguments)


def distances(weighted: Weighted, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are reached, and how far each is."""
    weighted.require_nonnegative()
    search = gg.bfs if weighted.weights is None else gg.sssp
    lengths = search(weighted.graph, rows)
    reached = np.flatnonzero((lengths >= 0) & (lengths < np.inf))
    return reached, lengths[reached].astype(
        np.int64 if weighted.has_integer_weights else np.float64
    )


def _nearest_first(
    G: Converted, weighted: Weighted, rows: list[int], cutoff: Any
) -> dict[Any, Any]:
    """The distance of each node within the cutoff from the nearest of `rows`, in order."""
    if weighted.weights is not None and np.isinf(weighted.weights).any():
        raise Declined("weights must be finite")  # gpugraph takes an infinite edge for no edge
    reached, lengths = distances(weighted, rows)
    order = np.argsort(lengths, kind="stable")
    if cutoff is not None:
        order = order[lengths[order] <= cutoff]
    nodes = map(G.nodes.__getitem__, reached[order].tolist())
    found = {G.nodes[row]: 0 for row in rows}  # they come first, and whatever the cutoff
    found.update(zip(nodes, lengths[order].tolist(), strict=True))
    return found


@offer(one_pass)
def single_source_shortest_path_length(G: Converted, source: Any, cutoff: Any = None) -> Any:
    rows = G.rows([source], "Source {} is not in G")
    return _nearest_first(G, G.weighted(None), rows, _last_level(cutoff))


@offer(one_pass)
def single_target_shortest_path_length(G: Converted, target: Any, cutoff: Any = None) -> Any:
    rows = G.rows([target], "Target {} is not in G")
    return _nearest_first(G, G.weighted(None, reverse=True), rows, _last_level(cutoff))


def _last_level(cutoff: Any) -> Any:
    """The last level that NetworkX reaches. It goes on while below the cutoff, so 1.5 gives 2."""
    return None if cutoff is None else np.ceil(cutoff)


@offer(_dijkstra_passes)
def single_source_dijkstra_path_length(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return _nearest_first(G, G.weighted(weight), G.rows([source]), cutoff)


def _if_sources_are_an_iterator(arguments: Arguments) -> str | None:
    return "sources must be a collection" if isinstance(arguments["sources"], Iterator) else None


@offer(_dijkstra_passes, _if_sources_are_an_iterator)
def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    if not sources:
        raise ValueError("sources must not be empty")
    return _nearest_first(G, G.weighted(weight), G.rows(set(sources)), cutoff)


@offer(_dijkstra_passes)
def single_source_bellman_ford_path_length(
    G: Converted, source: Any, weight: Any = "weight"
) -> Any:
    return _nearest_first(G, G.weighted(weight), G.rows([source], "Source {} not in G"), None)
