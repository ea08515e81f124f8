"""What the pictures hold."""

import doctest
import io

import matplotlib as mpl
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist

import gpugraph as gg
from benchmarks import graphs

mpl.use("Agg")
pytestmark = [pytest.mark.quick, pytest.mark.filterwarnings("error")]
CLIQUES = nx.ring_of_cliques(4, 5)


@pytest.fixture(autouse=True)
def rendered():
    yield
    for number in plt.get_fignums():
        plt.figure(number).savefig(io.BytesIO(), dpi=20)
    plt.close("all")


@pytest.fixture
def ring(device):
    return gg.Graph.from_networkx(CLIQUES, device=device)


def test_scores_colour_the_given_places(ring):
    pos, scores = nx.circular_layout(CLIQUES), np.arange(20.0)[::-1]
    ax = gg.plot.graph(ring, scores, pos=pos, top=2, name="rank")
    links, dots = ax.collections
    assert len(links.get_segments()) == ring.n_edges
    for place, score in zip(dots.get_offsets(), dots.get_array(), strict=True):
        assert tuple(place) == tuple(pos[19 - score])
    assert [text.get_text() for text in ax.texts] == ["0", "1"]
    assert dots.colorbar.ax.get_ylabel() == "rank"


def test_a_layout_keeps_communities_together_and_in_one_colour(ring):
    dots = gg.plot.graph(ring, gg.leiden(ring)).collections[1]
    together = pdist(np.arange(20)[:, None] // 5) == 0
    assert np.array_equal(pdist(dots.get_facecolors()) == 0, together)
    gaps = pdist(dots.get_offsets())
    assert gaps.min() > 0
    assert gaps[together].max() < gaps[~together].min()


@pytest.mark.parametrize("shape", [nx.star_graph, nx.complete_graph])
@pytest.mark.parametrize("size", [52, 80, 101, 199])
def test_a_layout_parts_vertices_that_are_all_alike(shape, size):
    graph = gg.Graph.from_networkx(shape(size), device="cpu")
    dots = gg.plot.graph(graph).collections[1]
    assert len(dots.get_offsets()) == graph.n_vertices
    assert pdist(dots.get_offsets()).min() > 0


def test_a_large_graph_gets_a_dot_for_each_community(ring):
    places = np.arange(40).reshape(20, 2)
    ax = gg.plot.graph(ring, np.arange(20), pos=places, max_vertices=10)
    assert ax.get_title() == "communities: 4, with 20 of 20 vertices"
    assert ax.collections[1].get_array().tolist() == [2, 7, 12, 17]
    assert ax.collections[1].get_offsets()[:, 0].tolist() == [4, 14, 24, 34]
    assert [text.get_text() for text in ax.texts] == ["4", "9", "14", "19"]
    ax = gg.plot.graph(ring, labels=[-1] * 5 + [7] * 15, max_vertices=0)
    assert ax.get_title() == "groups: 1, with 15 of 20 vertices"


def test_names_are_not_typeset():
    graph = gg.Graph.from_edges([r"$\bad{$"], ["_b"], directed=True, device="cpu")
    ax = gg.plot.graph(graph, labels=graph.ids, name=r"$\x$")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == graph.ids.tolist()


@pytest.mark.parametrize("limit", [None, 0])
@pytest.mark.parametrize("n", [0, 1, 3])
def test_graphs_without_edges_or_finite_scores(n, limit):
    ax = gg.plot.graph(np.zeros((n, n)), np.full(n, np.inf), max_vertices=limit, device="cpu")
    assert sum(len(dots.get_offsets()) for dots in ax.collections[1:]) == n


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"scores": [1, 2]}, r"scores has shape \(2,\), but the graph has 20"),
        ({"labels": ["a"]}, "labels has shape"),
        ({"pos": {0: (0, 0)}}, "pos has no value for 1"),
        ({"pos": np.full((20, 2), np.nan)}, "two finite numbers"),
    ],
)
def test_bad_arguments(ring, options, words):
    with pytest.raises(ValueError, match=words):
        gg.plot.graph(ring, **options)


@pytest.mark.parametrize(
    ("scores", "scale", "shown", "caption"),
    [
        ([1, 2, 2, 900], "log", 4, ""),
        ([0, 0, 0.5, 0.6, 1e4, np.inf], "log", 3, "not shown: 1 not finite, 2 zero or less"),
        ([-1, 0, 0, 5], "linear", 4, ""),
        ([0.1, 0.1], "linear", 2, ""),
        ([], "linear", 0, ""),
    ],
)
def test_a_distribution_accounts_for_every_score(scores, scale, shown, caption):
    ax = gg.plot.distribution(scores)
    assert sum(bar.get_height() for bar in ax.patches) == shown
    assert (ax.get_xscale(), ax.get_title("right")) == (scale, caption)


def test_a_sweep_is_drawn_in_order_of_eps(ring):
    result = gg.ScanIndex(ring).sweep([1, 0.1, 0.5], 4)
    modularity, counts = gg.plot.sweep(result).figure.axes
    assert modularity.lines[0].get_ydata().tolist() == result.modularity[[1, 2, 0]].tolist()
    assert counts.lines[0].get_ydata().tolist()[:2] == [1, 4]
    assert modularity.lines[1].get_xdata()[0] == 0.5


