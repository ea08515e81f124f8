"""A block per source, with wide numbers, for searches whose path counts overflow float64.

Only very deep graphs get here, and their rows are short, so each thread takes a whole row.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels import path_counts
from gpugraph.kernels.arrays import Rows, Searchable, Sources, Tally
from gpugraph.kernels.cuda import bc_blocks, bc_queue
from gpugraph.kernels.cuda.bc_queue import (
    UNSEEN,
    Queue,
    begin,
    claim,
    forget,
    must_stop,
    own_queue,
    put,
    read_together,
    reserve,
    take_source,
)
from gpugraph.kernels.path_counts import ZERO_EXPONENT

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

_add_wide = device_function(path_counts.add_wide)


def search(gpu: Gpu, graph: Searchable, sources: Sources, tally: Tally) -> None:
    """Add the sources' dependencies to the tally."""
    rows, taken = (graph.outgoing, graph.incoming), gpu.xp.zeros(1, np.uint32)
    length = bc_queue.row_length(graph.n)
    wanted = min(len(sources.vertex), bc_blocks.at_once(gpu, graph))
    fit = gpu.count_that_fit(length * (bc_queue.BYTES_PER_VERTEX + 4), wanted, "one search")
    blocks, threads = bc_blocks.shape_grid(gpu, fit)
    scratch = bc_queue.allocate(gpu, blocks, graph.n), gpu.xp.empty((blocks, length), np.int32)
    gpu.launch(_search, blocks, threads, *rows, *scratch, sources, tally, taken, gpu.stop_flag)
    gpu.download(taken)  # waits, so that the caller times the batch


@kernel(bc_blocks.REGISTERS)
def _search(
    outgoing: Rows,
    incoming: Rows,
    queues: Queue,
    exponents: Array,
    sources: Sources,
    tally: Tally,
    taken: Array,
    stop: Array,
) -> None:
    tail = cuda.shared.array(1, u32)
    queue, exponent = own_queue(queues), exponents[cuda.blockIdx.x]
    while True:
        job = take_source(taken, tail)
        if job >= len(sources.vertex):
            return
        if cuda.threadIdx.x == 0:
            exponent[0] = 0
        begin(queue, tail, sources.vertex[job], 1.0)

        level, above, low, high = 0, 0, 0, 1
        while low < high:
            if must_stop(stop, level, high - low):
                return
            for slot in range(low + cuda.threadIdx.x, high, cuda.blockDim.x):
                vertex = queue.order[slot]
                if level:
                    count, scale = _pull(incoming, queue, exponent, vertex, above, low)
                    queue.value[slot], exponent[slot] = count, scale
                for edge in range(outgoing.start[vertex], outgoing.start[vertex + 1]):
                    head = outgoing.neighbour[edge]
                    if queue.position[head] == UNSEEN and claim(queue, head) == UNSEEN:
                        put(queue, reserve(tail, u32(1)), head)
            level, above, low, high = level + 1, low, high, int(read_together(tail))
            if cuda.threadIdx.x == 0:
                queue.level_start[level] = low

        reached = below = high
        while level > 0:
            cuda.syncthreads()
            level -= 1
            low = int(queue.level_start[level])
            if must_stop(stop, level, high - low):
                return
            for slot in range(low + cuda.threadIdx.x, high, cuda.blockDim.x):
                vertex, count, scale = queue.order[slot], queue.value[slot], exponent[slot]
                owed, owed_scale = _pull(outgoing, queue, exponent, vertex, high, below)
                credit = math.ldexp(count * owed, scale + owed_scale)
                credit = credit + tally.endpoints if slot else credit * tally.endpoints
                cuda.atomic.add(tally.scores, vertex, sources.weight[job] * credit)
                own = tally.targets[vertex] / count
                queue.value[slot], exponent[slot] = _add_wide(owed, owed_scale, own, -scale)
            high, below = low, high
        cuda.syncthreads()
        forget(queue, u32(reached))


@device_function
def _pull(rows: Rows, queue: Queue, exponent: Array, vertex: Any, low: int, high: int) -> Any:
    total, scale = 0.0, ZERO_EXPONENT
    for edge in range(rows.start[vertex], rows.start[vertex + 1]):
        place = queue.position[rows.neighbour[edge]]
        if low <= place < high:
            total, scale = _add_wide(total, scale, queue.value[place], exponent[place])
    return total, scale
