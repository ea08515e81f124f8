"""Numbering groups of vertices by their first members, and scoring them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu.compiled import gains, volumes
from gpugraph.kernels.communities.types import Level, Partition, Terms
from gpugraph.kernels.primitives.cpu.compiled import hashing
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial
from gpugraph.runtime.jit.parallel import Thread, own_range, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def sum_by_label(device: Device, label: Array, bound: int, values: Array) -> Array:
    return _sum_by_label(label, bound, values)


def renumber_and_score(
    device: Device, level: Level, groups: Partition, terms: Terms, needs_cut: bool
) -> tuple[Partition, int, int]:
    label, first_member = _number(groups.label, groups.n_groups, groups.label, 0)
    volume, share = _volumes_of(groups, first_member, terms)
    renumbered = Partition(label, volume, len(first_member))
    return renumbered, cut(device, level, label) if needs_cut else 0, share


def cut(device: Device, level: Level, label: Array) -> int:
    totals = np.empty(cores.threads_for(len(level.indices)), np.int64)
    _cut(len(totals), level, label, totals)
    return sum(totals.tolist())


def number_pairs(
    device: Device, label: Array, bound: int, second_label: Array
) -> tuple[Array, Array, Array]:
    number, first_item = _number(label, bound, second_label, min(2 * len(label), 2**31 - 1))
    return number, label[first_item], second_label[first_item]


def starting_state(
    device: Device, degree: Array, vertex_volume: Array, groups: Partition, homes: int
) -> tuple[Array, Array, Array]:
    return _starting_state(degree, vertex_volume, groups, homes)


@serial
def _starting_state(
    degree: Array, vertex_volume: Array, groups: Partition, homes: int
) -> tuple[Array, Array, Array]:
    columns = len(vertex_volume) // len(degree)
    label = np.empty(len(degree), np.uint32)
    active = np.empty(len(degree), np.uint8)
    for vertex in range(len(degree)):
        label[vertex] = groups.label[vertex] + homes
        active[vertex] = gains.starts_active(degree[vertex], vertex_volume[vertex * columns], homes)
    volume = np.zeros(homes * columns + len(groups.volume), np.int64)
    for at in range(len(groups.volume)):
        volume[homes * columns + at] = groups.volume[at]
    return label, volume, active


@serial
def _number(label: Array, bound: int, second_label: Array, slots: int) -> tuple[Array, Array]:
    """Each item's number, and each number's first item. With no `slots`, only `label` counts.

    Most items have the same pair as the first with their label. Only the others need a hash table.
    """
    number = np.empty(len(label), u32)
    first_item = np.empty(len(label), np.int64)
    by_label = np.full(bound, NOBODY, u32)
    by_pair: Array = np.full(slots, NOBODY, u32)
    count = 0
    for item in range(len(label)):
        first = by_label[label[item]] = min(by_label[label[item]], u32(item))
        if slots and second_label[first] != second_label[item]:
            slot = hashing.first_slot_of_pair(label[item], second_label[item], slots)
            while by_pair[slot] != NOBODY:
                if gains.have_same_pair(label, second_label, by_pair[slot], item):
                    break
                slot = hashing.next_slot(slot, slots)
            first = by_pair[slot] = min(by_pair[slot], u32(item))
        # Treating every item as a first one, and then correcting that, spares a branch.
        first_item[count] = item
        number[item] = count
        number[item] = number[first]
        count += first == item
    return number, first_item[:count]


@serial
def _sum_by_label(label: Array, bound: int, values: Array) -> Array:
    columns = len(values) // len(label)
    sums = np.zeros(bound * columns, np.int64)
    for item in range(len(label)):
        for column in range(columns):
            sums[label[item] * columns + column] += values[item * columns + column]
    return sums


@parallel
def _cut(thread: Thread, level: Level, label: Array, totals: Array) -> None:
    total = 0
    for vertex in own_range(thread, len(label)):
        of_row = 0
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            of_row += gains.units(level, entry) * (label[level.indices[entry]] != label[vertex])
        total += of_row
    totals[thread.number] = total


@serial
def _volumes_of(groups: Partition, members: Array, terms: Terms) -> tuple[Array, int]:
    """The volumes of these vertices' groups, and the sum of their expected shares."""
    volume = np.empty(len(members) * volumes.columns(terms), np.int64)
    share = 0
    for number in range(len(members)):
        group = groups.label[members[number]]
        share += volumes.expected_share(terms, groups.volume, group)
        for column in range(volumes.columns(terms)):
            own = groups.volume[volumes.place(terms, group, column)]
            volume[volumes.place(terms, number, column)] = own
    return volume, share
