"""Structure, spectra and active programs, on large and awkward graphs, checked against the CPU.

pytest benchmarks/test_structure.py --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed
from tests.active_programs import CASES
from tests.calls import assert_alike

pytestmark = needs_gpu

AWKWARD = "path star clique:2000"
GRAPHS = {
    gg.strong_components: f"web22 oneway22 chain dag two_cycles {AWKWARD}",
    gg.core_number: f"kron22 social22 geo22 chain dag two_cycles {AWKWARD}",
    gg.truss_number: f"kron18 social22 geo22 {AWKWARD}",
    gg.spanning_forest: f"kron22 social22 road22 {AWKWARD}",
    gg.eigenvector: "kron22 social22 star",
    gg.hits: "web22",
    gg.clustering: "web18 oneway22",
}
METHODS = {
    "degree": gg.Graph.degree,
    "subgraph": lambda graph: graph.subgraph(np.arange(0, graph.n_vertices, 2)),
    "largest_component": lambda graph: graph.largest_component(strong=True),
    "reverse": gg.Graph.reverse,
    "to_undirected": gg.Graph.to_undirected,
}
ALPHA = 1e-7  # small enough for Katz centrality to converge among hubs


@pytest.mark.parametrize(
    ("function", "name"), [(one, name) for one, names in GRAPHS.items() for name in names.split()]
)
def test_built_in(benchmark, function, name):
    call = functools.partial(function, graph_of(name, "cuda"))
    call()  # compile, lay out
    found = timed(benchmark, call, function.__name__)
    expected = function(graph_of(name, "cpu"))
    if function in (gg.eigenvector, gg.hits):
        found, expected = (getattr(one, "hubs", one) for one in (found, expected))
        assert np.linalg.norm(found - expected) < 1e-5
    else:
        assert_alike(found, expected)


@pytest.mark.parametrize("name", ["social22", "web22"])
def test_katz(benchmark, name):
    call = functools.partial(gg.katz, graph_of(name, "cuda"), ALPHA)
    call()
    assert_alike(timed(benchmark, call, "katz"), gg.katz(graph_of(name, "cpu"), ALPHA), 1e-7)


@pytest.mark.parametrize("name", ["web22", "oneway22"])
@pytest.mark.parametrize("method", METHODS)
def test_method_of_graph(benchmark, method, name):
    call = functools.partial(METHODS[method], graph_of(name, "cuda"))
    call()
    found, expected = timed(benchmark, call, method), METHODS[method](graph_of(name, "cpu"))
    if isinstance(found, gg.Graph):
        found, expected = found.to_scipy(), expected.to_scipy()
    assert_alike(found, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ["kron22", "social22", "road22"])
def test_shortest_paths_as_an_active_program(benchmark, name, dtype):
    graph, root = graph_of(name, "cuda"), graphs.root(matrix_of(name))
    first = np.where(np.arange(graph.n_vertices) == root, 0, np.inf).astype(dtype)
    call = functools.partial(gg.run, graph, CASES["shortest paths"].program, first, sources=root)
    call()
    found = timed(benchmark, call, "an active program").values
    assert_alike(found, gg.sssp(graph, root).astype(dtype))
