"""Betweenness centrality: for each vertex or edge, the share of shortest paths through it.

Brandes' algorithm (2001): a forward pass from each source counts shortest paths, and a backward
pass accumulates dependencies. Self-loops are ignored. This file checks the arguments and scales the
result, which `scores.py` finds exactly and `estimate.py` within a stated error.
"""

from __future__ import annotations

import random
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.estimate import CONFIDENCE, Guarantee, estimate
from gpugraph.algos.centrality.metric import Metric, PairWeights
from gpugraph.algos.centrality.scores import edge_scores, vertex_scores
from gpugraph.algos.centrality.searches import METHODS
from gpugraph.algos.runner import PerEntry, run_driver, without_running
from gpugraph.graph.arguments import (
    Seed,
    check_choice,
    check_flag,
    check_progress,
    check_whole_number,
    checked_rows,
    checked_seed,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.distances.ties import TIE_TOL
from gpugraph.runtime.arrays import Array

__all__ = ["bc", "edge_bc"]


@collective
def bc(
    graph: GraphLike,
    *,
    weighted: bool = False,
    normalized: bool = False,
    endpoints: bool = False,
    sources: Any = None,
    k: int | None = None,
    error: float | None = None,
    confidence: float = CONFIDENCE,
    source_weights: Any = None,
    target_weights: Any = None,
    cutoff: float | None = None,
    tie_tol: float = TIE_TOL,
    seed: Seed = 0,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """Betweenness centrality, on the scale of ``networkx.betweenness_centrality``.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    weighted : bool
        Take the weights as lengths, which must be finite and not negative, rather than count hops.
        Among equally short paths, only those with the fewest edges of length 0 count.
    normalized : bool
        Divide by the number of pairs. NetworkX does so by default; this function does not.
    endpoints : bool
        Count a path for its two ends as well.
    sources : row or rows, optional
        Only these sources' share, so that disjoint sets add up to the exact score.
    k : int, optional
        Estimate from this many sources, drawn as NetworkX draws them.
    error : float, optional
        Estimate from as many samples as it takes for every normalised score to be within this of
        the exact one. It does not combine with `sources`, `k` or the weights of pairs.
    confidence : float
        The probability with which `error` holds, for all rows at once.
    source_weights, target_weights : array or Series, optional
        A number for each vertex, which is not negative. The pair (s, t) then counts
        ``source_weights[s] * target_weights[t]`` times. Vertices that a Series lacks count as 0.
    cutoff : float, optional
        Count only shortest paths up to this length, or this many hops.
    tie_tol : float
        Weighted paths tie if their lengths differ by no more than this share. Decimals stored as
        float32 need about 1e-6.
    seed : int, random generator or None
        Fixes the sample that `k` or `error` draws.
    method : {"auto", "work-efficient", "edge-parallel", "hybrid"}
        All give the same scores, up to rounding. On the CPU the named ones share one kernel.
        With `error`, a named method samples whole sources, where "auto" may sample pairs.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    float64 array
        One score per row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.bc(gg.Graph.from_edges([0, 1, 2], [1, 2, 3]))
    array([0., 2., 2., 0.])
    >>> triangle = gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [0.1, 0.2, 0.3])
    >>> gg.bc(triangle, weighted=True).tolist()
    [0.0, 0.5, 0.0]
    >>> star = gg.Graph.from_edges([0] * 5000, range(1, 5001))
    >>> bool(gg.bc(star, error=0.01, normalized=True)[0] >= 0.99)
    True
    """
    check_flag("endpoints", endpoints)
    metric = Metric.checked(weighted, cutoff, tie_tol)
    _check_options(normalized, sources, k, method, progress)
    weights = {"source_weights": source_weights, "target_weights": target_weights}
    guarantee = Guarantee.checked(error, confidence, k=k, sources=sources, **weights)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    whole_seed = checked_seed(seed, placed.comm)
    source_rows = None if guarantee else _source_rows(sources, k, whole_seed, n)
    sample = None if k is None else source_rows
    pairs = PairWeights.checked(source_weights, target_weights, placed.data)
    if not placed.n_edges:
        return without_running(placed, np.zeros(n))

    def driver(call: Call) -> Array:
        scores = None
        if guarantee:
            scores = estimate(call, guarantee, metric, method, bool(endpoints), whole_seed)
        if scores is None:
            rows = np.arange(n) if source_rows is None else source_rows
            scores = vertex_scores(call, metric, pairs, rows, method, bool(endpoints))
        _rescale(scores, n, placed.directed, normalized, endpoints, sample)
        return scores

    return run_driver(placed, driver, progress=progress)


@collective
def edge_bc(
    graph: GraphLike,
    *,
    weighted: bool = False,
    normalized: bool = False,
    sources: Any = None,
    k: int | None = None,
    source_weights: Any = None,
    target_weights: Any = None,
    cutoff: float | None = None,
    tie_tol: float = TIE_TOL,
    seed: Seed = 0,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """Edge betweenness, on the scale of ``networkx.edge_betweenness_centrality``.

    The arguments are those of `bc`, but for `error`, `confidence` and `endpoints`: a path always
    counts for all its edges.

    Returns
    -------
    float64 csr_array
        An entry for each of the graph's, zeros included. Both entries of an undirected edge hold
        its score.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.edge_bc(gg.Graph.from_edges([0, 1, 2], [1, 2, 3])).toarray()[1].tolist()
    [3.0, 0.0, 4.0, 0.0]
    """
    metric = Metric.checked(weighted, cutoff, tie_tol)
    _check_options(normalized, sources, k, method, progress)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    source_rows = _source_rows(sources, k, checked_seed(seed, placed.comm), n)
    sample = None if k is None else source_rows
    pairs = PairWeights.checked(source_weights, target_weights, placed.data)
    if not placed.n_edges:
        return without_running(placed, sp.csr_array((n, n)))

    def driver(call: Call) -> PerEntry:
        scores = edge_scores(call, metric, pairs, source_rows, method)
        _rescale(scores, n, placed.directed, normalized, endpoints=True, sample=sample)
        return PerEntry(call.device_graph.outgoing, scores)

    return run_driver(placed, driver, progress=progress)


def _check_options(
    normalized: bool, sources: Any, k: int | None, method: str, progress: bool | None
) -> None:
    check_flag("normalized", normalized)
    check_progress(progress)
    check_choice("method", method, METHODS)
    if sources is not None and k is not None:
        raise ValueError(f"k={k!r} draws its own sources; pass either k or sources")


def _rescale(
    scores: Array,
    n: int,
    directed: bool,
    normalized: bool,
    endpoints: bool,
    sample: np.ndarray | None,
) -> None:
    """Put sums over ordered pairs on NetworkX's scale, in place. `sample` is the sources drawn."""
    ends = n if endpoints else n - 1  # how many vertices can be an end of a path that counts
    if ends < 2:
        return
    scale = 1 / (ends * (ends - 1)) if normalized else 1 if directed else 0.5
    if sample is None or len(sample) == n:
        scores *= scale
        return
    scores *= scale * ends / len(sample)
    if not endpoints:  # a sampled vertex scores from one source fewer; from none, it stays 0
        scores[sample] *= len(sample) / max(len(sample) - 1, 1)


def _source_rows(sources: Any, k: int | None, seed: int, n: int) -> np.ndarray:
    """The rows that `sources` gives, or else the `k` that NetworkX would draw; sorted."""
    if k is None:
        return _checked_sources(sources, n)
    check_whole_number("k", k)
    if not 1 <= k <= n:
        raise ValueError(f"k={k} must be from 1 to the number of vertices, {n}")
    return np.sort(random.Random(seed).sample(range(n), int(k)))


def _checked_sources(sources: Any, n: int) -> np.ndarray:
    """The distinct rows that `sources` gives, sorted; by default, all."""
    if sources is None:
        return np.arange(n)
    rows = checked_rows("sources", sources, n)
    if len(repeats := rows[1:][rows[1:] == rows[:-1]]):
        raise ValueError(f"sources holds {repeats[0]} more than once; list each source once")
    return rows
