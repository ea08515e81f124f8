"""Numbering groups of vertices by their first members, and scoring them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.entries import four_entries, over_entries
from gpugraph.kernels.communities.cuda.keyed_sums import add_runs, rules
from gpugraph.kernels.communities.cuda.links import four_units
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.kernels.primitives.cuda.cooperative import (
    Shared,
    Stage,
    each,
    scan,
    stage_of,
    together,
)
from gpugraph.kernels.primitives.cuda.grid import barrier
from gpugraph.kernels.primitives.cuda.warp import WARP, four_at, four_from, lane, team_sum
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

SMALL_LEVEL = 1 << 16  # vertices; for fewer, giving back spare memory is not worth a launch
COUNT, CUT, SQUARES = range(3)  # in a report


class Numbering(NamedTuple):
    direct: Array  # the first item with each label
    hashed: Array  # the first item of each other pair; empty if there are no pairs
    number: Array  # per item: at first, its group's first item
    rank: Array  # per item, and one more: how many groups start before it


def totals(gpu: Gpu, label: Array, count: int, values: Array) -> Array:
    """The sum of int64 `values` in each of `count` groups."""
    sums = gpu.xp.zeros(count, np.int64)
    gpu.launch_1d(_add_totals, -(-len(label) // 4), label, values, sums)
    return sums


def survey(gpu: Gpu, level: Level, given: Partition, total: int) -> tuple[Partition, int, int]:
    """The groups, renumbered; and unless `total` is 0, their cut and their `squared_share`s."""
    n = len(given.label)
    numbering, volume = _allocate(gpu, n, len(given.volume), 0), gpu.xp.empty(n, np.int64)
    work = n + len(level.indices)
    report = together(gpu, _survey, work, level, given, total, numbering, volume)
    volume = volume[: report[COUNT]]
    volume = volume.copy() if n > SMALL_LEVEL else volume
    return Partition(numbering.number, volume), report[CUT], report[SQUARES]


def cut(gpu: Gpu, level: Level, label: Array) -> Array:
    """The units of the entries between groups."""
    total = gpu.xp.zeros(1, np.int64)
    gpu.launch_1d(_add_cut, -(-len(level.indices) // 16), level, label, total)
    return total[0]


def pair_up(gpu: Gpu, label: Array, bound: int, also: Array) -> tuple[Array, Array, Array]:
    """Numbers for the distinct pairs of `label`, below `bound`, and `also`; and each one's pair."""
    n = len(label)
    numbering = _allocate(gpu, n, bound, min(2 * n, 2**31 - 1))
    pairs = gpu.xp.empty_like(label), gpu.xp.empty_like(also)
    count = together(gpu, _pair_up, n, label, also, numbering, pairs)[COUNT]
    return numbering.number, pairs[0][:count], pairs[1][:count]


def starting_moves(gpu: Gpu, level: Level, start: Partition, offset: int) -> tuple[Array, ...]:
    """The labels, volumes and `woken` of `Moves`, with `offset` empty communities first."""
    xp, n, communities = gpu.xp, len(start.label), offset + len(start.volume)
    arrays = xp.empty(n, np.uint32), xp.empty(communities, np.int64), xp.empty(n, np.uint8)
    gpu.launch_1d(_start_moves, communities, level.degree, start, offset, *arrays)
    return arrays


def _allocate(gpu: Gpu, n: int, bound: int, slots: int) -> Numbering:
    return Numbering(*(gpu.xp.empty(size, np.uint32) for size in (bound, slots, n, n + 1)))


@kernel()
def _add_totals(label: Array, values: Array, sums: Array) -> None:
    first = u32(4 * cuda.grid(1))
    if first < len(label):
        end = u32(len(label))
        a, b, c, d = four_from(values, first, 1, end)
        amounts = a, b * (first + 1 < end), c * (first + 2 < end), d * (first + 3 < end)
        add_runs(sums, four_from(label, first, 1, end), amounts)


