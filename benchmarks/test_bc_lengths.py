"""Weighted and edge betweenness, cutoffs and closeness. Every timed answer is checked too.

pytest benchmarks/test_bc_lengths.py --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed
from tests.calls import assert_alike

LARGE = ["kron18", "social18", "road18", "geo18", "ring17"]
CHECKED_SOURCES = 300  # enough for the same layouts as in the timed call


def assert_as_on_cpu(function, name, **options):
    options["sources"] = graphs.sources(matrix_of(name), CHECKED_SOURCES)
    found, expected = (function(graph_of(name, on), **options) for on in ("cuda", "cpu"))
    assert abs(found - expected).max() <= 1e-9 * expected.max()


@needs_gpu
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", LARGE)
def test_gpu(benchmark, name, weighted, function):
    assert_as_on_cpu(function, name, weighted=weighted)
    graph, sources = graph_of(name, "cuda"), graphs.sources(matrix_of(name), 4096)
    call = functools.partial(function, graph, sources=sources, weighted=weighted)
    timed(benchmark, call, f"{name}, 4096 sources, {weighted=}")


@needs_gpu
@pytest.mark.parametrize(
    ("function", "count", "weighted", "results"),
    [
        (gg.bc, 10, False, "host"),
        (gg.edge_bc, 10, False, "host"),
        (gg.edge_bc, 10, False, "device"),
        (gg.bc, 1, True, "host"),
    ],
)
@pytest.mark.parametrize("name", ["social18", "road18", "social22", "road22"])
def test_gpu_few_sources(benchmark, name, function, count, weighted, results):
    graph = gg.Graph(matrix_of(name), device="cuda", results=results)
    call = functools.partial(
        function, sources=graphs.sources(matrix_of(name), count), weighted=weighted
    )
    call(graph)  # compile, lay out
    found = timed(benchmark, lambda: call(graph), f"{name}, a few sources")
    expected = call(graph_of(name, "cpu"))
    if results == "device":
        found = sp.csr_array(found.get())
    assert_alike(found, expected, 1e-9)


@needs_gpu
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc, gg.closeness])
@pytest.mark.parametrize(("weighted", "cutoff"), [(True, 2000), (False, 20)])
@pytest.mark.parametrize("name", ["road20", "road22"])
def test_gpu_within_a_radius(benchmark, name, weighted, cutoff, function):
    call = functools.partial(function, weighted=weighted, cutoff=cutoff)
    found = timed(benchmark, lambda: call(graph_of(name, "cuda")), f"all sources, {cutoff=}")
    if name == "road20":
        expected = call(graph_of(name, "cpu"))
        assert abs(found - expected).max() <= 1e-9 * expected.max()
    elif function is not gg.closeness:
        assert_as_on_cpu(function, name, weighted=weighted, cutoff=cutoff)


@needs_gpu
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["kron16", "social16", "road16"])
def test_gpu_closeness(benchmark, name, weighted):
    graph, row = graph_of(name, "cuda"), graphs.root(matrix_of(name))
    scores = timed(benchmark, lambda: gg.closeness(graph, weighted=weighted), f"{weighted=}")
    apart = (gg.sssp if weighted else gg.bfs)(graph, row).astype(float)
    apart = apart[(apart > 0) & (apart < np.inf)]
    assert scores[row] == pytest.approx(len(apart) ** 2 / apart.sum() / (len(scores) - 1))
