"""Recording a vertex's decision, and carrying it out once its batch has decided."""

from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.gains import Batch, Decision
from gpugraph.kernels.communities.types import Level, MoveState, Proposals
from gpugraph.kernels.primitives.cuda.warp import four_from
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def record(
    state: MoveState, batch: Batch, proposals: Proposals, at: Integer, decision: Decision
) -> None:
    """Write down the decision, and activate the vertex again if it waits."""
    proposals.target[at] = decision.target
    if gains.is_refining(state):
        proposals.link[at] = decision.link
    if decision.gain and decision.target == NOBODY:
        state.active[proposals.vertex[at]] = gains.stamp_of(batch.number)


@device_function
def activate_neighbours(
    level: Level, state: MoveState, batch: Batch, entry: Integer, step: Integer, end: Integer
) -> None:
    """Those at entry:end:step choose again, because their neighbour moves. Not in refinement."""
    if not gains.is_refining(state):
        while entry < end:
            for neighbour in four_from(level.indices, entry, step, end):
                if entry < end:
                    state.active[neighbour] = gains.stamp_of(batch.number)
                entry = u32(entry + step)


@device_function
def commit(level: Level, state: MoveState, batch: Batch, proposals: Proposals, at: Integer) -> None:
    """Make one proposed move, if it is a move."""
    vertex = proposals.vertex[at]
    target = proposals.target[at]
    if state.active[vertex] != gains.stamp_of(batch.number):
        state.active[vertex] = 0
    if target != NOBODY:
        degree = level.degree[vertex]
        cuda.atomic.add(state.volume, state.label[vertex], -degree)
        cuda.atomic.add(state.volume, target, degree)
        state.label[vertex] = target
        if gains.is_refining(state):
            change = gains.parent_link_change(level, state, vertex, proposals.link[at])
            cuda.atomic.add(state.parent_link, target, change)
