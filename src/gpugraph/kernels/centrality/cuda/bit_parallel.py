"""Brandes' algorithm for groups of up to 32 sources, with the whole GPU on each level.

Frontiers are bit masks and counts lie source-innermost, so one look at a neighbour serves 32
searches. One cooperative launch runs every level of several groups.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.bit_parallel_gather import (
    LIST_SLOTS,
    TEAM,
    THREADS,
    ZEROS,
    gather,
    member,
    own_bit,
    own_source,
)
from gpugraph.kernels.centrality.cuda.bit_parallel_state import (
    Groups,
    Levels,
    admit_arrivals,
    clear,
    find_next_level,
    list_arrivals,
    plant,
    row_at,
    take_slot,
    turn_back,
    unpack,
)
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    Nearness,
    Pieces,
    Rule,
    Searchable,
    Searcher,
    Sources,
    Tally,
)
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, team_or, team_sum, warp_any
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

REGISTERS = 64  # lets one block of THREADS run on each multiprocessor, as the barrier needs
CELLS = 1 << 20  # per launch: more share the cost of barriers, fewer stay better in cache
LONG_TAIL_CELLS = 1 << 25  # many narrow levels make barriers the main cost
DENSE_SHARE = 8  # a level with 1/8 of the pieces is dense,
STEEP_DENSE_SHARE = 64  # or with 1/64 if it is more than twice, or under half, the one before
MAX_INDEX = 2**31 - 1


def at_once(gpu: Gpu, graph: Searchable, long_tail: bool = False) -> int:
    cells = LONG_TAIL_CELLS if long_tail else CELLS
    return WARP * max(1, cells // len(graph.pieces.owner))


@contextmanager
def bit_parallel_searches(
    gpu: Gpu,
    graph: Searchable,
    rule: Rule,
    tally: Tally | Nearness,
    total: int,
    long_tail: bool = False,
) -> Iterator[Searcher]:
    """For up to `total` sources, by hops. Each reports 0 or OVERFLOWED."""
    xp, pieces, goes_back = gpu.xp, graph.pieces, isinstance(tally, Tally)
    stride, items = graph.n + len(pieces.hubs), len(pieces.owner)
    weights, signals = xp.empty(total), xp.zeros(SIGNALS, np.uint32)
    sizes = xp.empty(graph.n + 1, np.uint32)

    source_bytes, mask_bytes = 8 * (stride * goes_back + items), 8 * stride
    most = min(at_once(gpu, graph, long_tail), MAX_INDEX // items)
    width = gpu.count_that_fit(source_bytes, min(WARP, total, most), "one search", mask_bytes)
    wanted = min(-(-total // width), most // width)
    count = gpu.count_that_fit(width * source_bytes + mask_bytes, wanted, "one search")
    masks = xp.empty(2 * count * stride, np.uint32)
    value = xp.empty(count * stride * width * goes_back)
    queue = xp.empty((2, count * items * width), np.uint32)
    levels = Levels(queue[0], queue[1], sizes)
    run: Any = _brandes if goes_back else _measure
    shared = rule.cutoff, tally, signals, gpu.stop_flag

    def search(sources: Sources) -> np.ndarray:
        weight = weights[: len(sources.weight)]
        weight[:] = sources.weight
        for start in range(0, len(weight), count * width):
            vertices = sources.vertex[start : start + count * width]
            used = -(-len(vertices) // width)
            shape = u32(used), u32(width), u32(stride), u32(used * stride)
            groups = Groups(*shape, masks, value, weight[start:])
            sizes.fill(0)
            gpu.launch(run, gpu.multiprocessors, THREADS, pieces, groups, levels, vertices, *shared)
        return np.where(gpu.download(weight) == 0, OVERFLOWED, 0)

    yield Searcher(count * width, search)


@kernel(REGISTERS)
def _brandes(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    sources: Array,
    cutoff: float,
    tally: Tally,
    signals: Array,
    stop: Array,
) -> None:
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    hits = cuda.shared.array(LIST_SLOTS, u32, alignment=8)
    level, low = _find_levels(pieces, groups, levels, grid, hits, sources, cutoff, True)
    turn_back(pieces, groups, tally)
    while level > (0 if tally.endpoints or tally.edges is not None else 1):
        barrier(grid)
        level = u32(level - 1)
        if must_stop(grid, level):
            return
        low, high = u32(low - levels.size[level]), low
        _depend(pieces, groups, levels, grid, hits, tally, level, low, high)


@kernel(REGISTERS)
def _measure(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    sources: Array,
    cutoff: float,
    nearness: Nearness,
    signals: Array,
    stop: Array,
) -> None:
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    level, low = _find_levels(pieces, groups, levels, grid, grid.taken, sources, cutoff, False)
    while level > 1:
        level = u32(level - 1)
        low, high = u32(low - levels.size[level]), low
        slot = u32(low + cuda.grid(1))
        each = 1 / level if nearness.reached_by is None else float(level)
        while slot < high:
            _, piece, _ = unpack(pieces, groups, levels.item[slot])
            vertex, count = pieces.owner[piece], u32(cuda.popc(levels.mask[slot]))
            if piece == pieces.first[vertex]:
                add_to(nearness.total, vertex, count * each)
                add_to(nearness.reached_by, vertex, count)
            slot = u32(slot + cuda.gridsize(1))


@device_function
def _find_levels(
    pieces: Pieces,
    groups: Groups,
    levels: Levels,
    grid: Grid,
    hits: Array,
    sources: Array,
    cutoff: float,
    count: bool,
) -> tuple[Any, Any]:
    """How many levels and pieces were listed; none if told to stop. With `count`, count paths."""
    clear(pieces, groups, len(sources), count)
    barrier(grid)
    plant(pieces, groups, levels, sources, count)
    barrier(grid)

    items = u32(groups.count * len(pieces.owner))
    level, above, low, high = u32(1), u32(0), u32(0), levels.size[0]
    while level <= cutoff:
        if must_stop(grid, level):
            return u32(0), u32(0)
        dense = _is_dense(u32(low - above), u32(high - low), items)
        if not dense:
            find_next_level(pieces, groups, levels, grid, level, low, high)
            barrier(grid)
        first, end = (u32(0), items) if dense else (high, u32(high + levels.size[level]))
        _count_paths(pieces, groups, levels, grid, hits, first, end, dense, count)
        barrier(grid)
        if dense:
            list_arrivals(pieces, groups, levels, level, high)
        else:
            admit_arrivals(pieces, groups, levels, first, end)
        barrier(grid)
        if not levels.size[level]:
            break
        level, above, low, high = u32(level + 1), low, high, u32(high + levels.size[level])
    return level, high


@device_function
def _is_dense(previous: Any, size: Any, items: Any) -> bool:
    """Whether trying every piece beats finding the next level's, given the last two levels' sizes.

    After a steep rise most pieces are next, and after a steep fall most are done and cost little.
    """
    is_steep = size // 2 > previous or previous // 2 > size
    return size > items // (STEEP_DENSE_SHARE if is_steep else DENSE_SHARE)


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
    count: bool,
) -> None:
    """Pull counts into the queued pieces [low, high) or, if `dense`, into every piece.

    A neighbour that a source has already seen must be on the level above, or this vertex would
    have been seen too. So `seen` serves as the frontier.
    """
    slot = take_slot(grid, low)
    while warp_any(slot < high):
        group, piece, base, cell, wanted, is_hub = u32(0), u32(0), u32(0), u32(0), u32(0), False
        if slot < high:
            group, piece, base = unpack(pieces, groups, slot if dense else levels.item[slot])
            vertex = pieces.owner[piece]
            cell, is_hub = u32(base + vertex), pieces.count_row[piece] != vertex
            wanted = u32(~groups.masks[cell]) if dense else groups.masks[u32(groups.cells + cell)]
            if not dense and member() == 0:
                levels.mask[slot] = wanted
        counts, found = gather(
            pieces.incoming,
            piece,
            wanted if count or dense else u32(0),
            groups.masks,
            u32(0),
            groups.value,
            base,
            groups.width,
            hits,
            count,
            None,
            ZEROS,
        )
        row = row_at(groups, cell)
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
        slot = take_slot(grid, low)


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
    counts = cuda.local.array(4, np.float64)
    own_half = groups.cells if level & 1 else u32(0)
    below_half, slot = u32(groups.cells - own_half), take_slot(grid, low)
    while warp_any(slot < high):
        group, piece, base, mask = u32(0), u32(0), u32(0), u32(0)
        if slot < high:
            group, piece, base = unpack(pieces, groups, levels.item[slot])
            mask = levels.mask[slot]
        vertex, count_row = pieces.owner[piece], pieces.count_row[piece]
        live, shares = _shares(tally.edges, groups, group, base + count_row, mask)
        owed, _ = gather(
            pieces.outgoing,
            piece,
            live,
            groups.masks,
            below_half,
            groups.value,
            base,
            groups.width,
            hits,
            True,
            tally.edges,
            shares,
        )
        is_hub, credit = count_row != vertex, 0.0
        ends = 0.0 if is_hub and piece != pieces.first[vertex] else tally.endpoints
        for k in range(4):
            counts[k] = 1.0
            if mask & own_bit(k):
                counts[k] = groups.value[row_at(groups, base + count_row) + own_source(k)]
        for k in range(4):
            weight = 0.0
            if mask & own_bit(k):
                weight = groups.weight[u32(group * groups.width + own_source(k))]
            if weight:
                dependency = counts[k] * owed[k]
                credit += weight * (dependency + ends if level else dependency)
        credit = 0.0 if tally.scores is None else team_sum(credit, TEAM)
        row, targets = row_at(groups, base + vertex), tally.targets[vertex]
        if mask and member() == 0:
            groups.masks[u32(own_half + base + vertex)] = mask
            add_to(tally.scores, vertex, credit)
        for k in range(4):  # last, because a division needs many registers
            if mask & own_bit(k):
                if is_hub:
                    cuda.atomic.add(groups.value, row + own_source(k), owed[k])
                else:
                    groups.value[row + own_source(k)] = targets / counts[k] + owed[k]
        slot = take_slot(grid, low)


@device_function
def _shares(edges: Array, groups: Groups, group: Any, cell: Any, mask: Any) -> tuple[Any, Any]:
    """The sources to pull for, without any that overflowed, and their weights times counts."""
    if edges is None:
        return mask, ZEROS
    shares, live = cuda.local.array(4, np.float64), u32(0)
    for k in range(4):
        count = weight = 0.0
        if mask & own_bit(k):
            count = groups.value[row_at(groups, cell) + own_source(k)]
            weight = groups.weight[u32(group * groups.width + own_source(k))]
        shares[k] = weight * count if weight else 0.0
        live = u32(live | own_bit(k)) if weight else live
    return team_or(live, TEAM), (shares[0], shares[1], shares[2], shares[3])
