"""Users' vertex programs: answers, what is compiled when, and the errors for mistakes."""

import functools
import gc
import math
import os
import random
import re
import subprocess
import sys
from random import uniform

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from scipy import stats
from scipy.sparse import csgraph

import gpugraph as gg
from benchmarks import graphs
from examples.heat_diffusion import diffuse
from examples.katz import katz
from examples.widest_path import widest_path
from gpugraph.algos.programs import compiled
from gpugraph.algos.programs.data import ProgramData
from gpugraph.algos.programs.vertex_program import minimum_program
from gpugraph.graph.devices import choose
from gpugraph.runtime.device import Device
from tests import programs
from tests.paths import ROOT
from tests.reference import assert_same, matrix_of, mixed_graph, path, star, with_weights

FACTOR, TABLE = 2, np.arange(3)


def same(value):
    return value


def received(incoming):
    return incoming


@pytest.mark.parametrize("check", programs.CHECKS)
def test_programs(check, method, device):
    small = with_weights(matrix_of(mixed_graph(True)), [1, 2, 5])
    for matrix in (small, graphs.one_way(graphs.build("kron13")).astype(float)):
        check(matrix, method=method, device=device)


@pytest.mark.quick
def test_widest_path(method, device):
    matrix = graphs.build("kron10").astype(float)
    tree, root = -csgraph.minimum_spanning_tree(-matrix), graphs.root(matrix)
    expected = np.zeros(matrix.shape[0])
    expected[root] = np.inf
    for above, below in nx.bfs_edges(nx.from_scipy_sparse_array(tree), root):
        expected[below] = min(expected[above], matrix[above, below])
    assert_same(widest_path(gg.Graph(matrix, device=device), root, method=method), expected)


def test_heat_diffusion(method, device):
    matrix, first = graphs.build("geo10").astype(float), np.arange(1024.0) % 17
    expected = first
    for _ in range(30):
        expected = expected - 1e-4 * (csgraph.laplacian(matrix) @ expected)
    assert_allclose(diffuse(matrix, first, 1e-4, 30, method=method, device=device), expected, 1e-12)


def test_katz(method, device):
    matrix = graphs.one_way(graphs.build("social9")).astype(float)
    expected = np.linalg.solve(np.eye(512) - 2e-4 * matrix.T, np.ones(512))
    assert_allclose(katz(matrix, 2e-4, method=method, device=device), expected, 1e-9)


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint32", "int64"])
@pytest.mark.parametrize("reduce", ["min", "max"])
def test_extremes_of_every_type(reduce, dtype, device):
    matrix = graphs.build("social10")
    first = np.random.default_rng(0).integers(-(2**62), 2**62, 1024).astype(dtype)
    expected = getattr(np, f"{reduce}imum").reduceat(first[matrix.indices], matrix.indptr[:-1])
    program, kept = gg.VertexProgram(same, reduce, received), first.copy()
    assert_same(
        gg.run(matrix, program, first, max_iter=1, method="cw", device=device).values, expected
    )
    assert_same(first, kept)


def test_sweeps_are_synchronous(method, device):
    first = np.arange(3000)
    program = gg.VertexProgram(same, "min", lambda value, incoming: min(value, incoming))
    graph = gg.Graph(path(3000), device=device)
    result = gg.run(graph, program, first, max_iter=1234, method=method)
    assert_same(result.values, np.maximum(first - 1234, 0))
    assert (result.sweeps, result.converged) == (1234, False)
    assert repr(gg.run(graph, program, first, method=method)).endswith(
        ", converged after 3,000 sweeps>"
    )


def test_a_parameter_changes_without_compiling(device):
    def run(step):
        program = gg.VertexProgram(same, "sum", lambda incoming, step: incoming + step)
        return gg.run(path(2), program, 1.0, parameters={"step": step}, max_iter=1, device=device)

    assert run(0.5).values[0] == 1.5
    before = compiled._latest.cache_info().misses
    assert [run(step).values[0] for step in (2.0, np.float32(4))] == [3, 5]
    assert compiled._latest.cache_info().misses == before


