"""The kernels for a streamed or split graph, through their drivers, against the resident CPU."""

import networkx as nx
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.calls import assert_alike, assert_like_resident
from tests.distributed.messages import check_messages
from tests.reference import matrix_of, randomly_weighted


@pytest.fixture
def matrix(tune):
    """With a hub, loops and a lone vertex. Under a budget, rows stream in several chunks."""
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    tune("algos.paths.streamed.SHALLOW_ROUNDS", 1)
    tune("algos.programs.reducers.LONG_ROW_TURNS", 2)
    tune("kernels.intersections.cuda.streamed.SHORT_LISTS", 12)
    tune("kernels.communities.cuda.shared_hash.THREADS", 64)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    tune("kernels.intersections.cuda.streamed_triangles.LONG_ROW", 4)
    tune("kernels.intersections.cuda.triangles.HUB_THREADS", 32)
    tune("kernels.intersections.cuda.triangles.TABLE_COUNTS", 4)
    tune("kernels.intersections.cuda.triangles.TABLE_WORDS", 1)
    tune("algos.communities.streamed.split_level.MAX_COPIED_ENTRIES", 40)
    tune("algos.call.EDGE_SHARE", 0)
    tune("graph.placed.PlacedGraph.may_be_resident", lambda graph: graph.device.memory is None)
    graph = nx.disjoint_union(nx.gnm_random_graph(24, 50, seed=2), nx.ring_of_cliques(5, 4))
    graph.add_edges_from((30, other) for other in range(6, 42))
    graph.add_edge(7, 7)
    graph.add_node(44)
    return randomly_weighted(matrix_of(graph))


def split(matrix, ranks=2, memory=10**8, **options):
    return gg.Graph(matrix, device=["cuda"] * ranks, memory=memory, **options)


def test_messages(matrix):
    check_messages("cuda", 100, [2, 100, 0, 30, 60])


@pytest.mark.parametrize("memory", [None, 10**8])
def test_traversals(matrix, memory):
    names = ["bfs", "sssp", "components", "predecessors", "walks"]
    assert_like_resident(split(one_way(matrix), 4, memory, partition="cvc"), names)


def test_a_users_rule_for_stopping(matrix):
    program = gg.VertexProgram(
        lambda value: value,
        "max",
        lambda value: value + 1,
        sums={"total": lambda value: value},
        stop=lambda total: total > 100,
    )
    assert gg.run(split(matrix, memory=None), program, 0).values.tolist() == [3] * 45


def test_chains_that_cross_chunks(matrix):
    chain = randomly_weighted(matrix_of(nx.path_graph(70))).astype("f4")
    assert_like_resident(split(chain, partition="iec"), ["bfs", "sssp"])


@pytest.mark.parametrize("partition", ["oec", "iec"])
def test_hubs_send_from_shared_memory(matrix, partition, renumbering, tune):
    tune("kernels.programs.cuda.virtual_warps.HOT_MEMORY", 0.1)
    graph = split(matrix, memory=None, partition=partition)
    options = {"weighted": False, "tol": 0, "max_iter": 3}
    assert_alike(gg.pagerank(graph, **options), gg.pagerank(matrix, device="cpu", **options), 1e-6)


@pytest.mark.parametrize(("method", "memory"), [("gs", 10**8), ("cw", None), ("vwc", 10**8)])
def test_engines(matrix, method, memory):
    assert_like_resident(split(one_way(matrix), memory=memory), ["bfs"], method=method)


@pytest.mark.parametrize("method", ["auto", "bitmap"])
def test_intersections(matrix, method):
    assert_like_resident(split(matrix), ["common_neighbors"], method=method)


def test_triangles_and_scan(matrix):
    assert_like_resident(split(matrix), ["triangles", "scan", "index"])


def test_triangles_in_long_rows(matrix, tune):
    tune("algos.call.EDGE_SHARE", 3e-5)
    assert_like_resident(split(matrix_of(nx.gnm_random_graph(50, 500, seed=1)), 1), ["triangles"])


@pytest.mark.parametrize(
    ("name", "method", "memory"),
    [("louvain", "sort", 10**8), ("leiden", "auto", 10**8), ("leiden", "auto", None)],
)
def test_communities(matrix, name, method, memory, tune):
    if method == "sort":
        tune("runtime.gpu.Gpu.may_pin", lambda *_: False)
    assert_like_resident(split(matrix, memory=memory), [name], method=method)
