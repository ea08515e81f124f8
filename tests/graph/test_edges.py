"""Which edges a graph gets from its input, and how results return to the user's own rows."""

import copy
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import gpugraph as gg
from tests.calls import CALLS, ROWS
from tests.reference import edges

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error::UserWarning")]


def test_padding_in_blocks_is_no_edge(device):
    matrix = sp.kron(sp.csr_array([[0, 1], [1, 0]]), sp.csr_array(np.eye(2)), "bsr")
    assert 0 in matrix.data
    assert gg.connected_components(matrix, device=device).tolist() == [0, 1, 0, 1]
    zero = sp.csr_array(([0.0], ([0], [1])), shape=(2, 2)).tobsr((1, 1))
    assert edges(gg.Graph(zero, device=device)) == {(0, 1): 0}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dense_and_masked_matrices_have_scipys_edges(dtype, device):
    dense = np.array([[0, 1, np.inf], [2, -0.0, np.inf], [np.inf, -np.inf, np.inf]], dtype)
    assert gg.bfs(dense, 0, device=device).tolist() == [0, 1, -1]
    assert gg.Graph(dense, device=device).n_edges == csgraph.csgraph_from_dense(dense).nnz == 2
    masked = np.ma.masked_invalid(
        np.array([[np.nan, 0, np.nan], [np.nan, np.nan, 3], [1, 5, 1]], dtype)
    )
    assert gg.sssp(masked, 0, device=device).tolist() == csgraph.dijkstra(masked)[0].tolist()
    assert edges(gg.Graph(masked, device=device))[0, 1] == 0


PATH = pd.DataFrame([[0, 1, 0], [1, 0, 2], [0, 2, 0]], list("abc"), list("abc"))


@pytest.mark.parametrize(
    ("frame", "ids"),
    [
        (PATH[list("bac")], PATH.index),
        (PATH[list("bac")], list("bac")),
        (PATH.replace(0, np.nan)[list("cab")], list("abc")),
        (PATH.replace(0, pd.NA).astype("Int64")[list("cab")], list("abc")),
        (PATH.reset_index(drop=True), list("cba")),
        (PATH.set_axis(range(3), axis=1), list("abc")),
        (PATH.set_axis(list("xyz")).set_axis(list("xyz"), axis=1)[list("zxy")], list("abc")),
        (PATH.set_axis([1, 2, 3]).set_axis(list("123"), axis=1)[list("213")], list("abc")),
        (PATH.set_axis(["a 1", "2", "c"]).set_axis(["a.1", "X2", "c"], axis=1), list("abc")),
    ],
)
def test_an_adjacency_frame_is_matched_by_name(frame, ids, device):
    graph = gg.Graph(frame, ids=ids, device=device)
    assert not graph.directed
    assert {tuple(sorted(ends)): weight for ends, weight in edges(graph).items()} == {
        ("a", "b"): 1,
        ("b", "c"): 2,
    }
    assert gg.bc(frame, device=device).tolist() == [0, 1, 0]


def test_a_crosstab_needs_all_its_names():
    table = pd.crosstab(pd.Series(["a", "b"]), pd.Series(["b", "c"]))
    with pytest.warns(UserWarning, match=r"ids=frame.index.union\(frame.columns\)"):
        gg.Graph(table)
    graph = gg.Graph(table, ids=table.index.union(table.columns))
    assert edges(graph) == {("a", "b"): 1, ("b", "c"): 1}
    with pytest.warns(UserWarning, match=r"adjacency matrix, use Graph\(frame"):
        gg.Graph.from_pandas(PATH)


def test_series_in_different_orders_warn():
    frame = pd.DataFrame({"u": [1, 2], "v": [2, 3], "km": [5, 4]})
    with pytest.warns(UserWarning, match="weights has the index of src in another order"):
        gg.Graph.from_edges(frame.u, frame.v, frame.km.sort_values())
    stops = pd.Series(list("abc"))
    assert gg.Graph.from_edges(stops[:-1], stops[1:]).n_edges == 2


@pytest.fixture
def streets():
    """As OSMnx gives them: two ways between 10 and 20, and a street from 30 to 20."""
    index = pd.MultiIndex.from_tuples(
        [(10, 20, 0), (10, 20, 1), (30, 20, 0)], names=["u", "v", "key"]
    )
    return pd.DataFrame({"osmid": [7, 8, 9], "lanes": [1, 2, 1], "length": [1.0, 5, 2]}, index)


def test_index_levels_count_as_columns(streets, device):
    options = {"duplicates": "min", "device": device}
    for ends in (), ("u", "v"):
        for weight in "length", 2:
            graph = gg.Graph.from_pandas(streets, *ends, weight=weight, **options)
            assert edges(graph) == {(10, 20): 1, (20, 30): 2}
    with pytest.warns(UserWarning, match="not read as weights.*weight="):
        assert edges(gg.Graph.from_pandas(streets, **options)) == {(10, 20): 1, (20, 30): 1}
    assert gg.Graph.from_pandas(streets, 0, 1, None, **options).ids.tolist() == [1, 2, 7, 8, 9]
    grouped = streets.rename_axis(["payer", "payee", None])
    with pytest.warns(UserWarning, match="index could hold them.*source='payer', target='payee'"):
        gg.Graph.from_pandas(grouped, weight=None)
    assert gg.Graph.from_pandas(grouped, "payer", "payee", None, **options).n_edges == 2


