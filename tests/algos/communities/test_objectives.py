"""Directed modularity, and the constant Potts model."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests import reference
from tests.algos.communities import leidenalg_answers
from tests.reference import COMMUNITY_METHODS, assert_same, assert_same_levels, matrix_of
from tests.strategies import weighted_matrices

BRIDGED = matrix_of(nx.barbell_graph(3, 0)).astype(float)
CPM = {"objective": "cpm"}


def test_directed_modularity_with_a_loop(device):
    ends = [0, 1, 2, 3, 4, 2, 0], [1, 2, 0, 4, 3, 3, 0]
    graph = gg.Graph.from_edges(*ends, directed=True, device=device)
    assert gg.modularity(graph, [0, 0, 0, 1, 1]) == pytest.approx(0.326531, abs=1e-6)
    for find in gg.louvain, gg.leiden:
        assert find(graph).labels.tolist() == [0, 0, 0, 1, 1]
        assert find(graph).quality == pytest.approx(0.326531, abs=1e-6)


@pytest.mark.quick
@given(
    matrix=weighted_matrices(),
    weighted=st.booleans(),
    resolution=st.sampled_from([0, 0.5, 1, 3]),
    seed=st.integers(0, 9),
)
def test_random_directed_graphs(matrix, weighted, resolution, seed, find, device):
    options = {"weighted": weighted, "resolution": resolution, "directed": True}
    found = find(matrix, seed=seed, device=device, **options)
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph)
    groups = nx.utils.groups(dict(enumerate(found.labels.tolist()))).values()
    key = "weight" if weighted else None
    expected = nx.community.modularity(network, groups, key, resolution) if network.size(key) else 0
    assert found.quality == found.modularity == pytest.approx(expected, abs=1e-12)
    assert gg.modularity(matrix, found, device=device, **options) == found.modularity
    reference.assert_nested_levels(found, len(network))
    if find is gg.leiden:
        reference.assert_connected(matrix, found.labels, weighted)
    assert_same_levels(found, find(matrix, seed=seed, method="sort", device="cpu", **options))


def test_direction_changes_the_communities(find, device):
    """Every pair has one arc, so only direction shows the halves: arcs lead out of the first."""
    tails, heads = np.triu_indices(60, 1)
    is_turned = (tails // 30 == heads // 30) & ((tails + heads) % 2 == 1)
    tails[is_turned], heads[is_turned] = heads[is_turned], tails[is_turned]
    graph = gg.Graph.from_edges(tails, heads, directed=True, device=device)
    assert find(graph).labels.tolist() == [0] * 30 + [1] * 30
    assert not find(graph.to_undirected()).labels.any()


@pytest.mark.parametrize("name", ["follows11", "web10", "oneway12"])
def test_directed_modularity_matches_leidenalgs(name, find, device):
    graph = gg.Graph(graphs.build(name), device=device)
    assert find(graph).modularity >= leidenalg_answers.median_quality([graph], seeds=3) - 0.002


@pytest.mark.quick
def test_cpm_on_two_triangles(find, device):
    found = [find(BRIDGED, resolution=value, device=device, **CPM) for value in (0.05, 0.5, 1.5)]
    assert [one.labels.max() + 1 for one in found] == [1, 2, 6]
    assert [one.quality for one in found] == pytest.approx([12.5, 6, 0])
    assert repr(found[1]).endswith("modularity 0.3571, quality 6>")
    assert pickle.loads(pickle.dumps(found[1])).quality == 6


@pytest.mark.quick
@given(
    matrix=weighted_matrices(),
    resolution=st.sampled_from([0, 0.02, 0.3, 2]),
    sizes=st.none() | st.lists(st.sampled_from([0, 0.5, 1, 4]), min_size=24, max_size=24),
    groups=st.none() | st.integers(1, 5),
)
def test_cpm_on_random_graphs(matrix, resolution, sizes, groups, find, device):
    n = matrix.shape[0]
    graph = gg.Graph(matrix, device=device)
    options = CPM | {"resolution": resolution, "node_weights": sizes and sizes[:n]}
    initial = groups and np.arange(n) % groups
    found = find(graph, initial=initial, **options)
    expected = leidenalg_answers.quality([graph], found.labels, **options)
    assert found.quality == pytest.approx(expected, abs=1e-9)
    start = np.arange(n) if initial is None else initial
    assert found.quality >= leidenalg_answers.quality([graph], start, **options) - 1e-5
    assert found.modularity == pytest.approx(reference.modularity(matrix, found.labels), abs=1e-12)
    reference.assert_nested_levels(found, n)
    if find is gg.leiden:
        reference.assert_connected(matrix, found.labels)
    assert_same_levels(found, find(matrix, initial=initial, method="sort", device="cpu", **options))


@pytest.mark.parametrize("name", ["social11", "kron10", "follows11"])
@pytest.mark.parametrize("resolution", [0.5, 5, 40])
def test_cpm_matches_leidenalgs(name, resolution, find, device):
    graph = gg.Graph(graphs.build(name), device=device)
    options = CPM | {"resolution": resolution}
    expected = leidenalg_answers.median_quality([graph], seeds=1, **options)
    assert find(graph, **options).quality >= 0.99 * expected


@pytest.mark.parametrize("method", COMMUNITY_METHODS)
def test_a_hub_takes_only_the_leaves_that_pay(find, method, device):
    """With k leaves, the quality is 2k - 0.01 k (k + 1)."""
    found = find(reference.star(5000), resolution=0.01, method=method, device=device, **CPM)
    assert found.quality == pytest.approx(99, abs=0.1)


@pytest.mark.parametrize("factor", [1e-300, 0.25, 3, 1e300])
def test_cpm_measures_weights_against_the_resolution(factor, find, device):
    uneven = BRIDGED.copy()
    uneven[2, 3] = uneven[3, 2] = 0.5
    for matrix in BRIDGED, uneven:
        found = find(matrix * factor, resolution=0.5 * factor, device=device, **CPM)
        assert found.labels.tolist() == [0, 0, 0, 1, 1, 1]
        assert found.quality == pytest.approx(6 * factor)
    assert find(uneven * factor, weighted=False, resolution=0.5, device=device, **CPM).quality == 6


def test_node_weights_go_by_id(find, device):
    graph = gg.Graph(BRIDGED, ids=list("abcdef"), device=device)
    sizes = pd.Series([9, 1, 1, 1, 1, 1], list("fabcde"))
    found = find(graph, node_weights=sizes, resolution=0.5, **CPM)
    assert found.labels.tolist() == [0, 0, 0, 1, 1, 2]


def test_cpm_parts_vertices_that_have_no_edges(find, device):
    found = find(sp.csr_array((5, 5)), initial=[0] * 5, resolution=0.1, device=device, **CPM)
    assert_same(found.labels, np.arange(5, dtype=np.int32))


@pytest.mark.parametrize("options", [{}, CPM | {"resolution": 0.01}], ids=["modularity", "cpm"])
@pytest.mark.parametrize("name", ["follows14", "web13"])
def test_every_way_of_running_agrees(name, options, find, device, tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    matrix = reference.randomly_weighted(graphs.build(name)) + graphs.build(name) / 255
    expected = find(matrix, device="cpu", **options)
    assert_same_levels(find(matrix, device=device, method="sort", **options), expected)
    for placement in {"device": device}, {"device": [device] * 3}:
        assert_same_levels(find(gg.Graph(matrix, **placement), **options), expected)
    streamed = gg.Graph(matrix, device=device, memory=200 * matrix.shape[0] + 3_000_000)
    streamed._placed.may_be_resident = lambda: False
    assert_same_levels(find(streamed, **options), expected)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"objective": "CPM"}, ValueError, "objective='CPM' must be one of 'modularity', 'cpm'"),
        ({"node_weights": [1] * 6}, ValueError, "node_weights needs objective='cpm'"),
        (CPM | {"node_weights": [1] * 5}, ValueError, r"node_weights has shape \(5,\)"),
        (CPM | {"node_weights": [1, 1, -2, 1, 1, 1]}, ValueError, r"node_weights\[2\] is -2"),
        (CPM | {"node_weights": [np.nan] * 6}, ValueError, r"node_weights\[0\] is nan"),
        (CPM | {"node_weights": list("abcdef")}, TypeError, "node_weights"),
    ],
)
def test_bad_options_are_named(find, options, error, words):
    with pytest.raises(error, match=words):
        find(BRIDGED, **options)
