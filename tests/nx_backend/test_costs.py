"""Which calls `backend_priority` hands over. How long they take is for the benchmarks."""

from unittest.mock import Mock

import networkx as nx
import pytest

from gpugraph import nx_backend
from gpugraph.nx_backend._calls import bind
from gpugraph.nx_backend._converted import kept_conversion
from gpugraph.nx_backend._costs import is_worthwhile
from gpugraph.nx_backend._offers import OFFERS

pytestmark = pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs")


def runs(name, *args, **kwargs):
    return nx_backend.should_run(name, args, kwargs) is True


def converted(network):
    nx.number_of_selfloops(network, backend="gpugraph")
    return network


@pytest.fixture
def city():
    """A large component, and a small one."""
    network = nx.circulant_graph(30_000, [1, 2, 3, 100])
    network.add_edge("a", "b")
    return network


def test_small_work_stays_with_networkx():
    assert not runs("betweenness_centrality", nx.karate_club_graph())
    path = nx.path_graph(1000)
    assert runs("betweenness_centrality", path)
    assert runs("betweenness_centrality", G=path)
    assert not runs("betweenness_centrality", path, k=2)
    assert not runs("clustering", path, 0)
    assert not runs("center", path)


def test_a_breadth_first_search_never_pays_for_the_conversion(city):
    calls = [("single_source_shortest_path_length", 0), ("descendants", 0), ("is_connected",)]
    assert not any(runs(name, city, *args) for name, *args in 20 * calls)
    assert all(runs(name, converted(city), *args) for name, *args in calls)


def test_a_search_that_may_end_soon_stays_with_networkx(city):
    converted(city)
    assert runs("multi_source_dijkstra", city, [0])
    assert not runs("multi_source_dijkstra", city, ["a"])
    assert not runs("multi_source_dijkstra", city, [0], target=1)
    assert not runs("multi_source_dijkstra", city, [0], cutoff=3)
    assert not runs("single_source_shortest_path_length", city, 0, cutoff=2)
    assert not runs("descendants", city, "a")
    assert not runs("descendants", city, "absent")
    assert not runs("descendants", city)
    assert not runs("descendants", city.subgraph(city), 0)
    assert not runs("has_path", city, 0, 1)
    assert not runs("bfs_edges", city, 0)
    assert not runs("ego_graph", city, 0)


def test_a_weighted_search_converts_the_graph_if_it_goes_far(city):
    with nx.config.backend_priority(algos=["gpugraph"]):
        nx.shortest_path_length(city, "a", weight="km")
        assert kept_conversion(city) is None
        for _ in range(10):
            nx.shortest_path_length(city, 0, weight="km")
    assert kept_conversion(city) is not None


def test_a_loop_does_not_keep_trying_weights_that_were_declined(city):
    city["a"]["b"]["weight"] = None
    assert runs("multi_source_dijkstra", city, [0])
    with pytest.raises(NotImplementedError):
        nx.multi_source_dijkstra(city, [0], backend="gpugraph")
    assert not runs("multi_source_dijkstra", city, [0])
    assert runs("multi_source_dijkstra", city, [0], weight="km")


def test_bellman_ford_waits_until_the_weights_are_known_not_to_be_negative(city):
    city["a"]["b"]["gain"] = -1
    assert not runs("single_source_bellman_ford", converted(city), 0, weight="km")
    for weight in "km", "gain":
        nx.is_negatively_weighted(city, weight=weight, backend="gpugraph")
    assert runs("single_source_bellman_ford", city, 0, weight="km")
    assert not runs("single_source_bellman_ford", city, 0, weight="gain")


def is_worth(name, *args, **kwargs):
    return is_worthwhile(bind(name, args, kwargs))


def test_all_pairs_are_judged_by_what_a_sample_reaches():
    path = nx.path_graph(2000)
    for name in "all_pairs_shortest_path_length", "all_pairs_dijkstra":
        assert is_worth(name, path, cutoff=100)
        assert not is_worth(name, path, cutoff=1)
    assert is_worth("all_pairs_shortest_path", nx.hypercube_graph(9))
    assert not is_worth("all_pairs_shortest_path", nx.caveman_graph(400, 5))


@pytest.mark.parametrize("name", [name for name in OFFERS if OFFERS[name].relay])
def test_many_short_searches_are_relayed_to_networkx_with_one_question(name, monkeypatch):
    network = nx.caveman_graph(20, 3)
    network[0][1]["km"] = 5
    options = {"weight": "km"} if "weight" in OFFERS[name].signature.parameters else {}
    expected = list(getattr(nx, name)(network, **options))
    spy = Mock(wraps=nx_backend.should_run)
    monkeypatch.setattr(nx_backend, "should_run", spy)
    with nx.config.backend_priority(algos=["gpugraph"]):
        assert repr(list(getattr(nx, name)(network, **options))) == repr(expected)
    assert spy.call_count == 1
    assert kept_conversion(network) is None
    getattr(nx, name)(network, backend="gpugraph")
    assert kept_conversion(network) is not None


def test_a_view_needs_more_work(city):
    assert runs("pagerank", city)
    assert not runs("pagerank", city.subgraph(city))
    assert runs("diameter", city.subgraph(city))
