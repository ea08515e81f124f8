"""Degrees, as NetworkX counts them: a self-loop has two ends."""

from __future__ import annotations

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.runner import run_driver
from gpugraph.algos.structure.entries import home_of, in_blocks
from gpugraph.algos.weights import graph_weights
from gpugraph.graph.arguments import DIRECTIONS, check_choice, check_flag
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.layouts.weights import cast
from gpugraph.runtime.arrays import Array


@collective
def degree(
    graph: GraphLike,
    direction: str = "both",
    weighted: bool = False,
    *,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """`Graph.degree`, as a function like the others, for the catalog."""
    check_choice("direction", direction, DIRECTIONS)
    check_flag("weighted", weighted)
    placed = as_placed(graph, directed, device)

    def driver(call: Call) -> Array:
        xp = home_of(call).xp
        if not (weighted or placed.data.loops or (placed.directed and direction != "out")):
            rows = call.host_graph.rows if call.partitioned else call.device_graph.outgoing
            return xp.diff(rows.indptr).astype(np.int64)
        weights = graph_weights(call, "a degree", adds_up=True).values if weighted else None
        totals = xp.zeros(placed.n_vertices)
        for tails, heads, amounts in in_blocks(call, weights):
            amounts = cast(home_of(call), amounts, np.float64) if weighted else xp.ones(len(tails))
            if not placed.directed:  # every other edge is stored from both its ends
                is_loop = tails == heads
                xp.add.at(totals, tails[is_loop], amounts[is_loop])
            if direction != "in" or not placed.directed:
                xp.add.at(totals, tails, amounts)
            if direction != "out" and placed.directed:
                xp.add.at(totals, heads, amounts)
        return totals if weighted else totals.astype(np.int64)

    return run_driver(placed, driver, driver, kind=("degree", weighted))
