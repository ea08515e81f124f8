"""Each entry's weight in whole units, and the sums of those for each vertex."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.entries import four_entries, four_units
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.keyed_sums import add_runs
from gpugraph.kernels.primitives.cuda.warp import four_at
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def degrees(gpu: Gpu, level: Level) -> Array:
    degree = gpu.xp.zeros(len(level.indptr) - 1, np.int64)
    gpu.launch_1d(_add_degrees, -(-len(level.indices) // 4), level, degree)
    return degree


def rounded_weights(gpu: Gpu, level: Level) -> Array:
    weights = gpu.xp.empty(len(level.weights), np.float32)
    gpu.launch_1d(_round_weights, len(weights), level, weights)
    return weights


def inner_edges(gpu: Gpu, level: Level, label: Array) -> tuple[Array, Array]:
    indices = gpu.xp.empty_like(level.indices)
    links = gpu.xp.zeros(len(label), np.int64)
    gpu.launch_1d(_keep_inner_edges, -(-len(indices) // 4), level, label, indices, links)
    return indices, links


@kernel()
def _add_degrees(level: Level, degree: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first < len(level.indices):
        entries, tails = four_entries(level, first)
        heads = four_at(level.indices, entries)
        units = four_units(level, entries)
        add_runs(degree, tails, units)
        for k in range(4):
            if heads[k] == tails[k]:  # a loop counts twice
                cuda.atomic.add(degree, tails[k], units[k])


@kernel()
def _round_weights(level: Level, weights: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(weights):
        weights[entry] = gains.units(level, entry)


@kernel()
def _keep_inner_edges(level: Level, label: Array, indices: Array, links: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first >= len(indices):
        return
    entries, tails = four_entries(level, first)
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
    for k in range(4):
        if u32(first + k) < len(indices):
            indices[entries[k]] = heads[k] if inner_units[k] else tails[k]
