"""The back end's paths, searches and measures of distance, against NetworkX."""

import itertools
import random
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg

pytestmark = [
    pytest.mark.filterwarnings("ignore:Note. conversions to backend graphs"),
    pytest.mark.filterwarnings("ignore:(?s).*bfs_predecessors:DeprecationWarning"),
    pytest.mark.usefixtures("on_each_device"),
]
NODES = ["a", "b", 0, 1, (8, 9), 2.5, "c", "d", frozenset()]
ENDS = ["a", (8, 9), "absent"]
WEIGHTS = [None, "km", "toll"]  # floats whose sums round, and integers; some of each are zero
METHODS = ["dijkstra", "bellman-ford"]
LEVELS = [None, -1, 0, 1.5]
CUTOFFS = [None, -1, 0, 0.3, 2]
KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def random_network(kind, seed, n_edges):
    draw = random.Random(seed)
    network = kind()
    network.add_nodes_from(draw.sample(NODES, len(NODES)))
    for _ in range(n_edges):
        lengths = {"km": draw.choice([0.0, 0.1, 0.2, 0.3, 0.7]), "toll": draw.randrange(3)}
        network.add_edge(*draw.choices(NODES, k=2), **lengths)
    return network


@pytest.fixture(
    params=list(itertools.product(KINDS, [8, 30])), ids=lambda one: f"{one[0].__name__}-{one[1]}"
)
def network(request, tune):
    """Sparse and in pieces, or dense and connected. Its sources come in several chunks."""
    tune("nx_backend._functions.paths.searches.FIRST_CHUNK", 2)
    tune("nx_backend._functions.paths.searches.PAIRS_PER_BATCH", 20)
    kind, n_edges = request.param
    return random_network(kind, KINDS.index(kind), n_edges)


def outcome(name, network, backend, options):
    """The call's result, or else its error. An iterator's items are listed."""
    try:
        result = getattr(nx, name)(network, **options, backend=backend)
        return ("iterator", list(result)) if isinstance(result, Iterator) else result
    except (nx.NetworkXException, ValueError) as error:
        return "error", type(error), str(error)


def outcomes(names, network, **choices):
    """Ours, NetworkX's and the arguments, for each function and each combination of `choices`."""
    for name, values in itertools.product(names.split(), itertools.product(*choices.values())):
        options = dict(zip(choices, values, strict=True))
        found = outcome(name, network, "gpugraph", options)
        yield found, outcome(name, network, "networkx", options), options | {"name": name}


def assert_identical(names, network, **choices):
    """The same values, types and order."""
    for found, expected, call in outcomes(names, network, **choices):
        assert repr(found) == repr(expected), call


def assert_equivalent(names, network, **choices):
    """The same values and types, in dicts of any order. A path may be any that is as short."""
    for found, expected, call in outcomes(names, network, **choices):
        weight = call.get("weight")
        assert summary(found, network, weight) == summary(expected, network, weight), call


def summary(result, network, weight):
    if isinstance(result, dict):
        return {key: summary(value, network, weight) for key, value in result.items()}
    if isinstance(result, list):  # a path
        edges = [network[tail][head] for tail, head in itertools.pairwise(result)]
        parallels = [edge.values() if network.is_multigraph() else [edge] for edge in edges]
        length = sum(min(data.get(weight, 1) for data in edge) for edge in parallels)
        return result[0], result[-1], round(length, 9), len(set(result)) == len(result)
    if not isinstance(result, tuple):
        return type(result), result
    if result[0] == "iterator":
        return [(node, summary(value, network, weight)) for node, value in result[1]]
    return [summary(part, network, weight) for part in result]


def test_breadth_first_order_is_that_of_networkx(network):
    choices = {"source": ENDS, "depth_limit": LEVELS}
    assert_identical("bfs_edges", network, **choices, reverse=[False, True])
    assert_identical("bfs_predecessors bfs_successors", network, **choices)
    assert_identical("bfs_layers", network, sources=["a", [], [1, "d", 1, 0], [0, "absent"]])
    assert_identical("single_source_shortest_path", network, source=ENDS, cutoff=LEVELS)
    assert_identical("single_target_shortest_path", network, target=ENDS, cutoff=LEVELS)
    assert_identical("all_pairs_shortest_path", network, cutoff=LEVELS)
    assert_identical("shortest_path", network, source=[None, *ENDS])
    assert_identical("shortest_path", network, target=ENDS)
    assert_identical("bfs_edges", network.subgraph(NODES[:4]), source=["a"], reverse=[False, True])
    for found, expected, _ in outcomes("bfs_tree", network, source=["a"], depth_limit=LEVELS):
        assert list(found.adjacency()) == list(expected.adjacency())


def test_what_a_search_reaches(network):
    assert_equivalent("ancestors descendants", network, source=ENDS)
    assert_equivalent("descendants_at_distance", network, source=ENDS, distance=[-1, 0, 1.5, 2])
    assert_identical("has_path", network, source=ENDS, target=[*NODES, "absent"])
    choices = {"n": ENDS[:2], "radius": [0.3, 2], "center": [False, True]}
    for found, expected, call in itertools.chain(
        outcomes("ego_graph", network, **choices, distance=WEIGHTS),
        outcomes("ego_graph", network, **choices, undirected=[True]),
    ):
        assert nx.utils.graphs_equal(found, expected), call


