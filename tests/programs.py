"""Vertex programs with independent answers. Each check takes a matrix and options for `gg.run`."""

import math

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from tests.reference import assert_same, depths, distances, power_iteration


def in_neighbours(matrix):
    return sp.lil_array(sp.csr_array(matrix).T).rows


def pagerank_program():
    def share(value, out_degree):
        return value / max(out_degree, 1)

    def rank(incoming, dangling, alpha, restart):
        return alpha * incoming + (alpha * dangling + 1 - alpha) * restart

    sums = {
        "dangling": lambda value, out_degree: value if out_degree == 0 else 0.0,
        "change": lambda value, old_value: abs(value - old_value),
    }
    return gg.VertexProgram(share, "sum", rank, sums=sums, stop=lambda change, tol: change < tol)


def sums_and_stopping(matrix, **options):
    n, pattern = matrix.shape[0], matrix != 0
    parameters = {"alpha": 0.5, "restart": 1 / n, "tol": 0.01}
    result = gg.run(matrix, pagerank_program(), 1 / n, parameters=parameters, **options)
    iterates = [power_iteration(pattern, count, 0.5) for count in range(12)]
    changes = abs(np.diff(iterates, axis=0)).sum(axis=1)
    assert (result.sweeps, result.converged) == (1 + np.argmax(changes < 0.01), True)
    np.testing.assert_allclose(result.values, iterates[result.sweeps], rtol=1e-12)


def several_fields(matrix, **options):
    """The nearest source and its distance: tuples compare as in Python."""
    sources = [0, 3, 5]
    nearest = gg.VertexProgram(
        lambda distance, origin, weight: (distance + weight, origin),
        "min",
        lambda incoming: incoming,
        initial=lambda distance, origin: (distance, origin),
        fresh=True,
    )
    rows = np.arange(matrix.shape[0], dtype=np.int32)
    first = {"distance": np.where(np.isin(rows, sources), 0, np.inf), "origin": rows}
    result = gg.run(matrix, nearest, first, **options).values
    each = np.array([distances(matrix, source) for source in sources])
    reached = each.min(axis=0) < np.inf
    assert_same(result["distance"], each.min(axis=0))
    assert_same(result["origin"][reached], rows[sources][each.argmin(axis=0)][reached])


def bits(matrix, **options):
    sources, first = [0, 2, 7], np.zeros(matrix.shape[0], np.uint64)
    masks = np.array([1, 2**40, 2**63], np.uint64)
    first[sources] = masks
    reach = gg.VertexProgram(lambda value: value, "or", lambda value, incoming: value | incoming)
    levels = np.array([depths(matrix, source) for source in sources])
    result = gg.run(matrix, reach, first, **options)
    assert_same(result.values, masks @ (levels >= 0))
    assert result.sweeps == levels.max() + 1


def own_reduction(matrix, **options):
    def gcd(a, b):
        while b:
            a, b = b, a % b
        return a

    first = 6 * np.random.default_rng(0).integers(1, 5, matrix.shape[0], np.int32) ** 2
    program = gg.VertexProgram(lambda value: value, gcd, lambda incoming: incoming, identity=0)
    result = gg.run(matrix, program, first, max_iter=1, **options)
    assert result.values.tolist() == [math.gcd(*first[row]) for row in in_neighbours(matrix)]
    assert (result.values.dtype, result.sweeps, result.converged) == (np.int32, 1, False)


def own_reduction_of_floats(matrix, **options):
    first = np.random.default_rng(0).choice(np.float32([-1, 1, 1, 1, 1]), matrix.shape[0])
    program = gg.VertexProgram(
        lambda value: value, lambda a, b: a * b, lambda incoming: incoming, identity=1
    )
    result = gg.run(matrix, program, first, max_iter=1, **options)
    assert result.values.tolist() == [first[row].prod() for row in in_neighbours(matrix)]


def own_reduction_of_tuples(matrix, **options):
    """The range of the in-neighbours' values, times their number."""
    first = np.random.default_rng(0).integers(99, size=matrix.shape[0])
    program = gg.VertexProgram(
        lambda value: (value, value, np.int32(1)),
        lambda a, b: (min(a[0], b[0]), max(a[1], b[1]), a[2] + b[2]),
        lambda incoming: (incoming[1] - incoming[0]) * incoming[2],
        identity=(99, 0, 0),
    )
    result = gg.run(matrix, program, first, max_iter=1, **options)
    expected = [len(row) and np.ptp(first[row]) * len(row) for row in in_neighbours(matrix)]
    assert result.values.tolist() == expected


def data_of_every_kind(matrix, **options):
    """One sweep that reads two edge fields, vertex data, the graph's own columns and a sum."""
    n, random = matrix.shape[0], np.random.default_rng(1)
    toll, lanes = matrix.astype(np.int64), matrix.astype(np.float32)
    toll.data, lanes.data[:] = (
        random.integers(1, 2**40, matrix.nnz),
        random.integers(1, 9, matrix.nnz),
    )
    size, first = random.integers(1, 9, n), random.integers(0, 9, n)

    def message(value, size, vertex, toll, lanes, everything):
        return toll * size + vertex + int(everything), lanes * value

    def update(incoming, in_degree, vertex, step):
        return incoming[0] + int(incoming[1]) + step * in_degree - vertex

    program = gg.VertexProgram(message, "sum", update, sums={"everything": lambda value: value})
    result = gg.run(
        matrix,
        program,
        first,
        vertex_data={"size": size},
        edge_data={"toll": toll.data, "lanes": lanes.tocoo()},
        parameters={"step": 3},
        max_iter=1,
        **options,
    )
    rows, ones = np.arange(n), (toll > 0).astype(np.int64)
    expected = size @ toll + (rows + first.sum() + 3) @ ones + first @ lanes.astype(int) - rows
    assert_same(result.values, expected)


def own_test_for_change(matrix, **options):
    first = np.random.default_rng(2).integers(0, 100, matrix.shape[0]).astype(np.float32)
    program = gg.VertexProgram(
        lambda value: value - 1,
        "max",
        lambda incoming: incoming,
        changed=lambda value, old_value: value > old_value + 10,
    )
    expected, sweeps, rows = first, 0, in_neighbours(matrix)
    while sweeps := sweeps + 1:
        offers = np.array([max(expected[row] - 1, default=-1) for row in rows], np.float32)
        if not (offers > expected + 10).any():
            break
        expected = np.where(offers > expected + 10, offers, expected)
    result = gg.run(matrix, program, first, **options)
    assert_same(result.values, expected)
    assert (result.sweeps, result.converged) == (sweeps, True)


CHECKS = [
    sums_and_stopping,
    several_fields,
    bits,
    own_reduction,
    own_reduction_of_floats,
    own_reduction_of_tuples,
    data_of_every_kind,
    own_test_for_change,
]
