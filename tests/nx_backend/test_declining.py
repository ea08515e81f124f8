"""What is declined falls to NetworkX, with a warning if that is slow. Failures are raised."""

import math
import warnings
from decimal import Decimal
from fractions import Fraction
from functools import partial

import networkx as nx
import pytest

from gpugraph.nx_backend._calls import bind, is_in_networkx
from gpugraph.nx_backend._costs import work_of
from gpugraph.nx_backend._fallback import LONG_WORK
from gpugraph.nx_backend._offers import OFFERS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")
ODD_WEIGHTS = {
    "zero": 0,
    "negative": -1,
    "fraction": Fraction(1, 3),
    "hidden": None,
    "huge": 2**60 + 1,
    "overflowing": 1e308,
    "swallowed": 1e-30,
    "endless": math.inf,
}
ENDS = {"sources": [0], "targets": [3]}
HALVES = [{0, 1}, {2, 3}]


def function_named(name):
    return getattr(nx, name, None) or getattr(nx.community, name)


def odd_path(kind=nx.Graph):
    network = nx.path_graph(4, kind)
    network[1][2].update(ODD_WEIGHTS)
    return network


@pytest.mark.parametrize(
    ("kind", "name", "options"),
    [
        (nx.Graph, "betweenness_centrality", {"weight": lambda *_: 2}),
        (nx.Graph, "betweenness_centrality", {"weight": "zero", "k": 2, "seed": 0}),
        (nx.Graph, "betweenness_centrality", {"weight": "overflowing", "k": 2, "seed": 0}),
        (nx.Graph, "betweenness_centrality", {"weight": "swallowed"}),
        (nx.Graph, "betweenness_centrality", {"k": 4.0}),
        (nx.Graph, "edge_betweenness_centrality", {"weight": "swallowed"}),
        (nx.Graph, "betweenness_centrality_subset", {**ENDS, "weight": "zero"}),
        (nx.Graph, "edge_betweenness_centrality_subset", {**ENDS, "weight": "zero"}),
        (nx.DiGraph, "johnson", {"weight": "negative"}),
        (nx.DiGraph, "floyd_warshall", {"weight": "negative"}),
        (nx.Graph, "shortest_path", {"source": 0, "target": 3, "weight": "endless"}),
        (nx.Graph, "single_source_dijkstra", {"source": 0, "cutoff": math.nan}),
        (nx.Graph, "diameter", {"weight": "overflowing"}),
        (nx.Graph, "center", {"e": {0: 1}}),
        (nx.Graph, "closeness_centrality", {"distance": "overflowing"}),
        (nx.DiGraph, "closeness_centrality", {"distance": "negative", "u": 3}),
        (nx.Graph, "harmonic_centrality", {"distance": "endless"}),
        (nx.DiGraph, "harmonic_centrality", {"distance": "negative", "sources": [0]}),
        (nx.DiGraph, "single_source_bellman_ford_path_length", {"source": 0, "weight": "negative"}),
        (nx.Graph, "single_source_dijkstra_path_length", {"source": 0, "weight": "fraction"}),
        (nx.Graph, "single_source_dijkstra_path_length", {"source": 0, "weight": "hidden"}),
        (nx.Graph, "single_source_dijkstra_path_length", {"source": 0, "weight": "huge"}),
        (nx.Graph, "single_source_dijkstra_path_length", {"source": 0, "weight": "endless"}),
        (nx.Graph, "pagerank", {"nstart": {0: 1}}),
        (nx.Graph, "pagerank", {"dangling": {0: 1}}),
        (nx.DiGraph, "pagerank", {"weight": "negative"}),
        (nx.Graph, "pagerank", {"alpha": -0.5}),
        (nx.Graph, "pagerank", {"alpha": False}),
        (nx.Graph, "pagerank", {"max_iter": True, "tol": 1}),
        (nx.Graph, "pagerank", {"tol": Decimal("0.001")}),
        (nx.Graph, "pagerank", {"personalization": {0: 2, 1: -1}}),
        (nx.DiGraph, "transitivity", {}),
        (nx.Graph, "eigenvector_centrality", {"nstart": {0: 1, 1: 2, 2: 1, 3: 1}}),
        (nx.Graph, "katz_centrality", {"beta": -1}),
        (nx.Graph, "katz_centrality_numpy", {"alpha": 2}),
        (nx.Graph, "louvain_communities", {"weight": "negative", "seed": 0}),
        (nx.Graph, "louvain_communities", {"resolution": -1, "seed": 0}),
        (nx.Graph, "louvain_communities", {"threshold": math.inf, "seed": 0}),
        (nx.Graph, "modularity", {"communities": HALVES, "weight": "negative"}),
        (nx.Graph, "modularity", {"communities": HALVES, "resolution": -1}),
    ],
)
def test_what_is_declined_falls_to_networkx(kind, name, options, on_each_device, request):
    function = partial(function_named(name), odd_path(kind), **options)
    with pytest.raises(NotImplementedError):
        function(backend="gpugraph")
    expected = function()
    request.getfixturevalue("priority")
    assert function() == expected


def test_a_generator_declines_before_it_is_returned(priority):
    lengths = nx.all_pairs_bellman_ford_path_length(odd_path(nx.DiGraph), weight="negative")
    assert next(lengths) == (0, {0: 0, 1: 1, 2: 0, 3: 1})
    edges = nx.bfs_edges(nx.star_graph(2), 0, sort_neighbors=lambda nodes: reversed(list(nodes)))
    assert list(edges) == [(0, 2), (0, 1)]


