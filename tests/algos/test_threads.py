"""Calls from several of the user's threads at once."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.calls import (
    NAMED_METHODS,
    WITH_ONE_PROGRAM,
    assert_alike,
    assert_like_resident,
    looped,
)
from tests.reference import assert_close, assert_same

THREADS = 4


@pytest.fixture(autouse=True)
def quick_turns(tune):
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(usual)


def at_once(work):
    """work(0), work(1) and so on, each on its own thread."""

    def run(thread):
        start.wait()
        return work(thread)

    start = threading.Barrier(THREADS)
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(run, range(THREADS)))


def in_turn(thread):
    """Every name, in an order that differs among the threads."""
    return np.random.default_rng(thread).permutation(WITH_ONE_PROGRAM).tolist()


@pytest.mark.parametrize("name", WITH_ONE_PROGRAM)
def test_the_first_call_on_a_graph(name, device):
    resident = gg.Graph(looped("kron8"), device="cpu")
    for options in [{}, *({"method": method} for method in NAMED_METHODS.get(name, ()))]:
        graph = gg.Graph(looped("kron8"), device=device)
        at_once(lambda _: assert_like_resident(graph, [name], resident, **options))  # noqa: B023


def test_different_calls_on_one_graph(device):
    graph = gg.Graph(looped("kron8"), device=device)
    at_once(lambda thread: assert_like_resident(graph, in_turn(thread)))


def test_different_calls_on_a_graph_that_ranks_share(device):
    graph = gg.Graph(looped("kron8"), device=[device] * 2)
    at_once(lambda thread: assert_like_resident(graph, in_turn(0)[thread::THREADS]))


def test_each_thread_builds_its_own_graph(device):
    def work(thread):
        matrix = looped(["kron8", "geo8", "social7", "road8"][thread])
        graph = gg.Graph(one_way(matrix) if thread % 2 else matrix.tocoo(), device=device)
        assert_like_resident(graph, in_turn(thread))

    at_once(work)


def test_threads_share_out_the_sources(device):
    graph = gg.Graph(looped("kron8"), device=device)
    shares = at_once(lambda thread: gg.bc(graph, sources=range(thread, 256, THREADS)))
    assert_close(sum(shares), gg.bc(looped("kron8"), device="cpu"))


def test_threads_share_an_index(device):
    matrix = looped("social7")
    index = gg.ScanIndex(matrix, device=device)
    for thread, found in enumerate(at_once(lambda thread: index.cluster(0.2, 2 + thread))):
        assert_alike(found, gg.scan(matrix, 0.2, 2 + thread, device="cpu"))


def test_the_first_run_of_a_program(device):
    def work(thread):
        return gg.run(matrix, total, 1, parameters={"each": thread}, max_iter=1, device=device)

    matrix = looped("kron8")
    total = gg.VertexProgram(lambda each: each, "sum", lambda incoming: incoming)
    for thread, found in enumerate(at_once(work)):
        assert_same(found.values, thread * np.diff(matrix.indptr).astype(np.int64))
