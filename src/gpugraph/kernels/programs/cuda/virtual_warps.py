"""Sweeps of a vertex program over CSR, in which a team of lanes reduces each row.

A warp takes 32 vertices, and each team works through those of its own lanes. Rows too long for a
team are reduced first, in pieces, by whole warps (Hong et al., PPoPP 2011).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, from_lane, lane
from gpugraph.kernels.primitives.types import Csr
from gpugraph.kernels.programs.cuda.steps import SIZE_STEP, Steps
from gpugraph.kernels.programs.cuda.sweeps import Control, halves, repeat, runner
from gpugraph.kernels.programs.types import LongRows
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
REGISTERS = 48  # fewer let more warps wait for memory at once, until they spill
HOT_THREADS = 1024  # with hot vertices, one block fills a multiprocessor
HOT_REGISTERS = 64
HOT_MEMORY = 0.85  # of shared memory; the rest is cache, which loads in flight also need


class Layout(NamedTuple):
    rows: Csr
    long_rows: LongRows
    team: Any
    hot: Any  # this many vertices, the first, are read from shared memory
    sent: Any  # per vertex
    piece_totals: Any


def most_hot(gpu: Gpu, steps: Steps) -> int:
    return int(gpu.shared_bytes * HOT_MEMORY) // steps.sent_bytes & -SIZE_STEP


def prepare_teams(
    gpu: Gpu,
    steps: Steps,
    rows: Csr,
    long_rows: LongRows,
    team: int,
    hot: int,
    threads: int | None,
    data: Any,
) -> Callable[[slice], int | None]:
    n, pieces = len(rows.indptr) - 1, len(long_rows.start)
    threads = threads or (HOT_THREADS if hot else THREADS)
    sent = tuple(gpu.xp.empty(steps.halves * n, dtype) for dtype in steps.binding.sent_types)
    totals = tuple(gpu.xp.empty(pieces, dtype) for dtype in steps.binding.total_types)
    shape = -(-max(n, pieces * WARP) // threads), threads, hot * steps.sent_bytes
    layout = Layout(rows, long_rows, u32(team), u32(hot), sent, totals)
    return runner(gpu, steps, _with_hot_vertices if hot else _virtual_warps, shape, layout, data)


def _virtual_warps(steps: Steps) -> Any:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def virtual_warps(layout: Layout, data: Any, control: Control) -> None:
        rows, long_rows, team, _, sent, totals = layout  # a constant 0 compiles the hot path away
        repeat(steps, _sweep, Layout(rows, long_rows, team, u32(0), sent, totals), data, control)

    return virtual_warps


def _with_hot_vertices(steps: Steps) -> Any:
    @kernel(HOT_REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def with_hot_vertices(layout: Layout, data: Any, control: Control) -> None:
        repeat(steps, _sweep, layout, data, control)

    return with_hot_vertices


@device_function
def _sweep(steps: Steps, grid: Grid, layout: Layout, data: Any, sums: Any, number: int) -> Any:
    rows, n = layout.rows, u32(len(layout.rows.indptr) - 1)
    read, write = halves(steps, number, len(rows.indptr) - 1)
    hot = steps.shared_sent(layout.hot + 0)
    if number >= 0 and layout.hot:
        for row in range(cuda.threadIdx.x, min(layout.hot, n) + 0, cuda.blockDim.x):
            steps.store_sent(hot, u32(row), steps.load_sent(layout.sent, u32(read + row)))
        cuda.syncthreads()
    inbox = read, hot
    if number >= 0:
        reduce_long_rows(steps, grid, layout, data, sums, inbox)

    tally, tile = steps.no_sums, u32(cuda.grid(1) - lane())
    while tile < n:
        vertex = min(u32(tile + lane()), u32(n - 1))
        old = steps.load_vertex(data, vertex)
        total = steps.identity
        if number >= 0:
            total = gather(steps, layout, data, sums, inbox, vertex)
        if u32(tile + lane()) < n:
            changed, own = True, old
            if number >= 0:
                changed, own = steps.advance(data, sums, vertex, old, total)
            if changed or steps.halves == 2:
                steps.store_sent(layout.sent, u32(write + vertex), steps.send(data, own))
            tally = steps.count(data, tally, changed, old, own)
        tile = u32(tile + cuda.gridsize(1))
    return tally


@device_function
def reduce_long_rows(
    steps: Steps, grid: Grid, layout: Layout, data: Any, sums: Any, inbox: Any
) -> None:
    """Into `piece_totals`, for `gather`. The whole grid must call it."""
    long_rows = layout.long_rows
    if len(long_rows.start):
        piece = u32(cuda.threadIdx.x // WARP * cuda.gridDim.x + cuda.blockIdx.x)
        while piece < len(long_rows.start):
            start, end = long_rows.start[piece], long_rows.end[piece]
            total = _reduce(steps, layout, data, sums, inbox, start, end, u32(WARP))
            if lane() == 0:
                steps.store_total(layout.piece_totals, piece, total)
            piece = u32(piece + cuda.gridsize(1) // WARP)
        barrier(grid)


@device_function
def gather(steps: Steps, layout: Layout, data: Any, sums: Any, inbox: Any, vertex: Any) -> Any:
    """The reduction of the messages to each lane's vertex."""
    long_rows, team, total = layout.long_rows, layout.team, steps.identity
    start, end = layout.rows.indptr[vertex], layout.rows.indptr[u32(vertex + 1)]
    is_long = u32(end - start) > u32(long_rows.longer_than)
    end = start if is_long else end
    if team == 1:
        total = _reduce(steps, layout, data, sums, inbox, start, end, u32(1))
    else:
        turn = u32(0)
        while turn < team:
            owner = u32((lane() & u32(WARP - team)) + turn)
            row_start, row_end = from_lane(start, owner), from_lane(end, owner)
            found = _reduce(steps, layout, data, sums, inbox, row_start, row_end, team)
            total = found if owner == lane() else total
            turn = u32(turn + 1)
    if is_long:
        piece, last = long_rows.first_piece[vertex], long_rows.first_piece[u32(vertex + 1)]
        while piece < last:
            total = steps.combine(total, steps.load_total(layout.piece_totals, piece))
            piece = u32(piece + 1)
    return total


