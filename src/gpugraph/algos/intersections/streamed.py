"""Common neighbours of a streamed graph, by SCAN-XP's ranges (Che et al.).

Ranks take ranges of rows with like work. As in a block nested-loop join, a rank *holds* as many of
its rows as fit while the rows before them *pass* in chunks. It counts each edge at its higher end.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.measures import added_by_edge, score
from gpugraph.kernels.intersections.types import ChunkPair
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.on_host.chunks import MAX_CHUNK_ENTRIES, ChunkStream
from gpugraph.layouts.on_host.csr import HostCsr
from gpugraph.layouts.on_host.graph import HostGraph, as_scipy
from gpugraph.layouts.on_host.partitions import even_bounds
from gpugraph.layouts.oriented import oriented_on_host
from gpugraph.runtime.arrays import Array, itemsize

SAMPLED_ENTRIES = 1 << 20  # from which the work is estimated; more balance the ranks better
PASSING_SHARE = 0.25  # of the memory; the rest holds rows, and the more it does, the fewer passes
BITMAP_SHARE = 0.4  # of the memory, at most; more bitmaps keep more threads busy
HELD_ROW_DIVISOR = 8  # a held chunk has at most 1/8 of the rank's rows, plus one for each 8 entries

HELD_ENTRY_BYTES = itemsize(np.uint32, np.uint32)  # its column and its count
INDPTR_BYTES = itemsize(np.uint32)  # per row
COUNTING_VERTEX_BYTES = itemsize(np.uint32) + INDPTR_BYTES  # its degree, and the stream's indptr

# Chunks, each with the counts of its entries below the diagonal.
CountedChunks: TypeAlias = Iterator[tuple[Chunk, Array]]


def triangles(call: Call) -> np.ndarray:
    """On the host: the triangles at each vertex, as int64.

    Each is found once, on oriented rows: from an arc of a passing row into a held one.
    """
    device, host, comm = call.device, call.host_graph, call.comm
    call.require((INDPTR_BYTES + itemsize(np.int64)) * host.n)
    rows, vertex_of_row = host.layout(oriented_on_host)
    if not rows.m:
        return np.zeros(host.n, np.int64)
    totals = call.xp.zeros(host.n, np.int64)
    span = call.own(host.layout(_oriented_work_bounds, comm.size))
    held_ranges, stream = _divide_memory(
        call, rows, span, range(span.start, rows.n), call.edge_budget(), itemsize(np.uint32)
    )
    with call.progress(len(span), "row") as bar:
        for held_rows in held_ranges:
            if rows.count(held_rows):
                held = _held_chunk(call, rows, stream, held_rows)
                later = [at for at, one in enumerate(stream.ranges) if one.stop > held_rows.start]
                for passing, _ in stream.chunks(later):
                    counting_kernels(device).count_between(device, passing, held, totals)
                del held
            bar.advance(len(held_rows))
    return comm.allreduce(device.download(totals)).take(vertex_of_row)


def per_entry(call: Call, method: str, measure: int | None) -> sp.csr_array:
    """On the host: each entry's common neighbours, or a `measure` of them."""
    host = call.host_graph
    counts = counts_below_diagonal(call, method).view(np.int32)
    matrix = as_scipy(host.rows.indptr.copy(), host.csr.indices.copy(), counts)
    counts += matrix.tocsc().data  # the pattern is symmetric, so these are the mirror entries
    if measure is not None:
        matrix.data = np.empty(host.m)
        degree = host.simple_degrees.values.astype(np.float64)
        for rows, entries, _ in host.rows.blocks():
            tails, heads = host.rows.tails(rows), matrix.indices[entries]
            with np.errstate(all="ignore"):  # a vertex with only a loop has degree 0
                totals = counts[entries] + added_by_edge(measure)
                values = score(measure, totals, degree[tails], degree[heads])
            matrix.data[entries] = np.where(tails == heads, 0, values)
    return matrix


def counts_below_diagonal(call: Call, method: str) -> np.ndarray:
    """On the host: each entry's count as uint32, or 0 if it is not below the diagonal."""
    host = call.host_graph
    call.require(COUNTING_VERTEX_BYTES * host.n)
    span = own_rows(call)
    own_counts = np.empty(host.rows.count(span), np.uint32)
    for chunk, counts in count_chunks(call, host.simple_degrees.on(call.device), method):
        start = host.rows.count(range(span.start, chunk.first_row))
        call.device.download_to(own_counts[start : start + len(counts)], counts)
        del chunk, counts
    return call.comm.allgather_array(own_counts)


def own_rows(call: Call) -> range:
    """The rows whose entries this rank counts."""
    return call.own(call.host_graph.layout(_work_bounds, call.comm.size))


