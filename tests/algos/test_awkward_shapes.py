"""Graphs that are too thin for a GPU, or lie in many pieces: the answers, and who finds them."""

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs, shapes
from tests.calls import assert_alike
from tests.reference import assert_shares, igraph_bc
from tests.searches import scipy_distances

HANDED_OVER = "the host's cores take over"


@pytest.fixture(autouse=True)
def logged(caplog):
    caplog.set_level("INFO", "gpugraph")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", shapes.SHAPES)
def test_against_igraph(name, weighted, device):
    matrix = shapes.SHAPES[name](600 if shapes.SHAPES[name] in shapes.DEEP else 9000)
    graph = gg.Graph(matrix, device=device)
    assert_shares(graph, igraph_bc(matrix, graph.directed, weighted), weighted=weighted)


@pytest.mark.parametrize("name", ["comb", "ladder", "band"])
def test_a_thin_search_from_one_source_moves_to_the_host(name, gpu, caplog):
    matrix = shapes.SHAPES[name](100_000)
    graph, apart = gg.Graph(matrix, device=gpu), scipy_distances(matrix, sources=0)
    assert_alike(gg.sssp(graph, 0), apart.astype(np.float32))
    assert caplog.text.count(HANDED_OVER) == 1
    assert_alike(gg.bfs(graph, 0), scipy_distances(matrix, False, sources=0).astype(np.int32))
    assert_alike(gg.predecessors(graph, 0), gg.predecessors(matrix, 0, device="cpu"))
    assert_alike(gg.distances(graph, [0])[0], apart.astype(np.float32))
    caplog.clear()
    assert gg.diameter(graph) == gg.diameter(matrix, device="cpu")
    assert HANDED_OVER in caplog.text


@pytest.mark.parametrize(
    ("name", "weighted"),
    [("barbell", False), ("directed_path", False), ("path_with_hub", True), ("band", True)],
)
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc, gg.harmonic])
def test_a_few_thin_searches_move_to_the_host(function, name, weighted, gpu, caplog):
    matrix, options = shapes.SHAPES[name](100_000), {"sources": [0, 50_000], "weighted": weighted}
    expected = function(matrix, device="cpu", **options)
    assert_alike(function(matrix, device=gpu, **options), expected, 1e-9)
    assert HANDED_OVER in caplog.text or function is gg.harmonic


def test_named_methods_and_ranks_stay_on_the_gpu(gpu, caplog):
    matrix = shapes.directed_path(30_000)
    expected = gg.bc(matrix, sources=0, device="cpu")
    assert_alike(gg.bc(matrix, sources=0, method="work-efficient", device=gpu), expected)
    assert_alike(gg.bc(gg.Graph(matrix, device=[gpu] * 2), sources=0), expected)
    assert HANDED_OVER not in caplog.text


@pytest.mark.parametrize("name", ["road12", "road18", "oneway16", "geo16", "kron16", "ring16"])
def test_ordinary_graphs_stay_on_the_gpu(name, gpu, caplog):
    matrix = graphs.build(name)
    graph, sources = gg.Graph(matrix, device=gpu), graphs.sources(matrix, 3)
    for source in sources:
        gg.predecessors(graph, source)
    for weighted in (False, True):
        options = {"sources": sources, "weighted": weighted}
        expected = gg.bc(matrix, device="cpu", **options)
        assert_alike(gg.bc(graph, **options), expected, 1e-9)
        gg.distances(graph, **options)
    assert HANDED_OVER not in caplog.text


def test_a_few_sources_on_a_long_path_need_no_search(gpu, caplog):
    matrix = shapes.path(1_000_000)
    assert_alike(gg.bc(matrix, k=8, device=gpu), gg.bc(matrix, k=8, device="cpu"), 1e-9)
    assert "searching 0 of 1000000 vertices" in caplog.text


@pytest.mark.parametrize("shape", shapes.SCATTERED)
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc, gg.closeness])
def test_searches_that_end_nearby_use_tables(function, shape, gpu, caplog):
    matrix = shape(60_000)
    assert_alike(function(matrix, device=gpu), function(matrix, device="cpu"), 1e-9)
    assert "stayed near" in caplog.text
