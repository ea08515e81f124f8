"""Other libraries' calls, on gpugraph's scale.

Each function loads an undirected matrix. Those for the CPU return a call for each task that the
library has, given the vertex where searches start.
"""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph

PAGERANK_TOL = 1e-6  # for the change of all ranks together


def _edges(matrix):
    upper = sp.triu(matrix, format="coo")
    return np.transpose(upper.coords), upper.data.astype(float)


def igraph(matrix, root):
    """Its PageRank takes no tolerance, and is solved to about 1e-10."""
    ends, weights = _edges(matrix)
    graph = pytest.importorskip("igraph").Graph(matrix.shape[0], ends)
    weights = weights.tolist()
    return {
        "bc": graph.betweenness,
        "bc, weighted": lambda: graph.betweenness(weights=weights),
        "closeness": graph.closeness,
        "bfs": lambda: graph.distances(root)[0],
        "sssp": lambda: graph.distances(root, weights=weights)[0],
        "pagerank": graph.pagerank,
        "connected_components": lambda: graph.connected_components().membership,
        "clustering": lambda: graph.transitivity_local_undirected(mode="zero"),
        "louvain": lambda: graph.community_multilevel().membership,
        "leiden": lambda: graph.community_leiden("modularity").membership,
    }


def networkit(matrix, root):
    library, (ends, weights) = pytest.importorskip("networkit"), _edges(matrix)
    weighted = library.Graph(matrix.shape[0], weighted=True)
    for (tail, head), weight in zip(ends.tolist(), weights.tolist(), strict=True):
        weighted.addEdge(tail, head, weight)
    graph = library.graphtools.toUnweighted(weighted)
    centrality, community, distance = library.centrality, library.community, library.distance

    def pagerank():
        ranking = centrality.PageRank(graph, tol=PAGERANK_TOL)
        ranking.norm = centrality.Norm.L1_NORM
        ranks = np.array(ranking.run().scores())
        return ranks / ranks.sum()  # it loses the walkers at isolated vertices

    def labels(algorithm):
        return lambda: algorithm(graph).run().getPartition().getVector()

    return {
        "bc": lambda: np.array(centrality.Betweenness(graph).run().scores()) / 2,
        "bc, weighted": lambda: np.array(centrality.Betweenness(weighted).run().scores()) / 2,
        "closeness": lambda: centrality.Closeness(graph, True, False).run().scores(),
        "bfs": lambda: distance.BFS(graph, root, storePaths=False).run().getDistances(),
        "sssp": lambda: distance.Dijkstra(weighted, root, storePaths=False).run().getDistances(),
        "pagerank": pagerank,
        "connected_components": labels(library.components.ConnectedComponents),
        "clustering": lambda: centrality.LocalClusteringCoefficient(graph, True).run().scores(),
        "louvain": labels(community.PLM),
        "leiden": labels(community.ParallelLeiden),
    }


def networkx(matrix, root):
    library, n = pytest.importorskip("networkx"), matrix.shape[0]
    graph = library.from_scipy_sparse_array(matrix.astype(float))

    def by_row(values):
        return [values.get(row, np.inf) for row in range(n)]

    def labels(groups):
        return by_row({row: label for label, group in enumerate(groups) for row in group})

    def bc(weight):
        return by_row(library.betweenness_centrality(graph, normalized=False, weight=weight))

    return {
        "bc": lambda: bc(None),
        "bc, weighted": lambda: bc("weight"),
        "closeness": lambda: by_row(library.closeness_centrality(graph)),
        "bfs": lambda: by_row(library.single_source_shortest_path_length(graph, root)),
        "sssp": lambda: by_row(library.single_source_dijkstra_path_length(graph, root)),
        "pagerank": lambda: by_row(library.pagerank(graph, weight=None, tol=PAGERANK_TOL / n)),
        "connected_components": lambda: labels(library.connected_components(graph)),
        "clustering": lambda: by_row(library.clustering(graph)),
        "louvain": lambda: labels(library.community.louvain_communities(graph, None, seed=0)),
    }


def scipy(matrix, root):
    """On a matrix that is already float64, and that it need not symmetrise."""
    matrix = matrix.astype(float)
    return {
        "sssp": lambda: csgraph.dijkstra(matrix, indices=root),
        "connected_components": lambda: csgraph.connected_components(matrix, True, "strong")[1],
    }


def cugraph(matrix, sources):
    """Its betweenness from `sources`."""
    library, cudf = pytest.importorskip("cugraph"), pytest.importorskip("cudf")
    n, graph = matrix.shape[0], library.Graph()
    graph.from_cudf_adjlist(cudf.Series(matrix.indptr), cudf.Series(matrix.indices))
    # Sampled scores come back rescaled, as in NetworkX.
    share, k = np.full(n, len(sources) / (n - 1)), sources.tolist()
    share[sources] = (len(sources) - 1) / (n - 1)

    def call():
        frame = library.betweenness_centrality(graph, k=k, normalized=False).to_pandas()
        return np.bincount(frame["vertex"], frame["betweenness_centrality"], n) * share

    return call
