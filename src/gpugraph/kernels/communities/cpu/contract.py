"""Contraction: each group becomes a vertex, and a thread adds up its edges in a hash table."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.communities.batched import cut_into_ranges
from gpugraph.kernels.communities.cpu.compiled import gains
from gpugraph.kernels.communities.types import Level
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


def contract_level(
    device: Device,
    level: Level,
    label: Array,
    degree: Array,
    scratch_entries: int,
    dtype: type = np.float32,
) -> Level:
    n_groups = len(degree)
    members, most_entries = _list_members(level, label, n_groups)
    offsets = members.offsets
    m = len(level.indices)
    tables = thread_hash.allocate(device, min(most_entries, n_groups), thread_hash.threads_for(m))
    lengths = np.zeros(n_groups, np.int64)
    indptr = np.zeros(n_groups + 1, np.uint32)
    parts = []
    longest_row = 0
    for first, end, entries in cut_into_ranges(
        device, offsets, m, min(scratch_entries, ENTRIES_PER_CALL)
    ):
        # Each row has space for all its members' entries. Pages that stay unused cost nothing.
        rows: tuple[Array, Array, Array] = (
            lengths,
            np.empty(entries, np.uint32),
            np.empty(entries, dtype),
        )
        _merge_rows(len(tables.key), level, label, degree, members, tables, first, end, *rows)
        indices, weights, longest = _without_gaps(offsets, first, end, indptr, *rows)
        parts.append((indices, weights))
        longest_row = max(longest_row, longest)
    if len(parts) > 1:
        indices, weights = map(np.concatenate, zip(*parts, strict=True))
    return Level(indptr, indices, weights, degree, longest_row)


@serial
def _list_members(level: Level, label: Array, n_groups: int) -> tuple[Members, int]:
    """A counting sort of the vertices by group; and the most entries that any group has."""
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
    return Members(vertices, first, np.cumsum(entries)), entries.max()


@parallel
def _merge_rows(
    thread: Thread,
    level: Level,
    label: Array,
    degree: Array,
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
            level, label, degree, members, tables, table, group, indices, weights, start
        )


@uncounted
def _merge_row(
    level: Level,
    label: Array,
    degree: Array,
    members: Members,
    tables: ThreadTables,
    thread: Integer,
    group: Integer,
    indices: Array,
    weights: Array,
    start: int,
) -> Integer:
    """Write the group's row from `start`, and return its length."""
    scale = gains.contraction_scale(degree[group], gains.sum_bits(len(degree)))
    slots = thread_hash.slots_for(tables, members.offsets[group + 1] - members.offsets[group])
    length = u32(0)
    for place in range(members.first[group], members.first[group + 1]):
        vertex = members.vertex[place]
        for entry in range(level.indptr[vertex], level.indptr[u32(vertex + 1)]):
            other = label[level.indices[entry]]
            link = gains.contracted_link(level, entry, scale)
            if other != group and link:
                length = thread_hash.add(tables, thread, slots, length, other, link)
    for k in range(length):
        other, total = thread_hash.take(tables, thread, k)
        indices[start + k] = other
        gains.store_contracted(weights, start + k, total, scale)
    return length


@serial
def _without_gaps(
    offsets: Array,
    first: int,
    end: int,
    indptr: Array,
    lengths: Array,
    indices: Array,
    weights: Array,
) -> tuple[Array, Array, int]:
    """Copies of the indices and the weights, with rows first:end end to end; and the longest row.

    It overwrites both, and carries `indptr` on from `first`.
    """
    at = 0
    for row in range(first, end):
        start = offsets[row] - offsets[first]
        for entry in range(start, start + lengths[row]):
            indices[at], weights[at] = indices[entry], weights[entry]
            at += 1
        indptr[row + 1] = indptr[first] + at
    return indices[:at].copy(), weights[:at].copy(), lengths[first:end].max()
