"""Core numbers: how far each vertex lasts as those of the lowest degree are peeled away."""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.frontier import frontiers
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import DIRECTIONS, check_choice, check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.cores import cores
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.layouts.directions import OPPOSITE, along, degrees_without_loops
from gpugraph.runtime.arrays import Array

__all__ = ["core_number"]


@collective
def core_number(
    graph: GraphLike,
    *,
    direction: str = "both",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The largest k for which each vertex is in the k-core.

    The k-core is what remains once vertices with a degree below k have been removed, again and
    again. Weights and self-loops are ignored.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    direction : {"both", "out", "in"}
        Which arcs of a directed graph count towards a degree. With "both", as in NetworkX, two
        opposite arcs count twice.
    progress : bool, optional
        By default a count of the work done appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    int32 array
        One core number per row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.core_number(gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])).tolist()
    [2, 2, 2, 1]
    """
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    placed = as_placed(graph, directed, device)

    def driver(call: Call) -> Array:
        whole = call.device_graph
        degree = whole.layout(degrees_without_loops, direction).copy()
        edges = along(whole, OPPOSITE[direction])
        with frontiers(call) as engine:
            engine.traverse(Traversal(cores, cores.State(edges.outgoing, degree), whole.n, edges.m))
        return degree

    return run_driver(placed, driver, progress=progress)
