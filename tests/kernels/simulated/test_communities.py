"""The community kernels, through their real drivers. The CPU must give the same labels."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import gpugraph as gg
from tests import reference
from tests.reference import (
    assert_communities,
    assert_same_levels,
    matrix_of,
    randomly_weighted,
)
from tests.strategies import undirected_matrices


@pytest.fixture(autouse=True)
def small_tables(tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    tune("kernels.communities.cuda.shared_hash.THREADS", 64)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    tune("kernels.communities.cuda.sorted_rows.THREADS", 32)
    tune("kernels.primitives.cuda.cooperative.WORK_PER_THREAD", 1)
    tune("kernels.communities.cuda.moves.WORK_PER_BLOCK", 256)


def hubs_and_cliques():
    graph = nx.disjoint_union(nx.gnm_random_graph(45, 90, seed=2), nx.ring_of_cliques(8, 4))
    for hub, degree in (3, 75), (50, 70), (60, 40), (61, 20):
        graph.add_edges_from((hub, other) for other in range(degree))
    graph.add_edges_from([(7, 7), (77, 77)])
    graph.add_node(78)
    return randomly_weighted(matrix_of(graph))


def assert_like_the_cpu(find, matrix, weighted=True, resolution=1.0, **options):
    options |= {"weighted": weighted, "resolution": resolution}
    found = find(matrix, device="cuda", **options)
    assert_communities(matrix, found, weighted, resolution, connected=find is gg.leiden)
    assert_same_levels(found, find(matrix, device="cpu", **options))


both_algorithms = pytest.mark.parametrize(
    ("find", "weighted"), [(gg.louvain, False), (gg.leiden, True)]
)


@both_algorithms
def test_rows_sorted_by_warps(find, weighted, tune):
    graph = nx.ring_of_cliques(9, 4)
    graph.add_edges_from((3, other) for other in range(35))  # longer than a warp, with a loop
    matrix = randomly_weighted(matrix_of(graph))
    tune("kernels.communities.cuda.sorted_rows.VERTICES_PER_BLOCK", 20)
    assert_like_the_cpu(find, matrix, weighted, method="sort", batches=2, max_levels=2)


@both_algorithms
def test_every_size_of_team(find, weighted, tune):
    tune("kernels.communities.cuda.shared_hash.MAX_PER_THREAD", 1)
    tune("kernels.communities.cuda.worklist.MAX_PER_LANE", 1)
    tune("kernels.communities.cuda.worklist.ENTRIES_PER_LANE", 1)
    tune("kernels.communities.cuda.high_degree.PIECE_PER_THREAD", 1)
    assert_like_the_cpu(find, hubs_and_cliques(), weighted)


def test_some_vertices_refine_by_links_alone(tune):
    tune("algos.communities.levels.CROWDED_ROW", 1)
    tune("algos.communities.multilevel.FREE_MARGIN", 4)
    assert_like_the_cpu(gg.leiden, hubs_and_cliques(), max_levels=2)


@pytest.mark.parametrize("method", ["auto", "sort"])
def test_admission(method):
    options = {"objective": "cpm", "resolution": 0.3, "method": method, "max_levels": 1}
    star = reference.star(30)
    assert_same_levels(
        gg.louvain(star, device="cuda", **options), gg.louvain(star, device="cpu", **options)
    )


def test_fixed_labels(tune):
    tune("kernels.communities.cuda.shared_hash.MAX_PER_THREAD", 1)
    tune("kernels.communities.cuda.worklist.MAX_PER_LANE", 1)
    tune("kernels.communities.cuda.high_degree.PIECE_PER_THREAD", 1)
    fixed = np.where(np.arange(79) % 25, -1, np.arange(79))
    found, expected = (
        gg.label_propagation(hubs_and_cliques(), fixed=fixed, device=device)
        for device in ("cuda", "cpu")
    )
    reference.assert_same(found, expected)


def test_in_ranges(tune):
    tune("kernels.communities.batched.MAX_RANGE_ENTRIES", 100)
    tune("kernels.communities.cuda.sorted_rows.MAX_VERTICES", 0)
    tune("kernels.communities.cuda.contract.MAX_SLOTS", 50)
    initial = np.arange(79) // 20 - 1
    assert_like_the_cpu(gg.leiden, hubs_and_cliques(), method="sort", batches=2, initial=initial)


@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense):
    assert_like_the_cpu(gg.leiden, dense)


@settings(max_examples=10)
@given(matrix=undirected_matrices())
def test_random_graphs(matrix):
    assert_like_the_cpu(gg.leiden, matrix, resolution=1.5)
