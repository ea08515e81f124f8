"""Choosing a device, transfers, progress and Ctrl-C."""

import _thread
import doctest
import io
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs
from gpugraph import _batches
from gpugraph import device as devices
from tests.reference import (
    COMMUNITY_METHODS,
    COUNTING_METHODS,
    assert_close,
    assert_same_levels,
    clique,
    diamonds,
    grid,
    with_weights,
)

PATH = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


@pytest.fixture
def broken_gpu(monkeypatch):
    """A machine with a GPU and without CuPy."""
    monkeypatch.setattr(devices, "_count_gpus", lambda: 1)
    monkeypatch.setitem(sys.modules, "cupy", None)
    monkeypatch.delitem(sys.modules, "gpugraph._gpu", raising=False)
    for cached in (devices.gpu_problem, devices._default_name):
        cached.cache_clear()
    yield
    for cached in (devices.gpu_problem, devices._default_name):
        cached.cache_clear()


def test_import_is_light():
    code = "import sys, gpugraph; print({'numba', 'cupy', 'pandas', 'tqdm'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("module", sorted({getattr(gg, name).__module__ for name in gg.__all__}))
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(sys.modules[module])
    assert attempted
    assert not failed


def test_an_unusable_gpu_warns_once(broken_gpu):
    with pytest.warns(RuntimeWarning, match=r"gpugraph\[cuda13\]"):
        assert gg.Graph(PATH).device == "cpu"
    with warnings.catch_warnings(action="error"):
        assert gg.Graph(PATH).device == "cpu"


def test_a_warning_from_the_compiler_does_not_cost_the_gpu(broken_gpu, monkeypatch):
    def try_out(_):
        warnings.warn("an old NumPy idiom", DeprecationWarning, stacklevel=1)

    monkeypatch.setitem(sys.modules, "gpugraph._gpu", SimpleNamespace(try_out=try_out))
    with warnings.catch_warnings(action="error"):
        assert devices.gpu_problem(0) is None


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

    tune("algos._course._is_tiny", lambda *_: False)
    cupy.get_default_memory_pool().free_all_blocks()
    before = cupy.get_default_memory_pool().total_bytes()
    graph = gg.Graph(graphs.build("kron12").tocoo(), device=gpu, memory=9_000_000)
    gg.bc(graph)
    assert 0 < graph._device._pool.total_bytes() <= 9_000_000
    assert cupy.get_default_memory_pool().total_bytes() == before


def test_calls_from_several_threads(device):
    matrix = graphs.build("social11")
    graph = gg.Graph(matrix, device=device)
    with ThreadPoolExecutor(4) as threads:
        parts = threads.map(lambda k: gg.bc(graph, sources=range(k, 2048, 4)), range(4))
    assert_close(sum(parts), gg.bc(matrix, device="cpu"))


@pytest.mark.parametrize("options", [{}, {"method": "edge-parallel"}, {"weighted": True}])
def test_the_next_call_works_after_ctrl_c(device, options, ctrl_c_after):
    graph = gg.Graph(with_weights(grid(900), [2, 3]), device=device)  # minutes of work at the least
    expected = gg.bc(graph, sources=[400_000], **options)
    ctrl_c_after(1)
    with pytest.raises(KeyboardInterrupt):
        gg.bc(graph, **options)
    assert_close(gg.bc(graph, sources=[400_000], **options), expected)


@pytest.mark.parametrize("method", COUNTING_METHODS)
def test_counting_works_again_after_ctrl_c(device, method, monkeypatch):
    graph = gg.Graph(clique(200), device=device)
    monkeypatch.setattr(_batches.Progress, "advance", lambda _, n: n and _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        gg.common_neighbors(graph, method=method)
    monkeypatch.undo()
    assert (gg.common_neighbors(graph, method=method).data == 198).all()


@pytest.mark.parametrize("method", COMMUNITY_METHODS)
def test_communities_work_again_after_ctrl_c(device, method, monkeypatch):
    graph = gg.Graph(graphs.build("road10"), device=device)
    expected = gg.leiden(graph)
    monkeypatch.setattr(_batches.Progress, "advance", lambda _, n: n and _thread.interrupt_main())
    with pytest.raises(KeyboardInterrupt):
        gg.leiden(graph, method=method)
    monkeypatch.undo()
    assert_same_levels(gg.leiden(graph, method=method), expected)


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
    monkeypatch.setattr(_batches, "QUIET_SECONDS", quiet_seconds)
    gg.bc(diamonds(3), progress=progress, device="cpu")
    assert ("10/10" in stream.getvalue()) if shown else not stream.getvalue()


@pytest.mark.parametrize(
    ("count", "seconds_each", "multiple"), [(0, 1, 1), (999, 1, 7), (5, 1e-9, 8)]
)
def test_batches_cover_everything_once(count, seconds_each, multiple):
    items = list(range(count))
    assert [
        i for part in _batches.batches(count, seconds_each, multiple) for i in items[part]
    ] == items


def test_quick_batches_grow_only_to_their_limit():
    assert max(part.stop - part.start for part in _batches.batches(999, 1, 1, most=20)) == 20
