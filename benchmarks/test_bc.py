"""Betweenness by every method, and by cuGraph if it is installed. Each timed answer is checked.

pytest benchmarks/test_bc.py --benchmark-columns=median,rounds
"""

import functools

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs, peers
from benchmarks.timing import needs_gpu, timed

METHODS = ["auto", "work-efficient", "edge-parallel", "hybrid"]
LARGE = ["kron18", "social18", "road18", "geo18", "ring17"]
DEEP = ["road18", "geo18", "kron18+path"]
GPU_CASES = [
    *((name, count) for count in (4096, 10, 1) for name in [*LARGE, "kron18+path"]),
    ("ring17", None),
]


@functools.cache
def matrix_of(name):
    base, _, path = name.partition("+")
    return graphs.with_path(matrix_of(base), 5000) if path else graphs.build(base)


def sources_of(name, count):
    return None if count is None else graphs.sources(matrix_of(name.partition("+")[0]), count)


@functools.cache
def expected(name, count, device):
    sources = sources_of(name, count)
    return gg.bc(matrix_of(name), sources=sources, method="work-efficient", device=device)


def measure(benchmark, call, name, count, device, tolerance=1e-9):
    scores = timed(benchmark, call, f"{name}, {count or 'all'} sources, {device}")
    np.testing.assert_allclose(scores, expected(name, count, device), rtol=tolerance, atol=1e-9)


@needs_gpu
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("name", "count"), GPU_CASES)
def test_gpu(benchmark, name, count, method):
    graph, sources = gg.Graph(matrix_of(name), device="cuda"), sources_of(name, count)
    if method == "edge-parallel" and (count is None or name in DEEP):
        pytest.skip("too slow to be worth waiting for")
    gg.bc(graph, sources=sources if method == "auto" else [0], method=method)  # compile, lay out
    measure(benchmark, lambda: gg.bc(graph, sources=sources, method=method), name, count, "cuda")


@needs_gpu
@pytest.mark.parametrize("name", LARGE)
def test_gpu_cugraph(benchmark, name, request):
    if name in DEEP:
        request.applymarker(pytest.mark.xfail(reason="cuGraph's path counts overflow"))
    call = peers.cugraph(matrix_of(name), sources_of(name, 4096))
    measure(benchmark, call, name, 4096, "cuda", tolerance=1e-3)  # it adds in float32
