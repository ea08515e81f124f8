"""Contraction: each group becomes a vertex, and its edges add up in a hash table of its own.

The tables lie end to end, so packing their full slots in order gives the rows. They are built for a
range of groups at a time, as many as memory allows.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.compiled import gains
from gpugraph.kernels.communities.cuda.entries import over_entries
from gpugraph.kernels.communities.gains import sum_bits
from gpugraph.kernels.communities.types import Level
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
from gpugraph.kernels.primitives.cuda.rows import row_among, row_from, row_of
from gpugraph.kernels.primitives.cuda.warp import (
    WARP,
    Four,
    ballot,
    four_at,
    four_from,
    lane,
    team_max,
)
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

MAX_SLOTS = 1 << 30  # in one range, so that slots are counted in 32 bits
SLOT_BYTES = itemsize(np.int64, np.uint32, np.float32)  # a slot, and the entry that it may become
BUDGET_MARGIN = 2  # a range takes half of what is spare, and leaves the rest to the others' rows
PACKED_PER_THREAD = 16  # slots; more need fewer searches for a group, but leave fewer threads
# A range's report: the group after its last, its entries, its longest row, and its slots.
END, ENTRIES, LONGEST_ROW, SLOTS = range(4)


class Tables(NamedTuple):
    """Group g has slots start[g]:start[g + 1], and `slots` begins with those of group `first`."""

    first: int
    start: Array
    slots: Array
    is_full: Array  # a word for each WARP slots, with a bit for each; and some spare words
    full_before: Array  # how many slots are full before each word
    degree: Array  # per group
    sum_bits: int


def contract_level(
    gpu: Gpu,
    level: Level,
    label: Array,
    degree: Array,
    scratch_entries: int,
    dtype: type = np.float32,
) -> Level:
    xp = gpu.xp
    n_groups = len(degree)
    capacity = _count_slots(gpu, len(level.indices), n_groups, scratch_entries)
    start = xp.zeros(n_groups + 1, np.uint32)
    indptr = xp.empty(n_groups + 1, np.uint32)
    is_full, full_before = xp.empty((2, capacity // WARP + 4), np.uint32)
    slots = xp.empty(capacity, np.int64)
    tables = Tables(0, start, slots, is_full, full_before, degree, sum_bits(n_groups))
    del slots, is_full, full_before
    work = len(level.indices) + len(label)
    parts = []
    packed = longest_row = 0
    while tables.first < n_groups:
        end, entries, longest, used = together(
            gpu, _fill, work, level, label, tables, packed, indptr
        )
        indices, weights = xp.empty(entries, np.uint32), xp.empty(entries, dtype)
        threads = -(-used // (PACKED_PER_THREAD * WARP)) * WARP
        gpu.launch_1d(_pack, threads, tables, used, indices, weights)
        parts.append((indices, weights))
        packed += entries
        longest_row = max(longest_row, longest)
        tables = tables._replace(first=end)
    del tables
    if len(parts) > 1:
        indices, weights = map(xp.concatenate, zip(*parts, strict=True))
    return Level(indptr, indices, weights, degree, longest_row)


def _count_slots(gpu: Gpu, m: int, n_groups: int, scratch_entries: int) -> int:
    """How many slots to allocate: at least enough for any one group. See `_size_tables`."""
    slots = min(min(m, n_groups * n_groups, scratch_entries) * 5 // 4, MAX_SLOTS)
    if gpu.memory is not None:
        slots = min(slots, gpu.spare_bytes() // (BUDGET_MARGIN * SLOT_BYTES))
    return max(slots, min(n_groups, m) * 5 // 4)


@kernel(max_registers=40)
def _fill(
    level: Level, label: Array, tables: Tables, packed: int, indptr: Array, shared: Shared
) -> None:
    """Fill the tables of as many groups as fit, whose rows will follow `packed` entries."""
    stage = stage_of(shared)
    start = tables.start
    if tables.first == 0:
        _size_tables(level, label, start, stage)
    base = start[tables.first]
    end = row_among(start, len(start), i64(base) + len(tables.slots))
    used = u32(start[end] - base)
    for slot in each(used):
        tables.slots[slot] = 0
    barrier(stage.grid)
    over_entries(level, _add_four_edges, (label, tables, end))
    barrier(stage.grid)
    _mark_full_slots(tables, used)
    scan(stage, tables.full_before[: used // WARP + 1])
    longest = u32(0)
    for k in each(end + 1 - tables.first):
        group = u32(tables.first + k)
        row_start = _full_before(tables, u32(start[group] - base))
        indptr[group] = packed + row_start
        if group < end:
            row_end = _full_before(tables, u32(start[u32(group + 1)] - base))
            longest = max(longest, u32(row_end - row_start))
    longest = team_max(i64(longest), WARP)
    if lane() == 0 and longest > shared.report[LONGEST_ROW]:
        cuda.atomic.max(shared.report, LONGEST_ROW, longest)
    if cuda.grid(1) == 0:
        shared.report[END] = end
        shared.report[ENTRIES] = _full_before(tables, used)
        shared.report[SLOTS] = used


@device_function
def _size_tables(level: Level, label: Array, start: Array, stage: Stage) -> None:
    """Set `start`, from zeros, so that about a fifth of each table stays empty, at least."""
    for vertex in each(len(label)):
        length = u32(level.indptr[u32(vertex + 1)] - level.indptr[vertex])
        if length:
            cuda.atomic.add(start, label[vertex], length)
    barrier(stage.grid)
    for group in each(len(start)):
        max_keys = min(start[group] + 0, len(start) - 1)  # its entries, or the number of groups
        start[group] = min(max_keys + (max_keys >> 2), 2**31 - 1)
    scan(stage, start)


@device_function
def _add_four_edges(
    level: Level, context: tuple[Array, Tables, Integer], entries: Four, tails: Four
) -> int:
    """A visitor for `over_entries`, which has nothing to sum."""
    label, tables, end = context
    tail_groups = four_at(label, tails)
    if max(tail_groups) < tables.first or min(tail_groups) >= end:
        return 0
    head_groups = four_at(label, four_at(level.indices, entries))
    for k in range(4):
        group = tail_groups[k]
        is_repeat = u32(entries[0] + k) != entries[k]
        if group != head_groups[k] and tables.first <= group < end and not is_repeat:
            _add_edge(level, tables, entries[k], group, head_groups[k])
    return 0


@device_function
def _add_edge(level: Level, tables: Tables, entry: Integer, group: Integer, other: Integer) -> None:
    scale = gains.contraction_scale(tables.degree[group], tables.sum_bits)
    link = gains.contracted_link(level, entry, scale)
    if link:
        first = u32(tables.start[group] - tables.start[tables.first])
        slots = u32(tables.start[u32(group + 1)] - tables.start[group])
        keyed_sums.add(tables.slots, first, slots, other, link, tables.sum_bits)


@device_function
def _mark_full_slots(tables: Tables, used: Integer) -> None:
    """Set `is_full` up to the word of slot `used`, and `full_before` to each word's count."""
    word = u32(4 * (cuda.grid(1) // WARP))
    while word <= used // WARP:
        slot = u32(word * WARP + lane())
        held = i64(0), i64(0), i64(0), i64(0)
        if slot < used:
            held = four_from(tables.slots, slot, WARP, used)
        for k in range(4):
            bits = ballot(u32(slot + k * WARP) < used and held[k] != 0)
            if lane() == k:
                tables.is_full[u32(word + k)] = bits
                tables.full_before[u32(word + k)] = cuda.popc(bits)
        word = u32(word + 4 * (cuda.gridsize(1) // WARP))


@device_function
def _full_before(tables: Tables, slot: Integer) -> Integer:
    word = u32(slot // WARP)
    lower = u32(u32(u32(1) << u32(slot % WARP)) - 1)
    return u32(tables.full_before[word] + cuda.popc(u32(tables.is_full[word] & lower)))


@kernel()
def _pack(tables: Tables, used: int, indices: Array, weights: Array) -> None:
    """Each full slot becomes an entry. A warp takes a run of slots."""
    slot = u32(cuda.grid(1) // WARP * (WARP * PACKED_PER_THREAD) + lane())
    end = min(u32(slot + WARP * PACKED_PER_THREAD), u32(used))
    if slot >= end:
        return
    base = tables.start[tables.first]
    group = row_of(tables.start, u32(base + slot))
    while slot < end:
        held = four_from(tables.slots, slot, WARP, u32(used))
        for k in range(4):
            if slot < end and held[k] != 0:
                group = row_from(tables.start, group, u32(base + slot))
                scale = gains.contraction_scale(tables.degree[group], tables.sum_bits)
                at = _full_before(tables, slot)
                indices[at] = keyed_sums.key_in(held[k], tables.sum_bits)
                total = keyed_sums.sum_in(held[k], tables.sum_bits)
                gains.store_contracted(weights, at, total, scale)
            slot = u32(slot + WARP)
