"""A call of every public function, for comparing any way of running it with the plainest."""

import dataclasses
import functools

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from tests import reference

_WIDEST = gg.VertexProgram(
    lambda value, weight: min(value, weight), "max", lambda value, incoming: max(value, incoming)
)
_WALKS = gg.VertexProgram(
    lambda value: value, "sum", lambda incoming, vertex: (incoming + vertex) % 1009
)


@functools.cache
def looped(name):
    """A generated graph with float64 weights and some self-loops."""
    matrix = reference.randomly_weighted(graphs.build(name))
    loops = np.arange(0, matrix.shape[0], 7)
    return matrix + reference.from_arcs(loops, loops, matrix.shape[0])


def size(graph):
    return graph.n_vertices if isinstance(graph, gg.Graph) else graph.shape[0]


def ends(graph):
    return [0, size(graph) - 1]


def widest(graph, **options):
    first = np.zeros(size(graph))
    first[ends(graph)] = np.inf
    return gg.run(graph, _WIDEST, first, **options)


def walks(graph, **options):
    return gg.run(graph, _WALKS, np.ones(size(graph), np.int64), max_iter=4, **options)


def indexed(graph, **options):
    index = gg.ScanIndex(graph, **options)
    return index.cluster(0.4, 3), index.sweep([0.2, 0.6], 2)


def modularity(graph, **options):
    return gg.modularity(graph, np.arange(size(graph)) // 5, **options)


def sources(graph):
    return {"k": min(size(graph), 40), "seed": 1}


TRAVERSALS = {
    "bfs": lambda graph, **options: gg.bfs(graph, ends(graph), **options),
    "sssp": lambda graph, **options: gg.sssp(graph, ends(graph), **options),
    "components": gg.connected_components,
    "pagerank": gg.pagerank,
    "widest": widest,
    "walks": walks,
    "predecessors": lambda graph, **options: gg.predecessors(graph, ends(graph), **options),
}
UNDIRECTED = {
    "common_neighbors": gg.common_neighbors,
    "similarity": gg.similarity,
    "triangles": gg.triangles,
    "clustering": gg.clustering,
    "scan": lambda graph, **options: gg.scan(graph, 0.3, 3, **options),
    "index": indexed,
    "louvain": gg.louvain,
    "leiden": gg.leiden,
    "modularity": modularity,
}
SEARCHES = {
    "bc": lambda graph, **options: gg.bc(graph, endpoints=True, **sources(graph) | options),
    "edge_bc": lambda graph, **options: gg.edge_bc(graph, **sources(graph) | options),
    "closeness": functools.partial(gg.closeness, cutoff=3),
    "harmonic": functools.partial(gg.harmonic, cutoff=3),
}
STREAMED = TRAVERSALS | UNDIRECTED
CALLS = STREAMED | SEARCHES
NEED_A_VERTEX = {"bfs", "sssp", "predecessors", "widest", "bc", "edge_bc"}
NAMED_METHODS = {
    name: methods[1:]
    for methods, names in (
        (reference.SWEEP_METHODS, ["bfs", "sssp", "components", "pagerank", "widest", "walks"]),
        (reference.COUNTING_METHODS, ["common_neighbors", "similarity", "scan", "index"]),
        (reference.COMMUNITY_METHODS, ["louvain", "leiden"]),
        (reference.METHODS, ["bc", "edge_bc"]),
    )
    for name in names
}
# For calls that are made very often.
BRIEF = {name: {"max_levels": 2, "tol": 0.1} for name in ("louvain", "leiden")}
TOLERANCES = {"pagerank": 1e-6} | dict.fromkeys(SEARCHES, 1e-9)


def assert_alike(found, expected, tolerance=0):
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(found):
        assert_alike(list(vars(found).values()), list(vars(expected).values()))
    elif isinstance(found, list | tuple):
        for one, other in zip(found, expected, strict=True):
            assert_alike(one, other)
    elif sp.issparse(found):
        assert_alike((found.indptr, found.indices), (expected.indptr, expected.indices))
        assert_alike(found.data, expected.data, tolerance)
    elif tolerance:
        np.testing.assert_allclose(found, expected, rtol=tolerance, atol=1e-15, strict=True)
    else:
        reference.assert_same(found, expected)


def assert_like_resident(graph, names, resident=None, **options):
    """The resident functions are tested against independent answers elsewhere."""
    resident = resident or gg.Graph(graph.to_scipy(), directed=graph.directed, device="cpu")
    for name in names:
        if not (graph.directed and name in UNDIRECTED):
            try:
                found, expected = CALLS[name](graph, **options), CALLS[name](resident)
                assert_alike(found, expected, TOLERANCES.get(name, 0))
            except Exception as error:
                error.add_note(f"in {name}")
                raise
