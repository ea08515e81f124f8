"""Nido's update on a small level, where launches would cost more than the work.

One launch runs every pass. A warp sorts a row by community in shared memory, and sums the runs.
There is no worklist: vertex v has place v in the proposals.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import commits, gains, volumes
from gpugraph.kernels.communities.cuda.proposals import activate_neighbours, record
from gpugraph.kernels.communities.gains import BATCHES, MAX_PASSES, Batch, Decision, Mover
from gpugraph.kernels.communities.types import Level, MoveState, Plan, Proposals
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    lane,
    lowest_bit,
    team_max,
    team_ranks,
    team_sum,
)
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256  # at most; a block has fewer warps if their rows would not fit in shared memory
MAX_VERTICES = 1 << 15  # every batch looks at them all
MAX_ROW_LENGTH = 2048  # whose keys, for all of a block's warps, must fit in shared memory
VERTICES_PER_BLOCK = 16  # more leave warps several rows in a batch, and fewer slow the barriers
KEY_BYTES = itemsize(np.int64)


def suits(gpu: Gpu, level: Level, plan: Plan) -> bool:
    """Whether the level is small enough, and a pass's batches fit the bits of a uint32."""
    is_small = len(level.degree) <= MAX_VERTICES and plan.batches <= BATCHES
    return is_small and level.longest_row <= min(MAX_ROW_LENGTH, gpu.shared_bytes // KEY_BYTES)


def move_vertices(gpu: Gpu, level: Level, state: MoveState, plan: Plan) -> Array:
    """`move_by_sorting`, for a level that this method `suits`."""
    xp = gpu.xp
    n = len(level.degree)
    proposals = Proposals(*xp.empty((3, n), np.uint32))
    counters = xp.zeros(SIGNALS + MAX_PASSES, np.uint32)
    pass_gains = xp.zeros(MAX_PASSES, np.int64)
    batch_numbers = xp.empty(n, np.uint32)
    row_bytes = KEY_BYTES * max(level.longest_row, 1)
    warps = min(THREADS // WARP, gpu.shared_bytes // row_bytes)
    shape = n // VERTICES_PER_BLOCK + 1, warps * WARP
    scratch = proposals, batch_numbers, counters[SIGNALS:], pass_gains, counters, gpu.stop_flag
    gpu.launch_cooperative(
        _run_passes, *shape, level, state, plan, *scratch, shared_bytes=warps * row_bytes
    )
    return pass_gains


@kernel(max_threads=THREADS)
def _run_passes(
    level: Level,
    state: MoveState,
    plan: Plan,
    proposals: Proposals,
    batch_numbers: Array,
    batch_masks: Array,
    pass_gains: Array,
    signals: Array,
    stop: Array,
) -> None:
    """`batch_numbers` has each vertex's batch, or NOBODY if it is not active.

    A pass's mask in `batch_masks` has a bit for each of its batches that has vertices.
    """
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    total_gain = i64(0)
    for pass_number in range(MAX_PASSES):
        first_batch = gains.batch_at(plan, pass_number, 0)
        for vertex in each(len(batch_numbers)):
            proposals.vertex[vertex] = vertex
            batch_numbers[vertex] = NOBODY
            if state.active[vertex]:
                number = gains.batch_number_of(first_batch, vertex)
                state.active[vertex] = 0
                batch_numbers[vertex] = number
                cuda.atomic.or_(batch_masks, pass_number, u32(u32(1) << batch_numbers[vertex]))
        barrier(grid)
        if pass_number:  # the gain of the pass before needed that barrier too
            last_gain = pass_gains[pass_number - 1]
            total_gain += last_gain
            if gains.has_converged(plan, last_gain, total_gain) or must_stop(grid, pass_number):
                return
        gain = i64(0)
        batches_left = batch_masks[pass_number]
        while batches_left:
            batch = gains.batch_at(plan, pass_number, lowest_bit(batches_left))
            gain += _propose_batch(level, state, plan, batch, proposals, batch_numbers)
            barrier(grid)
            for step in commits.steps(state):
                for vertex in each(len(batch_numbers)):
                    if batch_numbers[vertex] == batch.number:
                        commits.commit(level, state, plan, batch, proposals, vertex, step)
                barrier(grid)
            batches_left = u32(batches_left & u32(batches_left - 1))
        if lane() == 0 and gain:
            cuda.atomic.add(pass_gains, pass_number, gain)


@device_function
def _propose_batch(
    level: Level,
    state: MoveState,
    plan: Plan,
    batch: Batch,
    proposals: Proposals,
    batch_numbers: Array,
) -> Integer:
    """A warp looks at 32 vertices at once, and takes those of this batch in turn.

    Every lane returns the warp's gain.
    """
    first = cuda.grid(1) // WARP
    warps = cuda.gridsize(1) // WARP
    gain = i64(0)
    while first < len(batch_numbers):
        candidate = first + lane() * warps
        waiting = ballot(
            candidate < len(batch_numbers) and batch_numbers[candidate] == batch.number
        )
        while waiting:
            vertex = u32(first + lowest_bit(waiting) * warps)
            decision = gains.no_move()
            if gains.may_move(state, plan, vertex):
                decision = _decide(level, state, plan, batch, vertex)
            if lane() == 0:
                record(state, batch, proposals, vertex, vertex, decision)
            gain += decision.gain
            waiting = u32(waiting & u32(waiting - 1))
        first += WARP * warps
    return gain


@device_function
def _decide(level: Level, state: MoveState, plan: Plan, batch: Batch, vertex: Integer) -> Decision:
    """An entry's key is its neighbour's community, above its weight. A loop weighs nothing."""
    mover = gains.mover_at(level, state, plan, batch, vertex)
    start = level.indptr[vertex]
    length = u32(level.indptr[u32(vertex + 1)] - start)
    warp = cuda.threadIdx.x // WARP
    keys = cuda.shared.array(0, i64)[u32(warp * level.longest_row) :]
    for at in range(lane() + 0, length + 0, WARP):
        neighbour = level.indices[start + at]
        weight = i64(0)
        if neighbour != vertex:
            weight = i64(gains.scaled_weight(level, start + at, mover.scale))
        keys[at] = i64(state.label[neighbour]) << 32 | weight
    _sort(keys, length)
    own_link, offer = _weigh_runs(state, plan, mover, keys, _merge_runs(keys, length))
    decision = gains.decide(state, plan, batch, mover, own_link, offer)
    entry = u32(start + lane())
    activate_neighbours(level, state, batch, decision.target, entry, u32(WARP), u32(start + length))
    return decision


@device_function
def _sort(keys: Array, length: Integer) -> None:
    """A bitonic network whose comparators all point one way, so that it needs no padding."""
    run = u32(1)  # the length of the runs that are sorted
    cuda.syncwarp()
    while run < length:
        run = u32(2 * run)
        step = u32(run >> 1)
        flip = u32(run - 1)  # a merge first compares each key with its mirror image
        while step:
            pair = lane()
            while pair < u32(length + step) >> 1:
                low = u32(2 * pair - u32(pair & u32(step - 1)))
                high = u32(low ^ flip)
                if high < length and keys[high] < keys[low]:
                    keys[low], keys[high] = keys[high], keys[low]
                pair = u32(pair + WARP)
            cuda.syncwarp()
            step = flip = u32(step >> 1)


@device_function
def _merge_runs(keys: Array, length: Integer) -> Integer:
    """Leave one key for each run: its community, above the weight of the row up to its end.

    Returns how many there are.
    """
    n_runs = weight_before = u32(0)
    for first in range(0, length + 0, WARP):
        at = first + lane()
        key = keys[at] if at < length else i64(0)
        is_end = at + 1 == length or (at + 1 < length and keys[at + 1] >> 32 != key >> 32)
        in_lower_lanes, in_warp = team_ranks(u32(key), WARP)
        place, ends = team_ranks(u32(is_end), WARP)
        cuda.syncwarp()
        if is_end:
            keys[u32(n_runs + place)] = key + i64(u32(weight_before + in_lower_lanes))
        n_runs, weight_before = u32(n_runs + ends), u32(weight_before + in_warp)
    cuda.syncwarp()
    return n_runs


@device_function
def _weigh_runs(
    state: MoveState, plan: Plan, mover: Mover, keys: Array, n_runs: Integer
) -> tuple[Integer, Integer]:
    """The link to the mover's own community, and the best offer from another."""
    own_link = offer = i64(0)
    for run in range(lane() + 0, n_runs + 0, WARP):
        community = u32(keys[run] >> 32)
        link = (keys[run] & 0xFFFFFFFF) - (keys[run - 1] & 0xFFFFFFFF if run else 0)
        if community == mover.community:
            own_link = link
        else:
            volume = volumes.first_column(plan.terms, state.volume, community)
            offer = max(offer, gains.offer_of(state, plan, mover, community, link, volume))
    cuda.syncwarp()
    return team_sum(own_link, WARP), team_max(offer, WARP)
