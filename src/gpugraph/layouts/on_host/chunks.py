"""Streaming rows from the host to a device, a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.on_host.csr import HostArray, HostCsr
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.device import PREFETCH_SLOTS, Device

MAX_CHUNK_ENTRIES = 1 << 27  # bounds a launch, and keeps offsets within 32 bits
# Entries in a streamed chunk: enough to hide a launch behind a copy. More would displace rows that
# could stay resident.
SLOT_ENTRIES = 1 << 22
MAX_ROW_SCRATCH_SHARE = 0.25  # of a stream's budget; the entries get the rest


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
