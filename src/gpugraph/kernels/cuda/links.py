"""Passes over a level's entries, four to a thread, so that a hub is shared among many threads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels.arrays import ALL, INSIDE, Level
from gpugraph.kernels.cuda.csr import four_entries
from gpugraph.kernels.cuda.keyed_sums import add_runs, rules
from gpugraph.kernels.cuda.warp import four_at

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu


def by_vertex(gpu: Gpu, level: Level, label: Array, which: int) -> Array:
    """Each vertex's units of weight: ALL, or to other vertices INSIDE its group, or ACROSS."""
    sums = gpu.xp.zeros(len(level.start) - 1, np.int64)
    gpu.sweep(_add_links, -(-len(level.neighbour) // 4), level, label, which, sums)
    return sums


def rounded_weights(gpu: Gpu, level: Level) -> Array:
    """Each entry's units, as float32."""
    weights = gpu.xp.empty(len(level.weight), np.float32)
    gpu.sweep(_round_weights, len(weights), level, weights)
    return weights


def inner_neighbours(gpu: Gpu, level: Level, label: Array) -> Array:
    """The neighbours, with a loop for each entry that weighs nothing or leaves its group."""
    inner = gpu.xp.empty_like(level.neighbour)
    gpu.sweep(_keep_inner, -(-len(inner) // 4), level, label, inner)
    return inner


@kernel()
def _add_links(level: Level, label: Array, which: int, sums: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first < len(level.neighbour):
        tails, amounts = four_links(level, label, which, first)
        add_runs(sums, tails, amounts)


@device_function
def four_links(level: Level, label: Array, which: int, first: Any) -> tuple[Any, Any]:
    """The rows of four entries, and their units if they count."""
    entries, tails = four_entries(level, first)
    heads = four_at(level.neighbour, entries)
    own, other = (tails, heads) if which == ALL else (four_at(label, tails), four_at(label, heads))
    four = entries, tails, heads, own, other
    amounts = (
        _link(level, which, four, 0),
        _link(level, which, four, 1),
        _link(level, which, four, 2),
        _link(level, which, four, 3),
    )
    return tails, amounts


@device_function
def _link(level: Level, which: int, four: Any, k: int) -> Any:
    entries, tails, heads, own, other = four
    if u32(entries[0] + k) != entries[k]:
        return i64(0)
    if which == ALL:
        return rules.units(level, entries[k]) * (2 if tails[k] == heads[k] else 1)
    counts = tails[k] != heads[k] and (own[k] == other[k]) == (which == INSIDE)
    return rules.units(level, entries[k]) if counts else i64(0)


@kernel()
def _round_weights(level: Level, weights: Array) -> None:
    entry = u32(cuda.grid(1))
    if entry < len(weights):
        weights[entry] = rules.units(level, entry)


@kernel()
def _keep_inner(level: Level, label: Array, inner: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first < len(inner):
        entries, tails = four_entries(level, first)
        heads = four_at(level.neighbour, entries)
        own, other = four_at(label, tails), four_at(label, heads)
        for k in range(4):
            is_inner = own[k] == other[k] and rules.units(level, entries[k]) > 0
            inner[entries[k]] = heads[k] if is_inner else tails[k]
