"""NetworkX's measures of a connected graph's distances.

A sum of floats depends on the end from which it is added up. NetworkX compares eccentricities
exactly, and so do its users, so each one that we give is summed from the node itself. The bounds by
which `gg.eccentricity` saves searches serve only to rule nodes out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, Weighted
from gpugraph.nx_backend._offers import Arguments, offer, share_of_nodes, size_of
from gpugraph.nx_backend._paths.estimates import left_to_inner_call, passes_per_search
from gpugraph.nx_backend._paths.searches import distance_rows

ROUNDING = 1e-9  # as a share of the diameter; far more than `gg.eccentricity` can be out by
MAX_EXACT_SUM = 10**11  # it is out by less than 1 while the weights add up to no more
METHODS = "unweighted", "dijkstra", "bellman-ford", "floyd-warshall", "floyd-warshall-numpy"


def _is_connected(graph: gg.Graph) -> bool:
    find = gg.strong_components if graph.directed else gg.connected_components
    return not find(graph).any()


def _not_connected(graph: gg.Graph) -> nx.NetworkXError:
    what = "digraph is not strongly" if graph.directed else "graph is not"
    return nx.NetworkXError(f"Found infinite path length because the {what} connected")


def _connected(G: Converted, weight: Any, usebounds: Any = False) -> Weighted:
    """The graph with its lengths, if every node can reach every other."""
    weighted = G.with_lengths(weight)
    if _is_connected(weighted.graph):
        return weighted
    if usebounds is True and not weighted.graph.directed:
        raise nx.NetworkXError("Cannot compute metric because graph is not connected.")
    raise _not_connected(weighted.graph)


def _are_bounds_exact(weighted: Weighted) -> bool:
    weights = weighted.weights
    return weights is None or (weighted.has_integer_weights and weights.sum() <= MAX_EXACT_SUM)


def _searched(weighted: Weighted, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """The eccentricities of these rows, each by its own search."""
    farthest = [np.empty(0)]
    for _, lengths in distance_rows(weighted, rows):
        farthest.append(lengths.max(axis=1))
        if np.isinf(farthest[-1]).any():
            raise _not_connected(weighted.graph)
    return weighted.as_lengths(np.concatenate(farthest))


def _eccentricity_passes(arguments: Arguments) -> float:
    if arguments["sp"] is not None:
        return 0
    searches = round(len(arguments["G"]) * share_of_nodes(arguments, "v"))
    if searches == 1:
        return left_to_inner_call(arguments)
    return searches * passes_per_search(arguments["weight"])


def _if_given(name: str) -> Callable[[Arguments], str | None]:
    reason = f"{name} is given, so there is nothing to search for"
    return lambda arguments: None if arguments[name] is None else reason


@offer(_eccentricity_passes, _if_given("sp"))
def eccentricity(G: Converted, v: Any = None, sp: None = None, weight: Any = None) -> Any:
    if not G.nodes:  # versions differ in what they make of it
        return nx.eccentricity(G.network, v, backend="networkx")
    weighted = _connected(G, weight) if v is None else G.with_lengths(weight)
    nodes = list(G.network.nbunch_iter(v))
    if v is None and _are_bounds_exact(weighted):
        values = weighted.as_lengths(gg.eccentricity(weighted.graph, **weighted.metric))
    else:
        values = _searched(weighted, G.rows(nodes))
    return values.item() if v in G.network else dict(zip(nodes, values.tolist(), strict=True))


def _extreme(G: Converted, weighted: Weighted, pick: Callable[..., Any]) -> tuple[Any, list[Any]]:
    """The eccentricity that `pick` takes, which is np.min or np.max, and the nodes that have it."""
    values = gg.eccentricity(weighted.graph, **weighted.metric)
    rows = np.arange(len(values))
    if not _are_bounds_exact(weighted):
        rows = rows[np.abs(values - pick(values)) <= ROUNDING * values.max()]
        values = _searched(weighted, rows)
    extreme = pick(values)
    return weighted.as_lengths(extreme).item(), G.nodes_at(rows[values == extreme])


def _extreme_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    if arguments["e"] is not None:
        return 0
    if arguments["usebounds"] is True and not network.is_directed():
        return left_to_inner_call(arguments)  # NetworkX may need only a few searches
    return len(network) * passes_per_search(arguments["weight"])


@offer(_extreme_passes, _if_given("e"))
def diameter(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.diameter(G.network, usebounds=usebounds, backend="networkx")
    weighted = _connected(G, weight, usebounds)
    if _are_bounds_exact(weighted):
        return int(gg.diameter(weighted.graph, **weighted.metric))
    return _extreme(G, weighted, np.max)[0]


@offer(_extreme_passes, _if_given("e"))
def radius(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.radius(G.network, usebounds=usebounds, backend="networkx")
    return _extreme(G, _connected(G, weight, usebounds), np.min)[0]


@offer(_extreme_passes, _if_given("e"))
def periphery(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.periphery(G.network, usebounds=usebounds, backend="networkx")
    return _extreme(G, _connected(G, weight, usebounds), np.max)[1]


def _center_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    may_be_tree = not network.is_directed() and size_of(network) == 3 * len(network) - 2
    if may_be_tree and arguments["weight"] is None:
        return 0  # NetworkX peels off the leaves, and makes no search
    return _extreme_passes(arguments)


@offer(_center_passes, _if_given("e"))
def center(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.center(G.network, None, usebounds, weight, backend="networkx")
    return _extreme(G, _connected(G, weight, usebounds), np.min)[1]


@offer(lambda arguments: len(arguments["G"]) * passes_per_search(arguments["weight"]))
def average_shortest_path_length(G: Converted, weight: Any = None, method: Any = None) -> Any:
    if len(G.nodes) < 2 or method not in (None, *METHODS):  # NetworkX needs no search for these
        return nx.average_shortest_path_length(G.network, weight, method, backend="networkx")
    weighted = G.with_lengths(None if method == "unweighted" else weight)
    if not _is_connected(weighted.graph):
        how = "strongly connected" if weighted.graph.directed else "connected"
        raise nx.NetworkXError(f"Graph is not {how}.")
    return gg.average_distance(weighted.graph, **weighted.metric)
