"""Every algorithm has a row in the catalog, and what the row says is true."""

import re

import numpy as np
import pytest
import scipy.sparse as sp

import gpugraph as gg
from benchmarks.graphs import one_way
from gpugraph.algos.catalog import ALGORITHMS, Kind
from tests import reference
from tests.calls import BRIEF, CALLS, ROWS, WITH_ONE_PROGRAM, looped, spread

NOT_ALGORITHMS = {"Graph", "VertexProgram", "read"}
MATRIX = looped("kron6")
every_call = pytest.mark.parametrize("name", WITH_ONE_PROGRAM)


def call(name, graph, **options):
    return CALLS[name](graph, **BRIEF.get(name, {}), **options)


@pytest.mark.quick
def test_every_public_algorithm_has_one_row():
    listed = sorted(row.function.__name__ for row in ALGORITHMS)
    assert listed == sorted(set(gg.__all__) - NOT_ALGORITHMS | {"degree"})  # a method of Graph
    assert all(ROWS["degree"] is row or row.function in vars(gg).values() for row in ALGORITHMS)


@pytest.mark.quick
def test_every_row_has_a_call():
    assert all(row in ROWS.values() for row in ALGORITHMS)


@every_call
def test_a_directed_graph_is_refused_only_where_the_row_says(name):
    graph = gg.Graph(one_way(MATRIX), device="cpu")
    if ROWS[name].needs_undirected:
        with pytest.raises(ValueError, match="needs an undirected graph"):
            call(name, graph)
    else:
        call(name, graph)


@every_call
def test_the_choices_are_those_that_the_function_takes(name):
    row, graph = ROWS[name], gg.Graph(MATRIX, device="cpu")
    choices = {**row.choices, **({"method": row.methods} if row.methods else {})}
    assert set(choices) == {key for key, one in row.parameters.items() if type(one.default) is str}
    assert row.methods[:1] in ((), ("auto",))
    for argument, words in choices.items():
        for word in words:
            call(name, graph, **{argument: word})
        listing = re.escape(", ".join(map(repr, words)))
        with pytest.raises(ValueError, match=f"must be one of {listing}$"):
            call(name, graph, **{argument: "another"})


def test_the_tests_own_lists_of_methods_agree():
    own_lists = (
        reference.METHODS,
        reference.SWEEP_METHODS,
        reference.COUNTING_METHODS,
        reference.COMMUNITY_METHODS,
    )
    assert {row.methods for row in ALGORITHMS if row.methods} == set(map(tuple, own_lists))


@every_call
def test_edges_beyond_the_budget_are_refused_only_where_the_row_says(name):
    matrix = reference.clique(200).astype(float)
    graph = gg.Graph(matrix, device="cpu", memory=matrix.nnz * np.dtype(np.int32).itemsize // 2)
    if ROWS[name].streams_if_plain:
        with pytest.raises(MemoryError):
            call(name, graph, weighted=True)
    if ROWS[name].streams:
        call(name, graph)
    else:
        with pytest.raises(MemoryError):
            call(name, graph)


@pytest.mark.quick
@pytest.mark.parametrize("name", [name for name, row in ROWS.items() if row.command])
def test_the_result_is_of_the_kind_that_the_row_says(name):
    result = call(name, gg.Graph(MATRIX, device="cpu"))
    match ROWS[name].command.result:
        case Kind.SCALAR:
            assert isinstance(result, float)
        case Kind.HITS:
            assert result.hubs.shape == result.authorities.shape == MATRIX.shape[:1]
        case Kind.PER_EDGE | Kind.FOREST | Kind.NEAR_PAIRS | Kind.BEST_PAIRS:
            assert isinstance(result, sp.csr_array)
        case Kind.PER_PAIR | Kind.WALKS:
            assert len(result) == len(spread(MATRIX))
        case Kind.PER_VALUE | Kind.POSITIONS:
            assert result.shape == (MATRIX.shape[0], 2)
        case Kind.DISTANCE_MATRIX:
            assert result.shape == (len(spread(MATRIX)), MATRIX.shape[0])
        case Kind.ROUTES:
            assert len(result) == len(result.lengths) == len(spread(MATRIX))
        case Kind.COMMUNITIES | Kind.SCAN_CLUSTERS:
            assert result.labels.shape == MATRIX.shape[:1]
        case Kind.SCAN_SWEEP:
            assert result[-1].modularity.shape == result[-1].eps.shape
        case _:
            assert result.shape == MATRIX.shape[:1]


def test_help_is_given_only_for_arguments_that_exist():
    for row in ALGORITHMS:
        if row.command:
            assert set(row.command.help) <= set(row.parameters), row.command.name
