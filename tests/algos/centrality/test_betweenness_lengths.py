"""Weights, cutoffs and edges in betweenness, against igraph, NetworkX and exact arithmetic."""

import functools
import logging

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from examples.rank_streets import rank, town
from tests.reference import (
    TINY,
    assert_close,
    assert_same,
    assert_shares,
    diamonds,
    grid,
    igraph_bc,
    matrix_of,
    mixed_graph,
    networkx_bc,
    vertex_and_edge_shares,
    with_weights,
)
from tests.strategies import weighted_matrices

TIES = (0.1, 0.2, 0.3)
EVERY_FUNCTION = [gg.bc, gg.edge_bc, gg.closeness, gg.harmonic]

both_kinds = pytest.mark.parametrize("directed", [False, True])


def chain(weights, device, directed=False):
    names = list("abcdefgh")[: len(weights) + 1]
    return gg.Graph.from_edges(names[:-1], names[1:], weights, directed=directed, device=device)


def cycle(weights, device, dtype=float):
    ends = np.arange(len(weights))
    return gg.Graph.from_edges(ends, np.roll(ends, -1), np.array(weights, dtype), device=device)


def family(name, directed):
    return graphs.one_way(graphs.build(name)) if directed else graphs.build(name)


@functools.cache
def family_answer(name, directed, weighted, cutoff):
    return igraph_bc(family(name, directed), directed, weighted, cutoff)


@pytest.mark.quick
@given(
    matrix=weighted_matrices(TIES),
    weighted=st.booleans(),
    cutoff=st.sampled_from([None, None, 0, 0.3, 0.35, 0.55, 1.05, 2, 3.5]),
)
def test_equals_igraph(route, device, matrix, weighted, cutoff):
    graph = gg.Graph(matrix, device=device)
    # A sum of decimals that ties with the cutoff is within it, but igraph leaves that to rounding.
    expected = igraph_bc(matrix, graph.directed, weighted, cutoff and cutoff * (1 + 1e-12))
    assert_shares(graph, expected, method=route, weighted=weighted, cutoff=cutoff)


@given(
    matrix=weighted_matrices((*TIES, 0.1, 7)),
    weighted=st.booleans(),
    cutoff=st.sampled_from([None, 0.3, 0.6, 2]),
    endpoints=st.booleans(),
    data=st.data(),
)
def test_sources_give_their_exact_share(route, device, matrix, weighted, cutoff, endpoints, data):
    graph, sources = gg.Graph(matrix, device=device), range(matrix.shape[0])
    options = {"sources": data.draw(st.sets(st.sampled_from(sources))), "endpoints": endpoints}
    options |= {"weighted": weighted, "cutoff": cutoff}
    expected = vertex_and_edge_shares(matrix, directed=graph.directed, **options)
    assert_shares(graph, expected, method=route, **options)


@pytest.mark.quick
@both_kinds
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("normalized", "k"), [(False, None), (True, None), (False, 9), (True, 2)])
def test_scale_equals_networkx(device, directed, weighted, normalized, k):
    matrix = with_weights(matrix_of(mixed_graph(directed)), [1, 2, 3])
    network = nx.from_scipy_sparse_array(matrix, create_using=nx.DiGraph if directed else nx.Graph)
    options = {"normalized": normalized, "k": k, "seed": 3}
    theirs = {"weight": "weight" if weighted else None, **options}
    flows = nx.edge_betweenness_centrality(network, **theirs)
    pairs = zip(*matrix.tocoo().coords, strict=True)
    on_entries = [flows.get(pair, flows.get(pair[::-1])) for pair in pairs]
    for endpoints in (False, True):
        expected = networkx_bc(network, endpoints=endpoints, **theirs), on_entries
        assert_shares(matrix, expected, endpoints, weighted=weighted, device=device, **options)


def test_edge_scores_lie_on_a_copy_of_the_pattern(device):
    matrix = matrix_of(mixed_graph())
    graph = gg.Graph(matrix, device=device)
    scores = gg.edge_bc(graph, sources=[19])
    assert isinstance(scores, sp.csr_array)
    assert_same(scores.indices, matrix.indices.astype(np.int32))
    assert_same(scores.indptr, matrix.indptr.astype(np.int32))
    scores.eliminate_zeros()
    assert gg.edge_bc(graph).nnz == matrix.nnz


@pytest.mark.quick
def test_known_answers(route, device):
    def bc(graph, **options):
        return gg.bc(graph, weighted=True, method=route, **options)

    assert_close(bc(cycle([1, 1, 3], device)), [0, 1, 0])
    assert_close(bc(cycle([1, 1, 2, 2], device), cutoff=2), [0, 1, 0, 0])
    assert_close(gg.edge_bc(chain([1, 1], device), method=route).data, [2, 2, 2, 2])
    for turn in range(3):
        triangle = cycle(np.roll(TIES, turn), device)
        assert_close(bc(triangle), np.roll([0, 0.5, 0], turn))
        assert_close(bc(triangle, cutoff=0.3), np.roll([0, 0.5, 0], turn))
        assert_close(bc(triangle, tie_tol=0), [0, 0, 0])
    assert_close(bc(cycle(TIES, device, np.float32), tie_tol=1e-6), [0, 0.5, 0])
    assert_close(bc(chain([0.1] * 4, device), cutoff=0.3), [0, 2, 3, 2, 0])


