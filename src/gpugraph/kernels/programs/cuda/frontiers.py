"""Sweeps of an active program on a GPU, which push few messages and pull many (Ligra, PPoPP 2013).

A message is pushed by reducing it atomically into its target's total, and marking the target's
*tile* of 32 vertices as due. A warp then updates a whole due tile, so memory is read in runs.

If it can, a vertex that changes pushes the next sweep's messages at once, into a second buffer of
totals, and a sweep then needs only one barrier. Otherwise it *waits*, as a bit of its tile's word.
If those that wait have many edges, the teams of `virtual_warps` pull along all the edges instead.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.frontier.cuda import advance
from gpugraph.kernels.frontier.cuda.advance import DeferredRows
from gpugraph.kernels.frontier.types import Row
from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    ballot,
    block_any,
    block_sum,
    from_lane,
    lane,
    lowest_bit,
    warp_any,
    warp_rank,
)
from gpugraph.kernels.primitives.hashing import GOLDEN
from gpugraph.kernels.primitives.types import Csr, Flag, Integer
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.kernels.programs.cuda.sweeps import Control, end_sweep, sums_before, sweep_runner
from gpugraph.kernels.programs.cuda.virtual_warps import TeamLayout, reduce_every_row, team_layout
from gpugraph.kernels.programs.types import (
    INITIAL_SWEEP,
    BothWays,
    FieldArrays,
    Fields,
    FlatData,
    LongRows,
    RunSweeps,
    Sums,
)
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 1024
REGISTERS = 64  # as many as such a block can have
# A vertex pushes early if its row is no longer than this,
EARLY_ROW = 32
# and the last sweep changed at most so many times as many as the one before, and so many more.
EARLY_GROWTH = 2
EARLY_VERTICES = 1024
MARKED_SHARE = 4  # with a message for one vertex in so many, updating all costs less than marking

# Three pairs of counters take turns to be read, added to and cleared.
_TURNS = 3
_WAITING_EDGES, _DEFERRED, _COUNTERS = range(3)


class Tiles(NamedTuple):
    """A tile's place is its number times `spread`, which shares those of a wave out evenly."""

    is_due: Array  # two buffers of a byte for each place
    waiting: Array  # a word for each tile
    last_place: Integer  # a power of two, less 1
    spread: Integer
    unspread: Integer


class FrontierLayout(NamedTuple):
    rows: Csr  # outgoing
    tiles: Tiles
    totals: FieldArrays  # two buffers
    atomic_words: FieldArrays
    teams: TeamLayout  # for a pull
    deferred: DeferredRows
    counters: Array
    max_pushed: Integer
    max_early: float  # if more vertices changed in the last sweep, all wait


class Push(NamedTuple):
    """What a message needs, and where it goes."""

    steps: Steps
    layout: FrontierLayout
    data: FlatData
    sums: Sums
    sweep: Integer
    are_all_due: bool  # in that sweep, so that no tile need be marked


