"""The dominant eigenvector of a matrix without negative entries, as a vertex program.

An iteration is x ← A.T x / |x| + KEPT x. The length of x settles at λ / (1 - KEPT), so the second
term shifts the matrix by a fixed share of λ, and a bipartite graph does not oscillate.

A few iterations in float32 do for most graphs. The others go on in float64, in stages. If the
matrix is symmetric, each stage's rate of convergence tells the next how much momentum to use, which
takes the square root of the number of iterations (Hageman and Young, 1981).
"""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.programs.data import Column, GraphColumn, ProgramData, SweepResult
from gpugraph.algos.programs.engines import Engine
from gpugraph.algos.programs.sweeps import sweep
from gpugraph.algos.programs.vertex_program import VertexProgram, built_in
from gpugraph.kernels.csr import csr_kernels
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import size_along
from gpugraph.layouts.on_host.csr import Block
from gpugraph.layouts.on_host.graph import HostGraph
from gpugraph.layouts.weights import Weights, cast
from gpugraph.runtime.arrays import Array

KEPT = 0.25  # more damps the eigenvalue -λ sooner, but brings the others closer to λ
MIN_LENGTH = 1e-12  # that the shift goes by, so that x cannot fade away in a graph without cycles
FIRST_STAGE = 40  # iterations
FLOAT32_TOL = 5e-7  # the least that float32's rounding lets the change fall below
FLOAT64_TOL = 1e-14
MAX_GAP_FALL = 4  # in one stage, whose rate misleads while the dominant vector is still emerging

AUTO = Engine("auto", None, None, None)

_log = logging.getLogger("gpugraph")


def _score(value: float) -> float:
    return value


def _weighted_score(value: float, weight: float) -> float:
    return value * weight


def _iterate(
    value: float, previous: float, incoming: float, square: float, momentum: float
) -> tuple[float, float]:
    length = math.sqrt(square)
    step = (incoming + KEPT * max(length, MIN_LENGTH) * value) * (1 / length)
    return step + momentum * (step - previous), value


def _square(value: float) -> float:
    return np.float64(value) * value


def _moved(value: float, old_value: float) -> float:
    return (np.float64(value) - old_value) * (np.float64(value) - old_value)


def _moved_along(value: float, old_value: float) -> float:
    return (np.float64(value) - old_value) * value


def _turned(square: Array, moved: Array, moved_along: Array) -> Array:
    """The square of the angle by which an iteration has turned x."""
    return (moved - moved_along * moved_along / square) / square


def _is_steady(square: float, moved: float, moved_along: float, tol: float) -> bool:
    return abs(_turned(square, moved, moved_along)) < tol * tol


_SUMS: dict[str, Callable[..., float]] = {
    "square": _square,
    "moved": _moved,
    "moved_along": _moved_along,
}
_UNWEIGHTED = built_in(VertexProgram(_score, "sum", _iterate, sums=_SUMS, stop=_is_steady))
_WEIGHTED = built_in(VertexProgram(_weighted_score, "sum", _iterate, sums=_SUMS, stop=_is_steady))


class Matrix(NamedTuple):
    """The call's edges in a direction. Weights count as shares of the largest, or else as 1."""

    call: Call
    weights: Weights | None
    direction: str = "out"

    @property
    def is_symmetric(self) -> bool:
        return self.direction != "out" or not self.call.graph.directed

    def edge_data(self, dtype: type) -> dict[str, Column]:
        if self.weights is None:
            return {}
        builders = _scaled, _scaled_on_host
        return {
            "weight": GraphColumn(np.dtype(dtype), *builders, (self.weights,), is_symmetric=True)
        }


def dominant_vector(matrix: Matrix, tol: float, max_iter: int) -> tuple[Array, bool]:
    """The eigenvector as float64 of length 1, on `call.home`, and whether it has converged."""
    home = matrix.call.home
    dtype: type = np.float64 if 0 < tol < FLOAT32_TOL else np.float32
    first = dtype(size_along(matrix.call.graph.n_vertices, matrix.direction) ** -0.5)
    length = min(FIRST_STAGE, max_iter) if tol else max_iter
    stage = _stage(matrix, [first, first], 0, tol, length)
    done, converged = stage.sweeps, stage.converged

    gap, momentum = 1 / MAX_GAP_FALL**2, 0.0
    while done < max_iter and not converged:
        gap = min(max(_gap_shown(stage, momentum), gap / MAX_GAP_FALL), gap)
        fall = gap  # the share by which an iteration is expected to lower the error
        if matrix.is_symmetric:
            rate = (1 - math.sqrt(1 - (1 - gap) ** 2)) / (1 - gap)
            momentum, fall = rate**2, 1 - rate
        length = min(max(math.ceil(3 / math.sqrt(gap)), FIRST_STAGE // 2), max_iter - done)
        values = [cast(home, column, np.float64) for column in stage.values]
        stage = _stage(matrix, values, momentum, 0, length)
        done += stage.sweeps
        # With momentum, x may swing, and so stand still for a moment while it is far from the end.
        converged = stage.converged or max(_late_turns(stage)) < max(tol * fall, FLOAT64_TOL)
    _log.info("eigenvector: %d iterations, the last with a momentum of %.3g", done, momentum)
    vector = np.maximum(stage.values[0], np.float64(0))  # momentum can overshoot a zero
    squares, _, _ = stage.history
    vector /= math.sqrt(squares[-1]) if len(squares) else 1
    return vector, converged


def eigenvalue(matrix: Matrix, vector: Array) -> float:
    """The eigenvalue that `vector` shows. If the matrix is symmetric, it is never too high."""
    squares, _, _ = _stage(matrix, [vector.copy(), np.float64(0)], 0, 0, 1).history
    return max(math.sqrt(squares[0]) - KEPT, 0)


def _stage(
    matrix: Matrix, values: list[Column], momentum: float, tol: float, max_iter: int
) -> SweepResult:
    program = _UNWEIGHTED if matrix.weights is None else _WEIGHTED
    data = ProgramData(
        dict(zip(("value", "previous"), values, strict=True)),
        edge_data=matrix.edge_data(values[0].dtype.type),
        parameters={"momentum": np.float64(momentum), "tol": np.float64(tol)},
    )
    call, program = matrix.call, program._replace(direction=matrix.direction)
    return sweep(call, program, data, AUTO, max_iter, may_renumber=call.may_renumber)


def _late_turns(stage: SweepResult) -> tuple[float, float]:
    """The largest angle in the last quarter but one of a stage, and that in the last."""
    turns = np.sqrt(np.abs(_turned(*stage.history))) + FLOAT64_TOL / 100
    quarter = max(stage.sweeps // 4, 1)
    return turns[-2 * quarter :][:quarter].max(), turns[-quarter:].max()


def _gap_shown(stage: SweepResult, momentum: float) -> float:
    """1 less the ratio of the two largest eigenvalues, as the end of a stage suggests."""
    earlier, later = _late_turns(stage)
    rate = (later / earlier) ** (1 / max(stage.sweeps // 4, 1))
    rate = max(rate, math.sqrt(momentum))  # which any smaller eigenvalue would show too
    return 1 - (rate**2 + momentum) / ((1 + momentum) * rate)


def _scaled(graph: DeviceGraph, weights: Weights) -> Array:
    scaled = csr_kernels(graph.device).cast(graph.device, weights.values, np.float64)
    scaled /= weights.largest or 1
    return scaled


def _scaled_on_host(host: HostGraph, block: Block, weights: Weights) -> np.ndarray:
    return weights.values[block.entries].astype(np.float64) / (weights.largest or 1)
