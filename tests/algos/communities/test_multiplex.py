"""Communities that several layers share."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from tests import reference
from tests.algos.communities import leidenalg_answers
from tests.reference import assert_same, assert_same_levels, matrix_of
from tests.strategies import weighted_matrices

CLIQUES = matrix_of(nx.ring_of_cliques(6, 4)).astype(float)
TURNED = sp.csr_array(np.roll(CLIQUES.toarray(), 2, (0, 1)))
OBJECTIVES = pytest.mark.parametrize(
    "options", [{}, {"objective": "cpm", "resolution": 0.02}], ids=["modularity", "cpm"]
)


@pytest.mark.quick
def test_the_heavier_layer_decides(device):
    def labels(*weights):
        return gg.leiden_multiplex([CLIQUES, TURNED], layer_weights=weights, device=device).labels

    rows = np.arange(24, dtype=np.int32)
    assert_same(labels(9, 1), rows // 4)
    assert_same(labels(0, 1), (rows + 2) % 24 // 4)


@OBJECTIVES
def test_one_layer_is_leiden(options, device):
    graph = gg.Graph(graphs.build("follows9"), device=device)
    assert_same_levels(gg.leiden_multiplex([graph], **options), gg.leiden(graph, **options))


@pytest.mark.parametrize("factor", [1e-310, 1e300])
def test_the_scale_of_a_layer_does_not_change_its_modularity(factor, device):
    layers = [reference.randomly_weighted(CLIQUES), TURNED * 2 + CLIQUES]
    expected = gg.leiden_multiplex(layers, device=device)
    found = gg.leiden_multiplex([layers[0], layers[1] * factor], device=device)
    assert found.quality == pytest.approx(expected.quality)


@pytest.mark.quick
@OBJECTIVES
@given(
    layers=st.lists(st.tuples(weighted_matrices(), st.sampled_from([0, 0.3, 1])), max_size=7),
    first=weighted_matrices(),
)
def test_random_layers(first, layers, options, device):
    matrices, weights = zip((first, 2), *layers, strict=True)
    n = first.shape[0]
    for matrix in matrices:
        matrix.resize(n, n)
    placed = [gg.Graph(matrix, device=device) for matrix in matrices]
    found = gg.leiden_multiplex(placed, layer_weights=weights, **options)
    each = [reference.modularity(matrix, found.labels) for matrix in matrices]
    assert found.modularity == pytest.approx(np.average(each, weights=weights), abs=1e-12)
    expected = np.dot(each, weights)
    if options:
        expected = leidenalg_answers.quality(placed, found.labels, weights, **options)
    assert found.quality == pytest.approx(expected, abs=1e-9)
    reference.assert_nested_levels(found, n)
    reference.assert_connected(sum(map(sp.csr_array.__mul__, matrices, weights)), found.labels)
    other = gg.leiden_multiplex(
        matrices, layer_weights=weights, method="sort", device="cpu", **options
    )
    assert_same_levels(found, other)


@OBJECTIVES
@pytest.mark.parametrize("weights", [[1, 1], [1, 4]])
def test_two_lfr_layers_match_leidenalgs(options, weights, device):
    shape = {"average_degree": 16, "max_degree": 50, "min_community": 20, "max_community": 100}
    networks = (
        nx.LFR_benchmark_graph(1000, 2.5, 1.5, 0.3, seed=1, **shape),
        nx.LFR_benchmark_graph(1000, 2.5, 1.5, 0.4, seed=2, **shape),
    )
    layers = [gg.Graph(matrix_of(network), device=device) for network in networks]
    expected = leidenalg_answers.median_quality(layers, weights, seeds=3, **options)
    assert gg.leiden_multiplex(layers, layer_weights=weights, **options).quality >= 0.99 * expected


@OBJECTIVES
def test_every_way_of_running_agrees(options, device, tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    layers = [graphs.build(name) for name in ("geo12", "follows12", "kron12")]
    layers[0] = reference.randomly_weighted(layers[0]).astype(np.float32)
    layers[2] = layers[2].sign()
    expected = gg.leiden_multiplex(layers, device="cpu", **options)
    for placement in (
        {"device": device},
        {"device": [device] * 2},
        {"device": device, "memory": 3e6},
    ):
        placed = [gg.Graph(layer, **placement) for layer in layers]
        assert_same_levels(gg.leiden_multiplex(placed, **options), expected)
        assert_same_levels(gg.leiden_multiplex([layers[0], *placed[1:]], **options), expected)


@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_tiny_graphs(dense, device):
    found = gg.leiden_multiplex([dense, dense], device=device)
    assert_same(found.labels, gg.connected_components(dense, device=device))


@pytest.mark.parametrize(
    ("layers", "weights", "error", "words"),
    [
        ([], None, ValueError, "graphs has 0 layers, but must have from 1 to 8"),
        ([CLIQUES] * 9, None, ValueError, "graphs has 9 layers"),
        (CLIQUES, None, TypeError, "graphs must be a list with a graph for each layer"),
        ([CLIQUES, CLIQUES[:5, :5]], None, ValueError, r"graphs\[1\] has 5 vertices, but .* 24"),
        ([CLIQUES, -CLIQUES], None, ValueError, r"graphs\[1\] cannot use a negative weight"),
        ([CLIQUES] * 2, [1], ValueError, r"layer_weights has shape \(1,\), but there are 2"),
        ([CLIQUES] * 2, [1, -1], ValueError, r"layer_weights\[1\] is -1"),
        ([CLIQUES] * 2, [np.inf, 1], ValueError, r"layer_weights\[0\] is inf"),
        ([CLIQUES] * 2, [0, 0], ValueError, "layer_weights are all 0"),
    ],
)
def test_bad_layers_are_named(layers, weights, error, words):
    with pytest.raises(error, match=words):
        gg.leiden_multiplex(layers, layer_weights=weights)


def test_layers_must_have_the_same_ids():
    calls = gg.Graph.from_edges(["a", "b"], ["b", "c"])
    texts = gg.Graph.from_edges(["a", "b"], ["b", "d"])
    with pytest.raises(ValueError, match=r"row 2 is 'd' in graphs\[1\], but 'c' in graphs\[0\]"):
        gg.leiden_multiplex([calls, texts])
    assert len(gg.leiden_multiplex([calls, texts.to_scipy()]).labels) == 3


def test_layers_must_lie_in_one_place():
    def find(**placement):
        return gg.leiden_multiplex([gg.Graph(CLIQUES, device="cpu"), gg.Graph(TURNED, **placement)])

    with pytest.raises(ValueError, match=r"graphs\[1\] has device=\['cpu', 'cpu'\], but"):
        find(device=["cpu", "cpu"])
    with pytest.raises(ValueError, match=r"graphs\[1\] has memory=10000000, but"):
        find(device="cpu", memory=10**7)
