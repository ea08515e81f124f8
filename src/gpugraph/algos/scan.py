"""SCAN: clusters of vertices whose neighbourhoods are alike, with the hubs and outliers between.

The definition is that of Xu et al., KDD 2007. Similarities are compared as integers, so ties are
exact. For one `eps`, intersections whose outcome is already settled are skipped, as in ppSCAN.
"""

from __future__ import annotations

import logging
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph._batches import Progress
from gpugraph.algos._calls import attempt, check_whole_number
from gpugraph.algos._counting import Counting, count_by_arc
from gpugraph.algos.components import numbered
from gpugraph.device import Array, to_host
from gpugraph.kernels.arrays import Wanted
from gpugraph.kernels.similarity import EPS_SCALE
from gpugraph.layouts.oriented import Oriented

__all__ = ["ScanIndex", "scan"]

# Wedges per arc and unit of mu. With fewer, a trial round costs more than it can save.
_DENSE_WEDGES = {"auto": 50, "merge": 3, "bitmap": 3}

_log = logging.getLogger("gpugraph")


@dataclass(frozen=True, eq=False, repr=False)
class _Clusters:
    labels: np.ndarray
    cores: np.ndarray
    hubs: np.ndarray
    outliers: np.ndarray

    def __repr__(self) -> str:
        cores, hubs, outliers = map(np.count_nonzero, (self.cores, self.hubs, self.outliers))
        return (
            f"<gpugraph SCAN result: {self.labels.max(initial=-1) + 1:,} clusters, "
            f"{cores:,} cores, {hubs:,} hubs, {outliers:,} outliers>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class _Sweep:
    eps: np.ndarray
    n_clusters: np.ndarray
    n_hubs: np.ndarray
    n_outliers: np.ndarray
    modularity: np.ndarray

    def __repr__(self) -> str:
        text = f"{len(self.eps):,} values of eps"
        if len(self.eps):
            best = self.modularity.argmax()
            text += f", highest modularity {self.modularity[best]:.4g} at {self.eps[best]:.9g}"
        return f"<gpugraph SCAN sweep: {text}>"


def scan(
    graph: Any,
    eps: float,
    mu: int,
    *,
    method: str = "auto",
    progress: bool | None = None,
    directed: bool | None = None,
    device: str | None = None,
) -> _Clusters:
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

    def work(oriented: Oriented) -> _Clusters:
        return _result(oriented, _enough_counts(oriented, parts, mu, method, progress), parts, mu)

    return Counting("SCAN", graph, method, progress, directed, device).attempt(work)


class ScanIndex:
    """Every edge's common neighbours, counted once and kept on the device, for SCAN to reuse.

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

    def __init__(
        self,
        graph: Any,
        *,
        method: str = "auto",
        progress: bool | None = None,
        directed: bool | None = None,
        device: str | None = None,
    ) -> None:
        call = Counting("SCAN", graph, method, progress, directed, device)
        self._graph, self._progress = call.graph, progress
        self._oriented, self._counts = call.attempt(
            lambda oriented: (oriented, count_by_arc(oriented, method, progress))
        )

    def cluster(self, eps: float, mu: int) -> _Clusters:
        """The result of ``scan(graph, eps, mu)``, without counting again."""
        parts, mu = _checked_eps("eps", eps), _checked_mu(mu)
        return attempt(self._graph, lambda _: _result(self._oriented, self._counts, parts, mu))

    def sweep(self, eps_values: Iterable[float], mu: int) -> _Sweep:
        """A summary of the clustering for each of `eps_values`, to choose among them.

        Returns
        -------
        result
            Arrays in the order given: ``eps``, ``n_clusters``, ``n_hubs``, ``n_outliers`` and
            ``modularity``. Modularity is unweighted, with each hub and outlier a group of one.
        """
        if isinstance(eps_values, str) or not np.iterable(eps_values):
            raise TypeError(f"eps_values={eps_values!r} must be a list of numbers, such as [0.5]")
        given, mu = list(to_host(eps_values)), _checked_mu(mu)
        checked = [_checked_eps(f"eps_values[{at}]", eps) for at, eps in enumerate(given)]

        def work(frugal: bool) -> _Sweep:
            tallies, scores = np.zeros((3, len(given)), np.int64), np.zeros(len(given))
            with Progress(len(given), "eps", self._progress) as bar:
                for at, parts in enumerate(checked):
                    *tallies[:, at], scores[at] = _summary(self._oriented, self._counts, parts, mu)
                    bar.advance(1)
            return _Sweep(np.array(given, float), tallies[0], tallies[1], tallies[2], scores)

        return attempt(self._graph, work)

    def __repr__(self) -> str:
        return f"<gpugraph.ScanIndex of {self._graph!r}>"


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


def _result(graph: Oriented, counts: Array, eps: int, mu: int) -> _Clusters:
    clusters, cores, hubs = (part.take(graph.vertex) for part in _roles(graph, counts, eps, mu))
    xp, is_outside = graph.device.xp, clusters < 0
    labels = xp.where(is_outside, clusters, numbered(xp, clusters))
    return _Clusters(*map(graph.device.download, (labels, cores, hubs, is_outside ^ hubs)))


def _summary(graph: Oriented, counts: Array, eps: int, mu: int) -> tuple[int, int, int, float]:
    xp, (clusters, _, hubs) = graph.device.xp, _roles(graph, counts, eps, mu)
    n_clusters, n_hubs, outside = (
        int(mask.sum()) for mask in (clusters == graph.row, hubs, clusters < 0)
    )
    groups = xp.where(clusters < 0, graph.row, clusters)
    return n_clusters, n_hubs, outside - n_hubs, _modularity(graph, groups)


def _modularity(graph: Oriented, groups: Array) -> float:
    """Unweighted. As in NetworkX, a loop is one edge and adds 2 to a degree."""
    xp, arcs = graph.device.xp, graph.arcs
    loops = graph.lists.end - graph.lists.begin - arcs.degree
    edges = graph.m + int(loops.sum())
    if not edges:
        return 0.0
    between = int((groups.take(arcs.tail) != groups.take(arcs.head)).sum())
    volumes = xp.bincount(groups, arcs.degree + 2.0 * loops).astype(np.uint64)
    return 1 - between / edges - int((volumes * volumes).sum()) / (2 * edges) ** 2
