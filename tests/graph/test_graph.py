"""Graph: what it accepts, what it means by it, and what it refuses."""

import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import assert_close, matrix_of, mixed_graph, networkx_bc
from tests.strategies import undirected_matrices

PATH = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def dense(graph):
    return graph.to_scipy().toarray().tolist()


def damaged(layout="csr", **arrays):
    """The path of three with some arrays replaced, behind SciPy's back."""
    matrix = sp.csr_array(PATH, dtype=float).asformat(layout)
    for name, values in arrays.items():
        getattr(matrix, name)[:] = values
    return matrix


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format(device, layout, kind, directed):
    network = mixed_graph(directed)
    matrix = matrix_of(network)
    graph = gg.Graph(getattr(sp, f"{layout}_{kind}")(matrix), device=device)
    assert (graph.n_vertices, graph.n_edges) == (len(network), network.number_of_edges())
    assert graph.directed is directed
    assert dense(graph) == matrix.toarray().tolist()
    assert_close(gg.bc(graph), networkx_bc(network))


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i4", "u8", "f2", "f4", "f8", "g", ">f8"])
def test_every_real_dtype(device, dtype):
    forms = [PATH.astype(dtype)]
    if dtype not in ("f2", ">f8"):
        forms.append(sp.csr_array(forms[0]))
    for form in forms:
        graph = gg.Graph(form, device=device)
        assert dense(graph) == PATH.tolist()
        assert graph.to_scipy().dtype == (np.float32 if dtype == "f4" else np.float64)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("shuffled", [False, True])
def test_memory_mapped_and_unsorted_input_is_left_alone(device, index_type, shuffled, tmp_path):
    network = mixed_graph()
    matrix = matrix_of(network)
    if shuffled:
        for start, end in zip(matrix.indptr, matrix.indptr[1:], strict=False):
            matrix.indices[start:end] = matrix.indices[start:end][::-1]
    before = matrix.indices.copy()
    for name in ("indptr", "indices", "data"):
        np.save(tmp_path / name, getattr(matrix, name).astype(index_type))
        setattr(matrix, name, np.load(tmp_path / f"{name}.npy", mmap_mode="r"))
    assert_close(gg.bc(matrix, device=device), networkx_bc(network))
    assert (matrix.indices == before).all()


def test_repeated_entries_add_up_after_widening(device):
    values = np.array([100, 100, 100], np.int8)
    as_csr = sp.csr_array((values, [1, 1, 1], [0, 3, 3]), shape=(2, 2))
    as_coo = sp.coo_array((values, ([0, 0, 0], [1, 1, 1])), shape=(2, 2))
    for matrix in (as_csr, as_coo):
        assert dense(gg.Graph(matrix, device=device)) == [[0, 300], [0, 0]]
        with pytest.raises(ValueError, match="from_edges"):
            gg.Graph(matrix, duplicates="min", device=device)
        assert matrix.nnz == 3


def test_a_stored_zero_is_an_edge(device):
    graph = gg.Graph(damaged(data=0), device=device)
    assert graph.n_edges == 2
    assert_close(gg.bc(graph), [0, 1, 0])


@pytest.mark.parametrize(
    ("dtype", "other", "directed"),
    [
        (np.float64, 1 + 1e-15, False),
        (np.float64, 1 + 1e-8, True),
        (np.float32, 1 + 2e-7, False),
        (np.float32, 1.001, True),
        (np.float64, np.inf, True),
        (np.float64, -1, True),
    ],
)
@pytest.mark.parametrize("scale", [1, 2.0**-60])
def test_symmetry_allows_only_rounding(device, dtype, other, directed, scale):
    matrix = np.array([[0, scale], [other * scale, 0]], dtype)
    assert gg.Graph(matrix, device=device).directed is directed


@given(matrix=undirected_matrices(), data=st.data())
def test_one_changed_entry_makes_a_matrix_directed(matrix, data, device):
    assert not gg.Graph(matrix, device=device).directed
    entries = matrix.tocoo()
    if candidates := np.flatnonzero(entries.row != entries.col).tolist():
        at = data.draw(st.sampled_from(candidates))
        matrix.data[at] += 1
        assert gg.Graph(matrix, device=device).directed
        arrays = (np.delete(array, at) for array in (entries.data, entries.row, entries.col))
        shorter = sp.csr_array((next(arrays), tuple(arrays)), shape=matrix.shape)
        assert gg.Graph(shorter, device=device).directed


def test_equal_weights_on_either_side_of_the_diagonal_are_not_symmetry(device):
    swapped = [[0, 1, 2], [2, 0, 0], [1, 0, 0]]
    balanced = [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 0], [1, 0, 1, 0]]
    assert all(gg.Graph(matrix, device=device).directed for matrix in (swapped, balanced))


