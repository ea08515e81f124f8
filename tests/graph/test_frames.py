"""Graphs from pandas and NetworkX, and results as tables and HTML."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from examples.widest_path import WIDEST
from tests.reference import edges

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error")]
TRIPS = pd.DataFrame({"km": [2.5, 1], "who": ["NA", "007"], "whom": ["007", "Zoë"]})
CHOSEN = {"source": "who", "target": "whom", "weight": "km"}


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_from_pandas(dtype, device):
    frame = TRIPS.astype({"who": dtype, "whom": dtype, "km": "Float64"})
    expected = {("007", "NA"): 2.5, ("007", "Zoë"): 1}
    assert edges(gg.Graph.from_pandas(frame, **CHOSEN, device=device)) == expected
    renamed = frame.set_axis(["Weight", "Source", "Target"], axis=1)
    assert edges(gg.Graph.from_pandas(renamed, device=device)) == expected
    ids = ["lone", "Zoë", "NA", "007"]
    graph = gg.Graph.from_pandas(frame, 1, 2, None, directed=True, ids=ids, device=device)
    assert (graph.ids.tolist(), edges(graph)) == (ids, {("NA", "007"): 1, ("007", "Zoë"): 1})


def test_frames_of_other_shapes():
    calls = pd.DataFrame([[5, 9], [5, 9], [9, 2**60 + 1]])
    assert edges(gg.Graph.from_pandas(calls)) == {(5, 9): 1, (9, 2**60 + 1): 1}
    assert edges(gg.Graph.from_pandas(calls.value_counts().to_frame()))[5, 9] == 2
    assert gg.Graph.from_pandas(TRIPS[:0], **CHOSEN).n_vertices == 0
    labelled = pd.DataFrame({2: [1], 1: [2], 0: [3]})
    assert edges(gg.Graph.from_pandas(labelled, 0, 1, None, directed=True)) == {(3, 2): 1}
    with pytest.warns(UserWarning, match="timestamps.* weight=") as caught:
        gg.Graph.from_pandas(calls.assign(time=1_700_000_000))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("frame", "options", "words"),
    [
        (TRIPS, {"weight": "kms"}, "weight='kms' is not among .* 'km', 'who', 'whom'"),
        (TRIPS.assign(who=["a", None]), {}, "row 1 has no value in column 'who'"),
        (TRIPS.assign(km=[np.nan, 1]), {}, "row 0 has no value in column 'km'"),
        (TRIPS.assign(km=["1", "far"]), {}, "row 1: the weight is 'far'"),
        (TRIPS.assign(km=pd.Timestamp(0)), {}, "not a number"),
        (TRIPS, {"ids": ["NA", "007"]}, "'Zoë', which is not among"),
    ],
)
def test_bad_frames(frame, options, words):
    with pytest.raises(ValueError, match=words):
        gg.Graph.from_pandas(frame, **CHOSEN | options)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_from_networkx(kind, device):
    network = kind([("b", (0, 1), {"weight": 2, "km": 7}), ((0, 1), 3, {}), (3, 3, {"weight": 4})])
    network.add_edge("b", (0, 1), weight=0.5)
    network.add_node("lone")
    for weight in ("weight", "km"):
        graph = gg.Graph.from_networkx(network, weight, duplicates="sum", device=device)
        assert (graph.ids.tolist(), graph.directed) == (list(network), network.is_directed())
        assert (graph.to_scipy() != nx.to_scipy_sparse_array(network, weight=weight)).nnz == 0
    assert edges(gg.Graph.from_networkx(network, None, directed=False))["b", (0, 1)] == 1
    assert graph.to_frame(row=range(4)).loc[[(0, 1)], "row"].tolist() == [1]
    assert gg.Graph.from_networkx(kind()).n_vertices == 0
    with pytest.raises(ValueError, match=r"weight='kms' .* 'km', 'weight'"):
        gg.Graph.from_networkx(network, "kms")
    network.add_edge(3, "b", weight=None)
    with pytest.raises(ValueError, match="has the weight None"):
        gg.Graph.from_networkx(network)


def test_results_by_name(device):
    graph = gg.Graph.from_edges(["bo", "bo"], ["cy", "ann"], device=device)
    ages, found = pd.Series({"cy": 3, "ann": 1, "bo": 2}), gg.leiden(graph)
    frame = graph.to_frame(bc=gg.bc(graph), age=ages, self=dict(ages), group=found)
    assert frame.to_csv().split() == [
        "id,bc,age,self,group",
        "ann,0.0,1,1,0",
        "bo,1.0,2,2,0",
        "cy,0.0,3,3,0",
    ]
    by_edge = graph.to_frame(bc=gg.edge_bc(graph), shared=gg.common_neighbors(graph))
    assert by_edge.to_csv().split() == ["source,target,bc,shared", "ann,bo,2.0,0", "bo,cy,2.0,0"]
    with pytest.raises(ValueError, match=r"bc has shape \(2,\).* 3 rows"):
        graph.to_frame(bc=[1, 2])
    with pytest.raises(ValueError, match="one frame for the edges"):
        graph.to_frame(bc=gg.bc(graph), edge=gg.edge_bc(graph))


def test_html_is_short_and_escaped():
    names = ["<script>x</script>", "a&b" + "c" * 5000, *(f"v{k}" for k in range(5000))]
    clash = gg.Graph.from_edges(names[:1] * 2, names[1:2] * 2, [1, 2], ids=names, device="cpu")
    html = clash._repr_html_()
    assert "<script" not in html
    assert html.count("&lt;script&gt;x&lt;/script&gt;, a&amp;b") == 2
    assert "5,002" in html
    assert len(html) < 1000


def test_html_of_results():
    graph = gg.Graph.from_edges([0, 1, 2, 3], [1, 2, 0, 4], device="cpu")
    index = gg.ScanIndex(graph)
    for result, words in (
        (gg.leiden(graph), ">3, 2<"),
        (index.cluster(0.5, 3), '>outliers</th><td style="text-align: left">2<'),
        (index.sweep([0.5], 2), "0.375 at 0.5"),
        (index.sweep([], 2), ">0<"),
        (gg.run(graph, WIDEST, np.array([9.0, 0, 0, 0, 0])), "9.0, 1.0, 1.0, 0.0, 0.0"),
    ):
        assert words in result._repr_html_()
