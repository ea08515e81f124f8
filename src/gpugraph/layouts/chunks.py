"""Rows that stay on the host, and streaming them to a device a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import PREFETCH_SLOTS, Device, HostBuffer

MAX_CHUNK_ENTRIES = 1 << 27  # bounds a launch, and keeps offsets within 32 bits
# Entries in a streamed chunk: enough to hide a launch behind a copy. More would displace rows that
# could stay resident.
SLOT_ENTRIES = 1 << 22
# Some passes visit every vertex for each chunk, so a chunk has an entry for so many vertices.
MAX_VERTICES_PER_ENTRY = 8
MAX_ROW_SCRATCH_SHARE = 0.25  # of a stream's budget; the entries get the rest
PASSES_BEFORE_PINNING = 2  # pinning costs as much as many passes, so a column must show reuse
BLOCK_ENTRIES = 1 << 18  # bounds NumPy's temporary arrays


class HostArray:
    """A host array that the device reads as `dtype`. One that is read often gets a pinned copy."""

    def __init__(self, values: np.ndarray, dtype: DTypeLike, is_pinned: bool = False) -> None:
        self.dtype = np.dtype(dtype)
        self.size = len(values)
        self._passes = 0
        self._may_pin = not is_pinned
        self._rebuild: Callable[[], np.ndarray] | None = None
        if values.dtype == np.int32 and self.dtype == np.uint32:
            values = values.view(np.uint32)
        self._source = HostBuffer(values, is_pinned)

    @classmethod
    def built_by(cls, build: Callable[[], np.ndarray]) -> HostArray:
        """An array that can `release` its memory, since `build` can make it again."""
        values = build()
        array = cls(values, values.dtype)
        array._rebuild = build
        return array

    @cached_property
    def _source(self) -> HostBuffer:
        assert self._rebuild is not None
        return HostBuffer(self._rebuild(), is_pinned=False)

    @property
    def values(self) -> np.ndarray:
        return self._source.values

    def release(self) -> None:
        """Give back its memory until it is next read, if it can be built again."""
        if self._rebuild:
            vars(self).pop("_source", None)
            self._passes, self._may_pin = 0, True

    def source(self, device: Device, is_reused: bool = False) -> HostBuffer:
        """The buffer that one pass over the array copies from. `is_reused` pins it at once."""
        self._passes += 1
        should_pin = is_reused or self._passes > PASSES_BEFORE_PINNING
        if should_pin and self._may_pin and device.may_pin(self.size * self.dtype.itemsize):
            copy = device.host_array(self.size, self.dtype, is_lasting=True)
            self._may_pin = False  # so a refusal is met only once
            if copy.is_pinned:
                copy.values[:] = self.values
                self._source = copy
        return self._source

    def on(self, device: Device, run: slice = slice(None)) -> Array:
        """`values[run]` on the device."""
        return device.upload_run(self.source(device), run, self.dtype)


class Block(NamedTuple):
    """Some rows of a graph on the host, and their entries, whose arcs may be turned round."""

    rows: range
    entries: slice
    is_turned: bool = False


class HostCsr:
    """CSR of any size, with 64-bit offsets."""

    def __init__(
        self, indptr: np.ndarray, indices: np.ndarray | HostArray, is_pinned: bool = False
    ) -> None:
        self.indptr = np.ascontiguousarray(indptr, np.int64)
        if not isinstance(indices, HostArray):
            indices = HostArray(indices, np.uint32, is_pinned)
        self.indices = indices
        self.n = len(indptr) - 1
        self.m = indices.size

    @cached_property
    def longest_row(self) -> int:
        return int(np.diff(self.indptr).max(initial=0))

    @cached_property
    def offsets(self) -> HostArray:
        """`indptr`, ready for a device to read."""
        return HostArray(self.indptr, np.int64)

    @cached_property
    def low_offsets(self) -> HostArray:
        """The low 32 bits of `indptr`. They wrap, but differences within a chunk are exact."""
        return HostArray(self.indptr.astype(np.uint32), np.uint32)

    def entries(self, rows: range) -> slice:
        """Where the entries of these rows lie in `indices`."""
        return slice(int(self.indptr[rows.start]), int(self.indptr[rows.stop]))

    def count(self, rows: range) -> int:
        """The number of entries in these rows."""
        return int(self.indptr[rows.stop] - self.indptr[rows.start])

    def cut(self, rows: range, max_entries: int, max_rows: int) -> list[range]:
        """`rows` as consecutive ranges within both limits. The longest row must be within them."""
        ranges = []
        first = rows.start
        while first < rows.stop:
            end = self.indptr.searchsorted(self.indptr[first] + max_entries, side="right") - 1
            ranges.append(range(first, min(int(end), first + max_rows, rows.stop)))
            first = ranges[-1].stop
        return ranges

    def blocks(self, rows: range | None = None) -> list[Block]:
        """Those rows, or all, in blocks that are small enough for NumPy to work on."""
        max_entries = max(BLOCK_ENTRIES, self.longest_row)
        ranges = self.cut(range(self.n) if rows is None else rows, max_entries, BLOCK_ENTRIES)
        return [Block(one, self.entries(one)) for one in ranges]

    def lengths(self, rows: range) -> np.ndarray:
        return np.diff(self.indptr[rows.start : rows.stop + 1])

    def tails(self, rows: range) -> np.ndarray:
        """The row of each entry in `rows`, as int32."""
        return np.repeat(np.arange(rows.start, rows.stop, dtype=np.int32), self.lengths(rows))

    def chunk_entries(
        self, device: Device, budget_bytes: int, entry_bytes: int, max_entries: int
    ) -> int:
        """How many entries a chunk may have within the budget, or a MemoryError if too few."""
        worthwhile = min(self.m, self.n // MAX_VERTICES_PER_ENTRY, max_entries)
        min_entries = max(self.longest_row, worthwhile, 1)
        device.count_that_fit(min_entries * entry_bytes, 1, "the vertex data with a few rows")
        return max(min_entries, min(budget_bytes // entry_bytes, max_entries))


class Scratch(NamedTuple):
    """The bytes that working on a chunk takes."""

    per_entry: int = 0
    per_row: int = 0


class ChunkStream:
    """The rows `span`, and `columns` of their entries, in chunks that fit in `budget_bytes`.

    If they will be read again, as many of the last rows as fit stay resident on the device, and
    only the others stream. `ranges` has the rows of each chunk, in order.
    """

    def __init__(
        self,
        device: Device,
        rows: HostCsr,
        budget_bytes: int,
        columns: Sequence[HostArray] = (),
        span: range | None = None,
        scratch: Scratch | None = None,
        is_reread: bool = False,
    ) -> None:
        span = range(rows.n) if span is None else span
        scratch = scratch or Scratch()
        self._device = device
        self._rows = rows
        self._span = span
        self._columns = [rows.indices, *columns]
        self._low_offsets = rows.low_offsets.on(device, slice(span.start, span.stop + 1))

        row_bytes = itemsize(np.uint32) + scratch.per_row  # each chunk gets offsets of its own
        row_budget = max(int(budget_bytes * MAX_ROW_SCRATCH_SHARE), len(span))
        row_budget = min(row_budget, len(span) * row_bytes)
        max_rows = max(row_budget // row_bytes, 1)
        entry_budget = budget_bytes - self._low_offsets.nbytes - row_budget
        max_entries, resident_rows = self._divide(entry_budget, scratch.per_entry, is_reread)

        # A resident chunk needs no slot, so only its scratch can limit its size.
        max_resident = max_entries if scratch.per_entry else max(max_entries, MAX_CHUNK_ENTRIES)
        streamed = rows.cut(range(span.start, resident_rows.start), max_entries, max_rows)
        self.ranges = streamed + rows.cut(resident_rows, max_resident, max_rows)
        self._n_streamed = len(streamed)

        dtypes = [column.dtype for column in self._columns]
        self._ring = device.prefetch_ring(dtypes, max_entries if streamed else 0)
        self._resident_entries = rows.entries(resident_rows)
        self._resident: list[Array] = []
        if resident_rows:
            self._resident = [column.on(device, self._resident_entries) for column in self._columns]

    def chunks(self, wanted: Iterable[int] | None = None) -> Iterator[tuple[Chunk, list[Array]]]:
        """Each chunk and its columns, which may be overwritten once the next is asked for.

        `wanted` holds places in `ranges`. The chunks come in no fixed order.
        """
        chosen = list(range(len(self.ranges)) if wanted is None else wanted)
        streamed = self._stream([self.ranges[at] for at in chosen if at < self._n_streamed])
        yield from islice(streamed, 1)  # so the bus is busy during the resident chunks
        base = self._resident_entries.start
        for rows in (self.ranges[at] for at in chosen if at >= self._n_streamed):
            entries = self._rows.entries(rows)
            run = slice(entries.start - base, entries.stop - base)
            yield self._chunk(rows, [array[run] for array in self._resident])
        yield from streamed

    def offsets(self, rows: range) -> Array:
        """The `indptr` of a chunk with these rows, on the device. It starts at 0."""
        first = rows.start - self._span.start
        low_offsets = self._low_offsets[first : first + len(rows) + 1]
        return low_offsets - np.uint32(int(self._rows.indptr[rows.start]) % 2**32)

    def _divide(self, budget_bytes: int, scratch_bytes: int, is_reread: bool) -> tuple[int, range]:
        """The most entries in a chunk, and the rows that stay resident beside the ring's slots."""
        rows, span = self._rows, self._span
        n_entries = rows.count(span)
        entry_bytes = itemsize(*(column.dtype for column in self._columns))
        max_entries = max(min(n_entries, MAX_CHUNK_ENTRIES), rows.longest_row)
        if is_reread and n_entries * entry_bytes + max_entries * scratch_bytes <= budget_bytes:
            return max_entries, span

        streamed_entry_bytes = PREFETCH_SLOTS * entry_bytes + scratch_bytes
        useful = min(max(SLOT_ENTRIES, rows.n), MAX_CHUNK_ENTRIES, n_entries)
        max_entries = rows.chunk_entries(self._device, budget_bytes, streamed_entry_bytes, useful)
        if not is_reread:
            return max_entries, range(span.stop, span.stop)
        n_resident = (budget_bytes - max_entries * streamed_entry_bytes) // entry_bytes
        first_resident = int(rows.indptr.searchsorted(rows.indptr[span.stop] - n_resident))
        return max_entries, range(min(max(first_resident, span.start), span.stop), span.stop)

    def _stream(self, ranges: list[range]) -> Iterator[tuple[Chunk, list[Array]]]:
        if ranges:
            sources = [column.source(self._device) for column in self._columns]
            carried = self._ring.carry(sources, list(map(self._rows.entries, ranges)))
            for rows, arrays in zip(ranges, carried, strict=True):
                yield self._chunk(rows, arrays)

    def _chunk(self, rows: range, arrays: list[Array]) -> tuple[Chunk, list[Array]]:
        indices, *columns = arrays
        return Chunk(rows.start, self.offsets(rows), indices), columns


