"""Contraction: each group becomes a vertex, and a thread adds up its edges in a hash table."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numba import prange
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu import thread_hash as tally
from gpugraph.kernels.communities.cpu.thread_hash import Tallies, rules
from gpugraph.kernels.communities.types import Level
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import parallel, serial, uncounted

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device


ENTRIES_PER_CALL = 1 << 24  # between looks at Ctrl-C


class Members(NamedTuple):
    vertex: Array  # by group
    first: Array  # per group, and one more
    entries_before: Array  # likewise


def contract_level(device: Device, level: Level, group: Array, volume: Array, room: int) -> Level:
    """The graph of the groups, without loops. Scratch is for about `room` entries at once."""
    count, members = len(volume), _members(level, group, len(volume))
    before = members.entries_before
    tallies = tally.allocate(device, min(int(np.diff(before).max()), count))
    marks = np.arange(0, before[-1] + 1, min(room, ENTRIES_PER_CALL))
    length, parts = np.zeros(count, np.int64), []
    for first, end in pairwise([*np.unique(np.searchsorted(before[:-1], marks)), count]):
        # Each row has room for all its members' entries. Pages that stay unused cost nothing.
        loose = [np.empty(before[end] - before[first], dtype) for dtype in (u32, np.float32)]
        _merge_in_parallel(level, group, volume, members, tallies, first, end, length, *loose)
        parts.append(_packed(before[first:end] - before[first], length[first:end], *loose))
    neighbour, weight = map(np.concatenate, zip(*parts, strict=True))
    start = np.append(0, np.cumsum(length)).astype(u32)
    return Level(start, neighbour, weight, volume, int(length.max()))


@serial
def _members(level: Level, group: Array, count: int) -> Members:
    first, before = np.zeros(count + 1, np.int64), np.zeros(count + 1, np.int64)
    for vertex in range(len(group)):
        first[group[vertex] + 1] += 1
        before[group[vertex] + 1] += u32(level.indptr[vertex + 1] - level.indptr[vertex])
    first, vertices = np.cumsum(first), np.empty(len(group), u32)
    place = first.copy()
    for vertex in range(len(group)):
        vertices[place[group[vertex]]] = vertex
        place[group[vertex]] += 1
    return Members(vertices, first, np.cumsum(before))


@parallel
def _merge_in_parallel(
    level: Level,
    group: Array,
    volume: Array,
    members: Members,
    tallies: Tallies,
    first: int,
    end: int,
    length: Array,
    neighbour: Array,
    weight: Array,
) -> None:
    before, threads = members.entries_before[first : end + 1], len(tallies.key)
    for thread in prange(threads):
        low, high = tally.share_of(before, thread, threads)
        for k in range(low, high):
            own, at = u32(first + k), before[k] - before[0]
            length[own] = _merge(
                level, group, volume, members, tallies, u32(thread), own, neighbour, weight, at
            )


@uncounted
def _merge(
    level: Level,
    group: Array,
    volume: Array,
    members: Members,
    tallies: Tallies,
    thread: Any,
    own: Any,
    neighbour: Array,
    weight: Array,
    at: int,
) -> Any:
    """Write group `own`'s row from `at`, and return its length."""
    scale = rules.contraction_scale(volume[own], rules.sum_bits(len(volume)))
    entries = members.entries_before[own + 1] - members.entries_before[own]
    slots, count = tally.slots_for(tallies, entries), u32(0)
    for place in range(members.first[own], members.first[own + 1]):
        vertex = members.vertex[place]
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            other = group[level.indices[entry]]
            link = rules.scaled_weight(level, entry, scale)
            if other != own and link:
                count = tally.add(tallies, thread, slots, count, other, link)
    for number in range(count):
        neighbour[at + number], total = tally.take(tallies, thread, number)
        weight[at + number] = np.float32(total) / scale
    return count


@serial
def _packed(start: Array, length: Array, neighbour: Array, weight: Array) -> tuple[Array, Array]:
    at = 0
    for row in range(len(start)):
        for entry in range(start[row], start[row] + length[row]):
            neighbour[at], weight[at] = neighbour[entry], weight[entry]
            at += 1
    return neighbour[:at].copy(), weight[:at].copy()
