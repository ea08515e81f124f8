"""Flows: how many trips take each edge, if every trip follows a shortest path.

This is edge betweenness in which each source has targets of its own, weighted by their trips.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.centrality.metric import Metric, scale_of
from gpugraph.algos.centrality.scores import edge_totals
from gpugraph.algos.centrality.search_graph import SearchGraph
from gpugraph.algos.runner import PerEntry, run_driver
from gpugraph.graph.arguments import check_progress
from gpugraph.graph.caller import warn
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.convert.demand import checked_demand, largest_trips
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.kernels.centrality.types import BetweennessSums, Demand
from gpugraph.kernels.distances.ties import TIE_TOL
from gpugraph.kernels.primitives.types import Csr

__all__ = ["flows"]


@collective
def flows(
    graph: GraphLike,
    demand: Any,
    *,
    weighted: bool = True,
    tie_tol: float = TIE_TOL,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """The number of trips along each edge. Each is shared evenly among its shortest paths.

    Trips that have no path are left out, with a warning.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    demand : sparse or dense matrix, or DataFrame
        ``demand[s, t]`` trips go from row s to row t. A DataFrame has the ids of origins as its
        index and those of destinations as its columns, and may leave out the other vertices.
    weighted : bool
        Take the weights as lengths, as `bc` does, rather than count hops.
    tie_tol, progress, directed, device
        As for `bc`.

    Returns
    -------
    float64 csr_array
        An entry for each of the graph's, zeros included. Both entries of an undirected edge hold
        the sum of its two directions.

    Examples
    --------
    >>> import gpugraph as gg
    >>> street = gg.Graph.from_edges([0, 1], [1, 2], [10, 15])
    >>> gg.flows(street, [[0, 5, 20], [0, 0, 0], [0, 1, 0]]).toarray()[1].tolist()
    [25.0, 0.0, 21.0]
    """
    metric = Metric.checked(weighted, None, tie_tol)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    trips = checked_demand(demand, placed.data)
    origins = np.flatnonzero(np.diff(trips.indptr))

    def driver(call: Call) -> tuple[Any, str | None]:
        upload = call.device.upload
        amounts, is_served = upload(trips.data, np.float64), call.xp.zeros(trips.nnz, bool)
        scale = scale_of(largest_trips(trips, amounts, placed.data))
        search_graph = SearchGraph(call, metric, origins, "auto")
        destinations = Csr(upload(trips.indptr, np.uint32), upload(trips.indices, np.uint32))
        table = Demand(destinations, amounts, 1 / scale, search_graph.numbering(), is_served)
        scores = call.xp.zeros(search_graph.graph.m)
        targets = search_graph.targets(None)
        search_graph.search(BetweennessSums(None, scores, scores[:0], targets, 0.0, table))
        scores = edge_totals(call, search_graph.to_original_entries(scores) * scale)
        unserved = call.xp.flatnonzero(~call.allreduce(is_served) & (amounts > 0))
        lost = _describe_lost(trips, call.device.download(unserved), placed.data)
        return PerEntry(call.device_graph.outgoing, scores), lost

    answer, lost = run_driver(placed, driver, progress=progress)
    if lost and not placed.comm.rank:
        warn(lost)
    return answer


def _describe_lost(trips: sp.csr_array, unserved: np.ndarray, graph: GraphData) -> str | None:
    """The warning for these entries, if any is between two different rows."""
    n_by_origin = np.diff(np.searchsorted(unserved, trips.indptr))
    origins = np.repeat(np.arange(len(n_by_origin)), n_by_origin)
    destinations = trips.indices[unserved]
    if not (is_lost := origins != destinations).any():
        return None
    first = is_lost.argmax()
    origin, destination = (graph.ids.values.item(ends[first]) for ends in (origins, destinations))
    total = trips.data[unserved].sum(where=is_lost, dtype=np.float64)
    return (
        f"{total:,.12g} trips have no path, such as those from {origin!r} to {destination!r}, so "
        "no edge carries them; Graph.largest_component(strong=True) keeps the vertices that all "
        "reach each other"
    )
