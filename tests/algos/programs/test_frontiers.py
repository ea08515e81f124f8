"""Active programs, directions, targets, draws and histories, resident, streamed and split."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose
from scipy import stats

import gpugraph as gg
from benchmarks import graphs
from examples.epidemic import RECOVERED, epidemic
from examples.hits import hits
from examples.k_core import k_core
from tests import active_programs
from tests.active_programs import CASES, check
from tests.reference import assert_same, depths, distances, matrix_of, mixed_graph, path, star
from tests.strategies import weighted_matrices

PATHS = CASES["shortest paths"].program
DRAWS = gg.VertexProgram(
    lambda random: random,
    "max",
    lambda incoming, random: (incoming, random),
    sums={"total": lambda random: random},
    stop=lambda random: random > 2,
    direction="both",
)


@pytest.fixture(params=["pushing", "mixed", "pulling"])
def pushing(request, tune):
    share = {"pushing": 1, "mixed": 0.2, "pulling": 0}[request.param]
    tune("algos.programs.engines._max_pushed", lambda graph: int(graph.m * share))


def hubbed(directed):
    matrix = graphs.with_path(graphs.build("kron9"), 40).astype(float)
    return graphs.one_way(matrix) if directed else matrix


def placements(device):
    yield {"device": device}
    yield {"device": device, "memory": 40_000 if device == "cpu" else 200_000}
    for partition in "oec", "iec", "cvc":
        yield {"device": [device] * 4, "partition": partition}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", CASES)
def test_against_the_definition(name, directed, pushing, device):
    check(name, gg.Graph(hubbed(directed), device=device))


@pytest.mark.parametrize("name", CASES)
def test_every_engine(name, method, gpu, renumbering, pushing):
    check(name, gg.Graph(hubbed(True), device=gpu), method=method)


@pytest.mark.parametrize("name", ["pulses", "levelling", "differences"])
def test_streamed_and_split(name, device):
    for placement in placements(device):
        check(name, gg.Graph(hubbed(True), **placement))


@given(matrix=weighted_matrices(weights=(0, 1, 7)))
def test_random_graphs(matrix, device):
    for name in CASES:
        check(name, gg.Graph(matrix, device=device))


def test_large_graphs(generated, device):
    root = graphs.root(generated)
    first = np.where(np.arange(generated.shape[0]) == root, 0, np.inf)
    found = gg.run(generated.astype(float), PATHS, first, sources=root, device=device)
    assert_same(found.values, distances(generated, root))


def test_a_long_path_takes_a_sweep_for_each_vertex(device):
    first = active_programs.from_first_row(np.arange(100_000))
    found = gg.run(path(100_000).astype(float), PATHS, first, sources=0, device=device)
    assert (found.sweeps, found.converged, found.values[-1]) == (100_000, True, 99_999)


def test_without_sources_nothing_is_sent(device):
    found = gg.run(path(3).astype(float), PATHS, [0, np.inf, np.inf], sources=[], device=device)
    assert (found.values.tolist(), found.sweeps) == ([0, np.inf, np.inf], 1)


def test_draws_are_independent(device):
    graph = gg.Graph(star(1001), device=device)

    def draws(**options):
        found = gg.run(graph, DRAWS, {"of_edge": 0.0, "of_vertex": 0.0}, **options)
        assert not found.converged
        assert abs(found.history["total"] - 500.5).max() < 50
        return np.concatenate([field[:-1] for field in found.values.values()])

    all_draws = np.concatenate([draws(max_iter=1), draws(max_iter=2), draws(max_iter=1, seed=1)])
    assert len(set(all_draws)) == 6000
    assert stats.kstest(all_draws, "uniform").pvalue > 1e-6
    assert abs(np.corrcoef(all_draws.reshape(6, -1)) - np.eye(6)).max() < 0.15


def test_draws_are_the_same_everywhere(method, device, renumbering):
    def draws(placement, **options):
        graph = gg.Graph(hubbed(True), **placement)
        first = {"of_edge": 0.0, "of_vertex": 0.0}
        return gg.run(graph, DRAWS, first, seed=-5, max_iter=2, **options)

    expected = draws({"device": "cpu"})
    for placement in placements(device):
        if method in ("auto", "vwc") or "memory" not in placement:
            found = draws(placement, method=method)
            assert_same(list(found.values.values()), list(expected.values.values()))
            assert_allclose(found.history["total"], expected.history["total"])


def test_older_programs_keep_the_meaning_of_the_new_names():
    program = gg.VertexProgram(
        lambda target_value, forward=3: target_value * forward,
        "sum",
        lambda incoming, random, sweep=100: incoming + random + sweep,
    )
    data = {"vertex_data": {"target_value": [1, 2]}, "parameters": {"random": 10}}
    assert gg.run(path(2), program, 0, max_iter=1, device="cpu", **data).values.tolist() == [
        116,
        113,
    ]


@pytest.mark.quick
def test_mistakes():
    plain = gg.VertexProgram(lambda value: value, "max", lambda incoming: incoming)
    with pytest.raises(ValueError, match="sources holds 3, but the graph has 3 rows"):
        gg.run(path(3), PATHS, 0.0, sources=[3])
    with pytest.raises(ValueError, match="sources= needs a program with active=True"):
        gg.run(path(3), plain, 0, sources=0)
    with pytest.raises(ValueError, match="seed=4 is given, but no function takes"):
        gg.run(path(3), plain, 0, seed=4)
    with pytest.raises(ValueError, match="direction='up' must be one of"):
        gg.VertexProgram(plain.message, "max", plain.update, direction="up")
    with pytest.raises(ValueError, match="takes 'target_age', but the names are"):
        gg.run(path(3), gg.VertexProgram(lambda target_age: 1, "max", plain.update), 0)
    with pytest.raises(ValueError, match="takes 'target_value'"):
        gg.run(path(3), gg.VertexProgram(plain.message, "max", lambda target_value: 1), 0)


def test_the_k_core_example(device):
    for directed in False, True:
        network = nx.gnm_random_graph(300, 900, seed=2, directed=directed)
        for k in range(6):
            found = k_core(gg.Graph(matrix_of(network), device=device), k)
            assert np.flatnonzero(found).tolist() == sorted(nx.k_core(network, k))


def test_the_hits_example(device):
    for network in mixed_graph(True), nx.karate_club_graph():
        expected = nx.hits(nx.DiGraph(matrix_of(network)))
        found = hits(gg.Graph(matrix_of(network), device=device))
        assert_allclose(found, [list(part.values()) for part in expected], atol=1e-9)


def test_the_epidemic_example(device):
    matrix = graphs.build("geo10")
    graph = gg.Graph(matrix, device=device)
    states, curve = epidemic(graph, [0], contagion=1.0, recovery=1.0)  # a breadth-first search
    assert_same(states == RECOVERED, depths(matrix, 0) >= 0)
    assert curve.tolist() == [*np.bincount(depths(matrix, 0) + 1)[2:], 0]

    states, curve = epidemic(gg.Graph(star(10_001), device=device), [10_000], 0.3, 1.0)
    assert curve[0] == pytest.approx(3000, abs=200)
    assert (states == RECOVERED).sum() == curve[0] + 1

    runs = [
        epidemic(gg.Graph(matrix, **where), [0, 500], 0.2, 0.4, seed=3)
        for where in placements(device)
    ]
    runs.append(epidemic(gg.Graph(matrix, device="cpu"), [0, 500], 0.2, 0.4, seed=3))
    assert len({(states.tobytes(), curve.tobytes()) for states, curve in runs}) == 1
    assert runs[0][1].max() > 50
