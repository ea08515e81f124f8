"""Matrices of distances: a dense one between given rows, and a sparse one within a cutoff."""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.by_source import check_dense_size, dense_rows, sparse_rows
from gpugraph.algos.call import Call
from gpugraph.algos.distances.search_graph import distance_type, measured_graph
from gpugraph.algos.distances.searches import Searches
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share, rows_or_all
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
from gpugraph.kernels.primitives.types import EntryList
from gpugraph.runtime.arrays import Array

__all__ = ["distances", "distances_within"]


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
    remedy = "give fewer sources or targets, or use distances_within"
    check_dense_size("distances", shape, dtype, remedy)

    def driver(call: Call) -> Array:
        device, xp = call.device, call.xp
        own_rows = source_rows[own_share(call, len(source_rows))]
        measured = measured_graph(call, weighted, direction)
        with call.progress(len(own_rows), "source") as bar:
            searches = Searches(call, measured, limit, bar)
            columns = device.upload(target_rows, np.uint32)

            def fill(part: slice, cells: Array) -> None:
                some = device.upload(own_rows[part], np.uint32)
                bounds = xp.zeros(len(some), np.uint32), xp.full(len(some), len(columns), np.uint32)
                goal = None if targets is None else Targets(columns, *bounds)
                searches.run(some, Matrix(columns, cells), goal)

            return dense_rows(call, (len(own_rows), len(columns)), dtype, fill)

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

            def fill(some: np.ndarray, entries: EntryList) -> None:
                searches.run(call.device.upload(some, np.uint32), Entries(*entries))

            remedy = "lower the cutoff, give fewer sources, or use accessibility"
            return sparse_rows(call, bar, own_rows, fill, max_each=n, dtype=dtype, remedy=remedy)

    return run_driver(placed, driver, progress=progress)


def _checked_options(weighted: bool, cutoff: Any, direction: str, progress: bool | None) -> float:
    """Returns the cutoff."""
    check_flag("weighted", weighted)
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    return checked_cutoff(cutoff)
