"""Sweeps of a vertex program over CSR. Every method shares this kernel on the CPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.primitives.types import Csr
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.types import INITIAL_SWEEP, FieldArrays, FlatData, RunSweeps
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

VERTEX_COST = 4  # in edges, for sharing the rows out evenly


def prepare_threads(device: Device, steps: Steps, rows: Csr, data: FlatData) -> RunSweeps:
    n = len(rows.indptr) - 1
    cost_before = rows.indptr + VERTEX_COST * np.arange(n + 1)
    bounds = np.searchsorted(cost_before, np.linspace(0, cost_before[-1], get_num_threads() + 1))
    sent = tuple(np.empty(steps.buffers * n, dtype) for dtype in steps.binding.sent_types)
    sums = np.zeros(steps.sum_count)
    sweep = steps.kernel(_sweep)
    sweep(rows, bounds, data, sent, sums, INITIAL_SWEEP)

    def run(sweeps: slice) -> int | None:
        for sweep_number in range(sweeps.start, sweeps.stop):
            if sweep(rows, bounds, data, sent, sums, sweep_number):
                return sweep_number + 1
        return None

    return run


def _sweep(steps: Steps) -> Callable[[Csr, Array, FlatData, FieldArrays, Array, int], bool]:
    @steps.named
    def sweep(
        rows: Csr, bounds: Array, data: FlatData, sent: FieldArrays, sums: Array, sweep_number: int
    ) -> bool:
        """Run one sweep, replace `sums` with its own, and return whether the program has ended."""
        sums_by_thread = np.empty((len(bounds) - 1, len(sums)))
        for thread in prange(len(sums_by_thread)):
            first, end = bounds[thread], bounds[thread + 1]
            own_sums = sums_by_thread[thread]
            _sweep_rows(steps, rows, first, end, data, sent, sums, sweep_number, own_sums)
        return _end_sweep(steps, data, sums_by_thread, sums)

    return parallel(sweep, cache=steps.binding.program.built_in)


@inline
def _sweep_rows(
    steps: Steps,
    rows: Csr,
    first: int,
    end: int,
    data: FlatData,
    sent: FieldArrays,
    last_sums: Array,
    sweep_number: int,
    own_sums: Array,
) -> None:
    """Update the vertices first:end, and write their part of the sums to `own_sums`."""
    n = len(rows.indptr) - 1
    sums = steps.load_sums(last_sums, 0)
    partial_sums = steps.zero_sums
    read_offset = np.uint64(sweep_number % steps.buffers * n)
    write_offset = np.uint64((sweep_number + 1) % steps.buffers * n)
    for vertex in range(np.uint64(first), np.uint64(end)):
        old = steps.load_vertex(data, vertex)
        changed, current = True, old
        if sweep_number > INITIAL_SWEEP:
            total = steps.identity
            for edge in range(np.uint64(rows.indptr[vertex]), np.uint64(rows.indptr[vertex + 1])):
                from_source = steps.load_sent(sent, read_offset + rows.indices[edge])
                total = steps.combine(total, steps.receive(data, sums, from_source, edge))
            changed, current = steps.update_vertex(data, sums, vertex, old, total)
        if changed or steps.buffers == 2:
            steps.store_sent(sent, write_offset + vertex, steps.send(data, current))
        partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)
    for slot in range(len(partial_sums)):
        own_sums[slot] = partial_sums[slot]


@inline
def _end_sweep(steps: Steps, data: FlatData, sums_by_thread: Array, sums: Array) -> bool:
    for slot in range(len(sums)):
        sums[slot] = 0
        for thread in range(len(sums_by_thread)):
            sums[slot] += sums_by_thread[thread, slot]
    return steps.is_finished(data, steps.load_sums(sums, 0))
