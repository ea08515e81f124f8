"""The CPU's groups of searches by hops, against SciPy and against searches on their own."""

import numpy as np
import pytest
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from gpugraph.kernels.distances.cpu import per_source
from tests.reference import assert_nearness, assert_same, closeness_and_harmonic, path
from tests.searches import assert_extents, retune, scipy_distances


@pytest.fixture(params=[1, 3, 16])
def in_groups(request, tune):
    """Lists whether each search that a group began was finished by it."""
    finished, in_turn = [], per_source._in_turn

    def recorded(first, search_rest):
        def search(jobs):
            is_done = first.search(jobs)
            finished.extend(is_done)
            return is_done

        return in_turn(first._replace(search=search), search_rest)

    retune(tune, trivial_work=0)
    tune("kernels.distances.cpu.per_source._in_turn", recorded)
    tune("runtime.cores.WORK_PER_CALL", 5000)
    tune("runtime.cores.threads_for", lambda _: request.param)
    return finished


@pytest.mark.parametrize("name", ["kron9", "web9", "social10", "road10", "oneway10"])
def test_generated_graphs(name, in_groups):
    matrix = graphs.build(name)
    graph = gg.Graph(matrix + sp.eye_array(matrix.shape[0], dtype=np.float32), device="cpu")
    for cutoff in None, 0, 1, 2.5:
        assert_nearness(graph, closeness_and_harmonic(matrix, False, cutoff), cutoff=cutoff)
    assert_extents(graph, scipy_distances(matrix, weighted=False))
    assert any(in_groups)


def test_groups_that_share_nothing_give_up(in_groups):
    matrix = sp.block_diag([path(700), graphs.build("social9")], "csr")
    assert_nearness(matrix, closeness_and_harmonic(matrix, False), device="cpu")
    assert any(in_groups)
    assert not all(in_groups)


def test_reciprocals_add_up_as_in_a_search_on_its_own(in_groups, tune):
    graph = gg.Graph(graphs.build("geo10"), device="cpu")
    together = gg.harmonic(graph)
    assert all(in_groups)
    tune("kernels.distances.cpu.bit_parallel.MIN_LANES", 65)
    assert_same(together, gg.harmonic(graph))
    assert len(in_groups) == graph.n_vertices
