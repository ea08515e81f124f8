"""Local clustering coefficients, also with directions (Fagiolo, 2007) and weights (Onnela, 2005).

With either, two neighbours are joined with a *strength*: the sum, over the arcs between them, of
the cube root of the weight. An undirected edge counts as two arcs, so one formula serves.
"""

from __future__ import annotations

import math

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.frontier import Frontiers, frontiers
from gpugraph.algos.intersections.counting import oriented_graph
from gpugraph.algos.intersections.triangles import per_row
from gpugraph.algos.runner import run_driver
from gpugraph.algos.weights import graph_weights
from gpugraph.graph.arguments import check_flag, check_progress
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.kernels.intersections import arc_strengths, triangle_strengths
from gpugraph.layouts.directions import degrees_without_loops
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array, to_host
from gpugraph.runtime.progress import batches

__all__ = ["clustering"]


@collective
def clustering(
    graph: GraphLike,
    *,
    weighted: bool = False,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """Local clustering coefficients: the share of pairs of a vertex's neighbours that are joined.

    In a directed graph, it is the share of the directed triangles that a vertex's arcs would allow.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
        Self-loops are ignored.
    weighted : bool
        Count a triangle by the geometric mean of its weights, over the graph's largest weight.
    progress, directed, device
        As for `common_neighbors`.

    Returns
    -------
    float64 array
        One coefficient per row; 0 with fewer than two neighbours.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3], [1, 8, 8, 8])
    >>> gg.clustering(graph).round(2).tolist()
    [1.0, 1.0, 0.33, 0.0]
    >>> gg.clustering(graph, weighted=True).round(2).tolist()
    [0.5, 0.5, 0.17, 0.0]
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    if not (weighted or placed.directed):
        return per_row(placed, "clustering", progress, _share_of_pairs)
    return run_driver(placed, lambda call: _by_strengths(call, weighted), progress=progress)


def _share_of_pairs(triangles: Array, degree: Array) -> Array:
    pairs = degree - 1.0
    pairs *= degree
    pairs /= 2
    return np.divide(triangles, np.maximum(pairs, 1, out=pairs), out=pairs)


def _by_strengths(call: Call, weighted: bool) -> Array:
    xp, graph = call.xp, call.device_graph
    weights = _shares_of_largest(call) if weighted else xp.ones(graph.m)
    oriented = oriented_graph(call)
    strength = xp.zeros(oriented.m)
    with frontiers(call) as engine:
        arcs, vertex_of_row = oriented.arcs, oriented.vertex_of_row
        state = arc_strengths.State(graph.outgoing, weights, vertex_of_row, arcs, strength)
        engine.traverse(Traversal(arc_strengths, state, graph.n, graph.m))
        triangles = _at_vertices(call, engine, oriented, strength).take(vertex_of_row)

    neighbours = arcs.degree.take(vertex_of_row).astype(np.int64)
    n_arcs = degrees_without_loops(graph, "both").astype(np.int64) * (1 if graph.directed else 2)
    both_ways = n_arcs - neighbours  # the neighbours with two arcs, which make no triangle
    return triangles / np.maximum(n_arcs * (n_arcs - 1) - 2 * both_ways, 1)


def _shares_of_largest(call: Call) -> Array:
    weights = cast(call.device, graph_weights(call, "clustering", adds_up=True).values, np.float64)
    if not len(weights):
        return weights
    smallest, largest = float(weights.min()), float(weights.max())
    if math.inf in (-smallest, largest) or smallest < largest == 0:
        entry = call.graph.data.describe_entry(int(np.abs(to_host(weights)).argmax()))
        raise ValueError(
            f"{entry}, but clustering needs finite weights, and divides by the largest, which is "
            f"{largest}; correct them"
        )
    return weights / (largest or 1)


def _at_vertices(call: Call, engine: Frontiers, graph: OrientedGraph, strength: Array) -> Array:
    """The total strength of the triangles at each vertex."""
    xp, tuning = call.xp, call.device.tuning
    credit = xp.zeros(graph.m)
    seconds_each = (graph.longest_row + 1) / tuning.edges_per_second
    for batch in batches(tuning, graph.m, seconds_each, 1):
        state = triangle_strengths.State(graph.arcs, strength, credit, batch.start)
        engine.traverse(
            Traversal(triangle_strengths, state, batch.stop - batch.start, graph.n_wedges)
        )
    totals = xp.zeros(graph.n)
    xp.add.at(totals, graph.arcs.head, credit)
    xp.add.at(totals, graph.arcs.tail, credit / 2)
    return totals
