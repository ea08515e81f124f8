"""Cores and trusses. `test_frontier.py` tries many more graphs."""

import re

import networkx as nx
import numpy as np
import pytest

import gpugraph as gg
from tests.paths import ROOT
from tests.reference import assert_same, matrix_of

pytestmark = pytest.mark.quick


def test_opposite_arcs_count_twice(device):
    graph = gg.Graph.from_edges([0, 1, 1, 2, 2], [1, 0, 2, 1, 3], directed=True, device=device)
    assert_same(gg.core_number(graph), np.int32([2, 2, 2, 1]))
    assert gg.core_number(graph, direction="out").tolist() == [1, 1, 1, 0]
    assert gg.core_number(graph, direction="in").tolist() == [1, 1, 1, 1]


def test_loops_do_not_count(device):
    graph = gg.Graph.from_edges([0, 0, 1, 2, 3, 4], [1, 2, 2, 3, 3, 4], device=device)
    assert gg.core_number(graph).tolist() == [2, 2, 2, 1, 0]
    assert gg.truss_number(graph).diagonal().tolist() == [0] * 5


def test_a_clique_with_an_ear_and_a_tail(device):
    network = nx.complete_graph(4)
    network.add_edges_from([(0, 4), (1, 4), (4, 5)])
    numbers = gg.truss_number(matrix_of(network), device=device)
    assert [np.count_nonzero(numbers.data >= k) // 2 for k in (2, 3, 4, 5)] == [9, 8, 6, 0]


def test_trusses_are_those_of_networkx(device):
    network = nx.powerlaw_cluster_graph(120, 6, 0.9, seed=1)
    numbers = gg.truss_number(matrix_of(network), device=device)
    for k in range(2, numbers.max() + 2):
        assert nx.utils.edges_equal(nx.Graph(numbers >= k).edges, nx.k_truss(network, k).edges)


def test_the_guide_shows_the_real_code_and_it_is_short():
    files = [ROOT / f"src/gpugraph/{layer}/cores/cores.py" for layer in ("algos", "kernels")]
    source = "".join(file.read_text(encoding="utf-8") for file in files)
    assert source.count("\n") < 200
    guide = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    *rules_and_driver, _ = re.findall(r"(?s)```python\n(.*?)```", guide)
    for block in rules_and_driver:
        assert " ".join(block.split()) in " ".join(source.split())
