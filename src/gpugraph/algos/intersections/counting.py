"""Counting common neighbours on the arcs of an oriented graph, by any method."""

from __future__ import annotations

import logging

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.graph.arguments import check_choice, check_progress
from gpugraph.graph.coerce import GraphLike, as_undirected
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.types import Job, Wanted
from gpugraph.layouts import locality
from gpugraph.layouts.oriented import Oriented
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.choice import Devices
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress, batches

METHODS = ("auto", "merge", "bitmap")
_WORST_SECONDS = 3  # for a batch, by guesses that together are several times too high

_log = logging.getLogger("gpugraph")


def checked_graph(
    needed_by: str,
    graph: GraphLike,
    method: str,
    progress: bool | None,
    directed: bool | None,
    device: Devices,
) -> PlacedGraph:
    """The undirected graph, once the arguments that all these calls share have been checked."""
    check_choice("method", method, METHODS)
    check_progress(progress)
    return as_undirected(graph, directed, device, needed_by)


def oriented_graph(call: Call) -> Oriented:
    graph = call.device_graph
    may_renumber = call.may_renumber and call.device.tuning.renumbers_for_counting
    return graph.layout(Oriented, may_renumber and graph.layout(locality.gains_by_renumbering))


def count_by_arc(
    graph: Oriented, method: str, progress: bool | None, wanted: Wanted | None = None
) -> Array:
    """The common neighbours of each arc's ends, as uint32. Arcs not `wanted` may get too few."""
    device, counts = graph.device, graph.device.xp.zeros(graph.m, np.uint32)
    if method == "auto":
        _log_choice(graph)
    if graph.m:
        wanted = wanted or Wanted(graph.arcs.indptr[:-1], graph.arcs.indptr[1:])
        kernels = counting_kernels(device)
        plan = {
            "auto": kernels.count_by_triangles,
            "merge": kernels.count_by_merge,
            "bitmap": kernels.count_by_bitmap,
        }[method]
        _run(device, plan(device, graph, wanted, counts), progress)
    return counts


def count_by_vertex(graph: Oriented, progress: bool | None) -> Array:
    """The triangles at each vertex, as int64."""
    device, totals = graph.device, graph.device.xp.zeros(graph.n, np.int64)
    _log_choice(graph)
    if graph.m:
        _run(device, counting_kernels(device).count_at_vertices(device, graph, totals), progress)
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
            seconds_each = visits_each / device.tuning.edges_per_second
            most = len(items) if is_heaviest_first else _WORST_SECONDS / seconds_each
            for part in batches(len(items), seconds_each, 1, most):
                batch = items[part]
                run(batch.start, batch.stop)
                if batch != items:  # a job that is short enough for one batch need not be timed
                    device.wait()
                bar.advance(len(batch))
