"""Contraction: each group becomes a vertex, and its edges add up in a hash table of its own.

The tables lie end to end, so packing their full slots gives the rows. They are built for a range of
groups at a time, as many as memory allows. Their sizes count in quads, of four slots each.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.entries import four_entries, over_entries
from gpugraph.kernels.communities.gains import sum_bits
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.kernels.primitives.cuda import keyed_sums
from gpugraph.kernels.primitives.cuda.cooperative import (
    Shared,
    Stage,
    each,
    scan,
    stage_of,
    together,
)
from gpugraph.kernels.primitives.cuda.grid import barrier
from gpugraph.kernels.primitives.cuda.rows import row_among, row_of
from gpugraph.kernels.primitives.cuda.warp import WARP, Four, four_at, four_from, lane, team_max
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

MAX_SLOTS = 1 << 30  # in one range, so that slots are counted in 32 bits
ENTRY_DTYPES = np.uint32, np.float32  # an index and a weight
SLOT_BYTES = itemsize(np.int64, *ENTRY_DTYPES)  # a slot, and the entry that it may become
BUDGET_MARGIN = 2  # a range takes half of what is spare, and leaves the rest to the others' rows
# A range's report: the group after its last, the entries so far, the longest row, and its slots.
END, ENTRIES, LONGEST_ROW, SLOTS = range(4)


class Tables(NamedTuple):
    """Group g has quads start[g]:start[g + 1], and `slots` begins with those of group `first`."""

    first: int
    start: Array
    slots: Array
    length: Array  # each group's count of full slots, and one more
    volume: Array
    sum_bits: int


def contract_level(gpu: Gpu, level: Level, groups: Partition, scratch_entries: int) -> Level:
    xp = gpu.xp
    label, volume = groups
    n_groups = len(volume)
    capacity = _count_slots(gpu, len(level.indices), n_groups, scratch_entries)
    start, length, written = xp.zeros((3, n_groups + 1), np.uint32)
    indptr = xp.empty(n_groups + 1, np.uint32)
    tables = Tables(0, start, xp.empty(capacity, np.int64), length, volume, sum_bits(n_groups))
    work = len(level.indices) + len(label)
    parts = []
    packed_entries = 0
    while tables.first < n_groups:
        end, entries, longest_row, slots = together(gpu, _fill, work, level, label, tables, indptr)
        parts.append([xp.empty(entries - packed_entries, dtype) for dtype in ENTRY_DTYPES])
        gpu.launch_1d(_pack, slots // 4, tables, slots, indptr, written, parts[-1][0], parts[-1][1])
        packed_entries = entries
        tables = tables._replace(first=end)
    del tables
    if len(parts) > 1:
        parts = [[xp.concatenate(column) for column in zip(*parts, strict=True)]]
    indices, weights = parts[0]
    return Level(indptr, indices, weights, volume, longest_row)


def _count_slots(gpu: Gpu, m: int, n_groups: int, scratch_entries: int) -> int:
    """How many slots to allocate: whole quads, and enough for any one group."""
    for_all_groups = min(m, n_groups * n_groups) * 5 // 4 + 3 * n_groups + 3  # see `_size_tables`
    for_one_group = 2 * min(n_groups, m) + 4
    slots = min(scratch_entries, for_all_groups, MAX_SLOTS)
    if gpu.memory is not None:
        slots = min(slots, gpu.spare_bytes() // (BUDGET_MARGIN * SLOT_BYTES))
    return max(slots, for_one_group) // 4 * 4


@kernel(max_registers=40)
def _fill(level: Level, label: Array, tables: Tables, indptr: Array, shared: Shared) -> None:
    """Fill the tables of as many groups as fit, and work out where their rows will start."""
    stage = stage_of(shared)
    start = tables.start
    if tables.first == 0:
        _size_tables(level, label, start, stage)
    base = start[tables.first]
    end = row_among(start, len(start), i64(base) + len(tables.slots) // 4)
    slots = 4 * i64(u32(start[end] - base))
    for slot in each(slots):
        tables.slots[slot] = 0
    barrier(stage.grid)
    over_entries(level, _add_four_edges, (label, tables, end))
    barrier(stage.grid)
    longest = u32(0)
    for group in each(len(indptr)):
        length = tables.length[group]
        longest = max(longest, length)
        indptr[group] = length
    longest = team_max(i64(longest), WARP)
    if lane() == 0 and longest > shared.report[LONGEST_ROW]:
        cuda.atomic.max(shared.report, LONGEST_ROW, longest)
    scan(stage, indptr)
    if cuda.grid(1) == 0:
        entries = indptr[end]
        shared.report[END] = end
        shared.report[ENTRIES] = entries
        shared.report[SLOTS] = slots


@device_function
def _size_tables(level: Level, label: Array, start: Array, stage: Stage) -> None:
    """Set `start`, from zeros, so that at least about a fifth of each table stays empty."""
    for vertex in each(len(label)):
        length = u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex])
        if length:
            cuda.atomic.add(start, label[vertex], length)
    barrier(stage.grid)
    for group in each(len(start)):
        max_keys = min(start[group] + 0, len(start) - 1)  # its entries, or the number of groups
        start[group] = min(max_keys + (max_keys >> 2) + 3, 2**31 - 1) >> 2
    scan(stage, start)


@device_function
def _add_four_edges(level: Level, context: tuple[Array, Tables, Integer], first: Integer) -> int:
    """A visitor for `over_entries`, which has nothing to sum."""
    label, tables, end = context
    entries, tails = four_entries(level, first)
    tail_groups = four_at(label, tails)
    if max(tail_groups) < tables.first or min(tail_groups) >= end:
        return 0
    head_groups = four_at(label, four_at(level.indices, entries))
    edges = entries, tail_groups, head_groups
    new_keys = (
        _add_edge(level, tables, end, edges, 0),
        _add_edge(level, tables, end, edges, 1),
        _add_edge(level, tables, end, edges, 2),
        _add_edge(level, tables, end, edges, 3),
    )
    keyed_sums.add_runs(tables.length, tail_groups, new_keys)
    return 0


@device_function
def _add_edge(
    level: Level, tables: Tables, end: Integer, edges: tuple[Four, Four, Four], k: int
) -> Integer:
    """Add the k-th edge, unless it is a repeat. Returns 1 if it is the first between its groups."""
    entries, tail_groups, head_groups = edges
    group = tail_groups[k]
    other = head_groups[k]
    if group == other or not tables.first <= group < end or u32(entries[0] + k) != entries[k]:
        return u32(0)
    scale = gains.contraction_scale(tables.volume[group], tables.sum_bits)
    link = i64(gains.scaled_weight(level, entries[k], scale))
    if link == 0:
        return u32(0)
    first = u32(4 * u32(tables.start[group] - tables.start[tables.first]))
    slots = u32(4 * u32(tables.start[u32(group + 1)] - tables.start[group]))
    return u32(keyed_sums.add(tables.slots, first, slots, other, link, tables.sum_bits))


@kernel()
def _pack(
    tables: Tables, slots: int, indptr: Array, written: Array, indices: Array, weights: Array
) -> None:
    """Each thread appends the full slots of one quad to their group's row."""
    quad = u32(cuda.grid(1))
    if quad >= slots // 4:
        return
    held = four_from(tables.slots, u32(4 * quad), 1, u32(4 * quad + 4))
    full = u32(i64(held[0] != 0) + i64(held[1] != 0) + i64(held[2] != 0) + i64(held[3] != 0))
    if full == 0:
        return
    group = row_of(tables.start, u32(tables.start[tables.first] + quad))
    at = u32(u32(indptr[group] - indptr[tables.first]) + cuda.atomic.add(written, group, full))
    scale = gains.contraction_scale(tables.volume[group], tables.sum_bits)
    for k in range(4):
        if held[k] != 0:
            indices[at] = keyed_sums.key_in(held[k], tables.sum_bits)
            weights[at] = f32(keyed_sums.sum_in(held[k], tables.sum_bits)) / scale
            at = u32(at + 1)
