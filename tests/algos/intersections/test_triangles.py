"""Common neighbours, similarities, triangles and coefficients, against sets and NetworkX."""

import functools
import logging

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given

import gpugraph as gg
from benchmarks import graphs
from tests import reference
from tests.reference import COUNTING_METHODS, assert_close, assert_same, matrix_of, mixed_graph
from tests.strategies import clustered_matrices

every_method = pytest.mark.parametrize("method", COUNTING_METHODS)

CALLS = {
    "common_neighbors": gg.common_neighbors,
    "similarity": gg.similarity,
    "triangles": gg.triangles,
    "clustering": gg.clustering,
    "scan": functools.partial(gg.scan, eps=0.5, mu=2),
    "ScanIndex": gg.ScanIndex,
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


@functools.cache
def generated(name):
    """A graph with loops at a third of its vertices, and its counts and triangles by SciPy."""
    plain = graphs.build(name).astype(bool).astype(np.int32)
    loops = np.arange(0, plain.shape[0], 3)
    matrix = plain + reference.from_arcs(loops, loops, plain.shape[0])
    counts = (plain @ plain).multiply(plain) + matrix.astype(bool)
    counts.sort_indices()
    return matrix, (counts.data - 1).astype(np.int32), (counts - matrix).sum(axis=1) // 2


@pytest.mark.quick
@every_method
@given(matrix=clustered_matrices())
def test_common_neighbours_of_random_graphs(matrix, method, device):
    counts = gg.common_neighbors(matrix, method=method, device=device)
    assert isinstance(counts, sp.csr_array)
    assert (counts.indptr == matrix.indptr).all()
    assert (counts.indices == matrix.indices).all()
    assert_same(counts.data, reference.common_neighbours(matrix))


@pytest.mark.quick
@given(matrix=clustered_matrices())
def test_triangles_and_coefficients_of_random_graphs(matrix, device):
    graph = gg.Graph(matrix, device=device)
    theirs = nx.from_scipy_sparse_array(matrix)
    assert_same(gg.triangles(graph), np.array(list(nx.triangles(theirs).values()), np.int64))
    assert_close(gg.clustering(graph), list(nx.clustering(theirs).values()))


@every_method
@pytest.mark.parametrize("name", ["kron13", "social13", "geo13", "road15"])
def test_generated_graphs(name, method, device, renumbering):
    matrix, counts, triangles = generated(name)
    for graph in (matrix, gg.Graph(matrix, device=device)):
        assert_same(gg.common_neighbors(graph, method=method, device=device).data, counts)
        assert_same(gg.triangles(graph, device=device), triangles.astype(np.int64))


@every_method
def test_small_batches_and_pieces(method, device, tune):
    tune("runtime.tuning.BATCH_SECONDS", 1e-3)
    tune("runtime.tuning.GPU_EDGES_PER_MULTIPROCESSOR_SECOND", 1e5)
    tune("runtime.tuning.CPU_EDGES_PER_THREAD_SECOND", 1e6)
    tune("layouts.oriented.ARCS_PER_PIECE", 7)
    matrix, counts, triangles = generated("kron11")
    assert_same(gg.common_neighbors(matrix, method=method, device=device).data, counts)
    assert_same(gg.triangles(matrix, device=device), triangles.astype(np.int64))


@pytest.mark.quick
@every_method
def test_measures(method, device):
    theirs = mixed_graph()
    matrix = matrix_of(theirs)
    theirs.remove_edges_from(nx.selfloop_edges(theirs))
    near = [set(theirs[vertex]) for vertex in sorted(theirs)]
    definitions = {
        "jaccard": lambda u, v: next(nx.jaccard_coefficient(theirs, [(u, v)]))[2],
        "cosine": lambda u, v: len(near[u] & near[v]) / (len(near[u]) * len(near[v])) ** 0.5,
        "overlap": lambda u, v: len(near[u] & near[v]) / min(len(near[u]), len(near[v])),
        "scan": lambda u, v: (
            len((near[u] | {u}) & (near[v] | {v}))
            / ((len(near[u]) + 1) * (len(near[v]) + 1)) ** 0.5
        ),
    }
    for measure, define in definitions.items():
        found = gg.similarity(matrix, measure, method=method, device=device)
        expected = [define(u, v) if u != v else 0 for u, v in np.transpose(matrix.nonzero())]
        assert_close(found.data, expected)
        assert_same(found.data, gg.similarity(matrix, measure, device="cpu").data)
    assert_same(gg.similarity(matrix).data, gg.similarity(matrix, "jaccard").data)


def test_a_triangles_edge_and_a_lone_edge_are_fully_similar(device):
    graph = gg.Graph.from_edges([0, 1, 2, 3], [1, 2, 0, 4], device=device)
    assert gg.similarity(graph, "scan").data.tolist() == [1] * 8


@every_method
@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, method, device):
    graph = gg.Graph(dense, device=device)
    n = len(dense)
    assert_same(gg.triangles(graph), np.zeros(n, np.int64))
    assert_same(gg.clustering(graph), np.zeros(n))
    for call in (gg.common_neighbors, gg.similarity):
        found = call(graph, method=method)
        assert (found.shape, found.nnz, found.sum()) == ((n, n), np.count_nonzero(dense), 0)


