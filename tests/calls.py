"""A call of every algorithm in the catalog, for comparing any way of running it with the plainest.

Each call takes a graph, and any options to pass on.
"""

import dataclasses
import functools

import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos import catalog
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


def spread(graph):
    """Up to 40 rows, from the last towards the first."""
    return np.arange(size(graph))[:: -(size(graph) // 40 + 1)]


def trips(graph):
    """Trips from some rows to those two edges on, so that every trip has a path."""
    matrix = sp.csr_array(graph.to_scipy() if isinstance(graph, gg.Graph) else graph)
    pattern = sp.csr_array((np.ones(matrix.nnz), matrix.indices, matrix.indptr), matrix.shape)
    origins = spread(graph)
    starts = sp.csr_array((origins % 5 + 0.5, (origins, origins)), matrix.shape)
    return starts @ pattern @ pattern


def widest(graph, **options):
    first = np.zeros(size(graph))
    first[ends(graph)] = np.inf
    return gg.run(graph, _WIDEST, first, **options)


def walks(graph, **options):
    return gg.run(graph, _WALKS, np.ones(size(graph), np.int64), max_iter=4, **options)


def layered(graph, **options):
    """With a second layer, which is directed and has no weights."""
    rows = np.arange(size(graph))
    chain = reference.from_arcs(rows[:-3], rows[3:], len(rows))
    return gg.leiden_multiplex([graph, chain], layer_weights=[3, 1], **options)


def placed(graph, **options):
    """Off the origin, so that the tolerance is a share of the picture. Rounding soon grows."""
    positions = gg.layout(graph, iterations=2, **options)
    return positions + 9 * abs(positions).max() if len(positions) else positions


def indexed(graph, **options):
    index = gg.ScanIndex(graph, **options)
    return index.cluster(0.4, 3), index.sweep([0.2, 0.6], 2)


# From the graph, the value for an argument of this name in any function that requires it.
_REQUIRED = {
    "source": ends,
    "origins": spread,
    "destinations": lambda graph: spread(graph)[::-1] // 2,
    "u": spread,
    "v": lambda graph: spread(graph)[::-1] // 2,
    "seeds": spread,
    "starts": spread,
    "length": lambda graph: 6,
    "demand": trips,
    "values": lambda graph: np.arange(2.0 * size(graph)).reshape(-1, 2) % 7,
    "cutoff": lambda graph: 3,
    "labels": lambda graph: np.arange(size(graph)) // 5,
    "eps": lambda graph: 0.3,
    "mu": lambda graph: 3,
}
# Some graphs would take hundreds of iterations, and the usual alpha would diverge.
_FIXED = {
    gg.eigenvector: {"tol": 0, "max_iter": 4},
    gg.hits: {"tol": 0, "max_iter": 4},
    gg.katz: {"alpha": 1e-6},
    gg.personalized_pagerank: {"tol": 0, "max_iter": 4, "top": 2**31},  # rounding breaks ties
    gg.random_walks: {"p": 2, "q": 0.25},
}
# Algorithms that take more than a plain call.
_BESPOKE = {
    gg.run: {"widest": widest, "walks": walks},
    gg.ScanIndex: {"index": indexed},
    gg.layout: {"layout": placed},
    gg.leiden_multiplex: {"leiden_multiplex": layered},
}
# Seeded shuffles of the calls depend on this order. Any others follow, in the catalog's.
_ORDER = """
    bfs sssp components pagerank widest walks predecessors common_neighbors similarity triangles
    clustering scan index louvain leiden modularity bc edge_bc closeness harmonic
"""


def _arguments_for(parameters, fixed):
    """For each argument that a function is to be given, how to get it from the graph."""
    required = [name for name, one in parameters.items() if one.default is one.empty]
    arguments = {name: _REQUIRED[name] for name in required[1:]}  # after the graph
    # Whole searches from every vertex would take too long.
    if "k" in parameters:
        arguments |= {"k": lambda graph: min(size(graph), 40), "seed": lambda graph: 1}
    elif "cutoff" in parameters and "source" not in parameters:
        arguments["cutoff"] = _REQUIRED["cutoff"]
    if "targets" in parameters:  # and their whole matrix too much memory
        arguments["sources"] = spread
    if "endpoints" in parameters:
        arguments["endpoints"] = lambda graph: True
    return arguments | {name: lambda graph, value=value: value for name, value in fixed.items()}


def calls_of(algorithm):
    """The algorithm's calls, by name. One that needs only the graph is the function itself."""
    if algorithm.function in _BESPOKE:
        return _BESPOKE[algorithm.function]
    arguments = _arguments_for(algorithm.parameters, _FIXED.get(algorithm.function, {}))

    def call(graph, **options):
        values = {name: value_for(graph) for name, value_for in arguments.items()}
        return algorithm.function(graph, **values | options)

    return {algorithm.command.name.replace("-", "_"): call if arguments else algorithm.function}


def _calls_where(is_wanted):
    return {name: call for name, call in CALLS.items() if is_wanted(ROWS[name])}


# The catalog's row for each call.
ROWS = dict.fromkeys(_ORDER.split()) | {
    name: row for row in catalog.ALGORITHMS for name in calls_of(row)
}
CALLS = {name: calls_of(row)[name] for name, row in ROWS.items()}
# For tests that go through every call many times. One program is enough to compile.
WITH_ONE_PROGRAM = [name for name in CALLS if name != "walks"]
STREAMED = _calls_where(lambda row: row.streams)
UNDIRECTED = _calls_where(lambda row: row.needs_undirected)
TRAVERSALS = _calls_where(
    lambda row: row.streams and not (row.needs_undirected or row.streams_if_plain)
)
# Those that search from many sources.
SEARCHES = _calls_where(lambda row: "weighted" in row.parameters and not row.streams)
NEED_A_VERTEX = {"widest", *_calls_where(lambda row: {"source", "k"} & set(row.parameters))}
NAMED_METHODS = {name: list(row.methods[1:]) for name, row in ROWS.items() if row.methods}
TOLERANCES = {name: row.tolerance for name, row in ROWS.items() if row.tolerance}
# Options for calls that are made very often.
BRIEF = {
    name: {"max_levels": 2, "tol": 0.1}
    for name, row in ROWS.items()
    if "max_levels" in row.parameters
}


def assert_alike(found, expected, tolerance=0):
    assert type(found) is type(expected)
    if dataclasses.is_dataclass(found):
        assert_alike(list(vars(found).values()), list(vars(expected).values()), tolerance)
    elif isinstance(found, dict):
        assert list(found) == list(expected)
        assert_alike(list(found.values()), list(expected.values()), tolerance)
    elif isinstance(found, list | tuple):
        for one, other in zip(found, expected, strict=True):
            assert_alike(one, other, tolerance)
    elif sp.issparse(found):
        assert_alike((found.indptr, found.indices), (expected.indptr, expected.indices))
        assert_alike(found.data, expected.data, tolerance)
    elif tolerance and np.asarray(expected).dtype.kind == "f":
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
