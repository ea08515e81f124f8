"""BFS, SSSP and predecessors against SciPy, and against the definition."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.algos.paths.directions import along
from tests.reference import (
    assert_same,
    depths,
    distances,
    matrix_of,
    path,
    star,
    with_weights,
)
from tests.strategies import weighted_matrices

SEARCHES = [gg.bfs, gg.sssp, gg.predecessors]


def assert_is_forest_of_shortest_paths(matrix, before, lengths, sources):
    is_root = np.isin(np.arange(len(before)), sources) | (lengths == np.inf)
    assert before.dtype == np.int32
    assert_same(before == -1, is_root)
    if len(rows := np.flatnonzero(~is_root)):
        stored = sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
        assert stored[before[rows], rows].all()
        assert_same(lengths[before[rows]] + matrix[before[rows], rows], lengths[rows])
    ancestor = np.where(is_root, np.arange(len(before)), before)
    for _ in range(len(before).bit_length()):
        ancestor = ancestor[ancestor]
    assert is_root[ancestor].all()


@pytest.mark.quick
@given(matrix=weighted_matrices(), data=st.data())
def test_random_graphs(matrix, data, method, device):
    sources = data.draw(st.lists(st.integers(0, matrix.shape[0] - 1), min_size=1, max_size=3))
    options = {"method": method, "device": device}
    assert_same(gg.bfs(matrix, sources, **options), depths(matrix, sources))
    assert_same(gg.sssp(matrix, sources, **options), distances(matrix, sources))


@pytest.mark.quick
@given(matrix=weighted_matrices())
def test_predecessors_of_random_graphs(matrix, device):
    sources = [0, matrix.shape[0] // 2]
    before = gg.predecessors(matrix, sources, device=device)
    assert_is_forest_of_shortest_paths(matrix, before, distances(matrix, sources), sources)
    assert_same(before, gg.predecessors(matrix, sources, device="cpu"))
    before = gg.predecessors(matrix, sources, weighted=False, device=device)
    matrix.data[:] = 1
    assert_is_forest_of_shortest_paths(matrix, before, distances(matrix, sources), sources)


def assert_obeys(graph, matrix, sources, cutoff, direction, **options):
    edges = along(matrix, direction)
    hops, lengths = depths(edges, sources), distances(edges, sources)
    hops[hops > cutoff] = -1
    lengths[lengths > cutoff] = np.inf
    limits = {"cutoff": cutoff, "direction": direction}
    assert_same(gg.bfs(graph, sources, **limits, **options), hops)
    assert_same(gg.sssp(graph, sources, **limits, **options), lengths)
    for weighted, is_reached in (True, lengths < np.inf), (False, hops >= 0):
        whole = gg.predecessors(edges, sources, weighted=weighted, device="cpu")
        before = gg.predecessors(graph, sources, weighted=weighted, **limits)
        assert_same(before, np.where(is_reached, whole, np.int32(-1)))


@given(
    matrix=weighted_matrices(),
    cutoff=st.sampled_from([0, 1, 2, 2.5, 7, 1e300, np.inf]),
    direction=st.sampled_from(["out", "in", "both"]),
)
def test_cutoffs_and_directions(matrix, cutoff, direction, method, device):
    sources = [0, matrix.shape[0] // 2]
    assert_obeys(gg.Graph(matrix, device=device), matrix, sources, cutoff, direction, method=method)


@pytest.mark.parametrize("direction", ["out", "in", "both"])
@pytest.mark.parametrize("ranks", [1, 3])
def test_cutoffs_and_directions_with_wide_levels(ranks, direction, method, device):
    arcs = nx.gnm_random_graph(300, 1500, seed=1, directed=True)
    matrix = with_weights(matrix_of(arcs), [0, 1, 2, 3])
    graph = gg.Graph(matrix, device=[device] * ranks, partition="cvc")
    for cutoff in 0, 2, 3:
        assert_obeys(graph, matrix, [5, 200], cutoff, direction, method=method)


def test_a_search_stops_at_its_cutoff(method, device, tune):
    steps = []
    tune("runtime.progress.Progress.advance", lambda _, count: steps.append(count))
    for search in gg.bfs, gg.sssp:
        search(path(3000), 2999, cutoff=3, method=method, device=[device] * 2)
    assert sum(steps) < 30


@pytest.mark.parametrize(
    ("weights", "cutoff"),
    [([0.1, 1], 0.1), ([0, 1e-45], 0), ([1e-45, 1e-45], 1e-45), ([3e38, 3e38], 1e39)],
)
def test_a_cutoff_is_rounded_as_the_weights_are(weights, cutoff, method, device):
    graph = gg.Graph.from_edges([0, 1], [1, 2], np.float32(weights), device=device)
    expected = np.float32([0, weights[0], np.inf])
    assert_same(gg.sssp(graph, 0, cutoff=cutoff, method=method), expected)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("name", "value"), [("cutoff", -1), ("cutoff", np.nan), ("direction", "up")]
)
def test_a_bad_cutoff_or_direction(search, name, value):
    with pytest.raises(ValueError, match=f"{name}=.* must be"):
        search([[0]], 0, device="cpu", **{name: value})


def test_generated_graphs(generated, method, device):
    graph, sample = gg.Graph(generated, device=device), graphs.sources(generated, 3000)
    for source in (graphs.root(generated), sample[0], sample):
        assert_same(gg.bfs(graph, source, method=method), depths(generated, source))
        expected = distances(generated, source).astype(np.float32)
        assert_same(gg.sssp(graph, source, method=method), expected)


@pytest.mark.parametrize("threads", [2, 16])
def test_many_threads_push_a_wide_level(generated, threads, tune):
    tune("kernels.paths.cpu.bfs.MIN_SHARED_LEVEL", 0)
    tune("runtime.cores.threads_for", lambda _: threads)
    for source in graphs.root(generated), graphs.sources(generated, 20_000):
        assert_same(gg.bfs(generated, source, device="cpu"), depths(generated, source))


def test_weights_from_a_millionth_to_a_million(generated, device):
    matrix, root = with_weights(generated, np.logspace(-6, 6, 97)), graphs.root(generated)
    assert_same(gg.sssp(matrix, root, device=device), distances(matrix, root))
    single = gg.Graph(matrix.astype(np.float32), device=device)
    lengths = gg.sssp(single, root)
    assert_same(lengths, gg.sssp(single, root, method="vwc"))
    np.testing.assert_allclose(lengths, distances(matrix, root), rtol=1e-5)
    # Small weights vanish when added, which makes cycles of edges that all look shortest.
    assert_is_forest_of_shortest_paths(
        single.to_scipy(), gg.predecessors(single, root), lengths, [root]
    )


@pytest.mark.parametrize("shape", [path, star])
def test_a_million_vertices(shape, device):
    matrix = with_weights(shape(10**6), np.logspace(-6, 6, 13))
    graph = gg.Graph(matrix, device=device)
    assert_same(gg.bfs(graph, 0), depths(matrix, 0))
    assert_same(gg.sssp(graph, 0), distances(matrix, 0))


def test_a_long_tail_into_a_dense_core(device):
    matrix = graphs.shuffled(graphs.with_path(graphs.build("kron14"), 3000))
    source = depths(matrix, graphs.root(matrix)).argmax()
    graph = gg.Graph(matrix, device=device)
    assert_same(gg.bfs(graph, source), depths(matrix, source))
    assert_same(gg.sssp(graph, source), distances(matrix, source).astype(np.float32))


@pytest.mark.parametrize("directed", [False, True])
def test_chains_that_fork_and_meet(directed, device):
    graph = nx.DiGraph() if directed else nx.Graph()
    for chain, length in enumerate([1, 2, 50, 2047, 2048, 2049, 5000, 3]):
        inner = range(10 + len(graph), 10 + len(graph) + length)
        nx.add_path(graph, [chain % 4, *inner, (chain * 3 + 1) % 4])
    nx.add_cycle(graph, range(20_000, 20_100))
    matrix = with_weights(graphs.shuffled(matrix_of(graph)), [0, 1, 2.5, 1000])
    graph = gg.Graph(matrix, device=device)
    for source in (
        [graphs.root(matrix)],
        *np.random.default_rng(0).integers(len(graph.ids), size=(9, 2)),
    ):
        assert_same(gg.bfs(graph, source), depths(matrix, source))
        assert_same(gg.sssp(graph, source), distances(matrix, source))


def test_no_limit_on_sweeps(method, device):
    matrix = path(2500)
    assert gg.bfs(matrix, 2499, method=method, device=device)[0] == 2499
    assert gg.sssp(matrix, 2499, method=method, device=device)[0] == 2499


def test_a_weight_of_zero(method, device):
    graph = gg.Graph.from_edges([0, 1, 2], [1, 2, 3], [1, 0, 1], device=device)
    assert gg.sssp(graph, 0, method=method).tolist() == [0, 1, 1, 2]
    assert gg.predecessors(graph, 0).tolist() == [-1, 0, 1, 2]
    assert gg.predecessors(graph, 3).tolist() == [1, 2, 3, -1]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([0.0, -0.0, 0.0], [0, 0, 0, 0]),
        ([1, np.inf, 1], [0, 1, np.inf, np.inf]),
        ([5e-324, 1e308, 1e308], [0, 5e-324, 1e308, np.inf]),
    ],
)
def test_extreme_weights(weights, expected, method, device):
    graph = gg.Graph.from_edges([0, 1, 2], [1, 2, 3], weights, device=device)
    assert gg.sssp(graph, 0, method=method).tolist() == expected
    assert ((gg.predecessors(graph, 0) >= 0) == np.isfinite(expected))[1:].all()


def test_weights_that_are_symmetric_only_up_to_rounding(method, device):
    graph = gg.Graph([[0, 1], [1 + 1e-13, 0]], device=device)
    assert not graph.directed
    assert [gg.sssp(graph, row, method=method).max() for row in (0, 1)] == [1, 1 + 1e-13]


def test_parallel_streets(device):
    streets = ["a", "b"], ["b", "a"], [1, 5]
    assert gg.sssp(gg.Graph.from_edges(*streets, duplicates="min", device=device), 0)[1] == 1
    graph = gg.Graph.from_edges(*streets, device=device)
    for call in (gg.sssp, gg.predecessors):
        with pytest.raises(ValueError, match=r"\('a', 'b'\).*duplicates="):
            call(graph, 0)
    assert gg.bfs(graph, 0).tolist() == [0, 1]
    assert gg.predecessors(graph, 0, weighted=False).tolist() == [-1, 0]


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_two_separate_edges(index_type, method, device):
    matrix = gg.Graph.from_edges([0, 2], [1, 3], device="cpu").to_scipy().astype(np.int8)
    matrix.indices, matrix.indptr = (
        matrix.indices.astype(index_type),
        matrix.indptr.astype(index_type),
    )
    assert gg.bfs(matrix, 0, method=method, device=device).tolist() == [0, 1, -1, -1]
    assert_same(gg.sssp(matrix, 0, method=method, device=device), np.array([0, 1, np.inf, np.inf]))


def test_direction_is_obeyed(method, device):
    arc = [[0, 0], [2, 0]]
    assert gg.bfs(arc, 0, method=method, device=device).tolist() == [0, -1]
    assert gg.sssp(arc, 0, method=method, device=device, directed=False).tolist() == [0, 2]


@pytest.mark.quick
@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        (99, ValueError, "source holds 99"),
        (-1, ValueError, "source holds -1"),
        ([0, 2**32], ValueError, "source holds 4294967296"),
        ([], ValueError, "source is empty"),
        (0.0, TypeError, "source must be"),
        (True, TypeError, "source must be"),
        (None, TypeError, "source must be"),
        ("ann", TypeError, "Graph.index"),
    ],
)
def test_a_bad_source(search, source, error, words, device):
    with pytest.raises(error, match=words):
        search([[0]], source, device=device)


@pytest.mark.parametrize("search", [gg.sssp, gg.predecessors])
def test_a_bad_weight_is_named(search, device):
    graph = gg.Graph.from_edges(["a", "b"], ["b", "c"], [1, -2], device=device)
    with pytest.raises(ValueError, match=r"edge \('b', 'c'\) has weight -2"):
        search(graph, 0)
    assert gg.bfs(graph, 0).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match=r"\(0, 1\) is NaN"):
        search([[0, np.nan], [0, 0]], 0, device=device)
