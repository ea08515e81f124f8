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

from gpugraph import kernels
from gpugraph.algos.inputs import Answer
from gpugraph.algos.intersections import streamed as counting
from gpugraph.algos.intersections import streamed_scan as scan_parts
from gpugraph.algos.intersections.counting import Counting, count_by_arc
from gpugraph.algos.intersections.scan_results import (
    Clusters,
    Summary,
    Sweep,
    from_roles,
    summarised,
)
from gpugraph.distributed.ranks import Rank, on_every_rank
from gpugraph.graph.arguments import check_whole_number
from gpugraph.kernels.intersections.similarity import EPS_SCALE
from gpugraph.kernels.primitives.types import Wanted
from gpugraph.layouts.chunks import Column
from gpugraph.layouts.oriented import Oriented
from gpugraph.runtime.arrays import to_host
from gpugraph.runtime.comm import collective
from gpugraph.runtime.device import Array, Devices
from gpugraph.runtime.progress import Progress

__all__ = ["ScanIndex", "scan"]

# Wedges per arc and unit of mu. With fewer, a trial round costs more than it can save.
_DENSE_WEDGES = {"auto": 50, "merge": 3, "bitmap": 3}

_Clusters, _Sweep = Clusters, Sweep  # the names in results that users have pickled

_log = logging.getLogger("gpugraph")


@collective
def scan(
    graph: Any,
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

    def work(oriented: Oriented) -> Clusters:
        return _result(oriented, _enough_counts(oriented, parts, mu, method, progress), parts, mu)

    def in_parts(rank: Rank) -> Clusters:
        count = partial(counting.counted, rank, method=method, show=progress, eps=parts)
        return from_roles(rank.device, *scan_parts.roles(rank, count, parts, mu)[:3])

    return Counting("SCAN", graph, method, progress, directed, device).attempt(work, in_parts)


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
        graph: Any,
        *,
        method: str = "auto",
        progress: bool | None = None,
        directed: bool | None = None,
        device: Devices = None,
    ) -> None:
        call = Counting("SCAN", graph, method, progress, directed, device)
        self._graph, self._comm, self._progress = call.graph, call.graph._comm, progress
        self._resident: tuple[Oriented, Array] | None = None  # the arcs, and their counts
        self._on_host: Column | None = None

        def work(oriented: Oriented) -> None:
            self._resident = oriented, count_by_arc(oriented, method, progress)

        def in_parts(rank: Rank) -> None:
            self._on_host = Column(counting.below_diagonal(rank, method, progress), np.uint32)

        call.attempt(work, in_parts)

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

        def in_parts(rank: Rank) -> Clusters:
            return from_roles(rank.device, *self._roles_in_parts(rank, parts, mu, False)[:3])

        return self._attempt(partial(_result, eps=parts, mu=mu), in_parts)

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

        def work(summarise: Callable[[int], Summary]) -> Sweep:
            tallies, scores = np.zeros((3, len(given)), np.int64), np.zeros(len(given))
            with Progress(len(given), "eps", self._progress) as bar:
                for at, parts in enumerate(checked):
                    *tallies[:, at], scores[at] = summarise(parts)
                    bar.advance(1)
            return Sweep(np.array(given, float), tallies[0], tallies[1], tallies[2], scores)

        return self._attempt(
            lambda oriented, counts: work(partial(_summary, oriented, counts, mu=mu)),
            lambda rank: work(partial(self._summary_in_parts, rank, mu=mu)),
        )

    def __repr__(self) -> str:
        return f"<gpugraph.ScanIndex of {self._graph!r}>"

    def _attempt(
        self, work: Callable[[Oriented, Array], Answer], in_parts: Callable[[Rank], Answer]
    ) -> Answer:
        """Counts on the device move to the host only if dropping layouts leaves too little room."""
        for remedy in ("dropping cached layouts", "moving the index to the host"):
            try:
                with self._graph._device.active():
                    if self._resident is None:
                        break
                    return work(*self._resident)
            except MemoryError:
                _log.info("short of memory, so %s and starting again", remedy)
            with self._graph._device.locked():
                self._graph._drop_layouts()
        with self._graph._device.locked():
            self._resident = None
        if self._on_host is None:
            count = partial(counting.below_diagonal, method="auto", show=self._progress)
            self._on_host = Column(on_every_rank(self._graph, count), np.uint32)
        return on_every_rank(self._graph, in_parts)

    def _roles_in_parts(self, rank: Rank, eps: int, mu: int, wants_cut: bool) -> tuple[Any, ...]:
        counts = self._on_host
        assert counts is not None
        return scan_parts.roles(rank, lambda _: scan_parts.stored(rank, counts), eps, mu, wants_cut)

    def _summary_in_parts(self, rank: Rank, eps: int, mu: int) -> Summary:
        clusters, _, hubs, cut = self._roles_in_parts(rank, eps, mu, True)
        clusters, hubs = map(rank.device.download, (clusters, hubs))
        degree, rows = rank.host.simple_degrees.values, np.arange(len(clusters))
        return summarised(np, clusters, hubs, rows, degree, rank.host.out_degrees() - degree, cut)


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
    steps, end = kernels.load(device, "scan"), arcs.start[1:]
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
    first = unsettled.take(xp.searchsorted(unsettled, arcs.start[:-1]))
    return xp.maximum(counts, count_by_arc(graph, method, progress, Wanted(first, tried)))


def _unsettled(graph: Oriented, counts: Array, tried: Array, eps: int, mu: int) -> Array:
    """The arcs before `tried` that may be similar, may touch a core, and may change a cluster."""
    device, arcs, xp = graph.device, graph.arcs, graph.device.xp
    steps = kernels.load(device, "scan")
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
    device, steps = graph.device, kernels.load(graph.device, "scan")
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
