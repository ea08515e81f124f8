"""ForceAtlas2: its forces against exact sums, and what its pictures must show."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs, shapes
from gpugraph.runtime import cores
from tests.drawing import exact_forces, first_forces, separation
from tests.reference import assert_same, chain, clique, grid, matrix_of, path, star, with_weights
from tests.strategies import weighted_matrices

N = 20_000


def blobs(random, count, width):
    centres = random.normal(size=(count, 2))
    return centres[random.integers(count, size=N)] + random.normal(size=(N, 2)) * width


POINTS = {
    "even": lambda random: random.random((N, 2)),
    "clusters": lambda random: blobs(random, 30, 0.01),
    "three specks": lambda random: blobs(random, 3, 1e-3),
    "clusters of all sizes": lambda random: blobs(random, 99, 10 ** random.uniform(-3, 0, (N, 1))),
    "far outliers": lambda random: random.standard_cauchy((N, 2)) ** 2,
    "line": lambda random: np.outer(random.permutation(N) + random.random(N) / 2, [1, 2]),
    "grid": lambda random: np.indices((200, 100)).reshape(2, -1).T,
}


@pytest.mark.parametrize("points", POINTS)
def test_repulsion_is_within_five_per_cent_for_nine_in_ten(points, device):
    random = np.random.default_rng(0)
    positions = np.unique(POINTS[points](random).astype(np.float32), axis=0)
    n = len(positions)
    matrix, rows = sp.csr_array((n, n)), random.choice(n, 300)
    options = {"node_mass": np.floor(random.pareto(1.5, n) + 1), "gravity": 0}
    found = first_forces(gg.Graph(matrix, device=device), positions, **options)[rows]
    expected = exact_forces(matrix, positions, rows=rows, **options)
    assert np.quantile(abs(found / expected - 1), 0.9) < 0.05


@pytest.mark.parametrize(
    "options",
    [
        pytest.param({}, marks=pytest.mark.quick),
        {"scaling_ratio": 0.1, "gravity": 30},
        {"strong_gravity": True},
        {"linlog": True, "scaling_ratio": 0.001},
        {"distributed_action": True},
        {"node_mass": np.arange(1, 301) / 50},
    ],
    ids=lambda options: " ".join(options),
)
def test_each_force(options, device):
    network = nx.compose(nx.star_graph(299), nx.gnm_random_graph(300, 900, seed=1))
    matrix = with_weights(matrix_of(network), [0, 0.5, 1, 4])
    positions = np.random.default_rng(0).normal(5, 40, (300, 2)).astype(np.float32)
    found = first_forces(gg.Graph(matrix, device=device), positions, **options)
    errors = abs(found / exact_forces(matrix, positions, **options) - 1)
    assert np.quantile(errors, 0.9) < 0.02
    assert errors[0] < 0.01  # the hub, whose row is in pieces


@pytest.mark.parametrize("options", [{}, {"strong_gravity": True}, {"linlog": True}])
def test_the_forces_on_an_edge_come_to_balance(options, device):
    edge = 3 * path(2)
    positions = gg.layout(edge, device=device, **options)
    assert_allclose(exact_forces(edge, positions, **options), 0, atol=1e-3)


@pytest.mark.quick
def test_communities_lie_apart(device):
    matrix = matrix_of(nx.planted_partition_graph(6, 40, 0.4, 0.005, seed=1))
    positions = gg.layout(matrix, device=device)
    assert (positions.dtype, positions.shape) == (np.float32, (240, 2))
    centres = positions.reshape(6, 40, 2).mean(axis=1)
    nearest = np.linalg.norm(positions[:, None] - centres, axis=2).argmin(axis=1)
    assert (nearest == np.arange(240) // 40).mean() > 0.97


@pytest.mark.parametrize("options", [{}, {"linlog": True}, {"strong_gravity": True}])
@pytest.mark.parametrize("main", ["social11", "road10"])
@pytest.mark.parametrize("n_small", [1, 1000])
def test_small_components_stay_in_the_picture(n_small, main, options, device):
    large = graphs.build(main)
    matrix = sp.block_diag([large, sp.csr_array((n_small,) * 2), shapes.triangles(30)], "csr")
    positions = gg.layout(matrix, weighted=False, device=device, **options)
    labels = gg.connected_components(matrix, device="cpu")
    in_main = positions[labels == np.bincount(labels).argmax()]
    assert np.ptp(positions, axis=0).max() < 3 * np.ptp(in_main, axis=0).max()


@pytest.mark.parametrize("directed", [False, True])
def test_a_mesh_is_not_folded(directed, device):
    mesh = sp.csr_array(sp.triu(grid(60))) if directed else grid(60)
    z = gg.layout(mesh, device=device).reshape(60, 60, 2) @ [1, 1j]
    turns = (np.diff(z, axis=0)[:, 1:] / np.diff(z, axis=1)[1:]).imag
    assert abs(np.sign(turns).mean()) > 0.97


def test_a_seed_repeats_on_one_device(device, monkeypatch):
    matrix = graphs.build("social12")
    first = gg.layout(matrix, iterations=60, weighted=False, device=device)
    assert separation(matrix, first) > 3
    monkeypatch.setattr(cores, "count", lambda: 3)
    for devices in device, [device] * 2:
        assert_same(gg.layout(matrix, iterations=60, weighted=False, device=devices), first)
    assert not np.allclose(gg.layout(matrix, iterations=0, seed=1), gg.layout(matrix, iterations=0))


@pytest.mark.parametrize("place", [0, 1e6])
@pytest.mark.parametrize("matrix", [star(500), sp.csr_array((40, 40)), clique(2)])
def test_vertices_at_one_point_part(matrix, place, device):
    initial = np.full((matrix.shape[0], 2), place)
    positions = gg.layout(matrix, initial=initial, iterations=50, device=device)
    assert np.isfinite(positions).all()
    assert len(np.unique(positions, axis=0)) == len(positions)


@given(weighted_matrices(), st.booleans(), st.sampled_from([0, 1]), st.integers(0, 2))
def test_any_graph_gets_finite_positions(device, matrix, linlog, gravity, spread):
    initial = np.random.default_rng(0).integers(spread + 1, size=(matrix.shape[0], 2))
    options = {"initial": initial, "linlog": linlog, "gravity": gravity, "iterations": 40}
    assert np.isfinite(gg.layout(matrix, **options, device=device)).all()


def test_directions_and_loops_are_ignored(device):
    looped = chain(30) + sp.eye_array(30)
    found, expected = (gg.layout(one, iterations=3, device=device) for one in (looped, path(30)))
    assert_allclose(found, expected, atol=1e-2)


def test_given_positions_go_by_id_and_are_not_changed(device):
    graph = gg.Graph.from_edges(["a", "b"], ["b", "c"], device=device)
    initial = np.float32([[0, 1], [2, 3], [4, 6]])
    frame = pd.DataFrame(initial, index=graph.ids).iloc[::-1]
    assert_same(gg.layout(graph, initial=frame, iterations=0), initial)
    assert not np.allclose(gg.layout(graph, initial=initial), initial)
    assert initial.tolist() == [[0, 1], [2, 3], [4, 6]]


def test_the_smallest_graphs(device):
    assert_same(gg.layout(np.zeros((0, 0)), device=device), np.zeros((0, 2), np.float32))
    assert np.isfinite(gg.layout([[0]], iterations=3000, device=device)).all()


def test_an_overflow_is_an_error(device):
    with pytest.raises(ValueError, match="too large for float32"):
        gg.layout(path(2) * 1e30, initial=[[0, 0], [0, 1e12]], iterations=5, device=device)


@pytest.mark.parametrize(
    "options", [{}, {"linlog": True}, {"strong_gravity": True, "gravity": 1e5}]
)
@pytest.mark.parametrize("scale", [1e3, 1e9, 1e25])
def test_heavy_weights_give_as_good_a_picture(scale, options, device):
    matrix = graphs.build("social10").sign()
    positions = gg.layout(matrix * scale, device=device, **options)
    assert separation(matrix, positions) > (1.05 if "gravity" in options and scale < 1e5 else 3)
    edge = path(2) * scale
    ends = gg.layout(edge, device=device, **options)
    assert (
        abs(exact_forces(edge, ends, **options)) < 1e-3 * scale * np.hypot(*np.ptp(ends, 0))
    ).all()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"initial": [[0, 0], [np.nan, 1]]}, ValueError, r"initial\[1\] is \[nan, 1.0\].*finite"),
        ({"initial": [[0, -np.inf], [0, 1]]}, ValueError, r"initial\[0\].*finite"),
        ({"initial": [[0, 1e300], [0, 1]]}, ValueError, r"within 1e\+12"),
        ({"initial": np.zeros((2, 3))}, ValueError, "an x and a y"),
        ({"initial": np.zeros((3, 2))}, ValueError, "the graph has 2 rows"),
        ({"iterations": -1}, ValueError, "iterations=-1"),
        ({"scaling_ratio": 0}, ValueError, "scaling_ratio=0 must be positive"),
        ({"gravity": -1}, ValueError, "gravity=-1"),
        ({"node_mass": [1, 0]}, ValueError, r"node_mass\[1\]=0.0 must be positive"),
        ({"linlog": 1}, TypeError, "linlog=1"),
        ({"graph": 1e300 * path(2)}, ValueError, "scale down the weights"),
        ({"graph": -path(2)}, ValueError, "negative weight"),
    ],
)
def test_errors(options, error, words):
    with pytest.raises(error, match=words):
        gg.layout(**{"graph": path(2)} | options, device="cpu")
