"""PageRank: where a walker is found who follows edges, and restarts with probability 1 - alpha.

rank = alpha * (incoming + dangling * restart) + (1 - alpha) * restart, by power iteration from the
uniform vector. A self-loop is an edge like any other. Every method runs the same vertex program,
in float32 for as long as that can reach the tolerance.
"""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import GRAPH_COLUMNS, Column, GraphColumn, ProgramData
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import VertexProgram, built_in
from gpugraph.algos.ranking.convergence import checked_limits, not_converged, precisions
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph.arguments import (
    check_flag,
    check_progress,
    checked_number,
    checked_rows,
)
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.per_vertex import amounts_by_row, checked_amounts
from gpugraph.kernels.csr import csr_kernels
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.on_host.csr import Block
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.weights import Weights, cast, ordered_bits
from gpugraph.runtime.arrays import Array

__all__ = ["pagerank"]

_WEIGHT_SCALE = 2.0**32  # more than any row's length, so weights divided by it add up finitely

_log = logging.getLogger("gpugraph")


def _even_share(value: float, out_degree: int) -> float:
    return value / max(out_degree, 1)


def _weighted_share(value: float, share: float) -> float:
    return value * share


def _rank(incoming: float, dangling: float, alpha: float, restart: float) -> float:
    return alpha * incoming + (alpha * dangling + 1 - alpha) * restart


def _dangling(value: float, out_degree: int) -> float:
    return value if out_degree == 0 else 0.0


def _change(value: float, old_value: float) -> float:
    return abs(value - old_value)


def _is_close(change: float, tol: float) -> bool:
    return change < tol


_SUMS = {"dangling": _dangling, "change": _change}
_UNWEIGHTED = built_in(VertexProgram(_even_share, "sum", _rank, sums=_SUMS, stop=_is_close))
_WEIGHTED = built_in(VertexProgram(_weighted_share, "sum", _rank, sums=_SUMS, stop=_is_close))


