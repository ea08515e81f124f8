"""Eccentricity, diameter and average distance, against SciPy's distances and igraph."""

import logging
import re

import igraph
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import TINY, matrix_of, mixed_graph, with_weights
from tests.searches import assert_extents, scipy_distances, send_searches
from tests.strategies import weighted_matrices


@pytest.mark.quick
@pytest.mark.parametrize("directed", [False, True])
def test_equals_igraph(device, directed):
    matrix = matrix_of(mixed_graph(directed))
    theirs = igraph.Graph(matrix.shape[0], np.transpose(matrix.nonzero()).tolist(), directed=True)
    for direction, mode in [("out", "out"), ("in", "in"), ("both", "all")]:
        found = gg.eccentricity(matrix, direction=direction, device=device)
        assert found.tolist() == theirs.eccentricity(mode=mode)
    assert gg.diameter(matrix, device=device) == theirs.diameter()
    assert gg.average_distance(matrix, device=device) == pytest.approx(theirs.average_path_length())


@pytest.mark.parametrize("patience", [1, 1000])
@given(matrix=weighted_matrices((0, 0.1, 0.2, 0.3, 1, 7, 1e18, np.inf)), weighted=st.booleans())
def test_bounds_are_exact(device, tune, patience, matrix, weighted):
    send_searches(tune, "in step")
    tune("algos.distances.bounds.PATIENCE", patience)
    apart = scipy_distances(matrix, weighted)
    assert_extents(gg.Graph(matrix, device=device), apart, weighted=weighted)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["kron10", "social10", "road10", "geo10", "ring9"])
def test_each_family_equals_scipy(device, tune, name, directed):
    send_searches(tune, "in step" if name.startswith(("kron", "social")) else "contracted")
    matrix = with_weights(graphs.build(name), [0, 0.1, 0.25, 3], dtype=np.float32)
    matrix = graphs.one_way(matrix) if directed else matrix
    for weighted in (False, True):
        apart = scipy_distances(matrix, weighted)
        assert_extents(gg.Graph(matrix, device=device), apart, weighted=weighted)


@pytest.mark.parametrize("name", ["kron14", "road16", "web14", "oneway16"])
def test_bounds_spare_most_searches(device, name, caplog):
    matrix = graphs.build(name)
    with caplog.at_level(logging.INFO, "gpugraph"):
        gg.diameter(matrix, device=device)
    searches = re.search(r"(\d+) pivots left (\d+) vertices", caplog.text).groups()
    assert sum(map(int, searches)) < matrix.shape[0] / 10


def test_a_small_component_may_be_the_widest(device, tune):
    send_searches(tune, "in step")
    matrix = sp.block_diag([graphs.build("kron8"), sp.diags([1.0, 1.0], [-1, 1], (30, 30))], "csr")
    assert gg.diameter(matrix, device=device) == 29


@pytest.mark.parametrize("name", TINY)
def test_tiny_graphs(device, name):
    graph = gg.Graph(np.array(TINY[name]), device=device)
    apart = scipy_distances(graph.to_scipy(), False) if len(TINY[name]) else np.zeros((0, 0))
    assert_extents(graph, apart)
