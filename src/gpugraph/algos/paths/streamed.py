"""Distances in a graph that streams from the host, or is split among ranks.

A round relaxes only the chunks that hold a vertex whose distance has fallen, and only those chunks
are copied. Any order of relaxing ends at the same distances, to the last bit.
"""

from __future__ import annotations

import itertools

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.parts import chunks_of, own_part, own_routes
from gpugraph.algos.paths.search import Search
from gpugraph.algos.paths.tight_edges import are_tight, lowest_tails
from gpugraph.distributed.mirrors import Mirrors, empty_bitset
from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.paths.cutoffs import ceiling_of, mark_unreached
from gpugraph.kernels.paths.types import RELAX_ROW_BYTES, StreamedSearch
from gpugraph.layouts.on_host.chunks import Scratch, tails_of
from gpugraph.layouts.on_host.csr import HostArray
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.on_host.partitions import Part
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import Device

# Ranks first go a level at a time, which wastes no work and sends each vertex once. A graph that
# outlasts so many rounds is deep, and each rank then goes as far as it can.
SHALLOW_ROUNDS = 16

# For each entry, to pick out a chunk's tight edges. Not all of these are held at once.
_FILTER_BYTES = (
    2 * itemsize(np.uint32, bool)  # the tails and the answer, of this chunk and of the last
    + itemsize(np.float64, np.float64, np.float64)  # the distances at both ends, and the offers
    + itemsize(bool, bool)  # the two tests
    + itemsize(np.int64, np.uint32)  # the places of the tight edges, and one of their ends
)


def distances(call: Call, search: Search, weighted: bool) -> Array:
    """On `call.home`: the answer of `sssp` if `weighted`, and otherwise that of `bfs`."""
    return _distances(call, own_part(call, search.direction), search, weighted)


def predecessors(call: Call, search: Search, weighted: bool) -> np.ndarray:
    """The answer of `predecessors`. The tight edges are collected on the host."""
    n = call.graph.n_vertices
    part = own_part(call, search.direction)
    if weighted:
        tails, heads = _tight_edges(call, part, search, weighted=True)
        matrix = sp.csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(n, n))
        part = own_part(call, host=HostGraph.of(matrix, True))
        search = Search(search.sources)
    tails, heads = _tight_edges(call, part, search, weighted=False)
    return lowest_tails(np, n, tails, heads)


def _distances(call: Call, part: Part, search: Search, weighted: bool) -> Array:
    device, host = call.device, call.host_graph
    dtype = host.weight_column.dtype if weighted else np.dtype(np.uint32)
    call.require(part.n * itemsize(dtype, np.uint32))  # the distances, and the rows' offsets

    ceiling = ceiling_of(search.cutoff, dtype)
    distance = call.xp.full(part.n, ceiling)
    sources = part.rows_of(search.sources)
    if len(sources):
        distance[device.upload(sources) if len(sources) > 1 else sources.item()] = 0
    known_pending = empty_bitset(Device(), part.n)  # the host's copy
    np.bitwise_or.at(known_pending, sources >> 5, (1 << (sources & 31)).astype(np.uint32))
    pending = call.xp.empty(len(known_pending), np.uint32)
    changed = empty_bitset(device, part.n)
    device.upload_to(pending, known_pending)
    state = StreamedSearch(distance, pending, changed)
    routes = own_routes(call, part)
    mirrors = Mirrors.keeping_lowest(device, call.comm, routes, distance, changed, pending)
    columns = [host.layout(_weights_of_part, part)] if weighted else []
    scratch = Scratch(per_row=RELAX_ROW_BYTES)
    edges = chunks_of(call, part.outgoing, columns, scratch, mirrors.scratch_bytes)
    max_rows = max(map(len, edges.ranges), default=0)
    summary = host.weights if weighted else None
    relax = path_kernels(device).prepare_chunks(device, state, max_rows, summary)

    with call.progress(None, "round") as bar:
        for round_number in itertools.count():
            pending_chunks = _pending_chunks(known_pending, edges.ranges)
            by_level = call.comm.size > 1 and not weighted and round_number < SHALLOW_ROUNDS
            for chunk, arrays in edges.chunks(pending_chunks):
                relax(chunk, arrays[0] if weighted else None, by_level)
            if not mirrors.run_round(is_busy=bool(pending_chunks)):
                break
            known_pending = device.download(pending)
            bar.advance(1)
    mirrors.log_traffic()
    del edges, relax  # the answer may need their memory
    answer = mark_unreached(call.allgather(distance[part.masters]), ceiling)
    return answer if weighted else answer.view(np.int32)


def _weights_of_part(host: HostGraph, part: Part) -> HostArray:
    if part.is_as_stored:
        return host.weight_column
    weights = host.csr.weights
    return part.column(lambda block: weights[block.entries], host.weight_column.dtype, False)


def _pending_chunks(pending: np.ndarray, ranges: list[range]) -> list[int]:
    """The places in `ranges` of the chunks whose words of the bitset `pending` are not all 0."""
    words_by_chunk = (pending[rows.start // 32 : -(-rows.stop // 32)] for rows in ranges)
    return [place for place, words in enumerate(words_by_chunk) if words.any()]


def _tight_edges(call: Call, part: Part, search: Search, weighted: bool) -> np.ndarray:
    """The edges that lie on a shortest path from the sources: a row of tails and a row of heads."""
    device = call.device
    distance = call.home.download(_distances(call, part, search, weighted))
    distance = device.upload(distance[part.vertices])
    columns = [call.host_graph.layout(_weights_of_part, part)] if weighted else []
    scratch = Scratch(per_entry=_FILTER_BYTES)
    found = [np.empty((2, 0), np.uint32)]
    for chunk, arrays in chunks_of(call, part.outgoing, columns, scratch, is_reread=False).chunks():
        tails, heads = tails_of(device, chunk), chunk.indices
        is_tight = are_tight(device, distance, tails, heads, arrays[0] if weighted else None)
        found.append(np.stack([device.download(ends[is_tight]) for ends in (tails, heads)]))
    own = np.hstack(found)
    return own if call.comm.size == 1 else np.hstack(call.comm.allgather(part.vertices[own]))
