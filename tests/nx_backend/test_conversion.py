"""A graph is converted once, and an answer is never stale."""

import copy
import pickle

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from gpugraph.nx_backend._converted import kept_conversion

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")
KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def lengths(network):
    return nx.single_source_dijkstra_path_length(network, 0, backend="gpugraph")


def assert_current(network):
    """The values and their types are NetworkX's."""
    expected = nx.single_source_dijkstra_path_length(network, 0, backend="networkx")
    assert repr(sorted(lengths(network).items())) == repr(sorted(expected.items()))


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_weight_is_noticed(kind):
    network = nx.path_graph(4, kind)
    (_, _, data), *_ = network.edges(data=True)
    assert_current(network)
    for weight in 5, 5.0, 5.5, 0, 2:
        data["weight"] = weight
        assert_current(network)
    del data["weight"]
    assert_current(network)
    data["weight"] = -1
    with pytest.raises(NotImplementedError):
        lengths(network)
    data.clear()
    assert_current(network)


@pytest.mark.parametrize("kind", KINDS)
def test_a_changed_graph_is_noticed_even_through_a_view(kind):
    network = nx.path_graph(4, kind)
    view = network.subgraph([0, 1, 2])
    changes = [
        lambda: None,
        lambda: network.add_edge(0, 2),
        lambda: network.remove_edge(0, 1),
        lambda: network.remove_node(2),
        network.clear_edges,
    ]
    for change in changes:
        change()
        assert_current(network)
        assert_current(view)


def test_a_change_that_was_cut_short_is_noticed():
    network = nx.path_graph(4)
    assert_current(network)
    with pytest.raises(nx.NetworkXError):
        network.add_edges_from([(0, 3), (1,)])
    assert lengths(network) == {0: 0, 1: 1, 2: 2, 3: 1}


def test_one_conversion_serves_every_weight():
    network = nx.path_graph(4)
    lengths(network)
    kept = kept_conversion(network)
    nx.is_connected(network, backend="gpugraph")
    nx.pagerank(network, weight="km", backend="gpugraph")
    assert kept is not None
    assert kept_conversion(network) is kept


def test_nothing_is_kept_if_networkx_is_told_not_to_cache():
    network = nx.path_graph(4)
    with nx.config(cache_converted_graphs=False):
        assert_current(network)
    assert kept_conversion(network) is None
    network.__networkx_cache__ = None
    assert_current(network)


def test_a_converted_graph_still_copies_and_pickles():
    network = nx.path_graph(3)
    lengths(network)
    for twin in copy.deepcopy(network), pickle.loads(pickle.dumps(network)):
        twin[0][1]["weight"] = 5
        assert lengths(twin) == {0: 0, 1: 5, 2: 6}
    assert lengths(network) == {0: 0, 1: 1, 2: 2}


@pytest.mark.parametrize(
    "nodes",
    [[3, 0, 7, 1], [3, -1, 2, 1], [3, 2**40, 2, 1], [3, 2**70, 2, 1], list(np.arange(4)[::-1])],
    ids=["table", "negative", "spread", "huge", "numpy"],
)
def test_integer_nodes_of_any_range_find_their_rows(nodes, tune):
    tune("graph.convert.networkx.NODES_PER_BLOCK", 2)
    network = nx.path_graph(nodes, nx.DiGraph)
    network.add_edge(nodes[0], 1.0)  # the same node as 1
    found = gg.Graph.from_networkx(network).to_scipy()
    assert found.toarray().tolist() == nx.to_numpy_array(network).tolist()
