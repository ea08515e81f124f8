"""Teams of threads, sized to their rows, propose moves for the vertices of one batch.

Blocks take the longest rows in turn. The others make tasks, each of as many rows as a warp has
teams. Warps draw tickets for those, so that none is left working long after the rest.
"""

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda import shared_hash, worklist
from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.proposals import activate_neighbours, record
from gpugraph.kernels.communities.cuda.shared_hash import Table, Team
from gpugraph.kernels.communities.cuda.worklist import HIGH_DEGREE, WHOLE_BLOCK, Bins
from gpugraph.kernels.communities.gains import Batch
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cuda.warp import WARP, from_lane, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

# One counter could not serve all warps, so the i-th of each block use word i * WARP.
TICKET_WORDS = shared_hash.THREADS


@device_function
def propose(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    bins: Bins,
    proposals: Proposals,
    tickets: Array,
) -> Integer:
    """Propose for all but the high-degree vertices, longest rows first. `tickets` starts as zeros.

    It returns the gain of the decisions that this thread recorded.
    """
    # Blocks take rows from the first block up, so warps take their first from the last block down.
    task = u32(u32(cuda.threadIdx.x // WARP + 1) * u32(cuda.gridDim.x) - 1 - cuda.blockIdx.x)
    earlier_tasks = u32(0)  # of the classes that are done
    gain = i64(0)
    size_class = u32(HIGH_DEGREE)
    while size_class:
        size_class = u32(size_class - 1)
        first, end = worklist.span(bins, batch, size_class, size_class + 1)
        if first == end:
            continue
        if size_class == WHOLE_BLOCK:
            team = shared_hash.whole_block()
            rows_per_task = u32(1)
            at = u32(first + cuda.blockIdx.x)
        else:
            team = shared_hash.team_of(size_class)
            rows_per_task = u32(WARP >> size_class)
            at = u32(first + u32(u32(task - earlier_tasks) * rows_per_task))
        while at < end:
            place = u32(at + u32(lane() >> team.log_size))
            gain += _propose_row(level, state, plan, batch, table, team, proposals, place, end)
            if size_class == WHOLE_BLOCK:
                at = u32(at + cuda.gridDim.x)
            else:
                task = _next_task(tickets)
                at = u32(first + u32(u32(task - earlier_tasks) * rows_per_task))
        if size_class != WHOLE_BLOCK:
            earlier_tasks = u32(earlier_tasks + u32(end - first - 1) // rows_per_task + 1)
    return gain


@device_function
def reset_tickets(tickets: Array) -> None:
    """Call this between barriers, at a time when no warp draws one."""
    if cuda.blockIdx.x == 0:
        tickets[cuda.threadIdx.x] = 0


@device_function
def _next_task(tickets: Array) -> Integer:
    """Each warp's first task needs no ticket, so these come after all of those."""
    ticket = u32(0)
    if lane() == 0:
        ticket = u32(cuda.atomic.add(tickets, cuda.threadIdx.x, 1))
    turn = u32(from_lane(ticket, 0) + cuda.gridDim.x)
    return u32(u32(turn * (shared_hash.THREADS // WARP)) + cuda.threadIdx.x // WARP)


@device_function
def _propose_row(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    team: Team,
    proposals: Proposals,
    at: Integer,
    end_of_bin: Integer,
) -> Integer:
    """One team's proposal. Its first thread records the decision, and returns the gain.

    A team with nothing to do gets an empty row, since all lanes must reach each warp operation.
    """
    vertex = cuda.ldcs(proposals.vertex, min(at, u32(end_of_bin - 1)))
    start, end = cuda.ldcs(level.indptr, vertex), cuda.ldcs(level.indptr, u32(vertex + 1))
    mover = gains.mover_at(level, state, plan, batch, vertex)
    may_move = at < end_of_bin and gains.may_move(state, plan, vertex)
    end = end if may_move else start
    own_link = shared_hash.add_up_links(level, state, table, team, mover, start, end)
    offer = shared_hash.best_offer(state, plan, table, team, mover, own_link, u32(end - start))
    decision = gains.no_move()
    if may_move:
        decision = gains.decide(state, plan, batch, mover, own_link, offer)
    entry = u32(start + team.rank)
    activate_neighbours(level, state, batch, decision.target, entry, team.size, end)
    if team.rank > 0 or at >= end_of_bin:
        return i64(0)
    record(state, batch, proposals, at, vertex, decision)
    return decision.gain
