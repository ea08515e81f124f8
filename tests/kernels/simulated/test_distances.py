"""Every kind of search for distances, with every output, on graphs small enough to simulate."""

import logging

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from tests.reference import (
    assert_nearness,
    closeness_and_harmonic,
    matrix_of,
    mixed_graph,
    with_weights,
)
from tests.searches import (
    SEARCH_WAYS,
    assert_accessibility,
    assert_extents,
    assert_matrices,
    assert_routes,
    scipy_distances,
    send_searches,
)

SOURCES, TARGETS = [0, 16, 3, 0, 23], [7, 3, 25, 7]
LOGGED = {
    "in tables": "within 32",
    "one by one": "one by one",
    "in step": "in step",
    "contracted": "contracted",
}

every_kind = pytest.mark.parametrize(
    ("weighted", "dtype"),
    [(True, np.float32), (True, np.float64), (False, np.float32), (False, float)],
)


@pytest.fixture(autouse=True)
def narrow_thresholds(tune, caplog):
    tune("kernels.distances.cuda.nearest_first.FEW_PENDING", 3)
    tune("kernels.distances.cuda.teams.LONG_ROW_ROUNDS", 1)
    tune("kernels.distances.cuda.hash_table.MAX_PROBES", 1)
    caplog.set_level(logging.DEBUG, "gpugraph")
    yield
    assert {one.message for one in caplog.get_records("call") if "CuPy" in one.message} == set()


def example(dtype):
    """It is directed if its weights are float64."""
    matrix = matrix_of(mixed_graph(directed=dtype is not np.float32))
    return with_weights(matrix, [0, 0.25, 0.5, 2], dtype=dtype)


@every_kind
@pytest.mark.parametrize("way", SEARCH_WAYS)
def test_matrices(way, weighted, dtype, tune, caplog):
    send_searches(tune, way)
    matrix = example(dtype)
    cutoff = 2 if way == "in tables" or (way == "in step" and dtype is np.float32) else None
    apart = scipy_distances(matrix, weighted, cutoff, sources=SOURCES)
    graph = gg.Graph(matrix, device="cuda")
    assert_matrices(graph, apart, SOURCES, TARGETS, cutoff, weighted=weighted)
    assert LOGGED.get(way, "each on a block") in caplog.text


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("way", ["tiny", "in tables", "one by one", "in step"])
def test_sums(way, weighted, tune):
    send_searches(tune, way)
    matrix = with_weights(matrix_of(nx.lollipop_graph(4, 3)), [0, 0.25, 2], dtype=np.float32)
    graph, options = gg.Graph(matrix, device="cuda"), {"weighted": weighted, "cutoff": 2}
    assert_nearness(graph, closeness_and_harmonic(matrix, **options), **options)
    values = np.arange(35).reshape(7, 5)
    assert_accessibility(graph, scipy_distances(matrix, **options), values, decay=0.5, **options)


@pytest.mark.parametrize("way", ["tiny", "in tables"])
@pytest.mark.parametrize(("weighted", "dtype"), [(True, np.float32), (True, float), (False, float)])
def test_routes(way, weighted, dtype, tune):
    send_searches(tune, way)
    assert_routes(gg.Graph(example(dtype), device="cuda"), SOURCES, [7, 3, 3, 25, 22], weighted)


@pytest.mark.parametrize("weighted", [False, True])
def test_more_searches_in_step_than_lanes(weighted, tune):
    send_searches(tune, "in step")
    tune("kernels.distances.cuda.lanes.WAKE_SHARE", 2)
    tune("kernels.distances.cuda.columns.BLOCKS_PER_MULTIPROCESSOR", 1)
    matrix = example(np.float32)
    sources = np.arange(40) % 26
    found = gg.distances(matrix, sources, weighted=weighted, device="cuda")
    assert np.array_equal(found, scipy_distances(matrix, weighted, sources=sources))


@pytest.mark.parametrize("direction", ["in", "both"])
def test_directions(direction):
    matrix = example(np.float64)
    apart = scipy_distances(matrix, direction=direction, sources=SOURCES)
    assert_matrices(gg.Graph(matrix, device="cuda"), apart, SOURCES, TARGETS, direction=direction)


@pytest.mark.parametrize("weighted", [False, True])
def test_bounds(weighted, tune):
    send_searches(tune, "in step")
    tune("algos.distances.bounds.PATIENCE", 3)
    matrix = example(np.float32 if weighted else float)
    graph = gg.Graph(matrix, device="cuda")
    assert_extents(graph, scipy_distances(matrix, weighted), weighted=weighted)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("way", ["tiny", "in step"])
def test_kernels_obey_the_stop_flag(way, weighted, tune):
    send_searches(tune, way)
    tune("kernels.primitives.cuda.grid.POLL_LEVELS", 1)
    graph = gg.Graph(example(np.float32), device="cuda")
    graph._placed.device.stop_flag[0] = 1
    assert not gg.harmonic(graph, weighted=weighted).any()
