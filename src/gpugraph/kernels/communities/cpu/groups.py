"""Numbering groups of vertices by their first members, and scoring them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu.compiled import gains
from gpugraph.kernels.communities.types import Level, Partition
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
    device: Device, level: Level, groups: Partition, total_degree: int
) -> tuple[Partition, int, int]:
    label, first_member = _number(groups.label, len(groups.volume), groups.label, 0)
    renumbered = Partition(label, groups.volume[groups.label[first_member]])
    if not total_degree:
        return renumbered, 0, 0
    return renumbered, cut(device, level, label), _squared_shares(renumbered.volume, total_degree)


def cut(device: Device, level: Level, label: Array) -> int:
    totals = np.empty(cores.threads_for(len(level.indices)), np.int64)
    _cut(len(totals), level, label, totals)
    return int(totals.sum())


def number_pairs(
    device: Device, label: Array, bound: int, second_label: Array
) -> tuple[Array, Array, Array]:
    number, first_item = _number(label, bound, second_label, min(2 * len(label), 2**31 - 1))
    return number, label[first_item], second_label[first_item]


def starting_state(
    device: Device, degree: Array, groups: Partition, homes: int
) -> tuple[Array, Array, Array]:
    volume = np.concatenate([np.zeros(homes, np.int64), groups.volume])
    return groups.label + u32(homes), volume, (degree > 0).view(np.uint8)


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
    sums = np.zeros(bound, np.int64)
    for item in range(len(label)):
        sums[label[item]] += values[item]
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
def _squared_shares(volumes: Array, total_degree: int) -> int:
    total = 0
    for volume in volumes:
        total += gains.squared_share(volume, total_degree)
    return total
