"""Moving vertices between communities, with hash tables. One launch runs all of a level's passes.

A pass starts by making its worklist. Then for each batch, teams sized to their rows propose moves,
and after a grid barrier all of those are committed. When the edges are streamed, the host drives
the passes, and a launch proposes for one range of one batch.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels
from gpugraph.kernels.communities.cuda import high_degree, shared_hash, sorted_moves, worklist
from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.high_degree import GlobalTables
from gpugraph.kernels.communities.cuda.proposals import activate_neighbours, commit, record
from gpugraph.kernels.communities.cuda.shared_hash import Table, Team
from gpugraph.kernels.communities.cuda.worklist import (
    BINS,
    HIGH_DEGREE,
    SIZE_CLASSES,
    WHOLE_BLOCK,
    Bins,
)
from gpugraph.kernels.communities.gains import BATCHES, MAX_PASSES, Batch
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_sum
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

WORK_PER_BLOCK = 4096  # vertices and entries; with fewer blocks, barriers are quicker
FLAGS_PER_WORK = 8  # looking at so many vertices' flags counts as much as one entry
VISITS_PER_ENTRY = 64  # the time that all of a level's passes can take, in edge visits


def move_by_hashing(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> None:
    assert plan.batches <= BATCHES  # the worklist has no bins for more
    seconds = VISITS_PER_ENTRY * len(level.indices) / gpu.tuning.edges_per_second
    if gpu.card.has_watchdog and seconds > 1:  # too long for one launch
        batched.move_vertices(gpu, level, plan, hashing_kernels(gpu, level, state, plan))
        return
    xp = gpu.xp
    merged = high_degree.tables_for_level(gpu, level)
    places = len(level.degree) + len(merged.best_offer)  # each vertex, and each piece
    vertex = xp.empty(places, np.uint32)
    target = xp.empty(places, np.uint32)
    link = xp.empty_like(target) if len(state.parent) else target[:0]
    proposals = Proposals(vertex, target, link)
    counters = xp.zeros(SIGNALS + MAX_PASSES * BINS, np.uint32)
    signals, bin_sizes = counters[:SIGNALS], counters[SIGNALS:]
    pass_gains = xp.zeros(MAX_PASSES, np.int64)
    blocks = (len(level.degree) + len(level.indices)) // WORK_PER_BLOCK + 1
    scratch = proposals, merged, bin_sizes, pass_gains, signals, gpu.stop_flag
    gpu.launch_cooperative(_run_passes, blocks, shared_hash.THREADS, level, state, plan, *scratch)


def hashing_kernels(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> MoveKernels:
    xp = gpu.xp
    in_range = xp.zeros(len(state.label), np.uint8)

    def propose(
        rows: Level, pass_number: int, batch_number: int, proposals: Proposals, offsets: Array
    ) -> Integer:
        merged = high_degree.tables_for_range(gpu, rows)
        places = len(proposals.vertex) + len(merged.best_offer)
        binned = Proposals(*xp.empty((3, places), np.uint32))
        zeros = xp.zeros(1 + (BINS + SIGNALS) // 2, np.int64)
        gain, counters = zeros[:1], zeros[1:].view(np.uint32)
        blocks = (len(in_range) // FLAGS_PER_WORK + len(rows.indices)) // WORK_PER_BLOCK + 1
        arguments = rows, state, plan, pass_number, batch_number, proposals
        scratch = in_range, binned, merged, gain, counters
        gpu.launch_cooperative(_propose_range, blocks, shared_hash.THREADS, *arguments, *scratch)
        return gain[0]

    # Listing and committing are the same for both methods.
    by_sorting = sorted_moves.sorting_kernels(gpu, level, state, plan)
    entry_bytes = high_degree.ENTRY_BYTES if high_degree.has_any(level) else 0
    return by_sorting._replace(propose=propose, entry_bytes=entry_bytes)


@kernel(max_registers=64)
def _run_passes(
    level: Level,
    state: MoveState,
    plan: Plan,
    proposals: Proposals,
    merged: GlobalTables,
    all_bin_sizes: Array,
    pass_gains: Array,
    signals: Array,
    stop: Array,
) -> None:
    """Each pass has bin sizes and a gain of its own, so that none needs clearing."""
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    table = shared_hash.empty_table()
    bins = worklist.new_bins()
    total_gain = i64(0)
    for pass_number in range(MAX_PASSES):
        first_batch = gains.batch_at(plan, pass_number, 0)
        bin_sizes = all_bin_sizes[pass_number * BINS :]
        worklist.count(level, state, first_batch, bins, bin_sizes)
        barrier(grid)
        if pass_number:  # the gain of the pass before needed that barrier too
            last_gain = pass_gains[pass_number - 1]
            total_gain += last_gain
            if gains.has_converged(plan, last_gain, total_gain) or must_stop(grid, pass_number):
                return
        worklist.fill(level, state, first_batch, bins, bin_sizes, proposals)
        barrier(grid)
        gain = i64(0)
        for batch_number in range(first_batch.per_pass):
            batch = Batch(first_batch.salt, first_batch.per_pass, u32(batch_number))
            first, end = worklist.span(bins, batch, 0, SIZE_CLASSES)
            if first == end:
                continue
            gain += _propose_by_teams(level, state, plan, batch, table, bins, proposals)
            pieces = u32(end - worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)[0])
            if pieces:
                gain += _propose_by_pieces(
                    level, state, plan, batch, table, merged, proposals, end, pieces, grid
                )
            barrier(grid)
            at = u32(cuda.grid(1))
            while u32(first + at) < end:
                commit(level, state, batch, proposals, u32(first + at))
                if at < pieces:
                    merged.own_link[at] = merged.best_offer[at] = 0
                at = u32(at + cuda.gridsize(1))
            barrier(grid)
        gain = team_sum(gain, WARP)
        if lane() == 0 and gain:
            cuda.atomic.add(pass_gains, pass_number, gain)


@kernel(max_registers=64)
def _propose_range(
    level: Level,
    state: MoveState,
    plan: Plan,
    pass_number: int,
    batch_number: int,
    proposals: Proposals,
    in_range: Array,
    binned: Proposals,
    merged: GlobalTables,
    range_gain: Array,
    counters: Array,
) -> None:
    """The vertices of `proposals`, which ascend, choose in the order of a worklist, `binned`."""
    grid = Grid(counters[BINS:], counters, cuda.shared.array(1, u32))  # it never polls for a stop
    bin_sizes = counters[:BINS]
    table = shared_hash.empty_table()
    bins = worklist.new_bins()
    batch = gains.batch_at(plan, pass_number, batch_number)
    for at in each(len(proposals.vertex)):
        in_range[proposals.vertex[at]] = 1
        proposals.target[at] = NOBODY
    barrier(grid)
    # For the worklist alone, a state in which just this range is active.
    to_list = MoveState(
        state.label, state.volume, in_range, state.parent, state.volume, state.volume
    )
    worklist.count(level, to_list, batch, bins, bin_sizes)
    barrier(grid)
    worklist.fill(level, to_list, batch, bins, bin_sizes, binned)
    barrier(grid)
    gain = _propose_by_teams(level, state, plan, batch, table, bins, binned)
    first_piece, end = worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)
    if first_piece < end:
        pieces = u32(end - first_piece)
        gain += _propose_by_pieces(
            level, state, plan, batch, table, merged, binned, end, pieces, grid
        )
    barrier(grid)
    for at in each(end):
        if binned.target[at] != NOBODY:
            place = first_from(proposals.vertex, 0, len(proposals.vertex), binned.vertex[at])
            proposals.target[place], proposals.link[place] = binned.target[at], binned.link[at]
    gain = team_sum(gain, WARP)
    if lane() == 0 and gain:
        cuda.atomic.add(range_gain, 0, gain)


@device_function
def _propose_by_teams(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    bins: Bins,
    proposals: Proposals,
) -> Integer:
    """Propose for all but the high-degree vertices, longest rows first.

    It returns the gain of the decisions that this thread recorded.
    """
    warps = u32(cuda.gridsize(1) // WARP)
    # Blocks take rows from the first block up, so warps take theirs from the last block down.
    warp = u32(u32(cuda.threadIdx.x // WARP + 1) * u32(cuda.gridDim.x) - 1 - cuda.blockIdx.x)
    gain = i64(0)
    size_class = u32(HIGH_DEGREE)
    while size_class:
        size_class = u32(size_class - 1)
        first, end = worklist.span(bins, batch, size_class, size_class + 1)
        if first == end:
            continue
        if size_class == WHOLE_BLOCK:
            team = shared_hash.whole_block()
            at = u32(first + cuda.blockIdx.x)
            step = u32(cuda.gridDim.x)
            team_in_warp = u32(0)
        else:
            team = shared_hash.team_of(size_class)
            teams_per_warp = u32(WARP >> size_class)
            at = u32(first + u32(warp * teams_per_warp))
            step = u32(warps * teams_per_warp)
            team_in_warp = u32(lane() >> size_class)
            # The next class starts with the warp after the last that this one uses.
            used = u32(u32(u32(end - first - 1) // teams_per_warp + 1) % warps)
            warp = u32(warp - used) if warp >= used else u32(u32(warp + warps) - used)
        while at < end:
            place = u32(at + team_in_warp)
            gain += _propose_row(level, state, plan, batch, table, team, proposals, place, end)
            at = u32(at + step)
    cuda.syncthreads()  # a high-degree vertex's piece takes every thread's column
    return gain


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
    vertex = proposals.vertex[min(at, u32(end_of_bin - 1))]
    start, end = level.indptr[vertex], level.indptr[u32(vertex + 1)]
    mover = gains.mover_at(level, state, plan, vertex)
    may_move = at < end_of_bin and gains.may_move(level, state, plan, vertex)
    end = end if may_move else start
    own_link = shared_hash.add_up_links(level, state, table, team, mover, start, end)
    offer = shared_hash.best_offer(state, batch, table, team, mover, own_link, u32(end - start))
    decision = gains.no_move()
    if may_move:
        decision = gains.decide(level, state, plan, batch, mover, own_link, offer)
    if decision.target != NOBODY:
        activate_neighbours(level, state, batch, u32(start + team.rank), team.size, end)
    if team.rank > 0 or at >= end_of_bin:
        return i64(0)
    record(state, batch, proposals, at, decision)
    return decision.gain


@device_function
def _propose_by_pieces(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    merged: GlobalTables,
    proposals: Proposals,
    end: Integer,
    pieces: Integer,
    grid: Grid,
) -> Integer:
    """The three steps of `high_degree`, for the `pieces` just before `end` in the worklist."""
    gain = i64(0)
    for step in range(3):
        number = u32(cuda.gridDim.x - 1 - cuda.blockIdx.x)
        while number < pieces:
            at = u32(u32(end - pieces) + number)
            piece = high_degree.piece_at(level, proposals, at, number)
            if step == 2:
                gain += high_degree.decide(level, state, plan, batch, merged, piece, proposals, at)
            elif step == 1:
                high_degree.make_offers(level, state, plan, batch, merged, piece, number)
            elif gains.may_move(level, state, plan, piece.vertex):
                high_degree.merge_links(level, state, plan, table, merged, piece)
            number = u32(number + cuda.gridDim.x)
        if step < 2:
            barrier(grid)
    return gain
