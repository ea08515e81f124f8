"""Sweeps of a vertex program over CSR. Every method shares this kernel on the CPU."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np
from numpy import uint64 as u64

from gpugraph.kernels.primitives.types import Csr
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.cpu.streamed import is_finished
from gpugraph.kernels.programs.types import INITIAL_SWEEP, FieldArrays, FlatData, RunSweeps, Swept
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

VERTEX_COST = 4  # in edges, for sharing the rows out evenly


def prepare_threads(device: Device, steps: Steps, rows: Csr, data: FlatData) -> RunSweeps:
    n = len(rows.indptr) - 1
    cost_before = rows.indptr + VERTEX_COST * np.arange(n + 1)
    threads = cores.threads_for(cost_before[-1])
    bounds = np.searchsorted(cost_before, np.linspace(0, cost_before[-1], threads + 1))
    sent = tuple(np.empty(steps.buffers * n, dtype) for dtype in steps.binding.sent_types)
    sums = np.zeros(steps.sum_count)
    sums_by_thread = np.empty((threads, steps.sum_count))
    sweep_rows = steps.kernel(_sweep_rows)

    numbers = itertools.count(INITIAL_SWEEP)

    def sweep() -> tuple[int, FlatData]:
        """Run the next sweep, and return its number and its data."""
        number = next(numbers)
        now = steps.with_sweep(data, number)
        sweep_rows(threads, rows, bounds, now, sent, sums, number, sums_by_thread)
        sums_by_thread.sum(axis=0, out=sums)
        return number, now

    def run(end: int) -> Swept:
        history = []
        while True:
            number, now = sweep()
            history.append(sums.copy())
            if (converged := is_finished(device, steps, now, tuple(sums))) or number + 1 == end:
                return Swept(np.array(history), converged)

    sweep()
    return run


def _sweep_rows(
    steps: Steps,
) -> parallel[[Csr, Array, FlatData, FieldArrays, Array, int, Array]]:
    @steps.named
    def sweep_rows(
        thread: Thread,
        rows: Csr,
        bounds: Array,
        data: FlatData,
        sent: FieldArrays,
        last_sums: Array,
        sweep_number: int,
        sums_by_thread: Array,
    ) -> None:
        """Update the thread's vertices, and write down their part of the sums."""
        n = len(rows.indptr) - 1
        sums = steps.load_sums(last_sums, 0)
        partial_sums = steps.zero_sums
        read_offset = u64(sweep_number % steps.buffers * n)
        write_offset = u64((sweep_number + 1) % steps.buffers * n)
        for vertex in range(u64(bounds[thread.number]), u64(bounds[thread.number + 1])):
            old = steps.load_vertex(data, vertex)
            changed, current = steps.is_source(old), old
            if sweep_number > INITIAL_SWEEP:
                total = steps.identity
                for entry in range(u64(rows.indptr[vertex]), u64(rows.indptr[vertex + 1])):
                    from_source = steps.load_sent(sent, read_offset + rows.indices[entry])
                    edge = steps.load_edge(data, entry)
                    message = steps.receive(data, sums, from_source, edge, vertex)
                    total = steps.combine(total, message)
                changed, current = steps.update_vertex(data, sums, vertex, old, total)
            if changed or steps.buffers == 2:
                steps.store_sent(sent, write_offset + vertex, steps.send(data, current, changed))
            partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)
        for slot in range(len(partial_sums)):
            sums_by_thread[thread.number, slot] = partial_sums[slot]

    return parallel(sweep_rows, cache=steps.binding.program.built_in)
