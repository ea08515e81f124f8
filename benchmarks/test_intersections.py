"""Common neighbours, triangles and SCAN by every method. Every timed answer is checked too.

pytest benchmarks/test_intersections.py --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest

import gpugraph as gg
from benchmarks.subjects import graph_of
from benchmarks.timing import needs_gpu, timed
from gpugraph.algos.intersections.counting import count_by_arc, oriented_graph
from gpugraph.algos.runner import run_driver
from gpugraph.graph.coerce import as_placed
from tests.reference import COUNTING_METHODS, assert_same, assert_scan

LARGE = ["kron20", "social22", "geo22"]
AWKWARD = ["star", "two_hubs", "clique"]
EPS, MU = 0.3, 5
SWEPT = np.linspace(0.1, 0.9, 9)

TASKS = {
    "triangles": gg.triangles,
    "scan": functools.partial(gg.scan, eps=EPS, mu=MU),
    "common_neighbors": gg.common_neighbors,
    "similarity": gg.similarity,
}


@functools.cache
def expected(task, name):
    return TASKS[task](graph_of(name, "cpu"))


def measure(benchmark, call, task, name, device):
    call()  # compile, lay out
    answer = timed(benchmark, call, f"{task}, {name}, {device}")
    right = expected(task, name)
    if task == "scan":
        assert_scan(answer, vars(right).values())
    else:
        assert_same(*(found if task == "triangles" else found.data for found in (answer, right)))


@needs_gpu
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", LARGE + AWKWARD)
def test_gpu(benchmark, name, task):
    measure(benchmark, functools.partial(TASKS[task], graph_of(name, "cuda")), task, name, "cuda")


@needs_gpu
@pytest.mark.parametrize("task", ["common_neighbors", "similarity"])
@pytest.mark.parametrize("name", LARGE)
def test_gpu_results_on_device(benchmark, name, task):
    graph = gg.Graph(graph_of(name, "cpu").to_scipy(), device="cuda", results="device")
    TASKS[task](graph)
    answer = timed(benchmark, functools.partial(TASKS[task], graph), f"{task}, {name}, cuda")
    np.testing.assert_array_equal(answer.data.get(), expected(task, name).data)


@needs_gpu
@pytest.mark.parametrize("method", ["merge", "bitmap"])
@pytest.mark.parametrize("name", LARGE + AWKWARD)
def test_gpu_scan_by_method(benchmark, name, method):
    call = functools.partial(TASKS["scan"], graph_of(name, "cuda"), method=method)
    measure(benchmark, call, "scan", name, "cuda")


@needs_gpu
@pytest.mark.parametrize("method", COUNTING_METHODS)
@pytest.mark.parametrize("name", LARGE + AWKWARD)
def test_gpu_counting_only(benchmark, name, method):
    """As SCAN-XP was timed: one direction of each edge, with the counts left on the device."""
    graph = as_placed(graph_of(name, "cuda"))
    found = []

    def count(call):
        oriented = oriented_graph(call)
        found[:] = oriented, count_by_arc(call, oriented, method)
        call.device.wait()

    run = functools.partial(run_driver, graph, count, progress=False)
    run()
    timed(benchmark, run, f"counting, {name}, cuda")
    oriented, counts = found
    assert_same(
        oriented.to_entries(counts).get().view(np.int32), expected("common_neighbors", name).data
    )


@needs_gpu
@pytest.mark.parametrize("name", LARGE + AWKWARD)
def test_gpu_index(benchmark, name):
    call = functools.partial(gg.ScanIndex(graph_of(name, "cuda")).cluster, EPS, MU)
    measure(benchmark, call, "scan", name, "cuda")


@needs_gpu
@pytest.mark.parametrize("name", LARGE)
def test_gpu_sweep(benchmark, name):
    call = functools.partial(gg.ScanIndex(graph_of(name, "cuda")).sweep, SWEPT, MU)
    call()
    swept = timed(benchmark, call, f"sweep, {name}, cuda")
    assert swept.n_hubs[np.isclose(SWEPT, EPS)] == expected("scan", name).hubs.sum()
