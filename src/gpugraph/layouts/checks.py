"""Checking a CSR matrix's entries and its symmetry on a device, a chunk of rows at a time."""

from __future__ import annotations

import secrets
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.csr import csr_kernels, symmetry_hash
from gpugraph.kernels.csr.types import Report
from gpugraph.kernels.primitives.types import Chunk, WeightedCsr
from gpugraph.layouts.device_graph import MAX_ENTRIES
from gpugraph.layouts.on_host.csr import HostCsr
from gpugraph.layouts.on_host.partitions import owner_bounds
from gpugraph.layouts.weights import weight_type
from gpugraph.runtime.arrays import Array, is_on_gpu, itemsize, to_host
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device

CHUNKS_AT_ONCE = 2  # comparing mirror entries needs a pair
FEW_CHUNKS = 6  # every pair is uploaded, so a matrix of more chunks is checked on the host
HEADROOM = 2  # chunks of changing sizes leave gaps in a memory pool


class Findings(NamedTuple):
    """What the checks learnt of a matrix that passed them."""

    canonical: bool  # every row is sorted and free of repeats
    loops: int


class MatrixChunks:
    """A CSR matrix as chunks on a device. One that fits is uploaded only once, and is `whole`.

    Comparing mirror entries visits each pair of chunks. So if the matrix does not fit, the host's
    cores take over under a budget, with several ranks, or if there would be many chunks.
    """

    def __init__(self, device: Device, csr: WeightedCsr) -> None:
        self._csr = csr
        entry_bytes = CHUNKS_AT_ONCE * itemsize(_index_type(csr), weight_type(csr.weights.dtype))
        row_bytes = CHUNKS_AT_ONCE * itemsize(np.int32)
        fits = not device.holds_part and _fits_whole(device, csr.indptr, entry_bytes, row_bytes)
        if fits:
            self._ranges = [range(csr.n)]
        else:
            entry_bytes *= HEADROOM
            row_bytes *= HEADROOM
            if not is_on_gpu(csr.indices) and _is_for_host(device, csr, entry_bytes, row_bytes):
                device = Device()
            self._ranges = split_rows(device, csr.indptr, entry_bytes, row_bytes)
        self.device = device
        self._kernels = csr_kernels(device)
        self.whole = _uploaded_chunk(device, csr, range(csr.n)) if fits else None

    def check(self, transposed: bool = False) -> Findings:
        """Raise on a column out of range or a NaN. Nothing else may see the chunks before this.

        `transposed` says that the user gave CSC, so that an error swaps rows and columns.
        """
        canonical = True
        loops = 0
        for rows in self._ranges:
            with self.device.locked():
                report = self._kernels.check(self.device, *self._chunk(rows), self._csr.n)
            self._raise_first_fault(rows, report, transposed)
            canonical &= report.unsorted is None
            loops += report.loops
        return Findings(canonical, loops)

    def unmirrored(self) -> int | None:
        """The position of an entry that keeps the matrix from being symmetric, if there is one.

        Rows must be canonical. Weights may differ by rounding, in the last third of their digits.
        """
        dtype = self._csr.weights.dtype
        epsilon = max(np.finfo(dtype).eps, np.finfo(np.float64).eps) if dtype.kind == "f" else 0
        tolerance = float(epsilon) ** (2 / 3)
        for rows in self._ranges:
            own = self._chunk(rows)
            for other_rows in self._ranges:
                other = own if other_rows == rows else self._chunk(other_rows)
                with self.device.locked():
                    entry = self._kernels.first_unmirrored(self.device, *own, *other, tolerance)
                del other
                if entry is not None:
                    return self._position(rows, entry)
            del own
        return None

    def tails(self) -> Iterator[Array]:
        """The row of every entry, a chunk at a time."""
        for rows in self._ranges:
            chunk, weights = self._chunk(rows)
            yield self._kernels.tails(self.device, chunk.indptr, len(chunk.indices)) + rows.start
            del chunk, weights

    def _raise_first_fault(self, rows: range, report: Report, transposed: bool) -> None:
        faults = [entry for entry in (report.bad_column, report.nan_weight) if entry is not None]
        if not faults:
            return
        row, column = self._csr.entry(self._position(rows, min(faults)))
        where = (column, row) if transposed else (row, column)
        if min(faults) == report.bad_column:
            raise out_of_range(where, self._csr.n, "row" if transposed else "column")
        raise ValueError(f"the matrix's entry {where} is NaN; remove it or give a number")

    def _position(self, rows: range, entry: int) -> int:
        """Where an entry of the chunk of `rows` lies in the whole matrix."""
        return int(self._csr.indptr[rows.start]) + entry

    def _chunk(self, rows: range) -> tuple[Chunk, Array]:
        return self.whole or _uploaded_chunk(self.device, self._csr, rows)


