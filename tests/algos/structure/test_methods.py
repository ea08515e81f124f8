"""Degrees, subgraphs, and graphs that are reversed or made undirected, against NetworkX."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests.calls import assert_alike, looped
from tests.strategies import weighted_matrices
from tests.structure import network_of


def assert_is(graph, network):
    found = nx.relabel_nodes(network_of(graph.to_scipy(), graph.directed, True), graph.ids.item)
    assert nx.utils.graphs_equal(found, network)
    assert (graph.directed, graph.n_edges) == (network.is_directed(), network.number_of_edges())


@pytest.mark.quick
@given(matrix=weighted_matrices(weights=(0, -1, 2, 7)), data=st.data())
def test_random_graphs(matrix, data, device):
    graph = gg.Graph(matrix, device=device)
    network = network_of(matrix, graph.directed, loops=True)
    for direction, name in ("both", "degree"), ("in", "in_degree"), ("out", "out_degree"):
        for weight in None, "weight":
            degrees = getattr(network, name, network.degree)(weight=weight)
            assert graph.degree(direction, bool(weight)).tolist() == [one for _, one in degrees]

    rows = data.draw(st.lists(st.sampled_from(list(network)), unique=True))
    assert graph.subgraph(rows).ids.tolist() == rows
    assert_is(graph.subgraph(rows), network.subgraph(rows).copy())
    assert_is(graph.reverse(), network.reverse() if graph.directed else network)
    both = nx.empty_graph(len(network))
    both.add_weighted_edges_from(sorted(network.edges(data="weight"), key=lambda edge: edge[2]))
    assert_is(graph.to_undirected("max"), both)
    for strong, find in (
        (False, nx.weakly_connected_components),
        (True, nx.strongly_connected_components),
    ):
        largest = max(sorted(find(network.to_directed()), key=min), key=len)
        assert_is(graph.largest_component(strong), network.subgraph(largest).copy())


@pytest.mark.quick
def test_ways_to_name_the_vertices(device):
    graph = gg.Graph.from_edges([10, 20, 30], [20, 30, 40], [1, 2, 3], device=device)
    by_id = pd.Series({40: True, 30: True, 20: False, 10: True})
    for rows in graph.index([10, 30, 40]), {3, 0, 2}, iter([0, 2, 3]), graph.ids != 20, by_id:
        part = graph.subgraph(rows)
        assert (part.ids.tolist(), part.to_scipy().data.tolist()) == ([10, 30, 40], [3, 3])
    assert graph.subgraph(1).ids.tolist() == [20]
    assert graph.subgraph([]).largest_component().n_vertices == 0
    for rows, cause in [
        ([4], "holds 4, but the graph has 4 rows"),
        ([-1], "holds -1"),
        ([1, 2, 1], "holds 1 twice"),
        ([True, False], r"shape \(2,\), but the graph has 4 rows"),
    ]:
        with pytest.raises(ValueError, match=cause):
            graph.subgraph(rows)
    with pytest.raises(TypeError, match=r"Graph\.index turns ids into rows"):
        graph.subgraph(["a"])


def test_weights_that_differed_are_not_forgotten(device):
    arcs = gg.Graph.from_edges([*"abbc"], [*"bacb"], [1, 2, 3, 4], directed=True, device=device)
    graph = arcs.to_undirected()
    assert gg.bfs(graph, 0).tolist() == [0, 1, 2]
    for same in graph, graph.subgraph([2, 1, 0]), graph.reverse():
        with pytest.raises(ValueError, match=r"edge \('a', 'b'\) was given different weights"):
            gg.sssp(same, 0)
    with pytest.warns(UserWarning, match="merged without adding up"):
        gg.pagerank(graph.subgraph([1, 2]))
    assert gg.sssp(arcs.to_undirected("sum"), 0).tolist() == [0, 3, 10]
    with pytest.raises(ValueError, match="duplicates='mean'"):
        arcs.to_undirected("mean")


def test_streamed_and_split_graphs_keep_their_place(device, tune):
    def derived(graph):
        return graph.largest_component(), graph.reverse(), graph.to_undirected("sum")

    tune("layouts.on_host.csr.BLOCK_ENTRIES", 5000)
    matrix = graphs.one_way(looped("kron11"))
    expected = derived(gg.Graph(matrix, device="cpu"))
    for place in (
        {"device": device, "memory": 150_000},
        {"device": [device] * 2, "partition": "cvc"},
    ):
        graph = gg.Graph(matrix, **place)
        for found, resident in zip(derived(graph), expected, strict=True):
            assert_alike(found.to_scipy(), resident.to_scipy())
            assert (found.device, found.n_edges) == (graph.device, resident.n_edges)
            assert found._placed.device.memory == place.get("memory")
            assert_alike(found.degree("in", weighted=True), resident.degree("in", True), 1e-12)


def test_a_graph_that_came_from_a_gpu_stays_there(gpu):
    import cupy

    ends = cupy.asarray([[0, 1, 2, 4], [1, 2, 0, 0]])
    graph = gg.Graph.from_edges(ends, directed=True, results="device")
    part = graph.subgraph(gg.core_number(graph) > 1).reverse()
    assert isinstance(part._placed.data.csr.indices, cupy.ndarray)
    assert_alike(gg.bfs(part, 0).get(), np.int32([0, 2, 1]))
