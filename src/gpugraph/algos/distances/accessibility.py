"""Accessibility: how much of something, such as jobs, lies within reach of each vertex."""

from __future__ import annotations

from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.distances.search_graph import measured_graph
from gpugraph.algos.distances.searches import Searches
from gpugraph.algos.runner import run_driver
from gpugraph.algos.sources import own_share
from gpugraph.graph.arguments import (
    DIRECTIONS,
    check_choice,
    check_flag,
    check_progress,
    checked_cutoff,
    checked_number,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.convert.matrices import check_real
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.kernels.distances.outputs.catchments import Catchments
from gpugraph.runtime.arrays import Array, to_host

__all__ = ["accessibility"]


@collective
def accessibility(
    graph: GraphLike,
    values: Any,
    cutoff: float,
    *,
    weighted: bool = True,
    decay: float | None = None,
    direction: str = "out",
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """For each vertex, the sum of `values` over the vertices within `cutoff`, itself included.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    values : array, Series or DataFrame
        A finite number for each vertex, or a row of them. Vertices that a Series or DataFrame lacks
        count as 0.
    cutoff : float
        The greatest distance that counts. It may be inf.
    decay : float, optional
        A value at distance d counts ``exp(-decay * d)`` times.
    direction : {"out", "in", "both"}
        Use the distances from each vertex, those to it, or ignore which way the arcs point.
    weighted, progress, directed, device
        As for `distances`.

    Returns
    -------
    float64 array
        In the shape of `values`, with a row for each vertex.

    Examples
    --------
    >>> import gpugraph as gg
    >>> street = gg.Graph.from_edges([0, 1], [1, 2], [10, 15])
    >>> gg.accessibility(street, [1, 20, 300], cutoff=15).tolist()
    [21.0, 321.0, 320.0]
    """
    check_flag("weighted", weighted)
    check_choice("direction", direction, DIRECTIONS)
    check_progress(progress)
    limit = checked_cutoff(cutoff)
    rate = 0.0 if decay is None else checked_number("decay", decay)
    placed = as_placed(graph, directed, device)
    table = _checked_values(values, placed.data)
    n_columns = table.shape[1] if table.ndim == 2 else 1

    def driver(call: Call) -> Array:
        own = own_share(call, len(table))
        sources = call.xp.arange(own.start, own.stop, dtype=np.uint32)
        measured = measured_graph(call, weighted, direction, in_float64=True)
        flat = call.device.upload(table.reshape(-1), np.float64)
        _check_finite(flat, table, placed.data)
        catchments = Catchments(flat, call.xp.zeros(len(sources) * n_columns), n_columns, rate)
        with call.progress(len(sources), "source") as bar:
            Searches(call, measured, limit, bar).run(sources, catchments)
        return call.allgather(catchments.sums)

    return run_driver(placed, driver, progress=progress).reshape(table.shape)


def _checked_values(values: Any, graph: GraphData) -> np.ndarray:
    values = to_host(values)
    ndim = 2 if np.ndim(values) > 1 else 1
    table = np.asarray(in_row_order("values", values, graph, fill=0, ndim=ndim))
    if table.dtype == object:  # as from a DataFrame whose columns differ in type
        table = np.array(table.tolist())
    check_real(table.dtype, "values")
    return table


def _check_finite(flat: Array, table: np.ndarray, graph: GraphData) -> None:
    """It looks at `flat`, the table on the device, since that is quicker."""
    if (~((flat > -np.inf) & (flat < np.inf))).any():
        place = tuple(np.argwhere(~np.isfinite(table))[0].tolist())
        raise ValueError(
            f"values has {table[place]} for {graph.ids.values.item(place[0])!r}; it must be "
            "finite, so fill any gaps with 0"
        )
