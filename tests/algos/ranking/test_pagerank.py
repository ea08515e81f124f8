"""PageRank against NetworkX, and against a plain power iteration."""

import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs
from tests.reference import matrix_of, mixed_graph, path, power_iteration, star
from tests.strategies import weighted_matrices


@pytest.mark.quick
@given(matrix=weighted_matrices(), weighted=st.booleans(), personal=st.booleans())
def test_random_graphs(matrix, weighted, personal, method, device):
    restart = np.arange(matrix.shape[0]) % 3 == 0 if personal else None
    graph = gg.Graph(matrix, device=device)
    options = {"weighted": weighted, "personalization": restart, "alpha": 0.7, "tol": 1e-12}
    expected = nx.pagerank(
        nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph if graph.directed else nx.Graph),
        alpha=0.7,
        weight="weight" if weighted else None,
        personalization=dict(enumerate(restart)) if personal else None,
        tol=1e-14,
        max_iter=999,
    )
    assert_allclose(
        gg.pagerank(graph, method=method, **options), list(expected.values()), atol=1e-11
    )


@pytest.mark.parametrize("weighted", [False, True])
def test_generated_graphs(generated, weighted, method, device):
    graph, matrix = gg.Graph(generated, device=device), generated if weighted else generated > 0
    ranks = gg.pagerank(graph, weighted=weighted, tol=0, max_iter=7, method=method)
    assert_allclose(ranks, power_iteration(matrix, 7), rtol=2e-6)
    ranks = gg.pagerank(graph, weighted=weighted, method=method)
    assert (ranks.dtype, ranks.sum()) == (np.float64, pytest.approx(1, abs=1e-12))
    assert abs(ranks - power_iteration(matrix, 130)).sum() < 1e-6 / 0.15


def test_renumbering_changes_nothing(generated, gpu, renumbering, caplog):
    caplog.set_level("INFO", "gpugraph")
    restart = np.arange(generated.shape[0]) % 7
    ranks = gg.pagerank(gg.Graph(generated, device=gpu), personalization=restart, tol=0, max_iter=5)
    assert "renumbered" in caplog.text
    assert_allclose(ranks, power_iteration(generated, 5, restart=restart), rtol=2e-6)


@pytest.mark.parametrize("shape", [path, star])
def test_a_million_vertices(shape, device):
    matrix = shape(10**6)
    assert abs(gg.pagerank(matrix, device=device) - power_iteration(matrix, 110)).sum() < 7e-6


def test_a_hub_keeps_its_digits(method, device):
    ranks = gg.pagerank(star(200_000), tol=0, max_iter=3, method=method, device=device)
    assert_allclose(ranks, power_iteration(star(200_000), 3), rtol=1e-6)


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_exactly_max_iter_iterations(count, device):
    matrix = matrix_of(mixed_graph(True))
    ranks = gg.pagerank(matrix, tol=0, max_iter=count, device=device)
    assert_allclose(ranks, power_iteration(matrix, count), rtol=1e-6)


@pytest.mark.parametrize("alpha", [0, 1])
def test_the_ends_of_alpha(alpha, device):
    ranks = gg.pagerank([[1, 1], [1, 0]], alpha=alpha, device=device)
    assert_allclose(ranks, [2 / 3, 1 / 3] if alpha else [0.5, 0.5], atol=1e-5)


def test_float64_takes_over_from_a_stall(device, tune, caplog):
    tune("algos.ranking.pagerank.precisions", lambda *_: [(np.float32, 5), (np.float64, 200)])
    caplog.set_level("INFO", "gpugraph")
    assert_allclose(
        gg.pagerank(star(9), tol=1e-13, device=device), power_iteration(star(9), 300), 1e-11
    )
    assert "5 iterations in float32" in caplog.text


def test_not_converging_is_an_error_that_carries_the_ranks(device):
    with pytest.raises(ValueError, match="max_iter=3") as caught:
        gg.pagerank(star(9), max_iter=3, device=device)
    error = pickle.loads(pickle.dumps(caught.value))
    assert_allclose(error.last_iterate, power_iteration(star(9), 3), rtol=1e-6)


@pytest.mark.parametrize("scale", [1e-300, 7e305])
def test_the_scale_of_weights_does_not_matter(scale, device):
    matrix = graphs.build("kron8").astype(float)
    assert_allclose(
        gg.pagerank(matrix * scale, device=device), gg.pagerank(matrix, device=device), 1e-5
    )


def test_personalization_as_a_dict(device):
    ranks = gg.pagerank(path(5), personalization={4: 3, 1: 1}, tol=1e-10, device=device)
    assert_allclose(ranks, power_iteration(path(5), 300, restart=np.array([0, 1, 0, 0, 3])), 1e-8)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"personalization": [1, 2]}, ValueError, r"shape \(2,\).*3 rows"),
        ({"personalization": [1, -1, 1]}, ValueError, r"personalization\[1\] is -1"),
        ({"personalization": [1, 1, np.nan]}, ValueError, r"personalization\[2\] is nan"),
        ({"personalization": {2: np.inf}}, ValueError, r"personalization\[2\] is inf"),
        ({"personalization": [0, 0, 0]}, ValueError, "zero everywhere"),
        ({"personalization": {}}, ValueError, "zero everywhere"),
        ({"personalization": {3: 1}}, ValueError, "personalization holds 3"),
        ({"personalization": {"ann": 1}}, TypeError, "Graph.index"),
        ({"personalization": ["a", "b", "c"]}, TypeError, "personalization has dtype"),
        ({"alpha": 1.5}, ValueError, "alpha=1.5"),
        ({"alpha": np.nan}, ValueError, "alpha=nan"),
        ({"alpha": "0.5"}, TypeError, "alpha='0.5'"),
        ({"tol": -1}, ValueError, "tol=-1"),
        ({"max_iter": -1}, ValueError, "max_iter=-1"),
        ({"max_iter": 2.5}, TypeError, "max_iter=2.5"),
        ({"weighted": "weight"}, TypeError, "weighted='weight'"),
    ],
)
def test_bad_arguments(options, error, words, device):
    with pytest.raises(error, match=words):
        gg.pagerank(path(3), device=device, **options)


@pytest.mark.parametrize(
    ("weights", "words"),
    [([1, 1, -2], "weight -2"), ([1, 1, np.inf], "weight inf"), ([1, 5, 1], "duplicates=")],
)
@pytest.mark.filterwarnings("ignore:1 repeated row")
def test_bad_weights_matter_only_if_weighted(weights, words, device):
    graph = gg.Graph.from_edges([0, 0, 1], [1, 1, 2], weights, device=device)
    with pytest.raises(ValueError, match=words):
        gg.pagerank(graph)
    assert_allclose(gg.pagerank(graph, weighted=False), power_iteration(path(3), 99), atol=1e-5)
