"""A team of threads adds up one row by community, in a hash table in shared memory.

Each thread owns a column of the table, and a team's table is its threads' columns. So teams of any
size, from one thread to the block, share the same memory and the same code. Links are in the
mover's own scale, so they fit the 32-bit atomics that shared memory has.
"""

import math
from typing import NamedTuple

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains, volumes
from gpugraph.kernels.communities.gains import Mover
from gpugraph.kernels.communities.types import Level, MoveState, Plan
from gpugraph.kernels.primitives.cuda.compiled import hashing
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    Four,
    four_at,
    four_in_passing,
    lane,
    team_max,
    team_ranks,
)
from gpugraph.kernels.primitives.types import NOBODY, Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

THREADS = 256  # more would hold longer rows, but idle more of them on a row that is just too long
COLUMN_SLOTS = 16  # a multiple of 4. More would hold longer rows, but fewer blocks could run
MAX_PER_THREAD = 12  # entries: keeps a quarter of the slots empty
SLOTS = THREADS * COLUMN_SLOTS
WARP_RESULTS = 2 * WARP


class Table(NamedTuple):
    """A block's table. Thread t's column is slots t, t + THREADS and so on."""

    community: Array  # NOBODY in an empty slot
    link: Array
    warp_results: Array  # when the block is one team: each warp's sum, and from WARP on its maximum


class Team(NamedTuple):
    """Consecutive threads that work on one row."""

    log_size: Integer
    size: Integer
    rank: Integer  # this thread's


@device_function
def empty_table() -> Table:
    table = Table(
        cuda.shared.array(SLOTS, u32),
        cuda.shared.array(SLOTS, u32),
        cuda.shared.array(WARP_RESULTS, i64),
    )
    for depth in range(COLUMN_SLOTS):
        at = u32(depth * THREADS + cuda.threadIdx.x)
        table.community[at] = NOBODY
        table.link[at] = 0
    return table


@device_function
def team_of(log_size: Integer) -> Team:
    size = u32(1 << log_size)
    return Team(u32(log_size), size, u32(cuda.threadIdx.x & (size - 1)))


@device_function
def whole_block() -> Team:
    return team_of(cuda.popc(u32(THREADS - 1)))


@device_function
def depth_for(team: Team, entries: Integer) -> Integer:
    """How much of each column to use: two slots for each entry, rounded up to fours."""
    wanted = u32(u32(2 * entries + team.size - 1) >> team.log_size)
    return min(u32(u32(wanted + 3) & u32(0xFFFFFFFC)), u32(COLUMN_SLOTS))


@device_function
def add_up_links(
    level: Level,
    state: MoveState,
    table: Table,
    team: Team,
    mover: Mover,
    start: Integer,
    end: Integer,
) -> Integer:
    """Fill the table from entries start:end, and return their link to the mover's community.

    All lanes of a warp must call it, or all threads of a block if that is the team.
    """
    slots = u32(depth_for(team, u32(end - start)) << team.log_size)
    own_link = u32(0)
    entry = u32(start + team.rank)
    while entry < end:
        heads = four_in_passing(level.indices, entry, team.size, end)
        weights = mover.scale, mover.scale, mover.scale, mover.scale
        if len(level.weights):
            a, b, c, d = four_in_passing(level.weights, entry, team.size, end)
            weights = a * mover.scale, b * mover.scale, c * mover.scale, d * mover.scale
        communities = four_at(state.label, heads)
        for k in range(4):
            link = u32(math.ceil(weights[k]))
            if entry < end and link and heads[k] != mover.vertex:
                if communities[k] == mover.community:
                    own_link = u32(own_link + link)
                else:
                    _add(table, team, slots, communities[k], link)
            entry = u32(entry + team.size)
    return _sum_over_team(table, team, own_link)


