"""Counting common neighbours on the arcs of a resident graph, once its edges are oriented.

Each of several ranks has a copy of the graph, and takes some ranges of the work, as in SCAN-XP.
"""

from __future__ import annotations

import logging

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.graph.arguments import check_choice, check_progress
from gpugraph.graph.coerce import GraphLike, as_undirected
from gpugraph.graph.devices import Devices
from gpugraph.graph.placed import PlacedGraph
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.types import Job, Wanted
from gpugraph.layouts import locality
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import batches

METHODS = ("auto", "merge", "bitmap")
RANGES_PER_RANK = 4  # of each job, and even; more balance the ranks better, but take more launches
_MAX_OVERRUN = 7.5  # of a batch's aim, by guesses that together are several times too high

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


def oriented_graph(call: Call) -> OrientedGraph:
    """The call's graph with its edges oriented afresh, which is kept as one of its layouts."""
    graph = call.device_graph
    graph = graph.layout(DeviceGraph.symmetrised) if graph.directed else graph
    may_renumber = call.may_renumber and call.device.tuning.renumbers_for_counting
    return graph.layout(OrientedGraph, may_renumber and graph.layout(locality.gains_by_renumbering))


def count_by_arc(
    call: Call, graph: OrientedGraph, method: str, wanted: Wanted | None = None
) -> Array:
    """The common neighbours of each arc's ends, as uint32. Arcs not `wanted` may get too few."""
    counts = call.xp.zeros(graph.m, np.uint32)
    if method == "auto":
        _log_choice(graph)
    if not graph.m:
        return counts
    wanted = wanted or Wanted(graph.arcs.indptr[:-1], graph.arcs.indptr[1:])
    kernels = counting_kernels(call.device)
    if method == "merge":
        jobs = kernels.count_by_merge(call.device, graph, wanted, counts)
    elif method == "bitmap":
        jobs = kernels.count_by_bitmap(call.device, graph, wanted, counts)
    else:
        jobs = kernels.count_by_triangles(call.device, graph, wanted, counts)
    return _run_jobs(call, graph, jobs, counts)


def count_by_vertex(call: Call, graph: OrientedGraph) -> Array:
    """The triangles at each vertex, as int64."""
    totals = call.xp.zeros(graph.n, np.int64)
    _log_choice(graph)
    if not graph.m:
        return totals
    jobs = counting_kernels(call.device).count_at_vertices(call.device, graph, totals)
    return _run_jobs(call, graph, jobs, totals)


def _log_choice(graph: OrientedGraph) -> None:
    _log.info(
        "intersections: each triangle once, since edges oriented towards the %d hubs leave only "
        "%d pairs to try",
        graph.n_hubs,
        graph.n_wedges,
    )


def _run_jobs(call: Call, graph: OrientedGraph, jobs: list[Job], sums: Array) -> Array:
    """The `sums` that the jobs add to, once the ranks have done them all."""
    comm = call.comm
    # Ranks whose devices differ may number the vertices or the work differently.
    if comm.size == 1 or len(set(comm.allgather((type(call.device), graph.checksum)))) > 1:
        _run_in_batches(call, jobs)
        return sums
    # Costs fall or rise along a job, so the ranks take its ranges in turn, there and back.
    n_ranges = RANGES_PER_RANK * comm.size
    there = range(comm.rank, n_ranges, 2 * comm.size)
    own = [*there, *(n_ranges - 1 - at for at in there)]
    shares = (
        job._replace(items=job.items[cores.shares(len(job.items), n_ranges)[at]])
        for job in jobs
        for at in own
    )
    _run_in_batches(call, list(shares))
    return call.allreduce(sums)


def _run_in_batches(call: Call, jobs: list[Job]) -> None:
    """Do the jobs. Their kernels have no stop flag, so Ctrl-C is heard only between batches."""
    tuning = call.device.tuning
    max_seconds = _MAX_OVERRUN * tuning.batch_seconds
    with call.progress(sum(len(job.items) for job in jobs), "piece") as bar:
        for job in jobs:
            n_items = len(job.items)
            seconds_per_item = job.visits_per_item / tuning.edges_per_second
            max_items = n_items if job.is_heaviest_first else max_seconds / seconds_per_item
            for part in batches(tuning, n_items, seconds_per_item, 1, max_items):
                batch = job.items[part]
                job.run(batch.start, batch.stop)
                if batch != job.items:  # a job that is short enough for one batch need not be timed
                    call.device.wait()
                bar.advance(len(batch))
