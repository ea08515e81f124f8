"""Choosing how to search from many sources, and running the searches in batches.

The methods are tried in turn, and each leaves to the next the jobs that it could not finish:

1. Searches that may stay near their sources run in hash tables, on the graph as it is.
2. A few searches on a large graph take the whole GPU, one by one.
3. Searches on a shallow graph move in step, with a lane or a bit for each.
4. Every other search gets a thread block or a CPU thread. A deep graph may first be contracted.
   For summaries by hops, a CPU thread takes up to 64 neighbouring sources at once.
"""

from __future__ import annotations

import logging
import math

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances import contraction, nearby
from gpugraph.algos.distances.lengths import WeightedGraph
from gpugraph.algos.distances.pieces import cut_into_pieces
from gpugraph.algos.distances.search_graph import SearchGraph, as_given, is_renumbered, renumbered
from gpugraph.kernels.distances import WholeDeviceKernels, distance_kernels, whole_device_kernels
from gpugraph.kernels.distances.outputs.matrix import Matrix
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.distances.outputs.trails import Trails
from gpugraph.kernels.distances.types import Output, Request, Searcher, Targets
from gpugraph.kernels.paths import path_kernels
from gpugraph.layouts.depth_sample import depth_sample
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.sorting import stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress, batches
from gpugraph.runtime.thin import UNLIMITED, ThinWork, round_budget, step_budget

MIN_BUSY_JOBS = 256  # fewer do not fill the device, and so take as long as this many
FEW_JOBS = 16  # up to so many are quicker one by one,
FEW_JOBS_MIN_ENTRIES = 1 << 19  # on a graph that can keep the whole GPU busy,
FEW_JOBS_MAX_SLOTS = 1 << 14  # unless they fit in a table this large
THIN_JOBS = 64  # up to so many are quicker on the host,
THIN_LEVEL_EDGES = 16  # if no level of the sample has more edges than this,
THIN_MIN_SIZE = 1 << 16  # and the graph has this many vertices and edges
NEAR_JOB_SHARE = 8  # searches that stay near repay renumbering if 1/8 of all are run
# On a shallow graph, moving in step beats a table with more than this share of the vertices.
LANE_SHARE, BIT_SHARE = 32, 256
MAX_UNFINISHED_SHARE = 0.25  # if more of a batch give up, the rest go to the next method untried
PINNED_SHARE = 16  # contraction pays if under 1/16 of the vertices are sources or targets,
CONTRACTION_MIN_ENTRIES = 1 << 17  # and the graph is this large
WEIGHTED_COST = 3  # a search with lengths takes as long as this many without
LANE_GAIN, BIT_GAIN = 4, 32  # about how many times quicker each search is in step

_log = logging.getLogger("gpugraph")


