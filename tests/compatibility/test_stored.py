"""What users stored with release 6e84d68 still opens, and gives the same answers."""

import gzip
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import gpugraph as gg
from tests.compatibility.subjects import (
    EPS,
    LABELS,
    MU,
    TAILS,
    as_plain,
    build,
    command_flags,
    program,
    public_signatures,
    results_on,
)
from tests.reference import assert_same

FOLDER = Path(__file__).with_name("6e84d68")
PICKLES = sorted(path.name.removesuffix(".pickle.gz") for path in FOLDER.glob("*.pickle.gz"))
GRAPHS = [name for name in PICKLES if name.startswith(("graph-", "digraph-"))]


def load(name):
    return pickle.loads(gzip.decompress((FOLDER / f"{name}.pickle.gz").read_bytes()))


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def assert_as_recorded(found, expected, title=""):
    if isinstance(expected, dict):
        assert found.keys() - {"history", "quality"} == expected.keys()  # which 6e84d68 lacks
        for name in expected:
            assert_as_recorded(found[name], expected[name], f"{title} {name}")
    else:
        tolerance = 1e-6 if "pagerank" in title else 1e-12
        np.testing.assert_allclose(found, expected, rtol=tolerance, err_msg=title)


def assert_whole(graph, kind):
    original = build(directed=kind == "digraph")
    assert (graph.directed, graph.n_edges) == (original.directed, original.n_edges)
    assert_same(graph.ids, original.ids)
    assert_same(graph.to_scipy().toarray(), original.to_scipy().toarray())
    assert_as_recorded(as_plain(results_on(graph)), recorded("answers")[kind])


@pytest.mark.parametrize("name", GRAPHS)
def test_a_pickled_graph(name):
    graph = load(name)
    assert graph.device == (["cpu", "cpu"] if "split" in name else "cpu")
    assert_whole(graph, name.partition("-")[0])


def test_a_saved_folder(device):
    assert_whole(gg.read(FOLDER / "saved", device=device), "graph")


def test_a_pickled_graph_remembers_an_edge_with_two_weights():
    graph = load("conflict")
    assert graph.index((2, 3)) == 1
    with pytest.raises(ValueError, match=r"edge \(\(0, 1\), \(2, 3\)\) was given different"):
        gg.sssp(graph, 0)


@pytest.mark.quick
def test_a_pickled_graph_keeps_a_users_own_attribute():
    graph = load("annotated")
    assert (graph.title, graph.ids.tolist()) == (TAILS, [0, 1])


@pytest.mark.parametrize("name", ["index", "index-split"])
def test_a_pickled_index(name):
    index, answers = load(name), recorded("answers")["graph"]
    assert_as_recorded(as_plain(index.cluster(EPS, MU)), answers["scan"])
    assert_as_recorded(as_plain(index.sweep([0.4, EPS], MU)), answers["sweep"])


def test_pickled_results():
    results, fresh = load("results"), results_on(build())
    assert_as_recorded(as_plain(results), recorded("answers")["graph"])
    for name in ("run", "scan", "sweep", "louvain", "leiden"):
        assert type(results[name]) is type(fresh[name])
        assert repr(results[name]) == repr(fresh[name])
    assert results["leiden"].quality == results["leiden"].modularity


def test_a_pickled_program():
    found, expected = (gg.run(build(), one, LABELS * 9.0) for one in (load("program"), program()))
    assert_same(found.values, expected.values)


def test_pickled_functions():
    for name, function in load("functions").items():
        assert function is getattr(gg, name)


@pytest.mark.quick
def test_a_pickled_error():
    error = load("error")
    assert isinstance(error, ValueError)
    assert error.last_iterate.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["graph-split", "index", "results", "error"])
def test_a_pickle_loads_before_gpugraph_is_imported(name):
    code = "import gzip, pickle, sys; pickle.load(gzip.open(sys.argv[1]))"
    assert subprocess.call([sys.executable, "-c", code, FOLDER / f"{name}.pickle.gz"]) == 0


@pytest.mark.quick
def test_every_function_keeps_its_parameters():
    signatures = public_signatures()
    for name, before in recorded("signatures").items():
        positional = [one for one in before if "KEYWORD_ONLY" not in one and "VAR_" not in one]
        now = [  # a parameter that was required may have gained a default
            required if (required := " ".join([*one.split()[:2], "required"])) in before else one
            for one in signatures[name]
        ]
        assert now[: len(positional)] == positional, name
        assert set(before) <= set(now), name


@pytest.mark.quick
def test_every_command_keeps_its_flags():
    commands = command_flags()
    for name, flags in recorded("flags").items():
        for flag, before in flags.items():
            now = commands[name][flag]
            assert set(before.pop("choices") or ()) <= set(now.pop("choices") or ()), (name, flag)
            assert now == before, (name, flag)
