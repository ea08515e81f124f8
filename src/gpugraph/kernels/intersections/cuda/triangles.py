"""Finding each triangle once, and crediting its three arcs or its three vertices.

The triangle u > v > w is found from the arc u → v, as a vertex w that comes before v in u's row and
is in v's row too. If v is a hub, a block puts its row in a table, and looks up the rows of all who
point at it. Otherwise both rows are short, and one thread merges them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.types import (
    HUB_DEGREE,
    PIECE_ARRIVALS,
    Arcs,
    Arrivals,
    Job,
    Orientation,
    Wanted,
)
from gpugraph.kernels.primitives.cuda.rows import first_from
from gpugraph.kernels.primitives.cuda.warp import WARP, four_from, lane, team_ranks
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
HUB_THREADS = 256
TEAM = 8  # lanes to a row: fewer waste less on short rows, more read memory in longer runs
TABLE_WORDS = 2048  # of 32 vertices each; a larger table leaves room for fewer blocks
TALLIES = 2048  # of a hub's arcs, that are counted in shared memory
TILE = THREADS + HUB_DEGREE  # a block's arcs, and the rest of the row that the first one is in


class Credit(NamedTuple):
    is_by_arc: bool
    totals: Array  # per arc, or else per vertex
    first_wanted: Array  # as in `Wanted`


class Table(NamedTuple):
    """A hub's row, start:end, as bits counted from its `lowest` vertex."""

    start: Any
    end: Any
    lowest: Any
    bits: Array
    rank: Array  # in the row, of each word's lowest bit
    found: Array  # triangles, by rank


