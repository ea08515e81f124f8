"""Results that stay on the device, and input that starts there."""

import dataclasses
import io
import multiprocessing
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import gpugraph as gg
from gpugraph.runtime.arrays import to_host
from tests.calls import CALLS, NEED_A_VERTEX, STREAMED, TOLERANCES, assert_alike, looped
from tests.paths import ROOT

COUNTS_BY_EDGE = "common_neighbors", "truss_number"
EDGE_INDEX = [[7, 3, 3, 9, 7], [3, 7, 9, 3, 7]]
WEIGHTS = [1.5, 1.5, 2, 2, 4]


def brought_home(result, device):
    """The result on the host, once each of its arrays is seen to be of the device's own kind."""
    if dataclasses.is_dataclass(result):
        assert repr(result).startswith("<gpugraph")
        assert result._repr_html_().startswith("<table")
        fields = {name: brought_home(one, device) for name, one in vars(result).items()}
        return dataclasses.replace(result, **fields)
    if isinstance(result, dict):
        return {name: brought_home(one, device) for name, one in result.items()}
    if isinstance(result, list | tuple):
        return type(result)(brought_home(one, device) for one in result)
    if isinstance(result, int | float):
        return result
    assert type(result).__module__.startswith(("numpy", "scipy") if device == "cpu" else "cupy")
    result = to_host(result)
    return sp.csr_array(result) if sp.issparse(result) else result


def check(name, matrix, device, **options):
    expected = CALLS[name](gg.Graph(matrix, device="cpu"))
    if name in COUNTS_BY_EDGE and device != "cpu":
        expected = expected.astype(float)
    graph = gg.Graph(matrix, **{"device": device, "results": "device", **options})
    assert_alike(brought_home(CALLS[name](graph), device), expected, TOLERANCES.get(name, 0))


@pytest.mark.parametrize("name", CALLS)
def test_every_function(name, device):
    check(name, looped("kron9"), device)
    check(name, looped("kron9"), device, memory=50_000_000)
    check(name, sp.csr_array((3, 3)), device)
    if name not in NEED_A_VERTEX:
        check(name, sp.csr_array((0, 0)), device)


@pytest.mark.parametrize("name", STREAMED)
def test_a_split_graph(name, gpu):
    expected = CALLS[name](gg.Graph(looped("kron9"), device="cpu"))
    found = brought_home(
        CALLS[name](gg.Graph(looped("kron9"), device=[gpu] * 2, results="device")), gpu
    )
    expected = expected.astype(float) if name in COUNTS_BY_EDGE else expected
    assert_alike(found, expected, TOLERANCES.get(name, 0))


@pytest.mark.quick
def test_every_way_of_building_takes_the_option(device, tmp_path):
    options = {"device": device, "results": "device"}
    gg.Graph.from_edges([0], [1], device="cpu").save(tmp_path)
    for graph in (
        gg.Graph.from_edges([0], [1], **options),
        gg.Graph.from_pandas(pd.DataFrame({"source": [0], "target": [1]}), **options),
        gg.Graph.from_networkx(nx.path_graph(2), **options),
        gg.read(io.StringIO("0 1\n"), **options),
        gg.read(tmp_path, **options),
        pickle.loads(pickle.dumps(gg.Graph([[0, 1], [1, 0]], **options))),
    ):
        assert graph._placed.results == "device"
        assert brought_home(gg.bfs(graph, 0), device).tolist() == [0, 1]
    with pytest.raises(ValueError, match="results='gpu' must be one of 'host', 'device'"):
        gg.Graph([[0]], results="gpu")


def test_results_go_back_in(device):
    graph = gg.Graph.from_edges(["a", "b"], ["b", "c"], device=device, results="device")
    scores, communities = gg.edge_bc(graph), gg.leiden(graph)
    assert graph.to_frame(bc=gg.bc(graph), group=communities)["bc"].tolist() == [0, 1, 0]
    assert graph.to_frame(bc=scores)["bc"].tolist() == [2, 2]
    assert graph.on_edges(scores, ["c"], ["b"]).tolist() == [2]
    assert gg.modularity(graph, communities) == pytest.approx(communities.modularity)
    program = gg.VertexProgram(lambda flow: flow, "sum", lambda incoming: incoming)
    assert gg.run(graph, program, 0.0, edge_data={"flow": scores}).values.tolist() == [2, 4, 2]


@pytest.mark.parametrize("results", ["host", "device"])
def test_a_result_is_the_users_own(results, device, tune):
    if device != "cpu":
        tune("runtime.transfers.staging.PIECE_BYTES", 4096)  # so that its memory is recycled
    graph = gg.Graph(looped("kron9"), device=device, results=results)
    first = gg.similarity(graph)
    expected, part = to_host(first).copy(), first.data[5:]
    first.indices[:] = 0
    del first
    for _ in range(3):
        gg.similarity(graph, "cosine").data[:] = -1
    assert (to_host(gg.similarity(graph)) != expected).nnz == 0
    assert (to_host(part) == expected.data[5:]).all()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_read_a_result_in_reused_memory(gpu, tune):
    tune("runtime.transfers.staging.PIECE_BYTES", 4096)
    graph = gg.Graph(looped("kron9"), device=gpu)
    expected = gg.similarity(graph).sum()
    result = gg.similarity(graph)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_equal(result.sum(), expected)
    )
    child.start()
    child.join()
    assert child.exitcode == 0