def test_helpers_defaults_and_changed_globals(device, monkeypatch):
    def scaled(number, power=2):
        return FACTOR * np.sqrt(number) ** power

    program = gg.VertexProgram(lambda value, extra=1: scaled(value) + extra, "max", received)
    assert gg.run(path(2), program, 4.0, max_iter=1, device=device).values[0] == 9
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert gg.run(path(2), program, 4.0, max_iter=1, device=device).values[0] == 13


def cache_name(message):
    data = ProgramData({"value": np.int32(0)})
    with compiled.steps_for(Device(), minimum_program(message), data) as steps:
        return steps.__name__


def test_a_built_in_program_is_cached_under_one_name_in_every_process():
    script = f"from {__name__} import cache_name, same; print(cache_name(same))"
    environment = {**os.environ, "PYTHONHASHSEED": "random"}
    name = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, env=environment)
    assert name.decode().strip() == cache_name(same)


def test_the_cached_name_changes_with_the_code_and_with_what_it_reads(monkeypatch):
    def message(value):
        return value + 1

    names = {cache_name(message)}

    def message(value):
        return value * FACTOR

    names.add(cache_name(message))
    monkeypatch.setitem(globals(), "FACTOR", 3)
    assert len(names | {cache_name(message)}) == 3


def test_a_nan_that_stays_is_no_change(device):
    result = gg.run(path(2), gg.VertexProgram(same, "sum", same), [np.nan, 1], device=device)
    assert (result.sweeps, result.converged) == (1, True)


def test_arrays_on_the_gpu(gpu):
    import cupy

    first = cupy.arange(3)
    result = gg.run(star(3), gg.VertexProgram(same, "sum", received), first, max_iter=1, device=gpu)
    assert (result.values.tolist(), first.tolist()) == ([2, 2, 1], [0, 1, 2])


def forgets_to_return(value):
    if value > 0:
        return value


def allocates(value):
    return {value: [value]}


def checks(value):
    if value < 0:
        raise ValueError
    return value


def recurs(value):
    return recurs(value - 1) if value else 0


@pytest.mark.parametrize(
    ("parts", "words"),
    [
        (
            {"message": lambda valeu: valeu},
            "message function '<lambda>'.*'valeu'.*names are.* value",
        ),
        ({"message": received}, "message function 'received'.*'incoming'"),
        ({"update": lambda weight: weight}, "update function.*'weight'"),
        ({"message": lambda value: value.real_part}, "message function.*real_part"),
        ({"update": lambda value: value + "1"}, "update function.*add"),
        ({"update": lambda value: math.sqroot(value)}, "update function.*sqroot"),
        ({"update": lambda value: missing}, "update function.*missing"),  # noqa: F821
        ({"update": forgets_to_return}, "'forgets_to_return'.*on every path"),
        ({"update": allocates}, "'allocates'"),
        ({"update": checks}, "'checks'.*raises"),
        ({"update": recurs}, "'recurs'.*recursive"),
        ({"update": lambda value: TABLE[value]}, "update function.*'TABLE'.*vertex_data"),
        ({"update": lambda *everything: 0}, "update function.*must name its arguments"),
        ({"update": lambda value: (value, value)}, "update function.*tuple of 2.*one number"),
        ({"update": lambda value: value / 2}, "update function.*float.*int64"),
        ({"update": lambda value, helper=same: 0}, "update function.*default arguments"),
        ({"update": 3}, "update=3"),
        ({"initial": lambda value: (value, 1)}, "initial function.*tuple of 2"),
        ({"changed": lambda old: True}, "changed function.*'old'.*old_value"),
        ({"stop": lambda value: True}, "stop function.*'value'"),
        ({"sums": {"total": lambda value: None}}, "sum function.*must return"),
        ({"sums": {"value": same}}, "'value' in sums already"),
        ({"reduce": "mean"}, "reduce='mean'"),
        ({"reduce": max}, "reduce='max'"),
        ({"reduce": "or", "message": lambda weight: weight}, "'or' needs integers"),
        ({"reduce": lambda a, b: a * b}, "identity="),
        ({"reduce": "min", "identity": 0}, "identity="),
        ({"reduce": same, "identity": 0}, "'same'.*two messages"),
        ({"reduce": lambda a, b: a * b, "identity": np.inf}, "identity=inf does not fit"),
        ({"reduce": lambda a, b: a[0], "identity": 0}, "reduce function.*does not compile"),
    ],
)
def test_a_mistake_gets_a_short_error(parts, words, device):
    parts = {"message": same, "reduce": "sum", "update": same, **parts}
    with pytest.raises((TypeError, ValueError), match=words) as caught:
        gg.run(path(3), gg.VertexProgram(**parts), [1, 2, 3], device=device)
    assert len(str(caught.value)) < 280
    assert "\n" not in str(caught.value)
    assert caught.value.__cause__ is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"values": [1, 2]}, r"values has shape \(2,\).*3 rows"),
        ({"values": np.ones((3, 2))}, "several fields as a dict"),
        ({"values": {"value": 1, "other": [1]}}, r"values\['other'\] has shape"),
        ({"values": ["a", "b", "c"]}, "values has dtype"),
        ({"values": {}}, "empty"),
        ({"vertex_data": {"extra": [1]}}, r"vertex_data\['extra'\] has shape"),
        ({"vertex_data": [1, 2, 3]}, "vertex_data must be a dict"),
        ({"edge_data": {"extra": [1, 2]}}, "4 stored edges"),
        ({"edge_data": {"extra": sp.eye_array(3)}}, "exactly the entries"),
        ({"parameters": {"extar": 1}}, "'extar', but no function"),
        ({"parameters": {"extra": [1]}}, "must be a real number"),
        ({"parameters": {"extra": 2**70}}, "64 bits"),
        ({"parameters": {"no name": 1}}, "'no name'"),
        ({"max_iter": -1}, "max_iter=-1"),
        ({"program": same}, "must be a gpugraph.VertexProgram"),
    ],
)
def test_bad_data(options, words, device):
    program = gg.VertexProgram(lambda value, extra=0: value + extra, "sum", same)
    with pytest.raises((TypeError, ValueError), match=words):
        gg.run(path(3), **{"program": program, "values": 1, **options}, device=device)


