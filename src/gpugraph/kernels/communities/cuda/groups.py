"""Numbering groups of vertices by their first members, and scoring them, in one launch."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains, volumes
from gpugraph.kernels.communities.cuda.entries import four_units, over_entries, threads_for
from gpugraph.kernels.communities.types import Level, Partition, Terms
from gpugraph.kernels.primitives.cuda.compiled import hashing
from gpugraph.kernels.primitives.cuda.cooperative import (
    Shared,
    Stage,
    each,
    scan,
    stage_of,
    together,
)
from gpugraph.kernels.primitives.cuda.grid import barrier
from gpugraph.kernels.primitives.cuda.keyed_sums import add_runs
from gpugraph.kernels.primitives.cuda.warp import WARP, Four, four_at, four_from, lane, team_sum
from gpugraph.kernels.primitives.types import NOBODY, Flag, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

SMALL_LEVEL = 1 << 16  # vertices; for fewer, giving back spare memory is not worth a launch
COUNT, CUT, SHARE = range(3)  # in a report


class Numbering(NamedTuple):
    """The scratch and the result of numbering items by their labels, or pairs of labels.

    Most items have the same pair as the first with their label. Only the others need a hash table.
    """

    by_label: Array  # the first item with each label
    by_pair: Array  # a hash table of the first item with each other pair; empty without pairs
    number: Array  # per item: the first item of its group, until `_assign_number`
    rank: Array  # per item, and one more: how many groups start before it


def sum_by_label(gpu: Gpu, label: Array, bound: int, values: Array) -> Array:
    columns = len(values) // len(label)
    sums = gpu.xp.zeros(bound * columns, np.int64)
    gpu.launch_1d(_sum_by_label, -(-len(label) // 4), label, values, columns, sums)
    return sums


def renumber_and_score(
    gpu: Gpu, level: Level, groups: Partition, terms: Terms, needs_cut: bool
) -> tuple[Partition, int, int]:
    n = len(groups.label)
    columns = len(terms.coefficient)
    numbering = _allocate(gpu, n, groups.n_groups, slots=0)
    volume = gpu.xp.empty(min(n, groups.n_groups) * columns, np.int64)
    work = n + len(level.indices) * needs_cut
    arguments = level, groups, terms, needs_cut, numbering, volume
    report = together(gpu, _renumber_and_score, work, *arguments)
    volume = volume[: report[COUNT] * columns]
    if n > SMALL_LEVEL:
        volume = volume.copy()
    return Partition(numbering.number, volume, report[COUNT]), report[CUT], report[SHARE]


def cut(gpu: Gpu, level: Level, label: Array) -> Integer:
    total = gpu.xp.zeros(1, np.int64)
    gpu.launch_1d(_add_cut, threads_for(level), level, label, total)
    return total[0]


def number_pairs(
    gpu: Gpu, label: Array, bound: int, second_label: Array
) -> tuple[Array, Array, Array]:
    n = len(label)
    numbering = _allocate(gpu, n, bound, slots=min(2 * n, 2**31 - 1))
    pairs = gpu.xp.empty_like(label), gpu.xp.empty_like(second_label)
    count = together(gpu, _number_pairs, n, label, second_label, numbering, pairs)[COUNT]
    return numbering.number, pairs[0][:count], pairs[1][:count]


def starting_state(
    gpu: Gpu, degree: Array, vertex_volume: Array, groups: Partition, homes: int
) -> tuple[Array, Array, Array]:
    label = gpu.xp.empty(len(degree), np.uint32)
    volume = gpu.xp.empty(len(vertex_volume) * bool(homes) + len(groups.volume), np.int64)
    active = gpu.xp.empty(len(degree), np.uint8)
    columns = len(vertex_volume) // len(degree)
    given = degree, vertex_volume, columns, groups, homes
    gpu.launch_1d(_fill_state, len(volume), *given, label, volume, active)
    return label, volume, active


def _allocate(gpu: Gpu, n: int, bound: int, slots: int) -> Numbering:
    return Numbering(*(gpu.xp.empty(length, np.uint32) for length in (bound, slots, n, n + 1)))


@kernel()
def _sum_by_label(label: Array, values: Array, columns: int, sums: Array) -> None:
    first = 4 * cuda.grid(1)
    last = len(label) - 1
    if first <= last:
        a, b, c, d = four_from(label, u32(first), 1, u32(len(label)))
        for column in range(columns):
            places = (
                a * columns + column,
                b * columns + column,
                c * columns + column,
                d * columns + column,
            )
            amounts = (
                values[first * columns + column],
                values[(first + 1) * columns + column] if first + 1 <= last else 0,
                values[(first + 2) * columns + column] if first + 2 <= last else 0,
                values[(first + 3) * columns + column] if first + 3 <= last else 0,
            )
            add_runs(sums, places, amounts)


@kernel()
def _fill_state(
    degree: Array,
    vertex_volume: Array,
    columns: int,
    groups: Partition,
    homes: int,
    label: Array,
    volume: Array,
    active: Array,
) -> None:
    at = cuda.grid(1)
    if at < len(volume):
        volume[at] = groups.volume[at - homes * columns] if at >= homes * columns else 0
    if at < len(label):
        community = groups.label[at] + homes
        is_active = gains.starts_active(degree[at], vertex_volume[at * columns], homes)
        label[at] = community
        active[at] = is_active


@kernel(max_registers=40)
def _renumber_and_score(
    level: Level,
    groups: Partition,
    terms: Terms,
    needs_cut: bool,
    numbering: Numbering,
    volume: Array,
    shared: Shared,
) -> None:
    _rank_first_items(stage_of(shared), groups.label, groups.label, numbering, shared)
    share = i64(0)
    for vertex in each(len(groups.label)):
        if _assign_number(numbering, vertex):
            group = groups.label[vertex]
            share += volumes.expected_share(terms, groups.volume, group)
            for column in range(volumes.columns(terms)):
                own = groups.volume[volumes.place(terms, group, column)]
                volume[volumes.place(terms, numbering.number[vertex], column)] = own
    share = team_sum(share, WARP)
    if lane() == 0 and share:
        cuda.atomic.add(shared.report, SHARE, share)
    if needs_cut:
        cut = team_sum(over_entries(level, _cut_of_four, groups.label), WARP)
        if lane() == 0 and cut:
            cuda.atomic.add(shared.report, CUT, cut)


@kernel(max_registers=40)
def _add_cut(level: Level, label: Array, total: Array) -> None:
    units = team_sum(over_entries(level, _cut_of_four, label), WARP)
    if lane() == 0 and units:
        cuda.atomic.add(total, 0, units)


@device_function
def _cut_of_four(level: Level, label: Array, entries: Four, tails: Four) -> Integer:
    tail_groups = four_at(label, tails)
    head_groups = four_at(label, four_at(level.indices, entries))
    units = four_units(level, entries)
    cut = i64(0)
    for k in range(4):
        cut += units[k] if tail_groups[k] != head_groups[k] else 0
    return cut


@kernel(max_registers=32)
def _number_pairs(
    label: Array,
    second_label: Array,
    numbering: Numbering,
    pairs: tuple[Array, Array],
    shared: Shared,
) -> None:
    _rank_first_items(stage_of(shared), label, second_label, numbering, shared)
    for item in each(len(label)):
        if _assign_number(numbering, item):
            number = numbering.number[item]
            pairs[0][number], pairs[1][number] = label[item], second_label[item]


@device_function
def _rank_first_items(
    stage: Stage, label: Array, second_label: Array, numbering: Numbering, shared: Shared
) -> None:
    """Find the first item of each item's group, rank those, and report how many there are."""
    by_label, by_pair, first_item, rank = numbering
    for slot in each(len(by_label)):
        by_label[slot] = NOBODY
    for slot in each(len(by_pair)):
        by_pair[slot] = NOBODY
    barrier(stage.grid)
    for item in each(len(label)):
        if item < by_label[label[item]]:
            cuda.atomic.min(by_label, label[item], u32(item))
    barrier(stage.grid)
    if len(by_pair):
        for item in each(len(label)):
            if second_label[by_label[label[item]]] != second_label[item]:
                pair_slot = _slot_of_pair(label, second_label, by_pair, u32(item))
                cuda.atomic.min(by_pair, pair_slot, u32(item))
        barrier(stage.grid)
    for item in each(len(label)):
        first = by_label[label[item]]
        if len(by_pair) and second_label[first] != second_label[item]:
            first = by_pair[_slot_of_pair(label, second_label, by_pair, u32(item))]
        is_first = first == item
        first_item[item] = first
        rank[item] = is_first
    if cuda.grid(1) == 0:
        rank[len(label)] = 0
    scan(stage, rank)
    if cuda.grid(1) == 0:
        shared.report[COUNT] = rank[len(label)]


@device_function
def _assign_number(numbering: Numbering, item: Integer) -> Flag:
    """Give the item its group's number, and say whether it is the group's first."""
    first = numbering.number[item]
    numbering.number[item] = numbering.rank[first]
    return first == item


@device_function
def _slot_of_pair(label: Array, second_label: Array, by_pair: Array, item: Integer) -> Integer:
    """The slot of this item's pair. If the pair has none, the item claims one."""
    slot = hashing.first_slot_of_pair(label[item], second_label[item], len(by_pair))
    while True:
        other = cuda.atomic.cas(by_pair, slot, u32(NOBODY), item)
        if other == NOBODY or gains.have_same_pair(label, second_label, other, item):
            return slot
        slot = hashing.next_slot(slot, len(by_pair))
