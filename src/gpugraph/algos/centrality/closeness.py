"""Closeness and harmonic centrality: how near the other vertices are.

These are the forward passes of betweenness's searches. Each search adds its distances to the
vertices that it reaches, so following the arcs gives NetworkX's incoming distances.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.search_graph import Metric, SearchGraph
from gpugraph.algos.runner import run_driver, without_running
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

    def scores(call: Call, sums: DistanceSums) -> Array:
        total, reached_by = sums
        inverse_means = reached_by / call.xp.where(reached_by > 0, total, 1.0)
        if not wf_improved:
            return inverse_means
        return inverse_means * (reached_by / max(len(total) - 1, 1))

    return _from_distances(graph, metric, direction, progress, directed, device, scores)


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
    return _from_distances(graph, metric, direction, progress, directed, device, finish=None)


def _from_distances(
    graph: GraphLike,
    metric: Metric,
    direction: str,
    progress: bool | None,
    directed: bool | None,
    device: Devices,
    finish: Callable[[Call, DistanceSums], Array] | None,
) -> np.ndarray:
    """What `finish` makes of each row's sum of distances; or else the sum of their reciprocals."""
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    n = placed.n_vertices
    if not placed.n_edges:
        return without_running(placed, np.zeros(n))

    def driver(call: Call) -> Array:
        def over_all_ranks(values: Array) -> Array:
            return call.allreduce(search_graph.to_original_rows(values))

        search_graph = SearchGraph(call, metric, np.arange(n), "auto", backwards=direction == "out")
        total = call.xp.zeros(search_graph.graph.n)
        reached_by = None if finish is None else call.xp.zeros(len(total), np.uint32)
        search_graph.search(DistanceSums(total, reached_by))
        scale = search_graph.distance_scale
        if finish is None:
            return over_all_ranks(total / scale)
        return finish(call, DistanceSums(over_all_ranks(total * scale), over_all_ranks(reached_by)))

    return run_driver(placed, driver, progress=progress)
