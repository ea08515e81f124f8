"""Strong components. `test_frontier.py` tries many more graphs."""

import numpy as np
import pytest

import gpugraph as gg
from tests.reference import assert_same

pytestmark = pytest.mark.quick


def test_a_cycle_with_a_way_in_and_a_way_out(device):
    arcs = [0, 1, 2, 3, 2, 3, 4], [1, 2, 0, 0, 4, 3, 4]
    graph = gg.Graph.from_edges(*arcs, directed=True, device=device)
    assert_same(gg.strong_components(graph), np.int32([0, 0, 0, 1, 2]))


def test_an_undirected_graph_has_its_connected_components(device):
    graph = gg.Graph.from_edges([0, 1], [3, 2], device=device)
    assert gg.strong_components(graph).tolist() == [0, 1, 1, 0]
