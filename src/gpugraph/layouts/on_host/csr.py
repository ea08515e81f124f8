"""Rows that stay on the host, which may have more entries than 32 bits can count."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device, HostBuffer

# Some passes visit every vertex for each chunk, so a chunk has an entry for so many vertices.
MAX_VERTICES_PER_ENTRY = 8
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


def indptr_of(lengths: np.ndarray) -> np.ndarray:
    """Where rows of these lengths start, and where the last ends, as int64."""
    indptr = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=indptr[1:])
    return indptr
