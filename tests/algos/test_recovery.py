"""A call that Ctrl-C or a shortage of memory cuts short leaves the next one right."""

import gc
import inspect
import io
import math
import sys
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from unittest.mock import Mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from gpugraph.algos.intersections import scan
from gpugraph.graph.devices import choose
from tests.calls import (
    BRIEF,
    CALLS,
    NAMED_METHODS,
    ROWS,
    SEARCHES,
    STREAMED,
    TOLERANCES,
    UNDIRECTED,
    WITH_ONE_PROGRAM,
    assert_alike,
    looped,
)
from tests.reference import assert_close, grid, with_weights

POINTS = {"cpu": 3, "cuda": 6}  # at which each call is cut short
PACKAGE = str(Path(gg.__file__).parent)
MATRIX = looped("kron8")  # with hubs, hanging trees and lone vertices


class Case(NamedTuple):
    fresh: Callable  # from a device, a subject that no call has used
    call: Callable  # from the subject, an answer
    tolerance: float = 0


def whole(device):
    return gg.Graph(MATRIX, device=device)


def directed(device, matrix=one_way(MATRIX)):  # noqa: B008
    return gg.Graph(matrix, device=device)


def streamed(device):
    graph = whole(device)
    graph._placed.may_be_resident = lambda: False
    return graph


def calls():
    def case(name, fresh, **options):
        title = " ".join([name, fresh.__name__, *(f"{k}={v}" for k, v in options.items())])
        return title, Case(
            fresh, partial(CALLS[name], **BRIEF.get(name, {}), **options), TOLERANCES.get(name, 0)
        )

    for name in WITH_ONE_PROGRAM:
        fresh = whole if name in UNDIRECTED else directed  # which has more layouts
        yield case(name, fresh)
        for method in NAMED_METHODS.get(name, ()):
            yield case(name, fresh, method=method)
        if name in STREAMED:
            yield case(name, streamed)
        if name in SEARCHES:
            yield case(name, whole)
            yield case(name, directed, weighted=not ROWS[name].parameters["weighted"].default)


def builders():
    arcs = one_way(looped("kron6")).tocoo()
    frame = pd.DataFrame({"source": arcs.row, "target": arcs.col, "weight": arcs.data})
    ways = {
        "Graph": partial(gg.Graph, MATRIX),
        "Graph symmetrising": partial(gg.Graph, arcs, directed=False),
        "from_edges": partial(gg.Graph.from_edges, *arcs.coords, arcs.data),
        "from_pandas": partial(gg.Graph.from_pandas, frame),
        "from_networkx": partial(gg.Graph.from_networkx, nx.DiGraph(arcs)),
        "read": lambda device, text=frame.to_csv(index=False): gg.read(  # noqa: B008
            io.StringIO(text), device=device
        ),
    }
    for title, build in ways.items():
        yield title, Case(str, lambda device, build=build: build(device=device).to_scipy())


def index(device):
    return gg.ScanIndex(whole(device))


CASES = {
    **dict(calls()),
    **dict(builders()),
    "ScanIndex.cluster": Case(index, lambda index: index.cluster(0.3, 3)),
    "ScanIndex.sweep": Case(index, lambda index: index.sweep([0.2, 0.6], 2)),
}


@pytest.fixture
def case(request, tune, renumbering):
    """The case of that title, tuned to build the layouts that only a large graph would get."""
    tune("algos.communities.multilevel.MAX_RUNS", 1)
    tune("algos.centrality.search_graph._is_tiny", lambda *_: False)
    tune("algos.centrality.search_graph._should_lay_out", lambda *_: True)
    return CASES[request.param]


class Tripwire:
    """Counts each entry to and return from the library's functions, and raises at one of them."""

    def __init__(self, error=None, at=None):
        self._error = error
        self._at = at
        self._passed = 0
        self.first_visits = {}
        self.is_tripped = False

    @contextmanager
    def set(self):
        gc.disable()  # Python drops an error from the finaliser of an earlier test's garbage
        sys.setprofile(self._pass)
        try:
            yield
        finally:
            sys.setprofile(None)
            gc.enable()

    def _pass(self, frame, event, _):
        code = frame.f_code
        if event not in ("call", "return") or not code.co_filename.startswith(PACKAGE):
            return
        if frame.f_back is None:  # Numba's stand-in for a compiled function
            return
        if code.co_name == "is_done":  # how often a GPU is polled differs from call to call
            return
        # Python drops an error from a generator that it is closing, and CuPy's sort one from its
        # allocator.
        if code.co_flags & inspect.CO_GENERATOR or code.co_name == "_allocate":
            return
        self.first_visits.setdefault((code, event, frame.f_back.f_lineno), self._passed)
        self._passed += 1
        if self._passed - 1 == self._at:
            self.is_tripped = True
            raise self._error


class FailingPool:
    """CuPy's pool, but it counts allocations, and refuses those whose numbers are in `refused`."""

    def __init__(self, cupy):
        self._pool = cupy.get_default_memory_pool()
        self._error = cupy.cuda.memory.OutOfMemoryError
        self._refused = range(0)
        self.asked = 0

    def __getattr__(self, name):
        return getattr(self._pool, name)

    def malloc(self, size):
        if size:
            self.asked += 1
            if self.asked - 1 in self._refused:
                raise self._error(size, self._pool.total_bytes(), 0)
        return self._pool.malloc(size)

    @contextmanager
    def refusing(self, refused):
        self._refused = refused
        self.asked = 0
        try:
            yield
        finally:
            self._refused = range(0)


