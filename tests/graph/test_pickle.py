"""A Graph pickles as its data. `tests/compatibility` has the pickles of the release."""

import copy
import io
import pickle

import numpy as np
import pytest

import gpugraph as gg
from benchmarks.graphs import one_way
from tests.calls import CALLS, assert_alike, assert_like_resident, looped
from tests.compatibility.subjects import build, program, results_on
from tests.reference import assert_same

MATRIX = looped("kron7")
NAMES = ["bc", "pagerank", "scan", "louvain", "sssp"]


def round_trip(subject):
    return pickle.loads(pickle.dumps(subject))


def classes_named(subject):
    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("gpugraph"):
                named.add(f"{module.removeprefix('gpugraph.')}.{name}")
            return super().find_class(module, name)

    named = set()
    Recorder(io.BytesIO(pickle.dumps(subject))).load()
    return named


@pytest.mark.parametrize("duplicate", [round_trip, copy.deepcopy, copy.copy])
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_used_graph(duplicate, ranks, device):
    ids = [f"v{row}" for row in range(MATRIX.shape[0])]
    graph = gg.Graph(MATRIX, ids=ids, device=[device] * ranks, partition="cvc")
    assert_like_resident(graph, NAMES)
    twin = duplicate(graph)
    assert (repr(twin), twin.ids.tolist()) == (repr(graph), ids)
    assert not twin.ids.flags.writeable
    assert_alike(twin.to_scipy(), graph.to_scipy())
    assert_like_resident(twin, NAMES)


def test_calls_add_nothing_to_the_pickle(device):
    graph = gg.Graph(MATRIX, device=device)
    before = pickle.dumps(graph)
    for name in NAMES:
        CALLS[name](graph)
    assert pickle.dumps(graph) == before


def test_direction_precision_and_budget_are_kept(device):
    matrix = one_way(looped("road14")).astype(np.float32)
    twin = round_trip(gg.Graph(matrix, device=device, memory=30_000))
    assert (twin.directed, twin.to_scipy().dtype) == (True, np.float32)
    with pytest.raises(MemoryError, match="30,000 bytes are allowed"):
        gg.bfs(twin, 0)


def test_a_graph_from_cupy_arrays(gpu):
    import cupyx.scipy.sparse

    twin = round_trip(gg.Graph(cupyx.scipy.sparse.csr_matrix(MATRIX), device=gpu))
    assert_alike(twin.to_scipy(), gg.Graph(MATRIX, device="cpu").to_scipy())
    assert_like_resident(twin, NAMES)


def test_a_damaged_folder_is_still_found_out(tmp_path):
    build().save(tmp_path)
    (indices,) = tmp_path.glob("indices-*.npy")
    np.save(indices, np.load(indices) + 100)
    with pytest.raises(ValueError, match="is damaged"):
        gg.bfs(round_trip(gg.read(tmp_path, device="cpu")), 0)


def test_without_its_gpu_a_graph_opens_on_the_default_device(monkeypatch):
    monkeypatch.setenv("GPUGRAPH_DEVICE", "cpu")
    pickled = pickle.dumps(build(), protocol=0).replace(b"Vcpu\n", b"Vcuda:99\n")
    with pytest.warns(RuntimeWarning, match="pickled on cuda:99") as caught:
        graph = pickle.loads(pickled)
    assert (graph.device, caught[0].filename) == ("cpu", __file__)
    assert_same(gg.bfs(graph, 0), gg.bfs(build(), 0))


def test_a_later_format_is_refused():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gpugraph.graph.pickling.VERSION", 3)
        pickled = pickle.dumps(build())
    with pytest.raises(ValueError, match=r"format version 3.*upgrade"):
        pickle.loads(pickled)


@pytest.mark.parametrize("ranks", [1, 2])
def test_an_index(ranks, device):
    index = gg.ScanIndex(MATRIX, method="merge", device=[device] * ranks)
    assert_alike(round_trip(index).cluster(0.3, 3), gg.scan(MATRIX, 0.3, 3, device="cpu"))


def test_pickles_name_only_these_classes():
    """Users' pickles look for them there, so one that moves must stay within their reach."""
    with pytest.raises(ValueError, match="converge") as failure:
        gg.pagerank(build(), max_iter=1)
    graph = build()
    stored = graph, results_on(graph), gg.ScanIndex(graph), program(), failure.value, gg.hits(graph)
    assert classes_named(stored) == {
        "graph.Graph",
        "algos.communities.result.Communities",
        "algos.intersections.scan_index.ScanIndex",
        "algos.intersections.scan_results.Clusters",
        "algos.intersections.scan_results.Sweep",
        "algos.programs.result.Result",
        "algos.programs.vertex_program.VertexProgram",
        "algos.ranking.convergence.NotConverged",
        "algos.ranking.spectral.Hits",
    }
