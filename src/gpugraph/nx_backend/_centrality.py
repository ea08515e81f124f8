"""NetworkX's centralities."""

from __future__ import annotations

from typing import Any

import numpy as np

import gpugraph as gg
from gpugraph.nx_backend._converted import Converted, Weighted
from gpugraph.nx_backend._offers import Given, offer, share
from gpugraph.nx_backend._paths import distances


def _searches(given: Given) -> float:
    return 3 * (given["k"] or len(given["G"]))  # counting paths, and adding them up again


def _bad_sample(given: Given) -> str | None:
    is_fine = given["k"] is None or (isinstance(given["k"], int | np.integer) and given["k"] > 0)
    return None if is_fine else "k must be a positive integer"


@offer(_searches, _bad_sample)
def betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    endpoints: bool = False,
    seed: Any = None,
) -> dict[Any, float]:
    n, graph = len(G.nodes), _with_lengths(G, weight).graph
    sources = None if k is None or k == n else seed.sample(range(n), k)
    scores = G.call(
        gg.bc, graph, endpoints=bool(endpoints), **_options(normalized, weight, sources)
    )
    if sources is not None:
        heard = np.full(n, float(len(sources)))
        heard[sources] -= not endpoints  # no path from a source passes through it
        scores *= (n - (not endpoints)) / np.maximum(heard, 1)
    return G.by_node(scores)


@offer(_searches, _bad_sample)
def edge_betweenness_centrality(
    G: Converted,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    seed: Any = None,
) -> dict[Any, float]:
    n, (graph, weights), (tails, heads) = len(G.nodes), _with_lengths(G, weight), G.arcs
    sources = None if k is None else seed.sample(range(n), k)
    if not len(tails):
        return {}
    matrix = G.call(gg.edge_bc, graph, **_options(normalized, weight, sources))
    scores = matrix[tails, heads] * (n / (k or n))
    if G.network.is_multigraph():  # the shortest of parallel edges share the score
        is_shortest = (
            np.ones(len(tails)) if weights is None else weights == graph.to_scipy()[tails, heads]
        )
        _, pair = np.unique(tails.astype(np.int64) * n + heads, return_inverse=True)
        scores *= is_shortest / np.bincount(pair, is_shortest)[pair]
    if not graph.directed:  # NetworkX lists an edge from the end that it meets first
        _, first, position = np.unique(tails, return_index=True, return_inverse=True)
        met = np.zeros(n, int)
        met[tails] = first[position]
        scores = scores[met[tails] <= met[heads]]
    return dict(zip(G.network.edges, scores.tolist(), strict=True))


def _with_lengths(G: Converted, weight: Any) -> Weighted:
    """Declines before a sample is drawn, so that NetworkX still finds the seed unused."""
    weighted = G.weighted(weight)
    if (
        weighted.weights is not None
        and not ((weighted.weights > 0) & (weighted.weights < np.inf)).all()
    ):
        raise NotImplementedError("betweenness needs positive, finite weights")
    return weighted


def _options(normalized: bool, weight: Any, sources: list[int] | None) -> dict[str, Any]:
    """NetworkX's paths tie only if their lengths are the same float."""
    metric = {} if weight is None else {"weighted": True, "tie_tol": 0}
    return {"normalized": bool(normalized), "sources": sources, **metric}


@offer(lambda given: len(given["G"]) if given["u"] is None else 1)
def closeness_centrality(
    G: Converted, u: Any = None, distance: Any = None, wf_improved: bool = True
) -> Any:
    if u is None:
        options = {"weighted": distance is not None, "wf_improved": bool(wf_improved)}
        return G.by_node(G.call(gg.closeness, G.weighted(distance).graph, **options))
    _, lengths = distances(G, G.weighted(distance, reverse=True), G.rows([u]))
    others, total = len(lengths) - 1, float(lengths.sum())
    return others / total * (others / (len(G.nodes) - 1) if wf_improved else 1) if total else 0.0


@offer(lambda given: len(given["G"]) * min(share(given, "nbunch"), share(given, "sources")))
def harmonic_centrality(
    G: Converted, nbunch: Any = None, distance: Any = None, sources: Any = None
) -> dict[Any, float]:
    if nbunch is None and sources is None:
        graph = G.weighted(distance).graph
        return G.by_node(G.call(gg.harmonic, graph, weighted=distance is not None))
    weighted = G.weighted(distance)
    if weighted.weights is not None and (weighted.weights < 0).any():  # before iterators are spent
        raise NotImplementedError("gpugraph takes no negative weights")
    ends, starts = (G.rows({*G.network.nbunch_iter(nodes)}) for nodes in (nbunch, sources))
    scores, is_start = np.zeros(len(G.nodes)), np.isin(np.arange(len(G.nodes)), starts)
    if is_backwards := len(ends) < len(starts):
        weighted = G.weighted(distance, reverse=True)
    for row in ends if is_backwards else starts:
        reached, lengths = distances(G, weighted, [row])
        reached, nearness = reached[lengths > 0], 1 / lengths[lengths > 0]
        if is_backwards:
            scores[row] = nearness[is_start[reached]].sum()
        else:
            scores[reached] += nearness
    return {G.nodes[row]: scores.item(row) for row in ends}


def _own_start(given: Given) -> str | None:
    if given["nstart"] is not None or given["dangling"] is not None:
        return "PageRank starts from the uniform vector, and dangling mass follows personalization"
    return None if given["tol"] > 0 else "tol must be positive"


@offer(lambda _: 10, _own_start)  # NetworkX's time goes into building a matrix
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
    restart = None if personalization is None else [personalization.get(one, 0) for one in G.nodes]
    if restart is not None and not any(restart):
        raise ZeroDivisionError("the personalization is zero at every node")
    options = {"alpha": alpha, "max_iter": max_iter, "tol": tol * len(G.nodes)}
    graph = G.weighted(weight, "sum").graph
    return G.by_node(G.call(gg.pagerank, graph, personalization=restart, **options))
