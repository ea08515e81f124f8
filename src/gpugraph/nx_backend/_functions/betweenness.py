"""NetworkX's betweenness."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.algos.centrality.searches import SwallowedEdgeError
from gpugraph.nx_backend._converted import Converted
from gpugraph.nx_backend._functions.paths.searches import distance_rows
from gpugraph.nx_backend._offers import LEFT_TO_INNER_CALL, Arguments, Declined, offer
from gpugraph.nx_backend._weights import Weighted

FEW_SOURCES = 8


def _passes_from(n_sources: int, weight: Any) -> float:
    """Counting paths, and adding them up again. A few sources may all be in small components."""
    if n_sources < FEW_SOURCES:
        return n_sources  # NetworkX still fills dicts of all nodes for each
    return n_sources * (3 if weight is None else 8)


def _betweenness_passes(arguments: Arguments) -> float:
    if _if_bad_k(arguments):
        return 0  # NetworkX raises at once
    return _passes_from(int(arguments["k"] or len(arguments["G"])), arguments["weight"])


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
    weighted = _with_positive_lengths(G, weight)
    sources = None if k is None or k == n else seed.sample(range(n), k)
    scores = _scores(gg.bc, weighted, normalized, sources=sources, endpoints=bool(endpoints))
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
    weighted = _with_positive_lengths(G, weight)
    sources = None if k is None else seed.sample(range(n), k)
    if not len(G.arcs[0]):
        return {}
    matrix = _scores(gg.edge_bc, weighted, normalized, sources=sources)
    return _by_edge(G, weighted, matrix * (n / (k or n)))


@offer(LEFT_TO_INNER_CALL)
def bipartite_betweenness_centrality(G: Converted, nodes: Any) -> dict[Any, float]:
    top = set(nodes)
    bottom = G.row_of.keys() - top
    sides = (
        (top, _highest_score(len(top), len(bottom))),
        (bottom, _highest_score(len(bottom), len(top))),
    )
    scores = betweenness_centrality(G, normalized=False)
    for side, highest in sides:
        scores.update({node: scores[node] / highest for node in side})
    return scores


def _highest_score(own: int, other: int) -> float:
    """Borgatti and Halgin's bound on a node's betweenness, given the sizes of the two sides."""
    each, spare = divmod(own - 1, other)
    reach = other * (each + 1)
    return (reach * (reach + 2 * spare - each - 1) - spare * (2 * each - spare + 3)) / 2


def _subset_passes(arguments: Arguments) -> float:
    if _if_bad_subsets(arguments):
        return 0
    return _passes_from(len(arguments["sources"]), arguments["weight"])


def _if_bad_subsets(arguments: Arguments) -> str | None:
    # NetworkX would spend an iterator of targets on the first source.
    sources, targets = arguments["sources"], arguments["targets"]
    if not isinstance(sources, Collection) or not isinstance(targets, Collection):
        return "sources and targets must be collections"
    return None


@offer(_subset_passes, _if_bad_subsets)
def betweenness_centrality_subset(
    G: Converted, sources: Any, targets: Any, normalized: bool = False, weight: Any = None
) -> dict[Any, float]:
    weighted = _with_positive_lengths(G, weight)
    if not len(sources):
        return dict.fromkeys(G.nodes, 0.0)
    return G.by_node(_scores(gg.bc, weighted, normalized, **_subsets(G, sources, targets)))


@offer(_subset_passes, _if_bad_subsets)
def edge_betweenness_centrality_subset(
    G: Converted, sources: Any, targets: Any, normalized: bool = False, weight: Any = None
) -> dict[Any, float]:
    weighted = _with_positive_lengths(G, weight)
    subsets = _subsets(G, sources, targets)
    if not len(sources) or not len(G.arcs[0]):
        return dict.fromkeys(G.network.edges, 0.0)
    _require_one_path_to(weighted, subsets["sources"], subsets["target_weights"] == 0)
    return _by_edge(G, weighted, _scores(gg.edge_bc, weighted, normalized, **subsets))


def _subsets(G: Converted, sources: Any, targets: Any) -> dict[str, np.ndarray]:
    """Our arguments for NetworkX's. A source counts each time it is listed, and a target once."""
    n = len(G.nodes)
    repeats = np.bincount([G.row_of[node] for node in sources], minlength=n)
    is_target = np.zeros(n)
    is_target[[G.row_of[node] for node in targets if node in G.row_of]] = 1
    subsets = {"sources": np.flatnonzero(repeats), "target_weights": is_target}
    return subsets | {"source_weights": repeats} if (repeats > 1).any() else subsets


def _require_one_path_to(weighted: Weighted, sources: np.ndarray, is_passed: np.ndarray) -> None:
    """Decline if shortest paths from a source meet at one of the rows that `is_passed` marks.

    At a node that is no target, NetworkX shares the flow evenly among the edges that lead there,
    and not among the paths. Its scores are then not betweenness.
    """
    edges = weighted.matrix.tocoo()
    is_kept = is_passed[edges.col] & (edges.row != edges.col)
    if not is_kept.any():
        return
    tails, heads = edges.row[is_kept], edges.col[is_kept]
    lengths = 1 if weighted.weights is None else edges.data[is_kept]
    for _, matrix in distance_rows(weighted, sources):
        for distances in matrix:
            at_heads = distances[heads]
            is_tight = (distances[tails] + lengths == at_heads) & (at_heads < np.inf)
            if np.bincount(heads[is_tight]).max(initial=0) > 1:
                raise Declined("shortest paths must not tie, except at the targets")


def _by_edge(G: Converted, weighted: Weighted, matrix: sp.csr_array) -> dict[Any, float]:
    tails, heads = (ends[G.edge_arcs] for ends in G.arcs)
    scores = matrix[tails, heads]
    if G.network.is_multigraph():  # the shortest of parallel edges share the score
        is_shortest = np.ones(len(tails), bool)
        if weighted.weights is not None:
            is_shortest = weighted.weights[G.edge_arcs] == weighted.matrix[tails, heads]
        _, pair = np.unique(tails.astype(np.int64) * len(G.nodes) + heads, return_inverse=True)
        scores *= is_shortest / np.bincount(pair, is_shortest)[pair]
    return dict(zip(G.network.edges, scores.tolist(), strict=True))


def _with_positive_lengths(G: Converted, weight: Any) -> Weighted:
    """The graph with valid lengths. It declines before a sample is drawn, to spare the seed.

    Across an edge of no length, the paths that NetworkX counts depend on the order of its heap.
    """
    weighted = G.weighted(weight)
    lengths = weighted.weights
    if lengths is not None and not ((lengths > 0) & (lengths < np.inf)).all():
        raise Declined("weights must be positive and finite")
    weighted.require_lengths()
    return weighted


def _scores(
    function: Callable[..., Any], weighted: Weighted, normalized: bool, **options: Any
) -> Any:
    """The result of `bc` or `edge_bc`. In NetworkX, paths tie only if they are the same float."""
    metric = {} if weighted.weights is None else {"weighted": True, "tie_tol": 0}
    try:
        return function(weighted.graph, normalized=bool(normalized), **metric, **options)
    except ValueError as error:
        # All else that gpugraph refuses is declined beforehand, but only a search can find this.
        if isinstance(error.__context__, SwallowedEdgeError):
            raise Declined("a weight is too small to change the length of a path") from error
        raise
