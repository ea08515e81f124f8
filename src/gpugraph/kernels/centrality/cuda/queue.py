"""The queue of a search that one block runs.

Vertices enter `order` level by level, and `position` is its inverse. A level is therefore a range
of positions: one load tells a neighbour's level and where its count lies, and the counts of the
levels in use stay together in cache.

With lengths, distances are found first, and a vertex's level is the most edges on any of its
shortest paths. Until it is queued, its position counts the predecessors that it waits for.

Arrays that a search does not need are None, and the compiler drops the code for them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.centrality.cuda.counters import COUNTERS, TAIL, read_together, reserve, write
from gpugraph.kernels.centrality.cuda.hash_table import (
    SPARE,
    UNSEEN,
    cell_of,
    has_filled,
    vertex_in,
)
from gpugraph.kernels.centrality.types import Tally
from gpugraph.kernels.primitives.cuda.warp import add_to, block_any
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

CLAIMED = u32(0xFFFFFFFE)  # with lengths: it waits for one more predecessor
UNREACHED = u64(2**64 - 2)  # a distance that reads as NaN, and is not pending
ALL_MARKS = u32(0xFFFFFFFF)
POLL_LEVELS = 64  # narrow levels between looks at the stop flag, each of which costs a load
POLL_WIDTH = 8192  # a level this wide always looks


class Queue(NamedTuple):
    position: Array  # by cell
    order: Array  # cells
    level_start: Array
    value: Array  # by position: the path count, which the way back replaces by the coefficient
    keys: Array  # by cell; see `bc_table`
    distance: Array  # by cell: a float64's bits, then one that says it has yet to be passed on
    marks: Array  # by cell: bit e % 32 is set if its entry e lies on a shortest path, either way
    pending: Array  # two lists of cells, in the memory of `value`


def row_length(cells: int) -> int:
    """Whole cache lines, with room for the last level's end."""
    return -(-cells // SPARE) * SPARE + SPARE


def bytes_per_cell(has_table: bool, has_lengths: bool) -> int:
    return 20 + 4 * has_table + 12 * has_lengths


def allocate(gpu: Gpu, blocks: int, cells: int, has_table: bool, has_lengths: bool) -> Queue:
    """A queue for each block, as rows, which lie end to end if the array may be None.

    A table's size is a power of two, and at least SPARE.
    """
    xp, shape = gpu.xp, (blocks, row_length(cells))
    position, order, level_start = xp.empty((3, *shape), np.uint32)
    value = xp.empty(shape)
    keys = xp.empty(value.size, np.uint32) if has_table else None
    distance = xp.empty(value.size, np.uint64) if has_lengths else None
    marks = xp.empty(value.size, np.uint32) if has_lengths else None
    pending = value.reshape(-1).view(np.uint32) if has_lengths else None
    return Queue(position, order, level_start, value, keys, distance, marks, pending)


@device_function
def own_queue(queues: Queue) -> Queue:
    block, length = u32(cuda.blockIdx.x), queues.position.shape[1]
    queue = Queue(
        queues.position[block],
        queues.order[block],
        queues.level_start[block],
        queues.value[block],
        _own_part(queues.keys, length)[0],
        _own_part(queues.distance, length)[0],
        _own_part(queues.marks, length)[0],
        _own_part(queues.pending, 2 * length)[0],
    )
    _clear(queue, True, u32(length))
    return queue


@device_function
def _own_part(parts: Array, length: int) -> tuple[Array]:
    """Numba gives both branches one type, and returns a slice only inside a tuple."""
    if parts is None:
        return (parts,)
    return (parts[cuda.blockIdx.x * length : (cuda.blockIdx.x + 1) * length],)


@device_function
def forget(queue: Queue) -> None:
    """Make every vertex unseen."""
    reached = read_together(TAIL)
    everything = is_crowded(queue, reached)
    _clear(queue, everything, u32(len(queue.position)) if everything else reached)


@device_function
def is_crowded(queue: Queue, reached: Any) -> bool:
    """Whether going through all cells in order beats scattering over those that were reached."""
    return queue.keys is None and reached > len(queue.position) // 16


@device_function
def _clear(queue: Queue, everything: bool, end: Any) -> None:
    slot = u32(cuda.threadIdx.x)
    while slot < end:
        cell = slot if everything else queue.order[slot]
        queue.position[cell] = UNSEEN
        _store(queue.keys, cell, UNSEEN)
        _store(queue.distance, cell, UNREACHED)
        slot = u32(slot + cuda.blockDim.x)


@device_function
def _store(array: Array, at: Any, value: Any) -> None:
    if array is not None:
        array[at] = value


@device_function
def take_source(taken: Array) -> Any:
    """The next number from the counter that all blocks share."""
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        write(TAIL, cuda.atomic.add(taken, 0, 1))
    return read_together(TAIL)


@device_function
def is_full(queue: Queue) -> bool:
    """The whole block must call it."""
    if queue.keys is None:
        return False
    cuda.syncthreads()
    return block_any(has_filled(queue.keys))


@device_function
def begin(queue: Queue, source: Any) -> None:
    """List the source, and nothing else."""
    if cuda.threadIdx.x == 0:
        for counter in range(COUNTERS):
            write(counter, counter == TAIL)
        _store(queue.keys, len(queue.position) - SPARE, UNSEEN)
        queue.order[0] = cell_of(queue.keys, source, True)
    cuda.syncthreads()


@device_function
def vertex_at(queue: Queue, slot: Any, end: Any) -> Any:
    """UNSEEN at and past `end`."""
    return vertex_in(queue.keys, queue.order[slot] if slot < end else UNSEEN)


@device_function
def distance_in(distance: Array, cell: Any) -> float:
    """NaN if the cell is UNSEEN or was not reached."""
    if distance is None:
        return 0.0
    return as_distance(UNREACHED if cell == UNSEEN else distance[cell])


@device_function
def marks_in(marks: Array, cell: Any) -> Any:
    if marks is None:
        return ALL_MARKS
    return marks[cell]


@device_function
def mark_of(edge: Any) -> Any:
    return u32(u32(1) << u32(edge & 31))


@device_function
def as_distance(word: Any) -> float:
    return u64(word >> u64(1)).view(np.float64)


@device_function
def must_stop(stop: Array, level: Any, width: Any) -> bool:
    if level % POLL_LEVELS != 0 and width < POLL_WIDTH:
        return False
    return block_any(cuda.threadIdx.x == 0 and cuda.atomic.max(stop, 0, 0) != 0)


@device_function
def queue_unseen(queue: Queue, cell: Array, place: Array, count: int) -> None:
    """Of this thread's `count` cells, claim those whose place is UNSEEN, and queue those it wins.

    By hops the first to come wins, and with lengths the last.
    """
    won = u32(0)
    for k in range(count):
        if place[k] != UNSEEN:
            place[k] = 0
        elif queue.distance is None:
            place[k] = u32(cuda.atomic.cas(queue.position, cell[k], UNSEEN, CLAIMED))
        else:
            place[k] = u32(cuda.atomic.add(queue.position, cell[k], u32(1)))
    winning = UNSEEN if queue.distance is None else CLAIMED
    for k in range(count):
        won = u32(won + (place[k] == winning))
    if won:
        slot = reserve(TAIL, won)
        for k in range(count):
            if place[k] == winning:
                queue.order[slot], queue.position[cell[k]] = cell[k], slot
                slot = u32(slot + 1)


@device_function
def settle(
    queue: Queue,
    tally: Tally,
    weight: float,
    slot: Any,
    vertex: Any,
    count: float,
    targets: Any,
    owed: float,
) -> None:
    """Credit a vertex, given the sum of its successors' coefficients, and store its own."""
    queue.value[slot] = targets / count + owed
    credit_vertex(tally, weight, slot, vertex, count * owed)


@device_function
def credit_vertex(tally: Tally, weight: float, slot: Any, vertex: Any, dependency: float) -> None:
    credit = dependency + tally.endpoints if slot else dependency * tally.endpoints
    add_to(tally.scores, vertex, weight * credit)
