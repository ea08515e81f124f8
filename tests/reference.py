"""Independent answers, and the small graphs that several tests share."""

import heapq
import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import igraph
import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg

METHODS = ["auto", "work-efficient", "edge-parallel", "hybrid"]
SWEEP_METHODS = ["auto", "gs", "cw", "vwc"]
COUNTING_METHODS = ["auto", "merge", "bitmap"]
COMMUNITY_METHODS = ["auto", "sort"]
TINY = {
    "edge": [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
    "edge after a lone vertex": [[0, 0, 0], [0, 0, 1], [0, 1, 0]],
    "none": np.zeros((3, 3)),
    "one": [[0]],
    "loop": [[1]],
    "empty": np.zeros((0, 0)),
}


def matrix_of(graph):
    return nx.to_scipy_sparse_array(graph, nodelist=sorted(graph), weight=None)


def from_arcs(tails, heads, n):
    return sp.csr_array((np.ones(len(tails)), (tails, heads)), shape=(n, n))


def networkx_bc(graph, **options):
    scores = nx.betweenness_centrality(graph, **{"normalized": False, **options})
    return np.array([scores[vertex] for vertex in sorted(graph)])


def brandes(matrix, sources, directed=False, endpoints=False):
    return vertex_and_edge_shares(matrix, sources, directed, endpoints)[0]


def vertex_and_edge_shares(
    matrix, sources, directed=False, endpoints=False, weighted=False, cutoff=None, trips=None
):
    """By the textbook algorithm, in unbounded integers. The pair (s, t) counts trips[s, t] times.

    Weights count in exact millionths, and one of zero as a millionth of that.
    """
    matrix = sp.csr_array(matrix).sorted_indices()
    start, heads = matrix.indptr.tolist(), matrix.indices.tolist()
    lengths = [10**6 * round(10**6 * (w if weighted else 1)) or 1 for w in matrix.data.tolist()]
    limit = np.inf if cutoff is None else 10**6 * (round(10**6 * cutoff) + 1) - 1
    scores, flows = np.zeros(matrix.shape[0]), np.zeros(matrix.nnz)
    for source in sources:
        distance, count, heap = {}, Counter({source: 1}), [(0, source)]
        while heap and heap[0][0] <= limit:
            own, vertex = heapq.heappop(heap)
            if vertex not in distance:
                distance[vertex] = own
                for edge in range(start[vertex], start[vertex + 1]):
                    if heads[edge] not in distance:
                        heapq.heappush(heap, (own + lengths[edge], heads[edge]))
        steps = [
            (vertex, edge, heads[edge])
            for vertex, own in distance.items()
            for edge in range(start[vertex], start[vertex + 1])
            if heads[edge] != vertex and own + lengths[edge] == distance.get(heads[edge])
        ]
        for vertex, _, other in steps:
            count[other] += count[vertex]
        dependency = Counter()
        times = dict.fromkeys(distance, 1) if trips is None else trips[source]
        for vertex, edge, other in reversed(steps):
            flow = count[vertex] / count[other] * (times[other] + dependency[other])
            dependency[vertex] += flow
            flows[edge] += flow
        for vertex in distance.keys() - {source}:
            scores[vertex] += dependency[vertex] + endpoints * times[vertex]
        scores[source] += endpoints * dependency[source]
    if directed:
        return scores, flows
    mirror = np.argsort(matrix.indices, kind="stable")
    return scores / 2, (flows + flows[mirror]) / 2


def igraph_bc(matrix, directed, weighted=True, cutoff=None):
    """Scores of the vertices, and of the entries."""
    entries = sp.coo_array(matrix)
    is_listed = entries.row != entries.col if directed else entries.row < entries.col
    ends = tuple(side[is_listed] for side in entries.coords)
    graph = igraph.Graph(matrix.shape[0], np.transpose(ends).tolist(), directed=directed)
    options = {"weights": entries.data[is_listed].tolist() if weighted else None, "cutoff": cutoff}
    flows = np.zeros(entries.nnz)
    flows[is_listed] = graph.edge_betweenness(**options)
    mirrored = 0 if directed else flows[np.argsort(entries.col, kind="stable")]
    return graph.betweenness(**options), flows + mirrored


def closeness_and_harmonic(matrix, weighted=False, cutoff=None):
    """From SciPy's distances into each vertex."""
    apart = csgraph.dijkstra(sp.csr_array(matrix, dtype=float), unweighted=not weighted)
    is_near = apart < (np.inf if cutoff is None else cutoff + 1e-9)
    count, total = is_near.sum(0) - 1, apart.sum(0, where=is_near)
    closeness = count**2 / np.where(total, total * (len(apart) - 1), np.inf)
    return closeness, (1 / np.where(is_near & (apart > 0), apart, np.inf)).sum(0)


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


def assert_shares(graph, expected, endpoints=False, **options):
    """`bc` and `edge_bc` give the two expected arrays."""
    assert_close(gg.bc(graph, endpoints=endpoints, **options), expected[0])
    assert_close(gg.edge_bc(graph, **options).data, expected[1])


def assert_nearness(graph, expected, **options):
    assert_close(gg.closeness(graph, **options), expected[0])
    assert_close(gg.harmonic(graph, **options), expected[1])


def with_weights(matrix, weights, seed=0, dtype=np.float64):
    """Draws from `weights`, the same both ways if the pattern is symmetric."""
    matrix = sp.coo_array(matrix)
    ends = matrix.row.astype(np.int64), matrix.col.astype(np.int64)
    if (matrix != matrix.T).nnz == 0:
        ends = np.minimum(*ends), np.maximum(*ends)
    edges, which = np.unique(ends[0] * matrix.shape[0] + ends[1], return_inverse=True)
    drawn = np.random.default_rng(seed).choice(weights, len(edges)).astype(dtype)
    return sp.csr_array((drawn[which], matrix.coords), shape=matrix.shape)


def distances(matrix, source, unweighted=False):
    return csgraph.dijkstra(matrix, indices=source, unweighted=unweighted, min_only=True)


def depths(matrix, source):
    return np.nan_to_num(distances(matrix, source, unweighted=True), posinf=-1).astype(np.int32)


def components(matrix):
    _, labels = csgraph.connected_components(matrix, connection="weak")
    _, first, group = np.unique(labels, return_index=True, return_inverse=True)
    return np.unique(first[group], return_inverse=True)[1].astype(np.int32)


def power_iteration(matrix, iterations, alpha=0.85, restart=None):
    n, matrix = matrix.shape[0], sp.csr_array(matrix, dtype=float)
    out, ranks = matrix.sum(axis=1), np.full(n, 1 / n)
    restart = ranks if restart is None else restart / np.sum(restart)
    for _ in range(iterations):
        followed = (ranks / np.where(out > 0, out, 1)) @ matrix + ranks[out == 0].sum() * restart
        ranks = alpha * followed + (1 - alpha) * restart
    return ranks


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def path(n):
    return chain(n) + chain(n).T


def chain(n):
    """The path, with arcs one way only."""
    return from_arcs(np.arange(n - 1, dtype=np.int32), np.arange(1, n, dtype=np.int32), n)


def two_cycles(n):
    """The chain, with every other arc also the other way."""
    return chain(n) + from_arcs(np.arange(1, n, 2), np.arange(0, n, 2), n)


def dag(n):
    """Random arcs, each towards the higher row, or a loop."""
    return from_arcs(*np.sort(np.random.default_rng(0).integers(n, size=(2, 4 * n)), axis=0), n)


def star(n):
    arcs = from_arcs(np.full(n - 1, n - 1, np.int32), np.arange(n - 1, dtype=np.int32), n)
    return arcs + arcs.T


def clique(n):
    return sp.csr_array(~np.eye(n, dtype=bool))


def two_hubs(shared):
    """Joined to each other, and to the same `shared` other vertices."""
    others = np.arange(2, shared + 2, dtype=np.int32)
    tails = np.repeat(np.int32([0, 1, 0]), [shared, shared, 1])
    arcs = from_arcs(tails, np.concatenate([others, others, np.int32([1])]), shared + 2)
    return arcs + arcs.T


def neighbour_sets(matrix):
    matrix = sp.csr_array(matrix)
    rows = np.split(matrix.indices, matrix.indptr[1:])[:-1]
    return [set(row.tolist()) - {vertex} for vertex, row in enumerate(rows)]


def common_neighbours(matrix):
    """In the order of the entries; 0 for a loop."""
    near, entries = neighbour_sets(matrix), sp.coo_array(matrix)
    pairs = zip(entries.row.tolist(), entries.col.tolist(), strict=True)
    return np.array([len(near[u] & near[v]) * (u != v) for u, v in pairs], np.int32)


def triangles(matrix):
    tails = sp.coo_array(matrix).row
    return np.bincount(tails, common_neighbours(matrix), matrix.shape[0]).astype(np.int64) // 2


class SetScan:
    """SCAN by its definition, in sets and fractions."""

    def __init__(self, matrix):
        near = self.near = [others | {u} for u, others in enumerate(neighbour_sets(matrix))]
        self.squared = [
            {v: Fraction(len(mine & near[v]) ** 2, len(mine) * len(near[v])) for v in mine}
            for mine in near
        ]

    def __call__(self, eps, mu):
        least, n = Fraction(f"{eps:.9f}") ** 2, len(self.near)
        alike = [{v for v in row if row[v] >= least} for row in self.squared]
        cores = {u for u in range(n) if len(alike[u]) >= mu}
        joined = nx.Graph({u: alike[u] & cores for u in cores})
        home = {u: k for k, part in enumerate(nx.connected_components(joined)) for u in part}
        for u in set(range(n)) - cores:
            if alike[u] & cores:
                home[u] = home[max(sorted(alike[u] & cores), key=self.squared[u].get)]
        number = {k: at for at, k in enumerate(dict.fromkeys(home[u] for u in sorted(home)))}
        labels = np.array([number.get(home.get(u), -1) for u in range(n)], np.int32)
        beside = np.array([len({home[v] for v in mine if v in home}) for mine in self.near])
        is_core = np.isin(np.arange(n), list(cores))
        return labels, is_core, (labels < 0) & (beside > 1), (labels < 0) & (beside < 2)


def assert_scan(found, expected):
    parts = found.labels, found.cores, found.hubs, found.outliers
    for actual, wanted in zip(parts, expected, strict=True):
        assert_same(actual, wanted)


def arcs_of(matrix, weighted=True, directed=None):
    """Tails, heads and weights, and whether they are directed. If not, a loop weighs double."""
    entries = sp.coo_array(matrix)
    if directed is None:
        directed = gg.Graph(matrix, device="cpu").directed
    weights = entries.data.astype(float) if weighted else np.ones(entries.nnz)
    is_double = (entries.row == entries.col) & (not directed)
    return entries.row, entries.col, weights * (1 + is_double), directed


def modularity(matrix, labels, weighted=True, resolution=1.0, directed=None):
    """By Leicht and Newman's definition, of which the undirected one is a case."""
    tails, heads, weights, _ = arcs_of(matrix, weighted, directed)
    if not weights.any():
        return 0.0
    weights /= weights.max()
    weights /= weights.sum()
    inside = weights[labels[tails] == labels[heads]].sum()
    leaving, entering = (np.bincount(labels[ends], weights, len(labels)) for ends in (tails, heads))
    return inside - resolution * leaving @ entering


def assert_communities(matrix, found, weighted=True, resolution=1.0, connected=False):
    """What every result of Louvain or Leiden promises."""
    assert_nested_levels(found, np.shape(matrix)[0])
    expected = modularity(matrix, found.labels, weighted, resolution)
    assert abs(found.modularity - expected) <= 1e-10 * max(resolution, 1)
    if connected:
        assert_connected(matrix, found.labels, weighted)


def assert_nested_levels(found, n):
    assert_same(found.levels[-1], found.labels)
    for level in found.levels:
        assert_numbered(level, n)
    for finer, coarser in pairwise(found.levels):
        assert finer.max() > coarser.max()
        assert_same(coarser[np.unique(finer, return_index=True)[1]][finer], coarser)


def assert_numbered(labels, n):
    """From 0 without gaps, by first vertex."""
    assert (labels.dtype, labels.shape) == (np.int32, (n,))
    numbers, first = np.unique(labels, return_index=True)
    assert_same(numbers, np.arange(len(numbers), dtype=np.int32))
    assert (np.diff(first) > 0).all()


def assert_connected(matrix, labels, weighted=True):
    """Each group is, weakly and by edges that weigh something."""
    entries = sp.coo_array(matrix)
    if len(labels):
        inner = (labels[entries.row] == labels[entries.col]) & ((entries.data > 0) | (not weighted))
        within = from_arcs(entries.row[inner], entries.col[inner], len(labels))
        assert csgraph.connected_components(within)[0] == labels.max() + 1


def assert_heaviest_labels(matrix, labels, is_free=True, weighted=True):
    """Each free vertex has a label that is heaviest among its neighbours, along arcs either way."""
    tails, heads, weights, _ = arcs_of(matrix, weighted, directed=True)
    tails, heads, weights = np.r_[tails, heads], np.r_[heads, tails], np.r_[weights, weights]
    counts = (tails != heads) & (labels[heads] >= 0)
    n = len(labels)
    numbers = np.unique(labels, return_inverse=True)[1]
    links = sp.csr_array((weights[counts], (tails[counts], numbers[heads[counts]])), (n, n))
    shortfall = links.max(axis=1).toarray().ravel() - links[np.arange(n), numbers]
    assert (shortfall * is_free <= 1e-6 * np.bincount(tails, weights, n)).all()


def assert_same_levels(found, other):
    assert_same(np.array(found.levels), np.array(other.levels))
    assert (found.modularity, found.quality) == (other.modularity, other.quality)


def randomly_weighted(matrix):
    """The same symmetric pattern, with float64 weights that do not add up exactly."""
    upper = sp.triu(matrix).astype(float)
    upper.data = np.random.default_rng(0).exponential(size=upper.nnz)
    return sp.csr_array(upper + sp.triu(upper, 1).T)


def adjusted_rand(one, other):
    one, other = (np.unique(labels, return_inverse=True)[1] for labels in (one, other))
    table = from_arcs(one, other, len(one))
    both, first, second = (
        (counts * (counts - 1)).sum() for counts in (table.data, table.sum(0), table.sum(1))
    )
    by_chance = first * second / (len(one) * (len(one) - 1))
    return (both - by_chance) / ((first + second) / 2 - by_chance)


def igraph_communities(matrix, runs=10):
    """Seeded results of igraph's multilevel method."""
    graph = igraph.Graph.Weighted_Adjacency(sp.csr_matrix(matrix), mode="upper")
    igraph.set_random_number_generator(random.Random(0))
    try:
        return [np.array(graph.community_multilevel("weight").membership) for _ in range(runs)]
    finally:
        igraph.set_random_number_generator(random)


def assert_agrees_as_well_as_igraph(find, matrix, known, device):
    theirs = np.mean([adjusted_rand(labels, known) for labels in igraph_communities(matrix)])
    for seed in range(5):
        assert adjusted_rand(find(matrix, seed=seed, device=device).labels, known) >= theirs - 0.02


def edges(graph):
    """Weights by pairs of ids, with an undirected edge once."""
    entries, ids = graph.to_scipy().tocoo(), graph.ids.tolist()
    return {
        (ids[row], ids[column]): weight
        for row, column, weight in zip(entries.row, entries.col, entries.data, strict=True)
        if graph.directed or row <= column
    }
