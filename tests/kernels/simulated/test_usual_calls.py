"""Each function with its usual options and dtypes, so that a wheel has the kernels for them all.

None may leave an operation to CuPy, which would compile a kernel for it.
"""

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.calls import CALLS, NAMED_METHODS, TOLERANCES, UNDIRECTED, assert_alike
from tests.reference import matrix_of, randomly_weighted

both_dtypes = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def small_matrix(dtype, directed=False):
    """Cliques in a ring, with a hanging path and a loop."""
    graph = nx.ring_of_cliques(3, 4)
    graph.add_edges_from([(0, 12), (12, 13), (5, 5)])
    matrix = randomly_weighted(matrix_of(graph)).astype(dtype)
    return one_way(matrix) if directed else matrix


def check(call, matrix, tolerance=1e-5, **options):
    expected = call(gg.Graph(matrix, device="cpu"), **options)
    assert_alike(call(gg.Graph(matrix, device="cuda"), **options), expected, tolerance)


@pytest.fixture(autouse=True)
def nothing_left_to_cupy(caplog, tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    tune("kernels.communities.cuda.shared_hash.THREADS", 64)
    tune("kernels.communities.cuda.sorted_rows.THREADS", 32)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    caplog.set_level("DEBUG", "gpugraph")
    yield
    assert {one.message for one in caplog.get_records("call") if "CuPy" in one.message} == set()


@both_dtypes
@pytest.mark.parametrize("name", [name for name in CALLS if name not in ("widest", "walks")])
def test_plain_call(name, dtype):
    directed = dtype is np.float64 and name not in UNDIRECTED
    check(CALLS[name], small_matrix(dtype, directed), TOLERANCES.get(name, 0))


@both_dtypes
@pytest.mark.parametrize("index_type", [np.int32, np.int64])
def test_building(index_type, dtype):
    matrix = small_matrix(dtype, directed=True)
    matrix.indices = matrix.indices.astype(index_type)
    ends = matrix.tocoo().coords
    for build in (
        lambda device: gg.Graph(matrix, device=device),
        lambda device: gg.Graph(matrix.tocoo(), directed=False, duplicates="sum", device=device),
        lambda device: gg.Graph.from_edges(*ends, matrix.data, device=device),
    ):
        assert_alike(build("cuda").to_scipy(), build("cpu").to_scipy())


@both_dtypes
@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("personalization", [None, {3: 1}])
def test_pagerank(personalization, weighted, is_large, dtype, request, tune):
    if is_large:
        request.getfixturevalue("renumbering")
    tune("algos.ranking.pagerank.precisions", lambda *_: [(np.float32, 1), (np.float64, 1)])
    options = {"personalization": personalization, "weighted": weighted, "tol": 0}
    check(gg.pagerank, small_matrix(dtype), **options)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_spectral_rankings(weighted, is_large, request, tune):
    if is_large:
        request.getfixturevalue("renumbering")
    tune("algos.ranking.power.FIRST_STAGE", 2)
    matrix = small_matrix(np.float32)
    check(gg.katz, matrix, weighted=weighted, alpha=1e-4)
    check(gg.eigenvector, matrix, weighted=weighted, tol=0.05)


@both_dtypes
def test_derived_graphs(dtype):
    def derived(graph):
        part = graph.largest_component(strong=True).reverse().to_undirected("sum")
        return part.to_scipy(), graph.degree(weighted=True), gg.clustering(part, weighted=True)

    check(derived, small_matrix(dtype, directed=True))
    check(gg.spanning_forest, small_matrix(dtype), maximum=True)


@pytest.mark.parametrize("lengths", [None, np.float32, np.float64])
@pytest.mark.parametrize("route", ["auto", "auto/laid out", "auto/in tables"], indirect=True)
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc])
@pytest.mark.parametrize("device", ["cuda"])
def test_searches(function, route, lengths, request, tune):
    cutoff = 2 if "in tables" in request.node.name else None
    tune("kernels.centrality.cuda.table_sizes", lambda *_: [32])
    check(function, small_matrix(lengths), weighted=bool(lengths), cutoff=cutoff, k=2)


@both_dtypes
@pytest.mark.parametrize("method", NAMED_METHODS["bc"])
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc])
def test_named_searches_by_length(function, method, dtype):
    check(function, small_matrix(dtype), weighted=True, method=method, k=2)


@pytest.mark.parametrize("shared_share", [0, 1])
@pytest.mark.parametrize("route", ["auto/in tiles"], indirect=True)
@pytest.mark.parametrize("device", ["cuda"])
def test_tiles(route, shared_share, tune):
    tune("kernels.centrality.cuda.tiles.SHARED_SHARE", shared_share)
    check(gg.bc, small_matrix(np.float32), k=2)
    check(gg.edge_bc, small_matrix(np.float32), k=2)


@both_dtypes
@pytest.mark.parametrize("weighted", [False, True])
def test_communities_of_a_large_graph(weighted, dtype, tune):
    tune("kernels.communities.cuda.sorted_rows.MAX_VERTICES", 0)
    check(gg.leiden, small_matrix(dtype), weighted=weighted)


@pytest.mark.parametrize("name", ["similarity", "scan"])
def test_intersections_of_a_large_graph(name, renumbering, rounds):
    check(CALLS[name], small_matrix(np.float32))
