"""Other libraries' betweenness, on gpugraph's scale, clustering coefficients and communities.

Each function loads an undirected matrix and returns the call to time.
"""

import numpy as np
import pytest
import scipy.sparse as sp


def _edges(matrix):
    return np.transpose(sp.triu(matrix).nonzero())


def _igraph(matrix):
    return pytest.importorskip("igraph").Graph(matrix.shape[0], _edges(matrix))


def _networkit(matrix):
    library = pytest.importorskip("networkit")
    graph = library.Graph(matrix.shape[0])
    for tail, head in _edges(matrix).tolist():
        graph.addEdge(tail, head)
    return library, graph


def igraph(matrix):
    return _igraph(matrix).betweenness


def igraph_weighted(matrix):
    graph, lengths = _igraph(matrix), sp.triu(matrix).data.tolist()
    return lambda: graph.betweenness(weights=lengths)


def igraph_clustering(matrix):
    graph = _igraph(matrix)
    return lambda: graph.transitivity_local_undirected(mode="zero")


def igraph_multilevel(matrix):
    """The call returns the labels, as does the next."""
    graph = _igraph(matrix)
    return lambda: graph.community_multilevel().membership


def networkit_plm(matrix):
    library, graph = _networkit(matrix)
    return lambda: library.community.PLM(graph).run().getPartition().getVector()


def networkit(matrix):
    library, graph = _networkit(matrix)
    return lambda: np.array(library.centrality.Betweenness(graph).run().scores()) / 2


def networkit_clustering(matrix):
    library, graph = _networkit(matrix)
    return lambda: library.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()


def networkit_edge_triangles(matrix):
    """The call returns the finished algorithm, so that listing its scores is not timed."""
    library, graph = _networkit(matrix)
    graph.indexEdges()
    return lambda: library.sparsification.TriangleEdgeScore(graph).run()


def rustworkx(matrix):
    library = pytest.importorskip("rustworkx")
    graph = library.PyGraph()
    graph.add_nodes_from(range(matrix.shape[0]))
    graph.add_edges_from_no_data(list(map(tuple, _edges(matrix).tolist())))
    return lambda: list(library.betweenness_centrality(graph, normalized=False).values())


def networkx(matrix):
    library = pytest.importorskip("networkx")
    graph = library.from_scipy_sparse_array(matrix)
    return lambda: list(library.betweenness_centrality(graph, normalized=False).values())


def cugraph(matrix, sources):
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
