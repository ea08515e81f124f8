"""Passes over a level's entries, four to a thread, so that a hub is shared among many threads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.entries import four_entries
from gpugraph.kernels.communities.cuda.keyed_sums import add_runs, rules
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.cuda.warp import four_at
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu


def degrees(gpu: Gpu, level: Level) -> Array:
    """Each vertex's units of weight, with a loop's twice."""
    sums = gpu.xp.zeros(len(level.indptr) - 1, np.int64)
    gpu.launch_1d(_add_degrees, -(-len(level.indices) // 4), level, sums)
    return sums


def rounded_weights(gpu: Gpu, level: Level) -> Array:
    """Each entry's units, as float32."""
    weights = gpu.xp.empty(len(level.weight), np.float32)
    gpu.launch_1d(_round_weights, len(weights), level, weights)
    return weights


def inside(gpu: Gpu, level: Level, label: Array) -> tuple[Array, Array]:
    """The neighbours, and each vertex's units to the rest of its group.

    An entry that weighs nothing, or leaves the group, becomes a loop.
    """
    inner, sums = gpu.xp.empty_like(level.indices), gpu.xp.zeros(len(label), np.int64)
    gpu.launch_1d(_keep_inside, -(-len(inner) // 4), level, label, inner, sums)
    return inner, sums


@device_function
def four_units(level: Level, entries: Any) -> tuple[Any, Any, Any, Any]:
    """For the result of `four_entries`, with 0 for its repeats."""
    a, b, c, d = entries
    return (
        rules.units(level, a),
        rules.units(level, b) * (b != a),
        rules.units(level, c) * (c != b),
        rules.units(level, d) * (d != c),
    )


@kernel()
def _add_degrees(level: Level, sums: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first < len(level.indices):
        entries, tails = four_entries(level, first)
        heads, units = four_at(level.indices, entries), four_units(level, entries)
        add_runs(sums, tails, units)
        for k in range(4):
            if heads[k] == tails[k]:
                cuda.atomic.add(sums, tails[k], units[k])


@kernel()
def _round_weights(level: Level, weights: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(weights):
        weights[entry] = rules.units(level, entry)


@kernel()
def _keep_inside(level: Level, label: Array, inner: Array, sums: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first >= len(inner):
        return
    entries, tails = four_entries(level, first)
    heads, units = four_at(level.indices, entries), four_units(level, entries)
    own, other = four_at(label, tails), four_at(label, heads)
    kept = (
        units[0] * (own[0] == other[0] and heads[0] != tails[0]),
        units[1] * (own[1] == other[1] and heads[1] != tails[1]),
        units[2] * (own[2] == other[2] and heads[2] != tails[2]),
        units[3] * (own[3] == other[3] and heads[3] != tails[3]),
    )
    add_runs(sums, tails, kept)
    for k in range(4):
        if u32(first + k) < len(inner):
            inner[entries[k]] = heads[k] if kept[k] else tails[k]
