"""Distances in a graph that streams from the host, or is split among ranks.

A round relaxes only the chunks that hold a vertex whose distance has fallen, and only those chunks
are copied. Any order of relaxing ends at the same distances, to the last bit.
"""

from __future__ import annotations

from itertools import count

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.distributed.messages import as_bitset
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.kernels.paths import path_kernels
from gpugraph.kernels.paths.types import RELAX_ROW_BYTES, Spread
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.layouts.chunks import ChunkStream, HostArray, Scratch, tails_of
from gpugraph.layouts.host_graph import HostGraph
from gpugraph.layouts.partitions import Part

SHALLOW_ROUNDS = 16  # of one step each, which wastes no work and sends each vertex once
DEEP_STEPS = 4096  # in a chunk in each later round, since the graph has proved deep
MESSAGE_BYTES = 16  # per vertex: what is sent and received in a round, and where it goes
FILTER_BYTES = 48  # per entry


def distances(call: Call, host: HostGraph, sources: np.ndarray, weighted: bool) -> np.ndarray:
    """Unless `weighted`, depths as uint32, which are NOBODY where there is no path."""
    device, comm, part = call.device, call.comm, call.part(host)
    dtype = host.weight.dtype if weighted else np.dtype(np.uint32)
    call.require((dtype.itemsize + 4) * part.n)
    steps, mirrors = path_kernels(device), Mirrors(call.device, call.comm, part)
    distance = device.xp.full(part.n, np.inf if weighted else NOBODY, dtype)
    here = sources if comm.size == 1 else np.flatnonzero(np.isin(part.vertices, sources))
    distance[device.upload(here)] = 0
    spread = Spread(distance, as_bitset(device, distance == 0), mirrors.changed)
    columns = [host.layout(_weights_in, part) if comm.size > 1 else host.weight] if weighted else []
    room = call.room(_for_messages(call, part, dtype))
    stream = ChunkStream(
        device, part.outgoing, room, columns, None, Scratch(0, RELAX_ROW_BYTES), True
    )
    with call.progress(None, "round") as bar:
        for number in count():
            due = _chunks_due(device.download(spread.pending), stream.ranges)
            if not any(comm.allgather(bool(due))):
                break
            for chunk, weights in stream.chunks(due):
                most = 1 if number < SHALLOW_ROUNDS else DEEP_STEPS
                steps.relax_chunk(device, chunk, weights[0] if weighted else None, spread, most)
            mirrors.keep_lowest(distance, spread.pending)
            bar.advance(1)
    mirrors.report()
    return call.allgather(distance[part.masters])


def predecessors(call: Call, sources: np.ndarray, weighted: bool) -> np.ndarray:
    host = call.host_graph
    if weighted:
        tails, heads = _tight(call, host, distances(call, host, sources, True), True)
        matrix = sp.csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(host.n, host.n))
        host = HostGraph.of(matrix, True)
    tails, heads = _tight(call, host, distances(call, host, sources, False), False)
    before = np.full(host.n, NOBODY, np.uint32)
    np.minimum.at(before, heads, tails)
    return before.view(np.int32)


def _weights_in(host: HostGraph, part: Part) -> HostArray:
    return part.column(host.csr.weights, host.weight.dtype, is_incoming=False)


def _for_messages(call: Call, part: Part, dtype: np.dtype) -> int:
    return (MESSAGE_BYTES + 2 * dtype.itemsize) * part.bounds[-1] if call.comm.size > 1 else 0


def _chunks_due(pending: np.ndarray, ranges: list[range]) -> list[int]:
    words = (pending[rows.start // 32 : -(-rows.stop // 32)] for rows in ranges)
    return [at for at, own in enumerate(words) if own.any()]


def _tight(call: Call, host: HostGraph, known: np.ndarray, weighted: bool) -> np.ndarray:
    """The tails and the heads of the edges that lie on a shortest path."""
    device, found = call.device, [np.empty((2, 0), np.uint32)]
    distance, span = device.upload(known), call.own(call.bounds(host.rows))
    columns, far = ([host.weight], np.inf) if weighted else ([], NOBODY)
    stream = ChunkStream(device, host.rows, call.room(), columns, span, Scratch(FILTER_BYTES))
    for chunk, weights in stream.chunks():
        tails = tails_of(device, chunk)
        start, reached = distance.take(tails), distance.take(chunk.indices)
        with np.errstate(over="ignore"):
            offers = start + (weights[0] if weighted else np.uint32(1))
        is_tight = (offers == reached) & (start < far) & (reached < far)
        found.append(np.stack([device.download(a[is_tight]) for a in (tails, chunk.indices)]))
    return np.hstack(call.comm.allgather(np.hstack(found)))
