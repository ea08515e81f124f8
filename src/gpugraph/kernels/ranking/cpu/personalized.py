"""Personalised PageRank on the CPU.

The loops over a full group's columns become vector instructions. A narrower group goes column by
column, with the same sums in the same order.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.primitives.cpu import top as running
from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.types import EntryList, Integer, Number
from gpugraph.kernels.ranking import restarts
from gpugraph.kernels.ranking.restarts import (
    CHANGE,
    DANGLING,
    MAX_WIDTH,
    Iteration,
    Transitions,
)
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import uncounted
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel
from gpugraph.runtime.jit.shared import compiled

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

COLUMNS_PER_VISIT = 8  # that take as long as an edge visit

_restarts = compiled(restarts, uncounted)


def iterate(device: Device, graph: Transitions, iteration: Iteration) -> None:
    groups, n, width = iteration.sent.shape
    visits = groups * (1 + width // COLUMNS_PER_VISIT) * (n + len(graph.incoming.indices))
    threads = cores.threads_for(visits)
    _add_up_pieces(threads if len(graph.long_rows.start) else 1, graph, iteration)
    own_sums = np.zeros((threads, *iteration.sums.shape))
    if width == MAX_WIDTH:
        incoming = np.empty((threads, 2 * MAX_WIDTH), iteration.sent.dtype)  # a cache line apart
        _update_groups(threads, graph, iteration, incoming, own_sums)
    else:
        _update_columns(threads, graph, iteration, own_sums)
    iteration.next_sums[:] = own_sums.sum(axis=0)


def list_top(
    device: Device, graph: Transitions, sent: Array, seeds: range, top: int, entries: EntryList
) -> None:
    threads = min(cores.threads_for(len(seeds) * sent.shape[1]), len(seeds))
    tops = running.allocate(device, top, threads)
    _list_top(len(tops.rows), graph, sent, seeds.start, len(seeds), top, tops, entries)


@parallel
def _add_up_pieces(thread: Thread, graph: Transitions, iteration: Iteration) -> None:
    pieces = graph.long_rows
    for group in range(len(iteration.sent)):
        for piece in own_range(thread, len(pieces.start)):
            totals = iteration.piece_sums[group, piece]
            start, end = pieces.start[piece], pieces.end[piece]
            if len(totals) == MAX_WIDTH:
                _gather_group(graph, iteration.sent[group], start, end, totals)
            else:
                for column in range(u64(len(totals))):
                    totals[column] = _gather(graph, iteration.sent[group], start, end, column)


@parallel
def _update_groups(
    thread: Thread, graph: Transitions, iteration: Iteration, scratch: Array, own_sums: Array
) -> None:
    indptr, incoming = graph.incoming.indptr, scratch[thread.number]
    first, end = rows_of_thread(indptr, thread)
    for group in range(u64(len(iteration.sent))):
        sent, next_sent = iteration.sent[group], iteration.next_sent[group]
        sums = own_sums[thread.number, group]
        for vertex in range(u64(first), u64(end)):
            start, stop, degree = indptr[vertex], indptr[u32(vertex) + 1], graph.out_degree[vertex]
            if stop - start <= graph.long_rows.longer_than:
                _gather_group(graph, sent, start, stop, incoming)
            else:
                for column in range(u64(MAX_WIDTH)):
                    incoming[column] = _restarts.of_pieces(graph, iteration, group, column, vertex)
            for column in range(u64(MAX_WIDTH)):
                own, old = _restarts.column_of(iteration, group, column), sent[vertex, column]
                new = _restarts.next_sent_by(iteration, own, vertex, incoming[column], old, degree)
                incoming[column] = new
            for column in range(u64(MAX_WIDTH)):
                change = abs(incoming[column] - sent[vertex, column])
                sums[CHANGE, column] += _restarts.rank_from(change, degree)
            for column in range(u64(MAX_WIDTH)):
                next_sent[vertex, column] = incoming[column]
            if degree == 0:
                for column in range(u64(MAX_WIDTH)):
                    sums[DANGLING, column] += incoming[column]


@parallel
def _update_columns(
    thread: Thread, graph: Transitions, iteration: Iteration, own_sums: Array
) -> None:
    """For a single group."""
    indptr, sent, next_sent = graph.incoming.indptr, iteration.sent[0], iteration.next_sent[0]
    first, end = rows_of_thread(indptr, thread)
    for column in range(u64(sent.shape[1])):
        own = _restarts.column_of(iteration, 0, column)
        dangling = change = 0.0
        for vertex in range(u64(first), u64(end)):
            start, stop, degree = indptr[vertex], indptr[u32(vertex) + 1], graph.out_degree[vertex]
            if stop - start <= graph.long_rows.longer_than:
                incoming = _gather(graph, sent, start, stop, column)
            else:
                incoming = _restarts.of_pieces(graph, iteration, 0, column, vertex)
            old = sent[vertex, column]
            new = _restarts.next_sent_by(iteration, own, vertex, incoming, old, degree)
            next_sent[vertex, column] = new
            change += _restarts.rank_from(abs(new - old), degree)
            dangling += 0 if degree else new
        own_sums[thread.number, 0, DANGLING, column] = dangling
        own_sums[thread.number, 0, CHANGE, column] = change


@uncounted
def _gather(
    graph: Transitions, sent: Array, start: Integer, end: Integer, column: Integer
) -> Number:
    """The total that the entries start:end bring to a column."""
    total = sent.dtype.type(0)
    for entry in range(u64(start), u64(end)):
        total += (
            _restarts.share_at(graph.share, entry) * sent[graph.incoming.indices[entry], column]
        )
    return total


@uncounted
def _gather_group(
    graph: Transitions, sent: Array, start: Integer, end: Integer, totals: Array
) -> None:
    for column in range(u64(MAX_WIDTH)):
        totals[column] = 0
    for entry in range(u64(start), u64(end)):
        tail, share = graph.incoming.indices[entry], _restarts.share_at(graph.share, entry)
        for column in range(u64(MAX_WIDTH)):
            totals[column] += share * sent[tail, column]


@parallel
def _list_top(
    thread: Thread,
    graph: Transitions,
    sent: Array,
    first_seed: int,
    n_seeds: int,
    top: int,
    tops: running.Tops,
    entries: EntryList,
) -> None:
    width = sent.shape[2]
    for seed in range(thread.number, n_seeds, thread.total):
        group, column = u64(seed // width), u64(seed % width)
        for vertex in range(u64(len(graph.row))):
            rank = _restarts.rank_from(sent[group, vertex, column], graph.out_degree[vertex])
            running.offer(tops, thread.number, top, u32(vertex), rank, graph.row[vertex])
        running.write(tops, thread.number, top, entries, first_seed + seed)