def test_ties_are_relative_to_the_whole_path(route, device):
    """The two ways round the square differ by 1e-6, which ties only from the end of the stem."""
    ends, weights = ([0, 1, 1, 2, 3], [1, 2, 3, 4, 4]), [1e6, 1, 1, 1, 1 + 1e-6]
    graph = gg.Graph.from_edges(*ends, weights, device=device)
    for source, shares in [(0, [0.25, 0.25]), (1, [0.5, 0])]:
        assert_close(gg.bc(graph, weighted=True, sources=source, method=route)[2:4], shares)


@pytest.mark.parametrize("scale", [2.0**-900, 1, 2.0**900])
def test_numbering_and_units_change_nothing(route, device, scale):
    matrix = with_weights(grid(7), TIES)
    expected = np.sort(igraph_bc(matrix, False)[0])
    scores = gg.bc(graphs.shuffled(matrix) * scale, weighted=True, method=route, device=device)
    assert_close(np.sort(scores), expected)


def test_weights_that_differ_by_rounding_are_one_length(route, device):
    matrix = with_weights(grid(5), [1, 2, 3])
    expected = igraph_bc(matrix, False)
    matrix += sp.triu(matrix) * 2e-16
    assert_shares(matrix, expected, weighted=True, tie_tol=0, method=route, device=device)


@both_kinds
def test_counts_beyond_float64(route, device, directed):
    matrix, sources = diamonds(2000, directed), [0, 3001]
    tails, heads = matrix.tocoo().coords
    matrix.data = np.where(abs(tails - heads) == 1, 0.1, 0.2)
    for metric in ({"weighted": True}, {"weighted": True, "cutoff": 590}, {"cutoff": 3950}):
        expected = vertex_and_edge_shares(matrix, sources, directed, **metric)
        assert_shares(matrix, expected, sources=sources, method=route, device=device, **metric)


@pytest.mark.parametrize("southward", [1, 1.1])
def test_large_grid_from_a_corner(device, southward):
    matrix = grid(600)
    expected = gg.bc(matrix, sources=0, device="cpu")
    matrix.data[abs(np.subtract(*matrix.tocoo().coords)) > 1] = southward
    assert_close(gg.bc(matrix, weighted=True, sources=0, device=device), expected)


@both_kinds
@pytest.mark.parametrize(
    ("name", "hops", "radius"),
    [("kron8", 2, 20.5), ("social9", 2, 60.5), ("road10", 9, 900.5), ("geo8", 3, 200.5)],
)
def test_each_family_equals_igraph(route, device, name, hops, radius, directed):
    graph = gg.Graph(family(name, directed), device=device)
    for weighted, cutoff in [(False, None), (False, hops), (True, None), (True, radius)]:
        expected = family_answer(name, directed, weighted, cutoff)
        assert_shares(graph, expected, weighted=weighted, cutoff=cutoff, method=route)


@both_kinds
@pytest.mark.parametrize("weights", [np.logspace(-3, 3, 99), TIES])
@pytest.mark.parametrize("name", ["kron14", "social14", "road16", "geo14"])
def test_large_searches_agree_across_devices(gpu, name, weights, directed):
    matrix = with_weights(graphs.build(name), weights)
    matrix = graphs.one_way(matrix) if directed else matrix
    graph, sources = gg.Graph(matrix, device=gpu), graphs.sources(matrix, 300)
    for weighted, cutoff in [(True, None), (True, 0.3), (True, 2), (False, None), (False, 3)]:
        options = {"weighted": weighted, "cutoff": cutoff, "sources": sources}
        plain = {"device": "cpu", "method": "work-efficient", **options}
        assert_shares(graph, (gg.bc(matrix, **plain), gg.edge_bc(matrix, **plain).data), **options)


def test_long_edges_are_dropped_but_ties_stay(device, tune, caplog):
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    tune("algos.centrality.search_graph._should_lay_out", lambda *_: True)
    network = nx.star_graph(5)
    network.add_weighted_edges_from([(1, 2, 2 + 1e-7), (3, 4, 3)])
    graph = gg.Graph(nx.to_scipy_sparse_array(network), device=device)
    for tie_tol, hub, kept in [(1e-10, 10, 10), (1e-6, 9.5, 12)]:
        with caplog.at_level(logging.INFO, "gpugraph"):
            assert gg.bc(graph, weighted=True, tie_tol=tie_tol)[0] == pytest.approx(hub)
        assert f"{kept} of 14 stored edges" in caplog.text


def test_near_searches_need_no_memory_for_the_whole_graph(gpu):
    matrix = graphs.build("road18")
    options = {"weighted": True, "cutoff": 1000, "sources": range(0, 2**18, 64)}
    graph = gg.Graph(matrix, device=gpu, memory=12_000_000)  # too little for one full search
    assert_close(gg.bc(graph, **options), gg.bc(matrix, device="cpu", **options))
    with pytest.raises(MemoryError, match="one search"):
        gg.bc(graph, weighted=True, sources=0)


