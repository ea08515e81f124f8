"""Sweeps of a vertex program over CSR, in which a team of lanes, a virtual warp, reduces each row.

A warp takes 32 vertices, and each team works through those of its own lanes. Rows too long for a
team are reduced first, in pieces, by whole warps (Hong et al., PPoPP 2011). If renumbering has put
the hubs first, each block keeps what those *hot* vertices send in shared memory.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import Grid, barrier
from gpugraph.kernels.primitives.cuda.rows import row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, from_lane, lane, warp_rank
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.kernels.programs.cuda.steps import SLOT_MULTIPLE, Steps
from gpugraph.kernels.programs.cuda.sweeps import (
    Control,
    buffer_offsets,
    repeat_sweeps,
    sweep_runner,
)
from gpugraph.kernels.programs.types import (
    INITIAL_SWEEP,
    FieldArrays,
    Fields,
    FlatData,
    LongRows,
    RunSweeps,
    Sums,
)
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
REGISTERS = 48  # fewer let more warps wait for memory at once, until they spill
HOT_THREADS = 1024  # with hot vertices, one block fills a multiprocessor
HOT_REGISTERS = 64  # as many as such a block can have
HOT_MEMORY = 0.85  # of shared memory; the rest is cache, which loads in flight also need

Context = TypeVar("Context")


class TeamLayout(NamedTuple):
    """The incoming edges, how they are shared out, and the arrays that teams work on."""

    rows: Csr
    long_rows: LongRows
    team_size: Integer
    hot_vertices: Integer  # how many
    sent: FieldArrays  # per vertex, in each buffer
    piece_totals: FieldArrays  # per piece of a long row


class ReadBuffer(NamedTuple):
    """Where a sweep reads what vertices sent."""

    offset: Integer  # in `TeamLayout.sent`
    hot: FieldArrays  # the hot vertices' copy, in shared memory


class Edges(NamedTuple):
    """The entries start:end of a row, which is the target of their messages."""

    row: Integer  # only if the program `reads_target`
    start: Integer
    end: Integer


def max_hot_vertices(gpu: Gpu, steps: Steps) -> int:
    return (int(gpu.shared_bytes * HOT_MEMORY) // steps.sent_bytes) & -SLOT_MULTIPLE


def team_layout(
    gpu: Gpu,
    steps: Steps,
    rows: Csr,
    long_rows: LongRows,
    team_size: int,
    hot_vertices: int,
    sent: FieldArrays,
) -> TeamLayout:
    n_pieces = len(long_rows.start)
    piece_totals = tuple(gpu.xp.empty(n_pieces, dtype) for dtype in steps.binding.total_types)
    return TeamLayout(rows, long_rows, u32(team_size), u32(hot_vertices), sent, piece_totals)


def prepare_teams(
    gpu: Gpu,
    steps: Steps,
    rows: Csr,
    long_rows: LongRows,
    team_size: int,
    hot_vertices: int,
    block_size: int | None,
    data: FlatData,
) -> RunSweeps:
    n = len(rows.indptr) - 1
    sent = tuple(gpu.xp.empty(steps.buffers * n, dtype) for dtype in steps.binding.sent_types)
    layout = team_layout(gpu, steps, rows, long_rows, team_size, hot_vertices, sent)
    sweeps = steps.kernel(_with_hot_vertices if hot_vertices else _virtual_warps)
    threads = block_size or (HOT_THREADS if hot_vertices else THREADS)
    blocks = -(-max(n, len(long_rows.start) * WARP) // threads)
    shared_bytes = hot_vertices * steps.sent_bytes
    return sweep_runner(gpu, steps, sweeps, blocks, threads, shared_bytes, layout, data)


def _virtual_warps(steps: Steps) -> Kernel[TeamLayout, FlatData, Control]:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def virtual_warps(layout: TeamLayout, data: FlatData, control: Control) -> None:
        repeat_sweeps(steps, _sweep, without_hot_vertices(layout), data, control)

    return virtual_warps


def _with_hot_vertices(steps: Steps) -> Kernel[TeamLayout, FlatData, Control]:
    @kernel(HOT_REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def with_hot_vertices(layout: TeamLayout, data: FlatData, control: Control) -> None:
        repeat_sweeps(steps, _sweep, layout, data, control)

    return with_hot_vertices


@device_function
def without_hot_vertices(layout: TeamLayout) -> TeamLayout:
    """The layout with a constant 0 of hot vertices, so that their code is compiled away."""
    rows, long_rows, team_size, _, sent, piece_totals = layout
    return TeamLayout(rows, long_rows, team_size, u32(0), sent, piece_totals)


@device_function
def _sweep(
    steps: Steps, grid: Grid, layout: TeamLayout, data: FlatData, sums: Sums, sweep_number: int
) -> Sums:
    """Reduce and update this thread's vertices, and return its partial sums."""
    n = u32(len(layout.rows.indptr) - 1)
    read_offset, write_offset = buffer_offsets(steps, sweep_number, len(layout.rows.indptr) - 1)
    has_messages = sweep_number > INITIAL_SWEEP
    hot = steps.hot_arrays(layout.hot_vertices + 0)
    if has_messages and layout.hot_vertices:
        _copy_hot_vertices(steps, layout, read_offset, hot)
    buffer = ReadBuffer(read_offset, hot)
    if has_messages:
        _reduce_long_rows(steps, grid, layout, data, sums, buffer)

    partial_sums = steps.zero_sums
    first = u32(cuda.grid(1) - lane())  # of the warp's 32 vertices
    while first < n:
        own = u32(first + _place_in_warp(layout))
        vertex = min(own, u32(n - 1))  # spare lanes must still help their team
        old = steps.load_vertex(data, vertex)
        total = steps.identity
        if has_messages:
            total = _reduce_rows(steps, layout, data, sums, buffer, vertex)
        if own < n:
            changed, current = steps.is_source(old), old
            if has_messages:
                changed, current = steps.update_vertex(data, sums, vertex, old, total)
            if changed or steps.buffers == 2:
                sent = steps.send(data, current, changed)
                steps.store_sent(layout.sent, u32(write_offset + vertex), sent)
            partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)
        first = u32(first + cuda.gridsize(1))
    return partial_sums


