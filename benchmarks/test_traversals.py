"""BFS, SSSP, PageRank and components by every method. Every timed answer is checked too.

pytest benchmarks/test_traversals.py -k cpu --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest
from scipy.sparse import csgraph

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu, timed
from gpugraph.layouts.shards import Sharded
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
@pytest.mark.parametrize("method", [*reference.SWEEP_METHODS, "from-matrix"])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", LARGE)
def test_gpu(benchmark, name, task, method):
    if method == "from-matrix":
        call = call_for(task, name, matrix_of(name), device="cuda")
    else:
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
    pool = graph._device._pool

    def build():
        with graph._device.active():
            layout = Sharded(graph._pattern(), 4096, method == "cw")
            return graph._device.download(layout.shards.start)

    pool.free_all_blocks()
    before = pool.total_bytes()
    assert timed(benchmark, build, "building shards, kron22")[-1] == matrix.nnz
    benchmark.extra_info["peak_bytes_per_edge"] = (pool.total_bytes() - before) / matrix.nnz


def scipy_call(task, name):
    """On a matrix that is already float64 and known to be symmetric, which favours SciPy."""
    matrix, root = matrix_of(name).astype(float), graphs.root(matrix_of(name))
    pattern = (matrix > 0).astype(float)
    return {
        "bfs": lambda: csgraph.breadth_first_order(matrix, root, return_predecessors=False),
        "sssp": lambda: csgraph.dijkstra(matrix, indices=root),
        "pagerank": lambda: reference.power_iteration(pattern, ITERATIONS),
        "components": lambda: csgraph.connected_components(matrix, connection="strong")[1],
    }[task]


@pytest.mark.parametrize("start", ["graph", "matrix", "scipy"])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", ["kron18", "road18"])
def test_cpu(benchmark, name, task, start):
    if start != "scipy":
        graph = graph_of(name, "cpu") if start == "graph" else matrix_of(name)
        measure(benchmark, call_for(task, name, graph, device="cpu"), task, name, "cpu")
        return
    theirs = timed(benchmark, scipy_call(task, name), f"{task}, {name}, cpu")
    ours = expected(task, name)
    if task == "bfs":  # SciPy's quickest search gives only the order
        assert (ours[theirs] == np.sort(ours[ours >= 0])).all()
    elif task == "components":
        assert len(np.unique([ours, theirs], axis=1).T) == ours.max() + 1 == theirs.max() + 1
    else:
        np.testing.assert_allclose(ours, theirs, rtol=1e-5)
