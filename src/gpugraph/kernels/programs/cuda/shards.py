"""Sweeps of a vertex program over G-Shards or Concatenated Windows (Khorasani et al., HPDC 2014).

A block reads one shard, whose entries hold their own copies of what their sources sent, and
reduces it in shared memory. If a vertex changed, the block then refreshes the copies of its
vertices in all shards. The two methods differ only in that refresh. `layouts.shards` builds both.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import Grid
from gpugraph.kernels.primitives.cuda.warp import WARP, Four, block_any, four_at, lane
from gpugraph.kernels.primitives.types import Integer
from gpugraph.kernels.programs.cuda.steps import SLOT_MULTIPLE, Steps
from gpugraph.kernels.programs.cuda.sweeps import (
    Control,
    buffer_offsets,
    repeat_sweeps,
    sweep_runner,
)
from gpugraph.kernels.programs.types import (
    INITIAL_SWEEP,
    ConcatenatedWindows,
    FieldArrays,
    Fields,
    FlatData,
    RunSweeps,
    Shards,
    Sums,
    Windows,
)
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import Kernel, cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 768
REGISTERS = 40  # fewer let more blocks wait for memory at once, until they spill
BLOCKS_AT_ONCE = 2  # on a multiprocessor, given the two above


class ShardLayout(NamedTuple):
    """The shards, and the copies that their entries hold."""

    shards: Shards
    windows: Any  # `Windows` or `ConcatenatedWindows`; each has kernels of its own
    sent: FieldArrays  # per entry, in each buffer
    stale_for: Array  # per shard: for how many more sweeps the buffer that is written needs it


# `refresh_windows` or `refresh_concatenated`.
Refresh: TypeAlias = Callable[[Steps, ShardLayout, FieldArrays, Array, Integer, Integer], None]
# A target, and what a thread has reduced for it but not yet added to the shard's totals.
Run: TypeAlias = tuple[Integer, Fields]


def max_shard_size(gpu: Gpu, steps: Steps) -> int:
    return (gpu.shared_bytes // steps.shard_vertex_bytes) & -SLOT_MULTIPLE


def max_automatic_shard_size(gpu: Gpu, steps: Steps) -> int:
    return max_shard_size(gpu, steps) // (BLOCKS_AT_ONCE + 1)  # the cache gets as much as a block


def concurrent_shards(gpu: Gpu) -> int:
    return BLOCKS_AT_ONCE * gpu.multiprocessors


def prepare_shards(
    gpu: Gpu,
    steps: Steps,
    shards: Shards,
    windows: Windows | ConcatenatedWindows,
    block_size: int | None,
    data: FlatData,
) -> RunSweeps:
    n_shards, m = len(shards.start) - 1, len(shards.target)
    sent = tuple(gpu.xp.empty(steps.buffers * m, dtype) for dtype in steps.binding.sent_types)
    layout = ShardLayout(shards, windows, sent, gpu.xp.empty(n_shards, np.uint8))
    sweeps = steps.kernel(_g_shards if isinstance(windows, Windows) else _concatenated_windows)
    threads = block_size or THREADS
    shared_bytes = steps.shard_bytes(shards.size)
    return sweep_runner(gpu, steps, sweeps, n_shards, threads, shared_bytes, layout, data)


def _g_shards(steps: Steps) -> Kernel[ShardLayout, FlatData, Control]:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def g_shards(layout: ShardLayout, data: FlatData, control: Control) -> None:
        repeat_sweeps(steps, _gs_sweep, layout, data, control)

    return g_shards


def _concatenated_windows(steps: Steps) -> Kernel[ShardLayout, FlatData, Control]:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def concatenated_windows(layout: ShardLayout, data: FlatData, control: Control) -> None:
        repeat_sweeps(steps, _cw_sweep, layout, data, control)

    return concatenated_windows


@device_function
def _gs_sweep(
    steps: Steps, grid: Grid, layout: ShardLayout, data: FlatData, sums: Sums, sweep_number: int
) -> Sums:
    return _sweep(steps, refresh_windows, layout, data, sums, sweep_number)


@device_function
def _cw_sweep(
    steps: Steps, grid: Grid, layout: ShardLayout, data: FlatData, sums: Sums, sweep_number: int
) -> Sums:
    return _sweep(steps, refresh_concatenated, layout, data, sums, sweep_number)


@device_function
def _sweep(
    steps: Steps,
    refresh: Refresh,
    layout: ShardLayout,
    data: FlatData,
    sums: Sums,
    sweep_number: int,
) -> Sums:
    """Reduce, update and refresh this block's shards, and return this thread's partial sums."""
    size = u32(layout.shards.size)
    read_offset, write_offset = buffer_offsets(steps, sweep_number, len(layout.shards.target))
    totals, sent, is_new, atomic_words = steps.shard_arrays(layout.shards.size)
    clear_totals(steps, totals, atomic_words, layout.shards.size)

    partial_sums = steps.zero_sums
    shard = u32(cuda.blockIdx.x)
    has_messages = sweep_number > INITIAL_SWEEP
    while shard < len(layout.stale_for):
        stale_for = layout.stale_for[shard] + 0 if steps.buffers == 2 and has_messages else 0
        if has_messages:
            reduce_shard(steps, layout, data, sums, read_offset, shard, totals, atomic_words)
        cuda.syncthreads()

        first = u32(shard * size)
        slot = u32(cuda.threadIdx.x)
        any_changed = not has_messages
        n_vertices = min(size, u32(len(data[0]) - first))
        while slot < n_vertices:
            old = steps.load_vertex(data, u32(first + slot))
            changed, current = steps.is_source(old), old
            if has_messages:
                total = steps.load_total(totals, slot)
                steps.store_total(totals, slot, steps.identity)
                changed, current = steps.update_vertex(data, sums, u32(first + slot), old, total)
            steps.store_sent(sent, slot, steps.send(data, current, changed))
            if steps.buffers == 1:
                is_new[slot] = changed
            partial_sums = steps.add_to_sums(data, partial_sums, changed, old, current)
            any_changed |= changed
            slot = u32(slot + cuda.blockDim.x)

        any_changed = block_any(any_changed)
        if any_changed or stale_for:
            refresh(steps, layout, sent, is_new, write_offset, shard)
        if steps.buffers == 2 and cuda.threadIdx.x == 0:
            # An active vertex then falls silent, which is one more change.
            layout.stale_for[shard] = 1 + steps.is_active if any_changed else max(stale_for - 1, 0)
        shard = u32(shard + cuda.gridDim.x)
    return partial_sums


@device_function
def clear_totals(steps: Steps, totals: FieldArrays, atomic_words: FieldArrays, size: int) -> None:
    """Reset a shard's totals, and open its locks. The whole block must call this."""
    for slot in range(cuda.threadIdx.x, size, cuda.blockDim.x):
        steps.store_total(totals, u32(slot), steps.identity)
        if steps.needs_locks:
            atomic_words[0][u32(slot)] = 0
    cuda.syncthreads()


