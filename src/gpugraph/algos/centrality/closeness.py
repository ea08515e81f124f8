"""Closeness and harmonic centrality: how near the other vertices are.

These are the forward passes of betweenness's searches. Each search adds its distances to the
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
from gpugraph.graph.devices import Devices
from gpugraph.kernels.centrality.types import DistanceSums
from gpugraph.runtime.arrays import Array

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
    total, reached_by = _distance_sums(
        graph, metric, direction, progress, directed, device, reciprocal=False
    )
    n = len(total)
    scores = np.divide(reached_by, total, out=np.zeros(n), where=reached_by > 0)
    return scores * (reached_by / max(n - 1, 1)) if wf_improved else scores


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
    sums = _distance_sums(graph, metric, direction, progress, directed, device, reciprocal=True)
    return sums.total


def _distance_sums(
    graph: GraphLike,
    metric: Metric,
    direction: str,
    progress: bool | None,
    directed: bool | None,
    device: Devices,
    reciprocal: bool,
) -> DistanceSums:
    """Each row's sum of distances, or of their reciprocals, over all sources, on the host."""
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    if not placed.n_edges:
        return DistanceSums(np.zeros(n), np.zeros(n))

    def driver(call: Call) -> DistanceSums:
        def over_all_ranks(values: Array) -> Array:
            return call.allreduce(search_graph.to_original_rows(values))

        search_graph = SearchGraph(call, metric, np.arange(n), "auto", backwards=direction == "out")
        total = call.xp.zeros(search_graph.graph.n)
        reached_by = None if reciprocal else call.xp.zeros(len(total), np.uint32)
        search_graph.search(DistanceSums(total, reached_by))
        scale = search_graph.distance_scale
        if reciprocal:
            return DistanceSums(over_all_ranks(total / scale), None)
        return DistanceSums(over_all_ranks(total * scale), over_all_ranks(reached_by))

    return run_driver(placed, driver, progress=progress)
