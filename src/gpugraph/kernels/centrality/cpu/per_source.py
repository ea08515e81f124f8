"""Brandes' algorithm with a thread per source.

Each thread has its own workspace and its own copy of the sums, so there are no atomics. The copies
are added up at the end.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.centrality.cpu.backward import accumulate, accumulate_wide
from gpugraph.kernels.centrality.cpu.forward import (
    Workspace,
    distance_of,
    explore,
    new_workspace,
    reset,
    workspace_bytes,
)
from gpugraph.kernels.centrality.types import (
    BetweennessSums,
    DistanceSums,
    PathLimits,
    Searchable,
    Searcher,
    Sources,
    Sums,
)
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cpu import serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

WORKSPACE_COST = 8  # a thread that needs its own workspace costs so many times as much to start


def concurrent_searches(device: Device, graph: Searchable) -> int:
    return cores.count()


def table_sizes(device: Device, graph: Searchable) -> list[int]:
    """No table pays: with so few searches at once, each can keep arrays for the whole graph."""
    return []


@contextmanager
def per_source_searches(
    device: Device,
    graph: Searchable,
    limits: PathLimits,
    sums: Sums,
    source_count: int,
    scan_above: int | None = None,
    table_slots: int | None = None,
    wide: bool = False,
) -> Iterator[Searcher]:
    """Neither scanning every edge nor a table pays on a CPU, so those arguments change nothing."""
    max_successors = graph.m if graph.directed else graph.m // 2
    has_lengths = graph.lengths is not None
    scores_edges = isinstance(sums, BetweennessSums) and sums.edge_scores is not None
    search_bytes = workspace_bytes(graph.n, max_successors, has_lengths, scores_edges)
    search_bytes += sum(output.nbytes for output in sums.outputs())
    if wide:
        search_bytes += itemsize(np.int32) * graph.n  # the exponents
    work = source_count * (graph.n + graph.m) / WORKSPACE_COST
    wanted = min(source_count, cores.threads_for(work))
    threads = device.count_that_fit(search_bytes, wanted, "one search")

    thread_sums = [_zeroed_copy(sums) for _ in range(threads)]
    workspaces = [
        new_workspace(graph.n, max_successors, has_lengths, scores_edges) for _ in range(threads)
    ]
    exponents = [np.empty(graph.n, np.int32) if wide else None for _ in range(threads)]

    def search(sources: Sources) -> np.ndarray:
        reports = np.empty(len(sources.vertices), np.int64)

        def run_thread(thread: int) -> None:
            jobs = thread, len(reports), threads
            arguments = graph.outgoing, graph.lengths, limits, sources, jobs, reports
            own_sums = thread_sums[thread]
            if isinstance(own_sums, BetweennessSums):
                _brandes(*arguments, own_sums, workspaces[thread], exponents[thread])
            else:
                _sum_distances(*arguments, own_sums, workspaces[thread])

        cores.per_part(run_thread, threads)
        return reports

    yield Searcher(threads, search)
    for one_copy in thread_sums:
        for output, part in zip(sums.outputs(), one_copy.outputs(), strict=True):
            output += part


def _zeroed_copy(sums: Sums) -> Sums:
    """Sums of the same kind, with outputs of their own."""
    if isinstance(sums, DistanceSums):
        return DistanceSums(_zeros_like(sums.total), _zeros_like(sums.reached_by))
    return sums._replace(
        vertex_scores=_zeros_like(sums.vertex_scores), edge_scores=_zeros_like(sums.edge_scores)
    )


def _zeros_like(array: np.ndarray | None) -> np.ndarray | None:
    return None if array is None else np.zeros_like(array)


@serial
def _brandes(
    rows: Csr,
    lengths: Array,
    limits: PathLimits,
    sources: Sources,
    jobs: tuple[int, int, int],
    reports: Array,
    sums: BetweennessSums,
    workspace: Workspace,
    exponents: Array,
) -> None:
    """Run both passes for the sources in range(*jobs); in wide numbers, given `exponents`."""
    for job in range(*jobs):
        reached, reports[job] = explore(
            rows, lengths, limits, workspace, sources.vertices[job], True
        )
        if exponents is not None:
            accumulate_wide(workspace, exponents, sums, sources.weights[job], reached)
        elif reports[job] >= 0:
            accumulate(workspace, sums, sources.weights[job], reached)
        reset(workspace, reached)


@serial
def _sum_distances(
    rows: Csr,
    lengths: Array,
    limits: PathLimits,
    sources: Sources,
    jobs: tuple[int, int, int],
    reports: Array,
    sums: DistanceSums,
    workspace: Workspace,
) -> None:
    """Run the forward pass for the sources in range(*jobs), and add up its distances."""
    for job in range(*jobs):
        reached, _ = explore(rows, lengths, limits, workspace, sources.vertices[job], False)
        for position in range(1, reached):
            vertex = workspace.order[position]
            distance = distance_of(workspace, workspace.distance, vertex)
            _add_distance(sums.total, sums.reached_by, vertex, distance)
        reset(workspace, reached)
        reports[job] = 0


@uncounted
def _add_distance(total: Array, reached_by: Array, vertex: Integer, distance: float) -> None:
    if reached_by is None:
        total[vertex] += 1 / distance
    else:
        total[vertex] += distance
        reached_by[vertex] += 1
