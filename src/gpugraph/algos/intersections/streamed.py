"""Common neighbours of a graph in parts, by SCAN-XP's ranges (Che et al.).

Ranks take ranges of rows with like work. A rank holds as many of its rows as fit, while the rows
before them stream past, and counts each edge at its higher end.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
import scipy.sparse as sp

from gpugraph import kernels
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.primitives.types import Band, Pair
from gpugraph.layouts.chunks import MOST_BAND_ENTRIES, Feed
from gpugraph.layouts.host_graph import Host, as_scipy
from gpugraph.layouts.partitions import even_bounds
from gpugraph.runtime.device import Array
from gpugraph.runtime.progress import Progress

SAMPLED_ENTRIES = 1 << 20  # from which the work is estimated
PASSING_SHARE = 0.25  # of the room; the rest holds rows, and the more it does, the fewer passes
BITMAP_SHARE = 0.4
HELD_BYTES = 8  # per entry: its column and its count

Counted = Iterator[tuple[Band, Array]]  # bands, and the counts of their entries below the diagonal


def work_bounds(host: Host, parts: int) -> list[int]:
    """An edge costs about as much as its shorter list."""
    if parts == 1 or not host.m:
        return [0] * parts + [host.n]
    entries, degrees = np.arange(0, host.m, host.m // SAMPLED_ENTRIES + 1), host.out_degrees()
    tails, heads = host.rows.indptr.searchsorted(entries, "right") - 1, host.csr.indices[entries]
    costs = 1 + np.minimum(degrees[tails], degrees[heads]) * (heads < tails)
    return even_bounds(np.append(0, np.cumsum(np.bincount(tails, costs, host.n))), parts)


def own_rows(rank: Rank) -> range:
    return rank.own(rank.host.layout(work_bounds, rank.comm.size))


def counted(rank: Rank, degree: Array, method: str, show: bool | None, eps: int = 0) -> Counted:
    """This rank's rows. With `eps`, only the edges that could be so similar are counted."""
    device, rows, span = rank.device, rank.host.rows, own_rows(rank)
    if not rows.count(span):
        return
    steps, room, pool = kernels.load(device, "band_pairs"), rank.room(), None
    if method == "bitmap":
        pool = steps.bitmaps(device, rows.n, int(room * BITMAP_SHARE))
        room -= pool.nbytes
    room -= 4 * span.stop + 4 * len(span) // 8  # offsets
    # What the held rows cannot use keeps passing ones on the device.
    for_held = min(int(room * (1 - PASSING_SHARE)), HELD_BYTES * rows.count(span))
    size = rows.band_entries(device, for_held, HELD_BYTES, MOST_BAND_ENTRIES)
    for_feed = room - HELD_BYTES * size + 4 * span.stop
    feed = Feed(device, rows, for_feed, span=range(span.stop), is_reread=True)
    with Progress(len(span), "row", show) as bar:
        for own in rows.cut(span, size, len(span) // 8 + size // 8 + 1):
            held = Band(own.start, feed.offsets(own), rows.neighbour.on(device, rows.entries(own)))
            counts = device.xp.zeros(len(held.neighbour), np.uint32)
            before = [at for at, other in enumerate(feed.ranges) if other.start < own.start]
            if len(counts):
                steps.count(device, Pair(held, held, counts, degree, eps), method, pool)
                for band, _ in feed.bands(before):
                    end = min(band.first + len(band.start) - 1, own.start)
                    if entries := rows.count(range(band.first, end)):
                        start = band.start[: end - band.first + 1]
                        band = Band(band.first, start, band.neighbour[:entries])
                        steps.count(device, Pair(held, band, counts, degree, eps), method, pool)
                yield held, counts
            bar.advance(len(own))
            del held, counts


def below_diagonal(rank: Rank, method: str, show: bool | None) -> np.ndarray:
    """On the host: each entry's count, or 0 above the diagonal."""
    rank.require(8 * rank.host.n)
    rows, span = rank.host.rows, own_rows(rank)
    own, base = np.empty(rows.count(span), np.uint32), rows.indptr[span.start]
    for band, counts in counted(rank, rank.host.simple_degrees.on(rank.device), method, show):
        rank.device.download_to(own[rows.indptr[band.first] - base :][: len(counts)], counts)
        del band, counts
    return rank.comm.joined(own)


def on_pattern(
    rank: Rank, method: str, show: bool | None, measure: Callable[..., np.ndarray] | None
) -> sp.csr_array:
    """The counts, or a `measure` of them and of the two degrees."""
    host, counts = rank.host, below_diagonal(rank, method, show).view(np.int32)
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


def triangles(rank: Rank, show: bool | None) -> np.ndarray:
    device, host = rank.device, rank.host
    rank.require(16 * host.n)
    twice = device.xp.zeros(host.n, np.int64)
    for band, counts in counted(rank, host.simple_degrees.on(device), "auto", show):
        kernels.load(device, "band_pairs").credit(device, band, counts, twice)
        del band, counts
    return rank.comm.total(device.download(twice)) // 2
