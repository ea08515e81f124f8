"""Sweeps of a vertex program over G-Shards or Concatenated Windows.

A block streams one shard, whose entries hold their own copies of what their sources sent, and
reduces it in shared memory. If a vertex changed, the block then refreshes the copies of its
vertices in all shards. The two methods differ only in that refresh.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.primitives.cuda.grid import Grid
from gpugraph.kernels.primitives.cuda.warp import WARP, block_any, lane
from gpugraph.kernels.programs.cuda.steps import SIZE_STEP, Steps
from gpugraph.kernels.programs.cuda.sweeps import Control, halves, repeat, runner
from gpugraph.kernels.programs.types import Concatenated, Shards, Windows
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 768
REGISTERS = 40  # fewer let more blocks wait for memory at once, until they spill
BLOCKS_AT_ONCE = 2  # on a multiprocessor, given the two above


class Layout(NamedTuple):
    shards: Shards
    windows: Any
    sent: Any  # per entry
    behind: Array  # per shard: the half of `sent` that is written next is out of date


def largest_shard(gpu: Gpu, steps: Steps) -> int:
    return gpu.shared_bytes // steps.shared_bytes & -SIZE_STEP


def shard_room(gpu: Gpu, steps: Steps) -> tuple[int, int]:
    """The largest shard that leaves some shared memory for the cache, and how many run at once."""
    return largest_shard(gpu, steps) // (BLOCKS_AT_ONCE + 1), BLOCKS_AT_ONCE * gpu.multiprocessors


def prepare_shards(
    gpu: Gpu,
    steps: Steps,
    shards: Shards,
    windows: Windows | Concatenated,
    threads: int | None,
    data: Any,
) -> Callable[[slice], int | None]:
    count, m = len(shards.start) - 1, len(shards.target)
    sent = tuple(gpu.xp.empty(steps.halves * m, dtype) for dtype in steps.binding.sent_types)
    layout = Layout(shards, windows, sent, gpu.xp.empty(count, np.uint8))
    slots = (shards.size + SIZE_STEP - 1) & -SIZE_STEP
    shape = count, threads or THREADS, slots * steps.shared_bytes
    make_kernel = _g_shards if isinstance(windows, Windows) else _concatenated_windows
    return runner(gpu, steps, make_kernel, shape, layout, data)


def _g_shards(steps: Steps) -> Any:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def g_shards(layout: Layout, data: Any, control: Control) -> None:
        repeat(steps, _gs_sweep, layout, data, control)

    return g_shards


def _concatenated_windows(steps: Steps) -> Any:
    @kernel(REGISTERS, cache=steps.binding.program.built_in)
    @steps.named
    def concatenated_windows(layout: Layout, data: Any, control: Control) -> None:
        repeat(steps, _cw_sweep, layout, data, control)

    return concatenated_windows


@device_function
def _gs_sweep(steps: Steps, grid: Grid, layout: Layout, data: Any, sums: Any, number: int) -> Any:
    return _sweep(steps, refresh_windows, layout, data, sums, number)


@device_function
def _cw_sweep(steps: Steps, grid: Grid, layout: Layout, data: Any, sums: Any, number: int) -> Any:
    return _sweep(steps, refresh_list, layout, data, sums, number)


@device_function
def _sweep(steps: Steps, refresh: Any, layout: Layout, data: Any, sums: Any, number: int) -> Any:
    size, (read, write) = u32(layout.shards.size), halves(steps, number, len(layout.shards.target))
    slots = (layout.shards.size + SIZE_STEP - 1) & -SIZE_STEP
    totals, shown, is_new, aids = steps.shared_arrays(slots)
    for slot in range(cuda.threadIdx.x, layout.shards.size, cuda.blockDim.x):
        steps.store_total(totals, u32(slot), steps.identity)
        if steps.needs_locks:
            aids[0][u32(slot)] = 0
    cuda.syncthreads()

    tally, shard = steps.no_sums, u32(cuda.blockIdx.x)
    while shard < len(layout.behind):
        is_behind = steps.halves == 2 and number >= 0 and layout.behind[shard] != 0
        if number >= 0:
            stream(steps, layout, data, sums, read, shard, totals, aids)
        cuda.syncthreads()

        first, at, any_changed = u32(shard * size), u32(cuda.threadIdx.x), False
        count = min(size, u32(len(data[0]) - first))
        while at < count:
            old = steps.load_vertex(data, u32(first + at))
            changed, own = True, old
            if number >= 0:
                total = steps.load_total(totals, at)
                steps.store_total(totals, at, steps.identity)
                changed, own = steps.advance(data, sums, u32(first + at), old, total)
            steps.store_sent(shown, at, steps.send(data, own))
            if steps.halves == 1:
                is_new[at] = changed
            tally = steps.count(data, tally, changed, old, own)
            any_changed |= changed
            at = u32(at + cuda.blockDim.x)

        any_changed = block_any(any_changed)
        if any_changed or is_behind:
            refresh(steps, layout, (shown, is_new), write, shard)
        if steps.halves == 2 and cuda.threadIdx.x == 0:
            layout.behind[shard] = any_changed
        shard = u32(shard + cuda.gridDim.x)
    return tally


@device_function
def stream(
    steps: Steps,
    layout: Layout,
    data: Any,
    sums: Any,
    read: Any,
    shard: Any,
    totals: Any,
    aids: Any,
) -> None:
    """A thread takes four entries in a row and merges those with one target, which spares hubs."""
    target, end = layout.shards.target, layout.shards.start[u32(shard + 1)]
    a, last = u32(layout.shards.start[shard] + 4 * cuda.threadIdx.x), u32(end - 1)
    run = u32(0), steps.identity
    while a < end:
        b, c, d = min(u32(a + 1), last), min(u32(a + 2), last), min(u32(a + 3), last)
        targets = u32(target[a]), u32(target[b]), u32(target[c]), u32(target[d])
        messages = (
            steps.receive(data, sums, steps.load_sent(layout.sent, u32(read + a)), a),
            steps.receive(data, sums, steps.load_sent(layout.sent, u32(read + b)), b),
            steps.receive(data, sums, steps.load_sent(layout.sent, u32(read + c)), c),
            steps.receive(data, sums, steps.load_sent(layout.sent, u32(read + d)), d),
        )
        none = steps.identity
        run = _extend(steps, totals, aids, run, targets[0], messages[0])
        run = _extend(steps, totals, aids, run, targets[1], messages[1] if b > a else none)
        run = _extend(steps, totals, aids, run, targets[2], messages[2] if c > b else none)
        run = _extend(steps, totals, aids, run, targets[3], messages[3] if d > c else none)
        a = u32(a + 4 * cuda.blockDim.x)
    if run[1] != steps.identity:
        steps.fold(totals, aids, run[0], run[1])


@device_function
def _extend(steps: Steps, totals: Any, aids: Any, run: Any, target: Any, message: Any) -> Any:
    """`run` is a target, and what this thread has reduced for it but not yet folded in."""
    if target != run[0] and run[1] != steps.identity:
        steps.fold(totals, aids, run[0], run[1])
    return target, steps.combine(run[1] if target == run[0] else steps.identity, message)


@device_function
def refresh_windows(steps: Steps, layout: Layout, shown: Any, write: Any, shard: Any) -> None:
    """A warp for each window, four at a time."""
    windows, warps = layout.windows, u32(cuda.blockDim.x // WARP)
    window, end = (
        u32(windows.start[shard] + 4 * (cuda.threadIdx.x // WARP)),
        windows.start[u32(shard + 1)],
    )
    last = u32(end - 1)
    while window < end:
        entries = (
            _entry(windows, window),
            _entry(windows, min(u32(window + 1), last)),
            _entry(windows, min(u32(window + 2), last)),
            _entry(windows, min(u32(window + 3), last)),
        )
        _copy(steps, layout, shown, write, entries, entries)
        window = u32(window + 4 * warps)


@device_function
def _entry(windows: Windows, window: Any) -> Any:
    """This lane's entry of a window. Spare lanes repeat the last, which costs nothing."""
    return u32(windows.first[window] + min(lane(), u32(windows.length[window] - 1)))


@device_function
def refresh_list(steps: Steps, layout: Layout, shown: Any, write: Any, shard: Any) -> None:
    """A thread for each entry, however short the windows are."""
    entry, step = layout.windows.entry, u32(cuda.blockDim.x)
    a, end = (
        u32(layout.windows.start[shard] + cuda.threadIdx.x),
        layout.windows.start[u32(shard + 1)],
    )
    last = u32(end - 1)
    while a < end:
        b, c, d = (
            min(u32(a + step), last),
            min(u32(a + 2 * step), last),
            min(u32(a + 3 * step), last),
        )
        _copy(steps, layout, shown, write, (a, b, c, d), (entry[a], entry[b], entry[c], entry[d]))
        a = u32(a + 4 * step)


@device_function
def _copy(steps: Steps, layout: Layout, shown: Any, write: Any, places: Any, entries: Any) -> None:
    source = layout.windows.source
    sources = source[places[0]], source[places[1]], source[places[2]], source[places[3]]
    sent, is_new = shown
    for k in range(4):
        if steps.halves == 2 or is_new[sources[k]]:
            steps.store_sent(
                layout.sent, u32(write + entries[k]), steps.load_sent(sent, sources[k])
            )
