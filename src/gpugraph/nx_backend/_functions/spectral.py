"""NetworkX's eigenvector and Katz centralities, and HITS."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from typing import Any

import networkx as nx
import numpy as np

import gpugraph as gg
from gpugraph.algos.ranking.convergence import Diverges, NotConverged
from gpugraph.graph.arguments import check_whole_number, checked_number
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._costs import always, as_passes
from gpugraph.nx_backend._offers import Arguments, Declined, if_given, if_refused, offer

ITERATION_PASSES = 20
MIN_DENSE_NODES = 3000  # for which NetworkX's solution takes about a second
MAX_TOL = 1e-6  # however loose a `tol` NetworkX was to stop at
HITS_ITERATIONS = 20  # of ours for each of NetworkX's, which may be a whole restart of ARPACK
EXACT_TOL = 1e-12  # in place of a direct solution


def _if_unsupported(arguments: Arguments) -> str | None:
    return (
        if_given("nstart")(arguments)
        or if_refused(checked_number, "alpha", arguments.get("alpha", 0))
        or if_refused(check_whole_number, "max_iter", arguments.get("max_iter", 0), 0)
        or if_refused(checked_number, "tol", arguments.get("tol", 0))
    )


def _exact_tol(G: Converted) -> float:
    """No finer than the rounding of a sum over all nodes, or iterating might never get there."""
    return max(EXACT_TOL, len(G.nodes) * sys.float_info.epsilon)


def _unit(scores: np.ndarray) -> np.ndarray:
    return scores / (np.linalg.norm(scores) or 1)


def _within(
    tol: float,
    max_iter: int,
    iterate: Callable[..., np.ndarray],
    step: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Our scores. Any that miss our stricter rule must pass NetworkX's, on one more `step`."""
    try:
        if tol and max_iter:
            return iterate(tol=min(tol, MAX_TOL), max_iter=max_iter)
    except NotConverged as error:
        scores = error.last_iterate
        if np.abs(step(scores) - scores).sum() < len(scores) * tol:
            return scores
    except Diverges as error:
        raise nx.PowerIterationFailedConvergence(max_iter) from error
    raise nx.PowerIterationFailedConvergence(max_iter)


def _exactly(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Our answer, for a call that NetworkX would solve in another way if iterating fails."""
    try:
        return function(*arguments, **options)
    except (NotConverged, Diverges) as error:
        raise Declined("iterating does not converge") from error


def _require_a_node(G: Converted) -> None:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("The null graph has no centrality.")


@offer(always(ITERATION_PASSES), _if_unsupported)
def eigenvector_centrality(
    G: Converted, max_iter: int = 100, tol: float = 1e-6, nstart: Any = None, weight: Any = None
) -> dict[Any, float]:
    _require_a_node(G)
    graph = G.with_strengths(weight or None).graph
    scores = _within(
        tol,
        max_iter,
        lambda **limits: gg.eigenvector(graph, **limits),
        lambda last: _unit(last + last @ graph.to_scipy()),
    )
    return G.by_node(scores)


@offer(always(10), _if_unsupported)
def eigenvector_centrality_numpy(
    G: Converted, weight: Any = None, max_iter: int = 50, tol: float = 0
) -> dict[Any, float]:
    """`max_iter` counts ARPACK's restarts, of which there are none here."""
    _require_a_node(G)
    graph = G.with_strengths(weight).graph
    if not G.is_strongly_connected:  # which NetworkX refuses, in its own words
        return nx.eigenvector_centrality_numpy(G.network, backend="networkx")
    return G.by_node(_exactly(gg.eigenvector, graph, tol=min(tol or _exact_tol(G), MAX_TOL)))


def _beta(G: Converted, beta: Any) -> np.ndarray:
    if isinstance(beta, Mapping) and set(beta) != set(G.nodes):
        raise nx.NetworkXError("beta must have a value for every node")
    each = [beta[node] for node in G.nodes] if isinstance(beta, Mapping) else [beta]
    if reason := next(filter(None, (if_refused(checked_number, "beta", one) for one in each)), ""):
        raise Declined(reason)
    return np.ones(len(G.nodes)) * np.array(each, float)


@offer(always(ITERATION_PASSES), _if_unsupported)
def katz_centrality(
    G: Converted,
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: Any = None,
    normalized: bool = True,
    weight: Any = None,
) -> dict[Any, float]:
    if not G.nodes:
        return {}
    graph, beta = G.with_strengths(weight).graph, _beta(G, beta)
    scores = _within(
        tol,
        max_iter,
        lambda **limits: gg.katz(graph, alpha, beta, normalized=False, **limits),
        lambda last: alpha * (last @ graph.to_scipy()) + beta,
    )
    return G.by_node(_unit(scores) if normalized else scores)


def _dense_passes(arguments: Arguments) -> float:
    """NetworkX solves a dense system. That must dwarf our iterations, which may be in vain."""
    network = arguments["G"]
    return as_passes(network, len(network) ** 2) if len(network) >= MIN_DENSE_NODES else 0


@offer(_dense_passes, _if_unsupported)
def katz_centrality_numpy(
    G: Converted, alpha: float = 0.1, beta: Any = 1.0, normalized: bool = True, weight: Any = None
) -> dict[Any, float]:
    if not G.nodes:
        return {}
    graph, beta = G.with_strengths(weight).graph, _beta(G, beta)
    return G.by_node(
        _exactly(gg.katz, graph, alpha, beta, normalized=bool(normalized), tol=_exact_tol(G))
    )


def _if_unsupported_for_hits(arguments: Arguments) -> str | None:
    if not arguments["normalized"]:
        return "only normalized scores are supported, since the others' scale depends on the method"
    if arguments["method"] not in ("power_iteration", "svd"):
        return f"there is no method {arguments['method']!r}"
    return _if_unsupported(arguments)


@offer(always(10), _if_unsupported_for_hits)
def hits(
    G: Converted,
    max_iter: int = 100,
    tol: float = 1e-8,
    nstart: Any = None,
    normalized: bool = True,
    method: str = "power_iteration",
) -> tuple[dict[Any, float], dict[Any, float]]:
    if not G.nodes:
        return {}, {}
    weighted = G.with_strengths("weight")
    if not weighted.matrix.data.any():
        raise Declined("the graph must have an edge")
    try:
        tol = min(tol or _exact_tol(G), MAX_TOL)
        scores = gg.hits(weighted.graph, tol=tol, max_iter=HITS_ITERATIONS * max_iter)
    except NotConverged:
        raise nx.PowerIterationFailedConvergence(max_iter) from None
    return G.by_node(scores.hubs), G.by_node(scores.authorities)
