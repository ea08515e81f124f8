"""Personalised PageRank, against NetworkX and a dense power iteration."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs
from tests.calls import assert_alike
from tests.recommending import assert_highest, restart_ranks
from tests.reference import chain, matrix_of, mixed_graph, path, star, with_weights
from tests.strategies import weighted_matrices


@pytest.mark.quick
@pytest.mark.parametrize("directed", [False, True])
def test_agrees_with_networkx(directed, device):
    matrix = with_weights(matrix_of(mixed_graph(directed)), [0.5, 1, 3])
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    seeds = [25, 3, 3, *range(20)]
    by_node = (nx.pagerank(network, 0.85, {seed: 1}, 999, 1e-12) for seed in seeds)
    expected = np.array([list(ranks.values()) for ranks in by_node])
    for top in 1, 4, 100:
        found = gg.personalized_pagerank(matrix, seeds, top=top, device=device)
        assert_highest(found, expected, top, 1e-5)


@given(weighted_matrices(), st.integers(1, 25), st.integers(0, 5), st.booleans())
def test_any_graph(device, matrix, top, iterations, weighted):
    seeds = np.arange(matrix.shape[0])
    options = {"top": top, "weighted": weighted, "tol": 0, "max_iter": iterations}
    found = gg.personalized_pagerank(matrix, seeds, **options, device=device)
    assert_highest(found, restart_ranks(matrix, seeds, iterations, weighted=weighted), top)


@pytest.mark.parametrize("weighted", [False, True])
def test_generated_graphs(generated, weighted, device, renumbering):
    seeds = np.arange(0, generated.shape[0], generated.shape[0] // 70)
    graph = gg.Graph(generated, device=device)
    expected = restart_ranks(generated, seeds, 6, 0.7, weighted)
    for top in 50, 3000:
        options = {"top": top, "alpha": 0.7, "weighted": weighted, "tol": 0, "max_iter": 6}
        assert_highest(gg.personalized_pagerank(graph, seeds, **options), expected, top)


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-12])
def test_the_tolerance_is_met(tol, device):
    matrix = graphs.one_way(graphs.build("kron9"))
    found = gg.personalized_pagerank(matrix, range(40), top=512, tol=tol, device=device)
    errors = abs(found - restart_ranks(matrix, range(40), 250)).sum(axis=1)
    assert errors.max() < tol / (1 - 0.85)


def test_float64_takes_over_from_a_stall(device, tune):
    stages = [(np.float32, 3), (np.float64, 999)]
    tune("algos.ranking.personalized.precisions", lambda *_: stages)
    found = gg.personalized_pagerank(path(9), [0, 4], tol=1e-12, device=device)
    assert_highest(found, restart_ranks(path(9), [0, 4], 250), 9, 1e-11)


def test_a_seed_does_not_depend_on_the_others(device):
    """With so loose a tolerance, one more iteration would show."""
    matrix = graphs.build("social9")
    options = {"top": 512, "tol": 0.05}
    together = gg.personalized_pagerank(matrix, range(75), **options, device=device)
    for placement in {"memory": 4e5, "device": device}, {"device": [device] * 2}:
        found = gg.personalized_pagerank(gg.Graph(matrix, **placement), range(75), **options)
        assert_alike(found, together, 1e-5)
    alone = gg.personalized_pagerank(matrix, 40, **options, device=device)
    assert_alike(alone, together[[40]], 1e-5)


def test_a_hub_is_added_up_accurately_and_its_leaves_tie(device):
    found = gg.personalized_pagerank(star(200_001), 200_000, top=4, device=device)
    assert found.indices.tolist() == [0, 1, 2, 200_000]
    assert_allclose(found.data, np.array([0.85 / 200_000] * 3 + [1]) / 1.85, 1e-4)


def test_not_converging_carries_the_ranks(device):
    with pytest.raises(ValueError, match="did not converge") as raised:
        gg.personalized_pagerank(path(9), [0, 4], top=2, max_iter=3, device=device)
    assert_highest(raised.value.last_iterate, restart_ranks(path(9), [0, 4], 3), 2)


def test_a_walker_who_never_leaves_has_a_rank_of_one(device):
    found = gg.personalized_pagerank(star(4), 3, alpha=0, device=device)
    assert found.toarray().tolist() == [[0, 0, 0, 1]]


def test_no_seeds(device):
    assert gg.personalized_pagerank(path(3), [], device=device).shape == (0, 3)
    assert gg.personalized_pagerank(np.zeros((0, 0)), [], device=device).shape == (0, 0)


def test_a_result_too_large_is_refused(tune):
    tune("algos.listing.host_bytes", lambda: 100_000)
    with pytest.raises(MemoryError, match="lower top, or give fewer seeds"):
        gg.personalized_pagerank(star(300), range(300), top=300, device="cpu")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"seeds": [0, 3]}, ValueError, "seeds holds 3, but the graph has 3 rows"),
        ({"seeds": ["ann"]}, TypeError, "Graph.index"),
        ({"top": 0}, ValueError, "top=0 must be at least 1"),
        ({"top": 2.5}, TypeError, "top=2.5"),
        ({"alpha": 2}, ValueError, "alpha=2 must be from 0 to 1"),
        ({"graph": -chain(3)}, ValueError, "negative weight"),
    ],
)
def test_errors(options, error, words):
    with pytest.raises(error, match=words):
        gg.personalized_pagerank(**{"graph": chain(3), "seeds": 0} | options, device="cpu")