@pytest.mark.quick
def test_one_array_can_hold_both_ends():
    assert gg.Graph.from_edges(np.array(EDGE_INDEX), device="cpu").n_edges == 3
    for unclear in [(0, 1), (2, 3)], np.array([(0, 1), (2, 3)]), np.zeros((3, 2)), [0, 1]:
        with pytest.raises(TypeError, match="dst is missing"):
            gg.Graph.from_edges(unclear)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["cpu", "cuda"])
def home(request, torch):
    """Where the tensors lie."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("PyTorch has no GPU")
    return request.param


def assert_stayed(graph, home, device):
    assert isinstance(graph._placed.data.csr.indices, np.ndarray) == ("cpu" in (home, device))


@pytest.mark.parametrize("ids", [None, range(12), [9, 7, 100, 3]])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("dtype", [None, "float32", "bfloat16"])
def test_an_edge_index(dtype, directed, ids, torch, home, device, monkeypatch):
    options = {"directed": directed, "ids": ids}
    expected = gg.Graph.from_edges(
        *EDGE_INDEX, dtype and np.float32(WEIGHTS), device="cpu", **options
    )
    edge_index = torch.tensor(EDGE_INDEX, device=home).t().contiguous().t()  # and so strided
    weights = (
        dtype and torch.tensor(WEIGHTS, dtype=getattr(torch, dtype), device=home).requires_grad_()
    )
    if "cpu" not in (home, device):
        monkeypatch.setattr(torch.Tensor, "cpu", None)
    for ends in [edge_index], edge_index:
        graph = gg.Graph.from_edges(*ends, weights=weights, device=device, **options)
        assert_stayed(graph, home, device)
        assert_alike((graph.to_scipy(), graph.ids), (expected.to_scipy(), expected.ids))
        assert repr(graph).replace(graph.device, "cpu") == repr(expected)


def test_a_bad_edge_index_is_explained(torch, home, device):
    edge_index = torch.tensor(EDGE_INDEX, device=home)
    for options, message in (
        ({"ids": range(9)}, "src holds 9, which is not among"),
        ({"weights": torch.ones(4, device=home)}, "there are 5 edges"),
        ({"weights": torch.full([5], np.nan, device=home)}, r"weights\[0\], for edge \(7, 3\)"),
    ):
        with pytest.raises(ValueError, match=message):
            gg.Graph.from_edges(edge_index, device=device, **options)
    assert gg.Graph.from_edges(edge_index[:, :0], ids=range(2), device=device).n_vertices == 2


@pytest.mark.filterwarnings("ignore:Sparse")
@pytest.mark.parametrize(
    "layout", ["uncoalesced", "sparse_coo", "sparse_csr", "sparse_csc", "strided"]
)
def test_a_tensor_as_the_matrix(layout, torch, home, device):
    tensor = torch.sparse_coo_tensor([[0, 2, 0], [1, 0, 1]], [1.0, 5, 2], (3, 3), device=home)
    if layout != "uncoalesced":
        tensor = tensor.to_dense()
        tensor = tensor if layout == "strided" else tensor.to_sparse(layout=getattr(torch, layout))
    graph = gg.Graph(tensor.requires_grad_(), device=device)
    assert_stayed(graph, home, device)
    assert graph.to_scipy().toarray().tolist() == [[0, 3, 0], [0, 0, 0], [5, 0, 0]]
    assert gg.sssp(tensor, torch.tensor(2, device=home), device=device).tolist() == [5, 8, 0]


@pytest.mark.filterwarnings("ignore:Sparse")
def test_a_tensor_of_blocks_is_refused(torch):
    with pytest.raises(TypeError, match="must be COO, CSR or CSC"):
        gg.Graph(torch.eye(4).to_sparse_bsr(2), device="cpu")


def test_in_and_out_of_pytorch_geometric(torch, home, device):
    geometric = pytest.importorskip("torch_geometric")
    edge_index = geometric.EdgeIndex([[0, 1, 1, 2], [1, 0, 2, 1]], device=home)
    graph = gg.Graph.from_edges(edge_index, ids=range(4), device=device, results="device")
    assert_stayed(graph, home, device)
    assert torch.from_dlpack(gg.bc(graph)).tolist() == [0, 1, 0, 0]
    assert graph.on_edges(gg.edge_bc(graph), *edge_index).tolist() == [2] * 4


@pytest.mark.filterwarnings("ignore:Sparse")
def test_the_manuals_recipe_for_pytorch_geometric(torch, home, device, monkeypatch):
    data = pytest.importorskip("torch_geometric.data").Data(num_nodes=4)
    data.edge_index = torch.tensor([[0, 0, 1, 1, 2, 2], [1, 2, 0, 2, 0, 1]], device=home)
    monkeypatch.setenv("GPUGRAPH_DEVICE", device)
    page = (ROOT / "docs/on-device.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {"data": data})
    assert data.rank.device.type == device
    assert data.community.tolist() == [0, 0, 0, 1]
    assert data.jaccard.values().tolist() == pytest.approx([1 / 3] * 6)
