"""Moving vertices between communities, with hash tables. One launch runs all of a level's passes.

A pass starts by making its worklist. Then for each batch, teams sized to their rows propose moves,
and after a grid barrier all of those are committed. If ranks must talk between the batches, or the
edges are streamed, the host drives the passes, and each of those steps is a launch.
"""

from __future__ import annotations

from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import batched
from gpugraph.kernels.communities.batched import MoveKernels, Pass, PassSteps
from gpugraph.kernels.communities.cuda import (
    high_degree,
    shared_hash,
    sorted_moves,
    teams,
    worklist,
)
from gpugraph.kernels.communities.cuda.compiled import commits, gains
from gpugraph.kernels.communities.cuda.high_degree import GlobalTables
from gpugraph.kernels.communities.cuda.shared_hash import Table
from gpugraph.kernels.communities.cuda.worklist import (
    BINS,
    HIGH_DEGREE,
    SIZE_CLASSES,
    Bins,
)
from gpugraph.kernels.communities.gains import BATCHES, MAX_PASSES, Batch, needs_amounts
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
VISITS_PER_ENTRY = 64  # the time that all of a level's passes can take, in edge visits
# A kernel's uint32 counters: the tickets of `teams`, the grid's signals, and each pass's bin sizes.
SIGNALS_AT = teams.TICKET_WORDS
BIN_SIZES_AT = SIGNALS_AT + SIGNALS


class Listing(NamedTuple):
    """The worklist of a pass that the host drives, and what lasts from batch to batch."""

    pass_number: int
    listed: Proposals
    merged: GlobalTables
    gain: Array  # one int64
    counters: Array


