"""Each sweep's list of woken vertices, in bins by batch and by the size of team that a row needs.

It is a counting sort. Each block takes one range of vertices, which keeps their locality.
"""

from typing import Any, NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda import high_degree as giants
from gpugraph.kernels.communities.cuda import shared_hash as tallies
from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.gains import BATCHES, MAX_DOUBLINGS, Turn
from gpugraph.kernels.communities.types import Level, Moves, Proposals
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, team_ranks
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

# Kinds below BLOCK are teams of 1 << kind lanes.
WHOLE_WARP, BLOCK, GIANT, KINDS = 5, 6, 7, 8
BINS = (BATCHES << MAX_DOUBLINGS) * KINDS
BOUNDS = BINS + 1
ENTRIES_PER_LANE = 4  # more would waste fewer lanes on deciding, but lengthen the wait for loads


class Agenda(NamedTuple):
    """In shared memory."""

    start: Array  # of each bin in the list, and one more
    place: Array  # where this block's next vertex goes in each bin


@device_function
def new_agenda() -> Agenda:
    return Agenda(cuda.shared.array(BOUNDS, u32), cuda.shared.array(BINS, u32))


@device_function
def count(level: Level, moves: Moves, turn: Turn, agenda: Agenda, sizes: Array) -> None:
    """Reserve room for this block's vertices in the grid's `sizes`."""
    for number in range(cuda.threadIdx.x, BINS, tallies.THREADS):
        agenda.place[number] = 0
    cuda.syncthreads()
    vertex, end = _range(moves)
    while vertex < end:
        if moves.woken[vertex]:
            number, copies = _bin_of(level, turn, vertex)
            cuda.atomic.add(agenda.place, number, copies)
        vertex = u32(vertex + tallies.THREADS)
    cuda.syncthreads()
    for number in range(cuda.threadIdx.x, BINS, tallies.THREADS):
        if agenda.place[number]:
            agenda.place[number] = cuda.atomic.add(sizes, number, agenda.place[number])


@device_function
def fill(
    level: Level, moves: Moves, turn: Turn, agenda: Agenda, sizes: Array, listed: Proposals
) -> None:
    """Once every block has counted."""
    if cuda.threadIdx.x < WARP:
        first, mine = u32(lane() * (BINS // WARP)), u32(0)
        for k in range(BINS // WARP):
            mine = u32(mine + sizes[u32(first + k)])
        start, agenda.start[BINS] = team_ranks(mine, WARP)
        for k in range(BINS // WARP):
            agenda.start[u32(first + k)] = start
            start = u32(start + sizes[u32(first + k)])
    cuda.syncthreads()
    vertex, end = _range(moves)
    while vertex < end:
        if moves.woken[vertex]:
            moves.woken[vertex] = 0
            number, copies = _bin_of(level, turn, vertex)
            at = u32(agenda.start[number] + cuda.atomic.add(agenda.place, number, copies))
            listed.vertex[at] = vertex
            if number % KINDS == GIANT:
                for rank in range(copies):
                    listed.vertex[u32(at + rank)], listed.target[u32(at + rank)] = vertex, rank
        vertex = u32(vertex + tallies.THREADS)


@device_function
def span(agenda: Agenda, turn: Turn, first_kind: Any, end_kind: Any) -> tuple[Any, Any]:
    """Where this batch's vertices of those kinds are in the list."""
    first = u32(turn.batch * KINDS)
    return agenda.start[u32(first + first_kind)], agenda.start[u32(first + end_kind)]


@device_function
def _range(moves: Moves) -> tuple[Any, Any]:
    """This thread's first vertex, and the end of its block's."""
    share = u32(u32(len(moves.label)) // u32(cuda.gridDim.x) + 1)
    first = u32(share * u32(cuda.blockIdx.x))
    return u32(first + cuda.threadIdx.x), min(u32(first + share), u32(len(moves.label)))


@device_function
def _bin_of(level: Level, turn: Turn, vertex: Any) -> tuple[Any, Any]:
    """The bin, and how many places the vertex takes there."""
    length = u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex])
    first, kind = u32(rules.batch_of(turn, vertex) * KINDS), u32(0)
    if giants.is_giant(length):
        return u32(first + GIANT), giants.count_pieces(length)
    if length > tallies.MAX_PER_THREAD * WARP:
        return u32(first + BLOCK), u32(1)
    while kind < WHOLE_WARP and length > u32(ENTRIES_PER_LANE << kind):
        kind = u32(kind + 1)
    return u32(first + kind), u32(1)
