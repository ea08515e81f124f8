"""Contraction: each group becomes a vertex, and a thread adds up its edges in a hash table."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.cpu.compiled import gains
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.kernels.primitives.cpu import thread_hash
from gpugraph.kernels.primitives.cpu.balance import rows_of_thread
from gpugraph.kernels.primitives.cpu.thread_hash import ThreadTables
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cpu import serial, uncounted
from gpugraph.runtime.jit.parallel import Thread, parallel

if TYPE_CHECKING:
    from gpugraph.runtime.device import Device

ENTRIES_PER_CALL = 1 << 24  # between looks at Ctrl-C


class Members(NamedTuple):
    """Group g has the vertices vertex[first[g]:first[g + 1]]."""

    vertex: Array
    first: Array
    offsets: Array  # the entries of all earlier groups' members; per group, and one more


def contract_level(device: Device, level: Level, groups: Partition, scratch_entries: int) -> Level:
    label, volume = groups
    n_groups = len(volume)
    members = _list_members(level, label, n_groups)
    offsets = members.offsets
    max_keys = min(int(np.diff(offsets).max()), n_groups)
    tables = thread_hash.allocate(device, max_keys, thread_hash.threads_for(offsets[-1]))
    marks = np.arange(0, offsets[-1] + 1, min(scratch_entries, ENTRIES_PER_CALL))
    lengths = np.zeros(n_groups, np.int64)
    parts = []
    for first, end in pairwise([*np.unique(np.searchsorted(offsets[:-1], marks)), n_groups]):
        # Each row has space for all its members' entries. Pages that stay unused cost nothing.
        indices = np.empty(offsets[end] - offsets[first], np.uint32)
        weights = np.empty(len(indices), np.float32)
        rows = lengths, indices, weights
        _merge_rows(len(tables.key), level, label, volume, members, tables, first, end, *rows)
        starts = offsets[first:end] - offsets[first]
        parts.append(_without_gaps(starts, lengths[first:end], indices, weights))
    indices, weights = map(np.concatenate, zip(*parts, strict=True))
    indptr = np.append(0, np.cumsum(lengths)).astype(np.uint32)
    return Level(indptr, indices, weights, volume, int(lengths.max()))


@serial
def _list_members(level: Level, label: Array, n_groups: int) -> Members:
    """A counting sort of the vertices by group."""
    sizes = np.zeros(n_groups + 1, np.int64)
    entries = np.zeros(n_groups + 1, np.int64)
    for vertex in range(len(label)):
        sizes[label[vertex] + 1] += 1
        entries[label[vertex] + 1] += u32(level.indptr[vertex + 1] - level.indptr[vertex])
    first = np.cumsum(sizes)
    vertices = np.empty(len(label), u32)
    place = first.copy()
    for vertex in range(len(label)):
        vertices[place[label[vertex]]] = vertex
        place[label[vertex]] += 1
    return Members(vertices, first, np.cumsum(entries))


@parallel
def _merge_rows(
    thread: Thread,
    level: Level,
    label: Array,
    volume: Array,
    members: Members,
    tables: ThreadTables,
    first: int,
    end: int,
    lengths: Array,
    indices: Array,
    weights: Array,
) -> None:
    """Write the rows of groups first:end, with gaps between them, and their `lengths`."""
    offsets = members.offsets[first : end + 1]
    table = u32(thread.number)
    low, high = rows_of_thread(offsets, thread)
    for k in range(low, high):
        group = u32(first + k)
        start = offsets[k] - offsets[0]
        lengths[group] = _merge_row(
            level, label, volume, members, tables, table, group, indices, weights, start
        )


@uncounted
def _merge_row(
    level: Level,
    label: Array,
    volume: Array,
    members: Members,
    tables: ThreadTables,
    thread: Integer,
    group: Integer,
    indices: Array,
    weights: Array,
    start: int,
) -> Integer:
    """Write the group's row from `start`, and return its length."""
    scale = gains.contraction_scale(volume[group], gains.sum_bits(len(volume)))
    slots = thread_hash.slots_for(tables, members.offsets[group + 1] - members.offsets[group])
    length = u32(0)
    for place in range(members.first[group], members.first[group + 1]):
        vertex = members.vertex[place]
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            other = label[level.indices[entry]]
            link = gains.scaled_weight(level, entry, scale)
            if other != group and link:
                length = thread_hash.add(tables, thread, slots, length, other, link)
    for k in range(length):
        other, total = thread_hash.take(tables, thread, k)
        indices[start + k] = other
        weights[start + k] = np.float32(total) / scale
    return length


@serial
def _without_gaps(
    starts: Array, lengths: Array, indices: Array, weights: Array
) -> tuple[Array, Array]:
    """Copies of the indices and the weights, with the rows end to end. It overwrites both."""
    at = 0
    for row in range(len(starts)):
        for entry in range(starts[row], starts[row] + lengths[row]):
            indices[at], weights[at] = indices[entry], weights[entry]
            at += 1
    return indices[:at].copy(), weights[:at].copy()
