"""What happens to one vertex in a streamed sweep, compiled for both devices.

A streamed sweep goes in separate steps, so that edges can stream and ranks can talk. Each chunk's
messages are reduced into `RankState.totals`. Other ranks' totals are combined with those, and then
the masters update.
"""

from gpugraph.kernels.primitives.types import Integer
from gpugraph.kernels.programs.steps import Steps
from gpugraph.kernels.programs.types import FieldArrays, Fields, FlatData, RankState, Sums
from gpugraph.runtime.arrays import Array


def record_total(
    steps: Steps, state: RankState, vertex: Integer, old_total: Fields, total: Fields
) -> None:
    """Store a vertex's total if it has changed. A mirror must then send it to its master."""
    if total != old_total:
        steps.store_total(state.totals, vertex, total)
        if not state.first_master <= vertex < state.end_of_masters:
            steps.set_bit(state.changed, vertex)


def combine_received(
    steps: Steps, totals: FieldArrays, vertices: Array, received: FieldArrays, index: Integer
) -> None:
    """Reduce item `index` of another rank's totals into the total of vertices[index]."""
    ours = steps.load_total(totals, vertices[index])
    theirs = steps.load_total(received, index)
    steps.store_total(totals, vertices[index], steps.combine(ours, theirs))


def update_master(
    steps: Steps,
    data: FlatData,
    state: RankState,
    sums: Sums,
    partial_sums: Sums,
    master: Integer,
    vertex: Integer,
    is_initial: bool,
) -> Sums:
    """Update one master, and return `partial_sums` with its terms added.

    It is row `master` of `data`, which holds only masters, and row `vertex` of `state`.
    """
    old = steps.load_vertex(data, master)
    changed, current = steps.is_source(old), old
    if not is_initial:
        total = steps.load_total(state.totals, vertex)
        steps.store_total(state.totals, vertex, steps.identity)
        changed, current = steps.update_vertex(data, sums, master, old, total)
    falls_silent = steps.is_active and not steps.is_silent(steps.load_sent(state.sent, vertex))
    if changed or is_initial or falls_silent:
        steps.store_sent(state.sent, vertex, steps.send(data, current, changed))
        steps.set_bit(state.changed, vertex)
    return steps.add_to_sums(data, partial_sums, changed, old, current)
