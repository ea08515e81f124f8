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
from gpugraph.nx_backend._converted import Converted, size_of
from gpugraph.nx_backend._costs import share_of_nodes
from gpugraph.nx_backend._functions.paths.estimates import passes_from_each
from gpugraph.nx_backend._functions.paths.searches import distance_rows
from gpugraph.nx_backend._offers import Arguments, if_already_searched, offer
from gpugraph.nx_backend._weights import Weighted

ROUNDING = 1e-9  # as a share of the diameter; far more than `gg.eccentricity` can be out by
MAX_EXACT_SUM = 10**11  # it is out by less than 1 while the weights add up to no more
METHODS = "unweighted", "dijkstra", "bellman-ford", "floyd-warshall", "floyd-warshall-numpy"


def _not_connected(is_directed: bool) -> nx.NetworkXError:
    what = "digraph is not strongly" if is_directed else "graph is not"
    return nx.NetworkXError(f"Found infinite path length because the {what} connected")


def _connected(G: Converted, weight: Any, usebounds: Any = False) -> Weighted:
    """The graph with its lengths, if every node can reach every other."""
    weighted = G.with_lengths(weight)
    if G.is_strongly_connected:
        return weighted
    if usebounds is True and not G.network.is_directed():
        raise nx.NetworkXError("Cannot compute metric because graph is not connected.")
    raise _not_connected(G.network.is_directed())


def _are_bounds_exact(weighted: Weighted) -> bool:
    weights = weighted.weights
    return weights is None or (weighted.has_integer_weights and weights.sum() <= MAX_EXACT_SUM)


def _searched(weighted: Weighted, rows: Sequence[int] | np.ndarray) -> np.ndarray:
    """The eccentricities of these rows, each by its own search."""
    farthest = [np.empty(0)]
    for _, lengths in distance_rows(weighted, rows):
        farthest.append(lengths.max(axis=1))
        if np.isinf(farthest[-1]).any():
            raise _not_connected(weighted.graph.directed)
    return weighted.as_lengths(np.concatenate(farthest))


def _eccentricity_passes(arguments: Arguments) -> float:
    if arguments["sp"] is not None:
        return 0
    share = share_of_nodes(arguments, "v")  # one node's search is judged as an inner call
    return share and share * passes_from_each(arguments["G"], arguments["weight"])


@offer(_eccentricity_passes, if_already_searched("sp"))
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
        return 0  # NetworkX may need only a few searches, which are judged as inner calls
    return passes_from_each(network, arguments["weight"])


@offer(_extreme_passes, if_already_searched("e"))
def diameter(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.diameter(G.network, usebounds=usebounds, backend="networkx")
    weighted = _connected(G, weight, usebounds)
    if _are_bounds_exact(weighted):
        return int(gg.diameter(weighted.graph, **weighted.metric))
    return _extreme(G, weighted, np.max)[0]


@offer(_extreme_passes, if_already_searched("e"))
def radius(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.radius(G.network, usebounds=usebounds, backend="networkx")
    return _extreme(G, _connected(G, weight, usebounds), np.min)[0]


@offer(_extreme_passes, if_already_searched("e"))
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


@offer(_center_passes, if_already_searched("e"))
def center(G: Converted, e: None = None, usebounds: bool = False, weight: Any = None) -> Any:
    if not G.nodes:
        return nx.center(G.network, None, usebounds, weight, backend="networkx")
    return _extreme(G, _connected(G, weight, usebounds), np.min)[1]


@offer(lambda arguments: passes_from_each(arguments["G"], arguments["weight"]))
def average_shortest_path_length(G: Converted, weight: Any = None, method: Any = None) -> Any:
    if len(G.nodes) < 2 or method not in (None, *METHODS):  # NetworkX needs no search for these
        return nx.average_shortest_path_length(G.network, weight, method, backend="networkx")
    weighted = G.with_lengths(None if method == "unweighted" else weight)
    if not G.is_strongly_connected:
        how = "strongly connected" if G.network.is_directed() else "connected"
        raise nx.NetworkXError(f"Graph is not {how}.")
    return gg.average_distance(weighted.graph, **weighted.metric)