@device_function
def best_offer(
    state: MoveState,
    plan: Plan,
    table: Table,
    team: Team,
    mover: Mover,
    own_link: Integer,
    entries: Integer,
) -> Integer:
    """The best offer from the communities in the team's table, which is emptied."""
    gain_to_beat = u32(max(gains.staying_gain(mover, own_link), 0))
    best = i64(0)
    at = u32(cuda.threadIdx.x)
    end = u32(depth_for(team, entries) * THREADS)
    while at < end:
        communities, links = take_four(table, at)
        best = best_of_four(state, plan, mover, gain_to_beat, communities, links, best)
        at = u32(at + 4 * THREADS)
    return _max_over_team(table, team, best)


@device_function
def take_four(table: Table, at: Integer) -> tuple[Four, Four]:
    """The communities and links in four slots down this thread's column, which are emptied."""
    slots = at, u32(at + THREADS), u32(at + 2 * THREADS), u32(at + 3 * THREADS)
    communities = four_at(table.community, slots)
    links = four_at(table.link, slots)
    for k in range(4):
        table.community[slots[k]] = NOBODY
        table.link[slots[k]] = 0
    return communities, links


@device_function
def best_of_four(
    state: MoveState,
    plan: Plan,
    mover: Mover,
    gain_to_beat: Integer,
    communities: Four,
    links: Four,
    best: Integer,
) -> Integer:
    """The best of `best` and these communities' offers.

    A link of at most `gain_to_beat`, or under the best gain, cannot win, which spares most looks at
    a volume.
    """
    least = max(u32(gain_to_beat + 1), u32(best >> 32))
    if max(max(links[0], links[1]), max(links[2], links[3])) < least:
        return best
    first_columns = (
        _volume_if(links[0] >= least, state, plan, mover, communities[0]),
        _volume_if(links[1] >= least, state, plan, mover, communities[1]),
        _volume_if(links[2] >= least, state, plan, mover, communities[2]),
        _volume_if(links[3] >= least, state, plan, mover, communities[3]),
    )
    for k in range(4):
        if links[k] >= least:
            offer = gains.offer_of(state, plan, mover, communities[k], links[k], first_columns[k])
            best = max(best, offer)
    return best


@device_function
def _volume_if(
    may_win: Flag, state: MoveState, plan: Plan, mover: Mover, community: Integer
) -> Integer:
    """The community's first column, if it is needed. A branch would keep loads from overlapping.

    The cache drops volumes first, because labels are smaller and more often needed.
    """
    at = volumes.place(
        plan.terms, community if may_win and not mover.is_free else mover.community, 0
    )
    return cuda.ldcs(state.volume, at) if volumes.columns(plan.terms) else i64(0)


@device_function
def _add(table: Table, team: Team, slots: Integer, community: Integer, link: Integer) -> None:
    """A slot's high bits are its depth, and its low bits choose among the team's columns."""
    slot = hashing.other_first_slot(community, slots)  # contraction leaves rows in a table's order
    leader = u32(cuda.threadIdx.x - team.rank)
    while True:
        at = u32(u32(slot >> team.log_size) * THREADS + leader + u32(slot & u32(team.size - 1)))
        held = cuda.atomic.cas(table.community, at, u32(NOBODY), community)
        if held == NOBODY or held == community:  # noqa: SIM109
            cuda.atomic.add(table.link, at, link)
            return
        slot = hashing.next_slot(slot, slots)


@device_function
def _sum_over_team(table: Table, team: Team, value: Integer) -> Integer:
    """The sum of every member's value. It is also a barrier for the team."""
    cuda.syncwarp()
    total = i64(team_ranks(value, min(team.size, WARP))[1])
    if team.size > WARP:
        if lane() == 0:
            table.warp_results[cuda.threadIdx.x // WARP] = total
        cuda.syncthreads()
        total = i64(0)
        for warp in range(THREADS // WARP):
            total += table.warp_results[warp]
    return u32(total)


@device_function
def _max_over_team(table: Table, team: Team, offer: Integer) -> Integer:
    """The best of every member's offer. It is also a barrier for the team."""
    cuda.syncwarp()
    best = team_max(offer, min(team.size, WARP))
    if team.size > WARP:
        if lane() == 0:
            table.warp_results[WARP + cuda.threadIdx.x // WARP] = best
        cuda.syncthreads()
        for warp in range(THREADS // WARP):
            best = max(best, table.warp_results[WARP + warp])
    return best
