"""Distances and components of a graph in parts.

A round relaxes only the bands that hold a vertex whose distance has fallen, and only those bands
are copied. Any order of relaxing ends at the same distances, to the last bit.
"""

from __future__ import annotations

from itertools import count

import numpy as np
import scipy.sparse as sp

from gpugraph import kernels
from gpugraph.distributed.messages import as_bitset, empty_bitset
from gpugraph.distributed.mirrors import Mirrors
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.primitives.types import NOBODY, Spread
from gpugraph.layouts.chunks import Column, Feed, Scratch, tails_of
from gpugraph.layouts.host_graph import Host
from gpugraph.layouts.partitions import Part
from gpugraph.runtime.progress import Progress

SHALLOW_ROUNDS = 16  # of one step each, which wastes no work and sends each vertex once
DEEP_STEPS = 4096  # in a band in each later round, since the graph has proved deep
MESSAGE_BYTES = 16  # per vertex: what is sent and received in a round, and where it goes
FILTER_BYTES = 48  # per entry


def distances(
    rank: Rank, host: Host, sources: np.ndarray, weighted: bool, show: bool | None
) -> np.ndarray:
    """Unless `weighted`, depths as uint32, which are NOBODY where there is no path."""
    device, comm, part = rank.device, rank.comm, rank.part(host)
    dtype = host.weight.dtype if weighted else np.dtype(np.uint32)
    rank.require((dtype.itemsize + 4) * part.n)
    steps, mirrors = kernels.load(device, "band_paths"), Mirrors(rank, part)
    distance = device.xp.full(part.n, np.inf if weighted else NOBODY, dtype)
    here = sources if comm.size == 1 else np.flatnonzero(np.isin(part.vertices, sources))
    distance[device.upload(here)] = 0
    spread = Spread(distance, as_bitset(device, distance == 0), mirrors.changed)
    columns = [host.layout(_weights_in, part) if comm.size > 1 else host.weight] if weighted else []
    room = rank.room(_for_messages(rank, part, dtype))
    feed = Feed(device, part.outgoing, room, columns, None, Scratch(0, steps.ROW_BYTES), True)
    with Progress(None, "round", show) as bar:
        for number in count():
            due = _bands_due(device.download(spread.pending), feed.ranges)
            if not any(comm.gather(bool(due))):
                break
            for band, weights in feed.bands(due):
                most = 1 if number < SHALLOW_ROUNDS else DEEP_STEPS
                steps.relax(device, band, weights[0] if weighted else None, spread, most)
            mirrors.keep_lowest(distance, spread.pending)
            bar.advance(1)
    mirrors.report()
    return comm.joined(device.download(distance[part.masters]))


def predecessors(rank: Rank, sources: np.ndarray, weighted: bool, show: bool | None) -> np.ndarray:
    host = rank.host
    if weighted:
        tails, heads = _tight(rank, host, distances(rank, host, sources, True, show), True)
        matrix = sp.csr_array((np.ones(len(tails), bool), (tails, heads)), shape=(host.n, host.n))
        host = Host.of(matrix, True)
    tails, heads = _tight(rank, host, distances(rank, host, sources, False, show), False)
    before = np.full(host.n, NOBODY, np.uint32)
    np.minimum.at(before, heads, tails)
    return before.view(np.int32)


def roots(rank: Rank, show: bool | None) -> np.ndarray:
    """The lowest vertex of each one's component. The edges are read once.

    Each rank joins up its own part. The rounds then spread the lowest label through those sets.
    """
    device, xp, part = rank.device, rank.device.xp, rank.part(rank.host)
    rank.require(8 * part.n)
    steps, parent = kernels.load(device, "band_paths"), xp.arange(part.n, dtype=np.uint32)
    with Progress(None, "round", show) as bar:
        for band, _ in Feed(device, part.outgoing, rank.room()).bands():
            steps.unite(device, band, parent)
        root, parent = steps.flatten(device, parent), None
        bar.advance(1)
        if rank.comm.size == 1:
            return device.download(root)
        mirrors, label = Mirrors(rank, part, True), device.upload(part.vertices).copy()
        lowest, heard = label.copy(), empty_bitset(device, part.n)
        while True:
            xp.minimum.at(lowest, root, label)
            offered = lowest.take(root)
            fallen, label = offered < label, offered
            if not any(rank.comm.gather(bool(fallen.any()))):
                break
            mirrors.changed[:] = as_bitset(device, fallen)
            mirrors.keep_lowest(label, heard)
            bar.advance(1)
    mirrors.report()
    return rank.comm.joined(device.download(label[part.masters]))


def _weights_in(host: Host, part: Part) -> Column:
    return part.column(host.csr.weights, host.weight.dtype, is_incoming=False)


def _for_messages(rank: Rank, part: Part, dtype: np.dtype) -> int:
    return (MESSAGE_BYTES + 2 * dtype.itemsize) * part.bounds[-1] if rank.comm.size > 1 else 0


def _bands_due(pending: np.ndarray, ranges: list[range]) -> list[int]:
    words = (pending[rows.start // 32 : -(-rows.stop // 32)] for rows in ranges)
    return [at for at, own in enumerate(words) if own.any()]


def _tight(rank: Rank, host: Host, known: np.ndarray, weighted: bool) -> np.ndarray:
    """The tails and the heads of the edges that lie on a shortest path."""
    device, found = rank.device, [np.empty((2, 0), np.uint32)]
    distance, span = device.upload(known), rank.own(rank.bounds(host.rows))
    columns, far = ([host.weight], np.inf) if weighted else ([], NOBODY)
    feed = Feed(device, host.rows, rank.room(), columns, span, Scratch(FILTER_BYTES))
    for band, weights in feed.bands():
        tails = tails_of(device, band)
        start, reached = distance.take(tails), distance.take(band.neighbour)
        with np.errstate(over="ignore"):
            offers = start + (weights[0] if weighted else np.uint32(1))
        is_tight = (offers == reached) & (start < far) & (reached < far)
        found.append(np.stack([device.download(a[is_tight]) for a in (tails, band.neighbour)]))
    return np.hstack(rank.comm.gather(np.hstack(found)))
