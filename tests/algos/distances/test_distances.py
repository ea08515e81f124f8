"""Matrices, routes and accessibility, against SciPy."""

import logging
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import TINY, assert_same, grid, path, with_weights
from tests.searches import (
    assert_accessibility,
    assert_matrices,
    assert_routes,
    retune,
    scipy_distances,
)
from tests.strategies import weighted_matrices

WEIGHTS = (0, 0, 0.1, 0.2, 0.3, 1, 7, np.inf)
cutoffs = st.sampled_from([None, None, 0, -0.0, 0.3, 1, 2.5])
directions = st.sampled_from(["out", "in", "both"])


def rows_of(matrix, **sizes):
    return st.lists(st.integers(0, matrix.shape[0] - 1), **sizes)


def family(name, directed, dtype=np.float32):
    matrix = graphs.build(name).astype(dtype)
    return graphs.one_way(matrix) if directed else matrix


@pytest.mark.quick
def test_known_answers(device):
    graph = gg.Graph.from_edges([0, 1, 1], [1, 1, 2], [4, 7, 0], directed=True, device=device)
    expected = np.array([[0, 4, 4], [np.inf, 0, 0], [np.inf, np.inf, 0]])
    assert_same(gg.distances(graph), expected)
    assert_matrices(graph, expected, range(3), [2, 2, 0])
    found = gg.routes(graph, [0, 2, 1], [2, 0, 1])
    assert [route.tolist() for route in found] == [[0, 1, 2], [], [1]]
    assert_same(found.lengths, np.array([4, np.inf, 0]))
    assert_same(gg.accessibility(graph, [1, 20, 300], 3), np.array([1.0, 320, 300]))


@given(weighted_matrices(WEIGHTS), st.booleans(), cutoffs, directions, st.data())
def test_matrices_equal_scipy(way, device, matrix, weighted, cutoff, direction, data):
    sources, targets = (data.draw(rows_of(matrix, max_size=6)) for _ in range(2))
    options = {"weighted": weighted, "cutoff": cutoff, "direction": direction}
    apart = scipy_distances(matrix, **options)[sources]
    assert_matrices(gg.Graph(matrix, device=device), apart, sources, targets, **options)


@given(weighted_matrices(WEIGHTS), st.booleans(), st.data())
def test_routes_follow_predecessors(way, device, matrix, weighted, data):
    origins = data.draw(rows_of(matrix, max_size=12))
    destinations = data.draw(rows_of(matrix, min_size=len(origins), max_size=len(origins)))
    assert_routes(gg.Graph(matrix, device=device), origins, destinations, weighted)


@given(weighted_matrices(WEIGHTS), st.booleans(), cutoffs, directions, st.data())
def test_accessibility_equals_the_definition(
    way, device, matrix, weighted, cutoff, direction, data
):
    columns = data.draw(st.sampled_from([(), (0,), (1,), (4,), (6,)]))
    values = np.random.default_rng(0).normal(size=(matrix.shape[0], *columns))
    options = {"weighted": weighted, "cutoff": cutoff, "direction": direction}
    decay = data.draw(st.sampled_from([None, 0.7]))
    graph = gg.Graph(matrix, device=device)
    assert_accessibility(graph, scipy_distances(matrix, **options), values, decay=decay, **options)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(("name", "radius"), [("kron9", 20), ("road10", 900), ("geo8", 200)])
def test_each_family_equals_scipy(way, device, name, radius, directed):
    matrix = family(name, directed)
    graph, n = gg.Graph(matrix, device=device), matrix.shape[0]
    sources, targets = np.random.default_rng(0).integers(n, size=(2, 40))
    for weighted, cutoff in [(False, None), (False, 2), (True, None), (True, radius)]:
        apart = scipy_distances(matrix, weighted, cutoff)
        assert_matrices(graph, apart[sources], sources, targets, cutoff, weighted=weighted)
        assert_accessibility(graph, apart, np.arange(n), cutoff, 0.01, weighted=weighted)
        if cutoff is None:
            assert_routes(graph, sources % 5, targets, weighted)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["kron14", "social14", "road16", "geo14"])
