"""Rows that stay on the host, and feeding them to a device a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import PREFETCH_SLOTS, Device, HostBuffer

MAX_CHUNK_ENTRIES = 1 << 27  # bounds a launch, and keeps offsets within 32 bits
SLOT_ENTRIES = 1 << 22  # enough to hide a launch behind a copy; more would leave less room to keep
VERTICES_PER_ENTRY = 8  # of the smallest chunk. Some passes take a step for each vertex in each
PASSES_BEFORE_PINNING = 2  # pinning costs as much as many passes, so a column must show reuse


class HostArray:
    """A host array that the device reads as `dtype`. One that is read often gets a pinned copy."""

    def __init__(self, values: np.ndarray, dtype: DTypeLike, is_pinned: bool = False) -> None:
        self.dtype, self._passes = np.dtype(dtype), 0
        is_same = values.dtype == np.int32 and self.dtype == np.uint32
        self._source = HostBuffer(values.view(np.uint32) if is_same else values, is_pinned)

    @property
    def values(self) -> np.ndarray:
        return self._source.values

    def source(self, device: Device, is_reused: bool = False) -> HostBuffer:
        """For one pass."""
        self._passes += 1
        is_due = is_reused or self._passes > PASSES_BEFORE_PINNING
        size = len(self.values) * self.dtype.itemsize
        if is_due and not self._source.is_pinned and device.may_pin(size):
            pinned = device.host_array(len(self.values), self.dtype, is_lasting=True)
            pinned[:] = self.values
            self._source = HostBuffer(pinned, True)
        return self._source

    def on(self, device: Device, run: slice = slice(None)) -> Array:
        return device.upload_run(self.source(device), run, self.dtype)


class HostCsr:
    """CSR of any size, with 64-bit offsets."""

    def __init__(self, indptr: np.ndarray, neighbour: np.ndarray, is_pinned: bool = False) -> None:
        self.indptr = np.ascontiguousarray(indptr, np.int64)
        self.indices = HostArray(neighbour, np.uint32, is_pinned)
        self.n, self.m = len(indptr) - 1, len(neighbour)

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.indptr).max(initial=0))

    @cached_property
    def offsets(self) -> HostArray:
        return HostArray(self.indptr, np.int64)

    @cached_property
    def low_offsets(self) -> HostArray:
        """Differences of these, which wrap, are exact within a chunk."""
        return HostArray(self.indptr.astype(np.uint32), np.uint32)

    def entries(self, rows: range) -> slice:
        return slice(int(self.indptr[rows.start]), int(self.indptr[rows.stop]))

    def count(self, rows: range) -> int:
        return int(self.indptr[rows.stop] - self.indptr[rows.start])

    def cut(self, rows: range, most_entries: int, most_rows: int) -> list[range]:
        """`most_entries` must hold the longest row."""
        ranges, first = [], rows.start
        while first < rows.stop:
            end = self.indptr.searchsorted(self.indptr[first] + most_entries, side="right") - 1
            ranges.append(range(first, min(int(end), first + most_rows, rows.stop)))
            first = ranges[-1].stop
        return ranges

    def chunk_entries(self, device: Device, room: int, entry_bytes: int, most: int) -> int:
        """How many entries a chunk may have in `room` bytes, or a MemoryError if too few."""
        fewest = max(self.longest, min(self.m, self.n // VERTICES_PER_ENTRY, most), 1)
        device.count_that_fit(fewest * entry_bytes, 1, "the vertex data with a few rows")
        return max(fewest, min(room // entry_bytes, most))


class Scratch(NamedTuple):
    """The bytes that working on a chunk takes."""

    per_entry: int = 0
    per_row: int = 0


class ChunkStream:
    """The rows `span`, and `columns` of their entries, in chunks that fit in `room` bytes.

    If they will be read again, as many chunks as fit stay on the device. The others stream.
    """

    def __init__(
        self,
        device: Device,
        rows: HostCsr,
        room: int,
        columns: Sequence[HostArray] = (),
        span: range | None = None,
        scratch: Scratch | None = None,
        is_reread: bool = False,
    ) -> None:
        self._device, self._rows, self._columns = device, rows, [rows.indices, *columns]
        self._span = span = range(rows.n) if span is None else span
        self._low = rows.low_offsets.on(device, slice(span.start, span.stop + 1))
        per_entry, per_row = scratch or Scratch()
        for_rows = min(len(span) * (4 + per_row), max(room // 4, len(span)))
        room, most_rows = room - self._low.nbytes - for_rows, max(for_rows // (4 + per_row), 1)
        entries, each = rows.count(span), sum(column.dtype.itemsize for column in self._columns)

        size, kept = max(min(entries, MAX_CHUNK_ENTRIES), rows.longest), entries
        if not is_reread or entries * each + size * per_entry > room:
            most = min(max(SLOT_ENTRIES, rows.n), MAX_CHUNK_ENTRIES, entries)
            size = rows.chunk_entries(device, room, PREFETCH_SLOTS * each + per_entry, most)
            kept = (room - size * (PREFETCH_SLOTS * each + per_entry)) // each if is_reread else -1
        split = int(rows.indptr.searchsorted(rows.indptr[span.stop] - kept))
        split = min(max(split, span.start), span.stop)
        self.ranges = rows.cut(range(span.start, split), size, most_rows)
        self._streamed, kept_size = len(self.ranges), size if per_entry else MAX_CHUNK_ENTRIES
        self.ranges += rows.cut(range(split, span.stop), max(kept_size, size), most_rows)
        self._ring = device.prefetch_ring(
            [c.dtype for c in self._columns], size if self._streamed else 0
        )
        self._kept: list[Array] = []
        if split < span.stop:
            run = rows.entries(range(split, span.stop))
            self._kept, self._base = [one.on(device, run) for one in self._columns], run.start

    def chunks(self, wanted: Iterable[int] | None = None) -> Iterator[tuple[Chunk, list[Array]]]:
        """Each chunk and its columns, which may be overwritten once the next is asked for.

        `wanted` holds places in `ranges`. The chunks come in no fixed order.
        """
        chosen = list(range(len(self.ranges)) if wanted is None else wanted)
        streamed = self._stream([self.ranges[at] for at in chosen if at < self._streamed])
        yield from islice(streamed, 1)  # so the bus is busy during the chunks that are kept
        for rows in (self.ranges[at] for at in chosen if at >= self._streamed):
            run = self._rows.entries(rows)
            run = slice(run.start - self._base, run.stop - self._base)
            yield self._chunk(rows, [array[run] for array in self._kept])
        yield from streamed

    def offsets(self, rows: range) -> Array:
        """From 0."""
        low = self._low[rows.start - self._span.start : rows.stop + 1 - self._span.start]
        return low - np.uint32(int(self._rows.indptr[rows.start]) % 2**32)

    def _stream(self, ranges: list[range]) -> Iterator[tuple[Chunk, list[Array]]]:
        if ranges:
            sources = [column.source(self._device) for column in self._columns]
            carried = self._ring.carry(sources, list(map(self._rows.entries, ranges)))
            for rows, arrays in zip(ranges, carried, strict=True):
                yield self._chunk(rows, arrays)

    def _chunk(self, rows: range, arrays: list[Array]) -> tuple[Chunk, list[Array]]:
        return Chunk(rows.start, self.offsets(rows), arrays[0]), arrays[1:]


def tails_of(device: Device, chunk: Chunk) -> Array:
    """The row of each entry, as uint32."""
    offsets = chunk.indptr.view(np.int32)
    tails = csr_kernels(device).tails(device, offsets, len(chunk.indices))
    tails += chunk.first_row
    return tails.view(np.uint32)


def full_height(device: Device, chunk: Chunk, n: int) -> Array:
    """Offsets of all `n` rows, of which those outside the chunk are empty."""
    start, end = device.xp.empty(n + 1, np.uint32), chunk.first_row + len(chunk.indptr)
    start[: chunk.first_row], start[chunk.first_row : end], start[end:] = (
        0,
        chunk.indptr,
        len(chunk.indices),
    )
    return start
