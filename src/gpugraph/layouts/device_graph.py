"""A graph's edges, without weights, resident on a device, and the layouts made from them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gpugraph.kernels.csr import counting_sort, csr_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.sorting import distinct, indptr_of_keys, packed, stable_order
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

Layout = TypeVar("Layout")

MAX_ENTRIES = 2**31 - 1  # so that `indptr` fits in int32


class DeviceGraph:
    """A graph of `n` vertices and `m` stored entries, as CSR with sorted rows.

    Whatever an algorithm derives from the edges alone is a layout, which `layout` builds at first
    use and keeps for later calls.
    """

    def __init__(self, device: Device, indptr: Array, indices: Array, directed: bool) -> None:
        self.device = device
        self.directed = directed
        self.n = len(indptr) - 1
        self.m = len(indices)
        self.outgoing = Csr(indptr.view(np.uint32), indices.view(np.uint32))
        self.layouts: dict[Hashable, Any] = {}

    @classmethod
    def from_keys(cls, device: Device, keys: Array, n: int, directed: bool) -> DeviceGraph:
        """The graph of these edges, each as tail << 32 | head. Sorts `keys` in place."""
        keys.sort()
        return cls.from_sorted_keys(device, keys, n, directed)

    @classmethod
    def from_sorted_keys(cls, device: Device, keys: Array, n: int, directed: bool) -> DeviceGraph:
        indptr = indptr_of_keys(device, keys, range(n))
        return cls(device, indptr.astype(np.int32), keys.astype(np.int32), directed)

    def layout(self, build: Callable[..., Layout], *arguments: Hashable) -> Layout:
        """The cached result of `build(self, *arguments)`.

        Neither it nor the arguments may refer to `self`, since a cycle would hold device memory.
        """
        key = build, *arguments
        if key not in self.layouts:
            self.layouts[key] = build(self, *arguments)
        return self.layouts[key]

    def has_layout(self, build: Callable[[DeviceGraph], Layout]) -> bool:
        return (build,) in self.layouts

    def set_layout(self, build: Callable[[DeviceGraph], Layout], layout: Layout) -> None:
        """Cache `layout` as though `build(self)` had returned it."""
        self.layouts[(build,)] = layout

    @cached_property
    def incoming(self) -> Csr:
        """The transposed CSR, in which row v lists the tails of the arcs into v."""
        if not self.directed:
            return self.outgoing
        if self.m >= self.device.tuning.min_bucket_sort_edges:
            return counting_sort().transposed(self.outgoing, lists_entries=False)
        tails, heads = self.arcs()
        keys = packed(heads, tails)
        del tails
        return DeviceGraph.from_keys(self.device, keys, self.n, directed=True).outgoing

    def incoming_origin(self) -> Array:
        """Where each entry of `incoming` lies in `outgoing`."""
        if self.m >= self.device.tuning.min_bucket_sort_edges:
            entries = counting_sort().transposed(self.outgoing, lists_entries=True).indices
            return entries.view(np.int32)
        return stable_order(self.device, self.outgoing.indices)

    def degrees(self) -> Array:
        """The length of each row of `outgoing`, as int32."""
        return self.device.xp.diff(self.outgoing.indptr.view(np.int32))

    def arcs(self) -> tuple[Array, Array]:
        """The tail and the head of every entry, as int32."""
        return self.tails_of(self.outgoing), self.outgoing.indices.view(np.int32)

    def tails_of(self, rows: Csr) -> Array:
        """The row of every entry of `rows`, which is `outgoing` or `incoming`, as int32."""
        return csr_kernels(self.device).tails(self.device, rows.indptr.view(np.int32), self.m)

    def find(self, tails: Array, heads: Array) -> Array:
        """Where each of these edges, which must exist, lies in `outgoing`."""
        return self.device.xp.searchsorted(packed(*self.arcs()), packed(tails, heads))

    def restricted_to(self, vertices: Array) -> DeviceGraph:
        """The subgraph on `vertices`, numbered in that order, without loops."""
        xp = self.device.xp
        # All bits are set for a vertex that is left out, so the key of any edge at it is negative.
        new_number = xp.full(self.n, -1, np.int64)
        new_number[vertices] = xp.arange(len(vertices))
        tails, heads = (new_number[ends] for ends in self.arcs())
        keys = tails << 32 | heads
        keys = keys[(keys >= 0) & (tails != heads)]
        del tails, heads
        return DeviceGraph.from_keys(self.device, keys, len(vertices), self.directed)

    def transposed(self) -> DeviceGraph:
        """The graph with every arc reversed. It shares the arrays of `incoming`."""
        return DeviceGraph(self.device, *self.incoming, self.directed)

    def symmetrised(self) -> DeviceGraph:
        """The undirected graph with an edge wherever this one has an arc either way."""
        tails, heads = self.arcs()
        keys = self.device.xp.concatenate([packed(tails, heads), packed(heads, tails)])
        del tails, heads
        keys = distinct(self.device, keys)
        check_both_ways(len(keys))
        return DeviceGraph.from_sorted_keys(self.device, keys, self.n, directed=False)


def check_both_ways(n_entries: int) -> None:
    """Raise if a graph's edges, listed both ways, are too many for a 32-bit `indptr`."""
    if n_entries > MAX_ENTRIES:
        raise MemoryError(
            f"both ways, the graph has {n_entries:,} arcs, but this call takes only "
            f"{MAX_ENTRIES:,}; use a subgraph"
        )


def with_entries(xp: Any, rows: Csr, kept: Array) -> Csr:
    """The rows with only the entries that `kept` lists, in ascending order."""
    indptr = xp.searchsorted(kept, rows.indptr.astype(kept.dtype, copy=False))
    return Csr(indptr.astype(rows.indptr.dtype), rows.indices.take(kept))


def number_pieces(device: Device, counts: Array) -> tuple[Array, Array, Array]:
    """Number the pieces of all rows consecutively, given how many pieces each row is cut into.

    Returns the number of each row's first piece, followed by the total; the row that owns each
    piece; and each piece's rank within its row.
    """
    xp = device.xp
    first = xp.zeros(len(counts) + 1, np.int32)
    first[1:] = xp.cumsum(counts)
    owner = csr_kernels(device).tails(device, first, int(first[-1]))
    return first, owner, xp.arange(len(owner)) - first[owner]