def test_large_searches_agree_across_devices(gpu, name, directed, dtype):
    matrix = with_weights(graphs.build(name), [0, *np.logspace(-2, 1, 20)], dtype=dtype)
    matrix = graphs.one_way(matrix) if directed else matrix
    here, there = (gg.Graph(matrix, device=one) for one in ("cpu", gpu))
    sources, targets = np.random.default_rng(0).integers(matrix.shape[0], size=(2, 1100))
    for weighted, cutoff in [(True, None), (True, 0.3), (False, None), (False, 3)]:
        options = {"weighted": weighted, "cutoff": cutoff}
        for rows in (sources[: 300 if weighted else None], sources[:3]):
            expected = gg.distances(here, rows, targets, **options)
            found = gg.distances(there, rows, targets, **options)
            np.testing.assert_allclose(found, expected, rtol=100 * np.finfo(dtype).eps)
        limit = np.inf if cutoff is None else cutoff
        expected, found = (
            gg.distances_within(one, limit, sources[:70], weighted=weighted)
            for one in (here, there)
        )
        assert_same(found.indices, expected.indices)
        assert_same(found.data, expected.data)
        if cutoff is None:
            expected, found = (
                gg.routes(one, sources % 100, targets, weighted=weighted) for one in (here, there)
            )
            assert_same(found.rows, expected.rows)
            assert_same(found.lengths, expected.lengths)


def test_float32_sums_are_those_of_sssp(way, device):
    graph = gg.Graph(with_weights(grid(9), [0.1, 0.3, 1e-9, 77.7], dtype=np.float32), device=device)
    for cutoff in (None, 0.3, 1e300):
        expected = np.array([gg.sssp(graph, source, cutoff=cutoff) for source in (0, 40)])
        assert_same(gg.distances(graph, [0, 40], cutoff=cutoff), expected)
    assert gg.distances(graph, 0, 1, weighted=False).dtype == np.float32


def test_searches_stop_at_their_targets(device, caplog):
    graph = gg.Graph(with_weights(path(2_000_000), [1, 2]), device=device)
    with caplog.at_level(logging.INFO, "gpugraph"):
        for weighted in (False, True):
            gg.distances(graph, [100, 105], [90, 120], weighted=weighted)
            gg.routes(graph, [100, 1_000_000], [90, 1_000_020], weighted=weighted)
    assert caplog.text.count("2 searches within") == 4


def test_the_host_takes_over_on_a_long_chain(gpu, caplog):
    with caplog.at_level(logging.INFO, "gpugraph"):
        found = gg.routes(path(100_000), 0, 99_999, device=gpu)
    assert_same(found[0], np.arange(100_000, dtype=np.int32))
    assert "host's cores take over" in caplog.text


def test_the_cpu_pauses_within_a_batch_and_goes_on(tune):
    """That is how it hears Ctrl-C if the first searches were far cheaper than the rest."""
    matrix = family("road10", directed=False)
    expected = gg.bc(matrix, device="cpu")
    tune("runtime.cores.WORK_PER_CALL", 10_000)
    assert_same(gg.distances(matrix, device="cpu"), scipy_distances(matrix).astype(np.float32))
    np.testing.assert_allclose(gg.bc(matrix, device="cpu"), expected)


def test_results_are_made_in_chunks(device, tune):
    """The sample misses the sources that reach far, so their chunk overflows."""
    retune(tune, max_listed_entries=200)
    tune("algos.listing.SAMPLE", 2)
    matrix = sp.block_diag([sp.eye(20), with_weights(grid(8), [1, 2, 0]), sp.eye(20)], "csr")
    rows, graph = np.arange(104), gg.Graph(matrix, device=device)
    assert_matrices(graph, scipy_distances(matrix), rows, rows)
    assert_routes(graph, rows, rows[::-1])


def test_a_matrix_beyond_the_budget_is_made_in_parts(device):
    matrix = family("road10", directed=False, dtype=np.float64)
    found = gg.distances(gg.Graph(matrix, device=device, memory=1_000_000))
    assert_same(found, scipy_distances(matrix))


