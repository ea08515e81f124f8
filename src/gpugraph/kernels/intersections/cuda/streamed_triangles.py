"""Triangles between two chunks of oriented rows: u > v > w, where u is passing and v is held.

If u's row is short, a thread takes the arc u → v, and searches v's row for each w before it.
Otherwise a block puts u's row in a table, as `triangles` does a hub's, and looks up each v's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda import triangles
from gpugraph.kernels.intersections.cuda.compiled import neighbours
from gpugraph.kernels.intersections.cuda.triangles import TEAM, Table, build_table, rank_in
from gpugraph.kernels.primitives.cuda.rows import first_from, row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, four_from, lane, team_ranks
from gpugraph.kernels.primitives.types import NOBODY, Chunk, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

LONG_ROW = 32  # a shorter one does not repay building a table


def count_between(gpu: Gpu, passing: Chunk, held: Chunk, totals: Array) -> None:
    if blocks := -(-len(passing.indices) // triangles.HUB_THREADS):
        gpu.launch(_count_between, blocks, triangles.HUB_THREADS, passing, held, totals)


@kernel(max_registers=40)
def _count_between(passing: Chunk, held: Chunk, totals: Array) -> None:
    """A block takes a run of the passing arcs, and so a part of any long row among them."""
    indptr, heads = passing.indptr, passing.indices
    first = u32(cuda.blockIdx.x * cuda.blockDim.x)
    end = min(u32(first + cuda.blockDim.x), u32(len(heads)))
    first_row = row_of(indptr, first)
    arc = u32(cuda.grid(1))
    if arc < end and neighbours.holds(held, heads[arc]):
        row = row_from(indptr, first_row, arc)
        if u32(indptr[u32(row + 1)] - indptr[row]) < LONG_ROW:
            count = _search_row(heads, indptr[row], arc, held, totals)
            add_to(totals, u32(u32(passing.first_row) + row), count)
            add_to(totals, heads[arc], count)

    # Any long row has an arc at one of these places, or at the last.
    row = first_row
    done = u32(NOBODY)
    for probe in range(first + 0, end + LONG_ROW - 1, LONG_ROW):
        row = row_from(indptr, row, min(u32(probe), u32(end - 1)))
        start, row_end = indptr[row], indptr[u32(row + 1)]
        if row != done and u32(row_end - start) >= LONG_ROW:
            done = row
            past = held.first_row + len(held.indptr) - 1
            low = u32(first_from(heads, max(start, first), min(row_end, end), held.first_row))
            high = u32(first_from(heads, low, min(row_end, end), past))
            if low < high:
                table = build_table(heads, start, high, heads[u32(high - 1)])
                _look_up_rows(heads, table, low, held, totals, u32(u32(passing.first_row) + row))


@device_function
def _search_row(heads: Array, start: Integer, arc: Integer, held: Chunk, totals: Array) -> Integer:
    """How many of heads[start:arc] are in the row of the arc's head. Each gets the credit."""
    at, end = neighbours.list_of(held, heads[arc])
    count = u32(0)
    while start < arc and at < end:
        at = u32(first_from(held.indices, at, end, heads[start]))
        if at < end and held.indices[at] == heads[start]:
            cuda.atomic.add(totals, heads[start], 1)
            count = u32(count + 1)
        start = u32(start + 1)
    return count


@device_function
def _look_up_rows(
    heads: Array, table: Table, low: Integer, held: Chunk, totals: Array, tail: Integer
) -> None:
    """Count for the arcs from `low` to the table's end, with the whole block and a team to each."""
    arc = u32(low + cuda.threadIdx.x // TEAM)
    of_tail = u32(0)
    while arc < table.end:
        at, end = neighbours.list_of(held, heads[arc])
        at = u32(at + lane() % TEAM)
        count = u32(0)
        while at < end:
            thirds = four_from(held.indices, at, TEAM, end)
            for k in range(4):
                rank = rank_in(heads, table, thirds[k])
                if (rank != NOBODY) & (at < end):
                    count = u32(count + 1)
                    _credit(heads, table, rank, u32(1), totals)
                at = u32(at + TEAM)
        if count:
            _credit(heads, table, u32(arc - table.start), count, totals)
        of_tail = u32(of_tail + count)
        arc = u32(arc + triangles.HUB_THREADS // TEAM)
    _, of_tail = team_ranks(of_tail, WARP)
    if lane() == 0:
        add_to(totals, tail, of_tail)
    cuda.syncthreads()
    counted = min(u32(table.end - table.start), u32(triangles.TABLE_COUNTS))
    for rank in range(cuda.threadIdx.x, counted + 0, triangles.HUB_THREADS):
        add_to(totals, heads[u32(table.start + rank)], table.counts[rank])
    cuda.syncthreads()  # before the next table


@device_function
def _credit(heads: Array, table: Table, rank: Integer, count: Integer, totals: Array) -> None:
    if rank < triangles.TABLE_COUNTS:
        cuda.atomic.add(table.counts, rank, count)
    else:
        cuda.atomic.add(totals, heads[u32(table.start + rank)], count)
