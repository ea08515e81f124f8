"""The frontier, union-find and sweep kernels, through their real drivers."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import gpugraph as gg
from tests import programs
from tests.algos.paths.directions import along
from tests.reference import (
    SWEEP_METHODS,
    assert_same,
    components,
    depths,
    distances,
    grid,
    matrix_of,
    mixed_graph,
    power_iteration,
    with_weights,
)
from tests.strategies import weighted_matrices

both_kinds = pytest.mark.parametrize("directed", [False, True])


def shapes(directed):
    hubs = nx.gnm_random_graph(90, 260, seed=1, directed=directed)
    hubs.add_edges_from((vertex, 90) for vertex in range(20, 80))
    hubs.add_edges_from((0, vertex) for vertex in range(40, 85))
    nx.add_path(hubs, range(90, 120))
    nx.add_star(hubs, range(120, 165))
    nx.add_cycle(hubs, [100, *range(165, 180)])
    return [matrix_of(hubs), grid(9), matrix_of(mixed_graph(directed))]


def tuned(method):
    sizes = {"gs": {"shard_size": 7}, "cw": {"shard_size": 6}, "vwc": {"virtual_warp": 4}}
    return {"method": method, "device": "cuda", **sizes.get(method, {})}


@pytest.fixture(autouse=True)
def short_rows_and_launches(tune):
    tune("algos.programs.engines.LONG_ROW_TURNS", 1)
    tune("algos.programs.sweeps.MAX_FIRST_SWEEPS", 2)
    tune("layouts.in_edges.PIECE_LENGTH", 5)
    tune("kernels.paths.cuda.relax.CHAIN_STEPS", 9)
    tune("kernels.paths.cuda.search.ROUNDS_PER_LAUNCH", 6)


@both_kinds
@pytest.mark.parametrize(("pull_share", "deep_share"), [(0, 1), (14, 8), (10**6, 3)])
def test_breadth_first(directed, pull_share, deep_share, tune):
    tune("kernels.paths.cuda.search.PULL_SHARE", pull_share)
    tune("kernels.paths.cuda.search.DEEP_SHARE", deep_share)
    tune("kernels.paths.cuda.search.OWN_EDGES", 4)
    for matrix in shapes(directed):
        graph = gg.Graph(matrix, device="cuda")
        for source in (0, [3, 20]):
            assert_same(gg.bfs(graph, source), depths(matrix, source))


@both_kinds
@pytest.mark.parametrize(("dtype", "round_edges"), [(np.float32, 8), (np.float64, 10**6)])
def test_weighted_paths(directed, dtype, round_edges, tune):
    tune("kernels.paths.cuda.search.NARROW_EDGES", round_edges)
    tune("kernels.paths.cuda.relax.LOCAL_STEPS", 4)
    for matrix in shapes(directed):
        matrix = with_weights(matrix, [0, 1, 2, 7, 4096], dtype=dtype)
        assert_same(gg.sssp(matrix, 0, device="cuda"), distances(matrix, 0).astype(dtype))


@pytest.mark.parametrize(("direction", "dtype"), [("both", np.float32), ("in", np.float64)])
def test_cutoffs(direction, dtype, tune):
    tune("kernels.paths.cuda.search.PULL_SHARE", 10**6)
    matrix = with_weights(shapes(directed=True)[0], [0, 1, 2, 7], dtype=dtype)
    edges = along(matrix, direction)
    graph = gg.Graph(matrix, device="cuda")
    for source, cutoff in (0, 0), (0, 2), (90, 2), (100, 12):
        limits = {"cutoff": cutoff, "direction": direction}
        hops, lengths = depths(edges, source), distances(edges, source).astype(dtype)
        hops[hops > cutoff] = -1
        lengths[lengths > cutoff] = np.inf
        assert_same(gg.bfs(graph, source, **limits), hops)
        assert_same(gg.sssp(graph, source, **limits), lengths)


@given(matrix=weighted_matrices())
def test_random_graphs(matrix):
    graph = gg.Graph(matrix, device="cuda")
    assert_same(gg.bfs(graph, 0), depths(matrix, 0))
    assert_same(gg.sssp(graph, 0), distances(matrix, 0))


@both_kinds
def test_union_find(directed):
    for matrix in shapes(directed):
        labels = gg.connected_components(gg.Graph(matrix, device="cuda"))
        assert_same(labels, components(matrix))


def test_kernels_obey_the_stop_flag(tune):
    tune("kernels.primitives.cuda.grid.POLL_LEVELS", 2)
    graph = gg.Graph(grid(5), device="cuda")
    graph._placed.device.stop_flag[0] = 1
    assert gg.bfs(graph, 0)[-1] == -1
    launches = []
    tune("runtime.progress.Progress.advance", lambda _, sweeps: launches.append(sweeps))
    gg.pagerank(graph, tol=0, max_iter=2)
    assert launches == [0, 1, 1]


@both_kinds
@pytest.mark.parametrize("method", SWEEP_METHODS)
def test_built_in_programs(method, directed):
    matrix = with_weights(matrix_of(mixed_graph(directed)), [1, 2, 5], dtype=np.float32)
    assert_same(gg.bfs(matrix, 0, **tuned(method)), depths(matrix, 0))
    assert_same(gg.sssp(matrix, 0, **tuned(method)), distances(matrix, 0).astype(np.float32))
    assert_same(gg.connected_components(matrix, **tuned(method)), components(matrix))
    ranks = gg.pagerank(matrix, weighted=directed, tol=0, max_iter=4, **tuned(method))
    np.testing.assert_allclose(ranks, power_iteration(matrix if directed else matrix > 0, 4), 1e-5)


@pytest.mark.parametrize("method", ["cw", "vwc"])  # the others reduce as one of these does
@pytest.mark.parametrize("check", programs.CHECKS)
def test_users_programs(check, method):
    check(with_weights(matrix_of(mixed_graph(True)), [1, 2, 5]), **tuned(method))


def test_renumbering(renumbering, caplog):
    caplog.set_level("INFO", "gpugraph")
    matrix = with_weights(matrix_of(mixed_graph(True)), [1, 2, 5])
    restart = np.arange(matrix.shape[0])
    ranks = gg.pagerank(gg.Graph(matrix, device="cuda"), personalization=restart, tol=0, max_iter=3)
    assert "renumbered" in caplog.text
    np.testing.assert_allclose(ranks, power_iteration(matrix, 3, restart=restart), 1e-5)
