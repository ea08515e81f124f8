"""SCAN and its index, against the definition in sets and fractions."""

import dataclasses
import functools
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos.intersections import scan, scan_index
from gpugraph.kernels.intersections.similarity import reaches
from tests import reference
from tests.reference import COUNTING_METHODS, SetScan, assert_same, assert_scan, matrix_of
from tests.strategies import clustered_matrices

every_method = pytest.mark.parametrize("method", COUNTING_METHODS)
likely_eps = st.sampled_from([1e-12, 0.3, 0.4, 0.5, 0.6, 2 / 3, 0.75, 0.8, 1]) | st.floats(0.2, 1)


@functools.cache
def generated(name):
    matrix = graphs.build(name)
    return matrix, functools.cache(SetScan(matrix))


@pytest.mark.quick
@every_method
@given(matrix=clustered_matrices(), eps=likely_eps, mu=st.integers(2, 7))
def test_random_graphs(matrix, eps, mu, method, device, rounds):
    graph = gg.Graph(matrix, device=device)
    expected = SetScan(matrix)(eps, mu)
    assert_scan(gg.scan(graph, eps, mu, method=method), expected)
    assert_scan(gg.ScanIndex(graph, method=method).cluster(eps, mu), expected)


@every_method
@pytest.mark.parametrize("name", ["kron11", "social12", "geo12", "road12"])
def test_generated_graphs(name, method, device, rounds, renumbering):
    matrix, define = generated(name)
    graph = gg.Graph(matrix, device=device)
    for eps, mu in [(0.1, 2), (0.2, 9), (0.3, 5), (0.5, 3), (0.7, 4), (0.75, 7)]:
        assert_scan(gg.scan(graph, eps, mu, method=method), define(eps, mu))


@pytest.mark.parametrize("name", ["kron11", "social12", "geo12", "road12"])
def test_many_threads(name, tune):
    tune("runtime.cores.threads_for", lambda _: 16)
    matrix, define = generated(name)
    for device in "cpu", ["cpu", "cpu"]:
        graph = gg.Graph(matrix, device=device)
        for eps, mu in [(0.1, 2), (0.2, 9), (0.3, 5), (0.5, 3), (0.7, 4), (0.75, 7)]:
            assert_scan(gg.scan(graph, eps, mu), define(eps, mu))


def one_edge_between(shared, own, their_own):
    """Vertices 0 and 1 are joined. All other edges are less similar, if the counts are large."""
    graph = nx.Graph([(0, 1)])
    graph.add_edges_from((end, 2 + k) for k in range(shared) for end in (0, 1))
    for end, count in ((0, own), (1, their_own)):
        graph.add_edges_from([(end, len(graph) + k) for k in range(count)])
    return matrix_of(graph)


@every_method
@pytest.mark.parametrize(
    ("shared", "size", "other", "eps"),
    [(3, 10, 10, 0.3), (7, 100, 100, 0.07), (14, 25, 100, 0.28), (56_000, 10**5, 10**5, 0.56)],
)
def test_ties_are_exact(shared, size, other, eps, method, device):
    graph = gg.Graph(one_edge_between(shared - 2, size - shared, other - shared), device=device)
    define = SetScan(graph.to_scipy()) if size < 1000 else None
    for nudge in (0, 4e-10, 1e-9):
        found = gg.scan(graph, eps + nudge, 2, method=method)
        if define:
            assert_scan(found, define(eps + nudge, 2))
        else:
            assert found.cores.sum() == (2 if nudge < 1e-9 else 0)


@every_method
def test_three_in_a_hundred_meets_three_tenths(method, device):
    """Only if the edge between the two hubs is similar do they have 10 similar members."""
    graph = gg.Graph(one_edge_between(1, 7, 7), device=device)
    assert gg.scan(graph, 0.3, 10, method=method).cores.nonzero()[0].tolist() == [0, 1]
    assert not gg.scan(graph, 0.300000001, 10, method=method).cores.any()