@pytest.mark.parametrize("function", EVERY_FUNCTION)
def test_little_memory_gives_the_same_scores(device, function):
    matrix = graphs.build("social10")
    expected = function(matrix, weighted=True, device="cpu")
    scores = function(gg.Graph(matrix, device=device, memory=900_000), weighted=True)
    assert abs(scores - expected).max() <= 1e-9 * expected.max()
    with pytest.raises(MemoryError, match="bytes"):
        function(gg.Graph(matrix, device=device, memory=40_000), weighted=True)


@pytest.mark.parametrize("function", EVERY_FUNCTION)
@pytest.mark.parametrize("name", TINY)
def test_tiny_graphs_get_a_value_per_row(device, function, name):
    for options in ({}, {"weighted": True, "cutoff": 2}):
        scores = function(np.array(TINY[name]), device=device, **options)
        assert (scores.shape[0], scores.dtype) == (len(TINY[name]), np.float64)
        is_empty = function is gg.bc or not name.startswith("edge")
        assert (scores.sum() == 0) == is_empty


@pytest.mark.parametrize("function", EVERY_FUNCTION)
@pytest.mark.parametrize("weight", [-2, np.inf, 1e308])
def test_bad_weights_are_refused_by_name(device, function, weight):
    graph = chain([1, weight, 1], device)
    with pytest.raises(ValueError, match=r"edge \('b', 'c'\) has weight"):
        function(graph, weighted=True)
    assert function(graph).sum() > 0


def test_the_weights_of_loops_do_not_matter(route, device):
    graph = gg.Graph.from_edges([0, 1, 0, 1, 2], [1, 2, 0, 1, 2], [1, 2, 0, 1e-30, np.inf])
    expected = [0, 1, 0], [0, 2, 2, 0, 2, 2, 0]
    assert_shares(graph.to_scipy(), expected, weighted=True, method=route, device=device)


def test_parallel_streets_need_a_rule(device):
    streets = [0, 0, 1, 0], [1, 1, 2, 2], [1, 5, 1, 3]
    with pytest.raises(ValueError, match="duplicates="):
        gg.bc(gg.Graph.from_edges(*streets, device=device), weighted=True)
    graph = gg.Graph.from_edges(*streets, duplicates="min", device=device)
    assert_close(gg.bc(graph, weighted=True), [0, 1, 0])


@both_kinds
def test_a_weight_within_the_tolerance_is_refused(route, device, directed):
    graph = chain([1e6, 1, 1, 1e-6, 1], device, directed)
    for function in (gg.bc, gg.edge_bc):
        for cutoff in (None, 2e6):
            with pytest.raises(ValueError, match=r"'[de]'\) has weight 1e-06.* 'a'.*tie_tol"):
                function(graph, weighted=True, cutoff=cutoff, method=route)
    assert_close(gg.bc(graph, weighted=True, tie_tol=1e-14, method=route), [0, 4, 6, 6, 4, 0])
    with pytest.raises(ValueError, match=r"tie_tol=0"):
        gg.bc(chain([1e6, 1e-20, 1], device, directed), weighted=True, tie_tol=0, method=route)


@pytest.mark.quick
@pytest.mark.parametrize("function", [gg.bc, gg.edge_bc])
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"cutoff": -1}, ValueError, "cutoff=-1 must be at least 0"),
        ({"cutoff": np.nan}, ValueError, "cutoff=nan"),
        ({"cutoff": 10**400}, ValueError, "cutoff=1000"),
        ({"cutoff": "2"}, TypeError, "cutoff='2'"),
        ({"weighted": "length"}, TypeError, "weighted='length'"),
        ({"weighted": True, "tie_tol": -1e-9}, ValueError, "tie_tol=-1e-09"),
        ({"tie_tol": 1e-6}, ValueError, "weighted=True"),
        ({"k": 1, "sources": 0}, ValueError, "either k or sources"),
    ],
)
def test_bad_arguments(function, options, error, words):
    with pytest.raises(error, match=words):
        function(chain([1, 2], "cpu"), **options)


@pytest.mark.parametrize("cutoff", [np.inf, np.float32("inf"), 10**30, np.uint8(200)])
def test_a_distant_cutoff_is_none(device, cutoff):
    assert_close(gg.bc(chain([1, 2, 3], device), weighted=True, cutoff=cutoff), [0, 2, 2, 0])


def test_the_streets_example():
    streets = town()
    network = nx.MultiGraph([(*ends, {"name": name, "metres": m}) for name, *ends, m in streets])
    flows = nx.edge_betweenness_centrality(network, weight="metres", normalized=False)
    busiest = max(flows, key=flows.get)
    assert rank(streets)[0] == (network.edges[busiest]["name"], pytest.approx(flows[busiest]))
    assert rank(streets, radius=400)[0][0] != rank(streets)[0][0]
