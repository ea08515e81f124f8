"""Independent answers for strong components, cores, trusses, forests and eigenvectors."""

import heapq

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from tests.calls import assert_alike
from tests.reference import assert_same, neighbour_sets


def network_of(matrix, directed, loops=False):
    """With the weights, and with an edge for each stored zero."""
    entries = sp.coo_array(matrix)
    network = nx.empty_graph(matrix.shape[0], nx.DiGraph if directed else nx.Graph)
    edges = zip(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), strict=True)
    network.add_weighted_edges_from(edge for edge in edges if loops or edge[0] != edge[1])
    return network


def strong_components(matrix):
    _, labels = csgraph.connected_components(matrix, connection="strong")
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    return np.unique(first[group], return_inverse=True)[1].astype(np.int32)


def core_numbers(matrix, directed, direction="both"):
    import igraph

    entries = sp.coo_array(matrix)
    once = entries.row != entries.col if directed else entries.row < entries.col
    graph = igraph.Graph(matrix.shape[0], np.c_[entries.coords][once], directed)
    return np.int32(graph.coreness({"both": "all"}.get(direction, direction)))


def truss_numbers(matrix):
    """By removing, one at a time, an edge that is in the fewest triangles."""
    numbers = sp.csr_array(matrix).sorted_indices().astype(bool).astype(np.int32)
    tails, heads = numbers.tocoo().coords
    neighbours = neighbour_sets(matrix)
    edges = list(zip(tails.tolist(), heads.tolist(), strict=True))
    triangles = {(u, v): len(neighbours[u] & neighbours[v]) for u, v in edges if u < v}
    heap = sorted((count, edge) for edge, count in triangles.items())
    found, k = {}, 2
    while heap:
        count, (u, v) = heapq.heappop(heap)
        if (u, v) not in found:
            found[u, v] = k = max(k, count + 2)
            neighbours[u].remove(v)
            neighbours[v].remove(u)
            for w in neighbours[u] & neighbours[v]:
                for edge in (min(u, w), max(u, w)), (min(v, w), max(v, w)):
                    triangles[edge] -= 1
                    heapq.heappush(heap, (triangles[edge], edge))
    numbers.data[:] = [found.get((min(edge), max(edge)), 0) for edge in edges]
    return numbers


def spanning_forest(matrix, maximum=False):
    """Kruskal's, on each edge's place in the order of weights and then rows."""
    matrix = sp.csr_array(matrix).sorted_indices()
    tails, heads = matrix.tocoo().coords
    upper = np.flatnonzero(tails < heads)
    upper = upper[np.argsort(matrix.data[upper] * (-1 if maximum else 1), kind="stable")]
    places = sp.csr_array((np.arange(len(upper)) + 1.0, (tails[upper], heads[upper])), matrix.shape)
    forest = csgraph.minimum_spanning_tree(places)
    forest = sp.csr_array(forest + forest.T).sorted_indices()
    forest.data = matrix.data[upper[forest.data.astype(int) - 1]]
    return forest


def assert_peeled_and_joined(graph):
    """Check all that the frontier engine finds in a graph."""
    matrix = graph.to_scipy()
    assert_same(gg.strong_components(graph), strong_components(matrix))
    for direction in ("both", "in", "out")[: 3 if graph.directed else 1]:
        expected = core_numbers(matrix, graph.directed, direction)
        assert_same(gg.core_number(graph, direction=direction), expected)
    if not graph.directed:
        assert_alike(gg.truss_number(graph), truss_numbers(matrix))
        for maximum in False, True:
            assert_alike(
                gg.spanning_forest(graph, maximum=maximum), spanning_forest(matrix, maximum)
            )
