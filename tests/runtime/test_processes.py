"""Living in someone else's process: forking, threads, and limits on memory."""

import ctypes
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import gpugraph as gg
from gpugraph.graph import devices
from gpugraph.runtime import cores, host, nvidia
from tests.calls import CALLS, NAMED_METHODS, ROWS, TOLERANCES, assert_alike, looped
from tests.paths import ROOT

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
PRELUDE = """
import multiprocessing, threading, warnings
import gpugraph as gg, numba, numpy as np
from benchmarks import graphs

def in_a_child(function, *arguments):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout=200)

def ranks(graph, device="cpu"):
    return gg.pagerank(graph, device=device).tolist()

@numba.njit(parallel=True)
def parallel_sum(n):
    total = 0
    for k in numba.prange(n):
        total += k
    return total

def users_own():
    return parallel_sum(100)

large = graphs.build("kron14")
"""


def run(script):
    environment = os.environ | {"NUMBA_NUM_THREADS": "3"}
    subprocess.run([sys.executable, "-c", PRELUDE + script], check=True, cwd=ROOT, env=environment)


@needs_fork
def test_a_forked_child_runs_our_threads_and_the_users_own():
    run("""
expected = ranks(large)
assert threading.active_count() > 1
assert in_a_child(ranks, large) == expected
assert in_a_child(users_own) == 4950
users_own()  # now the parent has started Numba's threads
assert in_a_child(ranks, large) == expected
""")


@needs_fork
def test_a_child_is_not_locked_out_by_a_thread_of_its_parent():
    run("""
from gpugraph.runtime.device import Device
expected = ranks(large)
thread = threading.Thread(target=Device._lock.acquire)  # as if in the middle of a call
thread.start(), thread.join()
assert in_a_child(ranks, large) == expected
""")


@needs_fork
def test_networkx_code_survives_a_fork():
    run("""
import networkx as nx, os
os.environ["GPUGRAPH_DEVICE"] = "cpu"
nx.config.backend_priority = ["gpugraph"]
def work():
    return nx.betweenness_centrality(nx.path_graph(1000), normalized=False)[1]
assert work() == in_a_child(work) == 998
""")


def test_numbas_threading_is_left_to_the_user():
    run("""
from gpugraph.runtime import cores
ranks(large)
numba.config.THREADING_LAYER = "workqueue"  # too late, had its threads been started
numba.set_num_threads(2)
assert (users_own(), numba.threading_layer(), cores.count()) == (4950, "workqueue", 2)
ranks(large)
assert numba.get_num_threads() == 2
""")


def test_a_thread_may_go_on_after_the_main_one_has_ended():
    run("""
import os
def work(expected):
    threading.main_thread().join()
    try:
        assert ranks(large) == expected
    except BaseException:
        os._exit(1)
threading.Thread(target=work, args=(ranks(large),)).start()
""")


@pytest.mark.parametrize("name", CALLS)
def test_small_graphs_start_no_threads(name, monkeypatch):
    monkeypatch.setattr(cores, "count", lambda: 64)
    monkeypatch.setattr(cores, "_pool", lambda: pytest.fail("a thread was wanted"))
    assert CALLS[name](looped("kron6"), device="cpu") is not None


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", CALLS)
def test_any_number_of_threads_gives_one_answer(name, ranks, tune):
    methods = NAMED_METHODS.get(name, []) if ROWS[name].needs_undirected else []
    for options in {}, *({"method": method} for method in methods):
        answers = []
        for count in 1, 5:
            tune("runtime.cores.count", lambda count=count: count)
            tune("runtime.cores.threads_for", lambda _, count=count: count)
            answers.append(
                CALLS[name](gg.Graph(looped("kron8"), device=["cpu"] * ranks), **options)
            )
        assert_alike(*answers, TOLERANCES.get(name, 0))


def test_an_error_in_one_part_is_raised_once_all_have_ended(tune):
    tune("runtime.cores.count", lambda: 2)
    both_began, ended = threading.Barrier(2), []

    def work(part):
        both_began.wait(60)
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError("in a helper")
        ended.append(part)

    with pytest.raises(MemoryError, match="in a helper"):
        cores.per_part(work, 2)
    assert len(ended) == 1


@needs_fork
def test_a_child_that_inherits_cuda_is_told_to_spawn(gpu):
    run("""
small = graphs.build("kron6")
graph = gg.Graph(small)
expected = gg.bfs(graph, 0).tolist()
def on_the_inherited_graph():
    return gg.bfs(graph, 0)
def depths(graph):
    return gg.bfs(graph, 0).tolist(), graph.device
for call in (on_the_inherited_graph,), (ranks, small, None), (ranks, small, "cuda"):
    try:
        in_a_child(*call)
    except ValueError as error:
        assert "spawn" in str(error)
    else:
        raise AssertionError(call)
assert in_a_child(depths, graph) == (expected, "cpu")  # pickled, and opened with a warning
assert np.allclose(in_a_child(ranks, small), ranks(small, "cuda"))
""")


@needs_fork
def test_a_child_that_inherits_cuda_from_another_library_is_told_too(gpu):
    run("""
import cupy
cupy.zeros(1)
def work():
    with warnings.catch_warnings(record=True) as caught:
        return gg.Graph([[0]]).device, "spawn" in str(caught[0].message)
assert in_a_child(work) == ("cpu", True)
""")


def test_without_a_gpu_inherited_cuda_is_refused_alike(monkeypatch):
    monkeypatch.setattr(nvidia, "_started_by", -1)
    with pytest.raises(ValueError, match="spawn"):
        devices.choose("cuda")
    assert devices.choose("cpu").name == "cpu"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("groups", "limits"),
    [
        ("0::/\n", {"memory.max": 3000}),
        ("0::/job/step\n", {"job/step/memory.max": "max", "job/memory.max": 3000}),
        ("3:cpu:/a\n2:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": 3000}),
    ],
)
@pytest.mark.skipif(sys.platform == "win32", reason="has no control groups")
def test_a_containers_limit_is_the_hosts_memory(groups, limits, tmp_path, tune):
    tune("runtime.host.OWN_CGROUPS", tmp_path / "cgroup")
    tune("runtime.host.CGROUP_ROOT", tmp_path)
    assert 10**8 < host.host_bytes.__wrapped__() < 2**50
    for name, text in {"cgroup": groups, **limits}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(str(text))
    assert host.host_bytes.__wrapped__() == 3000


def test_windows_is_asked_for_its_memory(monkeypatch):
    def fill(status):
        assert ctypes.sizeof(status) == ctypes.c_uint32.from_buffer(status).value == 64
        ctypes.c_uint64.from_buffer(status, 8).value = 2**33

    windll = SimpleNamespace(kernel32=SimpleNamespace(GlobalMemoryStatusEx=fill))
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    monkeypatch.setattr(host, "sys", SimpleNamespace(platform="win32"))
    assert host.host_bytes.__wrapped__() == 2**33


@pytest.mark.parametrize("name", CALLS)
def test_a_size_in_a_memory_error_is_called_a_lower_bound(name, device):
    try:
        answer = CALLS[name](gg.Graph(looped("kron10"), device=device, memory=20_000))
    except MemoryError as error:
        answer = str(error)
    assert not isinstance(answer, str) or "needs at least" in answer
