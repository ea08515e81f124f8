"""Choosing a device, transfers, progress, and sharing a GPU with other libraries."""

import io
import subprocess
import sys
import warnings
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

import bootstrap
import gpugraph as gg
from benchmarks import graphs
from gpugraph.graph import devices
from gpugraph.kernels.primitives.cuda import trial
from gpugraph.runtime import nvidia, tuning
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import batches
from tests import cards
from tests.calls import CALLS, ROWS, WITH_ONE_PROGRAM, assert_like_resident, looped
from tests.paths import ROOT
from tests.reference import (
    diamonds,
)

PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
H100 = nvidia.Card("H100", 90, 132, 227 * 1024, 3352e9, False, 13)


@pytest.fixture
def machine(monkeypatch):
    """Pretend to have a card, a driver and CuPys, of which the last is the one that imports."""

    def forget():
        devices.gpu_problem.cache_clear()
        devices._default_name.cache_clear()

    def set_up(capability=90, driver=13, cupys=(13,), blocks_meet=lambda gpu: True):
        card = H100._replace(capability=capability, driver_version=driver)
        names = [f"cupy-cuda{version}x" for version in cupys]
        gpu = SimpleNamespace(Gpu=lambda *_: Device(), cuda_version=lambda: cupys[-1])
        monkeypatch.setitem(sys.modules, "gpugraph.runtime.gpu", gpu)
        monkeypatch.setattr(trial, "blocks_meet", blocks_meet)
        monkeypatch.setattr(devices, "find_spec", lambda name: cupys)
        monkeypatch.setattr(
            "importlib.metadata.distributions", lambda name="": [name] * (name in names)
        )
        monkeypatch.setattr(nvidia, "count_gpus", lambda: 1)
        monkeypatch.setattr(nvidia, "card", lambda _: card)
        monkeypatch.setattr(nvidia, "is_installed", lambda: False)
        forget()

    yield set_up
    forget()


@pytest.fixture
def broken_gpu(machine):
    machine(cupys=())


def refuse(*_):
    raise nvidia.DriverError("no kernel image")


def test_import_is_light():
    code = "import sys, gpugraph; print({'numba', 'cupy', 'pandas', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(("query", "event"), [("cuStreamQuery", None), ("cuEventQuery", 8)])
def test_a_gpu_that_has_failed_is_not_taken_for_a_busy_one(query, event, monkeypatch):
    not_ready, success, uncorrectable_memory = 600, 0, 214
    driver = Mock(**{f"{query}.side_effect": [not_ready, success, uncorrectable_memory]})
    monkeypatch.setattr(nvidia, "_driver", lambda: driver)
    assert [nvidia.is_done(event) for _ in range(2)] == [False, True]
    with pytest.raises(nvidia.DriverError, match="CUDA error 214"):
        nvidia.is_done(event)


def test_an_unusable_gpu_warns_once(broken_gpu):
    with pytest.warns(RuntimeWarning, match=r"gpugraph\[cuda13\]"):
        assert gg.Graph(PATH).device == "cpu"
    with warnings.catch_warnings(action="error"):
        assert gg.Graph(PATH).device == "cpu"


def test_a_warning_from_the_compiler_does_not_cost_the_gpu(machine):
    machine(blocks_meet=lambda gpu: not warnings.warn("an old idiom", DeprecationWarning, 1))
    with warnings.catch_warnings(action="error"):
        assert devices.gpu_problem(0) is None


@pytest.mark.quick
@pytest.mark.parametrize(
    ("set_up", "problem"),
    [
        ({"capability": 60, "cupys": [12]}, r"capability 6\.0, and the oldest that works is 7\.0"),
        ({"capability": 70}, r"CUDA 13 does not run.*uninstall cupy-cuda13x .*\[cuda12\]"),
        ({"capability": 70, "cupys": []}, r"cupy is not installed; pip install 'gpugraph\[cuda12"),
        ({"driver": 12}, r"CUDA 13 does not run.*\[cuda12\]"),
        ({"driver": 11}, "runs only CUDA 11; update it"),
        ({"cupys": [12], "blocks_meet": refuse}, r"no kernel image; pip install 'gpugraph\[cuda12"),
        ({"cupys": [12, 13], "blocks_meet": refuse}, "uninstall cupy-cuda12x cupy-cuda13x, and"),
        ({"blocks_meet": lambda gpu: np.empty(2**58)}, "MemoryError.*free some of its memory"),
        ({"blocks_meet": lambda gpu: False}, "did not meet at their barrier"),
    ],
)
def test_a_set_up_that_cannot_work_gets_its_cause_and_remedy(set_up, problem, machine):
    machine(**set_up)
    with pytest.raises(ValueError, match=problem):
        gg.Graph(PATH, device="cuda")
    with pytest.warns(RuntimeWarning, match=problem):
        assert gg.Graph(PATH).device == "cpu"


