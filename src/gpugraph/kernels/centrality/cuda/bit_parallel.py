"""Brandes' algorithm for groups of up to 32 sources, with the whole GPU on each level.

Frontiers are bit masks and a vertex's counts lie side by side, so one look at a neighbour serves 32
searches. A sparse level is found by pushing from the one before, and a dense one by having every
piece pull. One cooperative launch runs every level of several groups. `bit_parallel_state.py`
explains cells and items.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.centrality.cuda.bit_parallel_gather import (
    HIT_LIST_WORDS,
    LANE_SOURCES,
    TEAM,
    THREADS,
    ZEROS,
    LaneValues,
    gather,
    own_bit,
    own_source,
    team_lane,
)
from gpugraph.kernels.centrality.cuda.bit_parallel_state import (
    Groups,
    Queue,
    clear_cells,
    enqueue_sources,
    finish_dense_level,
    finish_sparse_level,
    first_value,
    prepare_backward_pass,
    push_next_level,
    take_position,
    unpack_item,
)
from gpugraph.kernels.centrality.path_counts import COUNT_LIMIT
from gpugraph.kernels.centrality.types import (
    OVERFLOWED,
    BetweennessSums,
    PathLimits,
    Searchable,
    Searcher,
    Sources,
)
from gpugraph.kernels.distances.types import Pieces
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop
from gpugraph.kernels.primitives.cuda.warp import WARP, add_to, team_or, team_sum, warp_any
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

REGISTERS = 64  # lets one block of THREADS run on each multiprocessor, as the barrier needs
LAUNCH_ITEMS = 1 << 20  # more share the cost of barriers, and fewer stay better in cache
LONG_TAIL_LAUNCH_ITEMS = 1 << 25  # many narrow levels make barriers the main cost
DENSE_SHARE = 8  # a level is dense if it follows one with over 1/8 of the items,
STEEP_DENSE_SHARE = 64  # or with 1/64 if that was more than twice, or under half, the one before
MAX_INDEX = 2**31 - 1  # into the queue


@contextmanager
def bit_parallel_searches(
    gpu: Gpu,
    graph: Searchable,
    limits: PathLimits,
    sums: BetweennessSums,
    source_count: int,
    has_long_tail: bool = False,
) -> Iterator[Searcher]:
    xp = gpu.xp
    pieces = graph.pieces
    all_weights = xp.empty(source_count, np.float64)
    signals = xp.zeros(SIGNALS, u32)
    level_sizes = xp.empty(graph.n + 1, u32)

    n_pieces = len(pieces.owner)
    stride = graph.n + len(pieces.hubs)
    # At worst each source meets each piece at a different level, and so queues it anew.
    source_bytes = itemsize(np.float64) * stride + itemsize(u32, u32) * n_pieces
    mask_bytes = itemsize(u32, u32) * stride  # a group's two masks for each cell

    launch_items = LONG_TAIL_LAUNCH_ITEMS if has_long_tail else LAUNCH_ITEMS
    max_sources = min(WARP * max(1, launch_items // n_pieces), MAX_INDEX // n_pieces)
    wanted_width = min(WARP, source_count, max_sources)
    width = gpu.count_that_fit(source_bytes, wanted_width, "one search", mask_bytes)
    wanted_groups = min(-(-source_count // width), max_sources // width)
    max_groups = gpu.count_that_fit(width * source_bytes + mask_bytes, wanted_groups, "one search")
    launch_sources = max_groups * width

    masks = xp.empty(2 * max_groups * stride, u32)
    values = xp.empty(launch_sources * stride, np.float64)
    items, item_masks = xp.empty((2, launch_sources * n_pieces), u32)
    queue = Queue(items, item_masks, level_sizes)

    def launch(vertices: Array, weights: Array) -> None:
        n_groups = -(-len(vertices) // width)
        n_cells = n_groups * stride
        groups = Groups(
            u32(n_groups), u32(width), u32(stride), u32(n_cells), masks, values, weights
        )
        level_sizes.fill(0)
        arguments = pieces, groups, queue, vertices, limits.cutoff, sums, signals, gpu.stop_flag
        gpu.launch_cooperative(_brandes, gpu.multiprocessors, THREADS, *arguments)

    def search(sources: Sources) -> np.ndarray:
        weights = all_weights[: len(sources.weights)]
        weights[:] = sources.weights  # a copy, since a search that overflows zeroes its own
        for start in range(0, len(weights), launch_sources):
            launch(sources.vertices[start : start + launch_sources], weights[start:])
        return np.where(gpu.download(weights) == 0, OVERFLOWED, 0)

    yield Searcher(launch_sources, search)


@kernel(REGISTERS)
def _brandes(
    pieces: Pieces,
    groups: Groups,
    queue: Queue,
    sources: Array,
    cutoff: float,
    sums: BetweennessSums,
    signals: Array,
    stop: Array,
) -> None:
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    hit_list = cuda.shared.array(HIT_LIST_WORDS, u32, alignment=8)
    level, low = _find_levels(pieces, groups, queue, grid, hit_list, sources, cutoff)
    prepare_backward_pass(pieces, groups, sums)
    # The sources' own level matters only to endpoints and to edges.
    while level > (0 if sums.endpoints or sums.edge_scores is not None else 1):
        barrier(grid)
        level = u32(level - 1)
        if must_stop(grid, level):
            return
        low, high = u32(low - queue.level_sizes[level]), low
        _accumulate_level(pieces, groups, queue, grid, hit_list, sums, level, low, high)


@device_function
def _find_levels(
    pieces: Pieces,
    groups: Groups,
    queue: Queue,
    grid: Grid,
    hit_list: Array,
    sources: Array,
    cutoff: float,
) -> tuple[Integer, Integer]:
    """The forward pass. Returns how many levels and items it queued, or zeros if told to stop."""
    clear_cells(pieces, groups, len(sources))
    barrier(grid)
    enqueue_sources(pieces, groups, queue, sources)
    barrier(grid)

    n_items = u32(groups.n_groups * len(pieces.owner))
    level = u32(1)  # the one to be found. The last two found are split at `low`
    previous_low, low, high = u32(0), u32(0), queue.level_sizes[0]
    while level <= cutoff:
        if must_stop(grid, level):
            return u32(0), u32(0)
        is_dense = _is_dense(u32(low - previous_low), u32(high - low), n_items)
        if not is_dense:
            push_next_level(pieces, groups, queue, grid, level, low, high)
            barrier(grid)
        first, end = (u32(0), n_items) if is_dense else (high, u32(high + queue.level_sizes[level]))
        _pull_counts(pieces, groups, queue, grid, hit_list, first, end, is_dense)
        barrier(grid)
        if is_dense:
            finish_dense_level(pieces, groups, queue, level, high)
        else:
            finish_sparse_level(pieces, groups, queue, first, end)
        barrier(grid)
        if not queue.level_sizes[level]:
            break
        previous_low, low, high = low, high, u32(high + queue.level_sizes[level])
        level = u32(level + 1)
    return level, high


@device_function
def _is_dense(previous_size: Integer, last_size: Integer, n_items: Integer) -> bool:
    """Whether trying every item beats finding the next level's, given the last two levels' sizes.

    After a steep rise most items are next, and after a steep fall most are done and cost little.
    """
    is_steep = last_size // 2 > previous_size or previous_size // 2 > last_size
    return last_size > n_items // (STEEP_DENSE_SHARE if is_steep else DENSE_SHARE)


@device_function
def _pull_counts(
    pieces: Pieces,
    groups: Groups,
    queue: Queue,
    grid: Grid,
    hit_list: Array,
    low: Integer,
    high: Integer,
    is_dense: bool,
) -> None:
    """Pull path counts into the items queued in [low, high) or, if `is_dense`, into every item.

    A dense level also finds its arriving sources here, and a sparse one copies them to the queue.
    A neighbour that a source has already seen must be on the level before, or this vertex would
    have been seen too. So the seen masks serve as the frontier.
    """
    position = take_position(grid, low)
    while warp_any(position < high):
        group, piece, base, cell, wanted = u32(0), u32(0), u32(0), u32(0), u32(0)
        is_hub = False
        if position < high:
            item = position if is_dense else queue.items[position]
            group, piece, base = unpack_item(pieces, groups, item)
            vertex = pieces.owner[piece]
            cell = u32(base + vertex)
            is_hub = pieces.count_cell[piece] != vertex
            wanted = (
                u32(~groups.masks[cell]) if is_dense else groups.masks[u32(groups.n_cells + cell)]
            )
            if not is_dense and team_lane() == 0:
                queue.masks[position] = wanted
        path_counts, found = gather(
            pieces.incoming,
            piece,
            wanted,
            groups.masks,
            u32(0),
            groups.values,
            base,
            groups.width,
            hit_list,
            None,
            ZEROS,
        )
        first = first_value(groups, cell)
        for k in range(LANE_SOURCES):
            if path_counts[k] > 0:
                if is_hub:
                    cuda.atomic.add(groups.values, first + own_source(k), path_counts[k])
                else:
                    groups.values[first + own_source(k)] = path_counts[k]
                if path_counts[k] > COUNT_LIMIT:
                    groups.weights[u32(group * groups.width + own_source(k))] = 0.0
        if is_dense:
            found = team_or(found, TEAM)
            if found and team_lane() == 0:
                cuda.atomic.or_(groups.masks, u32(groups.n_cells + cell), found)
        position = take_position(grid, low)


@device_function
def _accumulate_level(
    pieces: Pieces,
    groups: Groups,
    queue: Queue,
    grid: Grid,
    hit_list: Array,
    sums: BetweennessSums,
    level: Integer,
    low: Integer,
    high: Integer,
) -> None:
    """Pull coefficients into the level that is queued in [low, high), and credit it.

    It leaves its masks for the level before it. Even and odd levels use separate halves of `masks`.
    """
    path_counts = cuda.local.array(LANE_SOURCES, np.float64)
    own_half = groups.n_cells if level & 1 else u32(0)
    successor_half = u32(groups.n_cells - own_half)
    position = take_position(grid, low)
    while warp_any(position < high):
        group, piece, base, mask = u32(0), u32(0), u32(0), u32(0)
        if position < high:
            group, piece, base = unpack_item(pieces, groups, queue.items[position])
            mask = queue.masks[position]
        vertex, count_cell = pieces.owner[piece], pieces.count_cell[piece]
        wanted, weighted_counts = _weighted_counts(
            sums.edge_scores, groups, group, base + count_cell, mask
        )
        coefficient_sums, _ = gather(
            pieces.outgoing,
            piece,
            wanted,
            groups.masks,
            successor_half,
            groups.values,
            base,
            groups.width,
            hit_list,
            sums.edge_scores,
            weighted_counts,
        )
        is_hub = count_cell != vertex
        credit = 0.0
        targets = sums.targets[vertex]
        endpoints = 0.0 if is_hub and piece != pieces.first[vertex] else sums.endpoints * targets
        for k in range(LANE_SOURCES):
            path_counts[k] = 1.0
            if mask & own_bit(k):
                path_counts[k] = groups.values[
                    first_value(groups, base + count_cell) + own_source(k)
                ]
        for k in range(LANE_SOURCES):
            weight = 0.0
            if mask & own_bit(k):
                weight = groups.weights[u32(group * groups.width + own_source(k))]
            if weight:
                dependency = path_counts[k] * coefficient_sums[k]
                credit += weight * (dependency + endpoints if level else dependency)
        credit = 0.0 if sums.vertex_scores is None else team_sum(credit, TEAM)
        first = first_value(groups, base + vertex)
        if mask and team_lane() == 0:
            groups.masks[u32(own_half + base + vertex)] = mask
            add_to(sums.vertex_scores, vertex, credit)
        for k in range(LANE_SOURCES):  # last, because a division needs many registers
            if mask & own_bit(k):
                if is_hub:
                    cuda.atomic.add(groups.values, first + own_source(k), coefficient_sums[k])
                else:
                    groups.values[first + own_source(k)] = (
                        targets / path_counts[k] + coefficient_sums[k]
                    )
        position = take_position(grid, low)


@device_function
def _weighted_counts(
    edge_scores: Array, groups: Groups, group: Integer, cell: Integer, mask: Integer
) -> tuple[Integer, LaneValues]:
    """The sources of `mask` that did not overflow, and this lane's weights times path counts.

    Only edge scores need them. Without those, it returns all of `mask` and zeros.
    """
    if edge_scores is None:
        return mask, ZEROS
    products = cuda.local.array(LANE_SOURCES, np.float64)
    live = u32(0)
    for k in range(LANE_SOURCES):
        path_count = weight = 0.0
        if mask & own_bit(k):
            path_count = groups.values[first_value(groups, cell) + own_source(k)]
            weight = groups.weights[u32(group * groups.width + own_source(k))]
        products[k] = weight * path_count if weight else 0.0
        live = u32(live | own_bit(k)) if weight else live
    return team_or(live, TEAM), (products[0], products[1], products[2], products[3])