@given(
    shared=st.integers(2, 2**31 - 1),
    sizes=st.integers(4, 2**62 - 1),
    bottom=st.integers(1, 2**62 - 1),
    off=st.integers(-1, 1),
)
def test_comparisons_are_exact_at_any_degree(shared, sizes, bottom, off):
    top = min(max(shared**2 * bottom // sizes + off, 0), 2**62 - 1)
    with np.errstate(over="raise"):
        assert reaches(*np.int64([shared, sizes, top, bottom])) == (
            shared**2 * bottom >= top * sizes
        )


@every_method
@pytest.mark.parametrize(
    ("sizes", "joins"), [((5, 5), 0), ((6, 5), 1), ((5, 6), 0), ((134, 133), 1)]
)
def test_a_border_joins_its_most_similar_core_or_the_lowest(sizes, joins, method, device, rounds):
    graph = nx.disjoint_union_all(map(nx.complete_graph, sizes))
    graph.add_edges_from([(sum(sizes), 0), (sum(sizes), sizes[0])])
    found = gg.scan(matrix_of(graph), 0.05, 4, method=method, device=device)
    assert found.labels.tolist() == [0] * sizes[0] + [1] * sizes[1] + [joins]
    assert found.cores.tolist() == [True] * sum(sizes) + [False]


def test_a_border_can_be_its_clusters_first_vertex(device):
    graph = nx.Graph([(0, 8), *nx.complete_graph(range(1, 5)).edges])
    graph.add_edges_from(nx.complete_graph(range(5, 9)).edges)
    found = gg.scan(matrix_of(graph), 0.6, 3, device=device)
    assert found.labels.tolist() == [0] + [1] * 4 + [0] * 4


@every_method
@pytest.mark.parametrize("mu", [5, 10**30])
def test_a_path_of_three_is_outliers(mu, method, device):
    found = gg.scan(reference.path(3), 0.5, mu, method=method, device=device)
    assert found.labels.tolist() == [-1] * 3
    assert found.outliers.all()
    assert not (found.cores | found.hubs).any()


@every_method
@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, method, device):
    expected = SetScan(sp.csr_array(np.array(dense)))(1, 2)
    index = gg.ScanIndex(dense, method=method, device=device)
    assert_scan(gg.scan(dense, 1, 2, method=method, device=device), expected)
    assert_scan(index.cluster(1, 2), expected)
    assert index.sweep([1], 2).n_outliers.tolist() == [expected[3].sum()]
    assert index.sweep([1], 2).modularity.tolist() == [0]


@every_method
def test_awkward_shapes(method, device):
    star = gg.Graph(reference.star(10**6), device=device)
    assert gg.scan(star, 0.3, 2, method=method).outliers.all()
    found = gg.scan(star, 0.001, 3, method=method)
    assert (found.labels.any(), found.cores.nonzero()[0].tolist()) == (False, [10**6 - 1])
    found = gg.scan(reference.two_hubs(10**6), 1, 2, method=method, device=device)
    assert found.labels.tolist() == [0, 0] + [-1] * 10**6
    assert not found.hubs.any()
    found = gg.scan(reference.clique(3000), 1, 5, method=method, device=device)
    assert found.cores.all()
    assert not found.labels.any()


@every_method
def test_settled_intersections_are_skipped(method, device, monkeypatch):
    counted = []
    count_by_arc = scan.count_by_arc

    def spy(call, graph, method, wanted):
        counted.append(int((wanted.end - np.minimum(wanted.first, wanted.end)).sum()))
        return count_by_arc(call, graph, method, wanted)

    monkeypatch.setattr(scan, "count_by_arc", spy)
    for matrix, mu, max_arcs in [
        (reference.two_hubs(1000), 2, 1),  # by the ratio of degrees
        (reference.grid(20), 6, 0),  # no vertex can be a core
        (reference.clique(900), 3, 2 * 900),  # by earlier results
    ]:
        counted.clear()
        gg.scan(matrix, 0.5, mu, method=method, device=device)
        assert sum(counted) <= max_arcs


@pytest.mark.quick
@given(matrix=clustered_matrices(), mu=st.integers(2, 5))
def test_sweep(matrix, mu, device):
    values = [0.8, 0.5, 0.65]
    theirs = nx.from_scipy_sparse_array(matrix)
    swept = gg.ScanIndex(matrix, device=device).sweep(iter(values), mu)
    assert swept.eps.tolist() == values
    for at, eps in enumerate(values):
        labels, _, hubs, outliers = SetScan(matrix)(eps, mu)
        counts = swept.n_clusters[at], swept.n_hubs[at], swept.n_outliers[at]
        assert counts == (labels.max() + 1, hubs.sum(), outliers.sum())
        groups = nx.utils.groups({u: k if k >= 0 else ~u for u, k in enumerate(labels)})
        expected = matrix.nnz and nx.community.modularity(theirs, groups.values(), weight=None)
        assert swept.modularity[at] == pytest.approx(expected, abs=1e-12)


def test_an_index_counts_once_and_outlives_dropped_layouts(device, monkeypatch):
    matrix, define = generated("social12")
    graph = gg.Graph(matrix, device=device)
    index = gg.ScanIndex(graph)
    graph._placed.drop_layouts()
    for module in (scan, scan_index):
        monkeypatch.delattr(module, "count_by_arc")
    for eps, mu in [(0.3, 5), (0.5, 3), (0.3, 5)]:
        assert_scan(index.cluster(eps, mu), define(eps, mu))
    assert_same(index.sweep(np.array([]), 2).n_hubs, np.zeros(0, np.int64))


def test_results_are_frozen_and_short():
    index = gg.ScanIndex(matrix_of(nx.ring_of_cliques(40, 5)), device="cpu")
    for result in (index.cluster(0.7, 3), index.sweep(np.arange(0.2, 1.01, 0.1), 3)):
        assert len(repr(result)) < 100
        with pytest.raises(dataclasses.FrozenInstanceError):
            result.labels = None
    assert "40 clusters" in repr(index.cluster(0.7, 3))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("eps", "mu", "error", "words"),
    [
        (0, 2, ValueError, "=0 must be above 0 and at most 1"),
        (-0.5, 2, ValueError, "=-0.5"),
        (1.000000001, 2, ValueError, "=1.000000001"),
        (10**400, 2, ValueError, "above 0"),
        (np.nan, 2, ValueError, "=nan"),
        (np.inf, 2, ValueError, "=inf"),
        ("0.5", 2, TypeError, "='0.5' must be a number"),
        (True, 2, TypeError, "=True"),
        (0.5, 1, ValueError, "mu=1 must be at least 2"),
        (0.5, 2.5, TypeError, "mu=2.5 must be an integer"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_parameters_are_named(eps, mu, error, words):
    index = gg.ScanIndex([[0]])
    for call in (functools.partial(gg.scan, [[0]]), index.cluster):
        with pytest.raises(error, match=words):
            call(eps, mu)
    with pytest.raises(error, match=words):
        index.sweep([0.5, eps], mu)


def test_sweep_wants_a_list():
    with pytest.raises(TypeError, match=r"eps_values=0\.5 must be a list"):
        gg.ScanIndex([[0]]).sweep(0.5, 2)


@pytest.mark.parametrize("name", ["Clusters", "Sweep"])
def test_results_pickled_by_an_earlier_release_load(name):
    index = gg.ScanIndex([[0, 1], [1, 0]], device="cpu")
    result = index.cluster(0.5, 2) if name == "Clusters" else index.sweep([0.5], 2)
    pickled = pickle.dumps(result, protocol=0)
    now = f".intersections.scan_results\n{name}\n"
    earlier = pickled.replace(now.encode(), f".scan\n_{name}\n".encode())
    assert earlier != pickled
    assert repr(pickle.loads(earlier)) == repr(result)
