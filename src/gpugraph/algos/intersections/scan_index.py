"""An index for trying SCAN with many parameters: the common neighbours, counted once.

The counts stay on the device beside the oriented graph. If a call finds too little memory there, or
the graph is streamed, they are counted again into the host's memory and stream from there.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.intersections import scan, streamed, streamed_scan
from gpugraph.algos.intersections.counting import checked_graph, count_by_arc, oriented_graph
from gpugraph.algos.intersections.scan import checked_eps, checked_mu
from gpugraph.algos.intersections.scan_results import Clusters, Summary, Sweep, from_summaries
from gpugraph.algos.runner import Answer, run_driver
from gpugraph.graph.coerce import GraphLike, as_placed, wrap
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.intersections.types import Thresholds
from gpugraph.layouts.on_host.csr import HostArray
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime.arrays import Array, to_host

__all__ = ["ScanIndex"]

_log = logging.getLogger("gpugraph")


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
        placed = checked_graph("SCAN", graph, method, progress, directed, device)
        self._set_up(placed, method, progress)

        def driver(call: Call) -> None:
            if call.streamed:
                self._host_counts(call)
            else:
                self._device_counts(call)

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
        thresholds = Thresholds(checked_eps("eps", eps), checked_mu(mu))

        def driver(call: Call) -> Clusters:
            if call.streamed:
                return streamed_scan.cluster(call, self._count_source(call), thresholds)
            return scan.cluster(call, *self._device_counts(call), thresholds)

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
        given = list(to_host(eps_values))
        mu = checked_mu(mu)
        scaled = [checked_eps(f"eps_values[{at}]", eps) for at, eps in enumerate(given)]

        def driver(call: Call) -> Sweep:
            summaries = []
            with call.progress(len(scaled), "eps") as bar:
                for scaled_eps in scaled:
                    summaries.append(self._summary(call, Thresholds(scaled_eps, mu)))
                    bar.advance(1)
            return from_summaries(given, summaries)

        return self._run(driver)

    def __repr__(self) -> str:
        return f"<gpugraph.ScanIndex of {wrap(self._graph)!r}>"

    def __getstate__(self) -> dict[str, Any]:
        """The counts are left out, like a graph's layouts, and are made again at first use."""
        return {"_graph": wrap(self._graph), "_method": self._method, "_progress": self._progress}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set_up(as_placed(state["_graph"]), state.get("_method", "auto"), state["_progress"])

    def _set_up(self, graph: PlacedGraph, method: str, progress: bool | None) -> None:
        self._graph = graph
        self._comm = graph.comm  # for `collective`
        self._method = method
        self._progress = progress
        self._on_device: dict[int, tuple[OrientedGraph, Array]] = {}  # by rank
        self._on_host: HostArray | None = None

    def _run(self, driver: Callable[[Call], Answer]) -> Answer:
        """The driver's answer. Counts that have moved to the host stay there."""
        resident = driver if self._on_host is None else None
        kind = "ScanIndex", self._method
        return run_driver(
            self._graph, resident, driver, kind=kind, progress=self._progress, splits_edges=False
        )

    def _summary(self, call: Call, thresholds: Thresholds) -> Summary:
        if call.streamed:
            return streamed_scan.summary(call, self._count_source(call), thresholds)
        return scan.summary(call, *self._device_counts(call), thresholds)

    def _device_counts(self, call: Call) -> tuple[OrientedGraph, Array]:
        """The oriented graph and its arcs' counts, which are made at first use."""
        rank = call.comm.rank
        # Counting takes all the ranks, and an interrupted call may have left only some with counts.
        if not all(call.comm.allgather(rank in self._on_device)):
            oriented = oriented_graph(call)
            self._on_device[rank] = oriented, count_by_arc(call, oriented, self._method)
        return self._on_device[rank]

    def _host_counts(self, call: Call) -> HostArray:
        """The counts of the entries below the diagonal, which are made at first use."""
        if self._on_device.pop(call.comm.rank, None):
            _log.info("SCAN: moving the index to the host")
        counts = self._on_host
        is_known_to_all = all(call.comm.allgather(counts is not None))
        if counts is None or not is_known_to_all:
            counts = HostArray(streamed.counts_below_diagonal(call, self._method), np.uint32)
            self._on_host = counts
        return counts

    def _count_source(self, call: Call) -> streamed_scan.CountSource:
        counts = self._host_counts(call)
        return lambda degree: streamed_scan.stored_chunks(call, counts)
