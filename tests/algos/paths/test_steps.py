"""The CPU's steps of SSSP, on any number of threads, against SciPy and Bellman-Ford."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given

import gpugraph as gg
from benchmarks import graphs
from gpugraph.kernels.paths.cpu import sssp
from tests.reference import assert_same, distances, with_weights
from tests.strategies import weighted_matrices


@pytest.fixture(params=[1, 2, 16])
def steps(request, tune):
    """Lists how many vertices were pending each time that steps began."""
    widths, while_wide = [], sssp._while_wide

    def recorded(search, pending, spare, n_pending, *rest):
        widths.append(n_pending)
        return while_wide(search, pending, spare, n_pending, *rest)

    tune("kernels.paths.cpu.sssp._while_wide", recorded)
    tune("kernels.paths.cpu.sssp.MIN_WIDTH", 2)
    tune("kernels.paths.cpu.sssp.MIN_ENTRIES", 0)
    tune("runtime.cores.WORK_PER_THREAD", 20)
    tune("runtime.cores.threads_for", lambda _: request.param)
    return widths


def bellman_ford(matrix, source):
    """In the matrix's own precision, which SciPy cannot do for float32."""
    tails, heads = matrix.tocoo().coords
    found, before = np.full(matrix.shape[0], np.inf, matrix.dtype), None
    found[source] = 0
    while not np.array_equal(found, before):
        before = found.copy()
        np.minimum.at(found, heads, before[tails] + matrix.data)
    return found


@given(matrix=weighted_matrices())
def test_random_graphs(matrix, steps):
    sources = [0, matrix.shape[0] // 2]
    found = gg.sssp(matrix, sources, device="cpu")
    assert_same(found, distances(matrix, sources))
    assert not np.signbit(found).any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "weights", [[1], [0, 0.1, 0.7, np.inf], np.logspace(-6, 6, 97)], ids=["equal", "few", "wide"]
)
def test_every_order_rounds_alike(generated, weights, dtype, steps):
    matrix, root = with_weights(generated, weights, dtype=dtype), graphs.root(generated)
    graph, expected = gg.Graph(matrix, device="cpu"), bellman_ford(matrix, root)
    assert gg.sssp(graph, root).tobytes() == expected.tobytes()
    cutoff = np.sort(expected[expected < np.inf])[np.isfinite(expected).sum() // 2]
    expected[expected > cutoff] = np.inf
    assert gg.sssp(graph, root, cutoff=float(cutoff)).tobytes() == expected.tobytes()
    assert steps


def test_a_hub_that_comes_nearer_at_each_step_is_not_relaxed_each_time(steps, tune):
    """Each vertex of a long path offers the hub a shorter way, and the hub has many leaves."""
    size, batches = 20_000, []
    along, leaves, hub = np.arange(size), np.arange(size, 2 * size), np.full(size, 2 * size)
    tails = np.concatenate([along[:-1], along, hub, 0 * leaves[1:]])
    heads = np.concatenate([along[1:], hub, leaves, leaves[1:]])
    weights = [np.ones(size - 1), 4.0 * size - 2 * along, np.ones(size), np.full(size - 1, 1e9)]
    matrix = sp.csr_array((np.concatenate(weights), (tails, heads)), shape=(2 * size + 1,) * 2)
    tune("runtime.progress.Progress.advance", lambda _, count: batches.append(count))
    assert_same(gg.sssp(matrix, 0, device="cpu"), distances(matrix, 0))
    assert steps
    assert sum(batches) < 10  # relaxing it each time would take about a hundred
