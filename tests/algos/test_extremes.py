"""Weights and arguments at the ends of their ranges."""

import itertools
import math
import random

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs
from tests.calls import CALLS, NAMED_METHODS, ROWS, STREAMED, TOLERANCES, assert_alike
from tests.reference import assert_same, distances, path, with_weights

TINY = 2.0**-140  # float32 has 9 bits left there
WEIGHTED = [name for name, row in ROWS.items() if "weighted" in row.parameters]
WEIGHTED += ["sssp", "widest", "spanning_forest"]
WEIGHTED.remove("katz")  # whose alpha would have to be scaled too
WEIGHTED.remove("layout")  # and its gravity
# Those whose answers grow with the weights.
LENGTHS = {"sssp", "widest", "degree", "spanning_forest", "distances", "distances_within", "routes"}
LENGTHS |= {"eccentricity", "diameter", "average_distance"}
MIXES = {"all": [TINY, 2 * TINY, 5 * TINY], "some": [TINY, 3 * TINY, 2.0**-125, 2.0**-122]}


def test_a_cycle_with_one_subnormal_weight(method, device):
    cycle = sp.csr_array(np.float32([[0, 1, 0], [0, 0, 1e-40], [1, 0, 0]]))
    assert_allclose(gg.pagerank(cycle, method=method, device=device), 1 / 3, 1e-6)
    assert gg.predecessors(cycle, 0, device=device).tolist() == [-1, 0, 1]
    assert_same(gg.sssp(cycle, 1, method=method, device=device), np.float32([1, 0, 1e-40]))


@pytest.mark.parametrize("mix", MIXES)
@pytest.mark.parametrize("shape", ["kron9", "road10"])
@pytest.mark.parametrize("name", WEIGHTED)
def test_subnormal_weights_give_the_answer_of_larger_ones(name, shape, mix, device, tune):
    """Scaling by a power of two is exact, so it changes at most the answer's scale."""
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    tune("algos.centrality.search_graph._should_lay_out", lambda *_: shape == "kron9")
    tiny = with_weights(graphs.build(shape), MIXES[mix], dtype=np.float32)
    if not ROWS[name].needs_undirected and shape == "road10":
        tiny = graphs.one_way(tiny)
    assert tiny.dtype == np.float32
    options = {"weighted": True} if "weighted" in ROWS[name].parameters else {}
    power = (name in LENGTHS) - (name in ("closeness", "harmonic"))
    options |= {"cutoff": math.inf} if "cutoff" in ROWS[name].parameters else {}

    def answer(matrix, device, **method):
        found = CALLS[name](gg.Graph(matrix, device=device), **options, **method)
        if name == "routes":
            return found.lengths
        if name == "hits":
            return np.concatenate([found.hubs, found.authorities])
        return found.values if name == "widest" else found.data if sp.issparse(found) else found

    expected = answer(tiny * np.float32(2.0**100), "cpu")
    expected = expected * 2.0 ** (-100 * power) if power else expected
    ways = [(device, {}), *((device, {"method": one}) for one in NAMED_METHODS.get(name, []))]
    for devices, method in ways + [([device] * 2, {})] * (name in STREAMED):
        found = answer(tiny, devices, **method)
        if name in TOLERANCES:
            assert_allclose(found, expected, 10 * TOLERANCES[name], atol=1e-9 * (not power))
        else:
            assert_alike(found, expected)


def test_subnormals_are_checked_as_any_weight_is(device):
    def graph(weight, back=None):
        return sp.csr_array(np.float32([[0, weight, 1], [back or weight, 0, 0], [1, 0, 0]]))

    with pytest.raises(ValueError, match=r"edge \(0, 1\) .*negative"):
        gg.sssp(graph(-TINY), 0, device=device)
    assert gg.Graph(graph(TINY, 2 * TINY), device=device).directed
    assert gg.bc(graph(TINY), weighted=True, tie_tol=0, sources=[0], device=device).sum() == 0
    for rule, merged in ("min", TINY), ("max", 3 * TINY), ("sum", 4 * TINY):
        weights = np.float32([TINY, 3 * TINY])
        built = gg.Graph.from_edges([0, 0], [1, 1], weights, duplicates=rule, device=device)
        assert built.to_scipy()[0, 1] == merged


def test_subnormals_in_arrays_on_the_gpu(gpu):
    import cupy
    import cupyx.scipy.sparse

    matrix = with_weights(path(5), MIXES["all"], dtype=np.float32)
    expected = distances(matrix.astype(float), 0).astype(np.float32)
    for given in cupy.asarray(matrix.toarray()), cupyx.scipy.sparse.csr_matrix(matrix):
        assert_same(gg.sssp(given, 0, device=gpu), expected)


def test_subnormal_values_pass_through_a_program(method, device):
    program = gg.VertexProgram(lambda value: value, "sum", lambda incoming, own: incoming + own)
    own = {"own": np.float32([TINY, 0, 0])}
    found = gg.run(
        path(3),
        program,
        np.float32(TINY),
        vertex_data=own,
        max_iter=1,
        method=method,
        device=device,
    )
    assert_same(found.values, np.float32([2 * TINY, 2 * TINY, TINY]))


def test_tiny_ranks_are_kept(device):
    matrix = sp.csr_array(np.float32([[1, TINY], [0, 1]]))
    ranks = gg.pagerank(matrix, alpha=0.5, personalization=[1, 0], tol=0, device=device)
    assert_allclose(ranks, [1, TINY], 0.01)


@pytest.mark.quick
def test_pagerank_at_the_ends_of_its_arguments(device):
    for alpha, tol in itertools.product([0, 5e-324, 0.5, 1 - 2**-53, 1], [0, 1, 1e308, math.inf]):
        ranks = gg.pagerank([[0, 1], [1, 0]], alpha=alpha, tol=tol, device=device)
        assert_allclose(ranks, 0.5)


@pytest.mark.quick
@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_generator_is_a_seed(make, device):
    graph = gg.Graph(graphs.build("road8"), device=device)

    def draws(seed):
        return gg.leiden(graph, seed=seed).labels.tolist(), gg.bc(graph, k=5, seed=seed).round(
            6
        ).tolist()

    generator = make(1)
    assert draws(generator) == draws(make(1)) != draws(generator)
    assert draws(None) != draws(None)
    with pytest.raises(TypeError, match=r"seed=1\.5"):
        draws(1.5)
