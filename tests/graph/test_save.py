"""Saved folders: the round trip, the format, and saves or files that go wrong."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given

import gpugraph as gg
from benchmarks import graphs
from gpugraph.cli import main
from tests.calls import assert_alike, assert_like_resident
from tests.reference import path
from tests.strategies import weighted_matrices


def assert_same_graph(found, expected):
    assert_alike(found.to_scipy(), expected.to_scipy())
    assert (found.ids.tolist(), repr(found)) == (expected.ids.tolist(), repr(expected))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def file_of(folder, name):
    return folder / json.loads((folder / "graph.json").read_text())["files"][name]


@pytest.fixture
def folder(tmp_path):
    gg.Graph(path(6)).save(tmp_path / "saved")
    return tmp_path / "saved"


@given(matrix=weighted_matrices())
def test_round_trip_over_an_older_graph(matrix, folder, device):
    (graph := gg.Graph(matrix, device=device)).save(folder)
    assert_same_graph(gg.read(folder, device=device), graph)
    assert len(contents(folder)) == 4


@pytest.mark.parametrize(
    "ids", [["007", "Zoë", "NA"], [2**70, 5, -1], [0.5, 2.0, 3.0], [(0, "a"), (1, "b"), (1, "c")]]
)
def test_ids_and_conflicts_survive(ids, folder):
    graph = gg.Graph.from_edges([ids[0], ids[1], ids[1]], [ids[1], ids[0], ids[2]], [1, 2, 3])
    graph.save(folder)
    assert_same_graph(gg.read(folder), graph)
    with pytest.raises(ValueError, match="different weights"):
        gg.sssp(gg.read(folder), 0)


def test_a_folder_of_version_1_opens(tmp_path):
    arrays = {"indptr": [0, 1, 3], "indices": [1, 0, 1], "weights": [2.5, 2.5, 1]}
    arrays["ids"] = np.frombuffer(b'["a", "b"]', np.uint8)
    files = {name: f"{name}-0123456789ab.npy" for name in arrays}
    for name, values in arrays.items():
        np.save(tmp_path / files[name], values)
    header = {"format": "gpugraph", "version": 1, "vertices": 2, "entries": 3, "directed": False}
    header |= {"loops": 1, "conflict": None, "ids_are_json": True, "files": files}
    (tmp_path / "graph.json").write_text(json.dumps(header))
    assert_same_graph(gg.read(tmp_path), gg.Graph([[0, 2.5], [2.5, 1]], ids=["a", "b"]))


@pytest.mark.parametrize("memory", [None, 200_000])
def test_mapped_arrays_serve_calls_even_once_replaced(memory, folder, device):
    gg.Graph(graphs.build("social10").astype(float)).save(folder)
    graph = gg.read(folder, device=device, memory=memory)
    assert all(isinstance(array, np.memmap) for array in graph._placed.data.csr)
    graph.save(folder)
    gg.Graph(path(3)).save(folder)
    assert_like_resident(graph, ["bfs", "sssp", "components", "triangles", "modularity"])


def test_direction_can_be_chosen_again(folder):
    assert gg.read(folder, directed=True).n_edges == 10
    gg.Graph.from_edges(["a"], ["b"], directed=True).save(folder)
    assert_same_graph(gg.read(folder, directed=False), gg.Graph.from_edges(["a"], ["b"]))


def test_the_command_reads_a_folder(folder, capsys):
    assert main(["components", str(folder)]) == 0
    assert "as a saved graph, undirected: 6 vertices" in capsys.readouterr().err


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_an_interrupted_save_changes_nothing(error, folder, monkeypatch):
    def save(file, array, **_):
        file.write(b"half")
        if array.dtype.kind == "f":  # the weights, which come last
            raise error

    before = contents(folder)
    monkeypatch.setattr(np, "save", save)
    for target in folder, folder.with_name("new"):
        with pytest.raises(error):
            gg.Graph(path(9)).save(target)
    assert (contents(folder), list(folder.parent.iterdir())) == (before, [folder])


def test_a_killed_save_leaves_the_older_graph(folder):
    script = (
        "import os, sys, gpugraph; os.fsync = os._exit; gpugraph.Graph([[1]]).save(sys.argv[1])"
    )
    assert subprocess.call([sys.executable, "-c", script, folder])
    assert_same_graph(gg.read(folder), gg.Graph(path(6)))
    (folder / "notes.txt").write_text("mine")
    gg.Graph(path(9)).save(folder)
    assert (len(contents(folder)), contents(folder)["notes.txt"]) == (5, b"mine")


def test_saves_at_the_same_time_leave_a_whole_graph(folder):
    graph = gg.Graph(path(1000))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(graph.save, [folder] * 20))
    assert_same_graph(gg.read(folder), graph)


def test_what_cannot_be_saved_changes_nothing(folder):
    before = contents(folder)
    with pytest.raises(TypeError, match="b'a' cannot be saved"):
        gg.Graph([[1]], ids=[b"a"]).save(folder)
    assert contents(folder) == before
    (folder / "graph.json").write_text('{"nodes": []}')
    with pytest.raises(ValueError, match="not the header of a saved graph"):
        gg.Graph([[1]]).save(folder)
    assert (folder / "graph.json").read_text() == '{"nodes": []}'


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2.*upgrade"),
        ({"vertices": 10**12}, "does not hold"),
        ({"vertices": np.inf}, "damaged"),
        ({"files": {}}, "damaged"),
        ({"files": {"indptr": "../other.npy"}}, "is missing"),
        ({"loops": 3}, "miscounted"),
    ],
)
def test_a_damaged_header(change, message, folder):
    header = folder / "graph.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | change))
    with pytest.raises(ValueError, match=message):
        gg.bfs(gg.read(folder), 0)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("indices", 6, "out of range"),
        ("indices", 0, "not sorted"),
        ("indptr", 9, "decreasing"),
        ("weights", np.nan, "NaN"),
        ("weights", 5, "not symmetric"),
    ],
)
def test_damaged_arrays_reach_no_kernel(name, value, message, folder, device):
    np.load(file_of(folder, name), "r+")[2] = value
    for call in gg.triangles, gg.bc, gg.Graph.to_scipy:
        with pytest.raises(ValueError, match=f"damaged.*{message}"):
            call(gg.read(folder, device=device))


@pytest.mark.parametrize(
    ("ids", "damaged"),
    [([5, 3], [3, 3]), ([5, 3], [1j, 2j]), ("ab", b'["a", "a"]'), ("ab", b"[" * 10**5)],
    ids=["repeated", "complex", "repeated names", "nested"],
)
def test_damaged_ids(ids, damaged, folder):
    gg.Graph(path(2), ids=list(ids)).save(folder)
    np.save(file_of(folder, "ids"), np.frombuffer(damaged, np.uint8) if ids == "ab" else damaged)
    with pytest.raises(ValueError, match=r"damaged: .*(not distinct|recursion)"):
        gg.read(folder)


def test_missing_files(folder):
    file = file_of(folder, "indices")
    file.write_bytes(file.read_bytes()[:-4])
    with pytest.raises(ValueError, match=r"indices-.* cannot be mapped"):
        gg.read(folder)
    with pytest.raises(ValueError, match=r"without a graph\.json"):
        gg.read(folder.parent)


def test_a_full_disk_is_named_with_the_folder(folder):
    resource = pytest.importorskip("resource")
    before, limits = contents(folder), resource.getrlimit(resource.RLIMIT_FSIZE)
    graph = gg.Graph(path(30_000), device="cpu")
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large") as caught:
            graph.save(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (caught.value.filename, contents(folder)) == (str(folder), before)
