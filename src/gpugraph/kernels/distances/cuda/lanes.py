"""Searches that move in step through a shallow graph, with the whole GPU on each round.

Each vertex has a *label* for each lane of a warp, so one look at a neighbour is one cache line. By
length a label is the bits of one search's distance, and a round is one of Bellman and Ford's. By
hops it has a bit for each of 32 searches (MS-BFS; Then et al., VLDB 2014), and a round is a level.

In a round, each vertex pulls from the neighbours that have *news*: those that changed in the round
before. By length, news is the lowest distance that changed, which rules out most long edges unread.
If few edges leave the vertices with news, these first wake their heads, and no others pull.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import int64 as i64
from numpy import uint32 as u32
from numpy import uint64 as u64

from gpugraph.kernels.distances.cuda.column_reading import Columns
from gpugraph.kernels.distances.cuda.columns import collect_columns
from gpugraph.kernels.distances.cuda.levels import (
    COUNTED_LEVELS,
    PLANES,
    SEARCHES,
    Levels,
    prepare_level,
    publish_counts,
    record_arrivals,
    summarise,
)
from gpugraph.kernels.distances.outputs.summary import Summary
from gpugraph.kernels.distances.types import Output, Pieces, Request, Searchable, Searcher
from gpugraph.kernels.primitives.cuda.cooperative import each
from gpugraph.kernels.primitives.cuda.grid import SIGNALS, Grid, barrier, must_stop, take_slots
from gpugraph.kernels.primitives.cuda.warp import (
    ALL_LANES,
    WARP,
    ballot,
    from_lane,
    lane,
    lowest_bit,
    team_max,
    team_sum,
    warp_any,
    warp_rank,
)
from gpugraph.kernels.primitives.types import Csr, Integer, Number
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

THREADS = 1024
REGISTERS = 32  # per thread: it waits on memory, so more threads gain more than spills lose
IN_FLIGHT = 4  # labels that a lane loads before it waits
WARP_PIECES = 4  # that a warp takes at once: more save loads, fewer balance better
WAKE_SHARE = 16  # vertices wake their heads if they have under 1/16 of the edges
MAX_WEIGHTED_ROUNDS = 128  # after more, a block for each source would have been quicker
MAX_CELLS = 2**32 - 1
_ALL_BITS = u64(2**64 - 1)  # cut to either width: no news
_GAVE_UP = 2  # the slot of `Lanes.tallies` after the two rounds' own


class Network(NamedTuple):
    outgoing: Csr
    owner: Array  # by piece: its vertex
    incoming: Csr  # a row for each piece
    lengths: Array  # of `incoming`, or None


class Lanes(NamedTuple):
    labels: Array  # by vertex and lane
    news: Array  # by vertex: from the round before
    fresh_news: Array  # by vertex: from this round
    woken_in: Array  # by vertex: the last round for which it was woken
    # int64: for even and odd rounds, the edges that leave changed vertices, and one for each;
    # then whether an earlier launch gave up.
    tallies: Array


class Limits(NamedTuple):
    cutoff: float
    max_rounds: Integer


def lane_searches(
    gpu: Gpu,
    graph: Searchable,
    request: Request,
    output: Output,
    pieces: Pieces,
    incoming_lengths: Array | None,
) -> Searcher:
    xp, n = gpu.xp, graph.n
    is_counted = isinstance(output, Summary)
    if incoming_lengths is None:
        width, dtype = SEARCHES, np.dtype(u32)
        n_planes, n_levels = (0, COUNTED_LEVELS) if is_counted else (PLANES, 0)
        max_rounds = (n_levels or 2**n_planes) - 1
        level_bytes = itemsize(u32) * (WARP * n * (1 + n_planes) + n_levels * SEARCHES)
    else:
        width, dtype = WARP, np.dtype(f"u{incoming_lengths.itemsize}")
        max_rounds, level_bytes = MAX_WEIGHTED_ROUNDS, 0
    lane_bytes = n * (dtype.itemsize * (WARP + 2) + itemsize(u32))
    if n * WARP > MAX_CELLS or lane_bytes + level_bytes > gpu.spare_bytes():
        return Searcher(width, lambda jobs: np.zeros(len(jobs), bool))

    news, fresh_news = xp.empty((2, n), dtype)
    labels = xp.empty(n * WARP, dtype)
    lanes = Lanes(labels, news, fresh_news, xp.empty(n, u32), xp.zeros(3, np.int64))
    levels = None
    if incoming_lengths is None:
        planes, counts = xp.empty((n_planes, n * WARP), u32), xp.empty((n_levels, SEARCHES), u32)
        levels = Levels(xp.empty(n * WARP, u32), planes, counts)
    network = Network(graph.outgoing, pieces.owner, pieces.incoming, incoming_lengths)
    limits = Limits(request.cutoff, u32(max_rounds))
    signals = xp.zeros(SIGNALS, u32)
    blocks = -(-len(pieces.owner) * WARP // (THREADS * WARP_PIECES))

    def launch(jobs: Array, sources: Array, last_level: Array) -> None:
        arguments = network, lanes, levels, sources, limits, last_level, signals, gpu.stop_flag
        gpu.launch_cooperative(_search, blocks, THREADS, *arguments)
        if levels is None:
            distances = lanes.labels.view(f"f{dtype.itemsize}")
            columns = Columns(u32(WARP), distances, None, None, last_level)
            collect_columns(gpu, graph, output, jobs, columns)
        elif isinstance(output, Summary):
            gpu.launch_1d(summarise, len(jobs), levels.counts, last_level, jobs, output)
        else:
            columns = Columns(u32(WARP), None, levels.seen, levels.planes, last_level)
            collect_columns(gpu, graph, output, jobs, columns)

    def search(jobs: Array) -> np.ndarray:
        sources = graph.numbering.vertex_of[request.sources[jobs]]
        starts = range(0, len(jobs), width)
        last_levels = xp.full(len(starts), -1, np.int32)
        for group, start in enumerate(starts):
            part = slice(start, start + width)
            launch(jobs[part], sources[part], last_levels[group : group + 1])
        return np.repeat(gpu.download(last_levels) >= 0, width)[: len(jobs)]

    return Searcher(width, search)


@kernel(REGISTERS)
def _search(
    network: Network,
    lanes: Lanes,
    levels: Levels | None,
    sources: Array,
    limits: Limits,
    last_level: Array,
    signals: Array,
    stop: Array,
) -> None:
    """Run one search for each of `sources`. Set `last_level` only if they all finish."""
    grid = Grid(signals, stop, cuda.shared.array(1, u32))
    block_counts = cuda.shared.array(SEARCHES, u32)
    for search in range(cuda.threadIdx.x, SEARCHES, cuda.blockDim.x):
        block_counts[search] = 0
    if lanes.tallies[_GAVE_UP]:
        return
    _start(network, lanes, levels, grid, sources)
    level = u32(0)
    while True:
        is_sparse = lanes.tallies[level & 1] * WAKE_SHARE < len(network.outgoing.indices)
        _spread_news(network, lanes, levels, block_counts, level, is_sparse)
        barrier(grid)
        if levels is not None and u32(level + 1) > limits.cutoff:
            break
        if level == limits.max_rounds or must_stop(grid, level):
            lanes.tallies[_GAVE_UP] = 1
            return
        prepare_level(levels, u32(level + 1))
        _pull_round(network, lanes, levels, grid, u32(level + 1), is_sparse, limits.cutoff)
        barrier(grid)
        if not lanes.tallies[~level & 1]:
            break
        level = u32(level + 1)
    last_level[0] = level


@device_function
def _start(
    network: Network, lanes: Lanes, levels: Levels | None, grid: Grid, sources: Array
) -> None:
    """Give the sources fresh news. A search that has no source starts out finished everywhere."""
    labels = lanes.labels
    first_label = _first_label(labels, network.lengths, len(sources))
    for cell in each(len(labels)):  # the stride is whole warps, so each lane has its own cells
        labels[cell] = first_label
        _set_seen(levels, cell, first_label)
    for vertex in each(len(lanes.news)):
        lanes.fresh_news[vertex] = labels.dtype.type(_ALL_BITS)
        lanes.woken_in[vertex] = 0
    if cuda.grid(1) == 0:
        lanes.tallies[0] = 0
    prepare_level(levels, u32(0))
    barrier(grid)
    for search in each(len(sources)):
        vertex = sources[search]
        _set_source(labels, network.lengths, u32(vertex * WARP + search % WARP), search)
        lanes.fresh_news[vertex] = 0
        cuda.atomic.add(lanes.tallies, 0, _tally_of(network, vertex))
    barrier(grid)


@device_function
def _spread_news(
    network: Network,
    lanes: Lanes,
    levels: Levels | None,
    block_counts: Array,
    level: Integer,
    is_sparse: bool,
) -> None:
    """Make the fresh news known, and record it. If `is_sparse`, wake the heads of its edges."""
    no_news = lanes.news.dtype.type(_ALL_BITS)
    indptr, indices = network.outgoing
    if cuda.grid(1) == 0:
        lanes.tallies[~level & 1] = 0
    first = u32(warp_rank() * WARP)
    while first < len(lanes.news):
        vertex = u32(first + lane())
        news = no_news
        if vertex < len(lanes.news):
            news = lanes.news[vertex] = lanes.fresh_news[vertex]
            lanes.fresh_news[vertex] = no_news
        changed = ballot(news != no_news)
        if changed:
            record_arrivals(levels, lanes.labels, block_counts, level, first, changed)
        while changed and is_sparse:
            tail = u32(first + lowest_bit(changed))
            changed = u32(changed & u32(changed - 1))
            edge, end = u32(indptr[tail] + lane()), indptr[u32(tail + 1)]
            while edge < end:
                lanes.woken_in[indices[edge]] = level + 1
                edge = u32(edge + WARP)
        first = u32(first + cuda.gridsize(1))
    publish_counts(levels, block_counts, level)


@device_function
def _pull_round(
    network: Network,
    lanes: Lanes,
    levels: Levels | None,
    grid: Grid,
    level: Integer,
    is_sparse: bool,
    cutoff: float,
) -> None:
    """Have every piece pull, or only those of the woken vertices."""
    n_pieces = len(network.owner)
    tally = i64(0)
    first = u32(take_slots(grid, 1) * WARP_PIECES)
    while first < n_pieces:
        piece = u32(first + lane())
        vertex, start, end = u32(0), u32(0), u32(0)
        if lane() < WARP_PIECES and piece < n_pieces:
            vertex = network.owner[piece]
            if not is_sparse or lanes.woken_in[vertex] == level:
                start, end = network.incoming.indptr[piece], network.incoming.indptr[u32(piece + 1)]
        due = ballot(start < end)
        has_changed = False
        while due:
            owner = lowest_bit(due)
            due = u32(due & u32(due - 1))
            row = from_lane(vertex, owner), from_lane(start, owner), from_lane(end, owner)
            has_changed |= _pull(network, lanes, levels, *row, cutoff) and lane() == owner
        if has_changed:
            tally += _tally_of(network, vertex)
        first = u32(take_slots(grid, 1) * WARP_PIECES)
    tally = team_sum(tally, WARP)
    if tally and lane() == 0:
        cuda.atomic.add(lanes.tallies, level & 1, tally)


@device_function
def _pull(
    network: Network,
    lanes: Lanes,
    levels: Levels | None,
    vertex: Integer,
    start: Integer,
    end: Integer,
    cutoff: float,
) -> bool:
    """Improve the vertex's labels by the edges start:end, and return whether any changed."""
    labels, lengths = lanes.labels, network.lengths
    loaded = cuda.local.array(IN_FLIGHT, labels.dtype)
    owners = cuda.local.array(IN_FLIGHT, u32)
    cell = u32(vertex * WARP + lane())
    best = before = _within(labels, lengths, labels[cell], cutoff)
    worst = _worst(labels, lengths, before)
    while start < end and worst:
        edge = u32(start + lane())
        # A lane without an edge has a loop of length 0, which can be read and changes nothing.
        tail = network.incoming.indices[edge] if edge < end else u32(vertex)
        length = _length(lengths, edge, end)
        useful = ballot(edge < end and _is_useful(labels, lengths, lanes.news[tail], length, worst))
        while useful:
            for k in range(IN_FLIGHT):
                owners[k] = lowest_bit(useful | u32(1 << WARP - 1))  # if none is left, any will do
                useful = u32(useful & u32(useful - 1))
                loaded[k] = _sent(labels, levels, u32(from_lane(tail, owners[k]) * WARP + lane()))
            for k in range(IN_FLIGHT):
                best = _merged(labels, lengths, best, loaded[k], length, owners[k])
        start = u32(start + WARP)
    if not warp_any(best != before):
        return False
    _publish(lanes, lengths, vertex, cell, best, best != before)
    return True


