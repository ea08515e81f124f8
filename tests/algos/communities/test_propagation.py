"""Label propagation: that it ends, where it ends, and that fixed labels hold."""

import logging

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import gpugraph as gg
from benchmarks import graphs
from tests import reference
from tests.reference import assert_heaviest_labels, assert_same, matrix_of
from tests.strategies import weighted_matrices


def checked(matrix, weighted=True, fixed=None, **options):
    labels = gg.label_propagation(matrix, weighted=weighted, fixed=fixed, **options)
    assert_heaviest_labels(matrix, labels, fixed is None or fixed < 0, weighted)
    if fixed is None:
        reference.assert_numbered(labels, matrix.shape[0])
        return labels
    assert labels.dtype == np.int32
    assert (labels == fixed)[fixed >= 0].all()
    assert set(labels) <= {*fixed, -1}
    component = csgraph.connected_components(matrix > 0 if weighted else matrix, False)[1]
    assert_same(labels >= 0, np.isin(component, component[fixed >= 0]))
    return labels


@pytest.mark.quick
@given(
    matrix=weighted_matrices(),
    weighted=st.booleans(),
    seed=st.integers(0, 9),
    fixed=st.none()
    | st.lists(st.sampled_from([-1] * 9 + [0, 3, 2**31 - 1]), min_size=24, max_size=24),
)
def test_random_graphs(matrix, weighted, seed, fixed, device):
    fixed = fixed and np.array(fixed[: matrix.shape[0]])
    labels = checked(matrix, weighted, fixed, seed=seed, device=device)
    assert_same(labels, checked(matrix, weighted, fixed, seed=seed, device="cpu"))


@pytest.mark.parametrize(
    "network",
    [
        nx.path_graph(2),
        nx.cycle_graph(100),
        nx.star_graph(5000),
        nx.complete_bipartite_graph(200, 200),
        nx.convert_node_labels_to_integers(nx.hypercube_graph(9)),
        nx.convert_node_labels_to_integers(nx.grid_2d_graph(40, 40)),
        nx.Graph((2 * pair, 2 * pair + 1) for pair in range(5000)),
    ],
    ids=["edge", "cycle", "star", "complete", "hypercube", "grid", "matching"],
)
def test_it_ends_on_bipartite_graphs(network, device):
    matrix = matrix_of(network)
    for seed in range(3):
        checked(matrix, seed=seed, device=device)
        checked(matrix, fixed=np.r_[0, np.full(len(network) - 2, -1), 1], seed=seed, device=device)


def test_it_finds_planted_communities(device):
    matrix = matrix_of(nx.planted_partition_graph(20, 50, 0.4, 0.003, seed=1))
    assert reference.adjusted_rand(checked(matrix, device=device), np.arange(1000) // 50) > 0.95


@pytest.mark.parametrize("name", ["social14", "web13", "road14"])
@pytest.mark.parametrize("fixed_every", [None, 500])
def test_every_way_of_running_agrees(name, fixed_every, device):
    matrix = graphs.build(name)
    rows = np.arange(matrix.shape[0])
    fixed = fixed_every and np.where(rows % fixed_every, -1, rows % 7)
    expected = checked(matrix, fixed=fixed, device="cpu")
    for placement in {"device": device}, {"device": [device] * 2}:
        assert_same(gg.label_propagation(gg.Graph(matrix, **placement), fixed=fixed), expected)


def test_a_label_travels_any_distance(device, caplog):
    matrix = sp.eye_array(20_000, k=1, format="csr")
    with caplog.at_level(logging.INFO, "gpugraph"):
        labels = gg.label_propagation(matrix, fixed=np.r_[np.full(19_999, -1), 4], device=device)
    assert (labels == 4).all()
    assert ("the host's cores take over" in caplog.text) == (device == "cuda")


def test_fixed_labels_go_by_id(device):
    graph = gg.Graph.from_edges(list("abcx"), list("bcdy"), [3, 1, 3, 1], device=device)
    labels = gg.label_propagation(graph, fixed=pd.Series({"d": 5, "a": 2}))
    assert labels.tolist() == [2, 2, 5, 5, -1, -1]


@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, device):
    expected = gg.connected_components(dense, device=device)
    assert_same(gg.label_propagation(dense, device=device), expected)


@pytest.mark.parametrize(
    ("fixed", "error", "words"),
    [
        ([0, -1], ValueError, r"fixed has shape \(2,\), but the graph has 3 rows"),
        ([0, -2, 1], ValueError, r"fixed\[1\] is -2"),
        ([0, 1, 0.5], ValueError, r"fixed\[2\] is 0.5"),
        ([np.nan, 1, 0], ValueError, r"fixed\[0\] is nan.*or -1"),
        ([2**31, 1, 0], ValueError, r"fixed\[0\] is 2147483648"),
        (list("abc"), TypeError, "fixed must hold integers"),
        ([True, False, True], TypeError, "fixed must hold integers"),
    ],
)
def test_bad_labels_are_named(fixed, error, words):
    with pytest.raises(error, match=words):
        gg.label_propagation(np.ones((3, 3)), fixed=fixed)


def test_a_negative_weight_is_refused():
    with pytest.raises(ValueError, match="label propagation cannot use a negative weight"):
        gg.label_propagation([[0, -1], [-1, 0]])
