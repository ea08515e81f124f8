"""The separate steps of a streamed sweep. Only the one that reads edges runs on all cores."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.types import FlatData, RankState, Sums
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def reduce_by_threads(
    device: Device, steps: Steps, chunk: Chunk, data: FlatData, state: RankState
) -> None:
    threads = cores.threads_for(len(chunk.indices))
    first_entries = np.linspace(0, len(chunk.indices), threads, endpoint=False)
    first_rows = np.searchsorted(chunk.indptr, first_entries.astype(np.uint32))
    # No two threads may share a word of the bitset, so each starts at a multiple of 32 vertices.
    first_rows = np.maximum(((chunk.first_row + first_rows) & -32) - chunk.first_row, 0)
    bounds = np.append(first_rows, len(chunk.indptr) - 1)
    steps.kernel(_reduce_rows)(threads, chunk, bounds, data, state)


def update_masters(
    device: Device, steps: Steps, data: FlatData, state: RankState, is_initial: bool
) -> np.ndarray:
    return np.array(steps.kernel(_update_masters)(data, state, is_initial))


def is_finished(device: Device, steps: Steps, data: FlatData, sums: Sums) -> bool:
    return steps.kernel(_is_finished)(data, sums)


def _reduce_rows(steps: Steps) -> parallel[[Chunk, Array, FlatData, RankState]]:
    @steps.named
    def reduce_rows(
        thread: Thread, chunk: Chunk, bounds: Array, data: FlatData, state: RankState
    ) -> None:
        for row in range(bounds[thread.number], bounds[thread.number + 1]):
            vertex = chunk.first_row + row
            total = old_total = steps.load_total(state.totals, vertex)
            for edge in range(np.uint64(chunk.indptr[row]), np.uint64(chunk.indptr[row + 1])):
                sent = steps.load_sent(state.sent, chunk.indices[edge])
                message = steps.receive(data, state.sums, sent, steps.load_edge(data, edge), row)
                total = steps.combine(total, message)
            steps.record_total(steps, state, vertex, old_total, total)

    return parallel(reduce_rows, cache=steps.binding.program.built_in)


def _update_masters(steps: Steps) -> Callable[[FlatData, RankState, bool], Sums]:
    @steps.named
    def update_masters(data: FlatData, state: RankState, is_initial: bool) -> Sums:
        partial_sums = steps.zero_sums
        for master in range(len(data[0])):
            vertex = state.first_master + master
            partial_sums = steps.update_master(
                steps, data, state, partial_sums, master, vertex, is_initial
            )
        return partial_sums

    return serial(update_masters, cache=steps.binding.program.built_in)


def _is_finished(steps: Steps) -> Callable[[FlatData, Sums], bool]:
    @steps.named
    def is_finished(data: FlatData, sums: Sums) -> bool:
        return steps.is_finished(data, sums)

    return serial(is_finished, cache=steps.binding.program.built_in)