@collective
def pagerank(
    graph: GraphLike,
    *,
    alpha: float = 0.85,
    weighted: bool = True,
    personalization: Any = None,
    tol: float = 1e-6,
    max_iter: int = 200,
    method: str = "auto",
    block_size: int | None = None,
    shard_size: int | None = None,
    virtual_warp: int | None = None,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """PageRank, as ``networkx.pagerank`` defines it.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    alpha : float
        The chance of following an edge, from 0 to 1.
    weighted : bool
        Choose among edges by their weights, which must be finite and not negative.
    personalization : array, Series, or dict of rows, optional
        Where the walker restarts, and goes from a vertex without edges. It need not sum to 1.
    tol : float
        Stop when the ranks change by less than this in all. Unlike NetworkX's, it is not multiplied
        by the number of vertices. With 0, exactly `max_iter` iterations run.
    max_iter : int
        If these do not reach `tol`, a ValueError is raised. Its ``last_iterate`` holds the ranks.
    method, block_size, shard_size, virtual_warp, progress
        As for `run`.
    directed, device
        As for `Graph`.

    Returns
    -------
    float64 array
        One rank per row. They sum to 1.

    Examples
    --------
    >>> import gpugraph as gg
    >>> gg.pagerank(gg.Graph.from_edges([0, 1], [1, 2])).round(3).tolist()
    [0.257, 0.486, 0.257]
    """
    engine = Engine(method, block_size, shard_size, virtual_warp)
    check_progress(progress)
    check_flag("weighted", weighted)
    alpha = checked_number("alpha", alpha, 1, "from 0 to 1")
    tol, max_iter = checked_limits(tol, max_iter)
    placed = as_placed(graph, directed, device, needs_weights=weighted)
    n = placed.n_vertices
    restart = None if personalization is None else _checked_restart(personalization, placed.data)
    if not n:
        return without_running(placed, np.zeros(0))

    def driver(call: Call) -> tuple[Array, bool]:
        weights = unequal_weights(call, "PageRank") if weighted else None
        program = _UNWEIGHTED if weights is None else _WEIGHTED
        ranks: Array = None
        iterations_left = max_iter
        for dtype, max_in_dtype in precisions(alpha, tol, iterations_left):
            first = dtype(1 / n) if ranks is None else cast(call.home, ranks, dtype)
            data = _program_data(first, weights, restart, n, alpha, tol)
            max_sweeps = min(max_in_dtype, iterations_left)
            (ranks,), iterations, converged, _ = sweep(
                call, program, data, engine, max_sweeps, may_renumber=call.may_renumber
            )
            _log.info("pagerank: %d iterations in %s", iterations, dtype.__name__)
            iterations_left -= iterations
            if converged or not iterations_left:
                break
        ranks = cast(call.home, ranks, np.float64)
        ranks /= ranks.sum()
        return ranks, converged

    kind = "pagerank", weighted, method
    ranks, converged = run_driver(placed, driver, driver, kind=kind, progress=progress)
    if tol and not converged:
        raise not_converged("PageRank", tol, max_iter, ranks)
    return ranks


def _program_data(
    ranks: Array, weights: Weights | None, restart: Array | None, n: int, alpha: float, tol: float
) -> ProgramData:
    vertex_data: dict[str, Column] = {"out_degree": GRAPH_COLUMNS["out_degree"]}
    edge_data = {}
    parameters = {"alpha": np.float64(alpha), "tol": np.float64(tol)}
    if weights is not None:
        edge_data["share"] = GraphColumn(ranks.dtype, shares_of_rows, _shares_on_host, (weights,))
        # With weights, the program asks only whether the degree is 0.
        vertex_data["out_degree"] = GraphColumn(
            np.dtype(np.int32), has_weighted_edge, _has_weighted_edge_on_host, (weights,)
        )
    if restart is None:
        parameters["restart"] = np.float64(1 / n)
    else:
        vertex_data["restart"] = restart
    return ProgramData({"value": ranks}, vertex_data, edge_data, parameters)


def shares_of_rows(graph: DeviceGraph, weights: Weights) -> Array:
    """Each edge's share of the total weight of its row."""
    shares = csr_kernels(graph.device).cast(graph.device, weights.values, np.float64)
    tails = graph.tails_of(graph.outgoing)
    if weights.largest * graph.n == math.inf:
        shares /= _WEIGHT_SCALE
    totals = graph.device.xp.zeros(graph.n)
    graph.device.xp.add.at(totals, tails, shares)
    totals[totals == 0] = 1
    shares /= totals[tails]
    return shares


def has_weighted_edge(graph: DeviceGraph, weights: Weights) -> Array:
    """Whether each vertex has an edge of positive weight. One that has none dangles."""
    has_one = graph.device.xp.zeros(graph.n, np.int32)
    has_one[graph.tails_of(graph.outgoing)[ordered_bits(weights.values) > 0]] = 1
    return has_one


def _shares_on_host(host: HostGraph, block: Block, weights: Weights) -> np.ndarray:
    shares = weights.values[block.entries].astype(np.float64)
    if weights.largest * host.n == math.inf:
        shares /= _WEIGHT_SCALE
    tails = host.rows.tails(block.rows) - block.rows.start
    totals = np.bincount(tails, shares)
    return shares / np.where(totals == 0, 1, totals)[tails]


def _has_weighted_edge_on_host(host: HostGraph, block: Block, weights: Weights) -> np.ndarray:
    has_one = host.rows.lengths(block.rows) > 0
    starts = host.rows.indptr[block.rows.start : block.rows.stop][has_one] - block.entries.start
    has_one[has_one] = np.maximum.reduceat(weights.values[block.entries], starts) > 0
    return has_one


def _checked_restart(given: Any, graph: GraphData) -> np.ndarray:
    """The chance of restarting at each row, from the argument `personalization`."""
    n = graph.n_vertices
    if isinstance(given, Mapping):
        rows = checked_rows("personalization", given, n)
        amounts = np.asarray([given[row] for row in rows.tolist()])
        if amounts.ndim != 1:
            raise ValueError("personalization must give one number for each of its rows")
        amounts = checked_amounts("personalization", amounts, rows)
    else:
        rows = np.arange(n)
        amounts = amounts_by_row("personalization", given, graph, fill=0)
    if n and not amounts.any():
        raise ValueError("personalization is zero everywhere; give some row a positive number")
    restart = np.zeros(n)
    restart[rows] = amounts
    restart /= restart.max(initial=0) or 1  # so that the sum cannot overflow
    return restart / (restart.sum() or 1)
