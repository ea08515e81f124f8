"""The books of a bit-parallel search: which sources reached which cells, level by level.

A cell is one vertex in one group of sources. It has a bit mask of the sources that reached it,
and a row of values, one per source: first path counts, then coefficients.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.centrality.cuda.bit_parallel_gather import TEAM, member
from gpugraph.kernels.centrality.path_counts import FIRST_COUNT
from gpugraph.kernels.centrality.types import Pieces, Tally
from gpugraph.kernels.primitives.cuda.grid import Grid, take_slots
from gpugraph.kernels.primitives.cuda.warp import WARP, lane, warp_any, warp_reserve
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function


class Groups(NamedTuple):
    count: Any
    width: Any  # sources per group
    stride: Any  # cells per group: the vertices, then a spare for each hub
    cells: Any
    masks: Array  # [0, cells): sources seen; [cells, 2 * cells): sources arriving
    value: Array
    weight: Array  # per source; 0 once its counts overflow


class Levels(NamedTuple):
    """The pieces of every level, one level after another."""

    item: Array  # group * pieces + piece
    mask: Array  # the sources for which the piece's owner is at this level
    size: Array  # per level


@device_function
def row_at(groups: Groups, cell: Any) -> Any:
    return u32(u32(cell) * groups.width)


@device_function
def unpack(pieces: Pieces, groups: Groups, item: Any) -> tuple[Any, Any, Any]:
    """An item's group, its piece, and the group's first cell."""
    group = u32(item // u32(len(pieces.owner)))
    return group, u32(item - group * u32(len(pieces.owner))), u32(group * groups.stride)


@device_function
def take_slot(grid: Grid, low: Any) -> Any:
    return u32(low + take_slots(grid, WARP // TEAM) + u32(lane() // TEAM))


@device_function
def clear(pieces: Pieces, groups: Groups, source_count: int, count: bool) -> None:
    """No source has reached any cell, except that the last group's padding has reached all."""
    for cell in range(cuda.grid(1), groups.cells, cuda.gridsize(1)):
        earlier = u32(u32(cell) // groups.stride * groups.width)
        present = min(groups.width, u32(source_count - earlier))
        groups.masks[cell] = u32(u64(0xFFFFFFFF) << u64(present))
        groups.masks[groups.cells + cell] = 0
    for job in range(cuda.grid(1), _hub_values(pieces, groups) if count else 0, cuda.gridsize(1)):
        groups.value[_hub_value(pieces, groups, job)[1]] = 0.0


@device_function
def plant(pieces: Pieces, groups: Groups, levels: Levels, sources: Array, count: bool) -> None:
    for job in range(cuda.grid(1), len(sources), cuda.gridsize(1)):
        group, source, vertex = u32(job // groups.width), u32(job % groups.width), sources[job]
        cell, bit = u32(group * groups.stride + vertex), u32(u32(1) << source)
        groups.masks[cell] |= bit
        if count:
            groups.value[row_at(groups, cell) + source] = FIRST_COUNT
        slot = cuda.atomic.add(levels.size, 0, _piece_count(pieces, vertex))
        _enqueue(pieces, levels, slot, group, vertex, bit)


@device_function
def find_next_level(
    pieces: Pieces, groups: Groups, levels: Levels, grid: Grid, level: Any, low: Any, high: Any
) -> None:
    """Push the masks of [low, high) along edges. Whoever touches a cell first queues it."""
    rows, slot = pieces.outgoing, take_slot(grid, low)
    while warp_any(slot < high):
        group, base, mask, edge, end = u32(0), u32(0), u32(0), u32(0), u32(0)
        if slot < high:
            group, piece, base = unpack(pieces, groups, levels.item[slot])
            edge, end = u32(rows.indptr[piece] + member()), rows.indptr[u32(piece + 1)]
            mask = levels.mask[slot]
        while warp_any(edge < end):
            head, found = u32(0), u32(0)
            if edge < end:
                head = rows.indices[edge]
                new = u32(mask & ~groups.masks[u32(base + head)])
                if new and not cuda.atomic.or_(groups.masks, u32(groups.cells + base + head), new):
                    found = _piece_count(pieces, head)
            if warp_any(found > 0):
                place = u32(high + warp_reserve(levels.size, level, found))
                if found:
                    _enqueue(pieces, levels, place, group, head, u32(0))
            edge = u32(edge + TEAM)
        slot = take_slot(grid, low)


@device_function
def admit_arrivals(pieces: Pieces, groups: Groups, levels: Levels, low: Any, high: Any) -> None:
    for slot in range(low + cuda.grid(1), high, cuda.gridsize(1)):
        _, piece, base = unpack(pieces, groups, levels.item[slot])
        cell = u32(base + pieces.owner[piece])
        cuda.atomic.or_(groups.masks, cell, levels.mask[slot])
        groups.masks[u32(groups.cells + cell)] = 0


@device_function
def list_arrivals(pieces: Pieces, groups: Groups, levels: Levels, level: Any, low: Any) -> None:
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
def turn_back(pieces: Pieces, groups: Groups, tally: Tally) -> None:
    """Clear the masks. Set hubs' counts aside, since their pieces add up coefficients in place."""
    for cell in range(cuda.grid(1), groups.cells, cuda.gridsize(1)):
        groups.masks[cell] = 0
    for job in range(cuda.grid(1), _hub_values(pieces, groups), cuda.gridsize(1)):
        vertex, own, spare = _hub_value(pieces, groups, job)
        count = groups.value[own]
        groups.value[spare], groups.value[own] = count, tally.targets[vertex] / count


@device_function
def _piece_count(pieces: Pieces, vertex: Any) -> Any:
    return u32(pieces.first[u32(vertex + 1)] - pieces.first[vertex])


@device_function
def _enqueue(pieces: Pieces, levels: Levels, slot: Any, group: Any, vertex: Any, mask: Any) -> None:
    item = u32(group * len(pieces.owner) + pieces.first[vertex])
    for k in range(_piece_count(pieces, vertex)):
        levels.item[u32(slot + k)], levels.mask[u32(slot + k)] = item + k, mask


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
    return vertex, row_at(groups, base + vertex) + source, row_at(groups, base + spare) + source
