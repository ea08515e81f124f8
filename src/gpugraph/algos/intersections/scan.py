"""SCAN: clusters of vertices whose neighbourhoods are alike, with the hubs and outliers between.

The definition is that of Xu et al., KDD 2007. Similarities are compared as integers, so ties are
exact. For one `eps`, intersections whose outcome is already settled are skipped, as in ppSCAN.
"""

from __future__ import annotations

import logging
import numbers
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.intersections import streamed as counting
from gpugraph.algos.intersections import streamed_scan as scan_parts
from gpugraph.algos.intersections.counting import checked_graph, count_by_arc, oriented_graph
from gpugraph.algos.intersections.scan_results import (
    Clusters,
    Summary,
    Sweep,
    from_roles,
    summarised,
)
from gpugraph.algos.runner import Answer, run_driver
from gpugraph.graph.arguments import check_whole_number
from gpugraph.graph.coerce import GraphLike, as_placed, wrap
from gpugraph.graph.collective import collective
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.intersections import scan_kernels
from gpugraph.kernels.intersections.similarity import EPS_SCALE
from gpugraph.kernels.intersections.types import Wanted
from gpugraph.layouts.chunks import HostArray
from gpugraph.layouts.oriented import Oriented
from gpugraph.runtime.arrays import Array, to_host
from gpugraph.runtime.choice import Devices

__all__ = ["ScanIndex", "scan"]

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
    parts, mu = _checked_eps("eps", eps), _checked_mu(mu)

    placed = checked_graph("SCAN", graph, method, progress, directed, device)

    def driver(call: Call) -> Clusters:
        if call.streamed:
            count = partial(counting.counted, call, method=method, eps=parts)
            return from_roles(call.device, *scan_parts.roles(call, count, parts, mu)[:3])
        oriented = oriented_graph(call)
        return _result(oriented, _enough_counts(oriented, parts, mu, method, progress), parts, mu)

    return run_driver(placed, driver, driver, kind=("SCAN", method), progress=progress)


