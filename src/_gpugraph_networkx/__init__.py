"""What NetworkX is told about the back end. It asks at every import, so this imports nothing."""

FUNCTIONS = """
    betweenness_centrality edge_betweenness_centrality closeness_centrality harmonic_centrality
    pagerank single_source_shortest_path_length single_target_shortest_path_length
    single_source_dijkstra_path_length multi_source_dijkstra_path_length
    single_source_bellman_ford_path_length connected_components number_connected_components
    is_connected node_connected_component weakly_connected_components
    number_weakly_connected_components is_weakly_connected triangles clustering average_clustering
    transitivity louvain_communities louvain_partitions leiden_communities leiden_partitions
    modularity strongly_connected_components number_strongly_connected_components
    is_strongly_connected attracting_components number_attracting_components
    is_directed_acyclic_graph core_number k_core k_shell k_crust k_corona k_truss
    minimum_spanning_edges maximum_spanning_edges minimum_spanning_tree maximum_spanning_tree
    eigenvector_centrality eigenvector_centrality_numpy katz_centrality katz_centrality_numpy hits
    single_source_shortest_path single_target_shortest_path multi_source_dijkstra
    multi_source_dijkstra_path single_source_dijkstra single_source_dijkstra_path dijkstra_path
    dijkstra_path_length single_source_bellman_ford single_source_bellman_ford_path
    bellman_ford_path bellman_ford_path_length has_path shortest_path shortest_path_length
    all_pairs_shortest_path all_pairs_shortest_path_length all_pairs_dijkstra
    all_pairs_dijkstra_path all_pairs_dijkstra_path_length all_pairs_bellman_ford_path
    all_pairs_bellman_ford_path_length johnson floyd_warshall floyd_warshall_numpy
    floyd_warshall_predecessor_and_distance bfs_edges bfs_tree bfs_predecessors bfs_successors
    bfs_layers descendants_at_distance descendants ancestors ego_graph eccentricity diameter radius
    center periphery average_shortest_path_length betweenness_centrality_subset
    edge_betweenness_centrality_subset label_propagation_communities asyn_lpa_communities
    fast_label_propagation_communities jaccard_coefficient adamic_adar_index
    resource_allocation_index preferential_attachment common_neighbor_centrality
    cn_soundarajan_hopcroft ra_index_soundarajan_hopcroft within_inter_cluster forceatlas2_layout
"""


def describe() -> dict[str, object]:
    return {
        "backend_name": "gpugraph",
        "project": "gpugraph",
        "package": "gpugraph",
        "short_summary": "Runs on an NVIDIA GPU, or else on every core.",
        "functions": {name: {} for name in FUNCTIONS.split()},
    }
