"""A call of every public function, for comparing a graph in parts with one that is resident."""

import dataclasses

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from tests.reference import assert_same

_WIDEST = gg.VertexProgram(
    lambda value, weight: min(value, weight), "max", lambda value, incoming: max(value, incoming)
)
_WALKS = gg.VertexProgram(
    lambda value: value, "sum", lambda incoming, vertex: (incoming + vertex) % 1009
)


def ends(graph):
    return [0, graph.n_vertices - 1]


def widest(graph, **options):
    first = np.zeros(graph.n_vertices)
    first[ends(graph)] = np.inf
    return gg.run(graph, _WIDEST, first, **options)


def walks(graph, **options):
    return gg.run(graph, _WALKS, np.ones(graph.n_vertices, np.int64), max_iter=4, **options)


def indexed(graph):
    index = gg.ScanIndex(graph)
    return index.cluster(0.4, 3), index.sweep([0.2, 0.6], 2)


def sources(graph):
    return {"k": min(graph.n_vertices, 40), "seed": 1}


TRAVERSALS = {
    "bfs": lambda graph, **options: gg.bfs(graph, ends(graph), **options),
    "sssp": lambda graph, **options: gg.sssp(graph, ends(graph), **options),
    "components": gg.connected_components,
    "pagerank": gg.pagerank,
    "widest": widest,
    "walks": walks,
    "predecessors": lambda graph: gg.predecessors(graph, ends(graph)),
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
    "modularity": lambda graph: gg.modularity(graph, np.arange(graph.n_vertices) // 5),
}
SEARCHES = {
    "bc": lambda graph: gg.bc(graph, endpoints=True, **sources(graph)),
    "edge_bc": lambda graph: gg.edge_bc(graph, **sources(graph)),
    "closeness": lambda graph: gg.closeness(graph, cutoff=3),
    "harmonic": lambda graph: gg.harmonic(graph, cutoff=3),
}
STREAMED = TRAVERSALS | UNDIRECTED
CALLS = STREAMED | SEARCHES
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
        assert_same(found, expected)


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
