"""The list of functions on offer."""

import re

import networkx as nx
import pytest

from benchmarks.networkx_priority.calls import every_call
from benchmarks.networkx_priority.shapes import make
from gpugraph.nx_backend._offers import OFFERS
from tests.paths import ROOT

# All that nx-cugraph 26.10 dispatches, apart from generators and converters.
NX_CUGRAPH = """
    adjacency_matrix all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length
    all_pairs_dijkstra all_pairs_dijkstra_path all_pairs_dijkstra_path_length
    all_pairs_shortest_path all_pairs_shortest_path_length ancestors average_clustering
    bellman_ford_path bellman_ford_path_length betweenness_centrality bfs_edges bfs_layers
    bfs_predecessors bfs_successors bfs_tree biadjacency_matrix bidirectional_shortest_path
    bipartite_betweenness_centrality clustering complement connected_components core_number
    degree_centrality descendants descendants_at_distance dijkstra_path dijkstra_path_length
    edge_betweenness_centrality ego_graph eigenvector_centrality forceatlas2_layout
    generic_bfs_edges has_path hits in_degree_centrality is_arborescence is_branching is_connected
    is_forest is_isolate is_negatively_weighted is_tree is_weakly_connected isolates
    jaccard_coefficient k_truss katz_centrality leiden_communities louvain_communities
    lowest_common_ancestor node_connected_component number_connected_components number_of_isolates
    number_of_selfloops number_weakly_connected_components out_degree_centrality overall_reciprocity
    pagerank reciprocity reverse shortest_path shortest_path_length single_source_bellman_ford
    single_source_bellman_ford_path single_source_bellman_ford_path_length single_source_dijkstra
    single_source_dijkstra_path single_source_dijkstra_path_length single_source_shortest_path
    single_source_shortest_path_length single_target_shortest_path
    single_target_shortest_path_length tournament_matrix transitivity triangles
    weakly_connected_components
"""
LEFT_OUT = {"is_isolate", "reverse"}  # NetworkX is always quicker
MANUAL = (ROOT / "docs" / "networkx.md").read_text(encoding="utf-8")


@pytest.mark.quick
def test_networkx_knows_what_is_on_offer():
    assert set(nx.utils.backends.backend_info["gpugraph"]["functions"]) == set(OFFERS)


@pytest.mark.quick
def test_all_of_nx_cugraph_is_on_offer_but_the_stated_exceptions():
    assert len(OFFERS) >= 90
    assert set(NX_CUGRAPH.split()) - set(OFFERS) == LEFT_OUT


def test_the_manual_names_and_counts_them_all():
    named = {name.replace(".", "_") for name in re.findall(r"`([\w.]+)`", MANUAL)}
    named |= {name.removeprefix("bipartite_") for name in named}
    named |= {f"{name}_length" for name in named}
    assert (set(OFFERS) | LEFT_OUT) - named == set()
    assert f"{len(OFFERS)} functions" in MANUAL


@pytest.mark.filterwarnings("ignore")
def test_the_benchmark_can_call_each():
    network = make("scale_free", 10)
    calls = list(every_call())
    for call in calls:
        call.on(network)()
    assert set(OFFERS) - {call.name for call in calls} <= {
        "leiden_communities",
        "leiden_partitions",
    }