def prepare_frontiers(
    gpu: Gpu,
    steps: Steps,
    edges: BothWays,
    long_rows: LongRows,
    team_size: int,
    hot_vertices: int,
    data: FlatData,
) -> RunSweeps:
    xp, rows = gpu.xp, edges.outgoing
    n, m = len(rows.indptr) - 1, len(rows.indices)
    totals = tuple(xp.full(2 * n, identity) for identity in steps.identity)
    sent = tuple(xp.empty(n, dtype) for dtype in steps.binding.sent_types)
    layout = FrontierLayout(
        rows,
        _new_tiles(gpu, n),
        totals,
        steps.atomic_words(xp, totals),
        team_layout(gpu, steps, edges.incoming, long_rows, team_size, hot_vertices, sent),
        deferred=advance.deferred_rows(gpu, n, m),
        counters=xp.zeros(_TURNS * _COUNTERS, np.int64),
        max_pushed=edges.max_pushed,
        max_early=edges.max_pushed * n / max(2 * m, 1),
    )
    blocks = -(-max(n, m // WARP) // THREADS)
    # A pull's hot vertices and an update's list of tiles take turns in shared memory.
    shared_bytes = max(hot_vertices * steps.sent_bytes, THREADS * itemsize(np.uint32))
    sweeps = steps.kernel(_sweep_frontiers)
    return sweep_runner(gpu, steps, sweeps, blocks, THREADS, shared_bytes, layout, data)


def _new_tiles(gpu: Gpu, n: int) -> Tiles:
    n_tiles = -(-n // WARP)
    bits = (n_tiles - 1).bit_length()
    spread = GOLDEN >> (32 - bits) | 1
    arrays = gpu.xp.zeros(2 << bits, np.uint8), gpu.xp.zeros(n_tiles, np.uint32)
    return Tiles(*arrays, u32((1 << bits) - 1), u32(spread), u32(pow(spread, -1, 1 << bits)))


def _sweep_frontiers(steps: Steps) -> Kernel[FrontierLayout, FlatData, Control]:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def sweep_frontiers(layout: FrontierLayout, given: FlatData, control: Control) -> None:
        grid = Grid(control.signals, control.stop, cuda.shared.array(1, u32))
        changed_before = 0.0
        for sweep in range(control.first_sweep, control.end_sweep):
            data = steps.in_sweep(given, sweep)
            sums = sums_before(steps, control, sweep)
            n_edges = layout.counters[_counter(sweep, _WAITING_EDGES)]
            if cuda.grid(1) < _COUNTERS:
                layout.counters[_counter(sweep + 2, cuda.grid(1))] = 0
            is_pulled = n_edges > layout.max_pushed
            is_wide = is_pulled or n_edges * MARKED_SHARE > len(data[0]) or sweep <= 0
            this = Push(steps, layout, data, sums, sweep, is_wide or steps.updates_all)
            if is_pulled:
                _pull(this, grid)
            elif n_edges:
                _push_waiting(this, grid)
            later = steps.in_sweep(given, sweep + 1)
            following = Push(steps, layout, later, sums, sweep + 1, steps.updates_all)
            # Pushing early is wasted if the next sweep pulls, as one may after a steep rise.
            max_changed = min(EARLY_GROWTH * changed_before + EARLY_VERTICES, layout.max_early)
            is_early = not (steps.message_waits or is_pulled or sweep < 0 or sums[0] > max_changed)
            changed_before = sums[0]
            partial_sums = _update_tiles(this, following, is_early)
            if end_sweep(steps, grid, data, control, sweep, partial_sums):
                return

    return sweep_frontiers


@device_function
def _counter(sweep: int, which: int) -> Integer:
    return u32(u32(sweep + _TURNS) % _TURNS * _COUNTERS + which)


@device_function
def _row_of(rows: Csr, vertex: Integer, sends: Flag) -> Row:
    if sends:
        return rows.indptr[vertex], rows.indptr[u32(vertex + 1)], u32(0)
    return u32(0), u32(0), u32(0)


@device_function
def _due_flag(tiles: Tiles, sweep: int, vertex: Integer) -> Integer:
    place = u32(u32(vertex // WARP) * tiles.spread & tiles.last_place)
    return u32((sweep & 1) * (tiles.last_place + 1) + place)


@device_function
def _total_slot(to: Push, vertex: Integer) -> Integer:
    return u32((to.sweep & 1) * len(to.data[0]) + vertex)


@device_function
def _push(to: Push, has_edge: Flag, source: Integer, label: Integer, entry: Integer) -> None:
    steps, layout, data, sums, sweep, are_all_due = to
    if has_edge:
        target = layout.rows.indices[entry]
        sent = steps.send(data, steps.load_vertex(data, source), True)
        edge = steps.load_edge(data, u32(len(layout.rows.indices) + entry))
        message = steps.receive(data, sums, sent, edge, target)
        slot = _total_slot(to, target)
        known = steps.identity
        if steps.is_selective and are_all_due:  # many messages, of which most lose
            known = steps.load_total(layout.totals, slot)
        if steps.combine(known, message) != known:
            steps.combine_globally(layout.totals, layout.atomic_words, slot, message)
            if not are_all_due:
                layout.tiles.is_due[_due_flag(layout.tiles, sweep, target)] = 1


@device_function
def _push_waiting(to: Push, grid: Grid) -> None:
    """Push the messages of all that wait, and wait for that to end. The whole grid calls this."""
    layout = to.layout
    waiting, warps = layout.tiles.waiting, u32(cuda.gridsize(1) // WARP)
    counter = _counter(to.sweep, _DEFERRED)
    first = warp_rank()
    while first < len(waiting):
        own = u32(first + lane() * warps)
        word = waiting[own] if own < len(waiting) else u32(0)
        if word:
            waiting[own] = 0
        owners = ballot(word != 0)
        while owners:
            owner = lowest_bit(owners)
            owners = u32(owners & (owners - 1))
            vertex = u32(u32(first + owner * warps) * WARP + lane())
            row = _row_of(layout.rows, vertex, from_lane(word, owner) >> lane() & 1)
            advance.defer_long_rows(layout.deferred, layout.counters, counter, vertex, row)
            advance.visit_short_rows(_push, to, vertex, row)
        first = u32(first + cuda.gridsize(1))
    barrier(grid)
    if layout.counters[counter]:
        advance.visit_deferred_rows(_push, to, layout.deferred, layout.counters[counter])
        barrier(grid)


@device_function
def _pull(to: Push, grid: Grid) -> None:
    """Pull the messages of all that wait, and wait for that to end. The whole grid calls this."""
    steps, layout, data, sums, _, _ = to
    tile = u32(cuda.grid(1) // WARP)
    while tile < len(layout.tiles.waiting):
        vertex = u32(tile * WARP + lane())
        is_waiting = layout.tiles.waiting[tile] >> lane() & 1 != 0
        if vertex < len(data[0]):
            sent = steps.send(data, steps.load_vertex(data, vertex), is_waiting)
            steps.store_sent(layout.teams.sent, vertex, sent)
        tile = u32(tile + cuda.gridsize(1) // WARP)
    barrier(grid)
    reduce_every_row(steps, grid, layout.teams, data, sums, _add_pulled, to)
    barrier(grid)


@device_function
def _add_pulled(to: Push, vertex: Integer, pulled: Fields) -> None:
    steps, totals, slot = to.steps, to.layout.totals, _total_slot(to, vertex)
    steps.store_total(totals, slot, steps.combine(steps.load_total(totals, slot), pulled))


@device_function
def _update_tiles(this: Push, following: Push, is_early: bool) -> Sums:
    """Update the block's share of the due tiles, and return this thread's partial sums."""
    steps, layout, _, _, sweep, are_all_due = this
    tiles = layout.tiles
    due = cuda.shared.array(0, u32, alignment=8)
    n_due = cuda.shared.array(1, u32)
    n_places = u32(len(tiles.waiting)) if are_all_due else u32(tiles.last_place + 1)
    per_block = u32(u32(n_places - 1) // cuda.gridDim.x + 1)
    first = u32(cuda.blockIdx.x * per_block)
    end = min(u32(first + per_block), n_places)

    partial_sums, waiting_edges = steps.zero_sums, u32(0)
    while first < end:
        count = min(u32(end - first), u32(cuda.blockDim.x))
        if not are_all_due:
            count = _list_due(tiles, sweep, first, count, due, n_due)
        slot = u32(cuda.threadIdx.x // WARP)
        while slot < count:
            tile = u32(first + slot) if are_all_due else due[slot]
            partial_sums, edges = _update_tile(this, following, tile, is_early, partial_sums)
            waiting_edges = u32(waiting_edges + edges)
            slot = u32(slot + cuda.blockDim.x // WARP)
        first = u32(first + cuda.blockDim.x)

    if block_any(waiting_edges != 0):
        edges = block_sum(float(waiting_edges), cuda.shared.array(WARP, np.float64))
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(layout.counters, _counter(sweep + 1, _WAITING_EDGES), i64(edges))
    return partial_sums


@device_function
def _list_due(
    tiles: Tiles, sweep: int, first: Integer, count: Integer, due: Array, n_due: Array
) -> Integer:
    """List the due tiles among `count` places, and return how many. The whole block calls this."""
    place = u32(first + cuda.threadIdx.x)
    flag = u32((sweep & 1) * (tiles.last_place + 1) + place)
    is_due = cuda.threadIdx.x < count and tiles.is_due[flag] != 0
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        n_due[0] = 0
    cuda.syncthreads()
    if is_due:
        tiles.is_due[flag] = 0
        due[u32(cuda.atomic.add(n_due, 0, 1))] = place * tiles.unspread & tiles.last_place
    cuda.syncthreads()
    return n_due[0]


@device_function
def _update_tile(
    this: Push, following: Push, tile: Integer, is_early: bool, partial_sums: Sums
) -> tuple[Sums, Integer]:
    """Update this lane's vertex. Return the partial sums, and how many of its edges now wait."""
    steps, layout, data, sums, sweep, _ = this
    vertex = u32(tile * WARP + lane())
    start, end, _ = _row_of(layout.rows, vertex, vertex < len(data[0]))
    changed = has_message = False
    if vertex < len(data[0]):
        slot = _total_slot(this, vertex)
        old, total = steps.load_vertex(data, vertex), steps.load_total(layout.totals, slot)
        has_message = total != steps.identity
        if has_message:
            steps.store_total(layout.totals, slot, steps.identity)
        changed, current = steps.is_source(old), old
        if sweep > INITIAL_SWEEP:
            changed, current = steps.update_vertex(data, sums, vertex, old, total)
        partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)

    # Without a message, such a vertex may come to another value.
    if warp_any(changed or has_message) and lane() == 0:
        layout.tiles.is_due[_due_flag(layout.tiles, sweep + 1, vertex)] = 1
    length = u32(end - start) if changed else u32(0)
    waits = length > (EARLY_ROW if is_early else 0)
    waiting = ballot(waits)
    if lane() == 0 and (waiting or this.are_all_due):
        layout.tiles.waiting[tile] = waiting
    if warp_any(length != 0 and not waits):
        cuda.syncwarp()  # other lanes are about to read this one's new values
        row = start, start if waits else u32(start + length), u32(0)
        advance.visit_short_rows(_push, following, vertex, row)
    return partial_sums, length if waits else u32(0)
