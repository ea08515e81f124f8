"""The separate steps of a streamed sweep. Chunks are reduced as `shards` and `virtual_warps` do."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, block_sum
from gpugraph.kernels.primitives.types import Chunk, Csr, Integer
from gpugraph.kernels.programs import streamed
from gpugraph.kernels.programs.cuda import shards, virtual_warps
from gpugraph.kernels.programs.cuda.shards import Refresh, ShardLayout
from gpugraph.kernels.programs.cuda.steps import Steps
from gpugraph.kernels.programs.cuda.virtual_warps import TeamLayout
from gpugraph.kernels.programs.types import (
    ConcatenatedWindows,
    Fields,
    FlatData,
    HotVertices,
    LongRows,
    RankState,
    Shards,
    Sums,
    Windows,
)
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 256  # when updating
BLOCKS_PER_MULTIPROCESSOR = 8  # when updating; each block adds to the sums atomically

_record_total = device_function(streamed.record_total)
_update_master = device_function(streamed.update_master)


def reduce_by_teams(
    gpu: Gpu,
    steps: Steps,
    chunk: Chunk,
    long_rows: LongRows,
    team_size: int,
    hot: HotVertices | None,
    block_size: int | None,
    data: FlatData,
    state: RankState,
) -> None:
    rows = Csr(chunk.indptr, chunk.indices)
    hot_rows, n_shared, sent = hot or (chunk.indices[:0], 0, state.sent)
    layout = virtual_warps.team_layout(gpu, steps, rows, long_rows, team_size, n_shared, sent)
    threads = block_size or (virtual_warps.HOT_THREADS if hot else virtual_warps.THREADS)
    blocks = -(-max(len(chunk.indptr), len(long_rows.start) * WARP) // threads)
    signals = gpu.xp.zeros(SIGNALS, np.uint32)
    if hot:
        reducing = steps.kernel(_with_hot_vertices)
        arguments = layout, hot_rows, data, state, signals
        shared_bytes = n_shared * steps.sent_bytes
        gpu.launch_cooperative(reducing, blocks, threads, *arguments, shared_bytes=shared_bytes)
    else:
        arguments = layout, u32(chunk.first_row), data, state, signals
        gpu.launch_cooperative(steps.kernel(_by_teams), blocks, threads, *arguments)


def reduce_by_shards(
    gpu: Gpu,
    steps: Steps,
    chunk_shards: Shards,
    windows: Windows | ConcatenatedWindows,
    block_size: int | None,
    data: FlatData,
    state: RankState,
) -> None:
    n_shards, m = len(chunk_shards.start) - 1, len(chunk_shards.target)
    sent = tuple(gpu.xp.empty(m, dtype) for dtype in steps.binding.sent_types)
    # `stale_for` is not read here, so any array of its type serves.
    layout = ShardLayout(chunk_shards, windows, sent, stale_for=state.new_totals)
    make_kernel = _by_g_shards if isinstance(windows, Windows) else _by_concatenated_windows
    signals = gpu.xp.zeros(SIGNALS, np.uint32)
    gpu.launch_cooperative(
        steps.kernel(make_kernel),
        n_shards,
        block_size or shards.THREADS,
        layout,
        data,
        state,
        signals,
        shared_bytes=steps.shard_bytes(chunk_shards.size),
    )


def update_masters(
    gpu: Gpu, steps: Steps, data: FlatData, state: RankState, is_initial: bool
) -> Array:
    new_sums = gpu.xp.zeros(steps.sum_count)
    blocks = min(len(data[0]) // THREADS + 1, gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR)
    arguments = data, state, u32(state.first_master), is_initial, new_sums
    gpu.launch(steps.kernel(_update_masters), blocks, THREADS, *arguments)
    return new_sums


def is_finished(gpu: Gpu, steps: Steps, data: FlatData, sums: Sums) -> bool:
    if steps.is_finished_on_host:
        with np.errstate(all="ignore"):
            return bool(steps.is_finished_on_host(data, sums))
    answer = gpu.xp.empty(1, bool)
    gpu.launch(steps.kernel(_is_finished), 1, WARP, data, sums, answer)
    return bool(gpu.download(answer)[0])


def _by_teams(steps: Steps) -> Kernel[TeamLayout, Integer, FlatData, RankState, Array]:
    @kernel(virtual_warps.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_teams(
        given: TeamLayout, first_vertex: Integer, data: FlatData, state: RankState, signals: Array
    ) -> None:
        layout = virtual_warps.without_hot_vertices(given)
        grid = Grid(signals, signals, cuda.shared.array(1, u32))
        context = steps, state, first_vertex
        virtual_warps.reduce_every_row(steps, grid, layout, data, state.sums, _add_to_row, context)

    return by_teams


def _with_hot_vertices(steps: Steps) -> Kernel[TeamLayout, Array, FlatData, RankState, Array]:
    @kernel(virtual_warps.HOT_REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def with_hot_vertices(
        layout: TeamLayout, hot_rows: Array, data: FlatData, state: RankState, signals: Array
    ) -> None:
        grid = Grid(signals, signals, cuda.shared.array(1, u32))
        for place in each(len(hot_rows)):
            steps.store_sent(layout.sent, place, steps.load_sent(state.sent, hot_rows[place]))
        barrier(grid)
        context = steps, state, u32(0)
        virtual_warps.reduce_every_row(steps, grid, layout, data, state.sums, _add_to_row, context)

    return with_hot_vertices


@device_function
def _add_to_row(context: tuple[Steps, RankState, Integer], row: Integer, total: Fields) -> None:
    steps, state, first_vertex = context
    _add_to_total(steps, state, u32(first_vertex + row), total)


def _by_g_shards(steps: Steps) -> Kernel[ShardLayout, FlatData, RankState, Array]:
    @kernel(shards.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_g_shards(layout: ShardLayout, data: FlatData, state: RankState, signals: Array) -> None:
        _by_shards(steps, shards.refresh_windows, layout, data, state, signals)

    return by_g_shards


def _by_concatenated_windows(steps: Steps) -> Kernel[ShardLayout, FlatData, RankState, Array]:
    @kernel(shards.REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def by_concatenated_windows(
        layout: ShardLayout, data: FlatData, state: RankState, signals: Array
    ) -> None:
        _by_shards(steps, shards.refresh_concatenated, layout, data, state, signals)

    return by_concatenated_windows


@device_function
def _by_shards(
    steps: Steps,
    refresh: Refresh,
    layout: ShardLayout,
    data: FlatData,
    state: RankState,
    signals: Array,
) -> None:
    size = layout.shards.size
    n_shards = len(layout.shards.start) - 1
    n = len(state.sent[0])
    totals, sent, is_new, atomic_words = steps.shard_arrays(size)

    # Every shard refreshes its windows first, since the copies did not travel with the chunk.
    for shard in range(cuda.blockIdx.x, n_shards, cuda.gridDim.x):
        for slot in range(cuda.threadIdx.x, min(size, n - shard * size), cuda.blockDim.x):
            steps.store_sent(sent, u32(slot), steps.load_sent(state.sent, u32(shard * size + slot)))
            is_new[u32(slot)] = True
        cuda.syncthreads()
        refresh(steps, layout, sent, is_new, u32(0), u32(shard))
        cuda.syncthreads()
    barrier(Grid(signals, signals, cuda.shared.array(1, u32)))

    sums = state.sums
    for shard in range(cuda.blockIdx.x, n_shards, cuda.gridDim.x):
        shards.clear_totals(steps, totals, atomic_words, size)
        shards.reduce_shard(steps, layout, data, sums, u32(0), u32(shard), totals, atomic_words)
        cuda.syncthreads()
        for slot in range(cuda.threadIdx.x, min(size, n - shard * size), cuda.blockDim.x):
            vertex = u32(shard * size + slot)
            _add_to_total(steps, state, vertex, steps.load_total(totals, u32(slot)))


@device_function
def _add_to_total(steps: Steps, state: RankState, vertex: Integer, chunk_total: Fields) -> None:
    if chunk_total != steps.identity:
        old_total = steps.load_total(state.totals, vertex)
        _record_total(steps, state, vertex, old_total, steps.combine(old_total, chunk_total))


def _update_masters(steps: Steps) -> Kernel[FlatData, RankState, Integer, bool, Array]:
    @kernel(cache=steps.binding.program.built_in)
    @steps.named
    def update_masters(
        data: FlatData, state: RankState, first_master: Integer, is_initial: bool, new_sums: Array
    ) -> None:
        partial_sums = steps.zero_sums
        master = u32(cuda.grid(1))
        while master < len(data[0]):
            vertex = u32(first_master + master)
            partial_sums = _update_master(
                steps, data, state, partial_sums, master, vertex, is_initial
            )
            master = u32(master + cuda.gridsize(1))
        scratch = cuda.shared.array(WARP, np.float64)
        for slot in range(steps.sum_count):
            block_total = block_sum(partial_sums[slot], scratch)
            if cuda.threadIdx.x == 0 and block_total != 0:
                cuda.atomic.add(new_sums, slot, block_total)

    return update_masters


def _is_finished(steps: Steps) -> Kernel[FlatData, Sums, Array]:
    @kernel(cache=steps.binding.program.built_in)
    @steps.named
    def is_finished(data: FlatData, sums: Sums, answer: Array) -> None:
        if cuda.threadIdx.x == 0:
            answer[0] = steps.is_finished(data, sums)

    return is_finished
