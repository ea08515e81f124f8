"""Louvain and Leiden by both methods. Each timed answer's modularity is recomputed and recorded.

pytest benchmarks/test_communities.py --benchmark-columns=median,rounds
"""

import functools

import pytest

import gpugraph as gg
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed
from tests import reference

LARGE = ["kron20", "social22", "road22"]
AWKWARD = ["star", "two_hubs", "path", "clique"]
INTERACTIVE = ["kron13", "social13", "geo13", "road14"]
BYTES_PER_ENTRY = 48

every_task = pytest.mark.parametrize("task", ["louvain", "leiden"])


def measure(benchmark, task, graph, name, device, weighted=False, **options):
    call = functools.partial(getattr(gg, task), graph, weighted=weighted, device=device, **options)
    call()  # compile, lay out
    found = timed(benchmark, call, f"communities, {name}, {device}")
    expected = reference.modularity(matrix_of(name), found.labels, weighted)
    assert found.modularity == pytest.approx(expected, abs=1e-9)
    benchmark.extra_info["modularity"] = found.modularity


@needs_gpu
@every_task
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", LARGE + AWKWARD + INTERACTIVE)
def test_gpu(benchmark, name, weighted, task):
    measure(benchmark, task, graph_of(name, "cuda"), name, "cuda", weighted)


@needs_gpu
@pytest.mark.parametrize("name", [*LARGE, "star"])
def test_gpu_sort(benchmark, name):
    measure(benchmark, "louvain", graph_of(name, "cuda"), name, "cuda", method="sort")


@needs_gpu
@every_task
@pytest.mark.parametrize("name", LARGE)
def test_gpu_memory(benchmark, name, task):
    """All that a new memory pool takes for a weighted call, the graph included."""
    import cupy

    graph = gg.Graph(matrix_of(name), device="cuda", memory=cupy.cuda.runtime.memGetInfo()[0])
    pool = graph._placed.device._pool
    used_bytes = []

    class Watch(cupy.cuda.MemoryHook):
        def malloc_postprocess(self, **_):
            used_bytes.append(pool.used_bytes())

    with Watch():
        benchmark.pedantic(getattr(gg, task), (graph,))
    benchmark.extra_info["bytes_per_entry"] = peak = max(used_bytes) / matrix_of(name).nnz
    assert peak < BYTES_PER_ENTRY