def move_by_hashing(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> Array:
    assert plan.batches <= BATCHES  # the worklist has no bins for more
    assert MAX_PASSES <= WARP  # a warp adds up their gains
    seconds = VISITS_PER_ENTRY * len(level.indices) / gpu.tuning.edges_per_second
    if gpu.card.has_watchdog and seconds > 1:  # too long for one launch
        return batched.move_vertices(gpu, level, plan, hashing_kernels(gpu, level, state, plan))
    merged = high_degree.tables_for_level(gpu, level)
    proposals = _new_worklist(gpu, state, len(level.degree), merged)
    pass_gains, counters = _new_counters(gpu, MAX_PASSES)
    blocks = (len(level.degree) + len(level.indices)) // WORK_PER_BLOCK + 1
    scratch = proposals, merged, pass_gains, counters, gpu.stop_flag
    gpu.launch_cooperative(_run_passes, blocks, shared_hash.THREADS, level, state, plan, *scratch)
    return pass_gains


def hashing_steps(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> PassSteps:
    merged = high_degree.tables_for_level(gpu, level)
    listed = _new_worklist(gpu, state, len(level.degree), merged)
    nobody = Proposals(*[listed.vertex[:0]] * 3)

    def start(pass_number: int) -> Pass:
        listing = _make_listing(gpu, level, state.active, plan, pass_number, listed, merged)
        bin_sizes = gpu.download(listing.counters[BIN_SIZES_AT:]).reshape(-1, SIZE_CLASSES)
        bounds = pairwise(accumulate(bin_sizes.sum(axis=1).tolist(), initial=0))

        def choose(number: int, first: int, end: int) -> Proposals:
            _propose_from(gpu, level, state, plan, listing, number, nobody)
            return Proposals(*(column[first:end] if len(column) else column for column in listed))

        batches = {
            number: partial(choose, number, first, end)
            for number, (first, end) in enumerate(bounds)
            if first < end
        }
        return Pass(dict(batches), lambda: int(gpu.download(listing.gain)[0]))

    return PassSteps(start, sorted_moves.sorting_kernels(gpu, level, state, plan).commit)


def hashing_kernels(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> MoveKernels:
    in_range = gpu.xp.zeros(len(state.label), np.uint8)

    def propose(
        rows: Level, pass_number: int, batch_number: int, proposals: Proposals, offsets: Array
    ) -> Integer:
        merged = high_degree.tables_for_range(gpu, rows)
        listed = _new_worklist(gpu, state, len(proposals.vertex), merged)
        in_range[proposals.vertex] = 1
        listing = _make_listing(gpu, rows, in_range, plan, pass_number, listed, merged)
        _propose_from(gpu, rows, state, plan, listing, batch_number, proposals)
        return listing.gain[0]

    # Listing and committing are the same for both methods.
    by_sorting = sorted_moves.sorting_kernels(gpu, level, state, plan)
    entry_bytes = high_degree.ENTRY_BYTES if high_degree.has_any(level) else 0
    return by_sorting._replace(propose=propose, entry_bytes=entry_bytes)


def _new_worklist(gpu: Gpu, state: MoveState, n_vertices: int, merged: GlobalTables) -> Proposals:
    places = n_vertices + len(merged.best_offer)  # each vertex, and each piece
    vertex = gpu.xp.empty(places, np.uint32)
    target = gpu.xp.empty(places, np.uint32)
    amount = gpu.xp.empty_like(target) if needs_amounts(state) else target[:0]
    return Proposals(vertex, target, amount)


def _make_listing(
    gpu: Gpu,
    level: Level,
    active: Array,
    plan: Plan,
    pass_number: int,
    listed: Proposals,
    merged: GlobalTables,
) -> Listing:
    gain, counters = _new_counters(gpu, passes=1)
    blocks = len(active) // WORK_PER_BLOCK + 1
    arguments = level, active, plan, pass_number, listed, counters
    gpu.launch_cooperative(_list_active, blocks, shared_hash.THREADS, *arguments)
    return Listing(pass_number, listed, merged, gain, counters)


def _propose_from(
    gpu: Gpu,
    level: Level,
    state: MoveState,
    plan: Plan,
    listing: Listing,
    batch_number: int,
    ascending: Proposals,
) -> None:
    """One batch of a worklist chooses. Unless it is empty, `ascending` gets a copy of the moves."""
    blocks = (len(listing.listed.vertex) + len(level.indices)) // WORK_PER_BLOCK + 1
    arguments = level, state, plan, listing, batch_number, ascending
    gpu.launch_cooperative(_propose_listed, blocks, shared_hash.THREADS, *arguments)


def _new_counters(gpu: Gpu, passes: int) -> tuple[Array, Array]:
    """Zeros for each pass's gain, and for the counters. One allocation is quicker than two."""
    zeros = gpu.xp.zeros(passes + (BIN_SIZES_AT + passes * BINS) // 2, np.int64)
    return zeros[:passes], zeros[passes:].view(np.uint32)


@kernel(max_registers=64)
def _run_passes(
    level: Level,
    state: MoveState,
    plan: Plan,
    proposals: Proposals,
    merged: GlobalTables,
    pass_gains: Array,
    counters: Array,
    stop: Array,
) -> None:
    """Each pass has bin sizes and a gain of its own, so that none needs clearing."""
    grid = Grid(counters[SIGNALS_AT:], stop, cuda.shared.array(1, u32))
    table = shared_hash.empty_table()
    bins = worklist.new_bins()
    for pass_number in range(MAX_PASSES):
        first_batch = gains.batch_at(plan, pass_number, 0)
        bin_sizes = counters[BIN_SIZES_AT + pass_number * BINS :]
        worklist.count(level, state.active, first_batch, bins, bin_sizes)
        barrier(grid)
        if pass_number:  # the gain of the pass before needed that barrier too
            last_gain = pass_gains[pass_number - 1]
            total_gain = team_sum(pass_gains[lane()] if lane() < pass_number else 0, WARP)
            if gains.has_converged(plan, last_gain, total_gain) or must_stop(grid, pass_number):
                return
        worklist.fill(level, state.active, first_batch, bins, bin_sizes, proposals)
        barrier(grid)
        gain = i64(0)
        for batch_number in range(first_batch.per_pass):
            batch = gains.batch_at(plan, pass_number, batch_number)
            first, end = worklist.span(bins, batch, 0, SIZE_CLASSES)
            if first == end:
                continue
            gain += _propose_batch(
                level, state, plan, batch, table, bins, merged, proposals, counters, grid
            )
            first, end = worklist.span(bins, batch, 0, SIZE_CLASSES)  # again, to spare registers
            pieces = u32(end - worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)[0])
            teams.reset_tickets(counters)
            for step in commits.steps(state):
                at = u32(cuda.grid(1))
                while u32(first + at) < end:
                    commits.commit(level, state, plan, batch, proposals, u32(first + at), step)
                    if at < pieces:
                        merged.own_link[at] = merged.best_offer[at] = 0
                    at = u32(at + cuda.gridsize(1))
                barrier(grid)
        gain = team_sum(gain, WARP)
        if lane() == 0 and gain:
            cuda.atomic.add(pass_gains, pass_number, gain)


@kernel()
def _list_active(
    level: Level, active: Array, plan: Plan, pass_number: int, listed: Proposals, counters: Array
) -> None:
    bins = worklist.new_bins()
    first_batch = gains.batch_at(plan, pass_number, 0)
    worklist.count(level, active, first_batch, bins, counters[BIN_SIZES_AT:])
    barrier(Grid(counters[SIGNALS_AT:], counters, cuda.shared.array(1, u32)))  # it never stops
    worklist.fill(level, active, first_batch, bins, counters[BIN_SIZES_AT:], listed)


@kernel(max_registers=64)
def _propose_listed(
    level: Level,
    state: MoveState,
    plan: Plan,
    listing: Listing,
    batch_number: int,
    ascending: Proposals,
) -> None:
    pass_number, listed, merged, pass_gain, counters = listing
    grid = Grid(counters[SIGNALS_AT:], counters, cuda.shared.array(1, u32))
    table = shared_hash.empty_table()
    bins = worklist.new_bins()
    worklist.find_starts(bins, counters[BIN_SIZES_AT:])
    batch = gains.batch_at(plan, pass_number, batch_number)
    for at in each(len(ascending.target)):
        ascending.target[at] = NOBODY
    gain = _propose_batch(level, state, plan, batch, table, bins, merged, listed, counters, grid)
    gain = team_sum(gain, WARP)
    if lane() == 0 and gain:
        cuda.atomic.add(pass_gain, 0, gain)

    teams.reset_tickets(counters)
    first_piece, end = worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)
    for piece in each(u32(end - first_piece)):
        merged.own_link[piece] = merged.best_offer[piece] = 0
    for at in each(end if len(ascending.vertex) else u32(0)):
        if listed.target[at] != NOBODY:
            place = first_from(ascending.vertex, 0, len(ascending.vertex), listed.vertex[at])
            ascending.target[place] = listed.target[at]
            if len(listed.amount):
                ascending.amount[place] = listed.amount[at]


@device_function
def _propose_batch(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    table: Table,
    bins: Bins,
    merged: GlobalTables,
    proposals: Proposals,
    tickets: Array,
    grid: Grid,
) -> Integer:
    """Propose for the batch's vertices, and wait at a barrier. Returns this thread's gain.

    The pieces of `high_degree` start first, and teams take the other rows while they wait.
    """
    first, end = worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)
    at = u32(first + u32(cuda.gridDim.x - 1 - cuda.blockIdx.x))
    while at < end:
        piece = high_degree.piece_at(level, proposals, at, u32(at - first))
        if gains.may_move(state, plan, piece.vertex):
            high_degree.merge_links(level, state, plan, batch, table, merged, piece)
        at = u32(at + cuda.gridDim.x)
    gain = teams.propose(level, state, plan, batch, table, bins, proposals, tickets)
    barrier(grid)
    first, end = worklist.span(bins, batch, HIGH_DEGREE, SIZE_CLASSES)  # again, to spare registers
    for step in range(2 if first < end else 0):
        at = u32(first + u32(cuda.gridDim.x - 1 - cuda.blockIdx.x))
        while at < end:
            piece = high_degree.piece_at(level, proposals, at, u32(at - first))
            if step == 0:
                high_degree.make_offers(level, state, plan, batch, merged, piece, u32(at - first))
            else:
                gain += high_degree.decide(level, state, plan, batch, merged, piece, proposals, at)
            at = u32(at + cuda.gridDim.x)
        barrier(grid)
    return gain
