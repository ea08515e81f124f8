"""The lightest or heaviest edges that connect each component, by Borůvka's algorithm.

First, each vertex with a short row takes its own lightest edge. In a dense graph, a few light edges
for each vertex go next. They join nearly everything, so most of the others are dropped after one
look (Fallin et al., ECL-MST, SC 2023).
"""

from __future__ import annotations

import math

import numpy as np
import scipy.sparse as sp

from gpugraph.algos.call import Call
from gpugraph.algos.frontier import Frontiers, frontiers
from gpugraph.algos.runner import PerEntry, run_driver
from gpugraph.algos.weights import graph_weights
from gpugraph.graph.arguments import check_flag, check_progress
from gpugraph.graph.coerce import GraphLike, as_undirected
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.forests import boruvka, both_entries, crossing, own_lightest
from gpugraph.kernels.frontier.types import Traversal
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.layouts.device_graph import DeviceGraph, with_entries
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array

__all__ = ["spanning_forest"]

LIGHT_EDGES_PER_VERTEX = 1.25  # more leave fewer trees to join, but take longer themselves
MAX_OWN_ROW = 64  # entries that one thread reads alone; a longer row would hold up its neighbours


@collective
def spanning_forest(
    graph: GraphLike,
    *,
    maximum: bool = False,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> sp.csr_array:
    """The edges of least total weight that connect each component: a minimum spanning forest.

    Of equal weights, the lower pair of rows is preferred, so the forest is the same everywhere.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
        Undirected. Zero and negative weights are edges like any other.
    maximum : bool
        Find the forest of greatest total weight instead.
    progress, directed, device
        As for `core_number`.

    Returns
    -------
    csr_array
        Symmetric, with the weights of the chosen edges. A weight of 0 is stored.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [1, 2, 3])
    >>> gg.spanning_forest(graph).toarray().tolist()
    [[0.0, 1.0, 0.0], [1.0, 0.0, 2.0], [0.0, 2.0, 0.0]]
    """
    check_flag("maximum", maximum)
    check_progress(progress)
    placed = as_undirected(graph, directed, device, "spanning_forest")
    sign = -1.0 if maximum else 1.0

    def driver(call: Call) -> PerEntry:
        whole = call.device_graph
        rows = whole.outgoing
        weights = graph_weights(call, "a spanning forest")
        parent, hung_by = (call.xp.empty(whole.n, np.uint32) for _ in range(2))
        with frontiers(call) as engine:
            alone = own_lightest.State(rows, weights.values, sign, MAX_OWN_ROW, parent, hung_by)
            engine.traverse(Traversal(own_lightest, alone, whole.n, 0))
            for limit in _limits(whole, weights, sign):
                state = crossing.State(rows, weights.values, sign, limit, parent)
                _join_trees(call, engine, state, hung_by)
            hanging = both_entries.State(rows, whole.layout(_tails), hung_by)
            chosen = engine.collect(Traversal(both_entries, hanging, whole.n, 0), 2 * whole.n)
        chosen.sort()
        return PerEntry(with_entries(call.xp, rows, chosen), weights.values.take(chosen))

    return run_driver(placed, driver, progress=progress)


def _tails(graph: DeviceGraph) -> Array:
    return graph.tails_of(graph.outgoing).view(np.uint32)


def _limits(graph: DeviceGraph, weights: Weights, sign: float) -> list[float]:
    """The heaviest weight that each pass takes."""
    light_share = 2 * LIGHT_EDGES_PER_VERTEX * graph.n / max(graph.m, 1)
    if light_share > 1 / 2 or not graph.m:
        return [math.inf]
    sample = np.sort(sign * np.array(weights.sample))
    return [float(sample[int(light_share * len(sample))]), math.inf]


def _join_trees(call: Call, engine: Frontiers, state: crossing.State, hung_by: Array) -> None:
    """Join all the trees that the edges up to the limit can."""
    xp, graph = call.xp, call.device_graph
    entries = engine.collect(Traversal(crossing, state, graph.n, graph.m), graph.m // 2)
    weights = state.weights.take(entries)
    joining = boruvka.State(
        entries=entries,
        weights=weights if state.sign > 0 else -weights,
        ends=(graph.layout(_tails).take(entries), state.rows.indices.take(entries)),
        parent=state.parent,
        hung_by=hung_by,
        lightest=xp.full(graph.n, NOBODY, np.uint32),
    )
    engine.traverse(Traversal(boruvka, joining, len(entries), 0))
