"""Each entry's weight in whole units, and the sums of those for each vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.entries import four_units, over_entries, threads_for
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.keyed_sums import add_runs
from gpugraph.kernels.primitives.cuda.warp import WARP, Four, four_at, lane, team_sum
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def degrees(gpu: Gpu, level: Level, loop_count: int) -> Array:
    degree = gpu.xp.zeros(len(level.indptr) - 1, np.int64)
    gpu.launch_1d(_add_degrees, threads_for(level), level, loop_count, degree)
    return degree


def rounded_weights(gpu: Gpu, level: Level) -> Array:
    weights = gpu.xp.empty(len(level.weights), np.float32)
    gpu.launch_1d(_round_weights, len(weights), level, weights)
    return weights


def inner_edges(gpu: Gpu, level: Level, label: Array) -> tuple[Array, Array, Integer]:
    indices = gpu.xp.empty_like(level.indices)
    sums = gpu.xp.zeros(len(label) + 1, np.int64)  # the links, and then the cut
    gpu.launch_1d(_keep_inner_edges, threads_for(level), level, label, indices, sums)
    return indices, sums[:-1], sums[-1]


@kernel()
def _add_degrees(level: Level, loop_count: int, degree: Array) -> None:
    over_entries(level, _add_four_units, (loop_count, degree))


@device_function
def _add_four_units(level: Level, context: tuple[int, Array], entries: Four, tails: Four) -> int:
    loop_count, degree = context
    heads = four_at(level.indices, entries)
    units = four_units(level, entries)
    add_runs(degree, tails, units)
    for k in range(4):
        if heads[k] == tails[k]:
            cuda.atomic.add(degree, tails[k], (loop_count - 1) * units[k])
    return 0


@kernel()
def _round_weights(level: Level, weights: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(weights):
        weights[entry] = gains.units(level, entry)


@kernel()
def _keep_inner_edges(level: Level, label: Array, indices: Array, sums: Array) -> None:
    cut = team_sum(over_entries(level, _keep_four, (label, indices, sums)), WARP)
    if lane() == 0 and cut:
        cuda.atomic.add(sums, len(label), cut)


@device_function
def _keep_four(
    level: Level, context: tuple[Array, Array, Array], entries: Four, tails: Four
) -> Integer:
    """Returns these entries' share of the cut."""
    label, indices, links = context
    heads = four_at(level.indices, entries)
    units = four_units(level, entries)
    tail_groups = four_at(label, tails)
    head_groups = four_at(label, heads)
    inner_units = (
        units[0] * (tail_groups[0] == head_groups[0] and heads[0] != tails[0]),
        units[1] * (tail_groups[1] == head_groups[1] and heads[1] != tails[1]),
        units[2] * (tail_groups[2] == head_groups[2] and heads[2] != tails[2]),
        units[3] * (tail_groups[3] == head_groups[3] and heads[3] != tails[3]),
    )
    add_runs(links, tails, inner_units)
    cut = i64(0)
    for k in range(4):
        cut += units[k] if tail_groups[k] != head_groups[k] else 0
        if u32(entries[0] + k) == entries[k]:
            indices[entries[k]] = heads[k] if inner_units[k] else tails[k]
    return cut
