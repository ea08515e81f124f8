"""Sweeps of an active program on the CPU. One thread pushes few messages, and all cores pull many.

A vertex is *due* if it has a message, or had one or changed in the sweep before. Only such a vertex
can change, unless the program `updates_all`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint64 as u64

from gpugraph.kernels.primitives.types import Chunk
from gpugraph.kernels.programs.cpu.steps import Steps
from gpugraph.kernels.programs.cpu.streamed import reduce_by_threads
from gpugraph.kernels.programs.types import (
    INITIAL_SWEEP,
    BothWays,
    FlatData,
    RankState,
    RunSweeps,
    Swept,
)
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

WORK_PER_CALL = 1 << 22  # vertices and edges, between looks at Ctrl-C
_SWEEP, _N_DUE, _N_SENDERS, _SENDERS_EDGES, _COUNTS = range(5)


class Lists(NamedTuple):
    due: Array
    is_due: Array
    senders: Array  # the vertices that changed in the last sweep
    counts: Array
    sums: Array  # as the last sweep left them


def prepare_frontiers(device: Device, steps: Steps, edges: BothWays, data: FlatData) -> RunSweeps:
    n = len(edges.outgoing.indptr) - 1
    sent = tuple(np.empty(n, dtype) for dtype in steps.binding.sent_types)
    totals = tuple(np.full(n, identity) for identity in steps.identity)
    unused = np.empty(0, np.uint32)  # what only ranks need
    state = RankState(sent, totals, steps.zero_sums, unused, unused, 0, n, unused)
    sums = np.zeros(steps.sum_count)
    counts = np.zeros(_COUNTS, np.int64)
    counts[_SWEEP] = INITIAL_SWEEP
    lists = Lists(np.empty(n, np.uint32), np.zeros(n, bool), np.empty(n, np.uint32), counts, sums)

    def run(end: int) -> Swept:
        first = max(counts[_SWEEP], 0)
        if counts[_SENDERS_EDGES] > edges.max_pushed:
            now = steps.with_sweep(data, first)
            with_sums = state._replace(sums=tuple(sums))
            reduce_by_threads(device, steps, Chunk(0, *edges.incoming), now, with_sums)
        history = np.empty((end - first, steps.sum_count))
        converged = steps.kernel(_sweep_frontiers)(edges, data, state, lists, end, history)
        return Swept(history[: counts[_SWEEP] - first].copy(), converged)

    return run


def _sweep_frontiers(
    steps: Steps,
) -> Callable[[BothWays, FlatData, RankState, Lists, int, Array], bool]:
    @steps.named
    def sweep_frontiers(
        edges: BothWays, given: FlatData, state: RankState, lists: Lists, end: int, history: Array
    ) -> bool:
        """Sweep until the program converges, which it returns, or the next sweep is to pull."""
        indptr, indices = edges.outgoing
        n = len(indptr) - 1
        sweep, n_due, n_senders, n_edges = lists.counts
        first = max(sweep, 0)
        work = 0
        converged = False
        while sweep < end and work < WORK_PER_CALL and not converged:
            data = steps.in_sweep(given, sweep)
            sums = steps.load_sums(lists.sums, 0)
            is_pulled = n_edges > edges.max_pushed
            for source in lists.senders[: 0 if is_pulled else n_senders]:
                sent = steps.send(data, steps.load_vertex(data, source), True)
                for entry in range(u64(indptr[source]), u64(indptr[source + 1])):
                    target = indices[entry]
                    edge = steps.load_edge(data, entry + u64(len(indices)))
                    message = steps.receive(data, sums, sent, edge, target)
                    total = steps.combine(steps.load_total(state.totals, target), message)
                    steps.store_total(state.totals, target, total)
                    if not lists.is_due[target]:
                        lists.is_due[target] = True
                        lists.due[n_due] = target
                        n_due += 1

            are_all_due = steps.updates_all or is_pulled or sweep <= 0
            n_updates = n if are_all_due else n_due
            work += 1 + n_updates + n_edges
            n_due = n_senders = n_edges = 0
            partial_sums = steps.zero_sums
            for slot in range(u64(n_updates)):
                vertex = slot if are_all_due else u64(lists.due[slot])
                old = steps.load_vertex(data, vertex)
                total = steps.load_total(state.totals, vertex)
                steps.store_total(state.totals, vertex, steps.identity)
                changed, current = steps.is_source(old), old
                if sweep > INITIAL_SWEEP:
                    changed, current = steps.update_vertex(data, sums, vertex, old, total)
                partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)
                lists.is_due[vertex] = changed or total != steps.identity
                if lists.is_due[vertex]:
                    lists.due[n_due] = vertex
                    n_due += 1
                if changed:
                    lists.senders[n_senders] = vertex
                    n_senders += 1
                    n_edges += np.int64(indptr[vertex + u64(1)] - indptr[vertex])

            for slot in range(len(partial_sums)):
                lists.sums[slot] = partial_sums[slot]
                if sweep > INITIAL_SWEEP:
                    history[sweep - first, slot] = partial_sums[slot]
            converged = sweep > INITIAL_SWEEP and steps.is_finished(data, partial_sums)
            sweep += 1
            if n_edges > edges.max_pushed:
                silence = steps.send(data, steps.load_vertex(data, 0), False)
                for vertex in range(u64(n)):
                    steps.store_sent(state.sent, vertex, silence)
                for source in lists.senders[:n_senders]:
                    sent = steps.send(data, steps.load_vertex(data, source), True)
                    steps.store_sent(state.sent, source, sent)
                break
        lists.counts[_SWEEP], lists.counts[_N_DUE] = sweep, n_due
        lists.counts[_N_SENDERS], lists.counts[_SENDERS_EDGES] = n_senders, n_edges
        return converged

    return serial(sweep_frontiers, cache=steps.binding.program.built_in)
