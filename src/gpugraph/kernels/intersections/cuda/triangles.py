"""Finding each triangle once, and crediting its three arcs or its three vertices.

The triangle u > v > w is found from the arc u → v, as a vertex w that comes before v in u's row and
is in v's row too. If v is a hub, a block puts its row in a table, and looks up the rows of all who
point at it. Otherwise both rows are short, and one thread merges them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import (
    ARCS_PER_PIECE,
    HUB_DEGREE,
    Arcs,
    InArcs,
    Job,
    Orientation,
    Wanted,
)
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, four_from, lane, team_ranks
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256  # of a block that merges rows
HUB_THREADS = 256  # of a block that looks rows up in a hub's table
TEAM = 8  # lanes to a row: fewer waste less on short rows, more read memory in longer runs
TABLE_WORDS = 2048  # of 32 vertices each; a larger table lets fewer blocks run at once
TABLE_COUNTS = 2048  # a hub's first so many arcs are counted in shared memory, at the same price
WINDOW = THREADS + HUB_DEGREE  # a block's arcs, and the rest of the row that the first one is in


class Totals(NamedTuple):
    """Where triangles are added up."""

    is_by_arc: bool
    values: Array  # per arc, or else per vertex
    first_wanted: Array  # as in `Wanted`


class Table(NamedTuple):
    """A hub's row, start:end, as a bitset in shared memory that begins at its `lowest` head.

    A head's *rank* is its place in the row.
    """

    start: Integer
    end: Integer
    lowest: Integer
    bits: Array
    rank: Array  # of each word's lowest bit
    counts: Array  # triangles, by rank


def count_by_triangles(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    return _jobs(gpu, graph, Totals(True, counts, wanted.first))


def count_at_vertices(gpu: Gpu, graph: Orientation, totals: Array) -> list[Job]:
    return _jobs(gpu, graph, Totals(False, totals, graph.arcs.indptr))


def _jobs(gpu: Gpu, graph: Orientation, totals: Totals) -> list[Job]:
    def merge(first: int, end: int) -> None:
        blocks = -(-(end - first) // THREADS)
        gpu.launch(_merge_rows, blocks, THREADS, graph.arcs, graph.n_hubs, first, end, totals)

    jobs = [Job(range(graph.m), HUB_DEGREE, merge)]
    if graph.n_hubs:
        in_arcs, n_hub_pieces = graph.in_arcs(max_pieces=graph.n)

        def look_up(first: int, end: int) -> None:
            gpu.launch(_look_up_rows, end - first, HUB_THREADS, graph.arcs, in_arcs, first, totals)

        visits = ARCS_PER_PIECE * graph.longest_row
        jobs.append(Job(range(n_hub_pieces), visits, look_up, is_heaviest_first=False))
    return jobs


@device_function
def _wants_row(totals: Totals, arcs: Arcs, vertex: Integer) -> bool:
    """Whether any arc from the vertex is wanted."""
    return totals.first_wanted[vertex] < arcs.indptr[u32(vertex + 1)]


@device_function
def _credit(totals: Totals, arc: Integer, vertex: Integer, count: Integer) -> None:
    """Add `count` to the total of the arc, or else to that of the vertex."""
    if count:
        cuda.atomic.add(totals.values, arc if totals.is_by_arc else vertex, count)


@kernel()
def _merge_rows(arcs: Arcs, n_hubs: int, first: int, end: int, totals: Totals) -> None:
    """A thread takes one of the arcs first:end, u → v, unless v is a hub.

    Both arcs from u lie in the block's window, so they are first counted in shared memory. So is u
    itself, in the slot of its first arc.
    """
    of_arc = cuda.shared.array(WINDOW, np.uint32)
    of_tail = cuda.shared.array(WINDOW, np.uint32)
    slot, extra_slot = u32(cuda.threadIdx.x), u32(cuda.threadIdx.x + THREADS)
    of_arc[slot] = of_tail[slot] = 0
    if cuda.threadIdx.x < HUB_DEGREE:
        of_arc[extra_slot] = of_tail[extra_slot] = 0
    cuda.syncthreads()
    base = u32(max(first + cuda.blockIdx.x * THREADS - HUB_DEGREE, 0))  # the window's first arc
    arc = u32(first + cuda.grid(1))
    if arc < end and arcs.head[arc] >= n_hubs:
        u, v = arcs.tail[arc], arcs.head[arc]
        u_start = arcs.indptr[u]
        v_arc, v_end = arcs.indptr[v], arcs.indptr[u32(v + 1)]
        u_arc = u_start
        count = u32(0)
        if not totals.is_by_arc or arc >= totals.first_wanted[u] or _wants_row(totals, arcs, v):
            while (u_arc < arc) & (v_arc < v_end):
                one, other = arcs.head[u_arc], arcs.head[v_arc]
                if one == other:
                    count = u32(count + 1)
                    cuda.atomic.add(of_arc, u32(u_arc - base), 1)
                    if totals.is_by_arc:
                        cuda.atomic.add(totals.values, v_arc, 1)
                u_arc = u32(u_arc + u32(one <= other))
                v_arc = u32(v_arc + u32(other <= one))
        if count:
            cuda.atomic.add(of_arc, u32(arc - base), count)
            if not totals.is_by_arc:
                cuda.atomic.add(of_tail, u32(u_start - base), count)
    cuda.syncthreads()
    _flush(arcs, totals, u32(base + slot), of_arc[slot], of_tail[slot])
    if cuda.threadIdx.x < HUB_DEGREE:
        _flush(arcs, totals, u32(base + extra_slot), of_arc[extra_slot], of_tail[extra_slot])


@device_function
def _flush(arcs: Arcs, totals: Totals, arc: Integer, of_arc: Integer, of_tail: Integer) -> None:
    """Add one slot of the window to the totals."""
    if of_arc:
        _credit(totals, arc, arcs.head[arc], of_arc)
    if of_tail:
        cuda.atomic.add(totals.values, arcs.tail[arc], of_tail)


@kernel(max_registers=32)
def _look_up_rows(arcs: Arcs, in_arcs: InArcs, first: int, totals: Totals) -> None:
    """A block takes one piece of the arcs into a hub, and each team one of those arcs at a time."""
    piece = u32(first + cuda.blockIdx.x)
    hub = in_arcs.head[piece]
    if arcs.indptr[hub] == arcs.indptr[u32(hub + 1)]:
        return
    table = build_table(arcs.head, arcs.indptr[hub], arcs.indptr[u32(hub + 1)], hub)
    wants_hub = _wants_row(totals, arcs, hub)
    of_hub = u32(0)
    end = in_arcs.indptr[u32(piece + 1)]
    warp_at = u32(in_arcs.indptr[piece] + cuda.threadIdx.x // WARP * (WARP // TEAM))
    while warp_at < end:
        at = u32(warp_at + lane() // TEAM)
        tail, arc = u32(0), u32(0)
        count = u32(0)
        if at < end:
            tail, arc = in_arcs.tail[at], in_arcs.arc[at]
            start = arcs.indptr[tail]
            first_wanted = totals.first_wanted[tail]
            if wants_hub | (arc >= first_wanted):
                first_credited = first_wanted if totals.is_by_arc else arc
                count = _look_up(arcs, table, start, arc, totals, first_credited)
        of_hub = u32(of_hub + count)
        _, count = team_ranks(count, TEAM)
        if lane() % TEAM == 0:
            _credit(totals, arc, tail, count)
        warp_at = u32(warp_at + HUB_THREADS // TEAM)
    if not totals.is_by_arc:
        _, of_hub = team_ranks(of_hub, WARP)
        if lane() == 0 and of_hub:
            cuda.atomic.add(totals.values, hub, of_hub)
    cuda.syncthreads()
    rank = u32(cuda.threadIdx.x)
    while rank < min(u32(table.end - table.start), u32(TABLE_COUNTS)):
        arc = u32(table.start + rank)
        _credit(totals, arc, arcs.head[arc], table.counts[rank])
        rank = u32(rank + HUB_THREADS)


@device_function
def build_table(heads: Array, start: Integer, end: Integer, hub: Integer) -> Table:
    """The table of the hub's row, which is not empty. The whole block must call it."""
    lowest = heads[start]
    bits = cuda.shared.array(TABLE_WORDS, np.uint32)
    word_rank = cuda.shared.array(TABLE_WORDS, np.uint16)
    counts = cuda.shared.array(TABLE_COUNTS, np.uint32)
    word = u32(cuda.threadIdx.x)
    while word <= min(u32(u32(hub - lowest) >> 5), u32(TABLE_WORDS - 1)):
        bits[word] = 0
        word = u32(word + HUB_THREADS)
    cuda.syncthreads()
    rank = u32(cuda.threadIdx.x)
    while rank < u32(end - start):
        bit = u32(heads[u32(start + rank)] - lowest)
        word = u32(bit >> 5)
        if word < TABLE_WORDS:
            cuda.atomic.or_(bits, word, u32(1 << (bit & 31)))
            if rank == 0 or u32(heads[u32(start + rank - 1)] - lowest) >> 5 != word:
                word_rank[word] = rank
        if rank < TABLE_COUNTS:
            counts[rank] = 0
        rank = u32(rank + HUB_THREADS)
    cuda.syncthreads()
    return Table(start, end, lowest, bits, word_rank, counts)


