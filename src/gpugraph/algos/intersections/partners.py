"""Each source's most similar vertices, among those that share a neighbour with it.

A source's candidates are scored and cut down to the best before the next source starts, so the
two-hop pairs are never listed. Time still follows their number.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.by_source import sparse_rows
from gpugraph.algos.call import Call
from gpugraph.algos.intersections.counting import checked_graph
from gpugraph.algos.intersections.pairs import checked_measure, terms
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share, rows_or_all
from gpugraph.graph.arguments import check_flag, check_whole_number
from gpugraph.graph.coerce import GraphLike
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.intersections import counting_kernels
from gpugraph.kernels.intersections.measures import added_by_edge
from gpugraph.kernels.intersections.partners import Request
from gpugraph.kernels.primitives.types import EntryList
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import degrees_without_loops
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.progress import batches_by_work

__all__ = ["most_similar"]

PATH_COST = 8  # edge visits that take as long as adding up and scoring a path of two edges


@collective
def most_similar(
    graph: GraphLike,
    *,
    top: int = 10,
    measure: str = "jaccard",
    sources: Any = None,
    neighbors: bool = False,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """For each source, the other vertices whose neighbourhoods are most like its own.

    Parameters
    ----------
    graph : Graph, or anything that Graph takes
        Undirected. Weights and self-loops are ignored.
    top : int
        The most partners for each source. Ties go to the lower row.
    sources : row or rows, optional
        In any order, and with repeats. By default, all rows.
    neighbors : bool
        Let a source's own neighbours be its partners. By default, only new edges are suggested.
    measure, progress, directed, device
        As for `similarity`.

    Returns
    -------
    float64 csr_array of shape (sources, vertices)
        Row i has the scores of the partners of ``sources[i]``, which are all positive.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 0, 1, 2], [1, 2, 2, 3])
    >>> best = gg.most_similar(graph, top=1, sources=[3])
    >>> best.indices.tolist(), best.data.tolist()
    ([0], [0.5])
    """
    check_whole_number("top", top, least=1)
    check_flag("neighbors", neighbors)
    code = checked_measure(measure)
    placed = checked_graph("most_similar", graph, "auto", progress, directed, device)
    rows = rows_or_all("sources", sources, placed.n_vertices, np.uint32)
    top = min(int(top), placed.n_vertices)

    def driver(call: Call) -> sp.csr_array:
        device, whole = call.device, call.device_graph
        own_rows = rows[own_share(call, len(rows))]
        degree, two_hops = whole.layout(degrees_without_loops, "out"), whole.layout(_two_hops)
        fixed = whole.outgoing, degree, whole.layout(terms, code), two_hops, code

        def fill(some: np.ndarray, entries: EntryList) -> None:
            chosen = device.upload(some)
            request = Request(*fixed, added_by_edge(code), bool(neighbors), chosen)
            for batch, _ in batches_by_work(device, two_hops.take(chosen), PATH_COST):
                numbers = range(batch.start, batch.stop)
                counting_kernels(device).list_partners(device, request, numbers, top, entries)
                device.wait()
                bar.advance(len(numbers))

        with call.progress(len(own_rows), "source") as bar:
            remedy = "lower top, or give fewer sources"
            return sparse_rows(call, bar, own_rows, fill, max_each=top, remedy=remedy)

    return run_driver(placed, driver, progress=progress)


def _two_hops(graph: DeviceGraph) -> Array:
    """How many entries each vertex's neighbours have in all."""
    xp, (indptr, indices) = graph.device.xp, graph.outgoing
    before = xp.zeros(graph.m + 1, np.int64)
    before[1:] = graph.degrees().take(indices)
    return xp.diff(xp.cumsum(before, out=before).take(indptr))
