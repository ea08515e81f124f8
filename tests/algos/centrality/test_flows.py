"""Flows, weighted pairs and zero lengths, against the definition."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import (
    assert_close,
    assert_shares,
    diamonds,
    grid,
    vertex_and_edge_shares,
    with_weights,
)
from tests.searches import retune, scipy_distances
from tests.strategies import weighted_matrices

ZEROS_AND_TIES = (0, 0, 0.1, 0.2, 0.3, 1)
some_routes = pytest.mark.parametrize("route", ["auto", "auto/laid out"], indirect=True)


def random_amounts(shape, seed=0):
    return np.random.default_rng(seed).choice([0, 0, 1, 2.5, 40], shape)


def street(device):
    return gg.Graph.from_edges(list("abd"), list("bce"), [10, 15, 1], device=device)


def assert_flows(graph, trips, weighted=True):
    matrix = graph.to_scipy()
    origins = np.flatnonzero(trips.any(axis=1))
    _, shares = vertex_and_edge_shares(
        matrix, origins, graph.directed, weighted=weighted, trips=trips
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        found = gg.flows(graph, sp.csr_array(trips), weighted=weighted)
    assert_close(found.data, shares * (1 if graph.directed else 2))

    apart = scipy_distances(matrix, weighted, sources=origins).reshape(trips[origins].shape)
    has_path = apart < np.inf
    travelled = found.data @ (matrix.data if weighted else np.ones(matrix.nnz))
    assert_close(
        travelled / (1 if graph.directed else 2), trips[origins][has_path] @ apart[has_path]
    )
    lost = trips[origins][~has_path].sum()
    reported = [str(one.message).split()[0] for one in caught if "no path" in str(one.message)]
    assert reported == ([f"{lost:,.12g}"] if lost else [])


@pytest.mark.quick
def test_known_answers(device):
    graph = gg.Graph.from_edges([0, 1, 2], [1, 2, 3], [1, 0, 1], device=device)
    assert_close(gg.bc(graph, weighted=True), [0, 2, 2, 0])
    assert_flows(graph, random_amounts((4, 4)))


@given(
    matrix=weighted_matrices(ZEROS_AND_TIES),
    cutoff=st.sampled_from([None, None, 0, 0.3, 1]),
    endpoints=st.booleans(),
)
def test_zero_lengths_are_infinitesimal(route, device, matrix, cutoff, endpoints):
    graph, options = gg.Graph(matrix, device=device), {"weighted": True, "cutoff": cutoff}
    expected = vertex_and_edge_shares(
        matrix, range(matrix.shape[0]), graph.directed, endpoints, **options
    )
    assert_shares(graph, expected, endpoints, method=route, **options)


@pytest.mark.parametrize("directed", [False, True])
def test_zero_lengths_with_counts_beyond_float64(route, device, directed):
    matrix = diamonds(2000, directed)
    tails, heads = matrix.tocoo().coords
    matrix.data = np.where(abs(tails - heads) == 1, 0.0, 0.2)
    expected = vertex_and_edge_shares(matrix, [0], directed, weighted=True)
    assert_shares(matrix, expected, sources=0, weighted=True, method=route, device=device)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["kron14", "road16"])
def test_many_zero_lengths_agree_across_devices(gpu, name, directed):
    matrix = with_weights(graphs.build(name), ZEROS_AND_TIES)
    matrix = graphs.one_way(matrix) if directed else matrix
    for cutoff in (None, 0.3):
        options = {"weighted": True, "cutoff": cutoff, "sources": graphs.sources(matrix, 300)}
        on_cpu = {"device": "cpu", **options}
        expected = gg.bc(matrix, **on_cpu), gg.edge_bc(matrix, **on_cpu).data
        assert_shares(gg.Graph(matrix, device=gpu), expected, **options)


@given(
    matrix=weighted_matrices((0.1, 0.2, 0.3)),
    weighted=st.booleans(),
    endpoints=st.booleans(),
    sides=st.sampled_from([(0,), (1,), (0, 1)]),
)
def test_pairs_count_by_their_weights(route, device, matrix, weighted, endpoints, sides):
    graph, n = gg.Graph(matrix, device=device), matrix.shape[0]
    weights = [random_amounts(n, side) if side in sides else np.ones(n) for side in (0, 1)]
    given = {("source_weights", "target_weights")[side]: weights[side] for side in sides}
    expected = vertex_and_edge_shares(
        matrix, range(n), graph.directed, endpoints, weighted, trips=np.outer(*weights)
    )
    assert_shares(graph, expected, endpoints, weighted=weighted, method=route, **given)


@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc])
@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_equal_weights_only_scale_the_scores(device, function, scale):
    options = {"k": 9, "normalized": True, "device": device}
    weights = {"source_weights": np.full(36, 1 / scale), "target_weights": np.full(36, scale)}
    assert abs(function(grid(6), **weights, **options) - function(grid(6), **options)).max() < 1e-12


@some_routes
@given(matrix=weighted_matrices(ZEROS_AND_TIES), weighted=st.booleans(), seed=st.integers(0, 9))
def test_flows_equal_the_definition(route, device, matrix, weighted, seed):
    assert_flows(gg.Graph(matrix, device=device), random_amounts(matrix.shape, seed), weighted)


@some_routes
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["kron9", "road10"])
def test_flows_on_each_family(route, device, name, directed):
    matrix = graphs.one_way(graphs.build(name)) if directed else graphs.build(name)
    trips = random_amounts(matrix.shape)
    trips[np.arange(len(trips)) % 29 > 0] = 0
    for weighted in (False, True):
        assert_flows(gg.Graph(matrix, device=device), trips, weighted)


def test_flows_with_counts_beyond_float64(device):
    trips = sp.coo_array(([1e100], ([0], [6000])), shape=(6001, 6001))
    found = gg.flows(diamonds(2000, directed=True), trips, device=device)
    assert_close(found.data, np.full(8000, 0.5e100))


def test_every_form_of_demand(device):
    dense = np.zeros((5, 5), int)
    dense[0, 2], dense[2, 1], dense[3, 3] = 20, 1, 7
    repeats = sp.csr_array(([15, 5, 1], [2, 2, 1], [0, 2, 2, 3, 3, 3]), shape=(5, 5))
    frame = pd.DataFrame([[0, 1], [20, 0]], index=list("ca"), columns=list("cb"))
    forms = dense, dense.tolist(), pd.DataFrame(dense), sp.csc_matrix(dense), repeats, frame
    for demand in (*forms, repeats.tocoo(), sp.dok_array(dense)):
        assert gg.flows(street(device), demand).data.tolist() == [20, 20, 21, 21, 0, 0]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("demand", "error", "words"),
    [
        (np.ones((2, 2)), ValueError, r"shape \(2, 2\), but the graph has 5 rows"),
        (-np.eye(5, k=1), ValueError, "-1.0 trips from 'a' to 'b'"),
        (sp.csr_array(np.diag([0, 0, np.nan, 0], 1)), ValueError, "nan trips from 'c' to 'd'"),
        (sp.csr_array(np.diag([1, np.inf, 0, 0], 1)), ValueError, "inf trips from 'b' to 'c'"),
        (sp.csr_array(np.diag([1, 2, -3, 0], 1)), ValueError, "-3 trips from 'c' to 'd'"),
        (sp.csr_array(([1], [-1], [0, 1, 1, 1, 1, 1]), shape=(5, 5)), ValueError, "out of range"),
        (sp.coo_array(([5, -1], ([0, 0], [1, 1])), shape=(5, 5)), ValueError, "-1.0 trips"),
        (pd.DataFrame([[1]], ["a"], ["z"]), ValueError, "'z' in its columns"),
        (pd.DataFrame({"from": ["a"], "trips": [1]}), TypeError, "pivot_table"),
    ],
)
def test_bad_demand(device, demand, error, words):
    with pytest.raises(error, match=words):
        gg.flows(street(device), demand)


@pytest.mark.quick
@pytest.mark.parametrize("name", ["source_weights", "target_weights"])
def test_bad_pair_weights(name):
    with pytest.raises(ValueError, match=rf"{name}\[1\] is -1"):
        gg.bc(street("cpu"), **{name: [1, -1, 1, 1, 1]})
    with pytest.raises(ValueError, match=f"{name} has shape"):
        gg.edge_bc(street("cpu"), **{name: [1, 1]})


def test_a_large_graph_without_edges(device, tune):
    retune(tune, trivial_work=0, samples_depth=True)
    nothing = sp.csr_array((5, 5))
    assert gg.flows(nothing, nothing, device=device).nnz == 0
    assert gg.edge_bc(nothing, device=device).nnz == 0
    assert not gg.bc(nothing, device=device).any()