@device_function
def _look_up(
    arcs: Arcs, table: Table, start: Integer, end: Integer, totals: Totals, first_credited: Integer
) -> Integer:
    """How many of this lane's share of the arcs start:end lead to a vertex in the table.

    Each such triangle is credited to the hub's arc, and from `first_credited` on to this one too.
    """
    arc = u32(start + lane() % TEAM)
    count = u32(0)
    while arc < end:
        heads = four_from(arcs.head, arc, TEAM, end)
        for k in range(4):
            rank = rank_in(arcs.head, table, heads[k])
            if (rank != NOBODY) & (arc < end):
                count = u32(count + 1)
                if rank < TABLE_COUNTS:
                    cuda.atomic.add(table.counts, rank, 1)
                else:
                    _credit(totals, u32(table.start + rank), heads[k], u32(1))
                if arc >= first_credited:
                    cuda.atomic.add(totals.values, arc, 1)
            arc = u32(arc + TEAM)
    return count


@device_function
def rank_in(heads: Array, table: Table, vertex: Integer) -> Integer:
    """The rank of a vertex below the hub, or NOBODY. One beyond the bitset is searched for."""
    bit = u32(vertex - table.lowest)
    if bit < 32 * TABLE_WORDS:
        word = u32(bit >> 5)
        up_to = u32(table.bits[word] << u32(~bit & 31))  # its bit at the top, over those before it
        return u32(table.rank[word] + u32(cuda.popc(up_to)) - 1) if up_to >> 31 else u32(NOBODY)
    if vertex > table.lowest:
        arc = u32(first_from(heads, table.start, table.end, vertex))
        if arc < table.end and heads[arc] == vertex:
            return u32(arc - table.start)
    return u32(NOBODY)