@device_function
def _place_in_warp(layout: TeamLayout) -> Integer:
    """Which of its warp's rows is this lane's. In each turn, the teams then read adjacent rows."""
    team, member = u32(lane() // layout.team_size), u32(lane() & u32(layout.team_size - 1))
    return u32(member * u32(WARP // layout.team_size) + team)


@device_function
def reduce_every_row(
    steps: Steps,
    grid: Grid,
    layout: TeamLayout,
    data: FlatData,
    sums: Sums,
    deliver: Callable[[Context, Integer, Fields], None],
    context: Context,
) -> None:
    """Call `deliver(context, row, total)` where there is a total. All threads must call this."""
    n_rows = u32(len(layout.rows.indptr) - 1)
    buffer = ReadBuffer(u32(0), steps.hot_arrays(layout.hot_vertices + 0))
    if layout.hot_vertices:
        _copy_hot_vertices(steps, layout, buffer.offset, buffer.hot)
    _reduce_long_rows(steps, grid, layout, data, sums, buffer)
    first = u32(cuda.grid(1) - lane())  # of the warp's 32 rows
    while first < n_rows:
        row = u32(first + _place_in_warp(layout))
        last_or_own = min(row, u32(n_rows - 1))  # spare lanes must still help their team
        total = _reduce_rows(steps, layout, data, sums, buffer, last_or_own)
        if row < n_rows and total != steps.identity:
            deliver(context, row, total)
        first = u32(first + cuda.gridsize(1))


@device_function
def _copy_hot_vertices(steps: Steps, layout: TeamLayout, offset: Integer, hot: FieldArrays) -> None:
    """Fill `hot` from the buffer at `offset`. The whole block must call this."""
    n = u32(len(layout.rows.indptr) - 1)
    for row in range(cuda.threadIdx.x, min(layout.hot_vertices, n) + 0, cuda.blockDim.x):
        steps.store_sent(hot, u32(row), steps.load_sent(layout.sent, u32(offset + row)))
    cuda.syncthreads()


@device_function
def _reduce_long_rows(
    steps: Steps, grid: Grid, layout: TeamLayout, data: FlatData, sums: Sums, buffer: ReadBuffer
) -> None:
    """Fill `piece_totals` for `_reduce_rows`, with a warp to a piece. All threads call this."""
    long_rows = layout.long_rows
    if len(long_rows.start):
        piece = warp_rank()
        while piece < len(long_rows.start):
            row = row_of(long_rows.first_piece, piece) if steps.reads_target else u32(0)
            edges = Edges(row, long_rows.start[piece], long_rows.end[piece])
            total = _reduce_edges(steps, layout, data, sums, buffer, edges, u32(WARP))
            if lane() == 0:
                steps.store_total(layout.piece_totals, piece, total)
            piece = u32(piece + cuda.gridsize(1) // WARP)
        barrier(grid)


@device_function
def _reduce_rows(
    steps: Steps, layout: TeamLayout, data: FlatData, sums: Sums, buffer: ReadBuffer, row: Integer
) -> Fields:
    """The total of the messages along each lane's `row`. The whole warp must call this."""
    long_rows = layout.long_rows
    team_size = layout.team_size
    total = steps.identity
    start, end = layout.rows.indptr[row], layout.rows.indptr[u32(row + 1)]
    is_long = u32(end - start) > u32(long_rows.longer_than)
    end = start if is_long else end
    if team_size == 1:
        total = _reduce_edges(steps, layout, data, sums, buffer, Edges(row, start, end), u32(1))
    else:
        member = u32(0)  # the team takes the row of each of its lanes in turn
        while member < team_size:
            owner = u32((lane() & u32(WARP - team_size)) + member)
            its_row = from_lane(row, owner) if steps.reads_target else row
            edges = Edges(its_row, from_lane(start, owner), from_lane(end, owner))
            found = _reduce_edges(steps, layout, data, sums, buffer, edges, team_size)
            total = found if owner == lane() else total
            member = u32(member + 1)
    if is_long:
        piece, end_piece = long_rows.first_piece[row], long_rows.first_piece[u32(row + 1)]
        while piece < end_piece:
            total = steps.combine(total, steps.load_total(layout.piece_totals, piece))
            piece = u32(piece + 1)
    return total


@device_function
def _reduce_edges(
    steps: Steps,
    layout: TeamLayout,
    data: FlatData,
    sums: Sums,
    buffer: ReadBuffer,
    edges: Edges,
    team_size: Integer,
) -> Fields:
    """The total of the messages along the edges, in every lane of the team."""
    total = steps.identity
    row, start, end = edges
    edge = u32(start + (lane() & u32(team_size - 1)))
    while edge < end:
        of_four = _reduce_four(steps, layout, data, sums, buffer, Edges(row, edge, end), team_size)
        total = steps.combine(total, of_four)
        edge = u32(edge + 4 * team_size)
    lane_mask = u32(team_size >> 1)
    while lane_mask:
        total = steps.combine(total, steps.shuffle_xor(total, lane_mask))
        lane_mask = u32(lane_mask >> 1)
    return total


@device_function
def _reduce_four(
    steps: Steps,
    layout: TeamLayout,
    data: FlatData,
    sums: Sums,
    buffer: ReadBuffer,
    rest: Edges,
    step: Integer,
) -> Fields:
    """The total of four of the `rest`, `step` apart from its start, without any past its end.

    Those load the last edge instead, since loads overlap only if no branch comes between them.
    """
    row, a, end = rest
    last = u32(end - 1)
    b, c, d = u32(a + step), u32(a + 2 * step), u32(a + 3 * step)
    edges = a, min(b, last), min(c, last), min(d, last)
    indices = layout.rows.indices
    sources = (
        cuda.ldcs(indices, edges[0]),
        cuda.ldcs(indices, edges[1]),
        cuda.ldcs(indices, edges[2]),
        cuda.ldcs(indices, edges[3]),
    )
    columns = (
        steps.load_edge_once(data, edges[0]),
        steps.load_edge_once(data, edges[1]),
        steps.load_edge_once(data, edges[2]),
        steps.load_edge_once(data, edges[3]),
    )
    sent = (
        _sent_by(steps, layout, buffer, sources[0]),
        _sent_by(steps, layout, buffer, sources[1]),
        _sent_by(steps, layout, buffer, sources[2]),
        _sent_by(steps, layout, buffer, sources[3]),
    )
    messages = (
        steps.receive(data, sums, sent[0], columns[0], row),
        steps.receive(data, sums, sent[1], columns[1], row),
        steps.receive(data, sums, sent[2], columns[2], row),
        steps.receive(data, sums, sent[3], columns[3], row),
    )
    total = steps.combine(messages[0], messages[1] if b < end else steps.identity)
    total = steps.combine(total, messages[2] if c < end else steps.identity)
    return steps.combine(total, messages[3] if d < end else steps.identity)


@device_function
def _sent_by(steps: Steps, layout: TeamLayout, buffer: ReadBuffer, source: Integer) -> Fields:
    if source < layout.hot_vertices:
        return steps.load_sent(buffer.hot, source)
    return steps.load_sent(layout.sent, u32(buffer.offset + source))
