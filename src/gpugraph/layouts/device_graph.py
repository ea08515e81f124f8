"""A graph's edges, without weights, resident on a device, and the layouts made from them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gpugraph.algos.centrality import tiles
from gpugraph.kernels.centrality.types import Pieces, Tiled
from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.locality import locality_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.sorting import packed, stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

Layout = TypeVar("Layout")

MAX_ENTRIES = 2**31 - 1
PIECE_LENGTH = 64  # shorter pieces balance hubs better, but each adds its result atomically
PROBE_LEVELS = 32  # a graph that needs more is deep, or has a long tail
SHALLOW_PEAK_SHARE = 0.2  # with less, bit-parallel searches share too few edge visits


class DepthSample(NamedTuple):
    """What 32 searches saw in their first PROBE_LEVELS levels."""

    depth: int | None  # None if they did not finish
    peak_share: float  # of the edges, met at the busiest level
    level_shares: tuple[float, ...]  # of the edges, that the mean search met at each level

    @property
    def is_shallow(self) -> bool:
        """Whether searches crowd into the same few levels. The graph may still have a long tail."""
        return self.peak_share >= SHALLOW_PEAK_SHARE

    @property
    def has_long_tail(self) -> bool:
        return self.is_shallow and self.depth is None


def number_pieces(device: Device, counts: Array) -> tuple[Array, Array, Array]:
    """From each row's count of pieces: its first piece, and each piece's row and rank."""
    xp = device.xp
    first = xp.zeros(len(counts) + 1, np.int32)
    first[1:] = xp.cumsum(counts)
    owner = csr_kernels(device).tails(device, first, int(first[-1]))
    return first, owner, xp.arange(len(owner)) - first[owner]


class DeviceGraph:
    """Each layout is built at first use, and kept."""

    lengths: Array | None = None  # only a `WeightedGraph` has any
    is_local = False  # whether it was renumbered, so that neighbours have nearby numbers
    origin: Array | None = None  # if it was cut from a graph: each entry's place there, once known

    def __init__(self, device: Device, offsets: Array, columns: Array, directed: bool) -> None:
        self.device, self.directed = device, directed
        self.n, self.m = len(offsets) - 1, len(columns)
        self.outgoing = Csr(offsets.view(np.uint32), columns.view(np.uint32))
        self.layouts: dict[Hashable, Any] = {}

    @classmethod
    def from_keys(cls, device: Device, keys: Array, n: int, directed: bool) -> DeviceGraph:
        """From distinct edges, each as tail << 32 | head. Sorts `keys` in place."""
        xp = device.xp
        keys.sort()
        offsets = xp.searchsorted(keys, xp.arange(n + 1, dtype=np.int64) << 32)
        return cls(device, offsets.astype(np.int32), keys.astype(np.int32), directed)

    def layout(self, build: Callable[..., Layout], *arguments: Hashable) -> Layout:
        """`build(self, *arguments)`, which must not keep `self`: a cycle would hold memory."""
        key = build, *arguments
        if key not in self.layouts:
            self.layouts[key] = build(self, *arguments)
        return self.layouts[key]

    def arcs(self) -> tuple[Array, Array]:
        """The tail and the head of every entry, as int32."""
        return self.tails_of(self.outgoing), self.outgoing.indices.view(np.int32)

    def degrees(self) -> Array:
        return self.device.xp.diff(self.outgoing.indptr.view(np.int32))

    def restricted_to(self, vertices: Array) -> DeviceGraph:
        """The subgraph on `vertices`, numbered in that order, without loops."""
        xp = self.device.xp
        number = xp.full(self.n, -1, np.int64)
        number[vertices] = xp.arange(len(vertices))
        tails, heads = (number[ends] for ends in self.arcs())
        keys = tails << 32 | heads  # negative if either end is left out
        keys = keys[(keys >= 0) & (tails != heads)]
        del tails, heads
        return DeviceGraph.from_keys(self.device, keys, len(vertices), self.directed)

    def find(self, tails: Array, heads: Array) -> Array:
        """Where each of these edges lies in `outgoing`."""
        return self.device.xp.searchsorted(packed(*self.arcs()), packed(tails, heads))

    def transposed(self) -> DeviceGraph:
        return DeviceGraph(self.device, *self.incoming, self.directed)

    def incoming_origin(self) -> Array:
        """Where each entry of `incoming` lies in `outgoing`."""
        return stable_order(self.device, self.outgoing.indices)

    def symmetrised(self) -> DeviceGraph:
        tails, heads = self.arcs()
        keys = self.device.xp.concatenate([packed(tails, heads), packed(heads, tails)])
        del tails, heads
        keys = self.device.xp.unique(keys)
        if len(keys) > MAX_ENTRIES:
            raise ValueError(f"both ways, the graph has {len(keys):,} edges; use method='auto'")
        return DeviceGraph.from_keys(self.device, keys, self.n, False)

    @cached_property
    def ones(self) -> Array:
        return self.device.upload(np.ones(self.n, np.uint32))

    @cached_property
    def incoming(self) -> Csr:
        if not self.directed:
            return self.outgoing
        tails, heads = self.arcs()
        keys = packed(heads, tails)
        del tails
        return DeviceGraph.from_keys(self.device, keys, self.n, True).outgoing

    @cached_property
    def incoming_lengths(self) -> Array | None:
        if self.lengths is None or not self.directed:
            return self.lengths
        return self.lengths[self.incoming_origin()]

    @cached_property
    def tails(self) -> tuple[Array, Array]:
        """The row of every entry of `outgoing`, and of `incoming`."""
        outgoing = self.tails_of(self.outgoing).view(np.uint32)
        if not self.directed:
            return outgoing, outgoing
        return outgoing, self.tails_of(self.incoming).view(np.uint32)

    @cached_property
    def pieces(self) -> Pieces:
        xp = self.device.xp
        longer = xp.maximum(xp.diff(self.outgoing.indptr), xp.diff(self.incoming.indptr))
        counts = xp.maximum((longer.astype(np.int64) + PIECE_LENGTH - 1) // PIECE_LENGTH, 1)
        first, owner, rank = number_pieces(self.device, counts)
        share = counts[owner]

        def cut(rows: Csr) -> Csr:
            start = xp.full(len(owner) + 1, self.m, np.uint32)
            start[:-1] = rows.indptr[owner] + xp.diff(rows.indptr)[owner] * rank // share
            return Csr(start, rows.indices)

        hubs = xp.flatnonzero(counts > 1)
        count_row = xp.arange(self.n)
        count_row[hubs] = xp.arange(self.n, self.n + len(hubs))
        outgoing = cut(self.outgoing)
        first, owner, count_row, hubs = (
            array.astype(np.uint32) for array in (first, owner, count_row[owner], hubs)
        )
        incoming = cut(self.incoming) if self.directed else outgoing
        return Pieces(first, owner, count_row, hubs, incoming, outgoing)

    @cached_property
    def tiled(self) -> Tiled:
        outgoing, longest = tiles.cards_of(self.device, self.outgoing)
        if not self.directed:
            return Tiled(outgoing, outgoing, longest)
        incoming, longest_in = tiles.cards_of(self.device, self.incoming)
        return Tiled(outgoing, incoming, max(longest, longest_in))

    @cached_property
    def depth_sample(self) -> DepthSample:
        xp, advance = self.device.xp, locality_kernels(self.device).advance
        # Ends of evenly spaced edges fall where the work is.
        sources = self.outgoing.indices[:: max(self.m // 32, 1)][:32]
        sources = np.unique(self.device.download(xp.ascontiguousarray(sources)))
        masks = np.uint32(1) << np.arange(len(sources), dtype=np.uint32)
        seen = xp.zeros(self.n, np.uint32)
        met: list[float] = []
        seen[self.device.upload(sources, np.int64)] = self.device.upload(masks)
        for level in range(PROBE_LEVELS):
            seen, newly_met = advance(self.device, self.outgoing, seen)
            if not newly_met:
                return DepthSample(level + 1, max(met) / sum(met) if met else 1.0, tuple(met))
            met.append(newly_met / (self.m * len(sources)))
        return DepthSample(None, max(met), tuple(met))

    def tails_of(self, rows: Csr) -> Array:
        offsets = rows.indptr.view(np.int32)
        return csr_kernels(self.device).tails(self.device, offsets, self.m)
