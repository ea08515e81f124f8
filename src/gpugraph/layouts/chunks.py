"""Rows that stay on the host, and feeding them to a device a band at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gpugraph import kernels
from gpugraph.kernels.primitives.types import Band
from gpugraph.runtime.device import RELAY_SLOTS, Array, Device, Source

MOST_BAND_ENTRIES = 1 << 27  # bounds a launch, and keeps offsets within 32 bits
SLOT_ENTRIES = 1 << 22  # enough to hide a launch behind a copy; more would leave less room to keep
VERTICES_PER_ENTRY = 8  # of the smallest band. Some passes take a step for each vertex in each
PASSES_BEFORE_PINNING = 2  # pinning costs as much as many passes, so a column must show reuse


class Column:
    """A host array that the device reads as `dtype`. One that is read often gets a pinned copy."""

    def __init__(self, values: np.ndarray, dtype: DTypeLike, is_pinned: bool = False) -> None:
        self.dtype, self._passes = np.dtype(dtype), 0
        is_same = values.dtype == np.int32 and self.dtype == np.uint32
        self._source = Source(values.view(np.uint32) if is_same else values, is_pinned)

    @property
    def values(self) -> np.ndarray:
        return self._source.values

    def source(self, device: Device, is_reused: bool = False) -> Source:
        """For one pass."""
        self._passes += 1
        is_due = is_reused or self._passes > PASSES_BEFORE_PINNING
        size = len(self.values) * self.dtype.itemsize
        if is_due and not self._source.is_pinned and device.may_pin(size):
            pinned = device.host_array(len(self.values), self.dtype, is_lasting=True)
            pinned[:] = self.values
            self._source = Source(pinned, True)
        return self._source

    def on(self, device: Device, run: slice = slice(None)) -> Array:
        return device.bring(self.source(device), run, self.dtype)


class HostRows:
    """CSR of any size, with 64-bit offsets."""

    def __init__(self, indptr: np.ndarray, neighbour: np.ndarray, is_pinned: bool = False) -> None:
        self.indptr = np.ascontiguousarray(indptr, np.int64)
        self.neighbour = Column(neighbour, np.uint32, is_pinned)
        self.n, self.m = len(indptr) - 1, len(neighbour)

    @cached_property
    def longest(self) -> int:
        return int(np.diff(self.indptr).max(initial=0))

    @cached_property
    def offsets(self) -> Column:
        return Column(self.indptr, np.int64)

    @cached_property
    def low_offsets(self) -> Column:
        """Differences of these, which wrap, are exact within a band."""
        return Column(self.indptr.astype(np.uint32), np.uint32)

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

    def band_entries(self, device: Device, room: int, entry_bytes: int, most: int) -> int:
        """How many entries a band may have in `room` bytes, or a MemoryError if too few."""
        fewest = max(self.longest, min(self.m, self.n // VERTICES_PER_ENTRY, most), 1)
        device.count_that_fit(fewest * entry_bytes, 1, "the vertex data with a few rows")
        return max(fewest, min(room // entry_bytes, most))


class Scratch(NamedTuple):
    """The bytes that working on a band takes."""

    per_entry: int = 0
    per_row: int = 0


class Feed:
    """The rows `span`, and `columns` of their entries, in bands that fit in `room` bytes.

    If they will be read again, as many bands as fit stay on the device. The others stream.
    """

    def __init__(
        self,
        device: Device,
        rows: HostRows,
        room: int,
        columns: Sequence[Column] = (),
        span: range | None = None,
        scratch: Scratch | None = None,
        is_reread: bool = False,
    ) -> None:
        self._device, self._rows, self._columns = device, rows, [rows.neighbour, *columns]
        self._span = span = range(rows.n) if span is None else span
        self._low = rows.low_offsets.on(device, slice(span.start, span.stop + 1))
        per_entry, per_row = scratch or Scratch()
        for_rows = min(len(span) * (4 + per_row), max(room // 4, len(span)))
        room, most_rows = room - self._low.nbytes - for_rows, max(for_rows // (4 + per_row), 1)
        entries, each = rows.count(span), sum(column.dtype.itemsize for column in self._columns)

        size, kept = max(min(entries, MOST_BAND_ENTRIES), rows.longest), entries
        if not is_reread or entries * each + size * per_entry > room:
            most = min(max(SLOT_ENTRIES, rows.n), MOST_BAND_ENTRIES, entries)
            size = rows.band_entries(device, room, RELAY_SLOTS * each + per_entry, most)
            kept = (room - size * (RELAY_SLOTS * each + per_entry)) // each if is_reread else -1
        split = int(rows.indptr.searchsorted(rows.indptr[span.stop] - kept))
        split = min(max(split, span.start), span.stop)
        self.ranges = rows.cut(range(span.start, split), size, most_rows)
        self._streamed, kept_size = len(self.ranges), size if per_entry else MOST_BAND_ENTRIES
        self.ranges += rows.cut(range(split, span.stop), max(kept_size, size), most_rows)
        self._relay = device.relay([c.dtype for c in self._columns], size if self._streamed else 0)
        self._kept: list[Array] = []
        if split < span.stop:
            run = rows.entries(range(split, span.stop))
            self._kept, self._base = [one.on(device, run) for one in self._columns], run.start

    def bands(self, wanted: Iterable[int] | None = None) -> Iterator[tuple[Band, list[Array]]]:
        """Each band and its columns, which may be overwritten once the next is asked for.

        `wanted` holds places in `ranges`. The bands come in no fixed order.
        """
        chosen = list(range(len(self.ranges)) if wanted is None else wanted)
        streamed = self._stream([self.ranges[at] for at in chosen if at < self._streamed])
        yield from islice(streamed, 1)  # so the bus is busy during the bands that are kept
        for rows in (self.ranges[at] for at in chosen if at >= self._streamed):
            run = self._rows.entries(rows)
            run = slice(run.start - self._base, run.stop - self._base)
            yield self._band(rows, [array[run] for array in self._kept])
        yield from streamed

    def offsets(self, rows: range) -> Array:
        """From 0."""
        low = self._low[rows.start - self._span.start : rows.stop + 1 - self._span.start]
        return low - np.uint32(int(self._rows.indptr[rows.start]) % 2**32)

    def _stream(self, ranges: list[range]) -> Iterator[tuple[Band, list[Array]]]:
        if ranges:
            sources = [column.source(self._device) for column in self._columns]
            carried = self._relay.carry(sources, list(map(self._rows.entries, ranges)))
            for rows, arrays in zip(ranges, carried, strict=True):
                yield self._band(rows, arrays)

    def _band(self, rows: range, arrays: list[Array]) -> tuple[Band, list[Array]]:
        return Band(rows.start, self.offsets(rows), arrays[0]), arrays[1:]


def tails_of(device: Device, band: Band) -> Array:
    """The row of each entry, as uint32."""
    offsets = band.start.view(np.int32)
    tails = kernels.load(device, "csr").tails(device, offsets, len(band.neighbour))
    tails += band.first
    return tails.view(np.uint32)


def full_height(device: Device, band: Band, n: int) -> Array:
    """Offsets of all `n` rows, of which those outside the band are empty."""
    start, end = device.xp.empty(n + 1, np.uint32), band.first + len(band.start)
    start[: band.first], start[band.first : end], start[end:] = 0, band.start, len(band.neighbour)
    return start
