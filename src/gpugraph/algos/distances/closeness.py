"""Closeness and harmonic centrality: how near the other vertices are.

A vertex's score comes from its own search. NetworkX takes the distances to the vertex, so by
default that search goes against the arcs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.lengths import check_summable, common_length, weighted_graph
from gpugraph.algos.distances.search_graph import measured_graph
from gpugraph.algos.distances.summaries import summaries
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import rows_or_all
from gpugraph.graph.arguments import check_choice, check_flag, check_progress, checked_cutoff
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.distances.ties import TIE_TOL
from gpugraph.runtime.arrays import Array

__all__ = ["closeness", "harmonic"]

DIRECTIONS = ("in", "out")


@collective
def closeness(
    graph: GraphLike,
    *,
    weighted: bool = False,
    sources: Any = None,
    cutoff: float | None = None,
    direction: str = "in",
    wf_improved: bool = True,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """One over the mean distance from the vertices that reach each, as in NetworkX.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    weighted : bool
        Take the weights as lengths, which must be finite and not negative, rather than count hops.
    sources : row or rows, optional
        Score only these rows. The others get NaN.
    cutoff : float, optional
        Vertices farther than this count as unreachable.
    direction : {"in", "out"}
        In a directed graph, use the distances to each vertex, or those from it.
    wf_improved : bool
        Scale by the share of the other vertices that are within reach (Wasserman and Faust).
    progress, directed, device
        As for `bc`.

    Returns
    -------
    float64 array
        One score per row; 0 if nothing is within reach, or all that is lies at distance 0.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.closeness(gg.Graph.from_edges([0, 1, 2], [1, 2, 3])).tolist()
    [0.5, 0.75, 0.75, 0.5]
    """
    check_flag("wf_improved", wf_improved)
    limit = _checked_options(weighted, cutoff, direction, progress)
    placed = as_placed(graph, directed, device)

    def scores(call: Call, summary: Summary, scale: float) -> Array:
        others = summary.reached - 1
        inverse_means = others / call.xp.where(summary.total > 0, summary.total * scale, np.inf)
        if not wf_improved:
            return inverse_means
        return inverse_means * (others / max(placed.n_vertices - 1, 1))

    return _scored(placed, weighted, sources, limit, direction, progress, scores)


@collective
def harmonic(
    graph: GraphLike,
    *,
    weighted: bool = False,
    sources: Any = None,
    cutoff: float | None = None,
    direction: str = "in",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The sum of one over the distance from each other vertex, as in NetworkX.

    The arguments are those of `closeness`. A vertex at distance 0 adds nothing.

    Returns
    -------
    float64 array
        One score per row, not normalised.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.harmonic(gg.Graph.from_edges([0, 1], [1, 2])).tolist()
    [1.5, 2.0, 1.5]
    """
    limit = _checked_options(weighted, cutoff, direction, progress)
    placed = as_placed(graph, directed, device)

    def scores(call: Call, summary: Summary, scale: float) -> Array:
        return summary.total / scale

    return _scored(placed, weighted, sources, limit, direction, progress, scores, reciprocals=True)


def _checked_options(weighted: bool, cutoff: Any, direction: str, progress: bool | None) -> float:
    """Returns the greatest distance that counts. One that ties with the cutoff is within it."""
    check_flag("weighted", weighted)
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    return checked_cutoff(cutoff) * (1 + TIE_TOL if weighted else 1)


def _scored(
    graph: PlacedGraph,
    weighted: bool,
    sources: Any,
    cutoff: float,
    direction: str,
    progress: bool | None,
    scores: Callable[[Call, Summary, float], Array],
    reciprocals: bool = False,
) -> np.ndarray:
    """Each row's score, or NaN. `scores` is told how long a distance of 1 really is."""
    n = graph.n_vertices
    rows = rows_or_all("sources", sources, n)

    def driver(call: Call) -> Array:
        scale: float | None = 1.0
        if weighted:
            check_summable(call, weighted_graph(call))
            scale = common_length(weighted_graph(call))
        measured = measured_graph(call, scale is None, direction, in_float64=True)
        summary = summaries(call, measured, rows, cutoff / (scale or 1), reciprocals)
        answer = call.xp.full(n, np.nan)
        answer[call.device.upload(rows)] = scores(call, summary, scale or 1.0)
        return answer

    return run_driver(graph, driver, progress=progress)
