"""Nido's update on a small level, where launches would cost more than the work.

One launch runs every sweep. A warp sorts a row by community in shared memory, and sums the runs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.cuda.proposals import commit, record, wake
from gpugraph.kernels.communities.gains import BATCHES, MAX_SWEEPS, Mover, Turn
from gpugraph.kernels.communities.types import Level, Moves, Plan, Proposals
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import WARP, ballot, lane, lowest_bit, team_max, team_sum
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
MAX_VERTICES = 1 << 15  # every batch looks at them all
LONGEST_ROW = 2048  # whose keys, for all of a block's warps, must fit in shared memory
VERTICES_PER_BLOCK = 16  # more leave warps several rows in a batch, and fewer slow the barriers


def suits(gpu: Gpu, level: Level, plan: Plan) -> bool:
    is_small = len(level.degree) <= MAX_VERTICES and plan.batches <= BATCHES
    return is_small and level.longest_row <= min(LONGEST_ROW, gpu.shared_bytes // 8)


def settle(gpu: Gpu, level: Level, moves: Moves, plan: Plan) -> None:
    """Sweep until the moves gain little."""
    xp, n, room = gpu.xp, len(level.degree), max(level.longest_row, 1)
    listed = Proposals(*xp.empty((3, n), np.uint32))
    counters, gains = xp.zeros(SIGNALS + MAX_SWEEPS, np.uint32), xp.zeros(MAX_SWEEPS, i64)
    warps = min(THREADS // WARP, gpu.shared_bytes // (8 * room))
    shape = n // VERTICES_PER_BLOCK + 1, warps * WARP
    scratch = listed, xp.empty(n, np.uint32), counters[SIGNALS:], gains, counters, gpu.stop_flag
    gpu.launch_cooperative(
        _settle, *shape, level, moves, plan, *scratch, shared_bytes=warps * 8 * room
    )


@kernel()
def _settle(
    level: Level,
    moves: Moves,
    plan: Plan,
    listed: Proposals,
    due_in: Array,
    in_use: Array,
    gains: Array,
    signals: Array,
    stop: Array,
) -> None:
    """`due_in` has each vertex's batch, and `in_use` a bit for each batch of each sweep."""
    grid, all_gains = Grid(signals, stop, cuda.shared.array(1, u32)), i64(0)
    for sweep in range(MAX_SWEEPS):
        first_turn = rules.turn_of(plan, sweep, 0)
        for vertex in each(len(due_in)):
            listed.vertex[vertex], due_in[vertex] = vertex, NOBODY
            if moves.woken[vertex]:
                moves.woken[vertex], due_in[vertex] = 0, rules.batch_of(first_turn, vertex)
                cuda.atomic.or_(in_use, sweep, u32(u32(1) << due_in[vertex]))
        barrier(grid)
        if sweep:  # the last sweep's gain needed that barrier too
            all_gains += gains[sweep - 1]
            if rules.has_settled(plan, gains[sweep - 1], all_gains) or must_stop(grid, sweep):
                return
        gain, batches = i64(0), in_use[sweep]
        while batches:
            turn = Turn(first_turn.salt, first_turn.batches, lowest_bit(batches))
            gain += _propose_batch(level, moves, plan, turn, listed, due_in)
            barrier(grid)
            for vertex in each(len(due_in)):
                if due_in[vertex] == turn.batch:
                    commit(level, moves, turn, listed, vertex)
            barrier(grid)
            batches = u32(batches & u32(batches - 1))
        if lane() == 0 and gain:
            cuda.atomic.add(gains, sweep, gain)


@device_function
def _propose_batch(
    level: Level, moves: Moves, plan: Plan, turn: Turn, listed: Proposals, due_in: Array
) -> Any:
    first, warps, gain = cuda.grid(1) // WARP, cuda.gridsize(1) // WARP, i64(0)
    while first < len(due_in):
        mine = first + lane() * warps
        waiting = ballot(mine < len(due_in) and due_in[mine] == turn.batch)
        while waiting:
            vertex = u32(first + lowest_bit(waiting) * warps)
            decision = u32(NOBODY), u32(0), i64(0)
            if rules.may_move(level, moves, plan, vertex):
                decision = _decide(level, moves, plan, turn, vertex)
            if lane() == 0:
                record(moves, turn, listed, vertex, decision)
            gain, waiting = gain + decision[2], u32(waiting & u32(waiting - 1))
        first += WARP * warps
    return gain


@device_function
def _decide(level: Level, moves: Moves, plan: Plan, turn: Turn, vertex: Any) -> Any:
    """A key is a neighbour's community, above the link to it."""
    mover, start = rules.mover_at(level, moves, plan, vertex), level.indptr[vertex]
    length, own = u32(level.indptr[u32(vertex + 1)] - start), cuda.threadIdx.x // WARP
    keys = cuda.shared.array(0, i64)[u32(own * level.longest_row) :]
    for at in range(lane() + 0, length + 0, WARP):
        neighbour, link = level.indices[start + at], i64(0)
        if neighbour != vertex:
            link = i64(rules.scaled_weight(level, start + at, mover.scale))
        keys[at] = i64(moves.label[neighbour]) << 32 | link
    _sort(keys, length)
    own_link, offer = _weigh_runs(moves, turn, mover, keys, length)
    decision = rules.decide(level, moves, plan, turn, mover, own_link, offer)
    if decision[0] != NOBODY:
        wake(level, moves, turn, u32(start + lane()), u32(WARP), u32(start + length))
    return decision


@device_function
def _sort(keys: Array, length: Any) -> None:
    """A bitonic network whose comparators all point one way, so that it needs no padding."""
    size = u32(1)
    cuda.syncwarp()
    while size < length:
        size = u32(2 * size)
        step, flip = u32(size >> 1), u32(size - 1)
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
def _weigh_runs(moves: Moves, turn: Turn, mover: Mover, keys: Array, length: Any) -> Any:
    """The link to the mover's own community, and the best offer of the others."""
    own_link = offer = i64(0)
    for first in range(lane() + 0, length + 0, WARP):
        community, link, at = keys[first] >> 32, i64(0), first
        if u32(community) == mover.own:
            own_link += keys[first] & 0xFFFFFFFF
        elif first == 0 or keys[first - 1] >> 32 != community:
            while at < length and keys[at] >> 32 == community:
                link, at = link + (keys[at] & 0xFFFFFFFF), at + 1
            volume = moves.volume[u32(community)]
            offer = max(offer, rules.offer_of(turn, mover, u32(community), link, volume))
    cuda.syncwarp()
    return team_sum(own_link, WARP), team_max(offer, WARP)
