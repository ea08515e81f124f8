"""Numbering groups of vertices by their first members, and scoring them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu import links
from gpugraph.kernels.communities.cpu.thread_hash import rules
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


def totals(device: Device, label: Array, count: int, values: Array) -> Array:
    """The sum of int64 `values` in each of `count` groups."""
    return _totals(label, count, values)


def survey(
    device: Device, level: Level, given: Partition, total: int
) -> tuple[Partition, int, int]:
    """The groups, renumbered; and unless `total` is 0, their cut and their `squared_share`s."""
    label, member = _number(given.label, len(given.volume), given.label, 0)
    groups = Partition(label, given.volume[given.label[member]])
    if not total:
        return groups, 0, 0
    return groups, links.cut(level, label), _squares(groups.volume, total)


def cut(device: Device, level: Level, label: Array) -> int:
    """The units of the entries between groups."""
    return links.cut(level, label)


def pair_up(device: Device, label: Array, bound: int, also: Array) -> tuple[Array, Array, Array]:
    """Numbers for the distinct pairs of `label`, below `bound`, and `also`; and each one's pair."""
    number, member = _number(label, bound, also, min(2 * len(label), 2**31 - 1))
    return number, label[member], also[member]


def starting_moves(
    device: Device, level: Level, start: Partition, offset: int
) -> tuple[Array, ...]:
    """The labels, volumes and `woken` of `Moves`, with `offset` empty communities first."""
    volume = np.concatenate([np.zeros(offset, np.int64), start.volume])
    return start.label + u32(offset), volume, (level.degree > 0).view(np.uint8)


@serial
def _number(label: Array, bound: int, also: Array, slots: int) -> tuple[Array, Array]:
    """Each item's number, and each number's first item."""
    number, member, count = np.empty(len(label), u32), np.empty(len(label), np.int64), 0
    direct, hashed = np.full(bound, NOBODY, u32), np.full(slots, NOBODY, u32)
    for item in range(len(label)):
        first = direct[label[item]] = min(direct[label[item]], u32(item))
        if slots and also[first] != also[item]:
            slot = rules.pair_slot(label[item], also[item], slots)
            while hashed[slot] != NOBODY and not rules.are_alike(label, also, hashed[slot], item):
                slot = u32(slot + 1) if u32(slot + 1) < slots else u32(0)
            first = hashed[slot] = min(hashed[slot], u32(item))
        member[count], number[item] = item, count  # as if it were first, which spares a branch
        number[item] = number[first]
        count += first == item
    return number, member[:count]


@serial
def _totals(label: Array, count: int, values: Array) -> Array:
    sums = np.zeros(count, np.int64)
    for item in range(len(label)):
        sums[label[item]] += values[item]
    return sums


@serial
def _squares(volumes: Array, total: int) -> int:
    squares = 0
    for volume in volumes:
        squares += rules.squared_share(volume, total)
    return squares
