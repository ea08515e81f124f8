"""The queue of a search that one block runs.

Vertices enter `order` level by level, and `position` is its inverse. A level is therefore a range
of positions: one load tells a neighbour's level and where its count lies, and the counts of the
levels in use stay together in cache.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function
from gpugraph.device import Array
from gpugraph.kernels.arrays import Tally
from gpugraph.kernels.cuda.warp import block_any

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

UNSEEN = u32(0xFFFFFFFF)
CLAIMED = u32(0xFFFFFFFE)
BYTES_PER_VERTEX = 20
POLL_LEVELS = 64  # narrow levels between looks at the stop flag, each of which costs a load
POLL_WIDTH = 8192  # a level this wide always looks


class Queue(NamedTuple):
    position: Array
    order: Array
    level_start: Array
    value: Array  # by position: the path count, which the way back replaces by the coefficient


def allocate(gpu: Gpu, blocks: int, n: int) -> Queue:
    """A queue for each block, as the rows of 2-D arrays."""
    dtypes = np.uint32, np.uint32, np.uint32, np.float64
    return Queue(*(gpu.xp.empty((blocks, row_length(n)), dtype) for dtype in dtypes))


def row_length(n: int) -> int:
    return (n + 2 + 31) // 32 * 32  # whole cache lines


@device_function
def own_queue(queues: Queue) -> Queue:
    block = u32(cuda.blockIdx.x)
    queue = Queue(
        queues.position[block], queues.order[block], queues.level_start[block], queues.value[block]
    )
    forget(queue, u32(len(queue.position)))
    return queue


@device_function
def forget(queue: Queue, reached: Any) -> None:
    """Make every vertex unseen. Writing them all in order beats scattering over many."""
    slot, everything = u32(cuda.threadIdx.x), reached > len(queue.position) // 16
    end = u32(len(queue.position)) if everything else reached
    while slot < end:
        queue.position[slot if everything else queue.order[slot]] = UNSEEN
        slot = u32(slot + cuda.blockDim.x)


@device_function
def take_source(taken: Array, shared: Array) -> Any:
    """The next number from the counter that all blocks share."""
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        shared[0] = cuda.atomic.add(taken, 0, 1)
    return read_together(shared)


@device_function
def read_together(shared: Array) -> Any:
    """shared[0], once every thread has finished changing it and before any starts again."""
    cuda.syncthreads()
    value = u32(shared[0])
    cuda.syncthreads()
    return value


@device_function
def begin(queue: Queue, tail: Array, source: Any, count: float) -> None:
    if cuda.threadIdx.x == 0:
        queue.position[source], queue.order[0], queue.value[0] = 0, source, count
        queue.level_start[0], tail[0] = 0, 1
    cuda.syncthreads()


@device_function
def claim(queue: Queue, vertex: Any) -> Any:
    """Returns UNSEEN to exactly one of the threads that find `vertex` unseen."""
    return u32(cuda.atomic.cas(queue.position, vertex, UNSEEN, CLAIMED))


@device_function
def reserve(tail: Array, count: Any) -> Any:
    return u32(cuda.atomic.add(tail, 0, count))


@device_function
def put(queue: Queue, slot: Any, vertex: Any) -> None:
    queue.order[slot], queue.position[vertex] = vertex, slot


@device_function
def must_stop(stop: Array, level: Any, width: Any) -> bool:
    if level % POLL_LEVELS != 0 and width < POLL_WIDTH:
        return False
    return block_any(cuda.threadIdx.x == 0 and cuda.atomic.max(stop, 0, 0) != 0)


@device_function
def queue_unseen(queue: Queue, tail: Array, vertex: Array, place: Array, count: int) -> None:
    """Queue those of this thread's `count` vertices that it is the first to find."""
    won = u32(0)
    for k in range(count):
        if place[k] == UNSEEN:
            place[k] = claim(queue, vertex[k])
    for k in range(count):
        won = u32(won + (place[k] == UNSEEN))
    if won:
        slot = reserve(tail, won)
        for k in range(count):
            if place[k] == UNSEEN:
                put(queue, slot, vertex[k])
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
    credit = count * owed + tally.endpoints if slot else count * owed * tally.endpoints
    if credit:
        cuda.atomic.add(tally.scores, vertex, weight * credit)
