"""A graph's own CSR arrays, and sweeping them a chunk at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.csr import csr_kernels
from gpugraph.kernels.csr.types import (
    BAD_COLUMN,
    LOOPS,
    NAN_WEIGHT,
    NO_EDGE,
    UNSORTED,
    WeightedChunk,
)
from gpugraph.kernels.primitives.types import WeightedCsr
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import Array, is_on_gpu, to_host
from gpugraph.runtime.device import Device

MAX_CHUNK_ENTRIES = 2**31 - 1
CHUNKS_AT_ONCE = 2  # comparing mirror entries needs a pair
FEW_CHUNKS = 6
HEADROOM = 2  # chunks of changing sizes leave gaps in a memory pool


class Findings(NamedTuple):
    canonical: bool  # every row is sorted and free of repeats
    loops: int


def split_rows(
    device: Device, indptr: Array, entry_bytes: int, row_bytes: int
) -> list[tuple[int, int]]:
    """Row ranges that each fit in the device's spare memory and have 32-bit offsets."""
    n, spare = len(indptr) - 1, device.spare_bytes()
    if _fits_whole(device, indptr, entry_bytes, row_bytes):
        return [(0, n)]
    cost = to_host(indptr).astype(np.int64) * entry_bytes + np.arange(n + 1) * row_bytes
    longest = int(np.diff(cost).max(initial=0))
    device.count_that_fit(longest + row_bytes, 1, "the graph's longest row")
    room = max(min(spare - row_bytes, MAX_CHUNK_ENTRIES * entry_bytes), longest)
    ranges, first = [], 0
    while first < n:
        end = int(np.searchsorted(cost, cost[first] + room, side="right")) - 1
        ranges.append((first, end))
        first = end
    return ranges


def _fits_whole(device: Device, indptr: Array, entry_bytes: int, row_bytes: int) -> bool:
    size = int(indptr[-1]) * entry_bytes + len(indptr) * row_bytes
    return size <= device.spare_bytes() and int(indptr[-1]) <= MAX_CHUNK_ENTRIES


def _takes_few_chunks(device: Device, indptr: Array, entry_bytes: int, row_bytes: int) -> bool:
    n, spare = len(indptr) - 1, device.spare_bytes()
    size, full_row = int(indptr[-1]) * entry_bytes + n * row_bytes, n * entry_bytes + 2 * row_bytes
    is_free = device.memory is None and not device.holds_part
    return is_free and size <= FEW_CHUNKS * spare and full_row <= spare


class MatrixChunks:
    """A CSR matrix as chunks on a device. One that fits whole is uploaded only once.

    Comparing mirror entries visits each pair of chunks, so under a budget, with several ranks, or
    if there would be many, the host's cores take over.
    """

    def __init__(self, device: Device, csr: WeightedCsr) -> None:
        self.device, self._csr = device, csr
        self._weight_type = weight_type(csr.weights.dtype)
        # Wide columns stay wide until checked, because narrowing could wrap one into range.
        self._column_type = np.int32 if np.can_cast(csr.indices.dtype, np.int32) else np.int64
        entry_bytes = np.dtype(self._weight_type).itemsize + np.dtype(self._column_type).itemsize
        costs = CHUNKS_AT_ONCE * entry_bytes, CHUNKS_AT_ONCE * 4
        fits = not device.holds_part and _fits_whole(device, csr.indptr, *costs)
        costs = HEADROOM * costs[0], HEADROOM * costs[1]
        if not (fits or is_on_gpu(csr.indices) or _takes_few_chunks(device, csr.indptr, *costs)):
            self.device = Device()
        self._ranges = [(0, csr.n)] if fits else split_rows(self.device, csr.indptr, *costs)
        self._kernels = csr_kernels(self.device)
        self.whole = self._upload(0, csr.n) if fits else None

    def check(self, transposed: bool = False) -> Findings:
        """Raise on a column out of range or a NaN. Nothing else may see the chunks before this."""
        csr, canonical, loops = self._csr, True, 0
        for rows in self._ranges:
            with self.device.locked():
                report = self._kernels.check(self.device, self._chunk(rows), csr.n)
            if (position := min(report[BAD_COLUMN], report[NAN_WEIGHT])) != NO_EDGE:
                where = csr.entry(int(position))[:: -1 if transposed else 1]
                if position == report[BAD_COLUMN]:
                    raise out_of_range(where, csr.n, "row" if transposed else "column")
                raise ValueError(f"the matrix's entry {where} is NaN; remove it or give a number")
            canonical &= report[UNSORTED] == NO_EDGE
            loops += int(report[LOOPS])
        return Findings(bool(canonical), loops)

    def unmirrored(self) -> int | None:
        """An entry that keeps the matrix from being symmetric. Rows must be canonical.

        Weights may differ by rounding, in the last third of their digits.
        """
        dtype = self._csr.weights.dtype
        epsilon = max(np.finfo(dtype).eps, np.finfo(np.float64).eps) if dtype.kind == "f" else 0
        tolerance = float(epsilon) ** (2 / 3)
        for rows in self._ranges:
            chunk = self._chunk(rows)
            for other in self._ranges:
                pair = chunk, chunk if other == rows else self._chunk(other)
                with self.device.locked():
                    entry = self._kernels.first_unmirrored(self.device, *pair, tolerance)
                del pair
                if entry != NO_EDGE:
                    return entry
            del chunk
        return None

    def tails(self) -> Iterator[Array]:
        """The row of every entry, a chunk at a time."""
        for rows in self._ranges:
            chunk = self._chunk(rows)
            yield self._kernels.tails(self.device, chunk.offsets, len(chunk.columns)) + rows[0]
            del chunk

    def _chunk(self, rows: tuple[int, int]) -> WeightedChunk:
        return self.whole or self._upload(*rows)

    def _upload(self, first: int, end: int) -> WeightedChunk:
        (indptr, indices, weights), upload = self._csr, self.device.upload
        base, stop = int(indptr[first]), int(indptr[end])
        offsets = indptr[first : end + 1]
        return WeightedChunk(
            first,
            base,
            upload(offsets - base if base else offsets, np.int32),
            upload(indices[base:stop], self._column_type),
            upload(weights[base:stop], self._weight_type),
        )


def out_of_range(entry: tuple[int, ...], n: int, axis: str) -> ValueError:
    return ValueError(
        f"the matrix has an entry at {entry}, but a {axis} index is out of range unless it is "
        f"from 0 to {n - 1}; correct the indices or the shape"
    )