@pytest.mark.parametrize("name", ["bfs", "components", "predecessors", "pagerank"])
def test_calls_that_ignore_weights_still_check_them_and_leave_them_alone(name, device):
    options = {"device": device} | ({} if name in ("bfs", "components") else {"weighted": False})
    function = getattr(gg, "connected_components" if name == "components" else name)
    source = [0] * (name in ("bfs", "predecessors"))
    matrix = graphs.build("ring17")  # its weights are too many to upload in one piece
    matrix.data[0] += 1
    before, graph = matrix.data.copy(), gg.Graph(matrix, device=device)
    expected = function(graph, *source, **options)
    np.testing.assert_allclose(function(matrix, *source, **options), expected, rtol=1e-5)
    assert (matrix.data == before).all()
    matrix.data[-1] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        function(matrix, *source, **options)


def test_directed_overrides_symmetry(device):
    assert_close(gg.bc(PATH, directed=True, device=device), [0, 2, 0])
    assert_close(gg.bc(np.triu(PATH), directed=False, device=device), [0, 1, 0])


@pytest.mark.parametrize(("duplicates", "weight"), [("min", 1), ("max", 5), ("sum", 6), (None, 1)])
def test_parallel_streets(device, duplicates, weight):
    options = {"duplicates": duplicates, "device": device}
    for graph in (
        gg.Graph([[0, 1], [5, 0]], directed=False, **options),
        gg.Graph.from_edges([0, 1], [1, 0], [5, 1], **options),
    ):
        assert dense(graph) == [[0, weight], [weight, 0]]
        assert ("duplicates=" in repr(graph)) == (duplicates is None)
        assert_close(gg.bc(graph), [0, 0])


@given(
    edges=st.lists(st.tuples(st.integers(-3, 5), st.integers(-3, 5), st.integers(-9, 9))),
    directed=st.booleans(),
    rule=st.sampled_from([min, max, sum]),
)
def test_edges_merge_by_the_rule(device, edges, directed, rule):
    groups = {}
    for tail, head, weight in edges:
        for arc in {(tail, head), (tail, head) if directed else (head, tail)}:
            groups.setdefault(arc, []).append(weight)
    graph = gg.Graph.from_edges(
        *np.reshape(edges, (-1, 3)).T, directed=directed, duplicates=rule.__name__, device=device
    )
    entries = graph.to_scipy().tocoo()
    arcs = zip(graph.ids[entries.row], graph.ids[entries.col], strict=True)
    assert dict(zip(arcs, entries.data, strict=True)) == {a: rule(w) for a, w in groups.items()}
    assert graph.n_edges == sum(directed or tail <= head for tail, head in groups)


def test_a_graph_larger_than_its_memory_is_checked_in_chunks(device):
    matrix = graphs.build("geo12")
    options = {"device": device, "memory": 150_000}
    assert not gg.Graph(matrix, **options).directed
    rebuilt = gg.Graph(sp.triu(matrix, format="csr"), directed=False, **options)
    assert (rebuilt.to_scipy() != matrix).nnz == 0
    matrix.data[-1] += 1
    assert gg.Graph(matrix, **options).directed
    matrix.indices[-1] = 5000
    with pytest.raises(ValueError, match=r"\(4095, 5000\)"):
        gg.Graph(matrix, **options)


@pytest.mark.parametrize(
    ("src", "dst", "ids"),
    [
        ([10, 2], [-7, 10], [-7, 2, 10]),
        (["10", "2"], ["9", "2"], ["2", "9", "10"]),
        (["10", "2"], ["007", "7"], ["007", "10", "2", "7"]),
        (pd.Series(["b", "é"]), pd.Categorical(["a", "b"]), ["a", "b", "é"]),
        ([(1, 0)], [(0, 1)], [(0, 1), (1, 0)]),
        ([2**70], [1], [1, 2**70]),
        (np.array([2**63 + 1], np.uint64), np.array([-1]), [-1, 2**63 + 1]),
    ],
)
def test_rows_are_the_sorted_ids(src, dst, ids):
    graph = gg.Graph.from_edges(src, dst, device="cpu")
    assert graph.ids.tolist() == ids
    assert graph.index(ids[::-1]).tolist() == list(range(len(ids)))[::-1]
    assert graph.index(ids[1]) == 1


def test_ids_fix_the_order_and_keep_isolated_vertices(device):
    graph = gg.Graph.from_edges(["a", "b"], ["b", "c"], ids=["z", "c", "b", "a"], device=device)
    assert_close(gg.bc(graph), [0, 0, 1, 0])
    assert gg.Graph(PATH, ids=[30, 10, 20], device=device).index([10, 30]).tolist() == [1, 0]
    assert gg.Graph(PATH, device=device).ids.tolist() == [0, 1, 2]


