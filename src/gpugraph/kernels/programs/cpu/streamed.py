"""The separate steps of a streamed sweep. Only the one that reads edges runs on all cores."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs import streamed
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.types import FieldArrays, FlatData, RankState, Sums
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

_record_total = inline(streamed.record_total)
_combine_received = inline(streamed.combine_received)
_update_master = inline(streamed.update_master)


def reduce_by_threads(
    device: Device, steps: Steps, chunk: Chunk, data: FlatData, state: RankState
) -> None:
    first_entries = np.linspace(0, len(chunk.indices), get_num_threads(), endpoint=False)
    first_rows = np.searchsorted(chunk.indptr, first_entries.astype(np.uint32))
    # No two threads may share a word of the bitset, so each starts at a multiple of 32 vertices.
    first_rows = np.maximum(((chunk.first_row + first_rows) & -32) - chunk.first_row, 0)
    bounds = np.append(first_rows, len(chunk.indptr) - 1)
    steps.kernel(_by_threads)(chunk, bounds, data, *state)


def combine_totals(
    device: Device, steps: Steps, totals: FieldArrays, vertices: Array, received: FieldArrays
) -> None:
    steps.kernel(_combine_totals)(totals, vertices, received)


def update_masters(
    device: Device, steps: Steps, data: FlatData, state: RankState, is_initial: bool
) -> np.ndarray:
    return np.array(steps.kernel(_update_masters)(data, state, is_initial))


def is_finished(device: Device, steps: Steps, data: FlatData, sums: Array) -> bool:
    return steps.kernel(_is_finished)(data, sums)


def _by_threads(
    steps: Steps,
) -> Callable[[Chunk, Array, FlatData, FieldArrays, FieldArrays, Array, Array, int, int], None]:
    @steps.named
    def by_threads(
        chunk: Chunk,
        bounds: Array,
        data: FlatData,
        sent: FieldArrays,
        totals: FieldArrays,
        sums: Array,
        changed: Array,
        first_master: int,
        end_of_masters: int,
    ) -> None:
        """The `RankState` comes apart, because a parallel loop takes no nested tuples."""
        for thread in prange(len(bounds) - 1):
            state = RankState(sent, totals, sums, changed, first_master, end_of_masters)
            _reduce_rows(steps, chunk, bounds[thread], bounds[thread + 1], data, state)

    return parallel(by_threads, cache=steps.binding.program.built_in)


@inline
def _reduce_rows(
    steps: Steps, chunk: Chunk, first: int, end: int, data: FlatData, state: RankState
) -> None:
    sums = steps.load_sums(state.sums, 0)
    for row in range(first, end):
        vertex = chunk.first_row + row
        total = old_total = steps.load_total(state.totals, vertex)
        for edge in range(np.uint64(chunk.indptr[row]), np.uint64(chunk.indptr[row + 1])):
            sent = steps.load_sent(state.sent, chunk.indices[edge])
            total = steps.combine(total, steps.receive(data, sums, sent, edge))
        _record_total(steps, state, vertex, old_total, total)


def _combine_totals(steps: Steps) -> Callable[[FieldArrays, Array, FieldArrays], None]:
    @steps.named
    def combine_totals(totals: FieldArrays, vertices: Array, received: FieldArrays) -> None:
        for index in range(len(vertices)):
            _combine_received(steps, totals, vertices, received, index)

    return serial(combine_totals, cache=steps.binding.program.built_in)


def _update_masters(steps: Steps) -> Callable[[FlatData, RankState, bool], Sums]:
    @steps.named
    def update_masters(data: FlatData, state: RankState, is_initial: bool) -> Sums:
        sums = steps.load_sums(state.sums, 0)
        partial_sums = steps.zero_sums
        for master in range(len(data[0])):
            vertex = state.first_master + master
            partial_sums = _update_master(
                steps, data, state, sums, partial_sums, master, vertex, is_initial
            )
        return partial_sums

    return serial(update_masters, cache=steps.binding.program.built_in)


def _is_finished(steps: Steps) -> Callable[[FlatData, Array], bool]:
    @steps.named
    def is_finished(data: FlatData, sums: Array) -> bool:
        return steps.is_finished(data, steps.load_sums(sums, 0))

    return serial(is_finished, cache=steps.binding.program.built_in)
