"""Louvain and Leiden: what they find, and that they always find the same."""

import dataclasses
import logging
import pickle
import subprocess
import sys

import networkx as nx
import numba
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csgraph

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos.communities.multilevel import Optimizer
from gpugraph.runtime.arrays import to_host
from tests import reference
from tests.reference import (
    COMMUNITY_METHODS,
    assert_communities,
    assert_same,
    assert_same_levels,
    matrix_of,
    randomly_weighted,
)
from tests.strategies import undirected_matrices

CLIQUES = matrix_of(nx.ring_of_cliques(8, 5)).astype(float)
BY_CLIQUE = np.arange(40, dtype=np.int32) // 5

every_method = pytest.mark.parametrize("method", COMMUNITY_METHODS)


@pytest.fixture
def one_run(tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)


def checked(find, matrix, weighted=True, resolution=1.0, **options):
    found = find(matrix, weighted=weighted, resolution=resolution, **options)
    assert_communities(matrix, found, weighted, resolution, connected=find is gg.leiden)
    return found


@every_method
@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, find, method, device):
    found = checked(find, dense, method=method, device=device)
    assert_same(found.labels, gg.connected_components(dense, device=device))


@pytest.mark.quick
def test_two_triangles(find, device):
    graph = gg.Graph.from_edges([0, 2, 4, 1, 3, 5], [2, 4, 0, 3, 5, 1], device=device)
    assert find(graph).labels.tolist() == [0, 1, 0, 1, 0, 1]


@every_method
def test_ring_of_cliques(find, method, device):
    def labels(resolution):
        return checked(find, CLIQUES, resolution=resolution, method=method, device=device).labels

    assert_same(labels(1), BY_CLIQUE)
    assert labels(1e-6).max() == labels(0).max() == 0
    assert labels(100).max() == labels(1e300).max() == 39


@pytest.mark.parametrize("factor", [2.0**-30, 1e-9, 1e9, 1e-310, 1e307])
def test_the_scale_of_the_weights_does_not_matter(factor, find, device):
    matrix = CLIQUES.copy()
    matrix[0, 2] = matrix[2, 0] = 1.5
    assert_same(checked(find, matrix * factor, device=device).labels, BY_CLIQUE)


def test_scaled_weights_give_the_same_quality(find, device):
    matrix = randomly_weighted(graphs.build("geo12"))
    plain = find(matrix, device=device)
    assert_same_levels(find(matrix * 2.0**-30, device=device), plain)
    for factor in (1e-9, 1e9):
        found = find(matrix * factor, device=device)
        assert found.modularity == pytest.approx(plain.modularity, abs=1e-3)


