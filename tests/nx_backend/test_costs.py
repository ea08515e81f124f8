"""Which calls `backend_priority` hands over. How long they take is for the benchmarks."""

import networkx as nx
import pytest

from gpugraph import nx_backend
from gpugraph.nx_backend._converted import kept_conversion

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
    city["a"]["b"]["weight"] = -1
    assert runs("single_source_bellman_ford_path_length", city, 0)
    with pytest.raises(NotImplementedError):
        nx.single_source_bellman_ford_path_length(city, 0, backend="gpugraph")
    assert not runs("single_source_bellman_ford_path_length", city, 0)
    assert runs("single_source_bellman_ford_path_length", city, 0, "km")


def test_a_view_needs_more_work(city):
    assert runs("pagerank", city)
    assert not runs("pagerank", city.subgraph(city))
    assert runs("diameter", city.subgraph(city))
