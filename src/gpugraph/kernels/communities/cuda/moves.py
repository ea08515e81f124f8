"""Moving vertices between communities, with hash tables. One launch runs all of a level's sweeps.

In each batch, teams sized to their rows decide; the grid meets; the moves are made; and it meets
again.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.cuda import high_degree as giants
from gpugraph.kernels.communities.cuda import shared_hash as tallies
from gpugraph.kernels.communities.cuda import sorted_moves
from gpugraph.kernels.communities.cuda import worklist as listing
from gpugraph.kernels.communities.cuda.high_degree import Pool
from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.cuda.proposals import commit, record, wake
from gpugraph.kernels.communities.cuda.shared_hash import Table, Team
from gpugraph.kernels.communities.cuda.worklist import BINS, BLOCK, GIANT, KINDS, Agenda
from gpugraph.kernels.communities.gains import BATCHES, MAX_SWEEPS, Turn
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

WORK_PER_BLOCK = 4096  # vertices and entries; fewer blocks meet sooner


def settle_by_hashing(gpu: Gpu, level: Level, moves: Moves, plan: Plan) -> None:
    """Sweep until the moves gain little."""
    assert plan.batches <= BATCHES
    xp, pool = gpu.xp, giants.allocate(gpu, level)
    room = len(level.degree) + len(pool.best)
    vertex, target = xp.empty(room, np.uint32), xp.empty(room, np.uint32)
    listed = Proposals(vertex, target, xp.empty_like(target) if len(moves.parent) else target[:0])
    counters, gains = xp.zeros(MAX_SWEEPS * BINS + SIGNALS, np.uint32), xp.zeros(MAX_SWEEPS, i64)
    blocks = (len(level.degree) + len(level.indices)) // WORK_PER_BLOCK + 1
    scratch = listed, pool, counters[SIGNALS:], gains, counters[:SIGNALS], gpu.stop_flag
    gpu.launch_cooperative(_settle, blocks, tallies.THREADS, level, moves, plan, *scratch)


def hashing_steps(gpu: Gpu, level: Level, moves: Moves, plan: Plan) -> batched.Steps:
    """For sweeps that the host drives, a range of a batch at a time. `level` need hold no edges."""
    xp, due = gpu.xp, gpu.xp.zeros(len(moves.label), np.uint8)

    def propose(rows: Level, sweep: int, batch: int, given: Proposals, before: Array) -> Array:
        count, pool = len(given.vertex), giants.allocate_for(gpu, rows, len(rows.indices))
        listed = Proposals(*xp.empty((3, count + len(pool.best)), np.uint32))
        counters = xp.zeros(1 + (BINS + SIGNALS) // 2, i64)
        scratch = due, listed, pool, counters[:1], counters[1:].view(np.uint32)
        blocks = (len(due) // 8 + len(rows.indices)) // WORK_PER_BLOCK + 1
        arguments = rows, moves, plan, sweep, batch, given, *scratch
        gpu.launch_cooperative(_propose_range, blocks, tallies.THREADS, *arguments)
        return counters[0]

    entry_bytes = giants.ENTRY_BYTES if giants.has_any(level) else 0
    by_sorting = sorted_moves.sorting_steps(gpu, level, moves, plan)
    return by_sorting._replace(propose=propose, entry_bytes=entry_bytes)


@kernel(max_registers=64)
def _propose_range(
    level: Level,
    moves: Moves,
    plan: Plan,
    sweep: int,
    batch: int,
    given: Proposals,
    due: Array,
    listed: Proposals,
    pool: Pool,
    worth: Array,
    counters: Array,
) -> None:
    """The `given` vertices, which ascend, are listed again by the size of their teams."""
    grid, sizes = Grid(counters[BINS:], counters, cuda.shared.array(1, u32)), counters[:BINS]
    table, agenda = tallies.empty_table(), listing.new_agenda()
    turn = rules.turn_of(plan, sweep, batch)
    for at in each(len(given.vertex)):
        due[given.vertex[at]], given.target[at] = 1, NOBODY
    barrier(grid)
    chosen = Moves(moves.label, moves.volume, due, moves.parent, moves.volume, moves.volume)
    listing.count(level, chosen, turn, agenda, sizes)
    barrier(grid)
    listing.fill(level, chosen, turn, agenda, sizes, listed)
    barrier(grid)
    gain = _propose(level, moves, plan, turn, table, agenda, listed)
    giant, end = listing.span(agenda, turn, GIANT, KINDS)
    if giant < end:
        pieces = u32(end - giant)
        gain += _propose_giants(level, moves, plan, turn, table, pool, listed, end, pieces, grid)
    barrier(grid)
    for at in each(end):
        if listed.target[at] != NOBODY:
            place = first_from(given.vertex, 0, len(given.vertex), listed.vertex[at])
            given.target[place], given.link[place] = listed.target[at], listed.link[at]
    gain = team_sum(gain, WARP)
    if lane() == 0 and gain:
        cuda.atomic.add(worth, 0, gain)


@kernel(max_registers=64)
def _settle(
    level: Level,
    moves: Moves,
    plan: Plan,
    listed: Proposals,
    pool: Pool,
    all_sizes: Array,
    gains: Array,
    signals: Array,
    stop: Array,
) -> None:
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    table, agenda, all_gains = tallies.empty_table(), listing.new_agenda(), i64(0)
    for sweep in range(MAX_SWEEPS):
        first_turn, sizes = rules.turn_of(plan, sweep, 0), all_sizes[sweep * BINS :]
        listing.count(level, moves, first_turn, agenda, sizes)
        barrier(grid)
        if sweep:  # the last sweep's gain needed that barrier too
            all_gains += gains[sweep - 1]
            if rules.has_settled(plan, gains[sweep - 1], all_gains) or must_stop(grid, sweep):
                return
        listing.fill(level, moves, first_turn, agenda, sizes, listed)
        barrier(grid)
        gain = i64(0)
        for batch in range(first_turn.batches):
            turn = Turn(first_turn.salt, first_turn.batches, u32(batch))
            first, end = listing.span(agenda, turn, 0, KINDS)
            if first == end:
                continue
            gain += _propose(level, moves, plan, turn, table, agenda, listed)
            pieces = u32(end - listing.span(agenda, turn, GIANT, KINDS)[0])
            if pieces:
                gain += _propose_giants(
                    level, moves, plan, turn, table, pool, listed, end, pieces, grid
                )
            barrier(grid)
            at = u32(cuda.grid(1))
            while u32(first + at) < end:
                commit(level, moves, turn, listed, u32(first + at))
                if at < pieces:
                    pool.own_link[at] = pool.best[at] = 0
                at = u32(at + cuda.gridsize(1))
            barrier(grid)
        gain = team_sum(gain, WARP)
        if lane() == 0 and gain:
            cuda.atomic.add(gains, sweep, gain)


@device_function
def _propose(
    level: Level,
    moves: Moves,
    plan: Plan,
    turn: Turn,
    table: Table,
    agenda: Agenda,
    listed: Proposals,
) -> Any:
    """All but the giants, longest first. Returns the worth of what this thread recorded."""
    warps = u32(cuda.gridsize(1) // WARP)
    # Blocks take rows from the first block up, so warps take theirs from the last block down.
    warp = u32(u32(cuda.threadIdx.x // WARP + 1) * u32(cuda.gridDim.x) - 1 - cuda.blockIdx.x)
    gain, kind = i64(0), u32(GIANT)
    while kind:
        kind = u32(kind - 1)
        first, end = listing.span(agenda, turn, kind, kind + 1)
        if first == end:
            continue
        if kind == BLOCK:
            team, at, step = (
                tallies.whole_block(),
                u32(first + cuda.blockIdx.x),
                u32(cuda.gridDim.x),
            )
            mine = u32(0)
        else:
            team, teams = tallies.team_of(kind), u32(WARP >> kind)
            at, step, mine = u32(first + u32(warp * teams)), u32(warps * teams), u32(lane() >> kind)
            # The next kind starts with the warp after the last that this one uses.
            used = u32(u32(u32(end - first - 1) // teams + 1) % warps)
            warp = u32(warp - used) if warp >= used else u32(u32(warp + warps) - used)
        while at < end:
            gain += _propose_row(level, moves, plan, turn, table, team, listed, u32(at + mine), end)
            at = u32(at + step)
    cuda.syncthreads()  # a giant's piece takes every thread's column
    return gain


@device_function
def _propose_row(
    level: Level,
    moves: Moves,
    plan: Plan,
    turn: Turn,
    table: Table,
    team: Team,
    listed: Proposals,
    at: Any,
    end_of_list: Any,
) -> Any:
    """A team past the end of the list goes through the motions, with no entries."""
    vertex = listed.vertex[min(at, u32(end_of_list - 1))]
    start, end = level.indptr[vertex], level.indptr[u32(vertex + 1)]
    mover = rules.mover_at(level, moves, plan, vertex)
    is_free = at < end_of_list and rules.may_move(level, moves, plan, vertex)
    end = end if is_free else start
    own_link = tallies.tally(level, moves, table, team, mover, start, end)
    offer = tallies.best_offer(moves, turn, table, team, mover, own_link, u32(end - start))
    decision = u32(NOBODY), u32(0), i64(0)
    if is_free:
        decision = rules.decide(level, moves, plan, turn, mover, own_link, offer)
    if decision[0] != NOBODY:
        wake(level, moves, turn, u32(start + team.rank), team.size, end)
    if team.rank > 0 or at >= end_of_list:
        return i64(0)
    record(moves, turn, listed, at, decision)
    return decision[2]


@device_function
def _propose_giants(
    level: Level,
    moves: Moves,
    plan: Plan,
    turn: Turn,
    table: Table,
    pool: Pool,
    listed: Proposals,
    end: Any,
    pieces: Any,
    grid: Grid,
) -> Any:
    gain = i64(0)
    for step in range(3):
        place = u32(cuda.gridDim.x - 1 - cuda.blockIdx.x)
        while place < pieces:
            at = u32(u32(end - pieces) + place)
            piece = giants.piece_at(level, listed, at, place)
            if step == 2:
                gain += giants.decide(level, moves, plan, turn, pool, piece, listed, at)
            elif step == 1:
                giants.make_offers(level, moves, plan, turn, pool, piece, place)
            elif rules.may_move(level, moves, plan, piece.vertex):
                giants.pool_totals(level, moves, plan, table, pool, piece)
            place = u32(place + cuda.gridDim.x)
        if step < 2:
            barrier(grid)
    return gain
