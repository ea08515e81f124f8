"""SCAN: clusters of vertices whose neighbourhoods are alike, with the hubs and outliers between.

The definition is that of Xu et al., KDD 2007. Similarities are compared as integers, so ties are
exact. For one `eps`, intersections whose outcome is already settled are skipped, as in ppSCAN.
"""

from __future__ import annotations

import logging
import numbers
from fractions import Fraction

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.intersections import streamed, streamed_scan
from gpugraph.algos.intersections.counting import checked_graph, count_by_arc, oriented_graph
from gpugraph.algos.intersections.scan_results import (
    Clusters,
    Roles,
    Summary,
    from_roles,
    summarise,
)
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import check_whole_number
from gpugraph.graph.coerce import GraphLike
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.intersections import scan_kernels
from gpugraph.kernels.intersections.similarity import EPS_SCALE
from gpugraph.kernels.intersections.types import Thresholds, Wanted
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime.arrays import Array

__all__ = ["scan"]

# Wedges per arc and unit of mu. With fewer, a trial round costs more than it can save.
_DENSE_WEDGES = {"auto": 50, "merge": 3, "bitmap": 3}

_log = logging.getLogger("gpugraph")


@collective
def scan(
    graph: GraphLike,
    eps: float,
    mu: int,
    *,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> Clusters:
    """Clusters, hubs and outliers. To try several parameters, use `ScanIndex`.

    Parameters
    ----------
    eps : float
        Above 0 and at most 1; rounded to 9 decimals. An edge is similar if its
        ``similarity(graph, "scan")`` is at least this.
    mu : int
        At least 2. A core has `mu` or more similar members in its neighbourhood, itself included.
        ppSCAN does not count the vertex itself, so add 1 to its `mu`.
    graph, method, progress, directed, device
        As for `common_neighbors`.

    Returns
    -------
    result
        ``labels`` is int32: clusters from 0, in order of their first rows, and -1 outside them.
        ``cores``, ``hubs`` and ``outliers`` are boolean masks. A vertex in none of the three is a
        border, in the cluster of its most similar core; on a tie, of the lowest row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 4, 4, 5], [1, 2, 2, 3, 4, 5, 6, 6])
    >>> found = gg.scan(graph, eps=0.7, mu=3)
    >>> found.labels.tolist(), found.hubs.nonzero()[0].tolist()
    ([0, 0, 0, -1, 1, 1, 1], [3])
    """
    thresholds = Thresholds(checked_eps("eps", eps), checked_mu(mu))
    placed = checked_graph("SCAN", graph, method, progress, directed, device)

    def resident_driver(call: Call) -> Clusters | None:
        oriented = oriented_graph(call)
        counts = _count_what_matters(call, oriented, thresholds, method)
        return cluster(call, oriented, counts, thresholds) if call.comm.has_caller else None

    def streamed_driver(call: Call) -> Clusters:
        def count(degree: Array) -> streamed.CountedChunks:
            return streamed.count_chunks(call, degree, method, thresholds.scaled_eps)

        return streamed_scan.cluster(call, count, thresholds)

    kind = "SCAN", method
    clusters = run_driver(
        placed, resident_driver, streamed_driver, kind=kind, progress=progress, splits_edges=False
    )
    assert clusters is not None
    return clusters


def checked_eps(name: str, eps: float) -> int:
    """`eps` times EPS_SCALE, rounded. An error calls it `name`."""
    if isinstance(eps, bool) or not isinstance(eps, numbers.Real):
        raise TypeError(f"{name}={eps!r} must be a number above 0 and at most 1")
    if 0 < eps < 2:  # leaves out NaN and the huge, but not what rounds down to 1
        scaled_eps = round(Fraction(float(eps)) * EPS_SCALE)
        if scaled_eps <= EPS_SCALE:
            return scaled_eps
    raise ValueError(f"{name}={eps} must be above 0 and at most 1")


def checked_mu(mu: int) -> int:
    """`mu` as an int that kernels can take."""
    check_whole_number("mu", mu, 2)
    return min(int(mu), 2**31)  # more than any neighbourhood holds


def cluster(call: Call, graph: OrientedGraph, counts: Array, thresholds: Thresholds) -> Clusters:
    """SCAN's result on the device, from the arcs' common neighbours."""
    by_row = [array.take(graph.vertex_of_row) for array in _roles(call, graph, counts, thresholds)]
    return from_roles(call.device, Roles(*by_row))


def summary(call: Call, graph: OrientedGraph, counts: Array, thresholds: Thresholds) -> Summary:
    """SCAN's result in figures, from the arcs' common neighbours."""
    arcs, row = graph.arcs, graph.row_of_vertex
    clusters, _, is_hub = _roles(call, graph, counts, thresholds)
    groups = call.xp.where(clusters < 0, row, clusters)
    n_cut = int((groups.take(arcs.tail) != groups.take(arcs.head)).sum())
    loops = graph.lists.end - graph.lists.start - arcs.degree
    return summarise(call.xp, clusters, is_hub, row, arcs.degree, loops, n_cut)


def _roles(call: Call, graph: OrientedGraph, counts: Array, thresholds: Thresholds) -> Roles:
    """The role of each vertex of the oriented graph."""
    device, arcs = call.device, graph.arcs
    kernels = scan_kernels(device)
    classified = kernels.classify(device, arcs, counts, thresholds)
    clusters = kernels.cluster(device, arcs, classified, graph.row_of_vertex)
    is_hub = kernels.find_hubs(device, arcs.tail, arcs.head, clusters)
    return Roles(clusters, classified.is_core, is_hub)


def _count_what_matters(
    call: Call, graph: OrientedGraph, thresholds: Thresholds, method: str
) -> Array:
    """Counts that are never too high, and are exact wherever that can change the result."""
    xp = call.xp
    mu = thresholds.mu
    start, end = graph.arcs.indptr[:-1], graph.arcs.indptr[1:]
    first = scan_kernels(call.device).first_possible(call.device, graph.arcs, thresholds)
    if graph.n_wedges <= _DENSE_WEDGES[method] * mu * graph.m:
        return count_by_arc(call, graph, method, Wanted(first, end))

    # A trial of the last few arcs of a row often proves it a core, and joins it to its cluster.
    _log.info("SCAN: %d arcs of each vertex first, to skip those that they settle", mu - 1)
    first_tried = end - xp.minimum(end - first, mu - 1)
    trial_method = "merge" if method == "auto" else method  # which can count single arcs
    counts = count_by_arc(call, graph, trial_method, Wanted(first_tried, end))
    unsettled = _unsettled_arcs(call, graph, counts, first_tried, thresholds)
    unsettled = xp.append(unsettled, graph.m).astype(np.uint32)  # so that each search finds one
    if len(unsettled) == 1:
        return counts
    first = unsettled.take(xp.searchsorted(unsettled, start))
    return xp.maximum(counts, count_by_arc(call, graph, method, Wanted(first, first_tried)))


def _unsettled_arcs(
    call: Call, graph: OrientedGraph, counts: Array, first_tried: Array, thresholds: Thresholds
) -> Array:
    """The untried arcs that may be similar, may touch a core, and may change a cluster."""
    device, xp = call.device, call.xp
    kernels = scan_kernels(device)
    arcs, row = graph.arcs, graph.row_of_vertex
    is_open = xp.arange(graph.m, dtype=np.uint32) < first_tried.take(arcs.tail)

    # At best, an untried arc has as many common neighbours as its ends' degrees allow.
    max_common = xp.minimum(arcs.degree.take(arcs.tail), arcs.degree.take(arcs.head)) - 1
    best = kernels.classify(device, arcs, xp.where(is_open, max_common, counts), thresholds)
    is_open &= best.is_similar & (best.is_core.take(arcs.tail) | best.is_core.take(arcs.head))
    del max_common, best

    # At worst it has none. If both its ends are cores of one cluster even so, it changes nothing.
    # Each other vertex gets a negative group of its own.
    worst = kernels.classify(device, arcs, counts, thresholds)
    groups = xp.where(worst.is_core, kernels.cluster(device, arcs, worst, row), ~row)
    return xp.flatnonzero(is_open & (groups.take(arcs.tail) != groups.take(arcs.head)))
