"""Under a display's watchdog, kernels that loop are launched several times, to the same end."""

import networkx as nx
import pytest

import gpugraph as gg
from tests.calls import assert_like_resident
from tests.reference import matrix_of, randomly_weighted


@pytest.mark.parametrize(
    ("name", "kernel"),
    [("bfs", "_breadth_first"), ("sssp", "_weighted"), ("leiden", "_propose_listed")],
)
def test_long_launches_are_cut_up(name, kernel, monkeypatch, tune):
    tune("kernels.paths.cuda.search.WATCHDOG_ROUNDS", 2)
    tune("kernels.paths.cuda.relax.CHAIN_STEPS", 2)
    tune("kernels.communities.cuda.moves.VISITS_PER_ENTRY", 10**9)
    tune("kernels.communities.cuda.shared_hash.THREADS", 64)
    tune("kernels.primitives.cuda.cooperative.THREADS", 64)
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    graph = gg.Graph(randomly_weighted(matrix_of(nx.ring_of_cliques(12, 3))), device="cuda")
    gpu, launched = graph._placed.device, []

    def launch(kernel, *arguments, real=gpu.launch, **options):
        launched.append(kernel.function.__name__)
        real(kernel, *arguments, **options)

    monkeypatch.setattr(gpu, "card", gpu.card._replace(has_watchdog=True))
    monkeypatch.setattr(gpu, "launch", launch)
    assert_like_resident(graph, [name])
    assert launched.count(kernel) > 1
