"""Counting common neighbours on the arcs of an oriented graph, by any method."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph import kernels
from gpugraph.algos.inputs import Answer, as_undirected, attempt
from gpugraph.distributed.ranks import Rank
from gpugraph.graph import Graph
from gpugraph.graph.arguments import check_choice, check_flag
from gpugraph.kernels.primitives.types import Job, Wanted
from gpugraph.layouts import locality
from gpugraph.layouts.oriented import Oriented
from gpugraph.runtime.device import Array, Device, Devices
from gpugraph.runtime.progress import Progress, batches

METHODS = ("auto", "merge", "bitmap")
_WORST_SECONDS = 3  # for a batch, by guesses that together are several times too high

_log = logging.getLogger("gpugraph")


class Counting:
    """The checked arguments that all these calls share."""

    def __init__(
        self,
        needed_by: str,
        graph: Any,
        method: str,
        progress: bool | None,
        directed: bool | None,
        device: Devices,
    ) -> None:
        check_choice("method", method, METHODS)
        check_flag("progress", progress, optional=True)
        self.is_kept, self._kind = isinstance(graph, Graph), (needed_by, method)
        self.graph = as_undirected(graph, directed, device, needed_by)

    def attempt(
        self, work: Callable[[Oriented], Answer], in_parts: Callable[[Rank], Answer]
    ) -> Answer:
        def lay_out_and_work(frugal: bool) -> Answer:
            pattern = self.graph._pattern()
            # Finding a local order takes as long as ten counts on a GPU, and longer on the CPU.
            may_repay = self.is_kept and not frugal and pattern.device.lanes > 1
            is_local = may_repay and pattern.layout(locality.gains_by_renumbering)
            return work(pattern.layout(Oriented, is_local))

        return attempt(self.graph, self._kind, lay_out_and_work, in_parts)


def count_by_arc(
    graph: Oriented, method: str, progress: bool | None, wanted: Wanted | None = None
) -> Array:
    """The common neighbours of each arc's ends, as uint32. Arcs not `wanted` may get too few."""
    device, counts = graph.device, graph.device.xp.zeros(graph.m, np.uint32)
    if method == "auto":
        _log_choice(graph)
    if graph.m:
        wanted = wanted or Wanted(graph.arcs.start[:-1], graph.arcs.start[1:])
        plan = kernels.load(device, "triangles" if method == "auto" else method).by_arc
        _run(device, plan(device, graph, wanted, counts), progress)
    return counts


def count_by_vertex(graph: Oriented, progress: bool | None) -> Array:
    """The triangles at each vertex, as int64."""
    device, totals = graph.device, graph.device.xp.zeros(graph.n, np.int64)
    _log_choice(graph)
    if graph.m:
        _run(device, kernels.load(device, "triangles").by_vertex(device, graph, totals), progress)
    return totals


def _log_choice(graph: Oriented) -> None:
    _log.info(
        "intersections: each triangle once, since edges oriented towards the %d hubs leave only "
        "%d pairs to try",
        graph.hubs,
        graph.wedges,
    )


def _run(device: Device, jobs: list[Job], progress: bool | None) -> None:
    with Progress(sum(len(job.items) for job in jobs), "piece", progress) as bar:
        for items, visits_each, run, is_heaviest_first in jobs:
            seconds_each = visits_each / device.edges_per_second
            most = len(items) if is_heaviest_first else _WORST_SECONDS / seconds_each
            for part in batches(len(items), seconds_each, 1, most):
                batch = items[part]
                run(batch.start, batch.stop)
                if batch != items:  # a job that is short enough for one batch need not be timed
                    device.wait()
                bar.advance(len(batch))