@pytest.mark.parametrize("capability", [70, 75, 120])
def test_cuda_12_serves_under_a_later_driver(capability, machine):
    machine(capability, driver=13, cupys=[12])
    assert devices.gpu_problem(0) is None


@pytest.mark.quick
@pytest.mark.parametrize(
    ("driver", "capability", "extras"),
    [(13, 75, ["cuda13"]), (13, 70, ["cuda12"]), (12, 90, ["cuda12"]), (13, 60, []), (11, 80, [])],
)
def test_bootstrap_picks_the_extra_that_suits(driver, capability, extras):
    assert bootstrap.cuda_extra(driver, capability) == extras


def test_first_batches_suit_the_card():
    def first_batch(card):
        speed = tuning.for_gpu(card)
        return next(batches(speed, 10**6, 1e7 / speed.edges_per_second, 16 * card.multiprocessors))

    t4, laptop = (cards.PROFILES[name].card for name in ("t4", "laptop"))
    assert [first_batch(card).stop for card in (H100, t4, laptop)] == [2112, 640, 40]
    assert tuning.for_gpu(H100).edges_per_second > 10 * tuning.for_gpu(t4).edges_per_second


@pytest.mark.parametrize("allowed_bytes", [0, 20_000])
@pytest.mark.parametrize("ranks", [1, 2])
def test_refused_pinned_memory_changes_no_answer(ranks, allowed_bytes, gpu, monkeypatch, tune):
    import cupy

    def limited(size, real=cupy.cuda.alloc_pinned_memory):
        if size > allowed_bytes:
            raise cupy.cuda.runtime.CUDARuntimeError(2)
        return real(size)

    monkeypatch.setattr(cupy.cuda, "alloc_pinned_memory", limited)
    monkeypatch.setattr(cupy.cuda, "PinnedMemoryPool", lambda: SimpleNamespace(malloc=limited))
    monkeypatch.setattr(cupy.cuda.runtime, "hostRegister", lambda *_: limited(2**40))
    tune("runtime.transfers.host_memory.pinned_exactly", limited)
    tune("runtime.transfers.staging.PIECE_BYTES", 32_768)
    tune("runtime.gpu.PINNED_RESULT_BYTES", range(1, 1 << 28))
    assert_like_resident(gg.Graph(looped("kron11"), device=[gpu] * ranks), WITH_ONE_PROGRAM)


def test_asking_for_an_unusable_gpu_says_what_to_install(broken_gpu, monkeypatch):
    with pytest.raises(ValueError, match=r"device='cuda'.*cupy.*gpugraph\[cuda13\]"):
        gg.Graph(PATH, device="cuda")
    with pytest.raises(ValueError, match="last GPU here is 'cuda:0'"):
        gg.Graph(PATH, device="cuda:1")
    monkeypatch.setenv("GPUGRAPH_DEVICE", "cuda")
    with pytest.raises(ValueError, match="GPUGRAPH_DEVICE='cuda'"):
        gg.Graph(PATH)


def test_the_argument_beats_the_environment(device, monkeypatch):
    monkeypatch.setenv("GPUGRAPH_DEVICE", "cpu")
    assert gg.Graph(PATH).device == "cpu"
    assert gg.Graph(PATH, device=device).device.startswith(device)


@pytest.mark.parametrize("name", ["gpu", "cuda:", "cuda:-1", ""])
def test_an_unknown_device_is_named(name):
    with pytest.raises(ValueError, match=f"device={name!r} is not a device"):
        gg.Graph(PATH, device=name)


def test_a_usable_gpu_is_the_default(gpu):
    assert gg.Graph(PATH).device == "cuda:0"


@pytest.mark.parametrize("dtype", [None, np.float64])
def test_staged_upload_is_exact(gpu, dtype):
    device, values = devices.choose(gpu), np.arange(20_000_003, dtype=np.int32)[::2]
    with device.active():
        assert (device.download(device.upload(values, dtype)) == values).all()


