"""Random walks, against the definition of each step."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.recommending import assert_transitions
from tests.reference import assert_same, chain, clique, matrix_of, star, with_weights
from tests.strategies import weighted_matrices

BIASES = [0.01, 0.5, 1, 3, 100]


def small_matrix(directed):
    """With triangles, a hub, loops, a leaf, and weights of zero."""
    graph = nx.gnm_random_graph(11, 40 if directed else 20, seed=3, directed=directed)
    graph.add_edges_from([(0, 0), (4, 4), (5, 11), *((2, other) for other in range(3, 11))])
    return with_weights(matrix_of(graph), [0, 0.1, 1, 1, 2.5, 40])


@pytest.mark.quick
def test_a_dead_end_is_followed_by_minus_ones(device):
    walks = gg.random_walks(chain(4), [1, 3], 4, device=device)
    assert_same(walks, np.int32([[1, 2, 3, -1, -1], [3, -1, -1, -1, -1]]))


@pytest.mark.quick
def test_known_odds(device):
    graph = gg.Graph.from_edges([0, 1, 2, 1, 2, 0], [1, 2, 3, 3, 4, 4], device=device)
    walks = gg.random_walks(graph, np.ones(90_000, int), 2, p=2, q=4)
    following = walks[walks[:, 1] == 2, 2]
    shares = np.bincount(following) / len(following)
    np.testing.assert_allclose(shares, np.array([0, 2, 0, 4, 1]) / 7, atol=0.01)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("q", BIASES)
@pytest.mark.parametrize("p", BIASES)
def test_transitions_follow_the_definition(p, q, weighted, directed, device):
    matrix = small_matrix(directed)
    starts = np.arange(24_000) % 12
    walks = gg.random_walks(matrix, starts, 4, p=p, q=q, weighted=weighted, device=device)
    assert assert_transitions(matrix, walks, p, q, weighted) > 30


@pytest.mark.parametrize("q", [0.01, 100])
def test_steps_between_long_rows(q, device):
    """Hubs that share few neighbours, or nearly all."""
    hubs = nx.complete_bipartite_graph(3, 40) if q > 1 else nx.complete_graph(30)
    hubs.add_edges_from([(0, 1), (7, 8), (1, 43 if q > 1 else 30)])
    matrix = with_weights(matrix_of(hubs), [1, 2])
    walks = gg.random_walks(matrix, np.arange(100_000) % 3, 3, p=2, q=q, device=device)
    assert assert_transitions(matrix, walks, 2, q) > 100


@pytest.mark.parametrize("weighted", [False, True])
def test_steps_from_a_short_row_into_a_long_one(weighted, device):
    wheel = nx.wheel_graph(25)
    wheel.add_edges_from([(1, 1), (0, 0), (1, 9)])
    matrix = with_weights(matrix_of(wheel), [0, 1, 2, 3])
    starts = np.arange(200_000) % 4 + 1
    walks = gg.random_walks(matrix, starts, 2, p=3, q=8, weighted=weighted, device=device)
    assert assert_transitions(matrix, walks, 3, 8, weighted) > 50


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("q", [0.01, 0.4])
@pytest.mark.parametrize("spacing", [1, 7])
def test_steps_in_a_dense_group(spacing, q, weighted, directed, device):
    """Its vertices are numbered together, so that few are missing from a row, or far apart."""
    group = nx.gnp_random_graph(14, 0.85, seed=5, directed=directed)
    group.add_edges_from([(0, 0), (6, 6), (13, 13)])
    rows = 20 + spacing * np.arange(14)
    graph = nx.empty_graph(140, type(group))
    graph.add_edges_from(rows[list(group.edges)].tolist())
    matrix = with_weights(matrix_of(graph), [0, 2, 3, 3, 3])
    starts = np.resize(rows, 60_000)
    walks = gg.random_walks(matrix, starts, 3, p=0.5, q=q, weighted=weighted, device=device)
    assert assert_transitions(matrix, walks, 0.5, q, weighted) > 400


def test_no_edge_leads_away_in_a_clique_with_loops(device):
    matrix = sp.csr_array(np.ones((6, 6)))
    walks = gg.random_walks(matrix, np.arange(9000) % 6, 3, p=2, q=1e-100, device=device)
    assert assert_transitions(matrix, walks, 2, 1e-100) > 100


def test_the_check_notices_another_bias():
    matrix = small_matrix(directed=False)
    walks = gg.random_walks(matrix, np.arange(24_000) % 12, 4, q=1.2, device="cpu")
    with pytest.raises(AssertionError):
        assert_transitions(matrix, walks)


@given(weighted_matrices(), st.sampled_from(BIASES), st.sampled_from(BIASES), st.booleans())
def test_any_graph(device, matrix, p, q, weighted):
    starts = np.arange(2000) % matrix.shape[0]
    walks = gg.random_walks(matrix, starts, 3, p=p, q=q, weighted=weighted, device=device)
    assert_same(walks[:, 0], starts.astype(np.int32))
    assert_transitions(matrix, walks, p, q, weighted)


@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.5, 2), (100, 0.01), (0.3, 100)])
def test_one_seed_gives_the_same_walks_however_they_run(p, q, generated, device, tune):
    def walks(count, length, **placement):
        graph = gg.Graph(generated, **placement)
        return gg.random_walks(graph, np.arange(count), length, p=p, q=q, seed=-5)

    expected = walks(3000, 20, device="cpu")
    assert_same(walks(3000, 20, device=device), expected)
    tune("algos.walks.walks.STEPS_PER_LAUNCH", 3)
    assert_same(walks(1000, 11, device=[device] * 3), expected[:1000, :12])


def test_rows_that_do_not_fit_go_to_the_host(device):
    starts = np.arange(50_000) % 9
    found = gg.random_walks(gg.Graph(clique(9), device=device, memory=1e6), starts, 20)
    assert_same(found, gg.random_walks(clique(9), starts, 20, device="cpu"))


def test_seeds_and_repeated_starts_differ(device):
    one, other = (gg.random_walks(clique(9), [0, 0], 30, seed=s, device=device) for s in (1, 2))
    assert len({tuple(walk) for walk in [*one, *other]}) == 4


def test_one_long_walk(device):
    (walk,) = gg.random_walks(star(5), 4, 20_000, device=device)
    assert set(walk[::2]) == {4}
    assert np.bincount(walk[1::2]) / 10_000 == pytest.approx([0.25] * 4, abs=0.02)


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1, 5e307])
def test_weights_of_any_size(scale, device):
    matrix = sp.csr_array(([scale, 3 * scale, 1e-3, 1e300], ([0, 0, 1, 2], [1, 2, 0, 0])))
    walks = gg.random_walks(matrix, np.zeros(20_000, int), 2, device=device)
    assert (walks[:, 2] == 0).all()
    assert (walks[:, 1] == 2).mean() == pytest.approx(0.75, abs=0.01)


def test_the_most_extreme_biases(device):
    matrix = graphs.build("geo8")
    back = gg.random_walks(matrix, range(99), 9, p=1e-100, q=1e100, device=device)
    onward = gg.random_walks(matrix, range(99), 9, p=1e100, q=1e-100, device=device)
    assert (back[:, 2:] == back[:, :-2]).all()
    assert not (onward[:, 2:] == onward[:, :-2]).any()


def test_no_walks_and_no_steps(device):
    assert_same(gg.random_walks(chain(3), [], 5, device=device), np.zeros((0, 6), np.int32))
    assert_same(gg.random_walks(chain(3), [2, 0], 0, device=device), np.int32([[2], [0]]))
    assert gg.random_walks(np.zeros((0, 0)), [], 1, device=device).shape == (0, 2)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"starts": [0, 3]}, ValueError, "starts holds 3, but the graph has 3 rows"),
        ({"starts": -1}, ValueError, "starts holds -1"),
        ({"starts": [0.5]}, TypeError, "starts must be"),
        ({"length": -1}, ValueError, "length=-1 must be at least 0"),
        ({"length": 10**15}, MemoryError, "4,000,000,000,000,004 bytes.*lower length"),
        *(({"p": one}, ValueError, f"p={one} must be positive") for one in (0, -1, np.nan, np.inf)),
        ({"q": 0}, ValueError, "q=0 must be positive"),
        ({"q": "2"}, TypeError, "q='2' must be a number"),
        ({"graph": -chain(3)}, ValueError, "negative weight"),
        ({"graph": np.inf * chain(3)}, ValueError, "finite weights"),
    ],
)
def test_errors(options, error, words):
    with pytest.raises(error, match=words):
        gg.random_walks(**{"graph": chain(3), "starts": 0, "length": 2} | options, device="cpu")