def is_sound_in_shares(comm: Comm, csr: WeightedCsr, directed: bool, loops: int) -> bool:
    """Whether a matrix that all the ranks have is canonical, with so many loops, and symmetric.

    Each rank reads only its own rows. Weights that differ by rounding count as not symmetric.
    """
    cpu = Device()
    rows = HostCsr(csr.indptr, csr.indices)
    bounds = owner_bounds(rows.indptr, comm.size, "edges")
    salt = comm.allgather(secrets.randbits(64))[0]
    found = np.zeros(3, np.int64)  # faulty blocks, loops, and the hashes of both sides
    for block in rows.blocks(range(bounds[comm.rank], bounds[comm.rank + 1])):
        comm.check_abort()
        chunk, weights = _uploaded_chunk(cpu, csr, block.rows)
        with cpu.locked():
            *faults, own_loops = csr_kernels(cpu).check(cpu, chunk, weights, csr.n)
            columns = range(0 if directed else csr.n)
            hashes = symmetry_hash().side_hashes(chunk, weights, columns, salt)
        found += [faults != [None] * len(faults), own_loops, hashes]
    return comm.allreduce(found).tolist() == [0, loops, 0]


def out_of_range(entry: tuple[int, ...], n: int, axis: str) -> ValueError:
    """The error for an entry whose "row" or "column", as `axis` says, is not in range(n)."""
    return ValueError(
        f"the matrix has an entry at {entry}, but a {axis} index is out of range unless it is "
        f"from 0 to {n - 1}; correct the indices or the shape"
    )


def split_rows(device: Device, indptr: Array, entry_bytes: int, row_bytes: int) -> list[range]:
    """Ranges of rows that each fit in the device's spare memory and have a 32-bit indptr."""
    n = len(indptr) - 1
    spare_bytes = device.spare_bytes()
    if _fits_whole(device, indptr, entry_bytes, row_bytes):
        return [range(n)]
    bytes_before = to_host(indptr).astype(np.int64) * entry_bytes + np.arange(n + 1) * row_bytes
    longest_bytes = int(np.diff(bytes_before).max(initial=0))
    # An indptr has one more value than it has rows.
    device.count_that_fit(longest_bytes + row_bytes, 1, "the graph's longest row")
    chunk_bytes = max(min(spare_bytes - row_bytes, MAX_ENTRIES * entry_bytes), longest_bytes)
    ranges = []
    first = 0
    while first < n:
        end = int(bytes_before.searchsorted(bytes_before[first] + chunk_bytes, side="right")) - 1
        ranges.append(range(first, end))
        first = end
    return ranges


def _uploaded_chunk(device: Device, csr: WeightedCsr, rows: range) -> tuple[Chunk, Array]:
    """The chunk of `rows`, and its weights."""
    start, end = int(csr.indptr[rows.start]), int(csr.indptr[rows.stop])
    indptr = csr.indptr[rows.start : rows.stop + 1]
    chunk = Chunk(
        rows.start,
        device.upload(indptr - start if start else indptr, np.int32),
        device.upload(csr.indices[start:end], _index_type(csr)),
    )
    return chunk, device.upload(csr.weights[start:end], weight_type(csr.weights.dtype))


def _index_type(csr: WeightedCsr) -> type:
    """Wide columns stay wide until checked, because narrowing could wrap one into range."""
    return np.int32 if np.can_cast(csr.indices.dtype, np.int32) else np.int64


def _fits_whole(device: Device, indptr: Array, entry_bytes: int, row_bytes: int) -> bool:
    m = int(indptr[-1])
    return m * entry_bytes + len(indptr) * row_bytes <= device.spare_bytes() and m <= MAX_ENTRIES


def _is_for_host(device: Device, csr: WeightedCsr, entry_bytes: int, row_bytes: int) -> bool:
    """Whether the host's cores should check a matrix that does not fit on the device whole."""
    spare_bytes = device.spare_bytes()
    total_bytes = int(csr.indptr[-1]) * entry_bytes + csr.n * row_bytes
    full_row_bytes = csr.n * entry_bytes + 2 * row_bytes
    is_limited = device.memory is not None or device.holds_part
    return is_limited or total_bytes > FEW_CHUNKS * spare_bytes or full_row_bytes > spare_bytes
