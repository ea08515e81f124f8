"""Brandes' algorithm for groups of up to 32 sources, with the whole GPU on each level.

A cell is one vertex in one group. It has a bit mask of the sources that reached it, and a row of
values, one per source: first path counts, then coefficients. One look at a neighbour's mask thus
serves 32 searches. One cooperative launch runs every level of many groups.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph._numba_cuda import cuda, device_function, kernel
from gpugraph.device import Array
from gpugraph.kernels.arrays import Pieces, Searchable, Sources, Tally
from gpugraph.kernels.cuda.bc_gather import (
    LIST_SLOTS,
    TEAM,
    THREADS,
    gather,
    member,
    own_bit,
    own_source,
)
from gpugraph.kernels.cuda.grid import SIGNALS, Grid, barrier, must_stop, take_slots
from gpugraph.kernels.cuda.warp import (
    WARP,
    lane,
    team_or,
    team_sum,
    warp_any,
    warp_reserve,
)
from gpugraph.kernels.path_counts import COUNT_LIMIT, FIRST_COUNT, OVERFLOWED

if TYPE_CHECKING:
    from gpugraph._gpu import Gpu

REGISTERS = 64
BLOCKS_PER_MULTIPROCESSOR = 1
CELLS = 1 << 20  # per launch: more share the cost of barriers, fewer stay better in cache
DENSE_SHARE = 64  # after a level with 1/64 of the pieces, trying them all beats finding the next


class Groups(NamedTuple):
    count: Any
    width: Any  # sources per group; even
    stride: Any  # cells per group: the vertices, then a spare for each hub
    cells: Any
    masks: Array  # [0, cells): sources seen; [cells, 2 * cells): sources arriving
    value: Array
    weight: Array  # per source; 0 for padding, and once its counts overflow


class Levels(NamedTuple):
    """The pieces of every level, one level after another."""

    item: Array  # group * pieces + piece
    mask: Array  # the sources for which the piece's owner is at this level
    size: Array  # per level


def at_once(gpu: Gpu, graph: Searchable, long_tail: bool = False) -> int:
    cells = CELLS * (32 if long_tail else 1)  # many narrow levels make barriers the main cost
    return WARP * max(1, cells // len(graph.pieces.owner))


def search(
    gpu: Gpu, graph: Searchable, sources: Sources, tally: Tally, long_tail: bool = False
) -> np.ndarray:
    """Add the sources' dependencies to the tally; return 0 for each, or OVERFLOWED."""
    xp, pieces, total = gpu.xp, graph.pieces, len(sources.vertex)
    stride, items = graph.n + len(pieces.hubs), len(pieces.owner)
    cell_bytes, fixed = 8 * (stride + items), 4 * graph.n + 8 * (total + WARP)
    wanted = min(at_once(gpu, graph, long_tail), (2**31 - 1) // items, total + 1)
    fit = gpu.count_that_fit(cell_bytes * 3, -(-wanted // 2), "one search", fixed) * 2
    width = min(WARP, fit, total + total % 2)
    launches = -(
        -total // (max(1, (fit + WARP - 1) // WARP if fit > total else fit // WARP) * width)
    )
    count = -(-total // (launches * width))

    weight = xp.zeros(total + width)
    weight[:total] = sources.weight
    masks, value = xp.empty(2 * count * stride, np.uint32), xp.empty(count * stride * width)
    queue = xp.empty((2, count * items * width), np.uint32)
    signals = xp.zeros(SIGNALS, np.uint32)
    blocks = gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR
    for start in range(0, total, count * width):
        vertices = sources.vertex[start : start + count * width]
        used = -(-len(vertices) // width)
        shape = map(u32, (used, width, stride, used * stride))
        groups = Groups(*shape, masks, value, weight[start:])  # type: ignore[call-arg]
        levels = Levels(queue[0], queue[1], xp.zeros(graph.n + 1, np.uint32))
        gpu.launch(
            _search,
            blocks,
            THREADS,
            pieces,
            groups,
            levels,
            vertices,
            tally,
            signals,
            gpu.stop_flag,
        )
        del levels
    return np.where(gpu.download(weight[:total]) == 0, OVERFLOWED, 0)


@kernel(REGISTERS)
def _search(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    sources: Array,
    tally: Tally,
    signals: Array,
    stop: Array,
) -> None:
    grid, hits = (
        Grid(signals, stop, cuda.shared.array(1, u32)),
        cuda.shared.array(LIST_SLOTS, u32, alignment=8),
    )
    _clear(pieces, groups, len(sources))
    barrier(grid)
    _plant(pieces, groups, levels, sources)
    barrier(grid)

    items = u32(groups.count * len(pieces.owner))
    level, low, high = u32(0), u32(0), levels.size[0]
    while low < high:
        level = u32(level + 1)
        if must_stop(grid, level):
            return
        dense = u32(high - low) > items // DENSE_SHARE
        if not dense:
            _find_next_level(pieces, groups, levels, grid, level, low, high)
            barrier(grid)
        first, end = (u32(0), items) if dense else (high, u32(high + levels.size[level]))
        _count_paths(pieces, groups, levels, grid, hits, first, end, dense)
        barrier(grid)
        if dense:
            _list_arrivals(pieces, groups, levels, level, high)
        else:
            _admit_arrivals(pieces, groups, levels, first, end)
        barrier(grid)
        low, high = high, u32(high + levels.size[level])

    _turn_back(pieces, groups, tally)
    while level > (0 if tally.endpoints else 1):
        barrier(grid)
        level = u32(level - 1)
        if must_stop(grid, level):
            return
        low, high = u32(low - levels.size[level]), low
        _depend(pieces, groups, levels, grid, hits, tally, level, low, high)


@device_function
def _clear(pieces: Pieces, groups: Groups, source_count: int) -> None:
    """No source has reached any cell, except that the last group's padding has reached all."""
    for cell in range(cuda.grid(1), groups.cells, cuda.gridsize(1)):
        earlier = u32(u32(cell) // groups.stride * groups.width)
        present = min(groups.width, u32(source_count - earlier))
        groups.masks[cell] = u32(u64(0xFFFFFFFF) << u64(present))
        groups.masks[groups.cells + cell] = 0
    for job in range(cuda.grid(1), _hub_values(pieces, groups), cuda.gridsize(1)):
        groups.value[_hub_value(pieces, groups, job)[1]] = 0.0


@device_function
def _hub_values(pieces: Pieces, groups: Groups) -> int:
    return len(pieces.hubs) * groups.count * groups.width


@device_function
def _hub_value(pieces: Pieces, groups: Groups, job: int) -> tuple[Any, int, int]:
    """For one source of one hub: the vertex, where its value lies, and where its spare lies."""
    row, source = u32(u32(job) // groups.width), u32(u32(job) % groups.width)
    hubs = u32(len(pieces.hubs))
    base, hub = u32(row // hubs * groups.stride), u32(row % hubs)
    vertex, spare = pieces.hubs[hub], u32(groups.stride - hubs + hub)
    return vertex, _row(groups, base + vertex) + source, _row(groups, base + spare) + source


@device_function
def _row(groups: Groups, cell: Any) -> Any:
    return u32(u32(cell) * groups.width)


@device_function
def _plant(pieces: Pieces, groups: Groups, levels: Levels, sources: Array) -> None:
    for job in range(cuda.grid(1), len(sources), cuda.gridsize(1)):
        group, source, vertex = u32(job // groups.width), u32(job % groups.width), sources[job]
        cell, bit = u32(group * groups.stride + vertex), u32(u32(1) << source)
        groups.masks[cell] |= bit
        groups.value[_row(groups, cell) + source] = FIRST_COUNT
        slot = cuda.atomic.add(levels.size, 0, _piece_count(pieces, vertex))
        _enqueue(pieces, levels, slot, group, vertex, bit)


@device_function
def _piece_count(pieces: Pieces, vertex: Any) -> Any:
    return u32(pieces.first[u32(vertex + 1)] - pieces.first[vertex])


@device_function
def _enqueue(pieces: Pieces, levels: Levels, slot: Any, group: Any, vertex: Any, mask: Any) -> None:
    item = u32(group * len(pieces.owner) + pieces.first[vertex])
    for k in range(_piece_count(pieces, vertex)):
        levels.item[u32(slot + k)], levels.mask[u32(slot + k)] = item + k, mask


@device_function
def _unpack(pieces: Pieces, groups: Groups, item: Any) -> tuple[Any, Any, Any]:
    """An item's group, its piece, and the group's first cell."""
    group = u32(item // u32(len(pieces.owner)))
    return group, u32(item - group * u32(len(pieces.owner))), u32(group * groups.stride)


@device_function
def _take_slot(grid: Grid, low: Any) -> Any:
    return u32(low + take_slots(grid, WARP // TEAM) + u32(lane() // TEAM))


@device_function
def _find_next_level(
    pieces: Pieces, groups: Groups, levels: Levels, grid: Grid, level: Any, low: Any, high: Any
) -> None:
    """Push the masks of [low, high) along edges. Whoever touches a cell first queues it."""
    rows, slot = pieces.outgoing, _take_slot(grid, low)
    while warp_any(slot < high):
        group, base, mask, edge, end = u32(0), u32(0), u32(0), u32(0), u32(0)
        if slot < high:
            group, piece, base = _unpack(pieces, groups, levels.item[slot])
            edge, end = u32(rows.start[piece] + member()), rows.start[u32(piece + 1)]
            mask = levels.mask[slot]
        while warp_any(edge < end):
            head, found = u32(0), u32(0)
            if edge < end:
                head = rows.neighbour[edge]
                new = u32(mask & ~groups.masks[u32(base + head)])
                if new and not cuda.atomic.or_(groups.masks, u32(groups.cells + base + head), new):
                    found = _piece_count(pieces, head)
            if warp_any(found > 0):
                place = u32(high + warp_reserve(levels.size, level, found))
                if found:
                    _enqueue(pieces, levels, place, group, head, u32(0))
            edge = u32(edge + TEAM)
        slot = _take_slot(grid, low)


@device_function
def _count_paths(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    grid: Grid,
    hits: Array,
    low: Any,
    high: Any,
    dense: bool,
) -> None:
    """Pull counts into the queued pieces [low, high) or, if `dense`, into every piece.

    A neighbour that a source has already seen must be on the level above, or this vertex would
    have been seen too. So `seen` serves as the frontier.
    """
    slot = _take_slot(grid, low)
    while warp_any(slot < high):
        group, piece, base, cell, wanted, is_hub = u32(0), u32(0), u32(0), u32(0), u32(0), False
        if slot < high:
            group, piece, base = _unpack(pieces, groups, slot if dense else levels.item[slot])
            vertex = pieces.owner[piece]
            cell, is_hub = u32(base + vertex), pieces.count_row[piece] != vertex
            wanted = u32(~groups.masks[cell]) if dense else groups.masks[u32(groups.cells + cell)]
            if not dense and member() == 0:
                levels.mask[slot] = wanted
        counts, found = gather(
            pieces.incoming,
            piece,
            wanted,
            groups.masks,
            u32(0),
            groups.value,
            base,
            groups.width,
            hits,
        )
        row = _row(groups, cell)
        for k in range(4):
            if counts[k] > 0:
                if is_hub:
                    cuda.atomic.add(groups.value, row + own_source(k), counts[k])
                else:
                    groups.value[row + own_source(k)] = counts[k]
                if counts[k] > COUNT_LIMIT:
                    groups.weight[u32(group * groups.width + own_source(k))] = 0.0
        if dense:
            found = team_or(found, TEAM)
            if found and member() == 0:
                cuda.atomic.or_(groups.masks, u32(groups.cells + cell), found)
        slot = _take_slot(grid, low)


@device_function
def _admit_arrivals(pieces: Pieces, groups: Groups, levels: Levels, low: Any, high: Any) -> None:
    for slot in range(low + cuda.grid(1), high, cuda.gridsize(1)):
        _, piece, base = _unpack(pieces, groups, levels.item[slot])
        cell = u32(base + pieces.owner[piece])
        cuda.atomic.or_(groups.masks, cell, levels.mask[slot])
        groups.masks[u32(groups.cells + cell)] = 0


@device_function
def _list_arrivals(pieces: Pieces, groups: Groups, levels: Levels, level: Any, low: Any) -> None:
    cell = u32(cuda.grid(1))
    while u32(cell - lane()) < groups.cells:
        arriving = groups.masks[u32(groups.cells + cell)] if cell < groups.cells else u32(0)
        group, vertex = u32(cell // groups.stride), u32(cell % groups.stride)
        if warp_any(arriving != 0):
            count = _piece_count(pieces, vertex) if arriving else u32(0)
            slot = u32(low + warp_reserve(levels.size, level, count))
            if arriving:
                groups.masks[cell] |= arriving
                groups.masks[u32(groups.cells + cell)] = 0
                _enqueue(pieces, levels, slot, group, vertex, arriving)
        cell = u32(cell + cuda.gridsize(1))


@device_function
def _turn_back(pieces: Pieces, groups: Groups, tally: Tally) -> None:
    """Clear the masks. Set hubs' counts aside, since their pieces add up coefficients in place."""
    for cell in range(cuda.grid(1), groups.cells, cuda.gridsize(1)):
        groups.masks[cell] = 0
    for job in range(cuda.grid(1), _hub_values(pieces, groups), cuda.gridsize(1)):
        vertex, own, spare = _hub_value(pieces, groups, job)
        count = groups.value[own]
        groups.value[spare], groups.value[own] = count, tally.targets[vertex] / count


@device_function
def _depend(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    grid: Grid,
    hits: Array,
    tally: Tally,
    level: Any,
    low: Any,
    high: Any,
) -> None:
    """Pull coefficients into a level. Even and odd levels leave their masks in separate halves."""
    counts, weights = cuda.local.array(4, np.float64), cuda.local.array(4, np.float64)
    own_half = groups.cells if level & 1 else u32(0)
    below_half, slot = u32(groups.cells - own_half), _take_slot(grid, low)
    while warp_any(slot < high):
        group, piece, base, mask = u32(0), u32(0), u32(0), u32(0)
        if slot < high:
            group, piece, base = _unpack(pieces, groups, levels.item[slot])
            mask = levels.mask[slot]
        vertex, count_row = pieces.owner[piece], pieces.count_row[piece]
        owed, _ = gather(
            pieces.outgoing,
            piece,
            mask,
            groups.masks,
            below_half,
            groups.value,
            base,
            groups.width,
            hits,
        )
        row, targets, credit = _row(groups, base + vertex), tally.targets[vertex], 0.0
        is_hub = count_row != vertex
        ends = 0.0 if is_hub and piece != pieces.first[vertex] else tally.endpoints
        for k in range(4):
            counts[k], weights[k] = 1.0, 0.0
            if mask & own_bit(k):
                counts[k] = groups.value[_row(groups, base + count_row) + own_source(k)]
                weights[k] = groups.weight[u32(group * groups.width + own_source(k))]
        for k in range(4):
            if weights[k]:
                dependency = counts[k] * owed[k]
                credit += weights[k] * (dependency + ends if level else dependency)
                if is_hub:
                    cuda.atomic.add(groups.value, row + own_source(k), owed[k])
                else:
                    groups.value[row + own_source(k)] = targets / counts[k] + owed[k]
        credit = team_sum(credit, TEAM)
        if mask and member() == 0:
            groups.masks[u32(own_half + base + vertex)] = mask
            if credit:
                cuda.atomic.add(tally.scores, vertex, credit)
        slot = _take_slot(grid, low)
