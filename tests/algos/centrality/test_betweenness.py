"""Betweenness against NetworkX, igraph and the definition, on every device and by every route."""

import logging
import re

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.reference import (
    METHODS,
    assert_close,
    brandes,
    diamonds,
    from_arcs,
    grid,
    matrix_of,
    mixed_graph,
    networkx_bc,
)

both_kinds = pytest.mark.parametrize("directed", [False, True])


@pytest.fixture
def bc(route, device):
    return lambda graph, **options: gg.bc(graph, method=route, device=device, **options)


@st.composite
def small_graphs(draw):
    n = draw(st.integers(1, 40))
    graph = nx.empty_graph(n, draw(st.sampled_from([nx.Graph, nx.DiGraph])))
    vertex = st.integers(0, n - 1)
    graph.add_edges_from(draw(st.lists(st.tuples(vertex, vertex), min_size=n // 2, max_size=3 * n)))
    return graph


@pytest.mark.quick
@given(graph=small_graphs(), normalized=st.booleans(), endpoints=st.booleans())
def test_equals_networkx(bc, graph, normalized, endpoints):
    options = {"normalized": normalized, "endpoints": endpoints}
    scores = bc(matrix_of(graph), directed=graph.is_directed(), **options)
    assert_close(scores, networkx_bc(graph, **options))


@given(graph=small_graphs(), endpoints=st.booleans(), data=st.data())
def test_sources_give_their_share(bc, graph, endpoints, data):
    sources = data.draw(st.sets(st.integers(0, len(graph) - 1)))
    matrix, directed = matrix_of(graph), graph.is_directed()
    scores = bc(matrix, sources=sources, directed=directed, endpoints=endpoints)
    assert_close(scores, brandes(matrix, sources, directed, endpoints))


@both_kinds
@pytest.mark.parametrize("normalized", [False, True])
def test_disjoint_sources_add_up(bc, directed, normalized):
    graph = mixed_graph(directed)
    parts = [0, range(1, 15), np.arange(15, 26, dtype=np.uint8), []]
    total = sum(bc(matrix_of(graph), sources=part, normalized=normalized) for part in parts)
    assert_close(total, networkx_bc(graph, normalized=normalized))


@pytest.mark.quick
@both_kinds
@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("endpoints", [False, True])
def test_sampling_equals_networkx(bc, directed, normalized, endpoints):
    graph = mixed_graph(directed)
    for k, seed in [(2, 0), (9, 5), (26, 1)]:
        options = {"k": k, "seed": seed, "normalized": normalized, "endpoints": endpoints}
        assert_close(bc(matrix_of(graph), **options), networkx_bc(graph, **options))


def test_seed_zero_repeats_and_others_differ(bc):
    matrix = matrix_of(nx.cycle_graph(30))
    assert_close(bc(matrix, k=3, seed=0), bc(matrix, k=3))
    assert not np.allclose(bc(matrix, k=3, seed=0), bc(matrix, k=3, seed=1))


@pytest.mark.parametrize("seed", range(8))
def test_one_sample_of_a_star_is_never_nan(bc, seed):
    scores = bc(matrix_of(nx.star_graph(4)), k=1, normalized=True, seed=seed)
    assert scores[0] in (0, pytest.approx(1))
    assert not scores[1:].any()


def test_path_of_three(bc):
    assert_close(bc(matrix_of(nx.path_graph(3))), [0, 1, 0])


@pytest.mark.quick
@pytest.mark.parametrize(("n", "arcs"), [(3, [(0, 1)]), (3, []), (1, []), (1, [(0, 0)]), (0, [])])
def test_trivial_graphs_get_a_value_per_row(bc, n, arcs):
    matrix = from_arcs(*np.array(arcs, int).reshape(-1, 2).T, n)
    assert_close(bc(matrix), np.zeros(n))
    assert_close(bc(matrix, normalized=True), np.zeros(n))


def test_karate_club_is_undirected_however_it_comes(bc, device):
    club = nx.karate_club_graph()
    matrix = nx.to_scipy_sparse_array(club)
    scale = sp.diags_array(matrix.sum(axis=1) ** -0.5)
    listed_once = gg.Graph.from_edges(*zip(*club.edges, strict=True), device=device)
    for graph in (listed_once, scale @ matrix @ scale):
        assert bc(graph).max() == pytest.approx(231.0714285714)


@pytest.mark.quick
def test_counts_beyond_64_bits(bc):
    assert bc(grid(50)).max() == pytest.approx(90107.6986, abs=1e-4)


@pytest.mark.parametrize(("count", "directed"), [(1100, False), (2600, False), (2600, True)])
def test_counts_beyond_float64(bc, count, directed):
    matrix, sources = diamonds(count, directed), [0, 1, 3 * count // 2, 3 * count - 2, 3 * count]
    scores = bc(matrix, sources=sources, endpoints=directed)
    assert_close(scores, brandes(matrix, sources, directed, endpoints=directed))


def test_counts_that_differ_beyond_float64_within_a_level(bc):
    """From vertex 0, a chain of diamonds runs beside a plain path, and both lead to a hub."""
    graph = nx.from_scipy_sparse_array(diamonds(2600))
    hub = len(graph) - 1
    nx.add_path(graph, [0, *range(hub + 1, hub + 5200), hub])
    graph.add_edges_from((hub, leaf) for leaf in range(len(graph), len(graph) + 600))
    matrix = matrix_of(graph)
    assert_close(bc(matrix, sources=[0, hub]), brandes(matrix, [0, hub]))


@pytest.mark.parametrize("method", METHODS)
def test_large_grid_from_a_corner(device, method):
    side = 600
    scores = gg.bc(grid(side), sources=0, method=method, device=device).reshape(side, side)
    # Each path from the corner crosses each nearer anti-diagonal once.
    depth = np.add.outer(np.arange(side), np.arange(side)).ravel()
    beyond = side**2 - np.cumsum(np.bincount(depth))
    assert_close(np.bincount(depth, scores.ravel())[1:], beyond[1:] / 2)
    assert_close(scores, scores.T)


@both_kinds
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["kron11", "social11", "road12", "geo12", "ring11"])
def test_each_family_equals_the_definition(device, name, method, directed, tune):
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    matrix = graphs.build(name)
    if directed:
        matrix.data[np.random.default_rng(0).random(matrix.nnz) < 0.2] = 0
        matrix.eliminate_zeros()
    graph, few = gg.Graph(matrix, device=device), graphs.sources(matrix, 3)
    assert_close(gg.bc(graph, sources=few, method=method), brandes(matrix, few, directed))
    on_cpu = gg.bc(matrix, method="work-efficient", device="cpu")
    assert_close(gg.bc(graph, method=method), on_cpu)


@pytest.mark.parametrize("name", ["kron11", "social11", "road12", "geo12", "ring11"])
def test_each_family_equals_igraph(device, name):
    igraph, matrix = pytest.importorskip("igraph"), graphs.build(name)
    peer = igraph.Graph(matrix.shape[0], np.transpose(sp.triu(matrix).nonzero()))
    assert_close(gg.bc(matrix, device=device), peer.betweenness())


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("count", [1, 300])
def test_hubs_with_a_long_tail(device, closed, count, tune):
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    matrix = graphs.with_path(graphs.build("kron12"), 700, closed)
    sources = graphs.sources(matrix, count)
    expected = gg.bc(matrix, sources=sources, method="work-efficient", device="cpu")
    assert_close(gg.bc(matrix, sources=sources, device=device), expected)


@both_kinds
@pytest.mark.parametrize("method", METHODS)
def test_little_memory_gives_the_same_scores_or_says_how_much_is_needed(
    device, method, directed, tune
):
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    matrix = graphs.build("social11")
    matrix = sp.triu(matrix, format="csr") if directed else matrix
    sources, outcomes = np.arange(600), []
    expected = gg.bc(matrix, sources=sources, device="cpu")
    for memory in [8_000_000, 2_000_000, 1_000_000, 500_000, 250_000, 40_000]:
        try:
            graph = gg.Graph(matrix, device=device, memory=memory)
            assert_close(gg.bc(graph, sources=sources, method=method), expected)
            outcomes.append("answered")
        except MemoryError as error:
            figures = re.findall(r"([\d,]+) bytes", str(error))
            needed, allowed = (int(figure.replace(",", "")) for figure in figures)
            outcomes.append("refused" if needed > allowed == memory else str(error))
    assert outcomes[:3] == ["answered"] * 3
    assert outcomes[-1] == "refused"
    assert set(outcomes) == {"answered", "refused"}


def test_auto_logs_its_choice_and_prints_nothing(device, caplog, capsys):
    with caplog.at_level(logging.INFO, "gpugraph"):
        gg.bc(graphs.build("kron13"), device=device)
    assert ("bit-parallel" if device == "cuda" else "thread per source") in caplog.text
    assert "because" in caplog.text
    assert capsys.readouterr() == ("", "")


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sources": [99]}, ValueError, "sources holds 99"),
        ({"sources": -1}, ValueError, "sources holds -1"),
        ({"sources": [1, 1]}, ValueError, "1 more than once"),
        ({"sources": [0.5]}, TypeError, "integer rows"),
        ({"sources": [True, False, True]}, TypeError, "mask"),
        ({"sources": ["a"]}, TypeError, "Graph.index"),
        ({"sources": [0], "k": 1}, ValueError, "either k or sources"),
        ({"k": 0}, ValueError, "k=0"),
        ({"k": 4}, ValueError, "k=4"),
        ({"k": 1.5}, TypeError, "k=1.5"),
        ({"k": 1, "seed": "1"}, TypeError, "seed='1'"),
        ({"method": "fast"}, ValueError, "'hybrid'"),
        ({"normalized": "no"}, TypeError, "normalized='no'"),
        ({"directed": True}, ValueError, "contradicts the Graph"),
        ({"device": "cuda:7"}, ValueError, "contradicts the Graph"),
    ],
)
def test_bad_arguments(device, options, error, words):
    graph = gg.Graph(matrix_of(nx.path_graph(3)), device=device)
    with pytest.raises(error, match=words):
        gg.bc(graph, **options)
    assert_close(gg.bc(graph), [0, 1, 0])
