"""Contraction: each group becomes a vertex, and its edges add up in a hash table of its own.

The tables lie end to end, so packing their full slots gives the rows. They are built for a range of
groups at a time, as many as memory allows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import float32 as f32
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities import gains
from gpugraph.kernels.communities.cuda import keyed_sums
from gpugraph.kernels.communities.cuda.entries import four_entries, over_entries
from gpugraph.kernels.communities.cuda.keyed_sums import add_runs, key_in, rules, sum_in
from gpugraph.kernels.communities.types import Level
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
from gpugraph.kernels.primitives.cuda.warp import WARP, four_at, four_from, lane, team_max
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

MAX_SLOTS = 1 << 30  # in one range
SLOT_BYTES = 32  # the slot, the entry that it may become, and room for those of other ranges
END, ENTRIES, LONGEST_ROW, SLOTS = range(4)  # in a range's report


class Tables(NamedTuple):
    """Group g has slots 4 * start[g] : 4 * start[g + 1], counted from those of group `first`."""

    first: int
    start: Array
    slots: Array
    length: Array  # each group's full slots, and one more
    volume: Array
    sum_bits: int


def contract_level(gpu: Gpu, level: Level, group: Array, volume: Array, room: int) -> Level:
    """The graph of the groups, without loops. Scratch is for about `room` entries at once."""
    xp, count, m = gpu.xp, len(volume), len(level.indices)
    room = min(room, min(m, count * count) * 5 // 4 + 3 * count + 3, MAX_SLOTS)
    if gpu.memory is not None:
        room = min(room, gpu.spare_bytes() // SLOT_BYTES)
    room = max(room, 2 * min(count, m) + 4) & ~3  # any one group fits
    start, length, taken = xp.zeros((3, count + 1), np.uint32)
    offsets, first, packed, parts = xp.empty(count + 1, np.uint32), 0, 0, []
    tables = Tables(0, start, xp.empty(room, np.int64), length, volume, gains.sum_bits(count))
    while first < count:
        tables = tables._replace(first=first)
        report = together(gpu, _fill, m + len(group), level, group, tables, offsets)
        first, entries, longest, slots = report
        parts.append([xp.empty(entries - packed, dtype) for dtype in (np.uint32, np.float32)])
        gpu.launch_1d(_pack, slots // 4, tables, slots, offsets, taken, *parts[-1])
        packed = entries
    del tables
    if len(parts) > 1:
        parts = [[xp.concatenate(column) for column in zip(*parts, strict=True)]]
    ((neighbour, weight),) = parts
    return Level(offsets, neighbour, weight, volume, longest)


@kernel(max_registers=40)
def _fill(level: Level, group: Array, tables: Tables, offsets: Array, shared: Shared) -> None:
    """Fill the tables of as many groups as fit, and work out where their rows will start."""
    stage, start = stage_of(shared), tables.start
    if tables.first == 0:
        _lay_out(level, group, start, stage)
    base = start[tables.first]
    end = row_among(start, len(start), i64(base) + len(tables.slots) // 4)
    slots = 4 * i64(u32(start[end] - base))
    for slot in each(slots):
        tables.slots[slot] = 0
    barrier(stage.grid)
    over_entries(level, _add_edges, (group, tables, end))
    barrier(stage.grid)
    longest = u32(0)
    for row in each(len(offsets)):
        offsets[row], longest = tables.length[row], max(longest, tables.length[row])
    longest = team_max(i64(longest), WARP)
    if lane() == 0 and longest > shared.report[LONGEST_ROW]:
        cuda.atomic.max(shared.report, LONGEST_ROW, longest)
    scan(stage, offsets)
    if cuda.grid(1) == 0:
        shared.report[END], shared.report[ENTRIES], shared.report[SLOTS] = end, offsets[end], slots


@device_function
def _lay_out(level: Level, group: Array, start: Array, stage: Stage) -> None:
    """Give each group a table of which at least a fifth stays empty."""
    for vertex in each(len(group)):
        length = u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex])
        if length:
            cuda.atomic.add(start, group[vertex], length)
    barrier(stage.grid)
    for row in each(len(start)):
        keys = min(start[row] + 0, len(start) - 1)
        start[row] = min(keys + (keys >> 2) + 3, 2**31 - 1) >> 2
    scan(stage, start)


@device_function
def _add_edges(level: Level, context: Any, first: Any) -> int:
    (group, tables, end), (entries, tails) = context, four_entries(level, first)
    own = four_at(group, tails)
    if max(own) < tables.first or min(own) >= end:
        return 0
    other = four_at(group, four_at(level.indices, entries))
    four = entries, own, other
    added = (
        _add_edge(level, tables, end, four, 0),
        _add_edge(level, tables, end, four, 1),
        _add_edge(level, tables, end, four, 2),
        _add_edge(level, tables, end, four, 3),
    )
    add_runs(tables.length, own, added)
    return 0


@device_function
def _add_edge(level: Level, tables: Tables, end: Any, four: Any, k: int) -> Any:
    """1 if this is the first edge between its two groups."""
    entries, own, other = four
    row = own[k]
    if row == other[k] or not tables.first <= row < end or u32(entries[0] + k) != entries[k]:
        return u32(0)
    scale = rules.contraction_scale(tables.volume[row], tables.sum_bits)
    link = i64(rules.scaled_weight(level, entries[k], scale))
    if link == 0:
        return u32(0)
    first = u32(4 * u32(tables.start[row] - tables.start[tables.first]))
    slots = u32(4 * u32(tables.start[u32(row + 1)] - tables.start[row]))
    return u32(keyed_sums.add(tables.slots, first, slots, other[k], link, tables.sum_bits))


@kernel()
def _pack(
    tables: Tables, slots: int, offsets: Array, taken: Array, neighbour: Array, weight: Array
) -> None:
    quad = u32(cuda.grid(1))
    if quad >= slots // 4:
        return
    held = four_from(tables.slots, u32(4 * quad), 1, u32(4 * quad + 4))
    full = u32(i64(held[0] != 0) + i64(held[1] != 0) + i64(held[2] != 0) + i64(held[3] != 0))
    if full == 0:
        return
    row = row_of(tables.start, u32(tables.start[tables.first] + quad))
    at = u32(u32(offsets[row] - offsets[tables.first]) + cuda.atomic.add(taken, row, full))
    scale = rules.contraction_scale(tables.volume[row], tables.sum_bits)
    for k in range(4):
        if held[k] != 0:
            neighbour[at] = key_in(held[k], tables.sum_bits)
            weight[at] = f32(sum_in(held[k], tables.sum_bits)) / scale
            at = u32(at + 1)