def test_light_communities_beside_heavy_ones(find, device):
    matrix = sp.block_diag([CLIQUES * 1e12, CLIQUES[:5, :5], CLIQUES[:5, :5] * 1e-30], "csr")
    assert_same(checked(find, matrix, device=device).labels, np.arange(50, dtype=np.int32) // 5)


def test_weights_decide_unless_ignored(find, device):
    square = [[0, 9, 0, 1], [9, 0, 1, 0], [0, 1, 0, 9], [1, 0, 9, 0]]
    assert find(square, device=device).labels.tolist() == [0, 0, 1, 1]
    zeros = sp.csr_array((np.zeros(CLIQUES.nnz), CLIQUES.indices, CLIQUES.indptr))
    assert find(zeros, device=device).labels.tolist() == list(range(40))
    assert_same(find(zeros, weighted=False, device=device).labels, BY_CLIQUE)


@pytest.mark.parametrize("batches", [1, 2, None, 300])
@pytest.mark.parametrize(
    ("graph", "min_modularity"),
    [
        (nx.path_graph(2), 0),
        (nx.cycle_graph(30), 0.58),
        (nx.convert_node_labels_to_integers(nx.grid_2d_graph(12, 12)), 0.6),
        (nx.star_graph(40), 0),
        (nx.complete_bipartite_graph(9, 9), 0),
        (nx.complete_graph(20), 0),
    ],
    ids=["edge", "cycle", "grid", "star", "bipartite", "clique"],
)
def test_neighbours_do_not_swap_for_ever(graph, min_modularity, batches, find, device, one_run):
    options = {"method": "sort", "batches": batches} if batches else {}
    for seed in range(3):
        found = checked(find, matrix_of(graph), seed=seed, tol=0, device=device, **options)
        assert found.modularity >= min_modularity - 1e-12


def test_any_form_of_matrix_gives_the_same_answer(find, device):
    matrix = graphs.build("road8")
    expected = find(matrix, device=device)
    wide = sp.csr_matrix(matrix.astype(np.uint8))
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    for same in (wide, matrix.toarray(), matrix.tocoo().astype(float)):
        assert_same_levels(find(same, device=device), expected)
    assert_same_levels(find(matrix > 0, device=device), find(matrix, weighted=False, device=device))


def test_a_matrix_that_is_symmetric_only_up_to_rounding(find, device):
    matrix = graphs.build("geo9")
    scaling = sp.diags_array(matrix.sum(1) ** -0.5)
    matrix = sp.csr_array(scaling @ matrix @ scaling)
    assert (matrix != matrix.T).nnz
    assert_same_levels(checked(find, matrix, device=device), find(matrix, device="cpu"))


def test_each_seed_repeats_and_some_differ(find, device):
    graph = gg.Graph(matrix_of(nx.cycle_graph(30)), device=device)
    seeds = [0, 1, np.int64(2), -3, 2**70]
    answers = [tuple(find(graph, seed=seed).labels) for seed in seeds]
    assert answers == [tuple(find(graph, seed=seed).labels) for seed in seeds]
    assert len(set(answers)) > 1


@pytest.mark.quick
@given(
    matrix=undirected_matrices(),
    weighted=st.booleans(),
    resolution=st.sampled_from([0, 0.5, 1, 3]),
    seed=st.integers(0, 9),
    groups=st.none() | st.integers(1, 5),
)
def test_random_graphs(matrix, weighted, resolution, seed, groups, find, device):
    n = matrix.shape[0]
    initial = groups and np.arange(n) % groups
    shared = {"weighted": weighted, "resolution": resolution}
    found = checked(find, matrix, seed=seed, initial=initial, device=device, **shared)
    start = reference.modularity(matrix, np.arange(n) if initial is None else initial, **shared)
    assert found.modularity >= start - 1e-6
    other = find(matrix, seed=seed, initial=initial, method="sort", device="cpu", **shared)
    assert_same_levels(found, other)


@pytest.mark.parametrize("name", ["kron12", "social12", "road14", "geo12"])
@pytest.mark.parametrize("weighted", [False, True])
def test_modularity_matches_igraphs(name, weighted, find, device):
    matrix = graphs.build(name)
    theirs = reference.igraph_communities(matrix if weighted else matrix.sign(), runs=3)
    median = np.median([reference.modularity(matrix, labels, weighted) for labels in theirs])
    assert checked(find, matrix, weighted, device=device).modularity >= median - 0.002


@pytest.mark.quick
@pytest.mark.parametrize("mixing", [0.1, 0.3, 0.4])
def test_planted_communities(mixing, find, device):
    shape = {"average_degree": 20, "max_degree": 60, "min_community": 20, "max_community": 120}
    graph = nx.LFR_benchmark_graph(2000, 2.5, 1.5, mixing, seed=1, **shape)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    known = [min(graph.nodes[vertex]["community"]) for vertex in sorted(graph)]
    reference.assert_agrees_as_well_as_igraph(find, matrix_of(graph), known, device)


@pytest.mark.parametrize("name", ["kron15", "social15", "road17", "geo15"])
@pytest.mark.parametrize("weighted", [False, True])
def test_every_method_and_device_agrees(name, weighted, find, device, one_run):
    matrix = randomly_weighted(graphs.build(name))
    expected = checked(find, matrix, weighted, device="cpu")
    for method in COMMUNITY_METHODS[device == "cpu" :]:
        assert_same_levels(find(matrix, weighted=weighted, method=method, device=device), expected)


def test_twenty_runs_on_a_million_edges_agree(find, gpu):
    matrix = randomly_weighted(graphs.build("social17"))
    graph = gg.Graph(matrix, device=gpu)
    expected = find(matrix, device="cpu")
    assert graph.n_edges > 10**6
    for _ in range(20):
        assert_same_levels(find(graph), expected)


def test_fresh_processes_agree(device, tmp_path):
    matrix = randomly_weighted(graphs.build("geo11"))
    sp.save_npz(path := tmp_path / "neighbours.npz", matrix)
    expected = gg.leiden(matrix, device=device).labels.tolist()
    code = (
        "import sys, scipy.sparse as sp, gpugraph as gg;"
        "print(gg.leiden(sp.load_npz(sys.argv[1]), device=sys.argv[2]).labels.tolist())"
    )
    for _ in range(2):
        answer = subprocess.check_output([sys.executable, "-c", code, path, device], text=True)
        assert answer.strip() == str(expected)


@every_method
def test_the_size_of_ranges_does_not_matter(find, method, device, tune, one_run):
    if device == "cuda":
        tune("kernels.communities.cuda.sorted_rows.MAX_VERTICES", 0)
    matrix = graphs.build("kron10")
    expected = find(matrix, device="cpu")
    for entries in (300, 2500):
        tune("kernels.communities.batched.MAX_RANGE_ENTRIES", entries)
        tune("kernels.communities.cpu.contract.ENTRIES_PER_CALL", entries)
        if device == "cuda":
            tune("kernels.communities.cuda.contract.MAX_SLOTS", entries)
        assert_same_levels(find(matrix, method=method, device=device), expected)


def test_the_number_of_threads_does_not_matter(find, one_run):
    matrix = graphs.build("social13")
    threads = numba.get_num_threads()
    expected = find(matrix, device="cpu")
    numba.set_num_threads(1)
    try:
        assert_same_levels(find(matrix, device="cpu"), expected)
    finally:
        numba.set_num_threads(threads)


@pytest.mark.parametrize("shape", ["star", "two_hubs"])
def test_giant_hubs(shape, find, device, one_run):
    matrix = randomly_weighted(getattr(reference, shape)(50_000))
    found = checked(find, matrix, device=device)
    assert found.modularity >= -1e-12
    assert_same_levels(found, find(matrix, method="sort", device="cpu"))


@every_method
@pytest.mark.parametrize("name", ["kron16", "social16", "road19"])
def test_48_bytes_an_edge_are_enough(name, find, method, gpu):
    matrix = randomly_weighted(graphs.build(name))
    graph = gg.Graph(matrix, device=gpu, memory=48 * matrix.nnz)
    assert_same_levels(find(graph, method=method), find(matrix, device=gpu))


def test_too_little_memory_is_an_error(find, device):
    with pytest.raises(MemoryError, match="100,000 bytes are allowed"):
        find(gg.Graph(graphs.build("social12"), device=device, memory=100_000))


def test_initial_labels_are_kept_if_they_cannot_be_improved(find, device):
    cycle = matrix_of(nx.cycle_graph(36))
    for turn in range(3):
        initial = np.roll(np.arange(36) // 6, turn)
        given = initial.copy()
        labels = checked(find, cycle, initial=given, device=device).labels
        assert reference.adjusted_rand(labels, initial) == 1
        assert_same(given, initial)


def test_initial_labels_are_improved(find, device):
    initial = np.where(np.arange(40) % 7, BY_CLIQUE, -1)
    initial[2] = 5
    assert_same(checked(find, CLIQUES, initial=initial, device=device).labels, BY_CLIQUE)


def test_leiden_splits_initial_communities(device):
    for initial in (BY_CLIQUE % 4, BY_CLIQUE // 4, np.zeros(40)):
        assert_same(checked(gg.leiden, CLIQUES, initial=initial, device=device).labels, BY_CLIQUE)


@every_method
@pytest.mark.parametrize("free_margin", [0, 1], ids=["by gain", "by links"])
def test_refinement_makes_connected_parts_of_each_community(
    free_margin, method, device, monkeypatch, tune, one_run
):
    tune("algos.communities.multilevel.FREE_MARGIN", free_margin)
    refine = Optimizer._refined
    sizes = []

    def spy(optimizer, interior, volume, parents):
        parts = refine(optimizer, interior, volume, parents)
        level = interior.level
        part = to_host(parts.label)
        parent = to_host(parents.label)
        tail = np.repeat(np.arange(level.n), np.diff(to_host(level.arrays.indptr)))
        head = to_host(level.arrays.indices)
        count = parts.n_groups
        inner = part[tail] == part[head]
        within = reference.from_arcs(tail[inner], head[inner], len(part))
        assert csgraph.connected_components(within)[0] == count
        assert len(set(zip(part, parent, strict=True))) == count
        sizes.append((parents.n_groups, count, len(part)))
        return parts

    monkeypatch.setattr(Optimizer, "_refined", spy)
    gg.leiden(graphs.build("social12"), method=method, device=device)
    communities, parts, vertices = sizes[0]
    assert 2 * communities < parts < vertices / 2


def test_max_levels_stops_early(find, device):
    matrix = graphs.build("road12")
    results = [checked(find, matrix, max_levels=limit, device=device) for limit in (1, 2, 3, None)]
    assert [len(found.levels) for found in results[:3]] == [1, 2, 3]
    assert np.all(np.diff([found.modularity for found in results]) > 0)


def test_tol_stops_early(device):
    matrix = graphs.build("road12")
    coarse, fine = (checked(gg.louvain, matrix, tol=tol, device=device) for tol in (0.2, 0))
    assert coarse.modularity < fine.modularity - 0.01
    assert len(coarse.levels) < len(fine.levels)


def test_levels_rise_in_modularity(find, device):
    matrix = graphs.build("geo12")
    scores = [reference.modularity(matrix, level) for level in find(matrix, device=device).levels]
    assert len(scores) > 2
    assert np.all(np.diff(scores) > 0)


def test_batches_can_change_the_labels(device):
    graph = gg.Graph(graphs.build("road10"), device=device)
    answers = {gg.louvain(graph, method="sort", batches=b).labels.tobytes() for b in (2, 8, 50)}
    assert len(answers) == 3
    assert gg.louvain(graph).labels.tobytes() in answers


def test_the_result_is_frozen_and_brief(find, device):
    found = find(CLIQUES, device=device)
    assert repr(found) == "<gpugraph communities: 8 among 40 vertices, modularity 0.7841>"
    assert_same_levels(pickle.loads(pickle.dumps(found)), found)
    with pytest.raises(dataclasses.FrozenInstanceError):
        found.labels = None


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"method": "hash"}, ValueError, "method='hash' must be one of 'auto', 'sort'"),
        ({"batches": 4}, ValueError, "batches=4 needs method='sort'"),
        ({"batches": 0, "method": "sort"}, ValueError, "batches=0 must be at least 1"),
        ({"batches": 10**9, "method": "sort"}, ValueError, "must be at most 1,048,576"),
        ({"max_levels": 0}, ValueError, "max_levels=0 must be at least 1"),
        ({"max_levels": 1.5}, TypeError, "max_levels=1.5 must be an integer"),
        ({"tol": -1}, ValueError, "tol=-1 must be finite and at least 0"),
        ({"seed": True}, TypeError, "seed=True must be an integer"),
        ({"progress": "yes"}, TypeError, "progress='yes'"),
    ],
)
def test_bad_options_are_named(find, options, error, words):
    with pytest.raises(error, match=words):
        find(CLIQUES, **options)


def test_the_choice_is_logged_and_progress_shown(find, caplog, capsys):
    with caplog.at_level(logging.INFO, "gpugraph"):
        find(CLIQUES, progress=True, device="cpu")
    assert "hash tables" in caplog.text
    assert "level" in capsys.readouterr().err