def test_paths_from_one_node(network):
    pairs = {"source": ENDS, "target": [0, *ENDS], "weight": WEIGHTS}
    names = "dijkstra_path dijkstra_path_length bellman_ford_path bellman_ford_path_length"
    assert_equivalent(names, network, **pairs)
    pairs["target"].append(None)
    assert_equivalent("single_source_bellman_ford", network, **pairs)
    assert_equivalent("single_source_dijkstra", network, **pairs, cutoff=CUTOFFS)
    pairs["source"] = [None, *ENDS]
    assert_equivalent("shortest_path shortest_path_length", network, **pairs, method=METHODS)
    assert_identical("shortest_path shortest_path_length", network, method=["guess"])


def test_paths_from_the_nearest_of_several_nodes(network):
    for sources, weight in itertools.product([["a", 1, "a"], ["d", 0]], WEIGHTS):
        lengths, paths = nx.multi_source_dijkstra(
            network, sources, weight=weight, backend="gpugraph"
        )
        assert lengths == nx.multi_source_dijkstra_path_length(network, sources, weight=weight)
        assert list(lengths.values()) == sorted(lengths.values())
        for node in NODES:
            options = {"sources": sources, "target": node, "weight": weight}
            alone = outcome("multi_source_dijkstra", network, "gpugraph", options)
            if node not in lengths:
                assert alone[1] is nx.NetworkXNoPath
                continue
            assert alone[0] == lengths[node]
            for path in paths[node], alone[1]:
                start, end, length, _ = summary(path, network, weight)
                assert (start in sources, end, length) == (True, node, round(lengths[node], 9))


def test_all_pairs(network):
    assert_equivalent("all_pairs_shortest_path_length", network, cutoff=LEVELS)
    names = "all_pairs_dijkstra all_pairs_dijkstra_path all_pairs_dijkstra_path_length"
    assert_equivalent(names, network, cutoff=CUTOFFS, weight=WEIGHTS)
    names = "all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length johnson"
    assert_equivalent(names, network, weight=WEIGHTS)
    for source, lengths in nx.all_pairs_dijkstra_path_length(
        network, None, "km", backend="gpugraph"
    ):
        assert next(iter(lengths)) == source
        assert list(lengths.values()) == sorted(lengths.values())


@pytest.mark.parametrize("name", ["all_pairs_dijkstra_path_length", "all_pairs_dijkstra"])
def test_all_pairs_are_searched_in_chunks_as_they_are_asked_for(name, tune, monkeypatch):
    def spy(graph, cutoff, sources, **options):
        chunks.append(len(sources))
        return distances_within(graph, cutoff, sources, **options)

    chunks, distances_within = [], gg.distances_within
    monkeypatch.setattr(gg, "distances_within", spy)
    tune("nx_backend._functions.paths.searches.PAIRS_PER_CHUNK", 5 * 40)
    tune("nx_backend._functions.paths.searches.PAIRS_PER_BATCH", 100)
    results = getattr(nx, name)(nx.cycle_graph(40), backend="gpugraph")
    assert chunks == []
    next(results)
    assert chunks == [5]
    assert len(list(results)) == 39
    assert chunks == [5] * 8


def test_floyd_warshall(network):
    assert_equivalent("floyd_warshall", network, weight=[None, "toll", "absent"])
    orders = [None, NODES, NODES[1:], [*NODES[1:], "absent"]]
    for found, expected, _ in outcomes(
        "floyd_warshall_numpy", network, nodelist=orders, weight=WEIGHTS
    ):
        if isinstance(expected, tuple):
            assert found == expected
        else:
            np.testing.assert_allclose(found, expected, strict=True)
    (((before, lengths), (expected, _), _),) = outcomes(
        "floyd_warshall_predecessor_and_distance", network, weight=["toll"]
    )
    assert lengths["a"]["absent"] == np.inf
    assert {node: set(row) for node, row in before.items()} == {
        node: set(row) for node, row in expected.items()
    }
    for source, row in before.items():
        for target in row.keys() - {source}:
            path = nx.reconstruct_path(source, target, before)
            assert summary(path, network, "toll") == (source, target, lengths[source][target], True)


def test_measures_of_distance(network):
    assert_identical("eccentricity", network, v=[None, "a", [1, "absent", 0], []], weight=WEIGHTS)
    assert_identical("diameter radius center periphery", network, weight=WEIGHTS)
    assert_identical("diameter radius center periphery", network, usebounds=[True])
    methods = [None, "unweighted", "bellman-ford", "floyd-warshall-numpy", "guess"]
    for found, expected, call in outcomes(
        "average_shortest_path_length", network, weight=WEIGHTS, method=methods
    ):
        assert found == (expected if isinstance(expected, tuple) else pytest.approx(expected)), call


@pytest.mark.parametrize("seed", range(5))
def test_eccentricities_round_as_those_of_networkx(seed):
    draw = random.Random(seed)
    network = nx.random_labeled_tree(80, seed=seed) if seed else nx.cycle_graph(80)
    for _, _, data in network.edges(data=True):
        data["km"] = draw.choice([0.1, 0.2, 0.3])
    assert_identical("eccentricity diameter radius center periphery", network, weight=["km"])


@pytest.mark.parametrize("n", [0, 1])
def test_tiny_graphs(n):
    names = """eccentricity diameter radius center periphery average_shortest_path_length johnson
        all_pairs_shortest_path all_pairs_shortest_path_length all_pairs_dijkstra
        floyd_warshall_numpy"""
    assert_identical(names, nx.empty_graph(n))
    assert_equivalent("floyd_warshall floyd_warshall_predecessor_and_distance", nx.empty_graph(n))