class WholeChunk(NamedTuple):
    """Rows and their columns that are all on the device, in place of a `ChunkStream`."""

    chunk: Chunk
    columns: list[Array]

    @property
    def ranges(self) -> list[range]:
        return [range(len(self.chunk.indptr) - 1)]

    def chunks(self, wanted: Iterable[int] = (0,)) -> Iterator[tuple[Chunk, list[Array]]]:
        return (self for _ in wanted)


def indptr_of(lengths: np.ndarray) -> np.ndarray:
    """Where rows of these lengths start, and where the last ends, as int64."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr


def tails_of(device: Device, chunk: Chunk) -> Array:
    """The row of each entry, as uint32."""
    offsets = chunk.indptr.view(np.int32)
    tails = csr_kernels(device).tails(device, offsets, len(chunk.indices))
    tails += chunk.first_row
    return tails.view(np.uint32)


def padded_indptr(device: Device, chunk: Chunk, n: int) -> Array:
    """The offsets of all `n` rows, of which those outside the chunk are empty."""
    indptr = device.xp.empty(n + 1, np.uint32)
    end = chunk.first_row + len(chunk.indptr)
    indptr[: chunk.first_row] = 0
    indptr[chunk.first_row : end] = chunk.indptr
    indptr[end:] = len(chunk.indices)
    return indptr
