"""Distances in a graph that streams from the host, or is split among ranks.

A round relaxes only the chunks that hold a vertex whose distance has fallen, and only those chunks
are copied. Any order of relaxing ends at the same distances, to the last bit.
"""

from __future__ import annotations

import itertools

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.paths.search import Search
from gpugraph.algos.paths.tight_edges import are_tight, lowest_tails
from gpugraph.distributed.messages import as_bitset
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.paths.cutoffs import ceiling_of, mark_unreached
from gpugraph.kernels.paths.types import RELAX_ROW_BYTES, StreamedSearch
from gpugraph.layouts.chunks import ChunkStream, HostArray, Scratch, tails_of
from gpugraph.layouts.directions import along_on_host, weighted_along_on_host
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.partitions import Part
from gpugraph.layouts.weights import ordered_bits
from gpugraph.runtime.arrays import itemsize

SHALLOW_ROUNDS = 16  # of one pass over a chunk, which wastes no work and sends each vertex once
DEEP_PASSES = 4096  # over a chunk in each later round, since the graph has proved deep

# For each entry, to pick out a chunk's tight edges. Not all of these are held at once.
_FILTER_BYTES = (
    2 * itemsize(np.uint32, bool)  # the tails and the answer, of this chunk and of the last
    + itemsize(np.float64, np.float64, np.float64)  # the distances at both ends, and the offers
    + itemsize(bool, bool)  # the two tests
    + itemsize(np.int64, np.uint32)  # the places of the tight edges, and one of their ends
)


def distances(call: Call, search: Search, weighted: bool) -> np.ndarray:
    """The answer of `sssp` if `weighted`, and otherwise that of `bfs`."""
    return _distances(call, _edges_of(call, search, weighted), search, weighted)


def predecessors(call: Call, search: Search, weighted: bool) -> np.ndarray:
    """The answer of `predecessors`. The tight edges are collected on the host."""
    host = _edges_of(call, search, weighted)
    if weighted:
        tails, heads = _tight_edges(call, host, search, weighted=True)
        matrix = sp.csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(host.n, host.n))
        host = HostGraph.of(matrix, True)
        search = Search(search.sources)
    tails, heads = _tight_edges(call, host, search, weighted=False)
    return lowest_tails(np, host.n, tails, heads)


def _edges_of(call: Call, search: Search, weighted: bool) -> HostGraph:
    """The edges that the search follows."""
    along = weighted_along_on_host if weighted else along_on_host
    return along(call.host_graph, search.direction)


def _distances(call: Call, host: HostGraph, search: Search, weighted: bool) -> np.ndarray:
    device = call.device
    sources = search.sources
    part = call.part(host)
    dtype = host.weight_column.dtype if weighted else np.dtype(np.uint32)
    call.require(part.n * itemsize(dtype, np.uint32))  # the distances, and the rows' offsets
    kernels = path_kernels(device)
    mirrors = Mirrors(device, call.comm, part)
    is_split = call.comm.size > 1

    ceiling = ceiling_of(search.cutoff, dtype)
    distance = call.xp.full(part.n, ceiling)
    own_sources = np.flatnonzero(np.isin(part.vertices, sources)) if is_split else sources
    distance[device.upload(own_sources)] = 0
    pending = as_bitset(device, ordered_bits(distance) == 0)
    state = StreamedSearch(distance, pending, mirrors.changed)
    columns = []
    if weighted:
        columns.append(host.layout(_weights_of_part, part) if is_split else host.weight_column)
    edge_bytes = call.edge_budget(mirrors.scratch_bytes(dtype))
    scratch = Scratch(per_row=RELAX_ROW_BYTES)
    stream = ChunkStream(device, part.outgoing, edge_bytes, columns, None, scratch, is_reread=True)

    with call.progress(None, "round") as bar:
        for round_number in itertools.count():
            pending_chunks = _pending_chunks(device.download(pending), stream.ranges)
            if not any(call.comm.allgather(bool(pending_chunks))):
                break
            passes = 1 if round_number < SHALLOW_ROUNDS else DEEP_PASSES
            for chunk, arrays in stream.chunks(pending_chunks):
                kernels.relax_chunk(device, chunk, arrays[0] if weighted else None, state, passes)
            mirrors.keep_lowest(distance, pending)
            bar.advance(1)
    mirrors.log_traffic()
    answer = mark_unreached(call.allgather(distance[part.masters]), ceiling)
    return answer if weighted else answer.view(np.int32)


def _weights_of_part(host: HostGraph, part: Part) -> HostArray:
    return part.column(host.csr.weights, host.weight_column.dtype, is_incoming=False)


def _pending_chunks(pending: np.ndarray, ranges: list[range]) -> list[int]:
    """The places in `ranges` of the chunks whose words of the bitset `pending` are not all 0."""
    words_by_chunk = (pending[rows.start // 32 : -(-rows.stop // 32)] for rows in ranges)
    return [place for place, words in enumerate(words_by_chunk) if words.any()]


def _tight_edges(call: Call, host: HostGraph, search: Search, weighted: bool) -> np.ndarray:
    """The edges that lie on a shortest path from the sources: a row of tails and a row of heads."""
    device = call.device
    distance = device.upload(_distances(call, host, search, weighted))
    own_rows = call.own(call.bounds(host.rows))
    columns = [host.weight_column] if weighted else []
    scratch = Scratch(per_entry=_FILTER_BYTES)
    stream = ChunkStream(device, host.rows, call.edge_budget(), columns, own_rows, scratch)
    found = [np.empty((2, 0), np.uint32)]
    for chunk, arrays in stream.chunks():
        tails, heads = tails_of(device, chunk), chunk.indices
        is_tight = are_tight(device, distance, tails, heads, arrays[0] if weighted else None)
        found.append(np.stack([device.download(ends[is_tight]) for ends in (tails, heads)]))
    return np.hstack(call.comm.allgather(np.hstack(found)))
