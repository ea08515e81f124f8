"""Betweenness centrality: for each vertex, the share of shortest paths that pass through it.

Brandes' algorithm (2001): one breadth-first search per source counts shortest paths, and a pass
back over its levels adds up dependencies. Weights and self-loops are ignored. `_searches` runs
the methods; this file checks the arguments, folds trees away and scales the result.
"""

from __future__ import annotations

import logging
import random
from typing import Any

import numpy as np

from gpugraph._batches import Progress
from gpugraph.algos._calls import attempt, check_choice, check_whole_number, checked_rows
from gpugraph.algos._searches import METHODS, Searches
from gpugraph.device import Array
from gpugraph.graph import as_graph, check_flag
from gpugraph.kernels.arrays import Sources
from gpugraph.layouts.folding import Folded, bytes_to_fold
from gpugraph.layouts.pattern import Pattern

__all__ = ["bc"]

_log = logging.getLogger("gpugraph")


def bc(
    graph: Any,
    *,
    normalized: bool = False,
    endpoints: bool = False,
    sources: Any = None,
    k: int | None = None,
    seed: int = 0,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: str | None = None,
) -> np.ndarray:
    """Unweighted betweenness centrality, on the scale of ``networkx.betweenness_centrality``.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    normalized : bool
        Divide by the number of pairs. NetworkX does so by default; this function does not.
    endpoints : bool
        Count a path for its two ends as well.
    sources : row or rows, optional
        Only these sources' share, so that disjoint sets add up to the exact score.
    k : int, optional
        Estimate from this many sources, drawn as NetworkX draws them.
    seed : int
        Fixes which sources `k` draws.
    method : {"auto", "work-efficient", "edge-parallel", "hybrid"}
        All give the same scores, up to rounding. On the CPU the named ones share one kernel.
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
    """
    check_flag("normalized", normalized)
    check_flag("endpoints", endpoints)
    check_flag("progress", progress, optional=True)
    check_whole_number("seed", seed)
    check_choice("method", method, METHODS)
    if sources is not None and k is not None:
        raise ValueError(f"k={k!r} draws its own sources; pass either k or sources")
    graph = as_graph(graph, directed, device)
    n = graph.n_vertices
    rows = _checked_sources(sources, n) if k is None else _sampled_sources(k, seed, n)
    if not len(rows) or not graph.n_edges:
        return np.zeros(n)

    scores = attempt(
        graph,
        lambda frugal: _pair_sums(
            graph._pattern(), rows, bool(endpoints), method, progress, frugal
        ),
    )
    _rescale(scores, graph.directed, normalized, endpoints, None if k is None else rows)
    return scores


def _pair_sums(
    whole: Pattern, rows: np.ndarray, endpoints: bool, method: str, show: bool | None, frugal: bool
) -> np.ndarray:
    """Unscaled scores, over ordered pairs whose source is in `rows`."""
    device = whole.device
    if method == "auto" and (frugal or _is_tiny(whole, len(rows))):
        method = "work-efficient"
        _log.info("bc: %s, because %s", method, "it is lean" if frugal else "the job is tiny")
    if method == "auto" and _should_fold(whole, len(rows)):
        return device.download(_folded_sums(whole.layout(Folded), rows, endpoints, show))
    sources = Sources(device.upload(rows, np.uint32), device.upload(np.ones(len(rows))))
    with Progress(len(rows), "source", show) as bar:
        return device.download(Searches(whole, endpoints, bar).run(sources, method))


def _is_tiny(whole: Pattern, source_count: int) -> bool:
    """A few sources count as many, because a few do not fill the device."""
    reach = 0.5 if whole.directed else 1  # a directed search seldom meets every edge
    return reach * (whole.n + whole.m) * max(source_count, 256) <= whole.device.trivial_work


def _should_fold(whole: Pattern, source_count: int) -> bool:
    device = whole.device
    # A long tail costs a barrier per level however few the sources are, and it may be a tree.
    pays = source_count >= device.layout_cost or (
        device.lanes > 1 and whole.depth_sample.has_long_tail
    )
    return pays and ((Folded,) in whole.layouts or bytes_to_fold(whole) <= device.spare_bytes())


def _folded_sums(folded: Folded, rows: np.ndarray, endpoints: bool, show: bool | None) -> Array:
    core, vertices = folded.core, folded.vertices
    device, xp, n = core.device, core.device.xp, len(folded.parent)
    _log.info("bc: searching %d of %d vertices; the rest are isolated or in trees", core.n, n)
    is_source = xp.zeros(n)
    is_source[device.upload(rows)] = 1
    sources_below = folded.subtree_sums(is_source)
    if core.directed:
        scores = xp.zeros(n)
    else:
        scores = _tree_sums(folded, is_source, sources_below, endpoints)

    weights = sources_below[vertices]
    chosen = folded.source_order[weights[folded.source_order] > 0]
    sources = Sources(chosen.astype(np.uint32), weights[chosen])
    targets = folded.subtree_size[vertices].astype(np.uint32)
    if len(chosen) and core.m:
        with Progress(len(chosen), "source", show) as bar:
            searches = Searches(core, endpoints and core.directed, bar, targets)
            scores[vertices] += searches.run(sources, "auto")
    return scores


def _tree_sums(folded: Folded, is_source: Array, sources_below: Array, endpoints: bool) -> Array:
    """What needs no search: the pairs with an end in a vertex's own subtree."""
    xp, size, child = folded.core.device.xp, folded.subtree_size, folded.hanging
    others, all_sources = folded.component_size - 1, folded.component_sums(is_source)
    scores = (all_sources - sources_below) * (size - 1)  # from outside, into the subtree
    leaving = sources_below * (others - size)  # from a subtree, past its parent
    xp.add.at(scores, folded.parent[child], leaving[child])
    if endpoints:
        scores += all_sources + is_source * (others - 1)
    return scores


def _rescale(
    scores: np.ndarray, directed: bool, normalized: bool, endpoints: bool, sample: np.ndarray | None
) -> None:
    n = len(scores)
    ends = n if endpoints else n - 1  # how many vertices can be an end of a path that counts
    if ends < 2:
        return
    scale = 1 / (ends * (ends - 1)) if normalized else 1 if directed else 0.5
    if sample is None or len(sample) == n:
        scores *= scale
        return
    own = scores[sample]
    scores *= scale * ends / len(sample)
    if not endpoints:  # a sampled vertex heard from one source fewer; from none, it stays 0
        scores[sample] = own * (scale * ends / max(len(sample) - 1, 1))


def _sampled_sources(k: int, seed: int, n: int) -> np.ndarray:
    check_whole_number("k", k)
    if not 1 <= k <= n:
        raise ValueError(f"k={k} must be from 1 to the number of vertices, {n}")
    return np.sort(random.Random(int(seed)).sample(range(n), int(k)))


def _checked_sources(sources: Any, n: int) -> np.ndarray:
    if sources is None:
        return np.arange(n)
    rows = checked_rows("sources", sources, n)
    if len(repeats := rows[1:][rows[1:] == rows[:-1]]):
        raise ValueError(f"sources holds {repeats[0]} more than once; list each source once")
    return rows