@pytest.mark.parametrize(("library", "make"), [("polars", "DataFrame"), ("pyarrow", "table")])
def test_polars_and_arrow_tables(library, make):
    columns = {"km": [3.5, 4], "source": ["a", "b"], "target": ["b", "c"]}
    table = getattr(pytest.importorskip(library), make)(columns)
    graph = gg.Graph.from_pandas(table, weight="km", directed=True)
    assert edges(graph) == {("a", "b"): 3.5, ("b", "c"): 4}
    found = graph.on_edges(graph.to_scipy(), table["source"], table["target"], table["km"])
    assert found.tolist() == [3.5, 4]


def test_results_return_to_the_streets(streets, device):
    graph = gg.Graph.from_pandas(streets, weight="length", duplicates="min", device=device)
    u, v = map(streets.index.get_level_values, "uv")
    flow = gg.edge_bc(graph, weighted=True)
    assert graph.on_edges(flow, u, v).tolist() == [2, 2, 2]
    assert graph.on_edges(flow, v, u, streets["length"]).tolist() == [2, 0, 2]
    assert graph.on_edges(flow, [], []).tolist() == []
    with pytest.raises(ValueError, match=r"\(10, 30\), which is not an edge"):
        graph.on_edges(flow, [10], [30])
    with pytest.raises(ValueError, match="target holds 40"):
        graph.on_edges(flow, [10], [40])
    with pytest.raises(TypeError, match="sparse matrix"):
        graph.on_edges(gg.bc(graph), u, v)
    for wrong in streets["length"] / 1000, streets["length"] * 1000:
        with pytest.warns(UserWarning, match="duplicates='min'"):
            graph.on_edges(flow, u, v, wrong)


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 2, st.integers(1, 3)), min_size=1), st.booleans())
def test_parallel_edges_share_as_in_networkx(device, rows, directed):
    network = nx.MultiDiGraph() if directed else nx.MultiGraph()
    keys = [network.add_edge(u, v, weight=length) for u, v, length in rows]
    scores = nx.edge_betweenness_centrality(network, normalized=False, weight="weight")
    expected = [
        scores.get((u, v, key), scores.get((v, u, key)))
        for (u, v, _), key in zip(rows, keys, strict=True)
    ]
    source, target, lengths = zip(*rows, strict=True)
    options = {"directed": directed, "duplicates": "min", "device": device}
    graph = gg.Graph.from_edges(source, target, np.float32(lengths), **options)
    found = graph.on_edges(gg.edge_bc(graph, weighted=True), source, target, lengths)
    np.testing.assert_allclose(found, expected)


ADD_UP = ["pagerank", "louvain", "leiden", "modularity"]


@pytest.mark.parametrize("name", [*ADD_UP, "sssp", "bfs", "triangles"])
def test_merged_rows_warn_where_they_would_add_up(name, device):
    payments = list("aaab"), list("bbca"), [100] * 4
    graph = gg.Graph.from_edges(*payments, device=device)
    assert "1 repeated row merged, see duplicates=" in repr(graph)
    assert "1 repeated row merged" in graph._repr_html_()
    if name in ADD_UP:
        with pytest.warns(UserWarning, match="1 repeated row merged.*duplicates='sum'") as caught:
            CALLS[name](graph)
        assert (len(caught), "gpugraph/" in caught[0].filename) == (1, False)
    CALLS[name](graph, **{"weighted": False} if name in ADD_UP else {})
    CALLS[name](gg.Graph.from_edges(*payments, duplicates="sum", device=device))
    CALLS[name](gg.Graph.from_edges(list("abc"), list("baa"), device=device))  # both ways


def test_a_program_that_sums_weights_warns_too():
    strength = gg.VertexProgram(lambda weight: weight, "sum", lambda incoming: incoming)
    with pytest.warns(UserWarning, match="duplicates='sum'"):
        gg.run(gg.Graph.from_edges([0, 0], [1, 1], device="cpu"), strength, 0.0, max_iter=1)


@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_parallel_edges_of_networkx_count_once_each(kind):
    graph = gg.Graph.from_networkx(kind([(0, 1), (0, 1), (0, 1), (1, 1), (1, 1), (1, 2)]))
    assert "; 3 repeated rows merged" in repr(graph)


@pytest.mark.parametrize(
    "name", ["sssp", *(name for name, row in ROWS.items() if "weighted" in row.parameters)]
)
def test_using_weights_that_were_not_read_warns(name, device):
    network = nx.path_graph(3)
    nx.set_edge_attributes(network, 5, "length")
    nx.set_edge_attributes(network, "High St", "name")
    options = {} if name == "sssp" else {"weighted": True}
    with pytest.warns(UserWarning, match="came with 'length'; name the weights with weight="):
        CALLS[name](gg.Graph.from_networkx(network, device=device), **options)
    for weight in "length", None:
        CALLS[name](gg.Graph.from_networkx(network, weight, device=device), **options)
    CALLS[name](gg.Graph.from_networkx(nx.path_graph(3), device=device), **options)
    gg.bfs(gg.Graph.from_networkx(network, device=device), 0)


def test_the_warnings_survive_saving_and_pickling(tmp_path):
    network = nx.MultiGraph([(0, 1, {"km": 1}), (0, 1, {"km": 2})])
    graph = gg.Graph.from_networkx(network, device="cpu")
    graph.save(tmp_path)
    for again in gg.read(tmp_path), pickle.loads(pickle.dumps(graph)), copy.deepcopy(graph):
        with pytest.warns(UserWarning, match="'km'|1 repeated row") as caught:
            gg.pagerank(again)
        assert len(caught) == 2
