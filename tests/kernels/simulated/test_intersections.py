"""The intersection and SCAN kernels, through their real drivers."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from gpugraph.kernels.intersections.cuda import bitmap
from tests import reference
from tests.reference import COUNTING_METHODS, SetScan, assert_same, assert_scan, matrix_of
from tests.strategies import clustered_matrices

every_method = pytest.mark.parametrize("method", COUNTING_METHODS)


@pytest.fixture(autouse=True)
def small_tables(tune):
    for module in ("layouts.oriented", "kernels.intersections.cuda.triangles"):
        tune(f"{module}.HUB_DEGREE", 8)
    tune("layouts.oriented.ARCS_PER_PIECE", 9)
    sizes = {"THREADS": 32, "HUB_THREADS": 64, "TABLE_WORDS": 1, "TABLE_COUNTS": 4}
    for name, value in sizes.items():
        tune(f"kernels.intersections.cuda.triangles.{name}", value)
    tune("kernels.intersections.cuda.merge.THREADS", 32)
    tune("kernels.intersections.cuda.merge.SPLIT_DEGREE", 32)
    tune("kernels.intersections.cuda.merge.SPLIT_PARTS", 3)
    tune("kernels.intersections.cuda.bitmap.LONG_LIST", 32)
    tune("kernels.intersections.cuda.bitmap.HUB_SHAPE", bitmap.BlockShape(64, 8, 2))
    tune("kernels.intersections.cuda.bitmap.SMALL_SHAPE", bitmap.BlockShape(32, 4, 2))


def hubs_and_cliques():
    graph = nx.disjoint_union(nx.gnm_random_graph(45, 200, seed=2), nx.ring_of_cliques(5, 5))
    graph.add_edges_from((hub, other) for hub in (3, 50, 60) for other in range(hub % 4, 45))
    graph.add_edges_from([(3, 50), (50, 60), (50, 50), (7, 7), (66, 66), (70, 3), (70, 50)])
    return matrix_of(graph)


@every_method
def test_common_neighbours(method):
    matrix = hubs_and_cliques()
    counts = gg.common_neighbors(matrix, method=method, device="cuda")
    assert_same(counts.data, reference.common_neighbours(matrix))


@every_method
@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, method):
    counts = gg.common_neighbors(dense, method=method, device="cuda")
    assert counts.data.tolist() == [0] * np.count_nonzero(dense)


def test_triangles():
    matrix = hubs_and_cliques()
    assert_same(gg.triangles(matrix, device="cuda"), reference.triangles(matrix))


@every_method
def test_scan(method, rounds, renumbering):
    matrix = hubs_and_cliques()
    assert_scan(
        gg.scan(gg.Graph(matrix, device="cuda"), 0.5, 4, method=method), SetScan(matrix)(0.5, 4)
    )


@settings(max_examples=25)
@given(matrix=clustered_matrices(), eps=st.sampled_from([0.5, 0.7, 0.8]), mu=st.integers(2, 5))
def test_scan_on_random_graphs(matrix, eps, mu):
    assert_scan(gg.scan(matrix, eps, mu, device="cuda"), SetScan(matrix)(eps, mu))