@pytest.mark.parametrize("name", gg.plot.__all__)
def test_docstring_examples(name):
    (examples,) = doctest.DocTestFinder().find(getattr(gg.plot, name))
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


def test_a_large_graph_is_drawn_whole_on_its_layout(device):
    graph = gg.Graph(graphs.build("social11"), device=device)
    ax = gg.plot.graph(graph, whole=True)
    (dots,), (edges,) = ax.collections, ax.images
    assert np.array_equal(dots.get_offsets(), gg.layout(graph, weighted=False))
    assert ax.get_title() == ""
    left, right, bottom, top = edges.get_extent()
    assert (np.abs([left, bottom] - dots.get_offsets().min(axis=0)) < (right - left) / 999).all()
    assert (np.abs([right, top] - dots.get_offsets().max(axis=0)) < (right - left) / 999).all()


def test_a_high_max_vertices_draws_any_graph_whole(ring, tune):
    tune("plot._graph.MAX_LAYOUT_VERTICES", 5)
    dots = gg.plot.graph(ring, max_vertices=20).collections[1]
    assert np.array_equal(dots.get_offsets(), gg.layout(ring, weighted=False))


def test_the_image_has_each_edge_in_the_colours_of_its_ends(tune):
    tune("plot._graph.MIN_IMAGE_ENTRIES", 0)
    tune("plot._images.PIXELS", 101)
    tune("plot._images.POINTS_AT_ONCE", 150)
    corner = gg.Graph.from_edges([0, 1], [1, 2], device="cpu")
    ax = gg.plot.graph(corner, labels=[0, 1, 1], pos=[[0, 0], [2, 0], [2, 1]], whole=True)
    image, colours = ax.images[0].get_array(), ax.collections[0].get_facecolors()
    assert image.shape == (51, 101, 4)
    assert image[0, 1:-1, 3].all()
    assert image[1:-1, -1, 3].all()
    assert not image[1:, :-1, 3].any()
    assert np.allclose(image[[0, 0, 40], [20, 80, 100], :3] / 255, colours[:, :3], atol=0.01)


def test_the_lowest_of_very_many_dots_are_pixels(tune):
    tune("plot._dots.MAX_FINE_DOTS", 1)
    tune("plot._images.PIXELS", 3)
    ax = gg.plot.graph(np.zeros((3, 3)), [9, 1, 5], pos=[[0, 0], [2, 0], [1, 1]], whole=True)
    dots, image = ax.collections[1], ax.images[0].get_array()
    assert dots.get_offsets().tolist() == [[0, 0]]
    assert np.argwhere(image[:, :, 3]).tolist() == [[0, 2], [1, 1]]
    assert np.allclose(image[[0, 1], [2, 1]] / 255, dots.to_rgba(np.array([1, 5])), atol=0.01)


@pytest.mark.parametrize("as_keyword", [False, True])
def test_edge_scores_colour_and_widen_the_edges(as_keyword, ring):
    flow, pos = gg.edge_bc(ring), np.column_stack([np.arange(20), np.arange(20) ** 2])
    arguments = {"edge_scores" if as_keyword else "scores": flow}
    lines = gg.plot.graph(ring, pos=pos, name="flow", **arguments).collections[1]
    ends = np.array(lines.get_segments())[:, :, 0].astype(int).T
    assert ends.shape == (2, ring.n_edges)
    assert np.array_equal(lines.get_array(), flow[*ends])
    assert (np.diff(lines.get_array()) >= 0).all()  # so the busiest lie on top
    assert np.array_equal(np.diff(lines.get_linewidths()) > 1e-9, np.diff(flow[*ends]) > 1e-9)
    assert lines.colorbar.ax.get_ylabel() == "flow"


def test_of_very_many_edges_the_highest_scores_show(tune):
    tune("plot._edges.MAX_LINES", 2)
    tune("plot._graph.MAX_DOTS_WITHOUT_POS", 3)
    scores = sp.diags_array([[5, 1, 9, np.nan, 7, 2], [8, 0, 0, 0, 0, 0]], offsets=[1, -1])
    ax = gg.plot.graph(nx.to_scipy_sparse_array(nx.path_graph(7)), edge_scores=scores)
    assert ax.collections[1].get_array().tolist() == [7, 8, 9]
    assert len(ax.collections[2].get_offsets()) == 7


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"edge_scores": np.ones(44)}, TypeError, "must be a sparse matrix"),
        ({"edge_scores": sp.eye_array(3)}, ValueError, "the graph has 20 vertices"),
        ({"edge_scores": sp.eye_array(20), "max_vertices": 5}, ValueError, "needs them all"),
        ({"whole": True, "max_vertices": 5}, ValueError, "whole=True needs them all"),
    ],
)
def test_errors_in_drawing_whole(options, error, words, ring):
    with pytest.raises(error, match=words):
        gg.plot.graph(ring, **options)
