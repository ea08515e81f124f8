"""Distances from many sources, and what is built on them. Every timed answer is checked too.

pytest benchmarks/test_distances.py --benchmark-columns=median,rounds
"""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed


def assert_first_row(name, source, found, targets=slice(None), weighted=True):
    expected = csgraph.dijkstra(matrix_of(name), indices=source, unweighted=not weighted)
    assert np.array_equal(found, expected[targets])


@needs_gpu
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["road20", "oneway20", "social20", "kron20"])
def test_gpu_matrix(benchmark, name, weighted):
    graph, rows = graph_of(name, "cuda"), graphs.sources(matrix_of(name), 4096)
    found = timed(
        benchmark, lambda: gg.distances(graph, rows, rows, weighted=weighted), "distances"
    )
    assert_first_row(name, rows[0], found[0], rows, weighted)


@needs_gpu
def test_gpu_near(benchmark):
    graph, rows = graph_of("road22", "cuda"), graphs.sources(matrix_of("road22"), 100_000)
    found = timed(benchmark, lambda: gg.distances_within(graph, 2000, rows), "within 2,000")[[0]]
    assert_first_row("road22", rows[0], found.data, found.indices)


@needs_gpu
def test_gpu_accessibility(benchmark):
    graph = graph_of("road22", "cuda")
    values = np.random.default_rng(0).random((graph.n_vertices, 4))
    found = timed(benchmark, lambda: gg.accessibility(graph, values, 2000), "within 2,000")
    assert found[9999] == pytest.approx(values[gg.sssp(graph, 9999) <= 2000].sum(axis=0))


@needs_gpu
def test_gpu_routes(benchmark):
    graph = graph_of("road18", "cuda")
    origins, destinations = np.random.default_rng(0).integers(graph.n_vertices, size=(2, 100_000))
    found = timed(benchmark, lambda: gg.routes(graph, origins, destinations), "100,000 routes")
    assert_first_row("road18", origins[0], found.lengths[0], destinations[0])
    longest = found[np.diff(found.offsets).argmax()]
    length = matrix_of("road18")[longest[:-1], longest[1:]].sum()
    assert_first_row("road18", longest[0], length, longest[-1])


@needs_gpu
@pytest.mark.filterwarnings("ignore:.*no path")
@pytest.mark.parametrize("destinations", [100, 4096])
def test_gpu_flows(benchmark, destinations):
    graph, matrix = graph_of("road18", "cuda"), matrix_of("road18")
    origins = graphs.sources(matrix, 4096)
    targets = graphs.sources(matrix, destinations)
    ends = origins.repeat(destinations), np.tile(targets, len(origins))
    demand = sp.csr_array((np.ones(len(ends[0])), ends), shape=matrix.shape)
    found = timed(benchmark, lambda: gg.flows(graph, demand), "flows from 4,096 origins")
    apart = gg.distances(graph, origins, targets).astype(float)
    assert found.data @ matrix.data / 2 == pytest.approx(apart[apart < np.inf].sum())


@needs_gpu
@pytest.mark.parametrize("name", ["kron22", "road22", "geo22", "web22", "oneway22"])
def test_gpu_diameter(benchmark, name):
    graph = graph_of(name, "cuda")
    found = timed(benchmark, lambda: gg.diameter(graph), "diameter")
    assert found >= gg.bfs(graph, int(gg.bfs(graph, graphs.root(matrix_of(name))).argmax())).max()


@needs_gpu
@pytest.mark.parametrize("name", ["social18", "road18"])
def test_gpu_eccentricity(benchmark, name):
    graph = graph_of(name, "cuda")
    found = timed(benchmark, lambda: gg.eccentricity(graph), "eccentricity")
    assert found[9999] == gg.bfs(graph, 9999).max()


@pytest.mark.parametrize("cutoff", [None, 2000, 8000])
@pytest.mark.parametrize("library", ["gpugraph", "scipy"])
def test_cpu(benchmark, library, cutoff):
    """Both start from the matrix."""
    matrix = matrix_of("road16")
    rows = graphs.sources(matrix, 256)

    def theirs():
        return csgraph.dijkstra(matrix, indices=rows, limit=cutoff or np.inf)

    def ours():
        if cutoff is None:
            return gg.distances(matrix, rows, device="cpu")
        return gg.distances_within(matrix, cutoff, rows, device="cpu")

    found = timed(benchmark, ours if library == "gpugraph" else theirs, f"256 sources, {cutoff=}")
    values, expected = found.data if sp.issparse(found) else found, theirs()
    assert np.array_equal(values[values < np.inf], expected[expected < np.inf])
