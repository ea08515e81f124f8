"""Connected components against SciPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from scipy.linalg import block_diag

import gpugraph as gg
from benchmarks import graphs
from tests.reference import assert_same, components, path, star
from tests.strategies import weighted_matrices


@pytest.mark.quick
@given(matrix=weighted_matrices())
def test_random_graphs(matrix, method, device):
    for graph in (matrix, gg.Graph(matrix, device=device)):
        labels = gg.connected_components(graph, method=method, device=device)
        assert_same(labels, components(matrix))


def test_generated_graphs(generated, method, device):
    graph = gg.Graph(generated, device=device)
    assert_same(gg.connected_components(graph, method=method), components(generated))


def test_two_separate_triangles(method, device):
    graph = gg.Graph.from_edges([0, 2, 4, 1, 3, 5], [2, 4, 0, 3, 5, 1], device=device)
    assert gg.connected_components(graph, method=method).tolist() == [0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("shape", [path, star])
def test_a_million_vertices(shape, device):
    for matrix in (shape(10**6), graphs.shuffled(shape(10**6))):
        assert not gg.connected_components(gg.Graph(matrix, device=device)).any()


@pytest.mark.parametrize("gap", [1, 2, 31, 32, 33])
def test_paths_whose_vertices_interleave(gap, device):
    arcs = sp.eye_array(1001, k=gap, format="csr")
    for matrix in arcs, arcs.T, arcs + arcs.T:
        labels = gg.connected_components(gg.Graph(matrix, device=device))
        assert_same(labels, np.arange(1001, dtype=np.int32) % gap)


@pytest.mark.parametrize("directed", [False, True])
def test_several_large_components(directed, device, tune):
    tune("kernels.components.cpu.afforest.EDGES_PER_CALL", 5000)
    parts = [graphs.build("kron12"), star(50_000), graphs.build("social12"), graphs.build("geo12")]
    matrix = graphs.shuffled(sp.block_diag(parts, "csr"))
    graph = gg.Graph(sp.triu(matrix) if directed else matrix, device=device)
    assert_same(gg.connected_components(graph), components(matrix))


def test_a_bridge_that_is_late_in_both_rows(device):
    matrix = block_diag(np.ones((40, 40)), np.ones((6, 6)), np.ones((5, 5)))
    matrix[39, 45] = 1
    for graph in (gg.Graph(matrix, device=device), gg.Graph(matrix, directed=False, device=device)):
        assert gg.connected_components(graph).tolist() == [0] * 46 + [1] * 5


@pytest.mark.parametrize("threads", [2, 16])
def test_many_threads(generated, threads, tune):
    tune("runtime.cores.threads_for", lambda _: threads)
    for matrix in generated, graphs.shuffled(generated), sp.tril(generated, format="csr"):
        for graph in matrix, gg.Graph(matrix, device="cpu"):
            assert_same(gg.connected_components(graph, device="cpu"), components(matrix))