@pytest.mark.parametrize("name", TINY)
def test_tiny_graphs(device, name):
    graph, n = gg.Graph(np.array(TINY[name]), device=device), len(TINY[name])
    assert gg.distances(graph).shape == gg.distances_within(graph, 1).shape == (n, n)
    assert gg.distances(graph, [], None).shape == gg.distances_within(graph, 1, []).shape == (0, n)
    assert gg.routes(graph, [], []).offsets.tolist() == [0]
    assert gg.accessibility(graph, np.ones(n), 0).tolist() == [1] * n


def test_routes_as_a_result(device):
    found = gg.routes(path(4), [0, 3], [2, 3], device=device)
    assert (found.rows.dtype, found.offsets.dtype) == (np.int32, np.int64)
    assert pickle.loads(pickle.dumps(found))[-2].tolist() == [0, 1, 2]
    assert "2 routes" in repr(found)
    assert "0, 1, 2, 3" in found._repr_html_()
    with pytest.raises(IndexError, match="no route 2 among 2"):
        found[2]


def test_values_are_matched_by_id(device):
    graph = gg.Graph.from_edges(list("ab"), list("bc"), [10, 15], device=device)
    assert gg.accessibility(graph, pd.Series({"c": 300, "a": 1}), 15).tolist() == [1, 301, 300]
    frame = pd.DataFrame({"jobs": [300, 1], "has_shop": [True, False]}, index=["c", "a"])
    assert gg.accessibility(graph, frame, 15).tolist() == [[1, 0], [301, 1], [300, 1]]
    with pytest.raises(ValueError, match="values has nan for 'b'"):
        gg.accessibility(graph, [[1, 2], [3, np.nan], [4, 5]], 15)


def test_a_result_too_large_for_memory_is_refused(device, tune):
    graph = gg.Graph(path(2_000_000), device=device)
    with pytest.raises(MemoryError, match=r"2,000,000 by 2,000,000 .* distances_within"):
        gg.distances(graph)
    retune(tune, max_listed_entries=1000)
    tune("algos.listing.host_bytes", lambda: 100_000)
    graph = gg.Graph(path(300), device=device)
    with pytest.raises(MemoryError, match=r"about 90,000 entries.* lower the cutoff"):
        gg.distances_within(graph, 1000)
    with pytest.raises(MemoryError, match="fewer at a time"):
        gg.routes(graph, [0] * 500, [299] * 500)
    assert gg.distances_within(graph, 1).nnz == 898


@pytest.mark.parametrize(
    "call",
    [
        gg.distances,
        lambda graph: gg.distances_within(graph, 1),
        lambda graph: gg.routes(graph, 0, 1),
        lambda graph: gg.accessibility(graph, [1, 1, 1], 1),
        lambda graph: gg.diameter(graph, weighted=True),
        lambda graph: gg.flows(graph, np.zeros((3, 3))),
    ],
)
def test_bad_lengths_are_refused_by_name(device, call):
    with pytest.raises(ValueError, match=r"edge \('b', 'c'\) has weight -2"):
        call(gg.Graph.from_edges(list("ab"), list("bc"), [1, -2], device=device))
    with pytest.raises(ValueError, match="NaN"):
        call(np.array([[0, 1, 0], [1, 0, np.nan], [0, 1, 0]]))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("function", "arguments", "options", "error", "words"),
    [
        (gg.distances, [[0], [3]], {}, ValueError, "targets holds 3"),
        (gg.distances, [["a"]], {}, TypeError, "sources must be"),
        (gg.distances, [], {"direction": "up"}, ValueError, "direction='up'"),
        (gg.distances_within, [-1], {}, ValueError, "cutoff=-1"),
        (gg.distances_within, [np.nan], {}, ValueError, "cutoff=nan"),
        (gg.routes, [[0, 1], [2]], {}, ValueError, "origins has 2 rows, but destinations has 1"),
        (gg.accessibility, [[1, 2], 1], {}, ValueError, "values has shape"),
        (gg.accessibility, [list("abc"), 1], {}, TypeError, "values has dtype"),
        (gg.accessibility, [[1, 2, 3], 1], {"decay": -1}, ValueError, "decay=-1"),
        (gg.eccentricity, [], {"weighted": "length"}, TypeError, "weighted='length'"),
    ],
)
def test_bad_arguments(function, arguments, options, error, words):
    with pytest.raises(error, match=words):
        function(path(3), *arguments, **options)
