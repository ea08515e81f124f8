"""Similarities of any pairs, and each vertex's best partners, against NetworkX and sets."""

import tracemalloc

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs
from tests.calls import assert_alike, looped
from tests.recommending import MEASURES, assert_pair_scores, assert_partners
from tests.reference import COUNTING_METHODS, chain, matrix_of, path, star
from tests.strategies import clustered_matrices

NETWORKX = {
    "jaccard": nx.jaccard_coefficient,
    "adamic_adar": nx.adamic_adar_index,
    "resource_allocation": nx.resource_allocation_index,
    "common": lambda network, pairs: nx.common_neighbor_centrality(network, pairs, alpha=1),
}
every_measure = pytest.mark.parametrize("measure", MEASURES)


@pytest.mark.quick
@pytest.mark.parametrize("measure", NETWORKX)
def test_agrees_with_networkx(measure, device):
    network = nx.karate_club_graph()
    graph = gg.Graph(matrix_of(network), device=device)
    u, v = np.nonzero(~np.eye(34, dtype=bool))
    pairs = list(zip(u.tolist(), v.tolist(), strict=True))
    expected = np.zeros((34, 34))
    expected[u, v] = [score for *_, score in NETWORKX[measure](network, pairs)]
    assert_allclose(gg.pair_similarity(graph, u, v, measure), expected[u, v], 1e-12)
    every_partner = gg.most_similar(graph, top=99, measure=measure, neighbors=True)
    assert_allclose(every_partner.toarray(), expected, 1e-12)
    assert_partners(graph, 3, measure)


@given(clustered_matrices(), st.sampled_from(MEASURES), st.integers(1, 9), st.booleans())
def test_any_graph(device, matrix, measure, top, neighbors):
    graph = gg.Graph(matrix, device=device)
    assert_pair_scores(graph, *np.indices(matrix.shape).reshape(2, -1), measure)
    assert_partners(graph, top, measure, neighbors=neighbors)


@every_measure
@pytest.mark.parametrize("name", ["kron11", "social12", "road10"])
def test_generated_graphs(name, measure, device, tune):
    tune("runtime.tuning.BATCH_SECONDS", 1e-5)
    matrix = looped(name)
    graph = gg.Graph(matrix, device=device)
    by_degree = np.argsort(-np.diff(matrix.indptr))
    sources = [*by_degree[:3], *by_degree[:: len(by_degree) // 12], by_degree[0]]
    assert_pair_scores(graph, *np.reshape(np.meshgrid(sources, by_degree[:200]), (2, -1)), measure)
    assert_partners(graph, 10, measure, sources)
    assert_partners(graph, 700, measure, sources, neighbors=True)


@pytest.mark.parametrize("measure", ["jaccard", "adamic_adar"])
@pytest.mark.parametrize("name", ["kron15", "social16"])
def test_a_gpu_finds_the_same_partners(name, measure, gpu):
    """These have tables of every class: shared and global, hashed and dense."""
    matrix = graphs.build(name)
    found, expected = (gg.most_similar(matrix, measure=measure, device=on) for on in (gpu, "cpu"))
    assert_alike(found, expected)


@pytest.mark.parametrize("method", COUNTING_METHODS)
@every_measure
def test_an_edge_scores_as_its_pair_does(measure, method, device):
    graph = gg.Graph(looped("kron8"), device=device)
    found = gg.similarity(graph, measure, method=method).tocoo()
    expected = gg.pair_similarity(graph, *found.coords, measure) * (found.row != found.col)
    assert_allclose(found.data, expected, 1e-12, strict=True)


@every_measure
def test_edges_on_several_ranks(measure, device):
    split = gg.Graph(looped("kron8"), device=[device] * 2)
    expected = gg.similarity(looped("kron8"), measure, device="cpu")
    assert_alike(gg.similarity(split, measure), expected, 1e-12)


def test_equal_sums_of_different_terms_tie(device):
    """From 0, both 1 and 2 get 1/2: by a vertex of degree 2, and by two of degrees 3 and 6."""
    for by_one, by_two in (1, 2), (2, 1):
        network = nx.Graph([(0, 3), (3, by_one), (0, 4), (4, by_two), (0, 5), (5, by_two), (4, 6)])
        network.add_edges_from((5, leaf) for leaf in range(7, 11))
        options = {"top": 1, "measure": "resource_allocation", "sources": 0, "device": device}
        assert gg.most_similar(matrix_of(network), **options).indices.tolist() == [1]


def test_memory_follows_the_result(device):
    """The leaves make 36 million two-hop pairs."""
    graph = gg.Graph(star(6001), device=device, memory=8e6)
    gg.most_similar(graph, sources=0)
    tracemalloc.start()
    found = gg.most_similar(graph, top=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6
    assert found.indices.tolist() == [1, 2, 0, 2] + [0, 1] * 5998


def test_a_large_top_takes_no_more_memory_than_it_finds(device):
    found = gg.most_similar(path(300_000), top=10**12, device=device)
    assert found.nnz == 2 * (300_000 - 2)


def test_nothing_to_find(device):
    assert gg.most_similar(sp.csr_array((3, 3)), device=device).nnz == 0
    assert gg.most_similar(np.zeros((0, 0)), device=device).shape == (0, 0)
    assert gg.most_similar(path(3), sources=[], device=device).shape == (0, 3)
    assert gg.pair_similarity(path(3), [], [], device=device).shape == (0,)
    assert gg.pair_similarity(np.zeros((0, 0)), [], [], device=device).shape == (0,)


def test_a_result_too_large_is_refused():
    with pytest.raises(MemoryError, match="lower top, or give fewer sources"):
        gg.most_similar(star(400_000), top=400_000, device="cpu")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: gg.most_similar(path(3), top=0), "top=0 must be at least 1"),
        (lambda: gg.most_similar(path(3), sources=[3]), "sources holds 3"),
        (lambda: gg.most_similar(path(3), measure="dice"), "measure='dice'"),
        (lambda: gg.most_similar(chain(3)), "needs an undirected graph"),
        (lambda: gg.pair_similarity(path(3), [0], [-1]), "v holds -1"),
        (lambda: gg.pair_similarity(path(3), [0, 1], [2]), "u has 2 rows, but v has 1"),
    ],
)
def test_errors(call, words):
    with pytest.raises(ValueError, match=words):
        call()
