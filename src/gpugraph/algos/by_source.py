"""Results with a row for each source. Ranks share out the sources, and each gets the whole."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from numpy.typing import DTypeLike

from gpugraph.algos.call import Call
from gpugraph.algos.listing import Listing, in_chunks
from gpugraph.kernels.primitives.types import EntryList
from gpugraph.layouts.sorting import indptr_of_keys
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.host import host_bytes
from gpugraph.runtime.progress import Progress

CELL_SHARE = 2  # dense rows take at most half the spare memory, which leaves room for scratch
# For each entry: its key and value, the order that sorts them and its buffer, and both sorted.
ENTRY_BYTES = itemsize(np.int64, np.float64, np.int64, np.int64, np.int64, np.float64)


def check_dense_size(what: str, shape: tuple[int, int], dtype: DTypeLike, remedy: str) -> None:
    """Refuse, before any work, a dense result that this machine could not hold."""
    if (needed := shape[0] * shape[1] * itemsize(dtype)) > host_bytes():
        raise MemoryError(
            f"{shape[0]:,} by {shape[1]:,} {what} take {needed:,} bytes, but this machine has "
            f"{host_bytes():,}; {remedy}"
        )


def dense_rows(
    call: Call,
    shape: tuple[int, int],
    dtype: DTypeLike,
    fill: Callable[[slice, Array], None],
    enough: float = math.inf,
) -> Array:
    """Every rank's rows, flat. They are on the device only if one rank wrote them all at once.

    `shape` is that of this rank's rows, and `fill(part, cells)` writes some of them on the device.
    If so many rows are `enough` to keep it busy, they travel to the host while it writes the next.
    """
    device, (count, width) = call.device, shape
    if not count * width:
        return call.comm.allgather_array(np.empty(0, dtype))
    step = device.count_that_fit(CELL_SHARE * width * itemsize(dtype), count, "a row of the result")

    def cells_of(part: slice) -> Array:
        cells = call.xp.empty((part.stop - part.start) * width, dtype)
        fill(part, cells)
        return cells

    if step < count:
        step = max(step // 2, 1)  # since one part travels while the next is written
    if call.graph.results == "host":
        step = int(min(step, enough))
    if step == count and call.comm.size == 1:
        return cells_of(slice(0, count))
    parts = (cells_of(slice(start, min(start + step, count))) for start in range(0, count, step))
    return call.comm.allgather_array(device.download_joined(parts, count * width, dtype))


def sparse_rows(
    call: Call,
    bar: Progress,
    sources: np.ndarray,
    fill: Callable[[np.ndarray, EntryList], None],
    *,
    max_each: int,
    dtype: DTypeLike = np.float64,
    remedy: str,
) -> sp.csr_array:
    """Every rank's rows as a matrix on the host, with a column for each vertex.

    `fill(some, entries)` lists up to `max_each` entries for each of some of this rank's `sources`,
    and advances the bar. `remedy` says what to do about a result that is too large.
    """
    xp, n = call.xp, call.graph.n_vertices

    def list_entries(items: np.ndarray, capacity: int) -> tuple[int, Callable[[], sp.csr_array]]:
        entries = EntryList(xp.empty(capacity, np.int64), xp.empty(capacity), xp.zeros(1, np.int64))
        fill(sources[items], entries)
        if (used := int(entries.used[0])) > capacity:
            bar.advance(-len(items))
        return used, lambda: _as_matrix(call, entries, used, (len(items), n), dtype)

    listing = Listing(len(sources), max_each, ENTRY_BYTES, itemsize(np.int32, dtype), remedy)
    own_parts = in_chunks(call, listing, list_entries)
    parts = [part for of_rank in call.comm.allgather(own_parts) for part in of_rank]
    if len(parts) == call.comm.size == 1:
        return parts[0]
    return sp.vstack([sp.csr_array((0, n), dtype=dtype), *parts], format="csr")


def _as_matrix(
    call: Call, entries: EntryList, used: int, shape: tuple[int, int], dtype: DTypeLike
) -> sp.csr_array:
    """The entries as a matrix on the host, with sorted rows."""
    device = call.device
    order = call.xp.argsort(entries.keys[:used])
    keys = entries.keys[order]
    indptr = indptr_of_keys(device, keys, range(shape[0]))
    arrays = cast(device, entries.values[order], dtype), keys.astype(np.int32), indptr
    data, indices, indptr = (device.download(array, may_pin=False) for array in arrays)
    return sp.csr_array((data, indices, indptr.astype(np.int32)), shape=shape)