def test_the_manual_runs():
    page = (ROOT / "docs/programs.md").read_text(encoding="utf-8")
    blocks = re.findall(r"(?s)```python\n(.*?)```", page)
    assert all("assert" in block for block in blocks)
    exec("".join(blocks), {})


def draw_in_a_helper():
    return uniform(0, 1)


@pytest.mark.parametrize(
    "message",
    [
        lambda: random.random(),
        lambda: np.random.rand(),  # noqa: NPY002
        lambda: draw_in_a_helper(),
    ],
)
def test_a_random_message_is_drawn_for_each_edge(message, method, device):
    graph = gg.Graph.from_edges([0] * 1000, range(1, 1001), directed=True, device=device)
    program = gg.VertexProgram(message, "sum", received)
    first, second = (
        gg.run(graph, program, 0.0, max_iter=1, method=method).values[1:] for _ in "12"
    )
    assert len({*first, *second}) == 2000
    assert stats.kstest(first, "uniform").pvalue > 1e-9


def adding(amount):
    return gg.VertexProgram(lambda value: value + amount, "max", received)


def live_compiled_functions():
    for _ in range(3):
        gc.collect()
    return sum(
        type(one).__name__ in ("CompileResult", "CUDACompileResult") for one in gc.get_objects()
    )


@pytest.mark.parametrize("ranks", [1, 2])
def test_old_programs_are_freed_and_can_run_again(ranks, device, monkeypatch):
    monkeypatch.setattr(compiled, "_latest", functools.lru_cache(1)(compiled._Owner))
    graph = gg.Graph(path(2), device=[device] * ranks)
    counts = []
    for amounts in (1, 2), (3, 1):
        for amount in amounts:
            values = gg.run(graph, adding(amount), 10, max_iter=1).values
            assert values.tolist() == [10 + amount] * 2
        counts.append(live_compiled_functions())
    assert counts[1] == counts[0] > 0


def test_a_program_in_use_outlives_the_cache(device):
    data = ProgramData({"value": np.int64(0)})
    with compiled.steps_for(choose(device), adding(5)._frozen(), data) as steps:
        compiled._latest.cache_clear()
        assert steps.binding.program.reduce == "max"
    assert not hasattr(steps, "binding")
