"""NetworkX's path lengths and components."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, Weighted
from gpugraph.nx_backend._offers import Given, offer


def _one_pass(given: Given) -> float:
    return given.get("cutoff") is None  # with a cutoff, NetworkX may see very little of the graph


def _with_a_heap(given: Given) -> float:
    return 4 * _one_pass(given)


def distances(G: Converted, weighted: Weighted, rows: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are reached, and how far each is."""
    lengths = G.call(gg.bfs if weighted.weights is None else gg.sssp, weighted.graph, rows)
    reached = np.flatnonzero((lengths >= 0) & (lengths < np.inf))
    return reached, lengths[reached].astype(np.int64 if weighted.is_whole else np.float64)


def _nearest_first(
    G: Converted, weighted: Weighted, rows: list[int], cutoff: Any
) -> dict[Any, Any]:
    if weighted.weights is not None and np.isinf(weighted.weights).any():
        raise NotImplementedError("gpugraph takes an edge of infinite length for no edge")
    reached, lengths = distances(G, weighted, rows)
    order = np.argsort(lengths, kind="stable")
    if cutoff is not None:
        order = order[lengths[order] <= cutoff]
    nodes = map(G.nodes.__getitem__, reached[order].tolist())
    found = {G.nodes[row]: 0 for row in rows}  # they come first, and whatever the cutoff
    found.update(zip(nodes, lengths[order].tolist(), strict=True))
    return found


@offer(_one_pass)
def single_source_shortest_path_length(G: Converted, source: Any, cutoff: Any = None) -> Any:
    rows = G.rows([source], "Source {} is not in G")
    return _nearest_first(G, G.weighted(None), rows, _levels(cutoff))


@offer(_one_pass)
def single_target_shortest_path_length(G: Converted, target: Any, cutoff: Any = None) -> Any:
    rows = G.rows([target], "Target {} is not in G")
    return _nearest_first(G, G.weighted(None, reverse=True), rows, _levels(cutoff))


def _levels(cutoff: Any) -> Any:
    """NetworkX searches on while the level is below the cutoff, so 1.5 reaches level 2."""
    return None if cutoff is None else np.ceil(cutoff)


@offer(_with_a_heap)
def single_source_dijkstra_path_length(
    G: Converted, source: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    return _nearest_first(G, G.weighted(weight), G.rows([source]), cutoff)


def _spent_sources(given: Given) -> str | None:
    return "sources must be a collection" if isinstance(given["sources"], Iterator) else None


@offer(_with_a_heap, _spent_sources)
def multi_source_dijkstra_path_length(
    G: Converted, sources: Any, cutoff: Any = None, weight: Any = "weight"
) -> Any:
    if not sources:
        raise ValueError("sources must not be empty")
    return _nearest_first(G, G.weighted(weight), G.rows(set(sources)), cutoff)


@offer(_with_a_heap)
def single_source_bellman_ford_path_length(
    G: Converted, source: Any, weight: Any = "weight"
) -> Any:
    return _nearest_first(G, G.weighted(weight), G.rows([source], "Source {} not in G"), None)


def _labels(G: Converted) -> np.ndarray:
    return gg.connected_components(G.weighted(None).graph)


@offer(_one_pass)
def connected_components(G: Converted) -> Iterator[set[Any]]:
    yield from G.groups(_labels(G))


@offer(_one_pass)
def number_connected_components(G: Converted) -> int:
    return int(_labels(G).max(initial=-1)) + 1


@offer(_one_pass)
def is_connected(G: Converted) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return not _labels(G).any()


@offer(_one_pass, lambda given: None if given["n"] in given["G"] else "n is not in G")
def node_connected_component(G: Converted, n: Any) -> set[Any]:
    reached, _ = distances(G, G.weighted(None), G.rows([n]))
    return set(map(G.nodes.__getitem__, reached.tolist()))


@offer(_one_pass)
def weakly_connected_components(G: Converted) -> Iterator[set[Any]]:
    return connected_components(G)


@offer(_one_pass)
def number_weakly_connected_components(G: Converted) -> int:
    return number_connected_components(G)


@offer(_one_pass)
def is_weakly_connected(G: Converted) -> bool:
    return is_connected(G)
