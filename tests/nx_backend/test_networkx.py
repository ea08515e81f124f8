"""The NetworkX back end, against NetworkX."""

import operator
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpugraph.nx_backend._calls import IS_NETWORKX_3_6
from gpugraph.nx_backend._converted import kept_conversion
from tests import reference
from tests.nx_backend.networkx_suite import MODULES
from tests.paths import ROOT

pytestmark = [
    pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs"),
    pytest.mark.usefixtures("on_each_device"),
]
NODES = ["a", "b", 0, 1, (8, 9), 2.5, "c", "d"]
CALLS = [
    ("betweenness_centrality", {}),
    ("betweenness_centrality", {"k": 3, "seed": 1, "normalized": False}),
    ("betweenness_centrality", {"k": 2, "seed": 2, "endpoints": True, "weight": "km"}),
    ("betweenness_centrality", {"weight": "km"}),
    ("edge_betweenness_centrality", {"weight": "km"}),
    ("edge_betweenness_centrality", {"k": 3, "seed": 1, "normalized": False}),
    (
        "betweenness_centrality_subset",
        {"sources": ["a", 0, "a"], "targets": [*NODES[3:], "absent"]},
    ),
    (
        "betweenness_centrality_subset",
        {"sources": NODES[:5], "targets": {0, "c"}, "normalized": True, "weight": "km"},
    ),
    ("betweenness_centrality_subset", {"sources": [], "targets": NODES}),
    (
        "edge_betweenness_centrality_subset",
        {"sources": [1, 1, 0], "targets": NODES, "weight": "km"},
    ),
    ("closeness_centrality", {"distance": "km"}),
    ("closeness_centrality", {"distance": "toll"}),
    ("closeness_centrality", {"u": "a", "wf_improved": False}),
    ("harmonic_centrality", {}),
    ("harmonic_centrality", {"nbunch": ["a", 0], "distance": "toll"}),
    ("harmonic_centrality", {"nbunch": ["a", 0], "sources": NODES[1:], "distance": "km"}),
    ("harmonic_centrality", {"sources": ["a", 0]}),
    ("pagerank", {"weight": None, "tol": 1e-12, "max_iter": 500}),
    ("pagerank", {"weight": "km", "personalization": {"a": 2, 0: 1}, "tol": 1e-12, "alpha": 0.5}),
    ("single_source_shortest_path_length", {"source": "a", "cutoff": 1.5}),
    ("single_target_shortest_path_length", {"target": (8, 9)}),
    ("single_source_dijkstra_path_length", {"source": "a", "weight": "km", "cutoff": 1}),
    ("multi_source_dijkstra_path_length", {"sources": {"a", 1}}),
    ("single_source_bellman_ford_path_length", {"source": 0, "weight": "km"}),
]
WITHOUT_PARALLELS = [
    ("clustering", {"nodes": ["a", "absent"]}),
    ("clustering", {"weight": "km"}),
    ("average_clustering", {"weight": "weight"}),
    ("katz_centrality", {"alpha": 0.05, "weight": "km", "tol": 1e-10}),
    ("katz_centrality_numpy", {"alpha": 0.05, "beta": 2, "normalized": False}),
]
SIMPLE_CALLS = [
    ("triangles", {}),
    ("triangles", {"nodes": (8, 9)}),
    ("transitivity", {}),
    ("node_connected_component", {"n": "a"}),
]


@pytest.mark.quick
@settings(max_examples=25)
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@given(
    st.permutations(NODES),
    st.lists(
        st.tuples(
            st.sampled_from(NODES),
            st.sampled_from(NODES),
            st.sampled_from(
                [{}, {"km": 0.1}, {"km": 0.2}, {"km": 0.3, "toll": 0}, {"km": 2, "weight": 3}]
            ),
        ),
        max_size=20,
    ),
)
def test_answers_are_those_of_networkx(kind, nodes, edges):
    network = kind()
    network.add_nodes_from(nodes)
    network.add_edges_from(edges)
    calls = CALLS + WITHOUT_PARALLELS * (not network.is_multigraph())
    for name, options in calls + SIMPLE_CALLS * (kind is nx.Graph):
        found, expected = (
            getattr(nx, name)(network, **options, backend=b) for b in ("gpugraph", "networkx")
        )
        assert found == (expected if isinstance(expected, set) else pytest.approx(expected)), name
    find = nx.weakly_connected_components if network.is_directed() else nx.connected_components
    assert list(find(network, backend="gpugraph")) == list(find(network))
    if network.is_directed():
        assert_strong_components(network)
    else:
        for find in nx.minimum_spanning_edges, nx.maximum_spanning_edges:
            assert list(find(network, weight="km", backend="gpugraph")) == list(
                find(network, weight="km")
            )
        assert nx.utils.graphs_equal(*of_both(nx.minimum_spanning_tree, network))
    if not network.is_multigraph():
        network.remove_edges_from(list(nx.selfloop_edges(network)))
        assert operator.eq(*of_both(nx.core_number, network))
        for find, k in [(nx.k_core, None), (nx.k_shell, 1)] + [(nx.k_truss, 3)] * (
            kind is nx.Graph
        ):
            assert nx.utils.graphs_equal(*of_both(find, network, k))


def of_both(function, *arguments):
    return [function(*arguments, backend=name) for name in ("gpugraph", "networkx")]


