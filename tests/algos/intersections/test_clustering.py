"""Clustering coefficients with directions and weights, against NetworkX."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from numpy.testing import assert_allclose

import gpugraph as gg
from tests.strategies import undirected_matrices, weighted_matrices
from tests.structure import network_of


@pytest.mark.quick
def test_a_triangle_with_one_arc_both_ways(device):
    graph = gg.Graph.from_edges([0, 1, 1, 2, 2], [1, 0, 2, 0, 3], directed=True, device=device)
    assert gg.clustering(graph).tolist() == [0.5, 0.5, 1 / 3, 0]


@given(matrix=weighted_matrices((-2, 0.1, 1, 7)) | undirected_matrices((-2, 1e-12, 0.3, 1, 7)))
def test_random_graphs(matrix, device):
    graph = gg.Graph(matrix, device=device)
    network = network_of(matrix, graph.directed, loops=True)
    for weight in None, "weight":
        expected = list(nx.clustering(network, weight=weight).values())
        assert_allclose(gg.clustering(graph, weighted=bool(weight)), expected, 1e-9, 1e-9)


def test_generated_graphs_by_the_formula(generated, device):
    matrix = generated.astype(float)
    strength = (matrix / matrix.max()).power(1 / 3)
    strength += strength.T
    arcs = (matrix > 0).astype(int)
    degree = (arcs + arcs.T).sum(axis=1)
    possible = 2 * (degree * (degree - 1) - 2 * arcs.multiply(arcs.T).sum(axis=1))
    rows = np.arange(0, matrix.shape[0], 37)
    closed = (strength[rows] @ strength).multiply(strength[rows]).sum(axis=1)
    found = gg.clustering(generated, weighted=True, device=device)
    assert_allclose(found[rows], closed / np.maximum(possible[rows], 1), 1e-9)


def test_weights_that_cannot_be_scaled(device):
    for weights in [1, np.inf], [-1, 0]:
        matrix = sp.csr_array((weights, ([0, 1], [1, 0])))
        with pytest.raises(ValueError, match="needs finite weights, and divides by the largest"):
            gg.clustering(matrix, weighted=True, device=device)
