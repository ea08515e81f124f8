"""Matrices of distances: a dense one between given rows, and a sparse one within a cutoff."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.distances.listing import Listing, in_chunks
from gpugraph.algos.distances.search_graph import distance_type, measured_graph
from gpugraph.algos.distances.searches import Searches
from gpugraph.algos.distances.sources import own_share, rows_or_all
from gpugraph.algos.runner import run_driver
from gpugraph.graph.arguments import (
    DIRECTIONS,
    check_choice,
    check_flag,
    check_progress,
    checked_cutoff,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.distances.outputs.entries import Entries
from gpugraph.kernels.distances.outputs.matrix import Matrix
from gpugraph.kernels.distances.types import Targets
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.host import host_bytes

__all__ = ["distances", "distances_within"]

CELL_SHARE = 2  # the cells take at most half the spare memory, which leaves room for the searches
# For each entry: its key and distance, the order that sorts them and its buffer, and both sorted.
ENTRY_BYTES = itemsize(np.int64, np.float64, np.int64, np.int64, np.int64, np.float64)


@collective
def distances(
    graph: GraphLike,
    sources: Any = None,
    targets: Any = None,
    *,
    weighted: bool = True,
    cutoff: float | None = None,
    direction: str = "out",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """The length of a shortest path from each source to each target.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    sources, targets : row or rows, optional
        In any order, and with repeats. By default, all rows.
    weighted : bool
        Add up the weights, none of which may be negative, rather than count hops.
    cutoff : float, optional
        Vertices farther than this count as unreachable.
    direction : {"out", "in", "both"}
        Follow the arcs, go against them, or ignore which way they point.
    progress : bool, optional
        By default a bar appears after two seconds, in a terminal or notebook.
    directed, device
        As for `Graph`.

    Returns
    -------
    float array of shape (sources, targets)
        inf where there is no path. float32 if the weights are, else float64.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [1, 1.5, 4])
    >>> gg.distances(graph, [0, 1], [2, 0]).tolist()
    [[2.5, 0.0], [1.5, 1.0]]
    """
    limit = _checked_options(weighted, cutoff, direction, progress)
    placed = as_placed(graph, directed, device)
    source_rows = rows_or_all("sources", sources, placed.n_vertices)
    target_rows = rows_or_all("targets", targets, placed.n_vertices)
    shape, dtype = (len(source_rows), len(target_rows)), distance_type(placed)
    if (needed := shape[0] * shape[1] * dtype.itemsize) > host_bytes():
        raise MemoryError(
            f"{shape[0]:,} by {shape[1]:,} distances take {needed:,} bytes, but this machine has "
            f"{host_bytes():,}; give fewer sources or targets, or use distances_within"
        )

    def driver(call: Call) -> Array:
        own_rows = source_rows[own_share(call, len(source_rows))]
        measured = measured_graph(call, weighted, direction)
        with call.progress(len(own_rows), "source") as bar:
            searches = Searches(call, measured, limit, bar)
            cells = _cells(call, searches, own_rows, target_rows, dtype, targets is not None)
        return cells if call.comm.size == 1 else call.comm.allgather_array(cells)

    return run_driver(placed, driver, progress=progress).reshape(shape)


@collective
def distances_within(
    graph: GraphLike,
    cutoff: float,
    sources: Any = None,
    *,
    weighted: bool = True,
    direction: str = "out",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """The distance from each source to every vertex that is no farther than `cutoff`.

    The arguments are those of `distances`.

    Returns
    -------
    float csr_array of shape (sources, vertices)
        It stores its zeros, such as each source's distance from itself. An entry that it lacks is
        out of reach.

    Examples
    --------
    >>> import gpugraph as gg
    >>> near = gg.distances_within(gg.Graph.from_edges([0, 1], [1, 2], [1, 1.5]), 2, sources=0)
    >>> near.indices.tolist(), near.data.tolist()
    ([0, 1], [0.0, 1.0])
    """
    limit = _checked_options(weighted, cutoff, direction, progress)
    placed = as_placed(graph, directed, device)
    n, dtype = placed.n_vertices, distance_type(placed)
    source_rows = rows_or_all("sources", sources, n)

    def driver(call: Call) -> sp.csr_array:
        own_rows = source_rows[own_share(call, len(source_rows))]
        measured = measured_graph(call, weighted, direction)
        with call.progress(len(own_rows), "source") as bar:
            searches = Searches(call, measured, limit, bar)

            def search(items: np.ndarray, room: int) -> tuple[int, Callable[[], sp.csr_array]]:
                xp = call.xp
                entries = Entries(xp.empty(room, np.int64), xp.empty(room), xp.zeros(1, np.int64))
                searches.run(call.device.upload(own_rows[items], np.uint32), entries)
                if (used := int(entries.used[0])) > room:
                    bar.advance(-len(items))
                return used, lambda: _as_rows(call, entries, used, (len(items), n), dtype)

            remedy = "lower the cutoff, give fewer sources, or use accessibility"
            listing = Listing(len(own_rows), n, ENTRY_BYTES, itemsize(np.int32, dtype), remedy)
            parts = in_chunks(call, listing, search)
        parts = [part for of_rank in call.comm.allgather(parts) for part in of_rank]
        if len(parts) == call.comm.size == 1:
            return parts[0]
        return sp.vstack([sp.csr_array((0, n), dtype=dtype), *parts], format="csr")

    return run_driver(placed, driver, progress=progress)


def _checked_options(weighted: bool, cutoff: Any, direction: str, progress: bool | None) -> float:
    """Returns the cutoff."""
    check_flag("weighted", weighted)
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    return checked_cutoff(cutoff)


def _cells(
    call: Call,
    searches: Searches,
    sources: np.ndarray,
    targets: np.ndarray,
    dtype: np.dtype,
    may_stop: bool,
) -> Array:
    """The matrix, flat. It is on the host, unless there is one rank and it fits on the device."""
    device, xp = call.device, call.xp
    width = len(targets)
    if not len(sources) or not width:
        return np.empty(0, dtype)
    columns = device.upload(targets, np.uint32)
    row_bytes = CELL_SHARE * width * dtype.itemsize
    step = device.count_that_fit(row_bytes, len(sources), "a row of distances")

    def rows_of(part: np.ndarray) -> Array:
        matrix = Matrix(columns, xp.empty(len(part) * width, dtype))
        all_targets = xp.zeros(len(part), np.uint32), xp.full(len(part), width, np.uint32)
        goal = Targets(columns, *all_targets) if may_stop else None
        searches.run(device.upload(part, np.uint32), matrix, goal)
        return matrix.cells

    if step == len(sources) and call.comm.size == 1:
        return rows_of(sources)
    cells = np.empty(len(sources) * width, dtype)
    for start in range(0, len(sources), step):
        part = rows_of(sources[start : start + step])
        device.download_to(cells[start * width :][: len(part)], part)
        del part
    return cells


def _as_rows(
    call: Call, entries: Entries, used: int, shape: tuple[int, int], dtype: np.dtype
) -> sp.csr_array:
    """The entries as a matrix on the host, with sorted rows."""
    xp, device = call.xp, call.device
    order = xp.argsort(entries.keys[:used])
    keys = entries.keys[order]
    indptr = xp.searchsorted(keys, xp.arange(shape[0] + 1, dtype=np.int64) << 32)
    arrays = cast(device, entries.distances[order], dtype), keys.astype(np.int32), indptr
    data, indices, indptr = (device.download(array, may_pin=False) for array in arrays)
    return sp.csr_array((data, indices, indptr.astype(np.int32)), shape=shape)