class ScanIndex:
    """Every edge's common neighbours, counted once and kept, for SCAN to reuse.

    The arguments are those of `common_neighbors`.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 4, 4, 5], [1, 2, 2, 3, 4, 5, 6, 6])
    >>> index = gg.ScanIndex(graph)
    >>> index.sweep([0.5, 0.7, 0.9], mu=3).n_clusters.tolist()
    [1, 2, 0]
    >>> index.cluster(0.7, mu=3)
    <gpugraph SCAN result: 2 clusters, 6 cores, 1 hubs, 0 outliers>
    """

    @collective
    def __init__(
        self,
        graph: GraphLike,
        *,
        method: str = "auto",
        progress: bool | None = None,
        directed: bool | None = None,
        device: Devices = None,
    ) -> None:
        self._start(
            checked_graph("SCAN", graph, method, progress, directed, device), method, progress
        )

        def driver(call: Call) -> None:
            self._on_host_counts(call) if call.streamed else self._resident_counts(call)

        self._run(driver)

    @collective
    def cluster(self, eps: float, mu: int) -> Clusters:
        """The result of ``scan(graph, eps, mu)``, without counting again.

        Examples
        --------
        >>> import gpugraph as gg
        >>> index = gg.ScanIndex(gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3]))
        >>> index.cluster(0.8, mu=3).labels.tolist()
        [0, 0, 0, -1]
        """
        parts, mu = _checked_eps("eps", eps), _checked_mu(mu)

        def driver(call: Call) -> Clusters:
            if call.streamed:
                return from_roles(call.device, *self._streamed_roles(call, parts, mu, False)[:3])
            return _result(*self._resident_counts(call), parts, mu)

        return self._run(driver)

    @collective
    def sweep(self, eps_values: Iterable[float], mu: int) -> Sweep:
        """A summary of the clustering for each of `eps_values`, to choose among them.

        Returns
        -------
        result
            Arrays in the order given: ``eps``, ``n_clusters``, ``n_hubs``, ``n_outliers`` and
            ``modularity``. Modularity is unweighted, with each hub and outlier a group of one.

        Examples
        --------
        >>> import gpugraph as gg
        >>> index = gg.ScanIndex(gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3]))
        >>> index.sweep([0.5, 0.8, 0.9], mu=3).n_outliers.tolist()
        [0, 1, 4]
        """
        if isinstance(eps_values, str) or not np.iterable(eps_values):
            raise TypeError(f"eps_values={eps_values!r} must be a list of numbers, such as [0.5]")
        given, mu = list(to_host(eps_values)), _checked_mu(mu)
        checked = [_checked_eps(f"eps_values[{at}]", eps) for at, eps in enumerate(given)]

        def driver(call: Call) -> Sweep:
            tallies, scores = np.zeros((3, len(given)), np.int64), np.zeros(len(given))
            with call.progress(len(given), "eps") as bar:
                for at, parts in enumerate(checked):
                    *tallies[:, at], scores[at] = self._summary(call, parts, mu)
                    bar.advance(1)
            return Sweep(np.array(given, float), tallies[0], tallies[1], tallies[2], scores)

        return self._run(driver)

    def __repr__(self) -> str:
        return f"<gpugraph.ScanIndex of {wrap(self._graph)!r}>"

    def __getstate__(self) -> dict[str, Any]:
        """The counts are left out, like a graph's layouts, and are made again at first use."""
        return {"_graph": wrap(self._graph), "_method": self._method, "_progress": self._progress}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._start(as_placed(state["_graph"]), state.get("_method", "auto"), state["_progress"])

    def _start(self, graph: PlacedGraph, method: str, progress: bool | None) -> None:
        self._graph = graph
        self._comm = graph.comm  # for `collective`
        self._method = method
        self._progress = progress
        self._resident: tuple[Oriented, Array] | None = None  # the arcs, and their counts
        self._on_host: HostArray | None = None

    def _run(self, driver: Callable[[Call], Answer]) -> Answer:
        """The driver's answer. Counts that have moved to the host stay there."""
        resident = driver if self._on_host is None else None
        kind = "ScanIndex", self._method
        return run_driver(self._graph, resident, driver, kind=kind, progress=self._progress)

    def _resident_counts(self, call: Call) -> tuple[Oriented, Array]:
        if self._resident is None:
            oriented = oriented_graph(call)
            self._resident = oriented, count_by_arc(oriented, self._method, self._progress)
        return self._resident

    def _on_host_counts(self, call: Call) -> HostArray:
        if self._resident is not None:
            _log.info("SCAN: moving the index to the host")
            self._resident = None
        counts = self._on_host
        is_known_to_all = all(call.comm.allgather(counts is not None))
        if counts is None or not is_known_to_all:
            counts = HostArray(counting.below_diagonal(call, self._method), np.uint32)
            self._on_host = counts
        return counts

    def _streamed_roles(self, call: Call, eps: int, mu: int, wants_cut: bool) -> tuple[Any, ...]:
        counts = self._on_host_counts(call)
        return scan_parts.roles(call, lambda _: scan_parts.stored(call, counts), eps, mu, wants_cut)

    def _summary(self, call: Call, eps: int, mu: int) -> Summary:
        if not call.streamed:
            return _summary(*self._resident_counts(call), eps, mu)
        clusters, _, hubs, cut = self._streamed_roles(call, eps, mu, True)
        clusters, hubs = map(call.device.download, (clusters, hubs))
        degree, rows = call.host_graph.simple_degrees.values, np.arange(len(clusters))
        return summarised(
            np, clusters, hubs, rows, degree, call.host_graph.out_degrees() - degree, cut
        )


def _checked_eps(name: str, eps: Any) -> int:
    """In parts of EPS_SCALE."""
    if isinstance(eps, bool) or not isinstance(eps, numbers.Real):
        raise TypeError(f"{name}={eps!r} must be a number above 0 and at most 1")
    if eps <= 0 or not eps < 2 or (parts := round(Fraction(float(eps)) * EPS_SCALE)) > EPS_SCALE:
        raise ValueError(f"{name}={eps} must be above 0 and at most 1")
    return parts


