"""SCAN-XP's bitmaps: a block marks one vertex's neighbours, and probes other lists (Che et al.).

Each block has a bitmap of all vertices, from a pool. A Bloom filter in shared memory, whose hash is
a vertex's low bits, answers most misses. Afterwards only the touched words are cleared.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections.cuda.compiled import neighbours
from gpugraph.kernels.intersections.types import (
    HUB_DEGREE,
    Arcs,
    InArcs,
    Job,
    Lists,
    Orientation,
    Wanted,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, block_any, four_from, lane, team_ranks
from gpugraph.kernels.primitives.types import Flag, Integer
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

MAX_PIECES = 32  # for one hub: more balance better, but each marks all its neighbours again
LONG_LIST = 1 << 12  # from this length on, the whole block probes a list, and not just one team
BLOCKS_PER_MULTIPROCESSOR = 32  # the most that can run at once, and so use a bitmap


class BlockShape(NamedTuple):
    threads: int
    team: int  # lanes to a list
    filter_words: int  # a power of two; more rule out more, but let fewer blocks run at once


HUB_SHAPE = BlockShape(threads=256, team=16, filter_words=4096)
SMALL_SHAPE = BlockShape(threads=32, team=4, filter_words=256)


class Marks(NamedTuple):
    """The neighbours of `vertex`, in a block's bitmap and in its filter."""

    vertex: Integer
    bitmap: Array
    filter: Array
    filter_mask: Integer  # takes a word of the bitmap to one of the filter


def count_by_bitmap(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    in_arcs, n_hub_pieces = graph.in_arcs(MAX_PIECES)
    n_pieces = len(in_arcs.head)
    inputs = graph.arcs, graph.lists, in_arcs, wanted
    words = -(-graph.n // 32)
    useful_blocks = min(n_pieces, gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR)
    n_bitmaps = gpu.count_that_fit(words * itemsize(np.uint32), useful_blocks, "a bitmap")
    pool = gpu.xp.zeros((n_bitmaps, words), np.uint32)

    def run(shape: BlockShape, first: int, end: int) -> None:
        gpu.launch_cooperative(
            _probe_pieces,
            min(n_bitmaps, end - first),
            shape.threads,
            *inputs,
            shape,
            first,
            end,
            pool,
            counts,
            shared_bytes=shape.filter_words * itemsize(np.uint32),
        )

    slowdown = useful_blocks / n_bitmaps
    hub_visits = min(graph.max_degree**2, 2 * graph.m) / 8  # the largest hub has many pieces
    return [
        Job(range(n_hub_pieces), slowdown * hub_visits, partial(run, HUB_SHAPE)),
        Job(range(n_hub_pieces, n_pieces), slowdown * HUB_DEGREE**2, partial(run, SMALL_SHAPE)),
    ]


@kernel(max_threads=HUB_SHAPE.threads)
def _probe_pieces(
    arcs: Arcs,
    lists: Lists,
    in_arcs: InArcs,
    wanted: Wanted,
    shape: BlockShape,
    first: int,
    end: int,
    pool: Array,
    counts: Array,
) -> None:
    """A block marks the list of a piece's head, and probes it with the list of each tail."""
    filter_words = cuda.shared.array(0, np.uint32)
    thread, threads = cuda.threadIdx.x, u32(shape.threads)
    for word in range(thread, shape.filter_words, threads):
        filter_words[u32(word)] = 0
    for piece in range(first + cuda.blockIdx.x, end, cuda.gridDim.x):
        at, piece_end = in_arcs.indptr[u32(piece)], in_arcs.indptr[u32(piece + 1)]
        head = in_arcs.head[u32(piece)]
        is_needed = False
        peek = u32(at + thread)
        marks = Marks(head, pool[cuda.blockIdx.x], filter_words, u32(shape.filter_words - 1))
        while peek < piece_end and not is_needed:
            is_needed = neighbours.is_wanted(wanted, in_arcs.tail[peek], in_arcs.arc[peek])
            peek = u32(peek + threads)
        if not block_any(is_needed):
            continue
        _mark(lists, marks, True)
        cuda.syncthreads()
        # Hubs are numbered first, so the long lists lead.
        while at < piece_end and arcs.degree[in_arcs.tail[at]] >= LONG_LIST:
            _probe(arcs, lists, in_arcs, wanted, marks, at, piece_end, threads, counts)
            at = u32(at + 1)
        team = u32(shape.team)
        own_team, teams = u32(u32(thread) // team), u32(threads // team)
        while at < piece_end:
            _probe(arcs, lists, in_arcs, wanted, marks, u32(at + own_team), piece_end, team, counts)
            at = u32(at + teams)
        cuda.syncthreads()
        _mark(lists, marks, False)


@device_function
def _mark(lists: Lists, marks: Marks, is_set: bool) -> None:
    """Set the bits of the vertex's neighbours, or else clear their words, with the whole block."""
    entry = u32(lists.start[marks.vertex] + cuda.threadIdx.x)
    end = lists.end[marks.vertex]
    while entry < end:
        word, bit = u32(lists.indices[entry] >> 5), u32(1 << (lists.indices[entry] & 31))
        if is_set:
            cuda.atomic.or_(marks.bitmap, word, bit)
            cuda.atomic.or_(marks.filter, u32(word & marks.filter_mask), bit)
        else:
            marks.bitmap[word] = 0
            marks.filter[u32(word & marks.filter_mask)] = 0
        entry = u32(entry + cuda.blockDim.x)


@device_function
def _probe(
    arcs: Arcs,
    lists: Lists,
    in_arcs: InArcs,
    wanted: Wanted,
    marks: Marks,
    at: Integer,
    piece_end: Integer,
    team: Integer,
    counts: Array,
) -> None:
    """Count for the arc `at` of `in_arcs`, with `team` threads. The whole warp must call it."""
    member = u32(cuda.threadIdx.x & u32(team - 1))
    arc = u32(0)
    count = u32(0)
    if at < piece_end and neighbours.is_wanted(wanted, in_arcs.tail[at], in_arcs.arc[at]):
        tail, arc = in_arcs.tail[at], in_arcs.arc[at]
        entry, end = u32(lists.start[tail] + member), lists.end[tail]
        if member == 0:  # wraps below 0, until the matches are added
            count = u32(count - neighbours.loops_at_arc(arcs, lists, tail, marks.vertex))
        while entry < end:
            a, b, c, d = four_from(lists.indices, entry, team, end)
            words = (
                _word_of(marks, a, True),
                _word_of(marks, b, u32(entry + team) < end),
                _word_of(marks, c, u32(entry + 2 * team) < end),
                _word_of(marks, d, u32(entry + 3 * team) < end),
            )
            for k in range(4):
                count = u32(count + u32(words[k] >> ((a, b, c, d)[k] & 31) & 1))
            entry = u32(entry + 4 * team)
    lanes = min(team, u32(WARP))  # of the team, in this warp
    _, count = team_ranks(count, lanes)
    if count and lane() & u32(lanes - 1) == 0:
        cuda.atomic.add(counts, arc, count)


@device_function
def _word_of(marks: Marks, vertex: Integer, is_in_list: Flag) -> Integer:
    """The bitmap's word for a vertex, or 0 if the filter already rules it out."""
    word = u32(vertex >> 5)
    passes = u32(marks.filter[u32(word & marks.filter_mask)] >> (vertex & 31) & 1)
    return marks.bitmap[word] if (passes != 0) & is_in_list else u32(0)
