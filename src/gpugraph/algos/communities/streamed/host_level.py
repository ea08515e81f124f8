"""A level whose edges are on the host, and two ways to read it: in chunks, or by chosen rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.batched import Rows
from gpugraph.kernels.communities.types import Level
from gpugraph.kernels.primitives.types import Chunk, WeightedCsr
from gpugraph.layouts.on_host.chunks import ChunkStream, Scratch, padded_indptr
from gpugraph.layouts.on_host.csr import HostArray, HostCsr
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import Device

RESIDENT_SHARE = 0.5  # of the budget: if a rank's rows need no more, they stay on its device
CHUNK_ENTRY_BYTES = itemsize(np.float32, np.uint32)  # a rounded weight, and `inner_edges`' index
FETCHER_VERTEX_BYTES = itemsize(np.int64, np.uint32)  # the stored and the fetched rows' indptr
# For each vertex, to list the active ones.
LIST_BYTES = (
    2 * itemsize(np.int64)  # its key, and the sort's copy
    + itemsize(np.uint32, np.uint32, np.int64)  # the vertex, its batch and its offset
)
# For each vertex of a batch.
PROPOSAL_BYTES = (
    itemsize(np.uint32, np.uint32)  # its target, and its amount
    + itemsize(np.int64, np.int64)  # its own link, and its best offer
    + 2 * itemsize(np.int32)  # its offset as fetched, and a copy
)
ACTIVATION_BYTES = 2 * itemsize(np.uint8)  # for each vertex: its flag, as sent and as received


class HostLevel(NamedTuple):
    """A `Level` with its edges on the host, and its degrees on the device.

    The rows of other ranks are empty.
    """

    rows: HostCsr
    weights: HostArray | None
    degree: Array
    shift: int = 0
    rounds_weights: bool = False  # to float32 units, as they arrive on the device

    @property
    def columns(self) -> list[HostArray]:
        """The indices, and then the weights if there are any."""
        return [self.rows.indices] if self.weights is None else [self.rows.indices, self.weights]

    @property
    def entry_bytes(self) -> int:
        return itemsize(*(column.dtype for column in self.columns))

    def on_device(
        self, device: Device, indptr: Array, indices: Array, weights: Array | None = None
    ) -> Level:
        """The `Level` for some of this level's edges, which have reached the device."""
        edges = _weighted_csr(device, indptr, indices, weights)
        level = Level(*edges, self.degree, self.rows.longest_row, self.shift)
        if not self.rounds_weights:
            return level
        rounded = community_kernels(device).rounded_weights(device, level)
        return level._replace(weights=rounded, shift=0)

    def chunks(
        self, device: Device, span: range, budget_bytes: int
    ) -> Iterator[tuple[Chunk, Level]]:
        """Each chunk of the rows `span`, and a level with all the vertices but only its edges."""
        scratch = Scratch(CHUNK_ENTRY_BYTES)
        stream = ChunkStream(device, self.rows, budget_bytes, self.columns[1:], span, scratch)
        for chunk, weights in stream.chunks():
            if len(chunk.indices):
                indptr = padded_indptr(device, chunk, self.rows.n)
                yield chunk, self.on_device(device, indptr, chunk.indices, *weights)
                del indptr

    def range_entries(self, device: Device, budget_bytes: int, entry_bytes: int, limit: int) -> int:
        """The size at which to cut fetched rows into ranges, if each entry takes `entry_bytes`."""
        entries = self.rows.chunk_entries(device, budget_bytes, entry_bytes, limit)
        return entries - self.rows.longest_row // 2  # a range's last row may overrun it


