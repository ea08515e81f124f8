"""The kernels for personalised ranks, partners, walks and layouts, through their real drivers."""

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.drawing import first_forces
from tests.recommending import (
    MEASURES,
    assert_highest,
    assert_pair_scores,
    assert_partners,
    restart_ranks,
)
from tests.reference import assert_same, clique, matrix_of, with_weights

both_weightings = pytest.mark.parametrize("weighted", [False, True])


def hubs_matrix(n=70):
    graph = nx.gnm_random_graph(n, n, seed=2)
    graph.add_edges_from((hub, other) for hub in (3, 9) for other in range(hub, n * 2 // 3))
    return with_weights(matrix_of(graph), [1, 2, 5], dtype=np.float32)


@pytest.fixture(autouse=True)
def nothing_left_to_cupy(caplog):
    caplog.set_level("DEBUG", "gpugraph")
    yield
    assert {one.message for one in caplog.get_records("call") if "CuPy" in one.message} == set()


@both_weightings
@pytest.mark.parametrize("n_seeds", [2, 33])
def test_personalized_pagerank(n_seeds, weighted, tune, renumbering):
    tune("algos.ranking.personalized.LONG_ROW", 34)
    tune("layouts.in_edges.PIECE_LENGTH", 33)
    tune("kernels.primitives.cuda.top.SLACK", 0)
    tune("algos.ranking.personalized.precisions", lambda *_: [(np.float32, 1), (np.float64, 1)])
    matrix, seeds = hubs_matrix(), np.arange(n_seeds) + 3
    options = {"top": 5, "weighted": weighted, "tol": 0, "max_iter": 2, "device": "cuda"}
    found = gg.personalized_pagerank(matrix, seeds, **options)
    assert_highest(found, restart_ranks(matrix, seeds, 2, weighted=weighted), 5)


@both_weightings
def test_seeds_settle_by_themselves(weighted):
    matrix = one_way(hubs_matrix(12))
    options = {"tol": 0.3, "weighted": weighted}
    expected = gg.personalized_pagerank(matrix, range(12), **options, device="cpu").toarray()
    found = gg.personalized_pagerank(matrix, range(12), **options, device="cuda")
    assert_highest(found, expected, 12)


@pytest.mark.parametrize(("measure", "neighbors"), [("adamic_adar", False), ("scan", True)])
@pytest.mark.parametrize("n", [70, 200])
def test_partners(n, measure, neighbors, tune):
    """Tables of 83 slots fit in shared memory. Only the larger graph hashes in global memory."""
    tune("kernels.intersections.cuda.partners.SLOTS_PER_THREAD", 1)
    tune("kernels.primitives.cuda.top.SLACK", 0)
    graph = gg.Graph(hubs_matrix(n), device="cuda")
    assert_partners(graph, 3, measure, [3, 9, 10, *range(n - 9, n), 0, 5], neighbors)


@pytest.mark.parametrize("measure", MEASURES)
def test_pairs_and_edges(measure):
    matrix = hubs_matrix()
    assert_pair_scores(gg.Graph(matrix, device="cuda"), [3, 3, 9, 0], [9, 3, 60, 1], measure)
    found, expected = (gg.similarity(clique(4), measure, device=one) for one in ("cuda", "cpu"))
    assert_same(found.data, expected.data)


@both_weightings
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 100), (9, 0.1)])
def test_walks(p, q, weighted, tune):
    tune("algos.walks.walks.STEPS_PER_LAUNCH", 4)
    matrix, options = one_way(hubs_matrix()), {"p": p, "q": q, "weighted": weighted}
    expected = gg.random_walks(matrix, range(40), 7, **options, device="cpu")
    assert_same(gg.random_walks(matrix, range(40), 7, **options, device="cuda"), expected)


def test_walks_in_a_dense_graph():
    matrix = np.random.default_rng(0).random((12, 12)) < 0.8
    found, expected = (
        gg.random_walks(matrix, range(12), 7, q=0.1, device=device) for device in ("cuda", "cpu")
    )
    assert_same(found, expected)


@both_weightings
def test_forces(weighted, tune):
    tune("algos.drawing.model.PIECE_LENGTH", 20)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    tune("kernels.drawing.cuda.forces.LOCAL_CELLS", 1)
    matrix = hubs_matrix()
    positions = np.random.default_rng(0).normal(0, 20, (70, 2)).astype(np.float32)
    found, expected = (
        first_forces(gg.Graph(matrix, device=device), positions, weighted=weighted)
        for device in ("cuda", "cpu")
    )
    np.testing.assert_allclose(found, expected, 1e-4)
