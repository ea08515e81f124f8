"""`modularity`, and the labels and weights that the community functions share with it."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from tests import reference
from tests.strategies import undirected_matrices

TWO_EDGES = [[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]]

every_call = pytest.mark.parametrize(
    "call",
    [gg.louvain, gg.leiden, lambda graph, **options: gg.modularity(graph, [0, 0, 1], **options)],
    ids=["louvain", "leiden", "modularity"],
)


def test_a_loop_counts_as_in_networkx(device):
    graph = gg.Graph.from_edges([0, 0, 0, 0, 1, 2], [0, 1, 2, 3, 3, 4], device=device)
    assert gg.modularity(graph, [0, 0, 1, 0, 1]) == pytest.approx(0.208333, abs=1e-6)


@pytest.mark.quick
@given(
    matrix=undirected_matrices(),
    weighted=st.booleans(),
    resolution=st.sampled_from([0, 0.3, 1, 40]),
    data=st.data(),
)
def test_against_networkx(matrix, weighted, resolution, data, device):
    n = matrix.shape[0]
    labels = np.array(data.draw(st.lists(st.integers(-2, 4), min_size=n, max_size=n)))
    groups = [{row} for row in np.flatnonzero(labels < 0)]
    groups += [set(np.flatnonzero(labels == label)) for label in range(5)]
    graph = nx.from_scipy_sparse_array(matrix)
    key = "weight" if weighted else None
    expected = nx.community.modularity(graph, groups, key, resolution) if graph.size(key) else 0
    found = gg.modularity(matrix, labels, weighted=weighted, resolution=resolution, device=device)
    assert isinstance(found, float)
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_heavy_edge_leaves_the_others_their_precision(dtype, device):
    matrix = reference.randomly_weighted(reference.grid(200)).astype(dtype)
    matrix[0, 1] = matrix[1, 0] = 3e5
    labels = np.arange(200**2) // 7
    expected = reference.modularity(matrix, labels)
    assert gg.modularity(matrix, labels, device=device) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        [7, 7, 10**15, 10**15],
        (0.0, 0.0, 1.0, 1.0),
        np.array([3, 3, 2**63, 2**63], np.uint64),
        np.array([True, True, False, False]),
        np.array([1, 9, 1, 9, 0, 9, 0, 9], np.int8)[::2],
        np.array([1, 1, 2, 2], object),
        ["b", "b", "-1", "-1"],
        pd.Series(["T", "T", "B", "B"], dtype="category"),
    ],
    ids=repr,
)
def test_any_labels_will_do(labels, device):
    assert gg.modularity(TWO_EDGES, labels, device=device) == 0.5


@pytest.mark.parametrize("dtype", [np.int8, np.int64, float, object])
@pytest.mark.parametrize("other", [0, 100])
def test_each_negative_label_is_a_group_of_one(dtype, other, device):
    assert gg.modularity(TWO_EDGES, np.array([-1, -1, other, other], dtype), device=device) == 0.125


def test_labels_may_be_on_the_gpu(gpu):
    import cupy

    assert gg.modularity(TWO_EDGES, cupy.array([0, 0, 1, 1])) == 0.5


@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, device):
    assert gg.modularity(dense, [0] * len(dense), device=device) == 0


@pytest.mark.quick
@pytest.mark.parametrize("name", ["labels", "initial"])
@pytest.mark.parametrize(
    ("labels", "error", "words"),
    [
        ([0, 1], ValueError, r"has shape \(2,\), but the graph has 4 rows"),
        (np.zeros((4, 1)), ValueError, r"has shape \(4, 1\)"),
        ([0, 0, np.nan, 1], ValueError, r"\[2\] is NaN"),
        (["a", "a", None, "b"], TypeError, "all numbers or all strings"),
        ([{0}, {1}, {2}, {3}], TypeError, "one label for each row"),
        ([[0], [1, 2, 3]], TypeError, "one label for each row"),
        ({0: 0, 1: 0, 2: 1, 3: 1}, TypeError, "keys could be rows or ids"),
    ],
)
def test_bad_labels_are_named(name, labels, error, words):
    with pytest.raises(error, match=f"{name}.*{words}"):
        (gg.modularity if name == "labels" else gg.louvain)(TWO_EDGES, **{name: labels})


@every_call
@pytest.mark.parametrize(
    ("weight", "words"), [(-2, "negative"), (np.inf, "infinite"), (-np.inf, "negative")]
)
def test_a_bad_weight_is_named(call, weight, words, device):
    matrix = sp.csr_array([[0, 1, 0], [1, 0, weight], [0, weight, 0]], dtype=float)
    with pytest.raises(ValueError, match=rf"edge \(1, 2\) has weight.*{words}"):
        call(matrix, device=device)
    call(matrix, device=device, weighted=False)


@every_call
def test_a_nan_weight_is_refused(call, device):
    with pytest.raises(ValueError, match="NaN"):
        call([[0, 1, 0], [1, 0, np.nan], [0, np.nan, 0]], device=device)


@every_call
def test_conflicting_weights_matter_only_if_used(call, device):
    graph = gg.Graph.from_edges([0, 1, 1], [1, 0, 2], [1, 5, 1], device=device)
    with pytest.raises(ValueError, match="duplicates="):
        call(graph)
    call(graph, weighted=False)


@every_call
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"resolution": -0.5}, ValueError, "resolution=-0.5 must be finite and at least 0"),
        ({"resolution": np.nan}, ValueError, "resolution=nan"),
        ({"resolution": np.inf}, ValueError, "resolution=inf"),
        ({"resolution": np.float32("inf")}, ValueError, "resolution=inf"),
        ({"resolution": 10**400}, ValueError, "resolution=1000"),
        ({"resolution": "1"}, TypeError, "resolution='1' must be a number"),
        ({"weighted": "weight"}, TypeError, "weighted='weight' must be True or False"),
    ],
)
def test_bad_options_are_named(call, options, error, words):
    with pytest.raises(error, match=words):
        call(np.ones((3, 3)), **options)
