"""Independent answers, and the small graphs that several tests share."""

from collections import deque
from fractions import Fraction

import networkx as nx
import numpy as np
import scipy.sparse as sp

METHODS = ["auto", "work-efficient", "edge-parallel", "hybrid"]


def matrix_of(graph):
    return nx.to_scipy_sparse_array(graph, nodelist=sorted(graph), weight=None)


def from_arcs(tails, heads, n):
    return sp.csr_array((np.ones(len(tails)), (tails, heads)), shape=(n, n))


def networkx_bc(graph, **options):
    scores = nx.betweenness_centrality(graph, **{"normalized": False, **options})
    return np.array([scores[vertex] for vertex in sorted(graph)])


def brandes(matrix, sources, directed=False, endpoints=False):
    """The sources' share, by the textbook algorithm with Python's unbounded integers."""
    rows = sp.lil_array(matrix).rows
    scores = np.zeros(len(rows))
    for source in sources:
        depth, count, order, queue = {source: 0}, {source: 1}, [], deque([source])
        while queue:
            order.append(vertex := queue.popleft())
            for other in rows[vertex]:
                if other not in depth:
                    depth[other], count[other] = depth[vertex] + 1, 0
                    queue.append(other)
                if depth[other] == depth[vertex] + 1:
                    count[other] += count[vertex]
        dependency = {}
        for vertex in reversed(order):
            dependency[vertex] = sum(
                float(Fraction(count[vertex], count[other])) * (1 + dependency[other])
                for other in rows[vertex]
                if depth[other] == depth[vertex] + 1
            )
            if vertex != source:
                scores[vertex] += dependency[vertex] + endpoints
        scores[source] += endpoints * (len(order) - 1)
    return scores if directed else scores / 2


def diamonds(count, directed=False):
    """A chain with 2**count shortest paths from vertex 0 to the last."""
    top = 3 * np.arange(count)
    tails = np.concatenate([top, top, top + 1, top + 2])
    heads = np.concatenate([top + 1, top + 2, top + 3, top + 3])
    arcs = from_arcs(tails, heads, 3 * count + 1)
    return arcs if directed else arcs + arcs.T


def grid(side):
    path = sp.diags_array([np.ones(side - 1)] * 2, offsets=[-1, 1])
    matrix = sp.csr_array(sp.kronsum(path, path))
    matrix.eliminate_zeros()
    return matrix


def mixed_graph(directed=False, seed=0):
    """A hub, cycles, hanging trees, a tree of its own, a lone edge, a loop and a lone vertex."""
    graph = nx.gnm_random_graph(14, 30 if directed else 18, seed=seed, directed=directed)
    graph.add_edges_from((0, other) for other in range(2, 13))
    graph.add_edges_from([(3, 14), (14, 15), (15, 16), (14, 17), (5, 18), (18, 18)])
    graph.add_edges_from([(19, 20), (20, 21), (20, 22), (23, 24)])
    graph.add_node(25)
    return graph


def assert_close(actual, expected):
    assert actual.dtype == np.float64
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, equal_nan=False)
