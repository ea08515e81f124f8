"""Recording a vertex's decision, and activating those who must choose again."""

from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.gains import Batch, Decision
from gpugraph.kernels.communities.types import Level, MoveState, Proposals
from gpugraph.kernels.primitives.cuda.warp import four_at, four_in_passing
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.jit.cuda import device_function


@device_function
def record(
    state: MoveState,
    batch: Batch,
    proposals: Proposals,
    at: Integer,
    vertex: Integer,
    decision: Decision,
) -> None:
    """Write down the decision, and activate the vertex if it is to choose again."""
    proposals.target[at] = decision.target
    if gains.needs_amounts(state):
        proposals.amount[at] = decision.amount
    if gains.stays_active(state, batch, decision):
        state.active[vertex] = gains.stamp_of(batch.number)


@device_function
def activate_neighbours(
    level: Level,
    state: MoveState,
    batch: Batch,
    target: Integer,
    entry: Integer,
    step: Integer,
    end: Integer,
) -> None:
    """Activate those at entry:end:step whom their neighbour's move to `target` unsettles."""
    if gains.tells_neighbours(state, batch, target):
        stamp = gains.stamp_of(batch.number)
        while entry < end:
            neighbours = four_in_passing(level.indices, entry, step, end)
            communities = four_at(state.label, neighbours)
            for k in range(4):
                if entry < end and gains.unsettles(batch, target, neighbours[k], communities[k]):
                    state.active[neighbours[k]] = stamp
                entry = u32(entry + step)