def test_weights_are_judged_once_loops_and_parallel_edges_are_dealt_with(on_each_device):
    network = nx.path_graph(3, nx.MultiGraph)
    network.add_edge(0, 0, km=0)
    network.add_edge(0, 1, km=math.inf, weight=-0.5)
    for function in (partial(nx.closeness_centrality, distance="km"), nx.pagerank):
        assert function(network, backend="gpugraph") == pytest.approx(function(network), abs=1e-5)


@pytest.mark.parametrize("backend", [None, "gpugraph"])
@pytest.mark.parametrize("kind", [TypeError, ValueError, NotImplementedError])
@pytest.mark.parametrize(
    ("ours", "name", "args"),
    [
        ("bc", "betweenness_centrality", ()),
        ("edge_bc", "edge_betweenness_centrality", ()),
        ("closeness", "closeness_centrality", ()),
        ("pagerank", "pagerank", ()),
        ("bfs", "single_source_shortest_path_length", (0,)),
        ("sssp", "single_source_dijkstra_path_length", (0,)),
        ("routes", "shortest_path", (0, 3)),
        ("diameter", "diameter", ()),
        ("triangles", "triangles", ()),
        ("louvain", "louvain_communities", ()),
        ("modularity", "modularity", (HALVES,)),
    ],
)
def test_a_bug_is_raised(ours, name, args, kind, backend, priority, monkeypatch):
    def broken(*_, **__):
        raise kind("a bug")

    monkeypatch.setattr(f"gpugraph.{ours}", broken)
    with pytest.raises((RuntimeError, kind), match="a bug") as raised:
        function_named(name)(nx.path_graph(4), *args, backend=backend)
    assert raised.type is (RuntimeError if kind is NotImplementedError else kind)


def test_a_bug_in_judging_a_call_is_raised(priority, monkeypatch):
    monkeypatch.setitem(OFFERS, "pagerank", OFFERS["pagerank"]._replace(objection=lambda: None))
    with pytest.raises(TypeError, match="positional"):
        nx.pagerank(nx.path_graph(4))


@pytest.fixture
def warned(priority):
    """The warnings about slow calls so far. Python itself suppresses none."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield lambda: [one for one in caught if str(one.message).startswith("gpugraph leaves")]


@pytest.fixture
def all_is_long(tune):
    tune("nx_backend._fallback.LONG_WORK", 1)


SLOW_CALLS = pytest.mark.parametrize(
    ("kind", "name", "options", "reason"),
    [
        (nx.DiGraph, "asyn_lpa_communities", {}, "undirected"),
        (nx.Graph, "louvain_communities", {"weight": "negative"}, "not negative"),
        (nx.DiGraph, "transitivity", {}, "undirected"),
        (nx.Graph, "betweenness_centrality", {"weight": lambda *_: 1}, "not a function"),
        (nx.Graph, "betweenness_centrality", {"weight": "zero"}, "positive"),
        (nx.Graph, "closeness_centrality", {"distance": lambda *_: 1}, "not a function"),
    ],
)


@SLOW_CALLS
def test_a_slow_call_warns_once_in_a_loop(kind, name, options, reason, warned, all_is_long):
    for _ in range(3):
        function_named(name)(odd_path(kind), **options)
    (warning,) = warned()
    assert (warning.category, warning.filename) == (RuntimeWarning, __file__)
    assert f"leaves {name} to NetworkX" in str(warning.message)
    assert reason in str(warning.message)


@SLOW_CALLS
def test_a_quick_call_does_not_warn(kind, name, options, reason, warned):
    function_named(name)(odd_path(kind), **options)
    assert warned() == []


@SLOW_CALLS
def test_a_named_backend_raises_instead(kind, name, options, reason, warned, all_is_long):
    with pytest.raises(NotImplementedError) as raised:
        function_named(name)(odd_path(kind), **options, backend="gpugraph")
    assert reason in str(raised.value.__cause__ or raised.value)
    assert warned() == []


def test_each_line_gets_its_own_warning(warned, all_is_long):
    nx.transitivity(odd_path(nx.DiGraph))
    nx.transitivity(odd_path(nx.DiGraph))
    assert len(warned()) == 2


def test_leiden_warns_only_if_networkx_has_one(warned, all_is_long):
    leiden = partial(nx.community.leiden_communities, odd_path(), theta=1)
    if is_in_networkx("leiden_communities"):
        leiden()
        (warning,) = warned()
        assert "theta must be left" in str(warning.message)
    else:
        with pytest.raises(NotImplementedError):
            leiden()
        assert warned() == []


def test_the_estimate_tells_minutes_from_seconds():
    def is_long(name, network, **options):
        return work_of(bind(name, (network,), options)) >= LONG_WORK

    path = nx.path_graph(30_000)
    star = nx.star_graph(30_000)
    assert is_long("betweenness_centrality", path, weight=len)
    assert is_long("betweenness_centrality", path, weight="zero", k=400)
    assert not is_long("betweenness_centrality", path, k=400)
    assert not is_long("betweenness_centrality", path, k="many")
    assert is_long("all_pairs_dijkstra_path_length", path, weight=len)
    assert is_long("closeness_centrality", path, distance="zero")
    assert not is_long("closeness_centrality", path, distance="zero", u=0)
    assert not is_long("closeness_centrality", path, sp={})
    assert is_long("clustering", star, weight="km")
    assert not is_long("clustering", path, weight="km")
    assert not is_long("clustering", nx.MultiGraph(star))
    assert not is_long("louvain_communities", nx.DiGraph(path))
    assert is_long("louvain_communities", nx.complete_graph(900, nx.DiGraph))
