"""The similarity of given pairs of vertices, whether or not they are joined."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.frontier import Frontiers
from gpugraph.algos.intersections.counting import checked_graph
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share
from gpugraph.graph.arguments import check_choice, listed_rows
from gpugraph.graph.coerce import GraphLike
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.kernels.intersections import measures, pair_totals
from gpugraph.kernels.intersections.measures import MEASURES
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import degrees_without_loops
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import Progress, batches_by_work

__all__ = ["pair_similarity"]

SEARCH_COST = 8  # edge visits that take as long as looking for one neighbour


@collective
def pair_similarity(
    graph: GraphLike,
    u: Any,
    v: Any,
    measure: str = "jaccard",
    *,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """For each pair ``u[i]``, ``v[i]``, how alike their neighbourhoods are.

    Parameters
    ----------
    graph : Graph, or anything that Graph takes
        Undirected. Weights and self-loops are ignored.
    u, v : row or rows
        As many of one as of the other. They need not be joined by an edge.
    measure, progress, directed, device
        As for `similarity`.

    Returns
    -------
    float64 array
        One score per pair. Where the formula would divide 0 by 0, it is 0.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])
    >>> gg.pair_similarity(graph, [0, 0], [3, 2]).tolist()
    [0.5, 0.25]
    """
    code = checked_measure(measure)
    placed = checked_graph("pair_similarity", graph, "auto", progress, directed, device)
    u = listed_rows("u", u, placed.n_vertices, np.uint32)
    v = listed_rows("v", v, placed.n_vertices, np.uint32)
    if len(u) != len(v):
        raise ValueError(
            f"u has {len(u):,} rows, but v has {len(v):,}; give one of each for every pair, or "
            "use most_similar to find the best pairs"
        )

    def driver(call: Call) -> Array:
        own = own_share(call, len(u))
        first, second = call.device.upload(u[own]), call.device.upload(v[own])
        totals = totals_of_pairs(call, code, first, second)
        if code == measures.SCAN:
            totals += (first == second).astype(np.float64)
        degree = call.device_graph.layout(degrees_without_loops, "out")
        degrees = (degree.take(ends).astype(np.float64) for ends in (first, second))
        with np.errstate(invalid="ignore"):
            scores = measures.score(code, totals, *degrees)
        return call.allgather(call.xp.where(totals > 0, scores, 0.0))

    return run_driver(placed, driver, progress=progress)


def checked_measure(measure: str) -> int:
    """The measure's code."""
    check_choice("measure", measure, MEASURES)
    return MEASURES.index(measure)


def terms(graph: DeviceGraph, measure: int) -> Array:
    """What each vertex adds to the total of a pair of its neighbours."""
    degree = graph.layout(degrees_without_loops, "out")
    by_degree = measures.terms_by_degree(measure, int(degree.max()) if graph.n else 0)
    return graph.device.upload(by_degree).take(degree)


def totals_of_pairs(call: Call, measure: int, first: Array, second: Array) -> Array:
    """The measure's total for each pair of these uint32 rows."""
    xp, graph = call.xp, call.device_graph
    length = graph.degrees()
    is_shorter = length.take(first) <= length.take(second)
    shorter, longer = xp.where(is_shorter, first, second), xp.where(is_shorter, second, first)
    fixed = graph.outgoing, graph.layout(terms, measure), float(measures.added_by_edge(measure))
    totals = xp.zeros(len(first))
    with call.progress(len(first), "pair") as bar:
        engine = Frontiers(call, Progress(None, "round", show=False))
        for batch, entries in batches_by_work(call.device, length.take(shorter), SEARCH_COST):
            state = pair_totals.State(*fixed, shorter[batch], longer[batch], totals[batch])
            engine.traverse(Traversal(pair_totals, state, len(state.total), entries))
            bar.advance(len(state.total))
    return totals
