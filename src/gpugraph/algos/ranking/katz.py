"""Katz centrality: x = alpha * A.T x + beta, by iterating that from x = beta.

It converges if alpha is below 1 / λ, where λ is the largest eigenvalue. That is worked out only if
the first iterations do not settle.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import Column, ProgramData, SweepResult
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import VertexProgram, built_in
from gpugraph.algos.ranking import power
from gpugraph.algos.ranking.convergence import Diverges, checked_limits, not_converged
from gpugraph.algos.ranking.power import Matrix
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.algos.weights import unequal_weights
from gpugraph.graph.arguments import check_flag, check_progress, checked_number
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.data import GraphData
from gpugraph.graph.devices import Devices
from gpugraph.graph.per_vertex import amounts_by_row
from gpugraph.runtime.arrays import Array

__all__ = ["katz"]

FIRST_STAGE = 64  # iterations
EIGENVALUE_TOL = 1e-6
EIGENVALUE_ITERATIONS = 500


def _walks(value: float) -> float:
    return value


def _weighted_walks(value: float, weight: float) -> float:
    return value * weight


def _extended(incoming: float, alpha: float, beta: float) -> float:
    return alpha * incoming + beta


def _is_unsettled(value: float, old_value: float, tol: float) -> bool:
    return abs(value - old_value) > tol * value


def _has_overflowed(value: float) -> bool:
    return not value < math.inf


def _is_over(unsettled: float, overflowed: float) -> bool:
    return unsettled == 0 or overflowed > 0


_SUMS: dict[str, Callable[..., bool]] = {"unsettled": _is_unsettled, "overflowed": _has_overflowed}
_UNWEIGHTED = built_in(VertexProgram(_walks, "sum", _extended, sums=_SUMS, stop=_is_over))
_WEIGHTED = built_in(VertexProgram(_weighted_walks, "sum", _extended, sums=_SUMS, stop=_is_over))


@collective
def katz(
    graph: GraphLike,
    alpha: float = 0.1,
    beta: Any = 1.0,
    *,
    normalized: bool = True,
    weighted: bool = True,
    tol: float = 1e-8,
    max_iter: int = 10_000,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """Katz centrality: the walks that end at each vertex, where one of k edges counts alpha**k.

    Parameters
    ----------
    graph : Graph, or any matrix that `Graph` takes
    alpha : float
        Below 1 / the largest eigenvalue, or the sum has no end. If not, the error gives that limit.
    beta : number, array or Series
        What a walk counts for starting at each vertex. It may not be negative.
    normalized : bool
        Scale the scores so that their squares sum to 1.
    weighted : bool
        Count each edge by its weight, which must be finite and not negative.
    tol : float
        About how far each score may lie from the exact one, as a share of it.
    max_iter, progress, directed, device
        As for `eigenvector`.

    Returns
    -------
    float64 array
        One score per row.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 1], [1, 2], directed=True)
    >>> gg.katz(graph, 0.5, normalized=False).tolist()
    [1.0, 1.5, 1.75]
    """
    check_flag("normalized", normalized)
    check_flag("weighted", weighted)
    check_progress(progress)
    alpha = checked_number("alpha", alpha)
    tol, max_iter = checked_limits(tol, max_iter)
    placed = as_placed(graph, directed, device)
    beta = _checked_beta(beta, placed.data)
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0))

    def driver(call: Call) -> tuple[Array, bool]:
        matrix = Matrix(call, unequal_weights(call, "Katz centrality") if weighted else None)
        unit = call.weights().largest if weighted else 1.0  # of the matrix's entries
        first = beta if isinstance(beta, np.generic) else call.home.upload(beta).copy()
        stage = _stage(matrix, first, alpha * unit, beta, tol, min(FIRST_STAGE, max_iter))
        if _overflowed(stage) or not stage.converged:
            gap = _checked_gap(matrix, alpha, unit)
            if not _overflowed(stage):
                finer = tol and max(tol * gap, power.FLOAT64_TOL)
                rest = max_iter - stage.sweeps
                stage = _stage(matrix, stage.values[0], alpha * unit, beta, finer, rest)
        if _overflowed(stage):
            raise Diverges(f"with alpha={alpha:g}, Katz centrality overflows; lower alpha")
        (scores,) = stage.values
        return _of_length_one(scores) if normalized else scores, stage.converged

    scores, converged = run_driver(
        placed, driver, driver, kind=("katz", weighted), progress=progress
    )
    if tol and not converged:
        raise not_converged(f"Katz centrality with alpha={alpha:g}", tol, max_iter, scores)
    return scores


def _stage(
    matrix: Matrix, values: Column, alpha: float, beta: Column, tol: float, max_iter: int
) -> SweepResult:
    call, program = matrix.call, _UNWEIGHTED if matrix.weights is None else _WEIGHTED
    parameters = {"alpha": np.float64(alpha), "tol": np.float64(tol)}
    data = ProgramData({"value": values}, {"beta": beta}, matrix.edge_data(np.float64), parameters)
    return sweep(call, program, data, power.AUTO, max_iter, may_renumber=call.may_renumber)


def _overflowed(stage: SweepResult) -> bool:
    _, overflowed = stage.history
    return overflowed.any()


def _of_length_one(scores: Array) -> Array:
    scores /= float(scores.max()) or 1  # so that their squares cannot overflow
    scores /= math.sqrt((scores * scores).sum()) or 1
    return scores


def _checked_gap(matrix: Matrix, alpha: float, unit: float) -> float:
    """1 - alpha * λ, or 1 if λ cannot be told. An `alpha` that diverges is refused."""
    vector, converged = power.dominant_vector(matrix, EIGENVALUE_TOL, EIGENVALUE_ITERATIONS)
    if not (converged or matrix.is_symmetric):
        return 1.0
    largest = power.eigenvalue(matrix, vector) * unit
    if alpha * largest >= 1 - EIGENVALUE_TOL:
        raise Diverges(
            f"alpha={alpha:g} makes Katz centrality diverge: it must be below {1 / largest:.6g}, "
            f"which is 1 / the largest eigenvalue; {0.9 / largest:.2g} would do"
        )
    return 1 - alpha * largest


def _checked_beta(given: Any, graph: GraphData) -> Column:
    if isinstance(given, numbers.Number | str | None):
        return np.float64(checked_number("beta", given))
    return amounts_by_row("beta", given, graph)