def test_staged_download_is_exact(gpu):
    device, count = devices.choose(gpu), 20_000_003
    with device.active():
        assert (device.download(device.xp.arange(count), may_pin=False) == np.arange(count)).all()


def test_a_budget_covers_temporaries(gpu, tune):
    import cupy

    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    cupy.get_default_memory_pool().free_all_blocks()
    before = cupy.get_default_memory_pool().total_bytes()
    graph = gg.Graph(graphs.build("kron12").tocoo(), device=gpu, memory=9_000_000)
    gg.bc(graph)
    assert 0 < graph._placed.device._pool.total_bytes() <= 9_000_000
    assert cupy.get_default_memory_pool().total_bytes() == before


@pytest.mark.parametrize(
    ("library", "array"),
    [
        ("cupy", "cupy.arange(5)"),
        ("torch", "torch.arange(5, device='cuda' if torch.cuda.is_available() else 'cpu')"),
    ],
    ids=["cupy", "torch"],
)
def test_another_library_may_use_the_gpu_first(library, array, gpu):
    if not find_spec(library):
        pytest.skip(f"needs {library}")
    code = f"""
import {library}
theirs = {array}
import gpugraph as gg
from tests.calls import assert_like_resident, looped
graph = gg.Graph(looped("kron9"))
assert_like_resident(graph, ["bfs", "pagerank", "scan", "louvain", "bc"])
print(graph.device, int((theirs + 1).sum()))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT)
    assert printed.split() == ["cuda:0", "15"]


@pytest.mark.parametrize("name", CALLS)
def test_the_callers_stream_and_allocator_are_respected(name, gpu):
    import cupy
    import cupyx.scipy.sparse

    def allocate(size):
        return pool.malloc(size)

    pool, stream = cupy.cuda.MemoryPool(), cupy.cuda.Stream(non_blocking=True)
    resident, before = gg.Graph(looped("kron9"), device="cpu"), cupy.cuda.Device().id
    with stream, cupy.cuda.using_allocator(allocate):
        matrix = cupyx.scipy.sparse.csr_matrix(looped("kron9"))
        weights, ballast = matrix.data.copy(), cupy.zeros(1 << 24)
        matrix.data.fill(np.nan)
        for _ in range(200):  # so that the weights are still to be written when the call begins
            ballast += 1
        matrix.data[...] = weights
        for given in matrix, looped("kron9"):
            assert_like_resident(gg.Graph(given, device=gpu), [name], resident)
        assert cupy.cuda.get_current_stream().ptr == stream.ptr
        assert cupy.cuda.get_allocator() is allocate
        assert cupy.cuda.Device().id == before
        assert float(ballast.min()) == 200


@pytest.mark.parametrize(
    ("progress", "terminal", "quiet_seconds", "shown"),
    [
        (True, False, 99, True),
        (False, True, 0, False),
        (None, True, 0, True),
        (None, True, 99, False),
        (None, False, 0, False),
    ],
)
def test_progress_bar(progress, terminal, quiet_seconds, shown, monkeypatch):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)  # the tour's test imports it
    monkeypatch.setattr("gpugraph.runtime.progress.QUIET_SECONDS", quiet_seconds)
    gg.bc(diamonds(3), progress=progress, device="cpu")
    assert ("10/10" in stream.getvalue()) if shown else not stream.getvalue()


@pytest.mark.parametrize("name", [name for name in CALLS if "progress" in ROWS[name].parameters])
def test_no_part_of_a_call_shows_a_bar_that_is_not_wanted(name, monkeypatch):
    monkeypatch.setattr("gpugraph.runtime.progress.someone_is_watching", lambda: True)
    monkeypatch.setattr("gpugraph.runtime.progress.QUIET_SECONDS", 0)
    monkeypatch.setattr("tqdm.auto.tqdm", tqdm := Mock())
    CALLS[name](gg.Graph(looped("road10"), device="cpu"), progress=False)
    tqdm.assert_not_called()


@pytest.mark.parametrize(
    ("count", "seconds_each", "multiple"), [(0, 1, 1), (999, 1, 7), (5, 1e-9, 8)]
)
def test_batches_cover_everything_once(count, seconds_each, multiple):
    items = list(range(count))
    assert [
        i for part in batches(tuning.for_cpu(1), count, seconds_each, multiple) for i in items[part]
    ] == items


def test_quick_batches_grow_only_to_their_limit():
    assert (
        max(part.stop - part.start for part in batches(tuning.for_cpu(1), 999, 1, 1, max_size=20))
        == 20
    )
