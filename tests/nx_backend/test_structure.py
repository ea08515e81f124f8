"""The back end's degrees, tests for trees and matrices, against NetworkX."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

from tests.nx_backend.test_paths import (
    ENDS,
    KINDS,
    NODES,
    assert_equivalent,
    assert_identical,
    outcome,
    outcomes,
    random_network,
)

pytestmark = [
    pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs"),
    pytest.mark.usefixtures("on_each_device"),
]


@pytest.fixture(
    params=list(itertools.product(KINDS, [0, 4, 30])),
    ids=lambda one: f"{one[0].__name__}-{one[1]}",
)
def network(request):
    kind, n_edges = request.param
    return random_network(kind, KINDS.index(kind), n_edges)


def test_degrees(network):
    names = """degree_centrality in_degree_centrality out_degree_centrality isolates
        number_of_isolates number_of_selfloops"""
    for graph in network, network.subgraph(NODES[:4]), network.subgraph(["a"]), type(network)():
        assert_identical(names, graph)


def test_reciprocity(network):
    if type(network) is nx.DiGraph:
        assert_identical("overall_reciprocity", network)
        assert_identical("reciprocity", network, nodes=[None, *NODES, NODES, ["absent", 0]])
    elif type(network) is not nx.MultiGraph:  # which NetworkX refuses before it asks
        with pytest.raises(NotImplementedError):
            nx.reciprocity(network, backend="gpugraph")


def test_negative_weights(network):
    for _, _, data in itertools.islice(network.edges(data=True), 1):
        data["toll"] = -1
    edges = [None, ("a", "absent"), *network.edges()]
    assert_identical("is_negatively_weighted", network, edge=edges, weight=[None, "km", "toll"])


@pytest.mark.parametrize("kind", KINDS)
def test_trees_among_all_graphs_of_three_nodes(kind):
    arcs = list(itertools.product(range(3), repeat=2))
    for edges in itertools.chain(
        *(itertools.combinations_with_replacement(arcs, k) for k in range(4))
    ):
        assert_identical("is_tree is_forest is_branching is_arborescence", kind(list(edges)))


@pytest.mark.parametrize("seed", range(5))
def test_the_lowest_common_ancestor_is_that_of_networkx(seed):
    names = random.Random(seed).sample(range(10**6), 30)  # whose hashes collide in a set
    edges = nx.gnm_random_graph(30, 90, seed=seed).edges
    network = nx.DiGraph((names[min(edge)], names[max(edge)]) for edge in edges)
    nodes = [*names[-12:], "absent"]
    assert_identical("lowest_common_ancestor", network, node1=nodes, node2=nodes, default=["none"])
    network.add_edge(names[0], names[0])
    assert_identical("lowest_common_ancestor", network, node1=names[:1], node2=names[:1])


def test_searches(network):
    assert_identical("generic_bfs_edges", network, source=ENDS, depth_limit=[None, 0, 2])
    assert_equivalent(
        "bidirectional_shortest_path", network, source=ENDS, target=[*NODES, "absent"]
    )


def test_global_efficiency(network):
    ((found, expected, _),) = outcomes("global_efficiency", network)
    assert found == (expected if network.is_directed() else pytest.approx(expected))


def test_bipartite_betweenness():
    network = nx.davis_southern_women_graph()
    women = network.graph["top"]
    found = nx.bipartite.betweenness_centrality(network, women, backend="gpugraph")
    assert found == pytest.approx(nx.bipartite.betweenness_centrality(network, women))


def test_complement(network):
    ((found, expected, _),) = outcomes("complement", network)
    assert type(found) is type(expected)
    assert repr(list(found.adjacency())) == repr(list(expected.adjacency()))


def assert_same_matrix(found, expected):
    if isinstance(expected, tuple):
        assert found == expected
    else:
        assert (type(found), found.dtype) == (type(expected), expected.dtype)
        np.testing.assert_allclose(found.toarray(), expected.toarray())


@pytest.mark.parametrize("weight", [None, "km", "toll"])
def test_matrices(network, weight, monkeypatch):
    lists = [None, NODES[::-1], NODES[:3], [], ["a", "a"], ["a", "absent"]]
    for found, expected, _ in outcomes(
        "adjacency_matrix", network, nodelist=lists, dtype=[None, np.float32], weight=[weight]
    ):
        assert_same_matrix(found, expected)
    monkeypatch.setattr(nx, "biadjacency_matrix", nx.bipartite.biadjacency_matrix, raising=False)
    for rows, columns, format in itertools.product(
        [NODES[:4], ["absent", "a"], [], ["a", "a"]], [None, NODES[:3:-1]], ["csc", "guess"]
    ):
        options = {"row_order": rows, "column_order": columns, "weight": weight, "format": format}
        both = (
            outcome("biadjacency_matrix", network, b, options) for b in ("gpugraph", "networkx")
        )
        assert_same_matrix(*both)


def test_tournament_matrix():
    network = nx.tournament.random_tournament(6, seed=0)
    found = nx.tournament.tournament_matrix(network, backend="gpugraph")
    assert_same_matrix(found, nx.tournament.tournament_matrix(network))
