"""NetworkX's closeness, harmonic centrality, efficiency and PageRank."""

from __future__ import annotations

from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.graph.arguments import check_whole_number, checked_number
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import COPY_PASSES, always, share_of_nodes
from gpugraph.nx_backend._functions.paths.estimates import passes_from_each
from gpugraph.nx_backend._functions.paths.searches import distance_rows, reach_from
from gpugraph.nx_backend._offers import Arguments, Declined, if_already_searched, if_refused, offer
from gpugraph.nx_backend._weights import Weighted


def _closeness_passes(arguments: Arguments) -> float:
    network = arguments["G"]
    if arguments["sp"] is not None:
        return 0  # NetworkX makes no search
    reversing = COPY_PASSES if network.is_directed() else 0
    if arguments["u"] is not None:
        return reversing  # the one search is judged as an inner call
    return reversing + passes_from_each(network, arguments["distance"])


@offer(_closeness_passes, if_already_searched("sp"))
def closeness_centrality(
    G: Converted, u: Any = None, distance: Any = None, wf_improved: bool = True, sp: None = None
) -> Any:
    rows = None if u is None else G.rows([u])
    weighted = G.weighted(distance)
    weighted.require_nonnegative()
    if rows and not weighted.has_finite_sums:
        return _closeness_among_infinite_edges(G, weighted, rows, wf_improved)
    weighted.require_lengths()
    scores = gg.closeness(
        weighted.graph, sources=rows, wf_improved=bool(wf_improved), **weighted.metric
    )
    return G.by_node(scores, u)


def _closeness_among_infinite_edges(
    G: Converted, weighted: Weighted, rows: list[int], wf_improved: bool
) -> float:
    """One node's closeness, for lengths that `gg.closeness` refuses."""
    reach = reach_from(weighted, rows, direction="in")
    is_reached = np.isin(np.arange(len(G.nodes)), reach.rows)
    tails, heads = G.arcs
    total = float(reach.lengths.sum())
    if not total or (is_reached[heads] & ~is_reached[tails]).any():  # NetworkX's total is inf
        return 0.0
    others = len(reach.rows) - 1
    return others / total * (others / (len(G.nodes) - 1) if wf_improved else 1)


def _harmonic_passes(arguments: Arguments) -> float:
    share = min(share_of_nodes(arguments, "nbunch"), share_of_nodes(arguments, "sources"))
    return share and share * passes_from_each(arguments["G"], arguments["distance"])


@offer(_harmonic_passes)
def harmonic_centrality(
    G: Converted, nbunch: Any = None, distance: Any = None, sources: Any = None
) -> dict[Any, float]:
    weighted = G.weighted(distance)
    weighted.require_nonnegative()  # before iterators are spent
    if nbunch is None and sources is None:
        weighted.require_lengths()
        return G.by_node(gg.harmonic(weighted.graph, **weighted.metric))
    targets = G.rows(set(G.network.nbunch_iter(nbunch)))
    origins = G.rows(set(G.network.nbunch_iter(sources)))
    scores = np.zeros(len(G.nodes))
    if targets and len(origins) == len(G.nodes) and weighted.has_finite_sums:
        scores = gg.harmonic(weighted.graph, sources=targets, **weighted.metric)
    elif len(targets) < len(origins):  # search from whichever are fewer
        for chunk, lengths in distance_rows(weighted, targets, "in"):
            scores[chunk] = _nearness(lengths[:, origins]).sum(axis=1)
    else:
        for _, lengths in distance_rows(weighted, origins):
            scores += _nearness(lengths).sum(axis=0)
    return {G.nodes[row]: scores.item(row) for row in targets}


def _nearness(lengths: np.ndarray) -> np.ndarray:
    return np.reciprocal(lengths, out=np.zeros_like(lengths), where=lengths > 0)


@offer(lambda arguments: passes_from_each(arguments["G"], None))
def global_efficiency(G: Converted) -> float:
    n = len(G.nodes)
    return gg.harmonic(G.graph).sum().item() / (n * (n - 1)) if n > 1 else 0


def _if_unsupported_options(arguments: Arguments) -> str | None:
    if arguments["nstart"] is not None or arguments["dangling"] is not None:
        return "nstart and dangling are not supported"
    return (
        if_refused(checked_number, "alpha", arguments["alpha"], 1, "from 0 to 1")
        or if_refused(check_whole_number, "max_iter", arguments["max_iter"], 0)
        or if_refused(checked_number, "tol", arguments["tol"], np.inf, "positive")
        or (None if arguments["tol"] > 0 else "tol must be positive")
    )


@offer(always(10), _if_unsupported_options)  # NetworkX's time goes into building a matrix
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
    weighted = G.with_strengths(weight)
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
