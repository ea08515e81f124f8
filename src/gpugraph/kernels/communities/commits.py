"""Making the moves that a batch has proposed. Scalar logic, compiled for both devices.

A batch's vertices choose without seeing each other. In the constant Potts model, thousands of a
hub's neighbours could then join it when only ten should. So there, moves need admission. The batch
first adds up the volume that it would shift. If the others' moves would cost a vertex more than it
gains, it moves only with the chance gain / cost, so that about the right number do. Under
modularity, a hub's own volume deters its neighbours.
"""

from numpy import float64 as f64
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.gains import (
    ROW_BITS,
    STAMPS,
    Batch,
    is_refining,
    needs_amounts,
    scale_for,
    stamp_of,
)
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.communities.volumes import columns, penalty_rate, place
from gpugraph.kernels.frontier.operations import atomic_add
from gpugraph.kernels.primitives.hashing import scrambled
from gpugraph.kernels.primitives.types import NOBODY, Flag, Integer

# The steps of committing a batch. Each must end for all its vertices before the next begins.
TALLY, ADMIT, APPLY = range(3)


def steps(state: MoveState) -> range:
    return range(TALLY if len(state.inflow) else APPLY, APPLY + 1)


def commit(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    proposals: Proposals,
    at: Integer,
    step: int,
) -> None:
    """Take one of the `steps` for one proposal, which need not be a move."""
    vertex = proposals.vertex[at]
    target = proposals.target[at]
    clears = not batch.is_crowded and batch.per_pass <= STAMPS
    if clears and state.active[vertex] != stamp_of(batch.number):
        state.active[vertex] = 0
    if target == NOBODY:
        return
    if step == TALLY:
        atomic_add(state.inflow, state.label[vertex], -state.vertex_volume[vertex])
        atomic_add(state.inflow, target, state.vertex_volume[vertex])
    elif step == ADMIT:
        proposals.amount[at] = _is_admitted(level, state, plan, batch, proposals, at)
    else:
        _apply(
            level,
            state,
            plan,
            vertex,
            target,
            proposals.amount[at] if needs_amounts(state) else u32(0),
        )


def _apply(
    level: Level, state: MoveState, plan: Plan, vertex: Integer, target: Integer, amount: Integer
) -> None:
    source = state.label[vertex]
    if len(state.inflow):
        state.inflow[source] = state.inflow[target] = 0
        if not amount:
            return
    for column in range(columns(plan.terms)):
        own = state.vertex_volume[place(plan.terms, vertex, column)]
        atomic_add(state.volume, place(plan.terms, source, column), -own)
        atomic_add(state.volume, place(plan.terms, target, column), own)
    state.label[vertex] = target
    if is_refining(state):
        link = i64(f64(amount) / f64(scale_for(level.degree[vertex], ROW_BITS)))
        atomic_add(state.parent_link, target, state.parent_link[vertex] - 2 * link)


def _is_admitted(
    level: Level, state: MoveState, plan: Plan, batch: Batch, proposals: Proposals, at: Integer
) -> Flag:
    """Whether to make a move, once `inflow` has all of the batch's. Volumes have one column."""
    vertex = proposals.vertex[at]
    closer = state.inflow[proposals.target[at]] - state.inflow[state.label[vertex]]
    by_others = closer - 2 * state.vertex_volume[vertex]
    rate = penalty_rate(state, plan, vertex, scale_for(level.degree[vertex], ROW_BITS), 0)
    chance = f64(scrambled(u32(vertex ^ scrambled(batch.salt)))) * 2.0**-32
    return chance * f64(rate) * f64(by_others) < f64(proposals.amount[at])