@every_method
def test_a_star_and_two_hubs_of_a_million(method, device):
    assert not gg.common_neighbors(reference.star(10**6), method=method, device=device).sum()
    graph = gg.Graph(reference.two_hubs(10**6), device=device)
    counts = gg.common_neighbors(graph, method=method)
    assert counts[0, 1] == counts[1, 0] == 10**6
    assert np.count_nonzero(counts.data == 1) == 4 * 10**6
    assert gg.triangles(graph).tolist() == [10**6] * 2 + [1] * 10**6
    assert gg.clustering(graph)[:3].tolist() == [2 / (10**6 + 1)] * 2 + [1]


@every_method
def test_a_clique(method, device):
    n = 3000 if device == "cuda" else 600
    graph = gg.Graph(reference.clique(n), device=device)
    assert (gg.common_neighbors(graph, method=method).data == n - 2).all()
    assert (gg.triangles(graph) == (n - 1) * (n - 2) // 2).all()


def test_hubs_that_are_numbered_far_apart(device):
    """More hubs than a block's table spans."""
    matrix = graphs.shuffled(sp.kron(sp.eye_array(550), reference.clique(130), "csr"))
    matrix.eliminate_zeros()
    graph = gg.Graph(matrix, device=device)
    assert (gg.triangles(graph) == 129 * 128 // 2).all()
    assert (gg.common_neighbors(graph).data == 128).all()


def test_weights_and_storage_do_not_matter(device):
    matrix = matrix_of(mixed_graph())
    expected = reference.common_neighbours(matrix)
    weighted = reference.with_weights(matrix, [0, -1, 2.5])
    for given_as in (weighted, sp.csr_matrix(weighted), weighted.tocsc(), matrix.toarray()):
        assert_same(gg.common_neighbors(given_as, device=device).data, expected)
    clashing = gg.Graph.from_edges([0, 1, 2, 0], [1, 2, 0, 1], [1, 1, 1, 5], device=device)
    assert gg.triangles(clashing).tolist() == [1, 1, 1]


def test_changing_a_result_leaves_the_graph_alone(device):
    matrix = sp.csr_array(matrix_of(mixed_graph()))
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    graph = gg.Graph(matrix, device=device)
    before = matrix.copy()
    gg.common_neighbors(graph).eliminate_zeros()
    assert_same(matrix.indices, before.indices)
    assert_same(gg.common_neighbors(graph).data, reference.common_neighbours(before))


@every_method
def test_a_budget_changes_nothing_or_is_refused(method, device):
    matrix, counts, _ = generated("social13")
    outcomes = set()
    for memory in (20_000, 2**20, 2**22, 2**23, 2**24):
        try:
            graph = gg.Graph(matrix, device=device, memory=memory)
            assert_same(gg.common_neighbors(graph, method=method).data, counts)
            outcomes.add("same")
        except MemoryError as error:
            outcomes.add("refused" if f"{memory:,} bytes are allowed" in str(error) else error)
    assert outcomes == {"same", "refused"}


def test_the_pool_of_bitmaps_follows_the_budget(gpu):
    matrix = graphs.build("road18")  # a bitmap for every block would take over 100 MB
    graph = gg.Graph(matrix, device=gpu, memory=48_000_000)
    assert gg.common_neighbors(graph, method="bitmap").nnz == matrix.nnz
    assert graph._placed.device._pool.total_bytes() <= 48_000_000


@every_call
@pytest.mark.parametrize(
    ("dense", "options", "words"),
    [
        ([[0, 1, 1], [1, 0, 1], [1, 0, 0]], {}, r"edge \(1, 2\) but not \(2, 1\)"),
        ([[0, 1], [2, 0]], {}, r"\(0, 1\) has weight 1.* \(1, 0\) has weight 2"),
        ([[0, 1], [1, 0]], {"directed": True}, "built with directed=True"),
    ],
    ids=["missing", "unequal", "declared"],
)
def test_a_directed_graph_is_refused(call, dense, options, words, device):
    if call is gg.clustering:
        pytest.skip("it takes directed graphs")
    with pytest.raises(ValueError, match=f"{words}.*directed=False"):
        call(dense, device=device, **options)
    call(dense, device=device, directed=False)


@pytest.mark.parametrize("memory", [None, 4_000_000])
def test_the_refusal_names_the_edge_by_its_ids(memory, device):
    matrix = graphs.build("social14").tolil()
    tail, head = 16_000, matrix.rows[16_000][2]
    matrix[head, tail] = 0
    ids = [f"v{row}" for row in range(2**14)]
    graph = gg.Graph(matrix.tocsr(), ids=ids, device=device, memory=memory)
    with pytest.raises(ValueError, match=rf"edge \('v{tail}', 'v{head}'\) but not"):
        gg.triangles(graph)


@every_call
def test_bad_options_are_named(call):
    with pytest.raises(TypeError, match="progress='yes'"):
        call([[0]], progress="yes")
    if call not in (gg.triangles, gg.clustering):
        with pytest.raises(ValueError, match=r"method='hash'.*'merge', 'bitmap'"):
            call([[0]], method="hash")


def test_an_unknown_measure_is_named():
    with pytest.raises(ValueError, match=r"measure='dice'.*'jaccard'"):
        gg.similarity([[0]], "dice")


def test_the_choice_is_logged_and_progress_shown(caplog, capsys):
    with caplog.at_level(logging.INFO, "gpugraph"):
        gg.triangles(reference.clique(5), progress=True, device="cpu")
    assert "each triangle once" in caplog.text
    assert "100%" in capsys.readouterr().err
