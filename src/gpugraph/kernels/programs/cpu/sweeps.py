"""Sweeps of a vertex program over CSR. Every method shares this kernel on the CPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.primitives.types import Csr
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


VERTEX_COST = 4  # in edges, for sharing the rows out evenly


def _kernel(steps: Steps) -> Any:
    @steps.named
    def sweep(rows: Csr, bounds: Array, data: Any, sent: Any, sums: Array, number: int) -> bool:
        tallies = np.empty((len(bounds) - 1, len(sums)))
        for part in prange(len(tallies)):
            first, end = bounds[part], bounds[part + 1]
            _sweep_rows(steps, rows, first, end, data, sent, sums, number, tallies[part])
        return _finish(steps, data, tallies, sums)

    return parallel(sweep, cache=steps.binding.program.built_in)


def prepare_threads(
    device: Device, steps: Steps, rows: Csr, data: Any
) -> Callable[[slice], int | None]:
    """A function that runs some sweeps, and says after how many in all the program converged."""
    n, threads = len(rows.indptr) - 1, get_num_threads()
    cost = rows.indptr + VERTEX_COST * np.arange(n + 1)
    bounds = np.searchsorted(cost, np.linspace(0, cost[-1], threads + 1))
    sent = tuple(np.empty(steps.halves * n, dtype) for dtype in steps.binding.sent_types)
    sums, sweep = np.zeros(steps.sum_count), steps.kernel(_kernel)
    sweep(rows, bounds, data, sent, sums, -1)

    def run(sweeps: slice) -> int | None:
        for number in range(sweeps.start, sweeps.stop):
            if sweep(rows, bounds, data, sent, sums, number):
                return number + 1
        return None

    return run


@inline
def _sweep_rows(
    steps: Steps,
    rows: Csr,
    first: int,
    end: int,
    data: Any,
    sent: Any,
    last_sums: Array,
    number: int,
    tallies: Array,
) -> None:
    """Sweep -1 only shows the first values to the neighbours, and to the sums."""
    n, sums, tally = len(rows.indptr) - 1, steps.load_sums(last_sums, 0), steps.no_sums
    read, write = np.uint64(number % steps.halves * n), np.uint64((number + 1) % steps.halves * n)
    for vertex in range(np.uint64(first), np.uint64(end)):
        old = steps.load_vertex(data, vertex)
        changed, own = True, old
        if number >= 0:
            total = steps.identity
            for edge in range(np.uint64(rows.indptr[vertex]), np.uint64(rows.indptr[vertex + 1])):
                shown = steps.load_sent(sent, read + rows.indices[edge])
                total = steps.combine(total, steps.receive(data, sums, shown, edge))
            changed, own = steps.advance(data, sums, vertex, old, total)
        if changed or steps.halves == 2:
            steps.store_sent(sent, write + vertex, steps.send(data, own))
        tally = steps.count(data, tally, changed, old, own)
    for slot in range(len(tally)):
        tallies[slot] = tally[slot]


@inline
def _finish(steps: Steps, data: Any, tallies: Array, sums: Array) -> bool:
    for slot in range(len(sums)):
        sums[slot] = 0
        for part in range(len(tallies)):
            sums[slot] += tallies[part, slot]
    return steps.is_finished(data, steps.load_sums(sums, 0))
