"""How far apart a graph's vertices are: at most from each, at most in all, and on average.

All are exact, and are taken over the pairs that have a path, as in igraph. `bounds.py` spares the
first two most of their searches.
"""

from __future__ import annotations

import math

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.bounds import Bounds
from gpugraph.algos.distances.search_graph import measured_graph
from gpugraph.algos.distances.summaries import summaries
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import DIRECTIONS, check_choice, check_flag, check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.runtime.arrays import Array

__all__ = ["average_distance", "diameter", "eccentricity"]


@collective
def eccentricity(
    graph: GraphLike,
    *,
    weighted: bool = False,
    direction: str = "out",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The distance from each vertex to the farthest one that it reaches.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    weighted, direction, progress, directed, device
        As for `distances`.

    Returns
    -------
    float64 array
        One value per row; 0 if it reaches no other.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.eccentricity(gg.Graph.from_edges([0, 1, 3], [1, 2, 4])).tolist()
    [2.0, 1.0, 2.0, 1.0, 1.0]
    """
    check_flag("weighted", weighted)
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)

    def driver(call: Call) -> Array:
        measured = measured_graph(call, weighted, direction, in_float64=True)
        bounds = Bounds(call, measured, diameter_only=False)
        if len(left := bounds.narrow()):
            bounds.lower[left] = summaries(call, measured, left).farthest
        return bounds.lower

    return run_driver(as_placed(graph, directed, device), driver, progress=progress)


@collective
def diameter(
    graph: GraphLike,
    *,
    weighted: bool = False,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> float:
    """The greatest distance between two vertices that have a path, or 0 if none do.

    The arguments are those of `eccentricity`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.diameter(gg.Graph.from_edges([0, 1, 3], [1, 2, 4]))
    2.0
    """
    check_flag("weighted", weighted)
    check_progress(progress)

    def driver(call: Call) -> float:
        measured = measured_graph(call, weighted, in_float64=True)
        bounds = Bounds(call, measured, diameter_only=True)
        if not len(left := bounds.narrow()):
            return bounds.diameter
        return max(bounds.diameter, float(summaries(call, measured, left).farthest.max()))

    return run_driver(as_placed(graph, directed, device), driver, progress=progress)


@collective
def average_distance(
    graph: GraphLike,
    *,
    weighted: bool = False,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> float:
    """The mean distance from one vertex to another that it reaches, or NaN if none reaches another.

    The arguments are those of `eccentricity`. It searches from every vertex.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.average_distance(gg.Graph.from_edges([0, 1, 3], [1, 2, 4]))
    1.25
    """
    check_flag("weighted", weighted)
    check_progress(progress)

    def driver(call: Call) -> float:
        measured = measured_graph(call, weighted, in_float64=True)
        summary = summaries(call, measured, np.arange(measured.n))
        pairs = float(summary.reached.sum()) - measured.n
        return float(summary.total.sum()) / pairs if pairs else math.nan

    return run_driver(as_placed(graph, directed, device), driver, progress=progress)
