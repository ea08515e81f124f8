"""The back end's link prediction and ForceAtlas2, against NetworkX."""

import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytestmark = [
    pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs"),
    pytest.mark.usefixtures("on_each_device"),
]
NODES = ["a", "b", 0, 1, (8, 9), 2.5, "c"]
PREDICTORS = [
    (nx.jaccard_coefficient, {}),
    (nx.adamic_adar_index, {}),
    (nx.resource_allocation_index, {}),
    (nx.preferential_attachment, {}),
    (nx.common_neighbor_centrality, {}),
    (nx.common_neighbor_centrality, {"alpha": 1}),
    (nx.cn_soundarajan_hopcroft, {"community": "club"}),
    (nx.ra_index_soundarajan_hopcroft, {"community": "club"}),
    (nx.within_inter_cluster, {"community": "club", "delta": 0.5}),
]


@settings(max_examples=25)
@given(st.lists(st.tuples(*[st.sampled_from(NODES)] * 2), max_size=20), st.booleans())
def test_scores_agree(tune, edges, has_loops):
    tune("nx_backend._functions.prediction.PAIRS_PER_CALL", 20)
    network = nx.Graph()
    network.add_nodes_from((node, {"club": "xxy"[at % 3]}) for at, node in enumerate(NODES))
    network.add_edges_from((u, v) for u, v in edges if has_loops or u != v)
    for predict, options in PREDICTORS:
        takes_twice = predict not in (nx.adamic_adar_index, nx.common_neighbor_centrality)
        every_pair = [(u, v) for u, v in itertools.product(NODES, NODES) if takes_twice or u != v]
        for pairs in None, every_pair:
            found, expected = (
                list(predict(network, pairs, **options, backend=backend))
                for backend in ("gpugraph", "networkx")
            )
            assert [one[:2] for one in found] == [one[:2] for one in expected]
            assert [one[2] for one in found] == pytest.approx([one[2] for one in expected]), predict


@pytest.mark.quick
def test_pairs_are_checked_at_once_and_may_be_an_iterator():
    path = nx.path_graph(3)
    with pytest.raises(nx.NodeNotFound, match="Node 7 not in G"):
        nx.jaccard_coefficient(path, [(0, 7)], backend="gpugraph")
    assert list(nx.jaccard_coefficient(path, iter([(0, 2)]), backend="gpugraph")) == [(0, 2, 1)]


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_a_layout_is_a_dict_that_keeps_cliques_together(kind):
    network = kind(nx.relabel_nodes(nx.barbell_graph(6, 0), str))
    pos = nx.forceatlas2_layout(network, seed=1, store_pos_as="xy", backend="gpugraph")
    assert list(pos) == list(network)
    assert np.array_equal(network.nodes["3"]["xy"], pos["3"])
    again = nx.forceatlas2_layout(network, seed=1, backend="gpugraph")
    assert np.array_equal(list(again.values()), list(pos.values()))
    assert np.hypot(*(pos["0"] - pos["1"])) < np.hypot(*(pos["0"] - pos["11"])) / 2


def test_a_layout_takes_some_positions_masses_and_weights():
    network = nx.Graph([("a", "b", {"w": 50}), ("b", "c", {"w": 1})])
    start = {"a": (0, 0), "c": (4, 2)}
    pos = nx.forceatlas2_layout(network, start, max_iter=0, backend="gpugraph")
    assert pos["c"].tolist() == [4, 2]
    assert ((pos["b"] > 0) & (pos["b"] < [4, 2])).all()

    def length(**options):
        pos = nx.forceatlas2_layout(network, seed=0, **options, backend="gpugraph")
        return np.hypot(*(pos["a"] - pos["b"]))

    assert 2 * length(weight="w") < length() < length(node_mass={"a": 50}) / 2


@pytest.mark.parametrize(
    "options",
    [{"dim": 3}, {"pos": {0: (1, 2, 3)}}, {"node_size": {0: 1}}, {"gravity": -1}],
    ids=lambda options: " ".join(options),
)
def test_other_layouts_are_declined(options):
    with pytest.raises(NotImplementedError):
        nx.forceatlas2_layout(nx.path_graph(3), **options, backend="gpugraph")


@pytest.mark.parametrize("weights", [[-1], [np.inf], [1e31], [6e29, 6e29]])
def test_a_layout_declines_weights_that_its_forces_cannot_take(weights):
    network = nx.MultiGraph([(0, 1, {"w": weight}) for weight in weights])
    with pytest.raises(NotImplementedError):
        nx.forceatlas2_layout(network, weight="w", backend="gpugraph")
