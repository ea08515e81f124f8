"""All that runs on the frontier engine, on many graphs, and on shapes that are deep or dense."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given

import gpugraph as gg
from benchmarks import graphs
from tests import structure
from tests.calls import assert_alike, looped
from tests.reference import (
    assert_same,
    chain,
    clique,
    dag,
    from_arcs,
    path,
    star,
    two_cycles,
    with_weights,
)
from tests.strategies import undirected_matrices, weighted_matrices

MILLION = 10**6


@pytest.mark.quick
@given(matrix=weighted_matrices() | undirected_matrices(weights=(-np.inf, -1, 0, 1, 1, 7, np.inf)))
def test_random_graphs(matrix, device):
    structure.assert_peeled_and_joined(gg.Graph(matrix, device=device))


@pytest.mark.parametrize("name", ["kron10", "social11", "geo12", "road14", "web13", "oneway14"])
def test_generated_graphs(name, device, tune):
    tune("kernels.frontier.cpu.traversal.SERIAL_WORK", 50)
    tune("kernels.frontier.cpu.traversal.WORK_PER_CALL", 3000)
    tune("kernels.frontier.cpu.traversal.THREAD_QUEUE", 5)
    tune("kernels.components.cpu.depth_first.STEPS_PER_CALL", 100)
    tune("runtime.cores.MIN_SHARED_WORK", 0)
    structure.assert_peeled_and_joined(gg.Graph(looped(name), device=device))


@pytest.mark.parametrize("name", ["kron16", "social17", "geo17", "web17", "oneway18"])
def test_a_gpu_agrees_with_the_cpu(name, gpu):
    matrix = graphs.build(name)
    on_cpu, on_gpu = (gg.Graph(matrix, device=device) for device in ("cpu", gpu))
    functions = gg.strong_components, gg.core_number, gg.truss_number, gg.spanning_forest
    for function in functions[: 2 if on_cpu.directed else 4]:
        expected = function(on_cpu)
        for _ in range(5):
            assert_alike(function(on_gpu), expected)


def test_deep_directed_graphs(device):
    rows = np.arange(MILLION, dtype=np.int32)
    assert_same(gg.strong_components(chain(MILLION), device=device), rows)
    assert_same(gg.core_number(chain(MILLION), direction="in", device=device), 0 * rows)
    cycle = chain(MILLION) + from_arcs(rows[-1:], rows[:1], MILLION)
    assert_same(gg.strong_components(cycle, device=device), 0 * rows)
    assert_same(gg.strong_components(two_cycles(MILLION), device=device), rows // 2)
    assert_same(gg.strong_components(dag(MILLION), device=device), rows)


@pytest.mark.parametrize("shape", [path, star])
def test_trees_of_a_million(shape, device):
    matrix = sp.csr_array(shape(MILLION), dtype=float)
    matrix.data = np.add(*matrix.tocoo().coords, dtype=float)  # so that the trees hang in one chain
    graph = gg.Graph(matrix, device=device)
    assert set(gg.core_number(graph)) == {1}
    assert set(gg.truss_number(graph).data) == {2}
    assert (gg.spanning_forest(graph) != matrix).nnz == 0


def test_a_clique(device):
    n = 2000 if device == "cuda" else 500
    graph = gg.Graph(clique(n), device=device)
    assert set(gg.core_number(graph)) == {n - 1}
    assert set(gg.truss_number(graph).data) == {n}
    assert gg.spanning_forest(graph)[[0]].nnz == n - 1  # ties go to the lower rows
    matrix = with_weights(clique(300), [1, 2, 3, 4])
    assert_alike(gg.spanning_forest(matrix, device=device), structure.spanning_forest(matrix))


def test_a_tube_of_triangles_hands_its_thin_rounds_to_the_host(gpu, caplog):
    caplog.set_level("INFO", "gpugraph")
    rows = np.arange(100_000)
    tube = sum(from_arcs(rows[:-gap], rows[gap:], len(rows)) for gap in (1, 6, 7))
    graph = gg.Graph(tube + tube.T, device=gpu, results="device")
    assert set(gg.truss_number(graph).data.tolist()) <= {2, 3}
    assert gg.core_number(graph).get().max() == 3
    assert caplog.text.count("the host's cores take over") == 2
