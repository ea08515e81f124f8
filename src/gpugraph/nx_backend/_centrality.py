"""NetworkX's centralities."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.graph.arguments import check_whole_number, checked_number
from gpugraph.nx_backend._converted import Converted, Declined, Weighted
from gpugraph.nx_backend._offers import Arguments, if_refused, offer, share_of_nodes
from gpugraph.nx_backend._paths import DIJKSTRA_PASSES, distances


def _betweenness_passes(arguments: Arguments) -> float:
    if _if_bad_k(arguments):
        return 0  # NetworkX raises at once
    per_source = 3 if arguments["weight"] is None else 8  # counting paths, and adding them up again
    return per_source * int(arguments["k"] or len(arguments["G"]))


def _if_bad_k(arguments: Arguments) -> str | None:
    is_fine = arguments["k"] is None or (
        isinstance(arguments["k"], int | np.integer) and arguments["k"] > 0
    )
    return None if is_fine else "k must be a positive integer"


@offer(_betweenness_passes, _if_bad_k)
def betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    endpoints: bool = False,
    seed: Any = None,
) -> dict[Any, float]:
    n = len(G.nodes)
    graph = _with_lengths(G, weight).graph
    sources = None if k is None or k == n else seed.sample(range(n), k)
    options = _betweenness_options(normalized, weight, sources)
    scores = G.call(gg.bc, graph, endpoints=bool(endpoints), **options)
    if sources is not None:  # scale up the sample as NetworkX does
        counted_sources = np.full(n, float(len(sources)))
        counted_sources[sources] -= not endpoints  # no path from a source passes through it
        scores *= (n - (not endpoints)) / np.maximum(counted_sources, 1)
    return G.by_node(scores)


@offer(_betweenness_passes, _if_bad_k)
def edge_betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    seed: Any = None,
) -> dict[Any, float]:
    n = len(G.nodes)
    graph, weights = _with_lengths(G, weight)
    tails, heads = G.arcs
    sources = None if k is None else seed.sample(range(n), k)
    if not len(tails):
        return {}
    matrix = G.call(gg.edge_bc, graph, **_betweenness_options(normalized, weight, sources))
    scores = matrix[tails, heads] * (n / (k or n))
    if G.network.is_multigraph():  # the shortest of parallel edges share the score
        is_shortest = (
            np.ones(len(tails)) if weights is None else weights == graph.to_scipy()[tails, heads]
        )
        _, pair = np.unique(tails.astype(np.int64) * n + heads, return_inverse=True)
        scores *= is_shortest / np.bincount(pair, is_shortest)[pair]
    if not graph.directed:  # NetworkX lists an edge from the end that it meets first
        _, first, position = np.unique(tails, return_index=True, return_inverse=True)
        first_arc = np.zeros(n, int)
        first_arc[tails] = first[position]
        scores = scores[first_arc[tails] <= first_arc[heads]]
    return dict(zip(G.network.edges, scores.tolist(), strict=True))


def _with_lengths(G: Converted, weight: Any) -> Weighted:
    """The graph with valid lengths. It declines before a sample is drawn, to spare the seed."""
    weighted = G.weighted(weight)
    lengths = weighted.weights
    if lengths is not None and not ((lengths > 0) & (lengths < np.inf)).all():
        raise Declined("weights must be positive and finite")
    weighted.require_lengths()
    return weighted


def _betweenness_options(
    normalized: bool, weight: Any, sources: list[int] | None
) -> dict[str, Any]:
    """Our arguments for NetworkX's, whose paths tie only if their lengths are the same float."""
    metric = {} if weight is None else {"weighted": True, "tie_tol": 0}
    return {"normalized": bool(normalized), "sources": sources, **metric}


def _passes_per_search(arguments: Arguments) -> float:
    return 1 if arguments["distance"] is None else DIJKSTRA_PASSES


def _closeness_passes(arguments: Arguments) -> float:
    if arguments["sp"] is not None:
        return 0  # NetworkX makes no search
    searches = len(arguments["G"]) if arguments["u"] is None else 1
    return searches * _passes_per_search(arguments)


def _if_given_path_lengths(arguments: Arguments) -> str | None:
    return None if arguments["sp"] is None else "sp is given, so there is nothing to search for"


