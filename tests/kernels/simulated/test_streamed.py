"""The kernels for a streamed or split graph, through their drivers, against the resident CPU."""

import networkx as nx
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.calls import assert_like_resident
from tests.reference import matrix_of, randomly_weighted


@pytest.fixture
def matrix(tune):
    """With a hub, loops and a lone vertex. Every rank's rows come in several chunks."""
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    tune("algos.paths.streamed.SHALLOW_ROUNDS", 1)
    tune("algos.programs.streamed.LONG_ROW_TURNS", 2)
    tune("kernels.intersections.cuda.streamed.SHORT_LISTS", 12)
    tune("kernels.communities.cuda.shared_hash.THREADS", 64)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    tune("algos.call.EDGE_SHARE", 0)
    graph = nx.disjoint_union(nx.gnm_random_graph(24, 50, seed=2), nx.ring_of_cliques(5, 4))
    graph.add_edges_from((30, other) for other in range(6, 42))
    graph.add_edge(7, 7)
    graph.add_node(44)
    return randomly_weighted(matrix_of(graph))


def split(matrix, ranks=2, **options):
    return gg.Graph(matrix, device=["cuda"] * ranks, **options)


def test_traversals(matrix):
    names = ["bfs", "sssp", "components", "predecessors", "walks"]
    assert_like_resident(split(one_way(matrix), 4, partition="cvc"), names)


@pytest.mark.parametrize("method", ["gs", "cw", "vwc"])
def test_engines(matrix, method):
    assert_like_resident(split(one_way(matrix)), ["bfs"], method=method)


@pytest.mark.parametrize("method", ["auto", "bitmap"])
def test_intersections(matrix, method):
    assert_like_resident(split(matrix), ["common_neighbors"], method=method)


def test_triangles_and_scan(matrix):
    assert_like_resident(split(matrix), ["triangles", "scan", "index"])


@pytest.mark.parametrize(("name", "method"), [("louvain", "sort"), ("leiden", "auto")])
def test_communities(matrix, name, method, tune):
    if method == "sort":
        tune("runtime.gpu.Gpu.may_pin", lambda *_: False)
    assert_like_resident(split(matrix), [name], method=method)
