"""A vertex program's sweep in separate steps, so that edges can stream and ranks can talk.

Each chunk's messages are reduced into `Inbox.totals`. Other ranks' totals are folded in, and then
the masters update.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.bitset import set_bit
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, block_sum, lane
from gpugraph.kernels.primitives.types import Chunk, Csr
from gpugraph.kernels.programs.cuda import shards, virtual_warps
from gpugraph.kernels.programs.cuda.steps import SIZE_STEP, Steps
from gpugraph.kernels.programs.types import Concatenated, Inbox, LongRows, Shards, Windows
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256
BLOCKS_PER_MULTIPROCESSOR = 8  # when updating; each block adds to the sums atomically


def reduce_by_teams(
    gpu: Gpu,
    steps: Steps,
    long_rows: LongRows,
    team: int,
    threads: int | None,
    chunk: Chunk,
    data: Any,
    inbox: Inbox,
) -> None:
    """Reduce the messages along a chunk of incoming rows, with virtual warps."""
    pieces, threads = len(long_rows.start), threads or virtual_warps.THREADS
    totals = tuple(gpu.xp.empty(pieces, dtype) for dtype in steps.binding.total_types)
    rows = Csr(chunk.indptr, chunk.indices)
    layout = virtual_warps.Layout(rows, long_rows, u32(team), u32(0), inbox.sent, totals)
    blocks = -(-max(len(chunk.indptr), pieces * WARP) // threads)
    arguments = layout, u32(chunk.first_row), data, inbox, gpu.xp.zeros(SIGNALS, np.uint32)
    gpu.launch_cooperative(steps.kernel(_by_teams), blocks, threads, *arguments)


def reduce_by_shards(
    gpu: Gpu,
    steps: Steps,
    sharded: Shards,
    windows: Windows | Concatenated,
    threads: int | None,
    data: Any,
    inbox: Inbox,
) -> None:
    """Likewise for a chunk that has been laid out in shards."""
    copies = tuple(gpu.xp.empty(len(sharded.target), t) for t in steps.binding.sent_types)
    layout = shards.Layout(sharded, windows, copies, inbox.changed)
    slots = (sharded.size + SIZE_STEP - 1) & -SIZE_STEP
    shape = len(sharded.start) - 1, threads or shards.THREADS
    make_kernel = _by_g_shards if isinstance(windows, Windows) else _by_concatenated_windows
    signals = gpu.xp.zeros(SIGNALS, np.uint32)
    gpu.launch_cooperative(
        steps.kernel(make_kernel),
        *shape,
        layout,
        data,
        inbox,
        signals,
        shared_bytes=slots * steps.shared_bytes,
    )


def fold(gpu: Gpu, steps: Steps, totals: Any, vertices: Array, values: Any) -> None:
    gpu.launch_1d(steps.kernel(_fold), len(vertices), totals, vertices, values)


def update(gpu: Gpu, steps: Steps, data: Any, inbox: Inbox, first: int, is_start: bool) -> Array:
    """Update the masters, which start at `first`, and return their sums on the host.

    At the start, they only show their values.
    """
    sums, most = gpu.xp.zeros(steps.sum_count), gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR
    blocks = min(len(data[0]) // THREADS + 1, most)
    gpu.launch(steps.kernel(_update), blocks, THREADS, data, inbox, u32(first), is_start, sums)
    return gpu.download(sums)


def is_finished(gpu: Gpu, steps: Steps, data: Any, sums: Array) -> bool:
    verdict = gpu.xp.empty(1, bool)
    gpu.launch(steps.kernel(_judge), 1, WARP, data, sums, verdict)
    return bool(gpu.download(verdict)[0])


def _by_teams(steps: Steps) -> Any:
    @kernel(virtual_warps.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_teams(given: Any, first: Any, data: Any, inbox: Inbox, signals: Array) -> None:
        rows, long_rows, team, _, sent, totals = given  # a constant 0 compiles the hot path away
        layout = virtual_warps.Layout(rows, long_rows, team, u32(0), sent, totals)
        grid, n = Grid(signals, signals, cuda.shared.array(1, u32)), u32(len(rows.indptr) - 1)
        sums, unread = steps.load_sums(inbox.sums, 0), (u32(0), sent)
        virtual_warps.reduce_long_rows(steps, grid, layout, data, sums, unread)
        tile = u32(cuda.grid(1) - lane())
        while tile < n:
            row = u32(tile + lane())
            total = virtual_warps.gather(steps, layout, data, sums, unread, min(row, u32(n - 1)))
            if row < n:
                _deliver(steps, inbox, u32(first + row), total)
            tile = u32(tile + cuda.gridsize(1))

    return by_teams


def _by_g_shards(steps: Steps) -> Any:
    @kernel(shards.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_g_shards(layout: Any, data: Any, inbox: Inbox, signals: Array) -> None:
        _through_shards(steps, shards.refresh_windows, layout, data, inbox, signals)

    return by_g_shards


def _by_concatenated_windows(steps: Steps) -> Any:
    @kernel(shards.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_concatenated_windows(layout: Any, data: Any, inbox: Inbox, signals: Array) -> None:
        _through_shards(steps, shards.refresh_list, layout, data, inbox, signals)

    return by_concatenated_windows


@device_function
def _through_shards(
    steps: Steps, refresh: Any, layout: Any, data: Any, inbox: Inbox, signals: Array
) -> None:
    """Every shard refreshes its windows, since the copies did not travel with the chunk."""
    size, count, n = layout.shards.size, len(layout.shards.start) - 1, len(inbox.sent[0])
    totals, shown, is_new, aids = steps.shared_arrays((size + SIZE_STEP - 1) & -SIZE_STEP)
    for shard in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        for at in range(cuda.threadIdx.x, min(size, n - shard * size), cuda.blockDim.x):
            steps.store_sent(shown, u32(at), steps.load_sent(inbox.sent, u32(shard * size + at)))
            is_new[u32(at)] = True
        cuda.syncthreads()
        refresh(steps, layout, (shown, is_new), u32(0), u32(shard))
        cuda.syncthreads()
    barrier(Grid(signals, signals, cuda.shared.array(1, u32)))
    sums = steps.load_sums(inbox.sums, 0)
    for shard in range(cuda.blockIdx.x, count, cuda.gridDim.x):
        for at in range(cuda.threadIdx.x, size, cuda.blockDim.x):
            steps.store_total(totals, u32(at), steps.identity)
            if steps.needs_locks:
                aids[0][u32(at)] = 0
        cuda.syncthreads()
        shards.stream(steps, layout, data, sums, u32(0), u32(shard), totals, aids)
        cuda.syncthreads()
        for at in range(cuda.threadIdx.x, min(size, n - shard * size), cuda.blockDim.x):
            _deliver(steps, inbox, u32(shard * size + at), steps.load_total(totals, u32(at)))


@device_function
def _deliver(steps: Steps, inbox: Inbox, vertex: Any, total: Any) -> None:
    if total != steps.identity:
        before = steps.load_total(inbox.totals, vertex)
        total = steps.combine(before, total)
        if total != before:
            steps.store_total(inbox.totals, vertex, total)
            if not inbox.first_master <= vertex < inbox.end_of_masters:
                set_bit(inbox.changed, vertex)


def _fold(steps: Steps) -> Any:
    @kernel(cache=steps.binding.program.built_in)
    @steps.named
    def fold(totals: Any, vertices: Array, values: Any) -> None:
        at = u32(cuda.grid(1))
        if at < len(vertices):
            own, theirs = steps.load_total(totals, vertices[at]), steps.load_total(values, at)
            steps.store_total(totals, vertices[at], steps.combine(own, theirs))

    return fold


def _update(steps: Steps) -> Any:
    @kernel(cache=steps.binding.program.built_in)
    @steps.named
    def update(data: Any, inbox: Inbox, first: Any, is_start: bool, new_sums: Array) -> None:
        sums, tally, master = steps.load_sums(inbox.sums, 0), steps.no_sums, u32(cuda.grid(1))
        while master < len(data[0]):
            vertex, old = u32(first + master), steps.load_vertex(data, master)
            changed, own = True, old
            if not is_start:
                total = steps.load_total(inbox.totals, vertex)
                steps.store_total(inbox.totals, vertex, steps.identity)
                changed, own = steps.advance(data, sums, master, old, total)
            if changed:
                steps.store_sent(inbox.sent, vertex, steps.send(data, own))
                set_bit(inbox.changed, vertex)
            tally = steps.count(data, tally, changed, old, own)
            master = u32(master + cuda.gridsize(1))
        scratch = cuda.shared.array(WARP, np.float64)
        for slot in range(steps.sum_count):
            added = block_sum(tally[slot], scratch)
            if cuda.threadIdx.x == 0 and added != 0:
                cuda.atomic.add(new_sums, slot, added)

    return update


def _judge(steps: Steps) -> Any:
    @kernel(cache=steps.binding.program.built_in)
    @steps.named
    def judge(data: Any, sums: Array, verdict: Array) -> None:
        if cuda.threadIdx.x == 0:
            verdict[0] = steps.is_finished(data, steps.load_sums(sums, 0))

    return judge
