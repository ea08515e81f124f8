"""Common neighbours of a graph in parts, by SCAN-XP's ranges (Che et al.).

Ranks take ranges of rows with like work. A rank holds as many of its rows as fit, while the rows
before them stream past, and counts each edge at its higher end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.types import Pair
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.chunks import MAX_CHUNK_ENTRIES, ChunkStream
from gpugraph.layouts.host_graph import HostGraph, as_scipy
from gpugraph.layouts.partitions import even_bounds
from gpugraph.runtime.arrays import Array

SAMPLED_ENTRIES = 1 << 20  # from which the work is estimated
PASSING_SHARE = 0.25  # of the room; the rest holds rows, and the more it does, the fewer passes
BITMAP_SHARE = 0.4
HELD_BYTES = 8  # per entry: its column and its count

Counted = Iterator[
    tuple[Chunk, Array]
]  # chunks, and the counts of their entries below the diagonal


def work_bounds(host: HostGraph, parts: int) -> list[int]:
    """An edge costs about as much as its shorter list."""
    if parts == 1 or not host.m:
        return [0] * parts + [host.n]
    entries, degrees = np.arange(0, host.m, host.m // SAMPLED_ENTRIES + 1), host.out_degrees()
    tails, heads = host.rows.indptr.searchsorted(entries, "right") - 1, host.csr.indices[entries]
    costs = 1 + np.minimum(degrees[tails], degrees[heads]) * (heads < tails)
    return even_bounds(np.append(0, np.cumsum(np.bincount(tails, costs, host.n))), parts)


def own_rows(call: Call) -> range:
    return call.own(call.host_graph.layout(work_bounds, call.comm.size))


def counted(call: Call, degree: Array, method: str, eps: int = 0) -> Counted:
    """This rank's rows. With `eps`, only the edges that could be so similar are counted."""
    device, rows, span = call.device, call.host_graph.rows, own_rows(call)
    if not rows.count(span):
        return
    steps, room, pool = counting_kernels(device), call.room(), None
    if method == "bitmap":
        pool = steps.bitmaps(device, rows.n, int(room * BITMAP_SHARE))
        room -= pool.nbytes
    room -= 4 * span.stop + 4 * len(span) // 8  # offsets
    # What the held rows cannot use keeps passing ones on the device.
    for_held = min(int(room * (1 - PASSING_SHARE)), HELD_BYTES * rows.count(span))
    size = rows.chunk_entries(device, for_held, HELD_BYTES, MAX_CHUNK_ENTRIES)
    for_feed = room - HELD_BYTES * size + 4 * span.stop
    stream = ChunkStream(device, rows, for_feed, span=range(span.stop), is_reread=True)
    with call.progress(len(span), "row") as bar:
        for own in rows.cut(span, size, len(span) // 8 + size // 8 + 1):
            held = Chunk(own.start, stream.offsets(own), rows.indices.on(device, rows.entries(own)))
            counts = device.xp.zeros(len(held.indices), np.uint32)
            before = [at for at, other in enumerate(stream.ranges) if other.start < own.start]
            if len(counts):
                steps.count_pair(device, Pair(held, held, counts, degree, eps), method, pool)
                for chunk, _ in stream.chunks(before):
                    end = min(chunk.first_row + len(chunk.indptr) - 1, own.start)
                    if entries := rows.count(range(chunk.first_row, end)):
                        start = chunk.indptr[: end - chunk.first_row + 1]
                        chunk = Chunk(chunk.first_row, start, chunk.indices[:entries])
                        steps.count_pair(
                            device, Pair(held, chunk, counts, degree, eps), method, pool
                        )
                yield held, counts
            bar.advance(len(own))
            del held, counts


def below_diagonal(call: Call, method: str) -> np.ndarray:
    """On the host: each entry's count, or 0 above the diagonal."""
    call.require(8 * call.host_graph.n)
    rows, span = call.host_graph.rows, own_rows(call)
    own, base = np.empty(rows.count(span), np.uint32), rows.indptr[span.start]
    for chunk, counts in counted(call, call.host_graph.simple_degrees.on(call.device), method):
        call.device.download_to(own[rows.indptr[chunk.first_row] - base :][: len(counts)], counts)
        del chunk, counts
    return call.comm.allgather_array(own)


def on_pattern(call: Call, method: str, measure: Callable[..., np.ndarray] | None) -> sp.csr_array:
    """The counts, or a `measure` of them and of the two degrees."""
    host, counts = call.host_graph, below_diagonal(call, method).view(np.int32)
    matrix = as_scipy(host.rows.indptr.copy(), host.csr.indices.copy(), counts)
    counts += matrix.tocsc().data  # the pattern is symmetric, so these are the mirror entries
    if measure is not None:
        matrix.data, degree = np.empty(host.m), host.simple_degrees.values.astype(np.float64)
        for rows, entries in host.blocks():
            tails, heads = host.tails(rows), matrix.indices[entries]
            with np.errstate(all="ignore"):
                values = measure(counts[entries], degree[tails], degree[heads])
            matrix.data[entries] = np.where(tails == heads, 0, values)
    return matrix


def triangles(call: Call) -> np.ndarray:
    device, host = call.device, call.host_graph
    call.require(16 * host.n)
    twice = device.xp.zeros(host.n, np.int64)
    for chunk, counts in counted(call, host.simple_degrees.on(device), "auto"):
        counting_kernels(device).credit(device, chunk, counts, twice)
        del chunk, counts
    return call.comm.allreduce(device.download(twice)) // 2
