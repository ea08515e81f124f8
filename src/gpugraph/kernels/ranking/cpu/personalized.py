"""Personalised PageRank on the CPU. The loops over a group's columns become vector instructions."""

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
    if len(graph.long_rows.start):
        _add_up_pieces(threads, graph, iteration)
    own_sums = np.zeros((threads, *iteration.sums.shape))
    incoming = np.empty((threads, 2 * MAX_WIDTH), iteration.sent.dtype)  # a cache line apart
    _update(threads, graph, iteration, incoming, own_sums)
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
            _gather(graph, iteration.sent[group], pieces.start[piece], pieces.end[piece], totals)


@parallel
def _update(
    thread: Thread, graph: Transitions, iteration: Iteration, scratch: Array, own_sums: Array
) -> None:
    indptr, first_piece = graph.incoming.indptr, graph.long_rows.first_piece
    width = u64(iteration.sent.shape[2])
    first, end = rows_of_thread(indptr, thread)
    incoming = scratch[thread.number]
    for group in range(len(iteration.sent)):
        sent, next_sent = iteration.sent[group], iteration.next_sent[group]
        sums = own_sums[thread.number, group]
        for vertex in range(u64(first), u64(end)):
            following = vertex + u64(1)
            if first_piece[vertex] == first_piece[following]:
                _gather(graph, sent, indptr[vertex], indptr[following], incoming)
            else:
                for column in range(width):
                    total = 0.0
                    for piece in range(first_piece[vertex], first_piece[following]):
                        total += iteration.piece_sums[group, piece, column]
                    incoming[column] = total
            degree = graph.out_degree[vertex]
            inverse = 1 / max(degree, 1)
            for column in range(width):
                restart = _restarts.restart_of(iteration, group, column)
                is_seed = iteration.seeds[group, column] == np.int32(vertex)
                rank = iteration.alpha * incoming[column] + (restart if is_seed else 0.0)
                old = sent[vertex, column]
                has_settled = _restarts.has_settled(iteration, group, column)
                new = old if has_settled else sent.dtype.type(rank * inverse)
                next_sent[vertex, column] = new
                sums[CHANGE, column] += _restarts.rank_from(abs(new - old), degree)
            if degree == 0:
                for column in range(width):
                    sums[DANGLING, column] += next_sent[vertex, column]


@uncounted
def _gather(graph: Transitions, sent: Array, start: Integer, end: Integer, totals: Array) -> None:
    """For each column, the total that the entries start:end bring."""
    indices, width = graph.incoming.indices, u64(sent.shape[1])
    if width == MAX_WIDTH:  # which the compiler then unrolls
        for column in range(u64(MAX_WIDTH)):
            totals[column] = 0
        for entry in range(u64(start), u64(end)):
            tail = indices[entry]
            for column in range(u64(MAX_WIDTH)):
                totals[column] += _carried(graph.share, entry, sent[tail, column])
    else:
        for column in range(width):
            total = sent.dtype.type(0)
            for entry in range(u64(start), u64(end)):
                total += _carried(graph.share, entry, sent[indices[entry], column])
            totals[column] = total


@uncounted
def _carried(share: Array | None, entry: Integer, sent: Number) -> Number:
    return sent if share is None else sent * share[entry]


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