class Fetcher:
    """Gathers any of a level's rows onto the device.

    If they fit, they all stay on the device. Otherwise a kernel reads just the wanted ones across
    the bus, from pinned memory. If they are too many to pin, the host gathers them.
    """

    def __init__(self, device: Device, level: HostLevel, budget_bytes: int) -> None:
        self._device = device
        self._level = level
        self._indptr = level.rows.offsets.on(device)
        self._fetched_indptr = device.xp.empty(level.rows.n + 1, np.uint32)
        self._stored: WeightedCsr | None = None  # where a kernel can read the rows, if anywhere
        if level.rows.m * level.entry_bytes <= RESIDENT_SHARE * budget_bytes:
            columns = [column.on(device) for column in level.columns]
            self._stored = _weighted_csr(device, self._indptr, *columns)
            return
        sources = [column.source(device, is_reused=True) for column in level.columns]
        if all(source.is_pinned for source in sources):
            columns = [device.mapped(source.values) for source in sources]
            self._stored = _weighted_csr(device, self._indptr, *columns)

    def lengths(self) -> Array:
        """The length of every row, as int64."""
        return self._device.xp.diff(self._indptr)

    def offsets_of(self, vertices: Array) -> Array:
        """Where each of these rows would start if they lay end to end, and one more, as int64."""
        offsets = self._device.xp.zeros(len(vertices) + 1, np.int64)
        self._indptr[1:].take(vertices, out=offsets[1:])
        offsets[1:] -= self._indptr.take(vertices)
        return self._device.xp.cumsum(offsets, out=offsets)

    def fetch(
        self, vertices: Array, offsets: Array, entries: int, parent: Array
    ) -> tuple[Level, Array]:
        """A level that holds just these rows, end to end, and their `offsets` as int32 from 0.

        If `vertices` ascend, the level's indptr is right for them until the next fetch. Unless
        `parent` is empty, edges between parents become loops.
        """
        device = self._device
        stored = self._gathered_on_host(vertices) if self._stored is None else self._stored
        offsets, indices, weights = community_kernels(device).fetch_rows(
            device, stored, vertices, offsets, entries, parent, self._fetched_indptr
        )
        return self._level.on_device(device, self._fetched_indptr, indices, weights), offsets

    def alone(self, vertices: Array, offsets: Array, entries: int) -> Level:
        """A level that holds these rows, which must ascend, and in which all others are empty."""
        xp = self._device.xp
        level, offsets = self.fetch(vertices, offsets, entries, parent=vertices[:0])
        level.indptr.fill(0)
        level.indptr[1:][vertices] = xp.diff(offsets).view(np.uint32)
        xp.cumsum(level.indptr, dtype=np.uint32, out=level.indptr)
        return level

    def _gathered_on_host(self, vertices: Array) -> WeightedCsr:
        """These rows on the device, end to end, with an empty indptr to say so."""
        device = self._device
        indptr = self._level.rows.indptr
        rows = device.download(vertices)
        lengths = indptr[1:][rows] - indptr[rows]
        entries = np.repeat(indptr[rows] - (np.cumsum(lengths) - lengths), lengths)
        entries += np.arange(len(entries))
        columns = [device.upload(one.values[entries], one.dtype) for one in self._level.columns]
        return _weighted_csr(device, self._indptr[:0], *columns)


class FetchedRows(Rows):
    """A level's rows, for passes of moves. Unless `parent` is empty, they are for refinement."""

    def __init__(self, call: Call, level: HostLevel, parent: Array, scratch_bytes: int) -> None:
        """Proposing takes `scratch_bytes` for each entry."""
        self._call = call
        self._level = level
        self._parent = parent
        rounded_bytes = itemsize(np.float32) * level.rounds_weights
        self._entry_bytes = level.entry_bytes + scratch_bytes + rounded_bytes
        budget_bytes = call.edge_budget((FETCHER_VERTEX_BYTES + LIST_BYTES) * level.rows.n)
        self._fetcher = Fetcher(call.device, level, budget_bytes)

    def offsets_of(self, vertices: Array) -> Array:
        return self._fetcher.offsets_of(vertices)

    def range_entries(self, largest_batch: int) -> int:
        call, level = self._call, self._level
        vertex_bytes = PROPOSAL_BYTES * largest_batch * call.comm.size
        if call.comm.size > 1:
            vertex_bytes += ACTIVATION_BYTES * level.rows.n
        budget_bytes, limit = call.edge_budget(vertex_bytes), call.device.tuning.max_move_entries
        return level.range_entries(call.device, budget_bytes, self._entry_bytes, limit)

    def fetch(self, vertices: Array, offsets: Array, entries: int) -> tuple[Level, Array]:
        return self._fetcher.fetch(vertices, offsets, entries, self._parent)


def _weighted_csr(
    device: Device, indptr: Array, indices: Array, weights: Array | None = None
) -> WeightedCsr:
    """The rows as kernels take them, with an empty array if there are no weights."""
    if weights is None:
        weights = device.xp.empty(0, np.float32)
    return WeightedCsr(indptr, indices, weights)
