"""BFS, SSSP, PageRank and components by every method. Every timed answer is checked too.

pytest benchmarks/test_traversals.py --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed
from gpugraph.layouts.shards import ShardedEdges
from tests import reference
from tests.programs import pagerank_program

LARGE = ["kron22", "social22", "road22"]
AWKWARD = ["path", "star", "kron22+wide", "road22+wide"]
TASKS = ["bfs", "sssp", "pagerank", "components"]
ITERATIONS = 20


def call_for(task, name, graph, **options):
    root = 0 if name == "path" else graphs.root(matrix_of(name))
    if task == "pagerank":
        options |= {"weighted": False, "tol": 0, "max_iter": ITERATIONS}
    function = getattr(gg, "connected_components" if task == "components" else task)
    return functools.partial(function, graph, *[root] * (task in ("bfs", "sssp")), **options)


@functools.cache
def expected(task, name):
    return call_for(task, name, graph_of(name, "cpu"))()


def measure(benchmark, call, task, name, device):
    call()  # compile, lay out
    answer = timed(benchmark, call, f"{task}, {name}, {device}")
    np.testing.assert_allclose(answer, expected(task, name), rtol=1e-5 * (task == "pagerank"))


@needs_gpu
@pytest.mark.parametrize("method", reference.SWEEP_METHODS)
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", LARGE)
def test_gpu(benchmark, name, task, method):
    call = call_for(task, name, graph_of(name, "cuda"), method=method)
    measure(benchmark, call, task, name, "cuda")


@needs_gpu
@pytest.mark.parametrize("method", reference.SWEEP_METHODS)
@pytest.mark.parametrize("name", LARGE)
def test_gpu_pagerank_as_a_users_program(benchmark, name, method):
    graph, program = graph_of(name, "cuda"), pagerank_program()
    first = np.float32(1 / graph.n_vertices)
    options = {"parameters": {"alpha": 0.85, "restart": first, "tol": 0.0}, "method": method}

    def call():
        return gg.run(graph, program, first, max_iter=ITERATIONS, **options).values

    measure(benchmark, call, "pagerank", name, "cuda")


@needs_gpu
@pytest.mark.parametrize(
    ("name", "task"),
    [(name, task) for name in AWKWARD for task in (["sssp"] if "wide" in name else TASKS)],
)
def test_gpu_awkward(benchmark, name, task):
    measure(benchmark, call_for(task, name, graph_of(name, "cuda")), task, name, "cuda")


@needs_gpu
@pytest.mark.parametrize("method", ["gs", "cw"])
def test_gpu_building_shards(benchmark, method):
    matrix = matrix_of("kron22")
    graph = gg.Graph(matrix, device="cuda", memory=2**36)  # a budget gives it a pool of its own
    pool = graph._placed.device._pool

    def build():
        with graph._placed.device.active():
            layout = ShardedEdges(graph._placed.on_device(), 4096, method == "cw")
            return graph._placed.device.download(layout.shards.start)

    pool.free_all_blocks()
    before = pool.total_bytes()
    assert timed(benchmark, build, "building shards, kron22")[-1] == matrix.nnz
    benchmark.extra_info["peak_bytes_per_edge"] = (pool.total_bytes() - before) / matrix.nnz
