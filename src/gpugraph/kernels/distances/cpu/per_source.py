"""Searches with a thread per source. Each thread has its own workspace.

Summaries by hops first try `bit_parallel`, which leaves the searches that it cannot share.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from gpugraph.kernels.distances.cpu import operations as cpu_operations
from gpugraph.kernels.distances.cpu.bit_parallel import bit_parallel_searches
from gpugraph.kernels.distances.cpu.search import (
    Goal,
    Workspace,
    new_workspace,
    reset,
    search,
    workspace_bytes,
)
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.distances.reading import Found
from gpugraph.kernels.distances.types import (
    Numbering,
    Output,
    Request,
    Searchable,
    Searcher,
    Targets,
    module_of,
)
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics
from gpugraph.runtime.jit.closures import CompiledModule
from gpugraph.runtime.jit.cpu import threaded, uncounted
from gpugraph.runtime.thin import UNLIMITED

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

WORKSPACE_COST = 8  # a thread that needs its own workspace costs so many times as much to start
LOCAL_SHARE = 8  # a search that reaches under 1/8 of the vertices counts as staying near
MIN_LOCAL_VERTICES = 1024


def table_sizes(device: Device, n: int) -> list[int]:
    """With so few searches at once no table is needed, so the one size only says which are near."""
    return [n // LOCAL_SHARE] if n // LOCAL_SHARE >= MIN_LOCAL_VERTICES else []


def per_source_searches(
    device: Device,
    graph: Searchable,
    request: Request,
    output: Output,
    job_count: int,
    table_slots: int | None = None,
    budget: int = UNLIMITED,
) -> Searcher:
    shape = graph.n, None if graph.lengths is None else graph.lengths.dtype, request.keeps_parents
    work = job_count * (graph.n + graph.m) / WORKSPACE_COST
    wanted = min(job_count, cores.threads_for(work))
    threads = device.count_that_fit(workspace_bytes(*shape), wanted, "one search")
    workspaces = functools.cache(lambda _: new_workspace(*shape))
    searched = graph.outgoing, graph.lengths, graph.numbering

    def search_all(jobs: Array) -> np.ndarray:
        run_jobs = _run_jobs(module_of(output))
        is_done = np.zeros(len(jobs), bool)
        n_taken = np.zeros(1, np.int64)
        limits = table_slots or graph.n, cores.vertices_per_call(graph.n, graph.m)

        def run_thread(thread: int) -> None:
            run_jobs(*searched, request, output, workspaces(thread), jobs, n_taken, is_done, limits)

        while n_taken[0] < len(jobs):
            cores.per_part(run_thread, threads)
        return is_done

    if graph.lengths is None and isinstance(output, Summary) and not table_slots:
        in_groups = bit_parallel_searches(device, graph, request, output, job_count)
        if in_groups is not None:
            return _in_turn(in_groups, search_all)
    return Searcher(threads, search_all)


def _in_turn(first: Searcher, search_rest: Callable[[Array], np.ndarray]) -> Searcher:
    def search_all(jobs: Array) -> np.ndarray:
        is_done = first.search(jobs)
        is_done[~is_done] = search_rest(jobs[~is_done])
        return is_done

    return Searcher(first.concurrency, search_all)


@functools.cache
def _run_jobs(module: ModuleType) -> Callable[..., None]:
    replacing = {"gpugraph.kernels.distances.operations": cpu_operations}
    plugged: Any = CompiledModule(module, uncounted, replacing)

    @threaded
    @plugged.named
    def run_jobs(
        rows: Csr,
        lengths: Array,
        numbering: Numbering,
        request: Request,
        output: Output,
        workspace: Workspace,
        jobs: Array,
        n_taken: Array,
        is_done: Array,
        limits: tuple[int, int],
    ) -> None:
        """Take jobs until none is left, or it is time to pause."""
        max_reached, until_pause = limits
        while until_pause > 0:
            index = atomics.add(n_taken, 0, 1)
            if index >= len(jobs):
                return
            job = jobs[index]
            n_targets = _mark_targets(workspace, numbering, request.targets, job, True)
            source = numbering.vertex_of[request.sources[job]]
            goal = Goal(request.cutoff, n_targets, max_reached)
            reached = search(rows, lengths, numbering.row_of, workspace, source, goal)
            if reached <= max_reached:
                state = workspace.distance, workspace.depth, workspace.parent
                plugged.collect(output, Found(numbering, workspace.order, reached, *state), job)
                is_done[index] = True
            until_pause -= reached + n_targets
            reset(workspace, workspace.distance, reached)
            _mark_targets(workspace, numbering, request.targets, job, False)

    return run_jobs


@uncounted
def _mark_targets(
    workspace: Workspace, numbering: Numbering, targets: Targets, job: Integer, mark: bool
) -> int:
    """Mark or unmark the job's targets, and return how many distinct ones there are."""
    count = 0
    if len(targets.rows):
        for index in range(targets.first[job], targets.end[job]):
            vertex = numbering.vertex_of[targets.rows[index]]
            count += workspace.is_target[vertex] != mark
            workspace.is_target[vertex] = mark
    return count
