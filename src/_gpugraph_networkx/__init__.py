"""What NetworkX is told about the back end. It asks at every import, so this imports nothing."""

FUNCTIONS = """
    adamic_adar_index adjacency_matrix all_pairs_bellman_ford_path
    all_pairs_bellman_ford_path_length all_pairs_dijkstra all_pairs_dijkstra_path
    all_pairs_dijkstra_path_length all_pairs_shortest_path all_pairs_shortest_path_length ancestors
    asyn_lpa_communities attracting_components average_clustering average_shortest_path_length
    bellman_ford_path bellman_ford_path_length betweenness_centrality betweenness_centrality_subset
    bfs_edges bfs_layers bfs_predecessors bfs_successors bfs_tree biadjacency_matrix
    bidirectional_shortest_path bipartite_betweenness_centrality center closeness_centrality
    clustering cn_soundarajan_hopcroft common_neighbor_centrality complement connected_components
    core_number degree_centrality descendants descendants_at_distance diameter dijkstra_path
    dijkstra_path_length eccentricity edge_betweenness_centrality edge_betweenness_centrality_subset
    ego_graph eigenvector_centrality eigenvector_centrality_numpy fast_label_propagation_communities
    floyd_warshall floyd_warshall_numpy floyd_warshall_predecessor_and_distance forceatlas2_layout
    generic_bfs_edges global_efficiency harmonic_centrality has_path hits in_degree_centrality
    is_arborescence is_branching is_connected is_directed_acyclic_graph is_forest
    is_negatively_weighted is_strongly_connected is_tree is_weakly_connected isolates
    jaccard_coefficient johnson k_core k_corona k_crust k_shell k_truss katz_centrality
    katz_centrality_numpy label_propagation_communities leiden_communities leiden_partitions
    louvain_communities louvain_partitions lowest_common_ancestor maximum_spanning_edges
    maximum_spanning_tree minimum_spanning_edges minimum_spanning_tree modularity
    multi_source_dijkstra multi_source_dijkstra_path multi_source_dijkstra_path_length
    node_connected_component number_attracting_components number_connected_components
    number_of_isolates number_of_selfloops number_strongly_connected_components
    number_weakly_connected_components out_degree_centrality overall_reciprocity pagerank periphery
    preferential_attachment ra_index_soundarajan_hopcroft radius reciprocity
    resource_allocation_index shortest_path shortest_path_length single_source_bellman_ford
    single_source_bellman_ford_path single_source_bellman_ford_path_length single_source_dijkstra
    single_source_dijkstra_path single_source_dijkstra_path_length single_source_shortest_path
    single_source_shortest_path_length single_target_shortest_path
    single_target_shortest_path_length strongly_connected_components tournament_matrix transitivity
    triangles weakly_connected_components within_inter_cluster
"""


def describe() -> dict[str, object]:
    return {
        "backend_name": "gpugraph",
        "project": "gpugraph",
        "package": "gpugraph",
        "short_summary": "Runs on an NVIDIA GPU, or else on every core.",
        "functions": {name: {} for name in FUNCTIONS.split()},
    }