@device_function
def reduce_shard(
    steps: Steps,
    layout: ShardLayout,
    data: FlatData,
    sums: Sums,
    read_offset: Integer,
    shard: Integer,
    totals: FieldArrays,
    atomic_words: FieldArrays,
) -> None:
    """Reduce the messages along a shard's entries into its `totals`.

    A thread takes four entries in a row, and merges a run of them with one target before it touches
    shared memory. That spares a hub most of its atomics.
    """
    target = layout.shards.target
    first = u32(shard * layout.shards.size)  # of its vertices
    end = layout.shards.start[u32(shard + 1)]
    a = u32(layout.shards.start[shard] + 4 * cuda.threadIdx.x)
    last = u32(end - 1)
    identity = steps.identity
    run = u32(0), identity
    while a < end:
        b, c, d = min(u32(a + 1), last), min(u32(a + 2), last), min(u32(a + 3), last)
        targets = u32(target[a]), u32(target[b]), u32(target[c]), u32(target[d])
        sent = (
            steps.load_sent(layout.sent, u32(read_offset + a)),
            steps.load_sent(layout.sent, u32(read_offset + b)),
            steps.load_sent(layout.sent, u32(read_offset + c)),
            steps.load_sent(layout.sent, u32(read_offset + d)),
        )
        messages = (
            steps.receive(data, sums, sent[0], steps.load_edge(data, a), u32(first + targets[0])),
            steps.receive(data, sums, sent[1], steps.load_edge(data, b), u32(first + targets[1])),
            steps.receive(data, sums, sent[2], steps.load_edge(data, c), u32(first + targets[2])),
            steps.receive(data, sums, sent[3], steps.load_edge(data, d), u32(first + targets[3])),
        )
        shared = totals, atomic_words
        run = _extend_run(steps, shared, run, targets[0], messages[0])
        run = _extend_run(steps, shared, run, targets[1], messages[1] if b > a else identity)
        run = _extend_run(steps, shared, run, targets[2], messages[2] if c > b else identity)
        run = _extend_run(steps, shared, run, targets[3], messages[3] if d > c else identity)
        a = u32(a + 4 * cuda.blockDim.x)
    run_target, run_total = run
    if run_total != identity:
        steps.combine_atomically(totals, atomic_words, run_target, run_total)