def spread(points, device):
    """A few of the points, clear of the two ends, which are the same in every call."""
    places = np.unique((np.arange(POINTS[device]) + 0.5) * len(points) // POINTS[device])
    return [points[int(place)] for place in places]


def subjects(case, device, expected):
    """Functions that give a subject: one with no layouts yet, and one that every call reuses."""
    used = case.fresh(device)
    for _ in range(2):  # compiles too, and BFS takes another way from its second call on
        assert_alike(case.call(used), expected, case.tolerance)
    return partial(case.fresh, device), lambda: used


def cut_short(case, device, error):
    """Raises `error` at points spread through the call. Says of each if the caller heard it."""
    expected = case.call(case.fresh("cpu"))
    lock = choose(device).locked()
    heard = []
    for make in subjects(case, device, expected):
        subject = make()
        survey = Tripwire()
        with survey.set():
            case.call(subject)
        for at in spread(list(survey.first_visits.values()), device):
            subject = make()
            wire = Tripwire(error, at)
            answer = None
            with suppress(error), wire.set():
                answer = case.call(subject)
            if answer is not None:
                assert_alike(answer, expected, case.tolerance)
            if wire.is_tripped:  # batches go by the clock, so a call may end before the point
                heard.append(answer is None)
            assert not lock._is_owned()
            assert_alike(case.call(subject), expected, case.tolerance)
    return heard


@pytest.mark.parametrize("case", CASES, indirect=True)
def test_after_ctrl_c_anywhere(case, device):
    assert set(cut_short(case, device, KeyboardInterrupt)) == {True}


@pytest.mark.parametrize("case", [title for title in CASES if "method" not in title], indirect=True)
def test_after_the_host_runs_out_of_memory(case):
    assert cut_short(case, "cpu", MemoryError)


# A graph that streams has its degrees counted on the host.
@pytest.mark.parametrize("case", [one for one in CASES if one != "degree streamed"], indirect=True)
def test_after_the_gpu_runs_out_of_memory(case, gpu, monkeypatch):
    import cupy

    pool = FailingPool(cupy)
    expected = case.call(case.fresh("cpu"))
    monkeypatch.setattr(cupy, "get_default_memory_pool", lambda: pool)
    # One refusal costs the layouts, two send the edges to the host, and any more end the call.
    refusals = cycle([1, 2, sys.maxsize])
    for make in subjects(case, gpu, expected):
        subject = make()
        with pool.refusing(range(0)):
            case.call(subject)
        assert pool.asked
        for first in spread(range(pool.asked), gpu):
            subject = make()
            with suppress(MemoryError), pool.refusing(range(first, first + next(refusals))):
                assert_alike(case.call(subject), expected, case.tolerance)
            assert_alike(case.call(subject), expected, case.tolerance)


@pytest.mark.parametrize(("shortages", "moves"), [(1, False), (math.inf, True)])
def test_an_index_moves_to_the_host_only_if_it_must(shortages, moves, device, monkeypatch, caplog):
    def cluster(*arguments, original=scan.cluster, **options):
        tries.append(None)
        if len(tries) <= shortages:
            raise MemoryError
        return original(*arguments, **options)

    subject = index(device)
    tries = []
    expected = subject.cluster(0.4, 3)
    monkeypatch.setattr(scan, "cluster", cluster)
    with caplog.at_level("INFO", "gpugraph"):
        assert_alike(subject.cluster(0.4, 3), expected)
    assert ("moving the index to the host" in caplog.text) == moves


@pytest.mark.parametrize("options", [{}, {"method": "edge-parallel"}, {"weighted": True}])
def test_ctrl_c_ends_searches_that_are_running(device, options, ctrl_c_after):
    graph = gg.Graph(with_weights(grid(900), [2, 3]), device=device)  # minutes of work at the least
    expected = gg.bc(graph, sources=[400_000], **options)
    ctrl_c_after(1)
    with pytest.raises(KeyboardInterrupt):
        gg.bc(graph, **options)
    assert_close(gg.bc(graph, sources=[400_000], **options), expected)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")  # CuPy prints it
def test_ctrl_c_is_heard_inside_a_sorts_allocator(gpu):
    class Interrupted:
        def __getattr__(self, name):
            return getattr(pool, name)

        def malloc(self, size):
            raise KeyboardInterrupt

    device = choose(gpu)
    with device.active():
        keys = device.xp.arange(100_000)[::-1].copy()
    pool = device._pool
    device._pool = Interrupted()
    with pytest.raises(KeyboardInterrupt), device.active():
        keys.sort()


def test_ctrl_c_is_heard_while_a_busy_gpu_is_set_up(gpu, monkeypatch):
    choose(gpu)
    monkeypatch.setattr("gpugraph.runtime.nvidia.is_done", lambda: False)
    monkeypatch.setattr("gpugraph.runtime.gpu.xp.zeros", Mock(side_effect=KeyboardInterrupt))
    with pytest.raises(KeyboardInterrupt):
        choose(gpu)