@device_function
def _reduce(
    steps: Steps, layout: Layout, data: Any, sums: Any, inbox: Any, start: Any, end: Any, team: Any
) -> Any:
    """A team reduces edges start:end."""
    total, edge = steps.identity, u32(start + (lane() & u32(team - 1)))
    while edge < end:
        total = steps.combine(total, _four(steps, layout, data, sums, inbox, edge, end, team))
        edge = u32(edge + 4 * team)
    step = u32(team >> 1)
    while step:
        total = steps.combine(total, steps.exchange(total, step))
        step = u32(step >> 1)
    return total


@device_function
def _four(
    steps: Steps, layout: Layout, data: Any, sums: Any, inbox: Any, a: Any, end: Any, step: Any
) -> Any:
    """The reduction of four edges, `step` apart. Loading all, even past the end, overlaps them."""
    neighbour, last = layout.rows.indices, u32(end - 1)
    b, c, d = u32(a + step), u32(a + 2 * step), u32(a + 3 * step)
    edges = a, min(b, last), min(c, last), min(d, last)
    sources = neighbour[edges[0]], neighbour[edges[1]], neighbour[edges[2]], neighbour[edges[3]]
    messages = (
        _message(steps, layout, data, sums, inbox, sources[0], edges[0]),
        _message(steps, layout, data, sums, inbox, sources[1], edges[1]),
        _message(steps, layout, data, sums, inbox, sources[2], edges[2]),
        _message(steps, layout, data, sums, inbox, sources[3], edges[3]),
    )
    total = steps.combine(messages[0], messages[1] if b < end else steps.identity)
    total = steps.combine(total, messages[2] if c < end else steps.identity)
    return steps.combine(total, messages[3] if d < end else steps.identity)


@device_function
def _message(
    steps: Steps, layout: Layout, data: Any, sums: Any, inbox: Any, source: Any, edge: Any
) -> Any:
    read, hot = inbox
    if source < layout.hot:
        sent = steps.load_sent(hot, source)
    else:
        sent = steps.load_sent(layout.sent, u32(read + source))
    return steps.receive(data, sums, sent, edge)