@device_function
def _extend_run(
    steps: Steps,
    shared: tuple[FieldArrays, FieldArrays],
    run: Run,
    target: Integer,
    message: Fields,
) -> Run:
    """The run with one more message. For a new target, the old run first goes into the totals."""
    totals, atomic_words = shared
    run_target, run_total = run
    if target != run_target and run_total != steps.identity:
        steps.combine_atomically(totals, atomic_words, run_target, run_total)
    return target, steps.combine(run_total if target == run_target else steps.identity, message)


@device_function
def refresh_windows(
    steps: Steps,
    layout: ShardLayout,
    sent: FieldArrays,
    is_new: Array,
    write_offset: Integer,
    shard: Integer,
) -> None:
    """Copy what the shard's vertices send to their entries. A warp takes four windows at a time."""
    windows = layout.windows
    warps = u32(cuda.blockDim.x // WARP)
    window = u32(windows.start[shard] + 4 * (cuda.threadIdx.x // WARP))
    end = windows.start[u32(shard + 1)]
    last = u32(end - 1)
    while window < end:
        entries = (
            _entry_of_lane(windows, window),
            _entry_of_lane(windows, min(u32(window + 1), last)),
            _entry_of_lane(windows, min(u32(window + 2), last)),
            _entry_of_lane(windows, min(u32(window + 3), last)),
        )
        sources = four_at(windows.source, entries)
        _copy_four(steps, layout, sent, is_new, write_offset, sources, entries)
        window = u32(window + 4 * warps)


@device_function
def _entry_of_lane(windows: Windows, window: Integer) -> Integer:
    """This lane's entry of a window. Spare lanes repeat the last, which costs nothing."""
    return u32(windows.first_entry[window] + min(lane(), u32(windows.length[window] - 1)))


@device_function
def refresh_concatenated(
    steps: Steps,
    layout: ShardLayout,
    sent: FieldArrays,
    is_new: Array,
    write_offset: Integer,
    shard: Integer,
) -> None:
    """As `refresh_windows`, but every thread has an entry, however short the windows are."""
    windows = layout.windows
    step = u32(cuda.blockDim.x)
    place = u32(windows.start[shard] + cuda.threadIdx.x)
    end = windows.start[u32(shard + 1)]
    last = u32(end - 1)
    while place < end:
        places = (
            place,
            min(u32(place + step), last),
            min(u32(place + 2 * step), last),
            min(u32(place + 3 * step), last),
        )
        entries = four_at(windows.entry, places)
        sources = four_at(windows.source, places)
        _copy_four(steps, layout, sent, is_new, write_offset, sources, entries)
        place = u32(place + 4 * step)


@device_function
def _copy_four(
    steps: Steps,
    layout: ShardLayout,
    sent: FieldArrays,
    is_new: Array,
    write_offset: Integer,
    sources: Four,
    entries: Four,
) -> None:
    """Give four entries what their `sources` send. With one buffer, only what is new is copied."""
    for k in range(4):
        if steps.buffers == 2 or is_new[sources[k]]:
            entry = u32(write_offset + entries[k])
            steps.store_sent(layout.sent, entry, steps.load_sent(sent, sources[k]))
