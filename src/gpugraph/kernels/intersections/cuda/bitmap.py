"""SCAN-XP's bitmaps: a block marks one vertex's neighbours, and probes other lists (Che et al.).

Each block has a bitmap of all vertices, from a pool. A small sieve in shared memory, which sees
only a vertex's low bits, answers most misses. Afterwards only the touched words are cleared.
"""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy import uint32 as u32

from gpugraph.kernels.intersections import lists as scalars
from gpugraph.kernels.intersections.types import (
    HUB_DEGREE,
    Arcs,
    Arrivals,
    Job,
    Lists,
    Orientation,
    Wanted,
)
from gpugraph.kernels.primitives.cuda.warp import WARP, block_any, four_from, lane, team_ranks
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit.cuda import cuda, device_function, kernel

if TYPE_CHECKING:
    from gpugraph.runtime.gpu import Gpu

MAX_PIECES = 32  # for one hub: each piece has to mark all its neighbours again
LONG_LIST = 1 << 12  # from here on, the whole block probes it
BLOCKS_PER_MULTIPROCESSOR = 32  # the most that can run at once, and so use a bitmap


class Shape(NamedTuple):
    threads: int
    team: int  # lanes to a list
    sieve_words: int  # a power of two


HUB_SHAPE = Shape(256, 16, 4096)
SMALL_SHAPE = Shape(32, 4, 256)


class Marks(NamedTuple):
    vertex: Any
    bitmap: Array
    sieve: Array
    sieve_mask: Any


_is_wanted = device_function(scalars.is_wanted)
_loops_at = device_function(scalars.loops_at)


def count_by_bitmap(gpu: Gpu, graph: Orientation, wanted: Wanted, counts: Array) -> list[Job]:
    """Jobs that add each wanted arc's common neighbours to `counts`."""
    (arrivals, of_hubs), words = graph.arrivals(MAX_PIECES), -(-graph.n // 32)
    arrays, pieces = (graph.arcs, graph.lists, arrivals, wanted), len(arrivals.owner)
    useful = min(pieces, gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR)
    pool = gpu.xp.zeros((gpu.count_that_fit(4 * words, useful, "a bitmap"), words), np.uint32)

    def run(shape: Shape, first: int, end: int) -> None:
        blocks = min(len(pool), end - first)
        gpu.launch_cooperative(
            _probe_pieces,
            blocks,
            shape.threads,
            *arrays,
            shape,
            first,
            end,
            pool,
            counts,
            shared_bytes=4 * shape.sieve_words,
        )

    slowness = useful / len(pool)
    hub_visits = min(graph.top_degree**2, 2 * graph.m) / 8  # the largest hub has many pieces
    return [
        Job(range(of_hubs), slowness * hub_visits, partial(run, HUB_SHAPE)),
        Job(range(of_hubs, pieces), slowness * HUB_DEGREE**2, partial(run, SMALL_SHAPE)),
    ]


@kernel()
def _probe_pieces(
    arcs: Arcs,
    lists: Lists,
    arrivals: Arrivals,
    wanted: Wanted,
    shape: Shape,
    first: int,
    end: int,
    pool: Array,
    counts: Array,
) -> None:
    sieve, thread, threads = cuda.shared.array(0, np.uint32), cuda.threadIdx.x, u32(shape.threads)
    for word in range(thread, shape.sieve_words, threads):
        sieve[u32(word)] = 0
    for piece in range(first + cuda.blockIdx.x, end, cuda.gridDim.x):
        turn, last = arrivals.start[u32(piece)], arrivals.start[u32(piece + 1)]
        vertex, is_needed, at = arrivals.owner[u32(piece)], False, u32(turn + thread)
        marks = Marks(vertex, pool[cuda.blockIdx.x], sieve, u32(shape.sieve_words - 1))
        while at < last and not is_needed:
            is_needed = _is_wanted(wanted, arrivals.tail[at], arrivals.arc[at])
            at = u32(at + threads)
        if not block_any(is_needed):
            continue
        _mark(lists, marks, True)
        cuda.syncthreads()
        while turn < last and arcs.degree[arrivals.tail[turn]] >= LONG_LIST:
            _probe(arcs, lists, arrivals, wanted, marks, turn, last, threads, counts)
            turn = u32(turn + 1)
        team = u32(shape.team)
        mine, teams = u32(u32(thread) // team), u32(threads // team)
        while turn < last:
            _probe(arcs, lists, arrivals, wanted, marks, u32(turn + mine), last, team, counts)
            turn = u32(turn + teams)
        cuda.syncthreads()
        _mark(lists, marks, False)


@device_function
def _mark(lists: Lists, marks: Marks, is_set: bool) -> None:
    at, end = u32(lists.begin[marks.vertex] + cuda.threadIdx.x), lists.end[marks.vertex]
    while at < end:
        word, bit = u32(lists.indices[at] >> 5), u32(1 << (lists.indices[at] & 31))
        if is_set:
            cuda.atomic.or_(marks.bitmap, word, bit)
            cuda.atomic.or_(marks.sieve, u32(word & marks.sieve_mask), bit)
        else:
            marks.bitmap[word] = 0
            marks.sieve[u32(word & marks.sieve_mask)] = 0
        at = u32(at + cuda.blockDim.x)


@device_function
def _probe(
    arcs: Arcs,
    lists: Lists,
    arrivals: Arrivals,
    wanted: Wanted,
    marks: Marks,
    turn: Any,
    last: Any,
    team: Any,
    counts: Array,
) -> None:
    """Count one arrival with `team` threads. The whole warp must call it."""
    member, arc, count = u32(cuda.threadIdx.x & u32(team - 1)), u32(0), u32(0)
    if turn < last and _is_wanted(wanted, arrivals.tail[turn], arrivals.arc[turn]):
        tail, arc = arrivals.tail[turn], arrivals.arc[turn]
        at, end = u32(lists.begin[tail] + member), lists.end[tail]
        if member == 0:
            count = u32(count - _loops_at(arcs, lists, tail) - _loops_at(arcs, lists, marks.vertex))
        while at < end:
            a, b, c, d = four_from(lists.indices, at, team, end)
            words = (
                _word_of(marks, a, True),
                _word_of(marks, b, u32(at + team) < end),
                _word_of(marks, c, u32(at + 2 * team) < end),
                _word_of(marks, d, u32(at + 3 * team) < end),
            )
            for k in range(4):
                count = u32(count + u32(words[k] >> ((a, b, c, d)[k] & 31) & 1))
            at = u32(at + 4 * team)
    size = min(team, u32(WARP))
    count = team_ranks(count, size)[1]
    if count and lane() & u32(size - 1) == 0:
        cuda.atomic.add(counts, arc, count)


@device_function
def _word_of(marks: Marks, vertex: Any, is_real: bool) -> Any:
    """The bitmap's word for a vertex, or 0 if the sieve already rules it out."""
    word = u32(vertex >> 5)
    passes = u32(marks.sieve[u32(word & marks.sieve_mask)] >> (vertex & 31) & 1)
    return marks.bitmap[word] if (passes != 0) & is_real else u32(0)
