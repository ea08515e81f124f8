"""A vertex program's sweep in separate steps, so that edges can stream and ranks can talk."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numba import get_num_threads, prange

from gpugraph.kernels.primitives.cpu.bitset import set_bit
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.types import Inbox
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import inline, parallel, serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def reduce_by_threads(device: Device, steps: Steps, chunk: Chunk, data: Any, inbox: Inbox) -> None:
    """Reduce the messages along a chunk of incoming rows."""
    shares = np.linspace(0, len(chunk.indices), get_num_threads(), endpoint=False)
    bounds = np.searchsorted(chunk.indptr, shares.astype(np.uint32))
    # No two threads may share a word of the bitset.
    bounds = np.maximum((chunk.first_row + bounds & -32) - chunk.first_row, 0)
    steps.kernel(_by_threads)(chunk, np.append(bounds, len(chunk.indptr) - 1), data, *inbox)


def fold(device: Device, steps: Steps, totals: Any, vertices: Array, values: Any) -> None:
    steps.kernel(_fold)(totals, vertices, values)


def update(
    device: Device, steps: Steps, data: Any, inbox: Inbox, first: int, is_start: bool
) -> Array:
    """Update the masters, which start at `first`, and return their sums.

    At the start, they only show their values.
    """
    return np.array(steps.kernel(_update)(data, inbox, first, is_start))


def is_finished(device: Device, steps: Steps, data: Any, sums: Array) -> bool:
    return steps.kernel(_judge)(data, sums)


def _by_threads(steps: Steps) -> Any:
    @steps.named
    def by_threads(
        chunk: Chunk,
        bounds: Array,
        data: Any,
        sent: Any,
        totals: Any,
        sums: Array,
        changed: Array,
        first_master: int,
        end_of_masters: int,
    ) -> None:
        for part in prange(len(bounds) - 1):
            inbox = Inbox(sent, totals, sums, changed, first_master, end_of_masters)
            _reduce_rows(steps, chunk, bounds[part], bounds[part + 1], data, inbox)

    return parallel(by_threads, cache=steps.binding.program.built_in)


@inline
def _reduce_rows(steps: Steps, chunk: Chunk, first: int, end: int, data: Any, inbox: Inbox) -> None:
    sums = steps.load_sums(inbox.sums, 0)
    for row in range(first, end):
        vertex = chunk.first_row + row
        total = before = steps.load_total(inbox.totals, vertex)
        for edge in range(np.uint64(chunk.indptr[row]), np.uint64(chunk.indptr[row + 1])):
            shown = steps.load_sent(inbox.sent, chunk.indices[edge])
            total = steps.combine(total, steps.receive(data, sums, shown, edge))
        if total != before:
            steps.store_total(inbox.totals, vertex, total)
            if not inbox.first_master <= vertex < inbox.end_of_masters:
                set_bit(inbox.changed, vertex)


def _fold(steps: Steps) -> Any:
    @steps.named
    def fold(totals: Any, vertices: Array, values: Any) -> None:
        for at in range(len(vertices)):
            own, theirs = steps.load_total(totals, vertices[at]), steps.load_total(values, at)
            steps.store_total(totals, vertices[at], steps.combine(own, theirs))

    return serial(fold, cache=steps.binding.program.built_in)


def _update(steps: Steps) -> Any:
    @steps.named
    def update(data: Any, inbox: Inbox, first: int, is_start: bool) -> Any:
        sums, tally = steps.load_sums(inbox.sums, 0), steps.no_sums
        for master in range(len(data[0])):
            vertex, old = first + master, steps.load_vertex(data, master)
            changed, own = True, old
            if not is_start:
                total = steps.load_total(inbox.totals, vertex)
                steps.store_total(inbox.totals, vertex, steps.identity)
                changed, own = steps.advance(data, sums, master, old, total)
            if changed:
                steps.store_sent(inbox.sent, vertex, steps.send(data, own))
                set_bit(inbox.changed, vertex)
            tally = steps.count(data, tally, changed, old, own)
        return tally

    return serial(update, cache=steps.binding.program.built_in)


def _judge(steps: Steps) -> Any:
    @steps.named
    def judge(data: Any, sums: Array) -> bool:
        return steps.is_finished(data, steps.load_sums(sums, 0))

    return serial(judge, cache=steps.binding.program.built_in)