@device_function
def _tally_of(network: Network, vertex: Integer) -> Integer:
    indptr = network.outgoing.indptr
    return i64(u32(indptr[u32(vertex + 1)] - indptr[vertex])) + 1


# The rest is where hops and lengths differ.


@device_function
def _as_label(labels: Array, lengths: Array, distance: Number) -> Integer:
    """The distance's bits. Floats that are not negative sort as their bits do."""
    return lengths.dtype.type(distance).view(labels.dtype.type)


@device_function
def _as_distance(labels: Array, lengths: Array, label: Integer) -> Number:
    return labels.dtype.type(label).view(lengths.dtype.type)


@device_function
def _along(labels: Array, lengths: Array, label: Integer, length: Number) -> Integer:
    return _as_label(labels, lengths, _as_distance(labels, lengths, label) + length)


@device_function
def _first_label(labels: Array, lengths: Array, n_sources: int) -> Integer:
    if lengths is None:
        n_bits = u32((n_sources + WARP - 1 - i64(lane())) // WARP)
        return u32(u64(0xFFFFFFFF) << u64(n_bits))
    return _as_label(labels, lengths, np.inf if lane() < n_sources else 0.0)


@device_function
def _set_seen(levels: Levels | None, cell: Integer, label: Integer) -> None:
    if levels is not None:
        levels.seen[cell] = label


@device_function
def _set_source(labels: Array, lengths: Array, cell: Integer, search: Integer) -> None:
    if lengths is None:
        cuda.atomic.or_(labels, cell, u32(u32(1) << u32(search // WARP)))
    else:
        labels[cell] = 0


@device_function
def _within(labels: Array, lengths: Array, label: Integer, cutoff: float) -> Integer:
    """The label that an offer must beat: at most the first one past the cutoff."""
    if lengths is None:
        return label
    return min(label, labels.dtype.type(_as_label(labels, lengths, cutoff) + u32(1)))


@device_function
def _worst(labels: Array, lengths: Array, label: Integer) -> Integer:
    """0 if none of the vertex's labels can improve. By length, it is the largest of them."""
    if lengths is None:
        return ballot(label != u32(0xFFFFFFFF))
    return _as_label(labels, lengths, team_max(_as_distance(labels, lengths, label), WARP))


@device_function
def _length(lengths: Array, edge: Integer, end: Integer) -> Number:
    if lengths is None:
        return np.float32(0)  # which widens no other type
    return lengths[edge] if edge < end else lengths.dtype.type(0)


@device_function
def _is_useful(
    labels: Array, lengths: Array, news: Integer, length: Number, worst: Integer
) -> bool:
    """Whether a neighbour's news could improve a label. By length, no news reads as NaN."""
    if lengths is None:
        return news == 0
    return _along(labels, lengths, news, length) < worst


@device_function
def _sent(labels: Array, levels: Levels | None, cell: Integer) -> Integer:
    """What a neighbour offers. A distance may be from this round, but a level may not."""
    if levels is None:
        return labels[cell]
    return _seen_at(levels, cell)


@device_function
def _seen_at(levels: Levels | None, cell: Integer) -> Integer:
    if levels is None:
        return u32(0)
    return levels.seen[cell]


@device_function
def _merged(
    labels: Array, lengths: Array, best: Integer, sent: Integer, length: Number, owner: Integer
) -> Integer:
    """The better of `best` and what is sent along the edge whose length the lane `owner` has."""
    if lengths is None:
        return u32(best | sent)
    return min(best, _along(labels, lengths, sent, cuda.shfl_sync(ALL_LANES, length, owner)))


@device_function
def _publish(
    lanes: Lanes, lengths: Array, vertex: Integer, cell: Integer, label: Integer, is_new: bool
) -> None:
    """Store the labels that changed. A hub's other pieces may be doing so too."""
    if lengths is None:
        if is_new:
            cuda.atomic.or_(lanes.labels, cell, label)
            lanes.fresh_news[vertex] = 0
    else:
        own = _as_distance(lanes.labels, lengths, label) if is_new else np.float32(np.inf)
        news = _as_label(lanes.labels, lengths, -team_max(-own, WARP))
        if is_new:
            cuda.atomic.min(lanes.labels, cell, label)
        if lane() == 0:
            cuda.atomic.min(lanes.fresh_news, vertex, news)