@kernel()
def _start_moves(
    degree: Array, start: Partition, offset: int, label: Array, volume: Array, woken: Array
) -> None:
    at = cuda.grid(1)
    if at < len(volume):
        volume[at] = start.volume[at - offset] if at >= offset else 0
    if at < len(label):
        label[at], woken[at] = start.label[at] + offset, degree[at] > 0


@kernel(max_registers=40)
def _survey(
    level: Level, given: Partition, total: int, numbering: Numbering, volume: Array, shared: Shared
) -> None:
    _number(stage_of(shared), given.label, given.label, numbering, shared)
    cut, squares = i64(0), i64(0)
    for vertex in each(len(given.label)):
        if _finish(numbering, vertex):
            own = volume[numbering.number[vertex]] = given.volume[given.label[vertex]]
            squares += rules.squared_share(own, total) if total else 0
    if total:
        cut = over_entries(level, _cut_of_four, given.label)
    cut, squares = team_sum(cut, WARP), team_sum(squares, WARP)
    if lane() == 0 and cut:
        cuda.atomic.add(shared.report, CUT, cut)
    if lane() == 0 and squares:
        cuda.atomic.add(shared.report, SQUARES, squares)


@kernel(max_registers=40)
def _add_cut(level: Level, label: Array, total: Array) -> None:
    units = team_sum(over_entries(level, _cut_of_four, label), WARP)
    if lane() == 0 and units:
        cuda.atomic.add(total, 0, units)


@device_function
def _cut_of_four(level: Level, label: Array, first: Any) -> Any:
    entries, tails = four_entries(level, first)
    own, other = four_at(label, tails), four_at(label, four_at(level.indices, entries))
    units, cut = four_units(level, entries), i64(0)
    for k in range(4):
        cut += units[k] if own[k] != other[k] else 0
    return cut


@kernel(max_registers=32)
def _pair_up(label: Array, also: Array, numbering: Numbering, pairs: Any, shared: Shared) -> None:
    _number(stage_of(shared), label, also, numbering, shared)
    for item in each(len(label)):
        if _finish(numbering, item):
            number = numbering.number[item]
            pairs[0][number], pairs[1][number] = label[item], also[item]


@device_function
def _number(stage: Stage, label: Array, also: Array, numbering: Numbering, shared: Shared) -> None:
    """All but the last step, which is `_finish`."""
    direct, hashed, first, rank = numbering
    for slot in each(len(direct)):
        direct[slot] = NOBODY
    for slot in each(len(hashed)):
        hashed[slot] = NOBODY
    barrier(stage.grid)
    for item in each(len(label)):
        if item < direct[label[item]]:
            cuda.atomic.min(direct, label[item], u32(item))
    barrier(stage.grid)
    if len(hashed):  # only items that differ from the first with their label need it
        for item in each(len(label)):
            if also[direct[label[item]]] != also[item]:
                cuda.atomic.min(hashed, _slot_of(label, also, hashed, u32(item)), u32(item))
        barrier(stage.grid)
    for item in each(len(label)):
        found = direct[label[item]]
        if len(hashed) and also[found] != also[item]:
            found = hashed[_slot_of(label, also, hashed, u32(item))]
        first[item], rank[item] = found, found == item
    if cuda.grid(1) == 0:
        rank[len(label)] = 0
    scan(stage, rank)
    if cuda.grid(1) == 0:
        shared.report[COUNT] = rank[len(label)]


@device_function
def _finish(numbering: Numbering, item: Any) -> bool:
    """Give the item its group's number, and say whether it is the first there."""
    first = numbering.number[item]
    numbering.number[item] = numbering.rank[first]
    return first == item


@device_function
def _slot_of(label: Array, also: Array, hashed: Array, item: Any) -> Any:
    """The slot of this item's pair, which is claimed if it has none."""
    slot = rules.pair_slot(label[item], also[item], len(hashed))
    while True:
        other = cuda.atomic.cas(hashed, slot, u32(NOBODY), item)
        if other == NOBODY or rules.are_alike(label, also, other, item):
            return slot
        slot = u32(slot + 1) if u32(slot + 1) < len(hashed) else u32(0)