def count_chunks(call: Call, degree: Array, method: str, scaled_eps: int = 0) -> CountedChunks:
    """Count this rank's rows, leaving at 0 the edges that could not be as similar as `scaled_eps`.

    The caller must let go of each chunk and its counts before it asks for the next.
    """
    device = call.device
    rows = call.host_graph.rows
    span = own_rows(call)
    if not rows.count(span):
        return
    free_bytes = call.edge_budget()
    pool = None
    if method == "bitmap":
        pool = counting_kernels(device).bitmap_pool(device, rows.n, int(free_bytes * BITMAP_SHARE))
        free_bytes -= pool.nbytes
    held_ranges, stream = _divide_memory(
        call, rows, span, range(span.stop), free_bytes, HELD_ENTRY_BYTES
    )
    with call.progress(len(span), "row") as bar:
        for held_rows in held_ranges:
            held = _held_chunk(call, rows, stream, held_rows)
            counts = call.xp.zeros(len(held.indices), np.uint32)
            if len(counts):
                _count_pair(call, ChunkPair(held, held, counts, degree, scaled_eps), method, pool)
                for passing in _chunks_before(stream, rows, held_rows.start):
                    _count_pair(
                        call, ChunkPair(held, passing, counts, degree, scaled_eps), method, pool
                    )
                yield held, counts
            bar.advance(len(held_rows))
            del held, counts


def _count_pair(call: Call, pair: ChunkPair, method: str, pool: Array | None) -> None:
    kernels = counting_kernels(call.device)
    if pool is None:
        kernels.count_pair_by_merge(call.device, pair, warps_only=method == "merge")
    else:
        kernels.count_pair_by_bitmap(call.device, pair, pool)


def _divide_memory(
    call: Call, rows: HostCsr, span: range, passing: range, free_bytes: int, entry_bytes: int
) -> tuple[list[range], ChunkStream]:
    """The ranges of `span` to hold in turn, and a stream of the `passing` rows around it."""
    stream_indptr_bytes = INDPTR_BYTES * len(passing)
    held_indptr_bytes = INDPTR_BYTES * len(span) // HELD_ROW_DIVISOR
    entries_bytes = free_bytes - stream_indptr_bytes - held_indptr_bytes
    held_bytes = min(int(entries_bytes * (1 - PASSING_SHARE)), entry_bytes * rows.count(span))
    max_entries = rows.chunk_entries(call.device, held_bytes, entry_bytes, MAX_CHUNK_ENTRIES)
    max_rows = len(span) // HELD_ROW_DIVISOR + max_entries // HELD_ROW_DIVISOR + 1
    # What the held rows cannot use keeps passing ones on the device.
    stream_bytes = entries_bytes - entry_bytes * max_entries + stream_indptr_bytes
    stream = ChunkStream(call.device, rows, stream_bytes, span=passing, is_reread=True)
    return rows.cut(span, max_entries, max_rows), stream


def _held_chunk(call: Call, rows: HostCsr, stream: ChunkStream, held_rows: range) -> Chunk:
    indices = rows.indices.on(call.device, rows.entries(held_rows))
    return Chunk(held_rows.start, stream.offsets(held_rows), indices)


def _chunks_before(stream: ChunkStream, rows: HostCsr, end_row: int) -> Iterator[Chunk]:
    """The stream's chunks, cut short at `end_row`, but for those that then have no entries."""
    wanted = [at for at, chunk_rows in enumerate(stream.ranges) if chunk_rows.start < end_row]
    for chunk, _ in stream.chunks(wanted):
        n_rows = min(len(chunk.indptr) - 1, end_row - chunk.first_row)
        if n_entries := rows.count(range(chunk.first_row, chunk.first_row + n_rows)):
            yield Chunk(chunk.first_row, chunk.indptr[: n_rows + 1], chunk.indices[:n_entries])


def _work_bounds(host: HostGraph, n_ranks: int) -> list[int]:
    """Where each rank's rows begin, and the last one's end. An edge costs its shorter list."""
    if n_ranks == 1 or not host.m:
        return [0] * n_ranks + [host.n]
    sample = np.arange(0, host.m, host.m // SAMPLED_ENTRIES + 1)
    tails = host.rows.indptr.searchsorted(sample, "right") - 1
    heads = host.csr.indices[sample]
    degrees = host.out_degrees()
    costs = 1 + np.minimum(degrees[tails], degrees[heads]) * (heads < tails)
    return even_bounds(np.append(0, np.cumsum(np.bincount(tails, costs, host.n))), n_ranks)


def _oriented_work_bounds(host: HostGraph, n_ranks: int) -> list[int]:
    """The ranks' bounds among the oriented rows. A held row is read for each arc into it."""
    rows, vertex_of_row = host.layout(oriented_on_host)
    lengths = np.diff(rows.indptr)
    degrees = np.empty_like(lengths)
    degrees[vertex_of_row] = host.simple_degrees.values
    costs = (degrees - lengths) * (lengths + 1.0)
    return even_bounds(np.append(0, np.cumsum(costs)), n_ranks)
