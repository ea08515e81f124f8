"""Brandes' algorithm with a thread per source. Each thread has its own books and totals."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numba
import numpy as np

from gpugraph.kernels.centrality.cpu import forward as bc_forward
from gpugraph.kernels.centrality.cpu.backward import depend, depend_widely
from gpugraph.kernels.centrality.cpu.forward import Workspace, distance_of, explore, forget
from gpugraph.kernels.centrality.types import Nearness, Rule, Searchable, Searcher, Sources, Tally
from gpugraph.kernels.primitives.types import Csr
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def at_once(device: Device, graph: Searchable) -> int:
    return numba.get_num_threads()


def table_sizes(device: Device, graph: Searchable) -> list[int]:
    """None: with so few searches at once, each can keep arrays for the whole graph."""
    return []


@contextmanager
def per_source_searches(
    device: Device,
    graph: Searchable,
    rule: Rule,
    tally: Tally | Nearness,
    count: int,
    scan_above: int | None = None,
    table: int | None = None,
    wide: bool = False,
) -> Iterator[Searcher]:
    """For up to `count` sources. `wide` counts cannot overflow.

    Scanning every edge never pays on a CPU, so `scan_above` changes nothing here. Nor does `table`,
    since `table_sizes` offers none.
    """
    totals = tally.totals()
    successors = graph.m if graph.directed else graph.m // 2
    shape = graph.n, successors, graph.lengths is not None, "edges" in totals
    each = bc_forward.bytes_for_books(*shape) + 4 * graph.n * wide
    each += sum(sums.nbytes for sums in totals.values())
    threads = device.count_that_fit(each, min(count, at_once(device, graph)), "one search")

    def scratch() -> tuple[Any, ...]:
        own = tally._replace(**{name: np.zeros_like(sums) for name, sums in totals.items()})
        exponent = np.empty(graph.n, np.int32) if wide else None
        return own, bc_forward.new_books(*shape), *([exponent] if isinstance(own, Tally) else [])

    scratches = [scratch() for _ in range(threads)]
    run = _brandes if isinstance(tally, Tally) else _measure

    def search(sources: Sources) -> np.ndarray:
        reports = np.empty(len(sources.vertex), np.int64)

        def take_turns(first: int) -> None:
            jobs = first, len(reports), threads
            run(graph.outgoing, graph.lengths, rule, sources, jobs, reports, *scratches[first])

        others = pool.map(take_turns, range(1, threads))
        take_turns(0)
        list(others)
        return reports

    with ThreadPoolExecutor(threads) as pool:
        yield Searcher(threads, search)
    for own, *_ in scratches:
        for name, sums in totals.items():
            sums += getattr(own, name)


@serial
def _brandes(
    rows: Csr,
    lengths: Array,
    rule: Rule,
    sources: Sources,
    jobs: tuple[int, int, int],
    reports: Array,
    tally: Tally,
    books: Workspace,
    exponent: Array,
) -> None:
    for job in range(*jobs):
        reached, reports[job] = explore(rows, lengths, rule, books, sources.vertex[job], True)
        if exponent is not None:
            depend_widely(books, exponent, tally, sources.weight[job], reached)
        elif reports[job] >= 0:
            depend(books, tally, sources.weight[job], reached)
        forget(books, reached)


@serial
def _measure(
    rows: Csr,
    lengths: Array,
    rule: Rule,
    sources: Sources,
    jobs: tuple[int, int, int],
    reports: Array,
    nearness: Nearness,
    books: Workspace,
) -> None:
    for job in range(*jobs):
        reached, _ = explore(rows, lengths, rule, books, sources.vertex[job], False)
        for slot in range(1, reached):
            vertex = books.order[slot]
            distance = distance_of(books, books.distance, vertex)
            _add(nearness.total, nearness.reached_by, vertex, distance)
        forget(books, reached)
        reports[job] = 0


@uncounted
def _add(total: Array, count: Array, vertex: Any, distance: float) -> None:
    if count is None:
        total[vertex] += 1 / distance
    else:
        total[vertex] += distance
        count[vertex] += 1
