"""The frontier engine, with each algorithm's rules and with active programs."""

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from tests import active_programs, structure
from tests.reference import assert_same, from_arcs, matrix_of, mixed_graph, with_weights


@pytest.fixture(autouse=True)
def short_rows_and_queues(tune):
    tune("kernels.frontier.cuda.advance.LONG_ROW", 6)
    tune("kernels.frontier.cuda.advance.PIECE", 4)
    tune("kernels.frontier.cuda.traversal.WARP_QUEUE", 68)
    tune("kernels.frontier.cuda.traversal.WORK_PER_BLOCK", 16)
    tune("kernels.frontier.cuda.traversal.THREADS", 64)
    tune("kernels.frontier.cuda.traversal.LOCAL_STEPS", 2)
    tune("kernels.programs.cuda.frontiers.EARLY_ROW", 4)
    tune("algos.frontier.ROUNDS_PER_BATCH", 5)
    tune("algos.programs.engines.LONG_ROW_TURNS", 2)
    tune("algos.programs.sweeps.MAX_FIRST_SWEEPS", 2)
    tune("layouts.in_edges.PIECE_LENGTH", 5)


def network(directed):
    """Dense in one place, with a hub, a chain, and more vertices than the grid has threads."""
    dense = nx.gnm_random_graph(16, 70, seed=1, directed=directed)
    sparse = nx.gnm_random_graph(100, 110, seed=2, directed=directed)
    joined = nx.disjoint_union_all([mixed_graph(directed), dense, sparse])
    joined.add_edges_from((0, vertex) for vertex in range(25, 70))
    return with_weights(matrix_of(joined), [1, 2, 5])


@pytest.mark.parametrize("directed", [False, True])
def test_rules(directed, tune):
    tune("algos.forests.spanning.LIGHT_EDGES_PER_VERTEX", 0.5)
    structure.assert_peeled_and_joined(gg.Graph(network(directed), device="cuda"))


def test_the_stop_flag_ends_a_launch(tune):
    graph = gg.Graph(matrix_of(mixed_graph()), device="cuda")
    graph._placed.device.stop_flag[0] = 1
    launches = []
    tune("runtime.progress.Progress.advance", lambda _, rounds: launches.append(rounds))
    gg.core_number(graph)
    assert set(launches[1:]) == {1}


def test_thin_work_goes_to_the_host(tune, caplog):
    tune("algos.frontier.FREE_THIN_ROUNDS", 0)
    caplog.set_level("INFO", "gpugraph")
    chain = from_arcs(np.arange(60), np.arange(1, 61), 61)
    assert_same(gg.strong_components(chain, device="cuda"), np.arange(61, dtype=np.int32))
    structure.assert_peeled_and_joined(
        gg.Graph(nx.to_scipy_sparse_array(nx.triangular_lattice_graph(6, 12)), device="cuda")
    )
    assert "host's cores take over" in caplog.text


@pytest.mark.parametrize("name", active_programs.CASES)
def test_active_programs(name, tune):
    tune("algos.programs.engines._max_pushed", lambda graph: graph.m // 3)
    active_programs.check(name, gg.Graph(network(True), device="cuda"))


def test_pulling_from_hot_vertices(renumbering, tune):
    tune("algos.programs.engines._max_pushed", lambda graph: 20)
    active_programs.check("shortest paths", gg.Graph(network(True), device="cuda"))


def test_shards_fall_silent_and_know_their_targets():
    graph = gg.Graph(with_weights(matrix_of(mixed_graph(True)), [1, 2, 5]), device="cuda")
    for name in "pulses", "levelling":
        active_programs.check(name, graph, method="cw", shard_size=3)


def test_split():
    matrix = with_weights(matrix_of(mixed_graph(True)), [1, 2, 5])
    active_programs.check("levelling", gg.Graph(matrix, device=["cuda"] * 2))
