"""Eigenvector centrality, Katz centrality and HITS, against dense linear algebra and SciPy."""

import pickle
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from numpy.testing import assert_allclose
from scipy.sparse import linalg

import gpugraph as gg
from benchmarks import graphs
from tests.reference import from_arcs, grid, matrix_of, path, star
from tests.strategies import weighted_matrices


def lollipop():
    network = nx.complete_graph(12)
    nx.add_path(network, [0, 12, 13])
    return matrix_of(network)


def radius(matrix):
    return np.abs(np.linalg.eigvals(matrix.toarray())).max()


@pytest.mark.quick
def test_bipartite_graphs_do_not_oscillate(device):
    assert_allclose(gg.eigenvector(star(5), device=device), [0.35355] * 4 + [0.70711], atol=1e-5)
    waves = np.sin(np.pi * np.arange(1, 31) / 31)
    expected = np.outer(waves, waves).ravel() / (waves @ waves)
    assert_allclose(gg.eigenvector(grid(30), device=device), expected, atol=1e-6)


@given(matrix=weighted_matrices(weights=(0, 0.5, 1, 7)))
def test_random_graphs(matrix, device):
    graph, dense, n = gg.Graph(matrix, device=device), matrix.toarray(), matrix.shape[0]
    alpha = 0.9 / max(radius(matrix), 1)
    expected = np.linalg.solve(np.eye(n) - alpha * dense.T, np.arange(n))
    assert_allclose(gg.katz(graph, alpha, np.arange(n), normalized=False), expected, 1e-6, 1e-9)

    hubs, authorities = (part / np.linalg.norm(part) for part in vars(gg.hits(graph)).values())
    assert hubs @ dense @ authorities == pytest.approx(np.linalg.norm(dense, 2))
    assert min(*hubs, *authorities) >= 0
    if not graph.directed:
        scores = gg.eigenvector(graph)
        assert_allclose(scores @ dense, radius(matrix) * scores, atol=1e-4)
        assert (scores.min() >= 0, scores @ scores) == (True, pytest.approx(1))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["kron13", "social13", "road12", "web13"])
def test_against_scipy(name, weighted, device):
    graph = gg.Graph(graphs.build(name), device=device)
    matrix = (graph.to_scipy() if weighted else graph.to_scipy() > 0).astype(float)
    start = np.ones(graph.n_vertices)
    expected = abs(linalg.eigs(matrix.T, 1, which="LR", v0=start)[1][:, 0])
    assert np.linalg.norm(gg.eigenvector(graph, weighted=weighted) - expected) < 1e-5
    assert np.linalg.norm(gg.eigenvector(graph, weighted=weighted, tol=1e-11) - expected) < 1e-9
    if graph.directed:
        left, _, right = linalg.svds(matrix, 1, v0=start)
        found = gg.hits(graph, weighted=weighted)
        assert_allclose(found.hubs, left[:, 0] / left.sum(), atol=1e-7)
        assert_allclose(found.authorities, right[0] / right.sum(), atol=1e-7)


def test_stages_stream_and_split(device):
    matrix = graphs.build("ring7")
    graph = gg.Graph(matrix, device=[device] * 2)
    assert_allclose(gg.eigenvector(graph), gg.eigenvector(matrix, device="cpu"), atol=1e-5)
    alpha = 0.85 / radius(matrix)
    assert_allclose(gg.katz(graph, alpha), gg.katz(matrix, alpha, device="cpu"), 1e-6)


def test_without_a_cycle_the_end_of_the_longest_path_takes_all(device):
    chain = from_arcs([0, 1, 2, 0], [1, 2, 3, 4], 5)
    assert_allclose(gg.eigenvector(chain, device=device), [0, 0, 0, 1, 0], atol=1e-5)
    assert_allclose(gg.eigenvector(sp.csr_array((4, 4)), tol=0, max_iter=200, device=device), 0.5)
    deep = from_arcs(np.arange(99), np.arange(1, 100), 100)
    assert gg.katz(deep, 2, normalized=False, device=device)[-1] == pytest.approx(2.0**100 - 1)
    with pytest.raises(ValueError, match=r"alpha=1e\+10, Katz centrality overflows"):
        gg.katz(deep, 1e10, device=device)


@pytest.mark.quick
def test_katz_refuses_an_alpha_that_diverges_and_names_one_that_does_not(device):
    graph = gg.Graph(lollipop(), device=device)
    with pytest.raises(ValueError, match=r"alpha=0.1 .* diverge: it must be below 0.0908") as error:
        gg.katz(graph)
    gg.katz(graph, float(re.search(r"(\S+) would do", str(error.value))[1]))
    assert gg.katz(graph, 0.05, normalized=False)[[0, 13]].round(5).tolist() == [2.28397, 1.05836]
    for alpha in 1, 1.001, 1e200:
        with pytest.raises(ValueError, match="must be below 1,"):
            gg.katz(from_arcs([0, 1, 2], [1, 2, 0], 3), alpha, device=device)


def test_a_small_part_that_diverges_is_not_lost_in_a_large_graph(device):
    matrix = sp.block_diag([path(200_000), lollipop()], "csr")
    with pytest.raises(ValueError, match="diverge"):
        gg.katz(matrix, 0.091, device=device)


def test_katz_counts_equal_weights_too(device):
    expected = gg.katz(lollipop(), 0.05, device=device)
    assert_allclose(gg.katz(lollipop() * 1e-40, 0.05e40, device=device), expected)
    assert_allclose(gg.katz(lollipop() * 5.0, 0.05, weighted=False, device=device), expected)


def test_beta_goes_by_id(device):
    graph = gg.Graph.from_edges(["a"], ["b"], directed=True, device=device)
    beta = pd.Series({"b": 1, "a": 4})
    assert gg.katz(graph, 0.5, beta, normalized=False).tolist() == [4, 3]
    for wrong in -1, [1, np.nan], [1]:
        with pytest.raises(ValueError, match="beta"):
            gg.katz(graph, beta=wrong)


@pytest.mark.quick
@pytest.mark.parametrize("function", [gg.eigenvector, gg.katz, gg.hits])
def test_mistakes(function, device):
    with pytest.raises(ValueError, match=r"did not converge .* max_iter=2 ") as error:
        function(path(9), max_iter=2, device=device)
    last = pickle.loads(pickle.dumps(error.value)).last_iterate
    assert getattr(last, "hubs", last).shape == (9,)
    with pytest.raises(ValueError, match="did not converge"):
        function(path(9), max_iter=0, device=device)
    for weight, cause in (-1, "negative"), (np.inf, "finite"):
        with pytest.raises(ValueError, match=cause):
            function(sp.csr_array([[0, weight], [1, 0]]), device=device)
