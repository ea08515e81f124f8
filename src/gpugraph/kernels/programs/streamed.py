"""What happens to one vertex in a streamed sweep, compiled for both devices.

A streamed sweep goes in separate steps, so that edges can stream and ranks can talk. Each chunk's
messages are reduced into `RankState.totals`. Other ranks' totals arrive beside those, and each
master combines its own as it updates.
"""

from gpugraph.kernels.primitives.types import Integer
from gpugraph.kernels.programs.steps import Steps
from gpugraph.kernels.programs.types import Fields, FlatData, RankState, Sums


def record_total(
    steps: Steps, state: RankState, vertex: Integer, old_total: Fields, total: Fields
) -> None:
    """Store a vertex's total if it has changed. A mirror must then send it to its master."""
    if total != old_total:
        steps.store_total(state.totals, vertex, total)
        if not state.first_master <= vertex < state.end_of_masters:
            steps.set_bit(state.new_totals, vertex)


def update_master(
    steps: Steps,
    data: FlatData,
    state: RankState,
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
        # On a GPU, a store that does not wait for the load before it would stall all the others.
        if total != steps.identity:
            steps.store_total(state.totals, vertex, steps.identity)
        if len(state.received_at):
            for at in range(state.received_at[master], state.received_at[master + 1]):
                received = steps.load_total(state.totals, at)
                if received != steps.identity:
                    total = steps.combine(total, received)
                    steps.store_total(state.totals, at, steps.identity)
        changed, current = steps.update_vertex(data, state.sums, master, old, total)
    falls_silent = steps.is_active and not steps.is_silent(steps.load_sent(state.sent, vertex))
    if changed or is_initial or falls_silent:
        steps.store_sent(state.sent, vertex, steps.send(data, current, changed))
        if len(state.new_sent):
            steps.set_bit(state.new_sent, vertex)
    return steps.add_to_sums(data, partial_sums, changed, old, current)
