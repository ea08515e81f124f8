"""The layouts behind betweenness and closeness are built once, shared, and freed with the graph."""

import gc
import weakref

import pytest

import gpugraph as gg
from gpugraph.algos.centrality.view import SearchView
from gpugraph.layouts.device_graph import DeviceGraph
from tests.reference import matrix_of, mixed_graph, with_weights

both_kinds = pytest.mark.parametrize("directed", [False, True])


@pytest.fixture(autouse=True)
def laid_out(tune):
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    tune("algos.centrality.search_graph._should_lay_out", lambda *_: True)


@pytest.fixture
def built(monkeypatch):
    """For each layout that is built: the builder's name, and a weak reference to its graph."""
    cached_layout, builds = DeviceGraph.layout, []

    def layout(graph, build, *arguments):
        if (build, *arguments) not in graph.layouts:
            builds.append((build.__name__, weakref.ref(graph)))
        return cached_layout(graph, build, *arguments)

    monkeypatch.setattr(DeviceGraph, "layout", layout)
    return builds


def new_graph(directed, device):
    return gg.Graph(with_weights(matrix_of(mixed_graph(directed)), [1, 2, 3]), device=device)


def call_all(graph):
    for weighted in (False, True):
        gg.bc(graph, weighted=weighted)
        gg.edge_bc(graph, weighted=weighted)
        gg.edge_bc(graph, weighted=weighted, method="edge-parallel")
        gg.closeness(graph, weighted=weighted, direction="out")


@both_kinds
def test_later_calls_build_nothing(device, directed, built):
    graph = new_graph(directed, device)
    call_all(graph)
    assert built
    built.clear()
    call_all(graph)
    assert built == []


@both_kinds
def test_no_cycle_keeps_layouts_alive(device, directed, built):
    call_all(new_graph(directed, device))  # compiling leaves cycles of its own
    built.clear()
    gc.disable()
    try:
        call_all(new_graph(directed, device))
        assert built
        assert [name for name, graph in built if graph() is not None] == []
    finally:
        gc.enable()


def test_a_renumbered_graph_inherits_its_depth_sample(device, built, monkeypatch):
    samples = []
    monkeypatch.setattr(
        "gpugraph.algos.centrality.searches.Searches.run",
        lambda searches, *_: samples.append(searches._graph.depth_sample),
    )
    gg.bc(new_graph(False, device))
    assert len(samples) == 1
    assert [name for name, _ in built].count("_take_sample") == 1


def test_searches_share_the_transposed_rows():
    graph = new_graph(True, "cpu")._placed.on_device()
    assert SearchView(graph, is_renumbered=False).incoming is graph.incoming