@offer(_closeness_passes, _if_given_path_lengths)
def closeness_centrality(
    G: Converted, u: Any = None, distance: Any = None, wf_improved: bool = True, sp: None = None
) -> Any:
    if u is None:
        return _of_every_node(G, gg.closeness, distance, wf_improved=bool(wf_improved))
    reached, lengths = distances(G.weighted(distance, reverse=True), G.rows([u]))
    if distance is not None and _is_entered_from_outside(G, reached):
        return 0.0  # only by an infinite edge, whose length NetworkX adds to the total
    others = len(lengths) - 1
    total = float(lengths.sum())
    if not total:
        return 0.0
    return others / total * (others / (len(G.nodes) - 1) if wf_improved else 1)


def _is_entered_from_outside(G: Converted, rows: np.ndarray) -> bool:
    is_inside = np.zeros(len(G.nodes), bool)
    is_inside[rows] = True
    tails, heads = G.arcs
    return bool((is_inside[heads] & ~is_inside[tails]).any())


def _of_every_node(
    G: Converted, measure: Callable[..., Any], distance: Any, **options: Any
) -> dict[Any, float]:
    weighted = G.weighted(distance)
    weighted.require_lengths()
    return G.by_node(G.call(measure, weighted.graph, weighted=distance is not None, **options))


def _harmonic_passes(arguments: Arguments) -> float:
    shares = share_of_nodes(arguments, "nbunch"), share_of_nodes(arguments, "sources")
    return len(arguments["G"]) * min(shares) * _passes_per_search(arguments)


@offer(_harmonic_passes)
def harmonic_centrality(
    G: Converted, nbunch: Any = None, distance: Any = None, sources: Any = None
) -> dict[Any, float]:
    if nbunch is None and sources is None:
        return _of_every_node(G, gg.harmonic, distance)
    weighted = G.weighted(distance)
    weighted.require_nonnegative()  # before iterators are spent
    targets = G.rows(set(G.network.nbunch_iter(nbunch)))
    origins = G.rows(set(G.network.nbunch_iter(sources)))
    is_origin = np.isin(np.arange(len(G.nodes)), origins)
    scores = np.zeros(len(G.nodes))
    is_backwards = len(targets) < len(origins)  # search from whichever are fewer
    if is_backwards:
        weighted = G.weighted(distance, reverse=True)
    for row in targets if is_backwards else origins:
        reached, lengths = distances(weighted, [row])
        reached = reached[lengths > 0]
        nearness = 1 / lengths[lengths > 0]
        if is_backwards:
            scores[row] = nearness[is_origin[reached]].sum()
        else:
            scores[reached] += nearness
    return {G.nodes[row]: scores.item(row) for row in targets}


def _if_unsupported_options(arguments: Arguments) -> str | None:
    if arguments["nstart"] is not None or arguments["dangling"] is not None:
        return "nstart and dangling are not supported"
    return (
        if_refused(checked_number, "alpha", arguments["alpha"], 1, "from 0 to 1")
        or if_refused(check_whole_number, "max_iter", arguments["max_iter"], 0)
        or if_refused(checked_number, "tol", arguments["tol"], np.inf, "positive")
        or (None if arguments["tol"] > 0 else "tol must be positive")
    )


@offer(lambda _: 10, _if_unsupported_options)  # NetworkX's time goes into building a matrix
def pagerank(
    G: Converted,
    alpha: float = 0.85,
    personalization: Any = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Any = None,
    weight: Any = "weight",
    dangling: Any = None,
) -> dict[Any, float]:
    if not G.nodes:
        return {}
    restart = None if personalization is None else _restart(G, personalization)
    weighted = G.weighted(weight, "sum")
    weighted.require_strengths()
    total_tol = float(tol) * len(G.nodes)
    try:
        ranks = gg.pagerank(
            weighted.graph, alpha=alpha, personalization=restart, max_iter=max_iter, tol=total_tol
        )
    except ValueError as error:
        if hasattr(error, "last_iterate"):
            raise nx.PowerIterationFailedConvergence(max_iter) from None
        raise
    return G.by_node(ranks)


def _restart(G: Converted, personalization: Any) -> np.ndarray:
    """Each node's personalization, made a float as NetworkX does."""
    restart = np.array([personalization.get(node, 0) for node in G.nodes], float)
    if not restart.any():
        raise ZeroDivisionError("the personalization is zero at every node")
    if restart.ndim != 1 or not ((restart >= 0) & (restart < np.inf)).all():
        raise Declined("personalization must hold numbers that are finite and not negative")
    return restart
