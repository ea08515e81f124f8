"""Closeness and harmonic centrality, against NetworkX and SciPy's distances."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import (
    assert_close,
    assert_nearness,
    closeness_and_harmonic,
    diamonds,
    matrix_of,
    mixed_graph,
    with_weights,
)
from tests.strategies import weighted_matrices


@given(
    matrix=weighted_matrices((0, 0.1, 0.2, 0.3, 1, 7)),
    weighted=st.booleans(),
    cutoff=st.sampled_from([None, None, 0, 0.3, 1, 2.5]),
    direction=st.sampled_from(["in", "out"]),
)
def test_equals_the_definition(way, device, matrix, weighted, cutoff, direction):
    expected = closeness_and_harmonic(matrix if direction == "in" else matrix.T, weighted, cutoff)
    options = {"weighted": weighted, "cutoff": cutoff, "direction": direction}
    assert_nearness(matrix, expected, device=device, **options)


@pytest.mark.quick
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weights", [None, [0.5], [1, 2, 3.5], [0, 1], [0]])
def test_equals_networkx(device, directed, weights):
    matrix = with_weights(matrix_of(mixed_graph(directed)), weights or [1, 9])
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph if directed else nx.Graph)
    options, distance = {"weighted": bool(weights), "device": device}, weights and "weight"
    for improved in (False, True):
        theirs = nx.closeness_centrality(network, distance=distance, wf_improved=improved)
        assert_close(gg.closeness(matrix, wf_improved=improved, **options), [*theirs.values()])
    theirs = nx.harmonic_centrality(network, distance=distance)
    assert_close(gg.harmonic(matrix, **options), [theirs[row] for row in sorted(theirs)])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("name", "radius"), [("kron9", 20), ("road10", 900)])
def test_hubs_and_streets(way, device, name, radius, directed):
    matrix = graphs.one_way(graphs.build(name)) if directed else graphs.build(name)
    graph = gg.Graph(matrix, device=device)
    for weighted, cutoff in [(False, None), (False, 2), (True, None), (True, radius)]:
        expected = closeness_and_harmonic(matrix.T, weighted, cutoff)
        assert_nearness(graph, expected, weighted=weighted, cutoff=cutoff, direction="out")


def test_sources_leave_the_other_rows_out(way, device):
    matrix = with_weights(matrix_of(mixed_graph(directed=True)), [1, 2, 3])
    is_asked = np.isin(np.arange(matrix.shape[0]), [3, 7])
    for function in (gg.closeness, gg.harmonic):
        expected = np.where(is_asked, function(matrix, weighted=True, device="cpu"), np.nan)
        found = function(matrix, weighted=True, sources=[7, 3, 7], device=device)
        np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_many_small_components(device):
    triangles = sp.block_diag([sp.coo_array(1 - np.eye(3))] * 20_000, "csr")
    assert_close(gg.closeness(triangles, wf_improved=False, device=device), np.ones(60_000))


def test_the_number_of_paths_does_not_matter(device):
    scores = gg.harmonic(diamonds(2000, directed=True), direction="out", device=device)
    assert scores[0] == pytest.approx(np.tile([2, 1], 2000) @ (1 / np.arange(1, 4001)))


def test_tiny_weights_need_no_tolerance(device):
    graph = gg.Graph.from_edges([0, 1, 2], [1, 2, 3], [1e6, 1e-20, 1], device=device)
    assert_nearness(graph, closeness_and_harmonic(graph.to_scipy(), True), weighted=True)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"direction": "both"}, ValueError, "direction='both'"),
        ({"cutoff": -0.5}, ValueError, "cutoff=-0.5"),
        ({"wf_improved": 0}, TypeError, "wf_improved=0"),
    ],
)
def test_bad_arguments(options, error, words):
    with pytest.raises(error, match=words):
        gg.closeness([[0, 1], [1, 0]], **options)