def assert_strong_components(network):
    for find in nx.attracting_components, nx.strongly_connected_components:
        found, expected = map(list, of_both(find, network))
        assert set(map(frozenset, found)) == set(map(frozenset, expected))
    place = {node: place for place, nodes in enumerate(found) for node in nodes}
    assert all(place[tail] >= place[head] for tail, head in network.edges())
    assert operator.eq(*of_both(nx.is_directed_acyclic_graph, network))


def test_a_view_of_some_parallel_edges():
    view = nx.cycle_graph(4, nx.MultiGraph).edge_subgraph([(0, 1, 0), (1, 2, 0), (2, 3, 0)])
    assert nx.betweenness_centrality(view, backend="gpugraph") == nx.betweenness_centrality(view)


def test_scores_that_pass_only_networkx_own_rule():
    path = nx.path_graph(2000)
    found = nx.eigenvector_centrality(path, tol=1e-4, max_iter=3, backend="gpugraph")
    assert found == pytest.approx(nx.eigenvector_centrality(path, tol=1e-4), abs=0.01)
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nx.eigenvector_centrality(path, tol=1e-9, max_iter=3, backend="gpugraph")
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nx.katz_centrality(nx.complete_graph(12), backend="gpugraph")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "options"),
    [("louvain", {}), ("leiden", {"metric": "modularity"})],
    ids=["louvain", "leiden"],
)
@pytest.mark.parametrize("kind", [nx.MultiGraph, nx.MultiDiGraph])
def test_communities(name, options, kind):
    if (name, kind) == ("leiden", nx.MultiDiGraph) and IS_NETWORKX_3_6:
        pytest.skip("3.6 refuses directed graphs before it asks a back end")
    network = kind(list(nx.les_miserables_graph().edges(data=True)))
    network.add_edges_from([("Valjean", "Valjean"), ("Valjean", "Javert")], weight=3)
    find, modularity = getattr(nx.community, f"{name}_communities"), nx.community.modularity
    found = find(network, **options, seed=0, backend="gpugraph")
    assert found == find(network, **options, seed=0, backend="gpugraph")
    score = modularity(network, found)
    assert score >= modularity(network, nx.community.louvain_communities(network, seed=0)) - 0.005
    assert modularity(network, found, backend="gpugraph") == pytest.approx(score)


@pytest.mark.parametrize(
    ("name", "kind", "weight"),
    [
        ("label_propagation", nx.MultiGraph, None),
        ("asyn_lpa", nx.MultiGraph, None),
        ("asyn_lpa", nx.MultiGraph, "weight"),
        ("fast_label_propagation", nx.MultiGraph, None),
        ("fast_label_propagation", nx.MultiDiGraph, "weight"),
    ],
)
def test_label_propagation_stops_where_networkx_would(name, kind, weight):
    edges = list(nx.les_miserables_graph().edges(data=True))
    network = kind(edges + 5 * edges[::7])
    options = {} if name == "label_propagation" else {"weight": weight, "seed": 1}
    find = getattr(nx.community, f"{name}_communities")
    found = list(find(network, **options, backend="gpugraph"))
    assert nx.community.is_partition(network, found)
    assert 2 < len(found) < 30
    label = {node: number for number, group in enumerate(found) for node in group}
    counted = network if weight or name.startswith("fast") else nx.Graph(network)
    matrix = nx.to_scipy_sparse_array(counted, weight=weight)
    reference.assert_heaviest_labels(matrix, np.array([label[node] for node in counted]))


def test_closeness_of_a_node_counts_infinite_distances():
    network = nx.DiGraph([(0, 1, {"km": float("inf")}), (1, 2), (3, 2), (3, 4)])
    for node, expected in {2: 0.0, 4: 0.25}.items():
        for backend in ("gpugraph", "networkx"):
            assert nx.closeness_centrality(network, node, "km", backend=backend) == expected
    assert operator.eq(*of_both(nx.harmonic_centrality, network, [2, 4], "km"))


def test_edge_betweenness_of_subsets_is_declined_only_where_paths_tie_on_the_way():
    # Three paths reach node 6, by two edges. NetworkX gives those edges equal shares.
    network = nx.Graph([(0, 1), (0, 2), (1, 3), (2, 3), (0, 4), (4, 5), (3, 6), (5, 6), (6, 7)])
    for normalized in False, True:
        arguments = network, [0], [3, 6, 7], normalized
        found, expected = of_both(nx.edge_betweenness_centrality_subset, *arguments)
        assert found == pytest.approx(expected)
    with pytest.raises(NotImplementedError):
        nx.edge_betweenness_centrality_subset(network, [0], [3, 7], backend="gpugraph")


def test_priority_speeds_up_unchanged_code():
    network = nx.path_graph(1000)
    with nx.config.backend_priority(algos=["gpugraph"]):
        scores = nx.betweenness_centrality(network, normalized=False)
    assert kept_conversion(network)
    assert scores == {node: node * (999 - node) for node in network}


def test_networkx_own_tests():
    settings = {"NETWORKX_TEST_BACKEND": "gpugraph", "NETWORKX_FALLBACK_TO_NX": "1"}
    options = [
        "-q",
        "-p",
        "tests.nx_backend.networkx_suite",
        "-p",
        "no:cacheprovider",
        "--pyargs",
        *MODULES,
    ]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options],
        cwd=ROOT,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert "never answered: []" in result.stdout
