"""Spanning forests. `test_frontier.py` tries many more graphs."""

import numpy as np
import pytest
import scipy.sparse as sp

import gpugraph as gg

pytestmark = pytest.mark.quick


def test_a_weight_of_zero_is_an_edge(device):
    graph = gg.Graph.from_edges([0, 1, 0], [1, 2, 2], [0, 2, 3], device=device)
    forest = gg.spanning_forest(graph)
    assert (forest.nnz, forest.sum()) == (4, 4)
    assert gg.spanning_forest(graph, maximum=True).sum() == 10


def test_weights_that_differ_only_in_float64(device):
    graph = gg.Graph.from_edges([0, 0, 1], [1, 2, 2], [1 + 1e-15, 1, 1], device=device)
    assert gg.spanning_forest(graph).toarray().tolist() == [[0, 0, 1], [0, 0, 1], [1, 1, 0]]


@pytest.mark.parametrize("maximum", [False, True])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_entries_that_differ_by_rounding_go_by_the_upper_one(dtype, maximum, device):
    """By its own row, each vertex of this ring would choose the next."""
    rows = np.arange(50)
    onward = sp.csr_array((np.ones(50, dtype), (rows, (rows + 1) % 50)))
    matrix = onward + onward.T * np.nextafter(dtype(1), dtype(0 if maximum else 2))
    forest = gg.spanning_forest(matrix, maximum=maximum, device=device)
    assert sp.triu(forest).tocoo().coords[0].tolist() == rows[:-1].tolist()
    assert forest.diagonal(1).all()


def test_mistakes(device):
    with pytest.raises(ValueError, match=r"entry \(0, 1\) is NaN"):
        gg.spanning_forest(sp.csr_array([[0, np.nan], [np.nan, 0]]), device=device)
    with pytest.raises(ValueError, match=r"needs an undirected graph.*\(0, 1\) but not \(1, 0\)"):
        gg.spanning_forest([[0, 1], [0, 0]], device=device)
    with pytest.raises(TypeError, match="maximum='yes' must be True or False"):
        gg.spanning_forest([[0]], maximum="yes", device=device)
