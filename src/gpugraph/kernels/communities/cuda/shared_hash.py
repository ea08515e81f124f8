"""A team of threads adds up one row by community, in a hash table in shared memory.

Each thread owns a column of the table, and a team's table is its threads' columns. So teams of any
size, from one thread to the block, share the same memory and the same code.
"""

import math
from typing import Any, NamedTuple

from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.gains import GOLDEN, Mover, Turn
from gpugraph.kernels.communities.types import Level, Moves
from gpugraph.kernels.primitives.cuda.warp import WARP, four_at, four_from, lane, team_max, team_sum
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

THREADS = 256
COLUMN = 16  # slots, a multiple of 4
MAX_PER_THREAD = 12  # entries: keeps a quarter of the slots empty
SLOTS, PARTIALS = THREADS * COLUMN, 2 * WARP


class Table(NamedTuple):
    key: Array
    total: Array
    partial: Array  # two int64 for each warp, to combine a block's results


class Team(NamedTuple):
    bits: Any  # it has 1 << bits threads
    size: Any
    rank: Any  # this thread's


@device_function
def empty_table() -> Table:
    table = Table(
        cuda.shared.array(SLOTS, u32),
        cuda.shared.array(SLOTS, u32),
        cuda.shared.array(PARTIALS, i64),
    )
    for depth in range(COLUMN):
        at = u32(depth * THREADS + cuda.threadIdx.x)
        table.key[at], table.total[at] = NOBODY, 0
    return table


@device_function
def team_of(bits: Any) -> Team:
    size = u32(1 << bits)
    return Team(u32(bits), size, u32(cuda.threadIdx.x & (size - 1)))


@device_function
def whole_block() -> Team:
    return team_of(cuda.popc(u32(THREADS - 1)))


@device_function
def depth_for(team: Team, entries: Any) -> Any:
    """How much of each column to use: two slots for each entry, in fours."""
    wanted = u32(u32(2 * entries + team.size - 1) >> team.bits)
    return min(u32(u32(wanted + 3) & u32(0xFFFFFFFC)), u32(COLUMN))


@device_function
def tally(
    level: Level, moves: Moves, table: Table, team: Team, mover: Mover, start: Any, end: Any
) -> Any:
    """Fill the table from entries start:end, and return their link to the mover's community.

    All lanes of a warp must call it, or all threads of a block if that is the team.
    """
    slots = u32(depth_for(team, u32(end - start)) << team.bits)
    own_link, entry = u32(0), u32(start + team.rank)
    while entry < end:
        heads = four_from(level.indices, entry, team.size, end)
        weights = mover.scale, mover.scale, mover.scale, mover.scale
        if len(level.weight):
            a, b, c, d = four_from(level.weight, entry, team.size, end)
            weights = a * mover.scale, b * mover.scale, c * mover.scale, d * mover.scale
        communities = four_at(moves.label, heads)
        for k in range(4):
            link = u32(math.ceil(weights[k]))
            if entry < end and link and heads[k] != mover.vertex:
                if communities[k] == mover.own:
                    own_link = u32(own_link + link)
                else:
                    _add(table, team, slots, communities[k], link)
            entry = u32(entry + team.size)
    return _team_total(table, team, own_link)


@device_function
def best_offer(
    moves: Moves,
    turn: Turn,
    table: Table,
    team: Team,
    mover: Mover,
    own_link: Any,
    entries: Any,
) -> Any:
    """The team's best offer. Empties the table."""
    floor = u32(max(rules.staying_gain(mover, own_link), 0))
    best, at = i64(0), u32(cuda.threadIdx.x)
    end = u32(depth_for(team, entries) * THREADS)
    while at < end:
        communities, links = take_four(table, at)
        best = best_of_four(moves, turn, mover, floor, communities, links, best)
        at = u32(at + 4 * THREADS)
    return _team_best(table, team, best)


@device_function
def take_four(table: Table, at: Any) -> tuple[Any, Any]:
    """The keys and totals of four slots down this thread's column, which are emptied."""
    slots = at, u32(at + THREADS), u32(at + 2 * THREADS), u32(at + 3 * THREADS)
    keys, totals = four_at(table.key, slots), four_at(table.total, slots)
    for k in range(4):
        table.key[slots[k]], table.total[slots[k]] = NOBODY, 0
    return keys, totals


@device_function
def best_of_four(
    moves: Moves,
    turn: Turn,
    mover: Mover,
    floor: Any,
    communities: Any,
    links: Any,
    best: Any,
) -> Any:
    """A link of at most `floor` cannot win, which spares most looks at a volume."""
    if max(max(links[0], links[1]), max(links[2], links[3])) <= floor:
        return best
    volumes = (
        moves.volume[communities[0] if links[0] > floor else mover.own],
        moves.volume[communities[1] if links[1] > floor else mover.own],
        moves.volume[communities[2] if links[2] > floor else mover.own],
        moves.volume[communities[3] if links[3] > floor else mover.own],
    )
    for k in range(4):
        if links[k] > floor:
            best = max(best, rules.offer_of(turn, mover, communities[k], links[k], volumes[k]))
    return best


@device_function
def _add(table: Table, team: Team, slots: Any, community: Any, link: Any) -> None:
    slot = rules.below(u32(community * u32(GOLDEN)), slots)
    first = u32(cuda.threadIdx.x - team.rank)
    while True:
        at = u32(u32(slot >> team.bits) * THREADS + first + u32(slot & u32(team.size - 1)))
        held = cuda.atomic.cas(table.key, at, u32(NOBODY), community)
        if held == NOBODY or held == community:  # noqa: SIM109
            cuda.atomic.add(table.total, at, link)
            return
        slot = u32(slot + 1) if u32(slot + 1) < slots else u32(0)


@device_function
def _team_total(table: Table, team: Team, value: Any) -> Any:
    """Also a barrier for the team."""
    cuda.syncwarp()
    total = team_sum(i64(value), min(team.size, WARP))
    if team.size > WARP:
        if lane() == 0:
            table.partial[cuda.threadIdx.x // WARP] = total
        cuda.syncthreads()
        total = i64(0)
        for warp in range(THREADS // WARP):
            total += table.partial[warp]
    return u32(total)


@device_function
def _team_best(table: Table, team: Team, offer: Any) -> Any:
    """Also a barrier for the team."""
    cuda.syncwarp()
    best = team_max(offer, min(team.size, WARP))
    if team.size > WARP:
        if lane() == 0:
            table.partial[WARP + cuda.threadIdx.x // WARP] = best
        cuda.syncthreads()
        for warp in range(THREADS // WARP):
            best = max(best, table.partial[WARP + warp])
    return best
