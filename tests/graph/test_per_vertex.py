"""Every argument with a value for each vertex matches those values to the vertices alike."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

import gpugraph as gg

pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error::UserWarning")]

_KEEP = gg.VertexProgram(lambda value: value, "sum", lambda value, own: 10 * value + own)
VALUES = np.array([0, 0, 2, 2, 1, 1])


def dots(graph, **options):
    options = {"pos": np.arange(12).reshape(6, 2)} | options
    drawn = gg.plot.graph(graph, ax=Figure().subplots(), **options).collections[-1]
    return drawn.get_offsets().tolist(), drawn.get_facecolors().tolist()


def as_positions(values):
    if isinstance(values, pd.Series):
        return pd.DataFrame({"x": values.to_numpy(), "y": 1}, values.index)
    return [(x, 1) for x in values]


def ran(graph, values, own):
    return gg.run(graph, _KEEP, values, vertex_data={"own": own}, max_iter=1).values.tolist()


USES = {
    "labels": lambda graph, values: gg.modularity(graph, values),
    "initial": lambda graph, values: gg.louvain(graph, initial=values).levels[0].tolist(),
    "personalization": lambda graph, values: gg.pagerank(graph, personalization=values).tolist(),
    "values": lambda graph, values: ran(graph, values, np.zeros(6, int)),
    "vertex_data": lambda graph, values: ran(graph, 0, values),
    "to_frame": lambda graph, values: graph.to_frame(x=values)["x"].tolist(),
    "plot scores": lambda graph, values: dots(graph, scores=values),
    "plot labels": lambda graph, values: dots(graph, labels=values),
    "plot pos": lambda graph, values: dots(graph, pos=as_positions(values)),
}
each_use = pytest.mark.parametrize("use", USES.values(), ids=USES)
NOT_FRAMES = [use for name, use in USES.items() if name != "to_frame"]


def path_of(ids, device="cpu"):
    return gg.Graph.from_edges(ids[:-1], ids[1:], ids=ids, device=device)


def test_the_answers_by_hand(device):
    labels = pd.Series([0, 1, 0, 1, 0, 1], index=list("adbecf"))
    assert gg.modularity(path_of(list("abcdef"), device), labels) == pytest.approx(0.3)
    restart = pd.Series({"c": 1, "a": 0, "b": 0})
    for given_restart in restart, restart[:1]:
        ranks = gg.pagerank(path_of(list("abc"), device), personalization=given_restart, alpha=0)
        assert ranks.tolist() == [0, 0, 1]
    frame = path_of([2, 0, 1], device).to_frame(x={0: "zero", 1: "one", 2: "two"})
    assert frame["x"].to_dict() == {2: "two", 0: "zero", 1: "one"}


@each_use
@pytest.mark.parametrize(
    "ids",
    [list("fedcba"), [5, 3, 1, 0, 2, 4], list(range(1, 7)), [(k % 2, k) for k in range(6)]],
    ids=["names", "shuffled rows", "from 1", "tuples"],
)
def test_a_series_goes_by_id(use, ids, device):
    graph, series = path_of(ids, device), pd.Series(VALUES, ids)
    assert use(graph, series.iloc[[3, 0, 4, 1, 5, 2]]) == use(graph, VALUES)
    assert use(graph, VALUES[[3, 0, 4, 1, 5, 2]]) != use(graph, VALUES)


@given(st.permutations(range(8)))
def test_any_order_and_other_ids_change_nothing(order):
    series = pd.Series([*VALUES, 7, 7], list("abcdefgh")).iloc[list(order)]
    assert path_of(list("abcdef")).to_frame(x=series)["x"].tolist() == VALUES.tolist()
    assert USES["values"](path_of(list("abcdef")), series) == (10 * VALUES).tolist()


@each_use
@pytest.mark.parametrize("index", [None, list("uvwxyz"), range(10, 16), ["u"] * 6])
def test_a_default_index_or_one_without_ids_goes_by_position(use, index):
    graph = path_of([5, 3, 1, 0, 2, 4])
    assert use(graph, pd.Series(VALUES, index)) == use(graph, VALUES)


@each_use
def test_an_id_column_that_happens_to_count_goes_by_id(use):
    graph = path_of([5, 4, 3, 2, 1, 0])
    series = pd.DataFrame({"id": range(6), "x": VALUES[::-1]}).set_index("id")["x"]
    assert use(graph, series) == use(graph, VALUES)


@pytest.mark.parametrize("use", NOT_FRAMES)
@pytest.mark.parametrize(
    ("index", "words"),
    [([6, 5, 4, 3, 2, 9], "also 9"), ([1, 1, 2, 3, 4, 5], "1 twice"), (list("654321"), "type")],
)
def test_a_doubtful_index_goes_by_position_with_a_warning(use, index, words):
    graph = path_of(list(range(1, 7)))
    with pytest.warns(UserWarning, match=f"{words}.*by position") as caught:
        assert use(graph, pd.Series(VALUES, index)) == use(graph, VALUES)
    assert caught[0].filename == __file__


def test_a_shuffled_index_on_a_bare_matrix_is_taken_for_its_rows():
    matrix = path_of(list(range(6))).to_scipy()
    labels = pd.Series([0, 0, 0, 1, 1, 1]).iloc[[3, 0, 4, 1, 5, 2]]
    with pytest.warns(UserWarning, match="rows of the matrix.*to_numpy"):
        assert gg.modularity(matrix, labels, device="cpu") == pytest.approx(0.3)
    assert gg.modularity(matrix, labels.rename_axis("id"), device="cpu") == pytest.approx(0.3)


def test_vertices_without_a_value():
    graph, some = path_of(list("abc")), pd.Series({"c": 1, "a": 2})
    assert graph.to_frame(x=some, y=dict(some)).to_csv().split()[1:] == [
        "a,2.0,2.0",
        "b,,",
        "c,1.0,1.0",
    ]
    with pytest.raises(ValueError, match="labels has no value for 'b'"):
        gg.modularity(graph, some)
    with pytest.raises(ValueError, match="also 'typo'"):
        gg.pagerank(graph, personalization=pd.Series({"a": 1, "typo": 1}))
    with pytest.raises(ValueError, match=r"shape \(2,\)"):
        gg.pagerank(path_of([0, 1, 2]), personalization=pd.Series([1, 0]))
    with pytest.raises(TypeError, match="rows or ids"):
        gg.modularity(graph, dict.fromkeys("abc", 0))


def test_a_column_keeps_its_type():
    kinds = pd.Series(["y", "x", "y"], list("cab"), dtype="category")
    assert path_of(list("abc")).to_frame(kind=kinds)["kind"].equals(kinds.sort_index())


def test_a_result_stands_for_its_labels(device):
    graph = path_of(list("abcdef"), device)
    found = gg.leiden(graph)
    assert gg.modularity(graph, found) == pytest.approx(found.modularity)
    assert gg.leiden(graph, initial=found).modularity == pytest.approx(found.modularity)
    clusters = gg.scan(graph, 0.5, 2)
    assert gg.modularity(graph, clusters) == gg.modularity(graph, clusters.labels)
    named = path_of(["labels", "b"], device)
    assert named.to_frame(x=pd.Series({"b": 1, "labels": 2}))["x"].tolist() == [2, 1]
