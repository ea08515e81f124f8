"""Closeness and harmonic centrality: how near the other vertices are.

These are the forward halves of betweenness's searches. Each search adds its distances to the
vertices that it reaches, so following the arcs gives NetworkX's incoming distances.
"""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.search_graph import Metric, SearchGraph
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import check_choice, check_flag, check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.kernels.centrality.types import Nearness
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.choice import Devices

__all__ = ["closeness", "harmonic"]

DIRECTIONS = ("in", "out")


@collective
def closeness(
    graph: GraphLike,
    *,
    weighted: bool = False,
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
        Take the weights as lengths, which must be positive and finite, rather than count hops.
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
        One score per row; 0 if nothing is within reach.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.closeness(gg.Graph.from_edges([0, 1, 2], [1, 2, 3])).tolist()
    [0.5, 0.75, 0.75, 0.5]
    """
    check_flag("wf_improved", wf_improved)
    metric = Metric.checked(weighted, cutoff)
    total, count = _nearness(graph, metric, direction, False, progress, directed, device)
    scores = np.divide(count, total, out=np.zeros(len(total)), where=count > 0)
    return scores * (count / max(len(count) - 1, 1)) if wf_improved else scores


@collective
def harmonic(
    graph: GraphLike,
    *,
    weighted: bool = False,
    cutoff: float | None = None,
    direction: str = "in",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The sum of one over the distance from each other vertex, as in NetworkX.

    The arguments are those of `closeness`.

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
    metric = Metric.checked(weighted, cutoff)
    return _nearness(graph, metric, direction, True, progress, directed, device).total


def _nearness(
    graph: GraphLike,
    metric: Metric,
    direction: str,
    reciprocal: bool,
    show: bool | None,
    directed: bool | None,
    device: Devices,
) -> Nearness:
    """On the host, by row."""
    check_choice("direction", direction, DIRECTIONS)
    check_progress(show)
    placed = as_placed(graph, directed, device)
    rows = np.arange(placed.n_vertices)
    if not placed.n_edges:
        return Nearness(np.zeros(len(rows)), np.zeros(len(rows)))

    def driver(call: Call) -> Nearness:
        def from_all(sums: Array) -> Array:
            return call.allreduce(course.on_rows(sums))

        course = SearchGraph(call, metric, rows, "auto", backwards=direction == "out")
        n = course.pattern.n
        total, count = course.zeros(n), None if reciprocal else course.zeros(n, np.uint32)
        course.search(Nearness(total, count))
        if reciprocal:
            return Nearness(from_all(total / course.unit), None)
        return Nearness(from_all(total * course.unit), from_all(count))

    return run_driver(placed, driver, progress=show)
