"""Sending searches for distances down each of their methods, and what they must then find."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph

import gpugraph as gg
from gpugraph.runtime.tuning import for_cpu, for_gpu
from tests.reference import assert_close, assert_same

SEARCH_WAYS = "tiny", "in tables", "one by one", "in step", "in step until deep", "contracted"


def retune(tune, **figures):
    """Change these figures in every device's tuning record."""
    tune("runtime.tuning.for_cpu", lambda threads: for_cpu(threads)._replace(**figures))
    tune("runtime.tuning.for_gpu", lambda card: for_gpu(card)._replace(**figures))


def send_searches(tune, way):
    if way == "tiny":
        return
    retune(tune, trivial_work=0, searches_per_layout=2)
    tune("layouts.depth_sample.SHALLOW_PEAK_SHARE", 0 if way.startswith("in step") else 2)
    tune("algos.distances.pieces.PIECE_LENGTH", 6)
    if way == "in tables":
        tune("kernels.distances.cuda.table_sizes", lambda *_: [32, 64])
        tune("kernels.distances.cpu.table_sizes", lambda *_: [5])
    if way == "one by one":
        tune("algos.distances.searches.FEW_JOBS", 10**6)
        tune("algos.distances.searches.FEW_JOBS_MIN_ENTRIES", 0)
    if way == "in step until deep":
        tune("kernels.distances.cuda.lanes.PLANES", 1)
        tune("kernels.distances.cuda.lanes.COUNTED_LEVELS", 2)
        tune("kernels.distances.cuda.lanes.MAX_WEIGHTED_ROUNDS", 2)
    if way == "contracted":
        tune("algos.distances.searches.PINNED_SHARE", 0.01)
        tune("algos.distances.searches.CONTRACTION_MIN_ENTRIES", 0)
        tune("algos.distances.contraction.DETOUR_ROUNDS", 1)


def scipy_distances(matrix, weighted=True, cutoff=None, direction="out", sources=None):
    matrix = sp.csr_array(matrix.T if direction == "in" else matrix, dtype=float)
    options = {"directed": direction != "both", "unweighted": not weighted, "indices": sources}
    apart = csgraph.dijkstra(matrix, **options)
    return apart if cutoff is None else np.where(apart <= cutoff, apart, np.inf)


def assert_matrices(graph, apart, sources, targets, cutoff=None, **options):
    """`apart` has a row for each source. Sums in another order may differ by rounding."""
    found = gg.distances(graph, sources, targets, cutoff=cutoff, **options)
    np.testing.assert_allclose(found, apart[:, targets], rtol=1e-14)
    near = gg.distances_within(graph, np.inf if cutoff is None else cutoff, sources, **options)
    assert near.shape == apart.shape
    assert np.array_equal(near.tocoo().coords, np.nonzero(apart < np.inf))
    assert_same(near.data, apart[apart < np.inf].astype(found.dtype))


def assert_routes(graph, origins, destinations, weighted=True):
    """Each is the path that `predecessors` gives on the CPU, at SciPy's distance."""
    found = gg.routes(graph, origins, destinations, weighted=weighted)
    matrix = graph.to_scipy()
    assert len(found) == len(origins)
    for origin in set(origins):
        apart = scipy_distances(matrix, weighted, sources=origin)
        before = gg.predecessors(matrix, origin, weighted=weighted, device="cpu")
        for route in np.flatnonzero(np.equal(origins, origin)):
            rows = [destinations[route]] if apart[destinations[route]] < np.inf else []
            while rows and rows[-1] != origin:
                rows.append(before[rows[-1]])
            assert found[route].tolist() == rows[::-1]
            assert found.lengths[route] == apart[destinations[route]]


def assert_extents(graph, apart, **options):
    is_finite = apart < np.inf
    farthest = apart.max(axis=1, where=is_finite, initial=0)
    assert_close(gg.eccentricity(graph, **options), farthest)
    assert gg.diameter(graph, **options) == pytest.approx(farthest.max(initial=0), rel=1e-12)
    pairs = is_finite.sum() - len(apart)
    average = gg.average_distance(graph, **options)
    np.testing.assert_allclose(average, apart[is_finite].sum() / pairs if pairs else np.nan)


def assert_accessibility(graph, apart, values, cutoff, decay, **options):
    counts = np.exp(-(decay or 0) * np.nan_to_num(apart, posinf=0)) * (apart < np.inf)
    limit = np.inf if cutoff is None else cutoff
    found = gg.accessibility(graph, values, limit, decay=decay, **options)
    np.testing.assert_allclose(found, counts @ values, rtol=1e-12, atol=1e-12)