@pytest.mark.parametrize("unknown", [3, -1, "1", 0.5])
def test_an_unknown_id_is_named(unknown):
    with pytest.raises(ValueError, match=f"{unknown!r}, which is not among"):
        gg.Graph(PATH, device="cpu").index(unknown)


def test_changing_results_does_not_change_the_graph(device):
    graph = gg.Graph(sp.csr_array(PATH), device=device)
    graph.to_scipy().indices[:] = 0
    gg.bc(graph)[:] = 7
    assert_close(gg.bc(graph), [0, 1, 0])


def wide_index():
    matrix = damaged()
    matrix.indices = matrix.indices.astype(np.int64) + np.array([0, 0, 2**32, 0])
    return matrix


@pytest.mark.parametrize(
    ("matrix", "error", "words"),
    [
        (damaged(indices=[1, 0, 3, 1]), ValueError, r"\(1, 3\).*column index is out of range"),
        (damaged(indices=[1, -1, 2, 1]), ValueError, r"\(1, -1\)"),
        (wide_index(), ValueError, r"\(1, 4294967298\)"),
        (damaged("csc", indices=[1, 0, 9, 1]), ValueError, r"\(9, 1\).*row index"),
        (damaged("coo", row=[0, 1, 1, 7]), ValueError, r"\(7, 1\).*row index"),
        (damaged(indptr=[0, 3, 1, 4]), ValueError, "indptr is decreasing"),
        (damaged("bsr", indptr=[0, 3, 1, 4]), ValueError, "indptr is decreasing"),
        (damaged(indptr=[0, 1, 3, 400]), ValueError, "indptr ends at 400"),
        (damaged(indptr=[-1, 1, 3, 4]), ValueError, "indptr starts at -1"),
        (damaged(data=[1, 1, np.nan, 1]), ValueError, r"\(1, 2\) is NaN"),
        (damaged("coo", data=[1, 1, np.nan, 1]), ValueError, r"\(1, 2\) is NaN"),
        (np.array([[0, np.nan], [1, 0]]), ValueError, r"\(0, 1\) is NaN"),
        (sp.csr_array((2, 3)), ValueError, r"square.*\(2, 3\)"),
        (np.zeros(3), ValueError, "square"),
        (sp.csr_array(PATH * 1j), TypeError, "complex"),
        (sp.coo_array((2**31, 2**31)), ValueError, "limit"),
        ("graph.csv", TypeError, "gpugraph.read"),
        (nx.path_graph(3), TypeError, "from_edges"),
    ],
)
def test_bad_matrices(device, matrix, error, words):
    with pytest.raises(error, match=words):
        gg.bc(copy.copy(matrix), device=device)
    assert_close(gg.bc(PATH, device=device), [0, 1, 0])


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"dst": [1]}, ValueError, "src has 2 ids but dst has 1"),
        ({"dst": [1, None]}, ValueError, r"dst\[1\] is None"),
        ({"dst": [1, np.nan]}, ValueError, r"dst\[1\] is nan"),
        ({"dst": pd.array(["a", None])}, ValueError, r"dst\[1\]"),
        ({"dst": ["a", "b"]}, TypeError, "one type"),
        ({"dst": "ab"}, TypeError, "sequence"),
        ({"weights": [1]}, ValueError, "2 edges"),
        ({"weights": [1, np.nan]}, ValueError, r"edge \(1, 2\), is NaN"),
        ({"weights": ["1", "2"]}, TypeError, "weights has dtype"),
        ({"ids": [0, 1]}, ValueError, "dst holds 2"),
        ({"ids": [0, 1, 2, 1]}, ValueError, "1 twice"),
        ({"duplicates": "mean"}, ValueError, "'min', 'max', 'sum'"),
        ({"directed": "yes"}, TypeError, "directed='yes'"),
        ({"memory": 0}, ValueError, "memory=0"),
        ({"memory": "2GB"}, TypeError, "bytes"),
    ],
)
def test_bad_edges(options, error, words):
    with pytest.raises(error, match=words):
        gg.Graph.from_edges(**{"src": [0, 1], "dst": [1, 2], "device": "cpu", **options})


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "dense"])
def test_cupy_input(gpu, device, layout, directed):
    import cupy
    import cupyx.scipy.sparse

    network = mixed_graph(directed)
    matrix = cupyx.scipy.sparse.csr_matrix(matrix_of(network).astype(float))
    matrix = matrix.toarray() if layout == "dense" else matrix.asformat(layout)
    graph = gg.Graph(matrix, device=device)
    assert isinstance(graph._placed.data.csr.indices, cupy.ndarray) == (device == "cuda")
    assert dense(graph) == matrix_of(network).toarray().tolist()
    assert_close(gg.bc(graph), networkx_bc(network))
    symmetrised = gg.bc(matrix, directed=False, device=device)
    assert_close(symmetrised, networkx_bc(network.to_undirected()))