class Searches:
    """Runs searches on a graph that has the user's rows. The device must be active.

    `bar` counts all the searches of the call, of which one `run` may have only a part.
    """

    def __init__(self, call: Call, graph: DeviceGraph, cutoff: float, bar: Progress) -> None:
        self._call = call
        self._device = call.device
        self._graph = graph
        self._bar = bar
        self._kernels = distance_kernels(call.device)
        self._has_lengths = isinstance(graph, WeightedGraph)
        longest = graph.weights.largest if isinstance(graph, WeightedGraph) else 1
        self._has_cutoff = cutoff < 2 * graph.n * longest  # twice, to allow for rounding
        dtype = graph.lengths.dtype if isinstance(graph, WeightedGraph) else np.dtype(np.float64)
        self._cutoff = abs(float(dtype.type(min(cutoff, float(np.finfo(dtype).max)))))  # not -0.0

    def run(self, sources: Array, output: Output, targets: Targets | None = None) -> None:
        """Search from each of these rows, which are uint32 on the device, and fill the output."""
        xp, graph = self._call.xp, self._graph
        none = sources[:0]
        keeps_parents = isinstance(output, Trails)
        request = Request(
            sources, targets or Targets(none, none, none), self._cutoff, keeps_parents
        )
        self._request, self._output = request, output
        jobs = xp.arange(len(sources), dtype=np.uint32)
        visits = (graph.n + graph.m) * max(len(jobs), MIN_BUSY_JOBS)
        is_tiny = not graph.m or visits <= self._device.tuning.trivial_work
        if is_tiny and not self._is_thin(len(jobs)):
            self._run_per_source(as_given(graph), jobs, "the job is tiny")
            return

        whole = None if keeps_parents else whole_device_kernels(self._device)
        if self._has_cutoff or targets is not None:
            jobs = self._run_limited(jobs, whole is not None)
        elif whole is not None:
            jobs = self._run_nearby(jobs)
        if self._is_thin(len(jobs)):
            raise ThinWork("the searches follow long chains")
        if whole is not None and self._are_few(jobs):
            self._run_one_by_one(whole, jobs)
            return
        searched = self._laid_out(len(jobs) >= self._device.tuning.searches_per_layout)
        if whole is not None and len(jobs) and self._is_shallow():
            jobs = self._run_in_step(whole, searched, jobs)
        if self._should_contract(len(jobs)):
            pinned = xp.concatenate([sources[jobs], request.targets.rows])
            searched = contraction.contracted(searched, pinned)
            _log.info("distances: contracted to %d of %d vertices", searched.n, graph.n)
        if whole is None and isinstance(output, Summary):
            jobs = self._by_vertex(searched, jobs)
        self._run_per_source(searched, jobs, "no other method suits them")

    def _is_shallow(self) -> bool:
        return not self._call.low_memory and depth_sample(self._graph).is_shallow

    def _in_whole_call(self, job_count: int) -> int:
        """How many searches the call has like so many of this run's. `ThinWork` moves them all."""
        in_run = max(len(self._request.sources), 1)
        return job_count * max(self._bar.total or 0, in_run) // in_run

    def _is_thin(self, job_count: int) -> bool:
        """Whether a few searches on a GPU would each find only a vertex or two at a time."""
        graph = self._graph
        may_leave = self._call.comm.size == 1 and whole_device_kernels(self._device) is not None
        is_large = min(graph.n, graph.m) >= THIN_MIN_SIZE
        if not (may_leave and is_large and 0 < self._in_whole_call(job_count) <= THIN_JOBS):
            return False
        return depth_sample(graph).is_narrow(THIN_LEVEL_EDGES / graph.m)

    def _are_few(self, jobs: Array) -> bool:
        return 0 < len(jobs) <= FEW_JOBS and self._graph.m >= FEW_JOBS_MIN_ENTRIES

    def _laid_out(self, is_repaid: bool) -> SearchGraph:
        should_renumber = is_renumbered(self._graph) or (is_repaid and not self._call.low_memory)
        return renumbered(self._graph) if should_renumber else as_given(self._graph)

    def _should_contract(self, job_count: int) -> bool:
        """Never under a cutoff, where a sum in another order could fall on its other side."""
        graph, n_targets = self._graph, len(self._request.targets.rows)
        return (
            isinstance(self._output, Matrix)
            and not (self._has_cutoff or self._call.low_memory)
            and job_count >= self._device.tuning.searches_per_layout
            and 0 < n_targets <= graph.n // PINNED_SHARE - job_count
            and graph.m >= CONTRACTION_MIN_ENTRIES
            and graph.m * contraction.BYTES_PER_ENTRY <= self._device.spare_bytes()
            and not self._is_shallow()
        )

    def _run_limited(self, jobs: Array, has_whole_device: bool) -> Array:
        """Use the tables that suit a cutoff or targets. Returns the jobs that are left."""
        n = self._graph.n
        fewest = len(self._request.targets.rows) if isinstance(self._output, Matrix) else 0
        most = math.inf
        if has_whole_device and self._are_few(jobs):
            most = FEW_JOBS_MAX_SLOTS
        elif has_whole_device and self._is_shallow():
            most = n // (LANE_SHARE if self._has_lengths else BIT_SHARE)
        sizes = [one for one in self._kernels.table_sizes(self._device, n) if fewest <= one <= most]
        return self._run_in_tables(jobs, sizes, may_skip=True)

    def _run_nearby(self, jobs: Array) -> Array:
        """Use tables if most of a probe end near their sources. Returns the jobs that are left."""
        n, upload = self._graph.n, self._device.upload
        sizes = self._kernels.table_sizes(self._device, n)
        sizes = nearby.sizes_up_to(sizes, n // (LANE_SHARE if self._has_lengths else BIT_SHARE))
        if not sizes or len(jobs) < nearby.MIN_SEARCHES:
            return jobs

        def try_in_table(is_tried: np.ndarray) -> np.ndarray:
            tried = jobs[upload(np.flatnonzero(is_tried))]
            is_done = self._in_table(as_given(self._graph), len(tried), sizes[-1]).search(tried)
            self._bar.advance(int(is_done.sum()))
            return is_done

        probe = nearby.probe(len(jobs), try_in_table)
        left = jobs[upload(probe.is_left)]
        return self._run_in_tables(left, sizes, may_skip=False) if probe.is_mostly_near else left

    def _run_in_tables(self, jobs: Array, sizes: list[int], may_skip: bool) -> Array:
        """Search in ever larger hash tables. Returns the jobs that reach too far for any."""
        searched = self._laid_out(len(jobs) * NEAR_JOB_SHARE >= self._graph.n)
        jobs = self._by_vertex(searched, jobs)
        for slots in sizes:
            if count := len(jobs):
                searcher = self._in_table(searched, count, slots)
                # The first batch is as small as can be, since it may all be wasted.
                jobs = self._run_batches(searcher, jobs, math.inf, may_skip)
                del searcher
                self._report(count - len(jobs), f"within {slots} vertices", "they stayed near")
        return jobs

    def _in_table(self, searched: SearchGraph, job_count: int, slots: int) -> Searcher:
        return self._kernels.per_source_searches(
            self._device, searched, self._request, self._output, job_count, slots
        )

    def _run_one_by_one(self, whole: WholeDeviceKernels[Device], jobs: Array) -> None:
        self._report(len(jobs), "one by one", "so few would leave most of the GPU idle")
        rows = self._device.download(self._request.sources[jobs]).tolist()
        may_leave = self._in_whole_call(len(jobs)) <= THIN_JOBS
        budget = round_budget(self._graph.n + self._graph.m) if may_leave else UNLIMITED
        for place, row in enumerate(rows):
            found = distances_from(self._graph, row, self._cutoff, budget)
            job = jobs[place : place + 1]
            whole.collect_one(self._device, as_given(self._graph), self._output, job, found)
            self._bar.advance(1)

    def _run_in_step(
        self, whole: WholeDeviceKernels[Device], searched: SearchGraph, jobs: Array
    ) -> Array:
        """Returns the jobs that are left, if the graph proves deep or memory is short."""
        edges = searched.edges
        lengths = edges.incoming_lengths if isinstance(edges, WeightedGraph) else None
        pieces = edges.layout(cut_into_pieces)
        searcher = whole.lane_searches(
            self._device, searched, self._request, self._output, pieces, lengths
        )
        seconds = self._seconds_each(searched) / (LANE_GAIN if self._has_lengths else BIT_GAIN)
        left = self._run_batches(searcher, self._by_vertex(searched, jobs), seconds)
        self._report(len(jobs) - len(left), "in step", "the graph is shallow")
        return left

    def _run_per_source(self, searched: SearchGraph, jobs: Array, reason: str) -> None:
        if len(jobs):
            self._report(len(jobs), "each on a block or thread", reason)
            budget = step_budget(self._graph.n + self._graph.m, self._in_whole_call(len(jobs)))
            searcher = self._kernels.per_source_searches(
                self._device, searched, self._request, self._output, len(jobs), budget=budget
            )
            self._run_batches(searcher, jobs, self._seconds_each(searched))

    def _run_batches(
        self, searcher: Searcher, jobs: Array, seconds_each: float, may_skip: bool = True
    ) -> Array:
        """Returns the jobs that were not done. With `may_skip`, it stops once too many are not."""
        is_done = np.zeros(len(jobs), bool)
        for batch in batches(self._device.tuning, len(jobs), seconds_each, searcher.concurrency):
            is_done[batch] = searcher.search(jobs[batch])
            self._bar.advance(done := int(np.count_nonzero(is_done[batch])))
            if may_skip and done < (1 - MAX_UNFINISHED_SHARE) * (batch.stop - batch.start):
                break
        left = np.flatnonzero(~is_done)
        return jobs if len(left) == len(jobs) else jobs[self._device.upload(left)]

    def _by_vertex(self, searched: SearchGraph, jobs: Array) -> Array:
        """The jobs in an order in which those that run together read the same part of the graph."""
        vertices = searched.numbering.vertex_of[self._request.sources[jobs]]
        return jobs[stable_order(self._device, vertices)]

    def _seconds_each(self, searched: SearchGraph) -> float:
        visits = (searched.n + searched.m) * (1 if searched.lengths is None else WEIGHTED_COST)
        return visits / self._device.tuning.edges_per_second

    def _report(self, count: int, method: str, reason: str) -> None:
        if count:
            _log.info("distances: %d searches %s, because %s", count, method, reason)


def distances_from(
    graph: DeviceGraph, source: int, cutoff: float = math.inf, budget: int = UNLIMITED
) -> Array:
    """Each vertex's distance or inf, by the search of `sssp` or `bfs`. Hops come as float64."""
    device, sources = graph.device, np.array([source])
    kernels, no_bar = path_kernels(device), Progress(None, "batch", show=False)
    limits = cutoff, budget
    if isinstance(graph, WeightedGraph):
        return kernels.weighted(device, graph.outgoing, graph.weights, sources, no_bar, *limits)
    incoming = None if graph.directed else graph.outgoing
    depths = kernels.breadth_first(device, graph.outgoing, incoming, sources, no_bar, *limits)
    found = depths.astype(np.float64)
    found[depths < 0] = np.inf
    return found