def count_by_triangles(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each arc's triangles to `counts`."""
    return _jobs(gpu, graph, Credit(True, counts, wanted.first))


def count_at_vertices(gpu: Gpu, graph: Orientation, totals: Array) -> list[Job]:
    """Jobs that add each vertex's triangles to `totals`."""
    return _jobs(gpu, graph, Credit(False, totals, graph.arcs.indptr))


def _jobs(gpu: Gpu, graph: Orientation, credit: Credit) -> list[Job]:
    def merge(first: int, end: int) -> None:
        blocks = -(-(end - first) // THREADS)
        gpu.launch(_merge_rows, blocks, THREADS, graph.arcs, graph.hubs, first, end, credit)

    jobs = [Job(range(graph.m), HUB_DEGREE, merge)]
    if graph.hubs:
        arrivals, pieces = graph.arrivals(graph.n)

        def look_up(first: int, end: int) -> None:
            gpu.launch(_look_up_rows, end - first, HUB_THREADS, graph.arcs, arrivals, first, credit)

        jobs.append(Job(range(pieces), PIECE_ARRIVALS * graph.longest_row, look_up, False))
    return jobs


@device_function
def _wants_row(credit: Credit, arcs: Arcs, vertex: Any) -> bool:
    return credit.first_wanted[vertex] < arcs.indptr[u32(vertex + 1)]


@device_function
def _credit(credit: Credit, arc: Any, vertex: Any, count: Any) -> None:
    if count:
        cuda.atomic.add(credit.totals, arc if credit.is_by_arc else vertex, count)


@kernel()
def _merge_rows(arcs: Arcs, hubs: int, first: int, end: int, credit: Credit) -> None:
    """Triangles are first tallied on their tail's arcs, which are in or just before the block's."""
    found, of_tail = cuda.shared.array(TILE, np.uint32), cuda.shared.array(TILE, np.uint32)
    slots = u32(cuda.threadIdx.x), u32(cuda.threadIdx.x + THREADS)
    found[slots[0]] = of_tail[slots[0]] = 0
    if cuda.threadIdx.x < HUB_DEGREE:
        found[slots[1]] = of_tail[slots[1]] = 0
    cuda.syncthreads()
    base = u32(max(first + cuda.blockIdx.x * THREADS - HUB_DEGREE, 0))
    arc = u32(first + cuda.grid(1))
    if arc < end and arcs.head[arc] >= hubs:
        u, v = arcs.tail[arc], arcs.head[arc]
        start, theirs, their_end = arcs.indptr[u], arcs.indptr[v], arcs.indptr[u32(v + 1)]
        mine, count = start, u32(0)
        if not credit.is_by_arc or arc >= credit.first_wanted[u] or _wants_row(credit, arcs, v):
            while (mine < arc) & (theirs < their_end):
                one, other = arcs.head[mine], arcs.head[theirs]
                if one == other:
                    count = u32(count + 1)
                    cuda.atomic.add(found, u32(mine - base), 1)
                    if credit.is_by_arc:
                        cuda.atomic.add(credit.totals, theirs, 1)
                mine, theirs = u32(mine + u32(one <= other)), u32(theirs + u32(other <= one))
        if count:
            cuda.atomic.add(found, u32(arc - base), count)
            if not credit.is_by_arc:
                cuda.atomic.add(of_tail, u32(start - base), count)
    cuda.syncthreads()
    _hand_in(arcs, credit, u32(base + slots[0]), found[slots[0]], of_tail[slots[0]])
    if cuda.threadIdx.x < HUB_DEGREE:
        _hand_in(arcs, credit, u32(base + slots[1]), found[slots[1]], of_tail[slots[1]])


@device_function
def _hand_in(arcs: Arcs, credit: Credit, arc: Any, of_arc: Any, of_tail: Any) -> None:
    if of_arc:
        _credit(credit, arc, arcs.head[arc], of_arc)
    if of_tail:
        cuda.atomic.add(credit.totals, arcs.tail[arc], of_tail)


@kernel(max_registers=32)
def _look_up_rows(arcs: Arcs, arrivals: Arrivals, first: int, credit: Credit) -> None:
    piece = u32(first + cuda.blockIdx.x)
    hub = arrivals.owner[piece]
    if arcs.indptr[hub] == arcs.indptr[u32(hub + 1)]:
        return
    table = _tabulate(arcs, hub)
    wants_hub, of_hub = _wants_row(credit, arcs, hub), u32(0)
    end = arrivals.start[u32(piece + 1)]
    turn = u32(arrivals.start[piece] + cuda.threadIdx.x // WARP * (WARP // TEAM))
    while turn < end:
        mine = u32(turn + lane() // TEAM)
        tail, arc, count = u32(0), u32(0), u32(0)
        if mine < end:
            tail, arc = arrivals.tail[mine], arrivals.arc[mine]
            start, wanted = arcs.indptr[tail], credit.first_wanted[tail]
            if wants_hub | (arc >= wanted):
                credited = wanted if credit.is_by_arc else arc
                count = _look_up(arcs, table, start, arc, credit, credited)
        of_hub, count = u32(of_hub + count), team_ranks(count, TEAM)[1]
        if lane() % TEAM == 0:
            _credit(credit, arc, tail, count)
        turn = u32(turn + HUB_THREADS // TEAM)
    if not credit.is_by_arc:
        of_hub = team_ranks(of_hub, WARP)[1]
        if lane() == 0 and of_hub:
            cuda.atomic.add(credit.totals, hub, of_hub)
    cuda.syncthreads()
    rank = u32(cuda.threadIdx.x)
    while rank < min(u32(table.end - table.start), u32(TALLIES)):
        arc = u32(table.start + rank)
        _credit(credit, arc, arcs.head[arc], table.found[rank])
        rank = u32(rank + HUB_THREADS)


@device_function
def _tabulate(arcs: Arcs, hub: Any) -> Table:
    start, end = arcs.indptr[hub], arcs.indptr[u32(hub + 1)]
    lowest, bits = arcs.head[start], cuda.shared.array(TABLE_WORDS, np.uint32)
    rank, found = cuda.shared.array(TABLE_WORDS, np.uint16), cuda.shared.array(TALLIES, np.uint32)
    word = u32(cuda.threadIdx.x)
    while word <= min(u32(u32(hub - lowest) >> 5), u32(TABLE_WORDS - 1)):
        bits[word], word = 0, u32(word + HUB_THREADS)
    cuda.syncthreads()
    slot = u32(cuda.threadIdx.x)
    while slot < u32(end - start):
        bit = u32(arcs.head[u32(start + slot)] - lowest)
        word = u32(bit >> 5)
        if word < TABLE_WORDS:
            cuda.atomic.or_(bits, word, u32(1 << (bit & 31)))
            if slot == 0 or u32(arcs.head[u32(start + slot - 1)] - lowest) >> 5 != word:
                rank[word] = slot
        if slot < TALLIES:
            found[slot] = 0
        slot = u32(slot + HUB_THREADS)
    cuda.syncthreads()
    return Table(start, end, lowest, bits, rank, found)


@device_function
def _look_up(arcs: Arcs, table: Table, start: Any, end: Any, credit: Credit, credited: Any) -> Any:
    """How many of this lane's share of the arcs start:end close a triangle.

    Those from `credited` on are credited with it.
    """
    at, count = u32(start + lane() % TEAM), u32(0)
    while at < end:
        heads = four_from(arcs.head, at, TEAM, end)
        for k in range(4):
            rank = _rank_in(arcs, table, heads[k])
            if (rank != NOBODY) & (at < end):
                count = u32(count + 1)
                if rank < TALLIES:
                    cuda.atomic.add(table.found, rank, 1)
                else:
                    _credit(credit, u32(table.start + rank), heads[k], u32(1))
                if at >= credited:
                    cuda.atomic.add(credit.totals, at, 1)
            at = u32(at + TEAM)
    return count


@device_function
def _rank_in(arcs: Arcs, table: Table, vertex: Any) -> Any:
    """Where a vertex below the hub is in its row, or NOBODY."""
    bit = u32(vertex - table.lowest)
    if bit < 32 * TABLE_WORDS:
        word = u32(bit >> 5)
        up_to = u32(table.bits[word] << u32(~bit & 31))
        return u32(table.rank[word] + u32(cuda.popc(up_to)) - 1) if up_to >> 31 else u32(NOBODY)
    if vertex > table.lowest:
        arc = u32(first_from(arcs.head, table.start, table.end, vertex))
        if arc < table.end and arcs.head[arc] == vertex:
            return u32(arc - table.start)
    return u32(NOBODY)