def _checked_mu(mu: Any) -> int:
    check_whole_number("mu", mu, 2)
    return min(int(mu), 2**31)  # more than any neighbourhood holds


def _enough_counts(graph: Oriented, eps: int, mu: int, method: str, progress: bool | None) -> Array:
    """Counts that are never too high, and are exact wherever that can change the result."""
    device, arcs, xp = graph.device, graph.arcs, graph.device.xp
    steps, end = scan_kernels(device), arcs.indptr[1:]
    first = steps.first_possible(device, arcs, eps, mu)
    if graph.wedges <= _DENSE_WEDGES[method] * mu * graph.m:
        return count_by_arc(graph, method, progress, Wanted(first, end))

    # A few arcs of each row often prove it a core and join it to its cluster.
    _log.info("SCAN: %d arcs of each vertex first, to skip those that they settle", mu - 1)
    tried = end - xp.minimum(end - first, mu - 1)
    by_pairs = "merge" if method == "auto" else method
    counts = count_by_arc(graph, by_pairs, progress, Wanted(tried, end))
    unsettled = xp.append(_unsettled(graph, counts, tried, eps, mu), graph.m).astype(np.uint32)
    if len(unsettled) == 1:
        return counts
    first = unsettled.take(xp.searchsorted(unsettled, arcs.indptr[:-1]))
    return xp.maximum(counts, count_by_arc(graph, method, progress, Wanted(first, tried)))


def _unsettled(graph: Oriented, counts: Array, tried: Array, eps: int, mu: int) -> Array:
    """The arcs before `tried` that may be similar, may touch a core, and may change a cluster."""
    device, arcs, xp = graph.device, graph.arcs, graph.device.xp
    steps = scan_kernels(device)
    is_open = xp.arange(graph.m, dtype=np.uint32) < tried.take(arcs.tail)
    most = xp.minimum(arcs.degree.take(arcs.tail), arcs.degree.take(arcs.head)) - 1
    at_best = steps.judge(device, arcs, xp.where(is_open, most, counts), eps, mu)
    is_open &= at_best.similar & (at_best.cores.take(arcs.tail) | at_best.cores.take(arcs.head))
    del most, at_best
    at_worst = steps.judge(device, arcs, counts, eps, mu)
    sure = xp.where(at_worst.cores, steps.cluster(device, arcs, at_worst, graph.row), ~graph.row)
    return xp.flatnonzero(is_open & (sure.take(arcs.tail) != sure.take(arcs.head)))


def _roles(graph: Oriented, counts: Array, eps: int, mu: int) -> tuple[Array, Array, Array]:
    """For each vertex: its cluster's first row or -1, whether it is a core, and whether a hub."""
    device, steps = graph.device, scan_kernels(graph.device)
    judged = steps.judge(device, graph.arcs, counts, eps, mu)
    clusters = steps.cluster(device, graph.arcs, judged, graph.row)
    return clusters, judged.cores, steps.bridges(device, graph.arcs, clusters)


def _result(graph: Oriented, counts: Array, eps: int, mu: int) -> Clusters:
    roles = [part.take(graph.vertex) for part in _roles(graph, counts, eps, mu)]
    return from_roles(graph.device, *roles)


def _summary(graph: Oriented, counts: Array, eps: int, mu: int) -> Summary:
    xp, arcs, (clusters, _, hubs) = graph.device.xp, graph.arcs, _roles(graph, counts, eps, mu)
    groups = xp.where(clusters < 0, graph.row, clusters)
    cut = int((groups.take(arcs.tail) != groups.take(arcs.head)).sum())
    loops = graph.lists.end - graph.lists.begin - arcs.degree
    return summarised(xp, clusters, hubs, graph.row, arcs.degree, loops, cut)
