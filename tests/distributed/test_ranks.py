"""What ranks keep, and what they send each other."""

import gc
import logging

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos import parts
from gpugraph.algos.communities.streamed import contraction, level
from gpugraph.algos.intersections import counting
from gpugraph.graph.placed import PlacedGraph
from gpugraph.layouts.on_host.csr import HostArray
from gpugraph.layouts.oriented import OrientedGraph
from gpugraph.runtime import comm, threads
from tests import reference
from tests.calls import CALLS, assert_alike, assert_like_resident, looped
from tests.distributed.messages import check_messages

PARTITIONS = ["oec", "iec", "cvc"]


def counted(monkeypatch, owner, name):
    """A list that gets the rank and the arguments of each call of the function."""
    calls, original = [], getattr(owner, name)

    def spy(*arguments):
        calls.append((comm.current().rank, *arguments))
        return original(*arguments)

    monkeypatch.setattr(owner, name, spy)
    return calls


@pytest.mark.parametrize(
    ("count", "size"), [(0, 0), (5, 5 * 16), (300, 300 * 12 + 128), (995, 1000 * 12)]
)
def test_a_message_takes_the_smallest_form(count, size, device):
    assert check_messages(device, 1000, [count]) == size


@settings(max_examples=20)
@given(n_shared=st.integers(1, 5000), shares=st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_each_rank_gets_its_own_form(n_shared, shares, device):
    check_messages(device, n_shared, [round(n_shared * share**4) for share in shares])


def test_a_search_sends_only_what_has_changed(device, caplog):
    matrix = graphs.build("kron13")
    with caplog.at_level(logging.INFO, "gpugraph"):
        gg.bfs(matrix, graphs.root(matrix), device=[device] * 4)
    _, sent, every_mirror = np.sum([r.traffic for r in caplog.records if "traffic" in vars(r)], 0)
    assert 0 < sent < every_mirror / 3


@pytest.mark.parametrize(("partition", "steps"), [("oec", 1), ("iec", 1), ("cvc", 2)])
def test_ranks_meet_once_for_each_step_of_a_round(partition, steps, device, monkeypatch):
    graph = gg.Graph(looped("kron9"), device=[device] * 4, partition=partition)
    meetings, counts = counted(monkeypatch, threads._Threads, "alltoall"), []
    for rounds in 1, 3, 13:
        meetings.clear()
        gg.pagerank(graph, tol=0, max_iter=rounds)
        counts.append(len(meetings))
    assert counts[2] - counts[1] == 10 * steps * 4


def test_a_part_stays_on_the_device_between_calls(device, monkeypatch):
    graph = gg.Graph(looped("kron9"), device=[device] * 3)
    names = ["bfs", "sssp", "pagerank", "components", "louvain", "scan"]
    uploads = counted(monkeypatch, parts, "_moved")
    assert_like_resident(graph, names)
    assert {rank for rank, *_ in uploads} == {0, 1, 2}
    uploads.clear()
    graph.degree()
    assert_like_resident(graph, names)
    assert uploads == []


def test_a_part_that_is_dropped_is_laid_out_again(device):
    graph = gg.Graph(looped("kron9"), device=[device] * 2)
    assert_like_resident(graph, ["sssp", "pagerank"])
    graph._placed.may_be_resident = lambda: False
    assert_like_resident(graph, ["sssp", "pagerank"])


def test_parts_end_with_their_graph(device, request):
    names = ["sssp", "predecessors", "pagerank", "widest", "components", "leiden", "triangles"]
    graph = gg.Graph(looped("kron9"), device=[device] * 2, partition="cvc")
    assert_like_resident(graph, names)  # compiling leaves cycles
    del graph
    gc.collect()
    gc.disable()
    request.addfinalizer(gc.enable)
    before = sum(type(one) is HostArray for one in gc.get_objects())
    assert_like_resident(gg.Graph(looped("kron9"), device=[device] * 2, partition="cvc"), names)
    assert sum(type(one) is HostArray for one in gc.get_objects()) == before


def test_ranks_agree_again_on_what_only_some_have_kept(device):
    graph = gg.Graph(looped("kron9"), device=[device] * 3, partition="cvc")
    for rank in range(3):
        assert_like_resident(graph, ["bfs", "pagerank", "leiden"])
        graph._placed.per_device()[rank].drop_layouts()


@pytest.mark.parametrize("partition", PARTITIONS)
@pytest.mark.parametrize("direction", ["in", "both"])
def test_parts_follow_the_direction(direction, partition, device):
    matrix = graphs.one_way(looped("kron9"))
    graph = gg.Graph(matrix, device=[device] * 4, partition=partition)
    for search in gg.bfs, gg.sssp, gg.predecessors:
        expected = search(matrix, 0, direction=direction, device="cpu")
        assert_alike(search(graph, 0, direction=direction), expected)


@pytest.mark.parametrize("partition", PARTITIONS)
def test_hubs_send_from_shared_memory(partition, gpu, renumbering, tune):
    tune("kernels.programs.cuda.virtual_warps.HOT_MEMORY", 0.004)
    graph = gg.Graph(looped("kron11"), device=[gpu] * 4, partition=partition)
    assert_like_resident(graph, ["pagerank", "widest", "hits"])
    layouts = graph._placed.per_device()[0].part_layouts.values()
    assert any(name == "hubs" for kept in layouts for name, *_ in kept)


def test_ranks_share_out_the_counting(device, monkeypatch):
    matrix = looped("kron10")
    runs = counted(monkeypatch, counting, "_run_in_batches")
    gg.common_neighbors(matrix, method="merge", device=[device] * 3)
    shares = [[item for job in jobs for item in job.items] for _, _, jobs in runs]
    assert sorted(np.concatenate(shares)) == list(range(sp.triu(matrix, 1).nnz))
    assert np.ptp(list(map(len, shares))) < 16


def test_ranks_that_number_the_vertices_differently_each_count_all(device, monkeypatch):
    monkeypatch.setattr(OrientedGraph, "checksum", property(lambda _: comm.current().rank))
    matrix = looped("kron9")
    reference.assert_same(gg.triangles(matrix, device=[device] * 2), reference.triangles(matrix))


@pytest.mark.parametrize("batches", [40, 300])
def test_many_batches(batches, device):
    matrix, options = looped("social9"), {"method": "sort", "batches": batches, "max_levels": 1}
    expected = CALLS["louvain"](gg.Graph(matrix, device=device), **options)
    assert_alike(CALLS["louvain"](gg.Graph(matrix, device=[device] * 2), **options), expected)


@pytest.mark.usefixtures("streaming")
@pytest.mark.parametrize("memory", [None, 10**8], ids=["kept", "streamed"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["louvain", "leiden_multiplex"])
def test_the_host_holds_only_a_ranks_own_rows_of_a_level(
    name, directed, memory, device, monkeypatch
):
    matrix = graphs.one_way(looped("social9")) if directed else looped("social9")
    made = counted(monkeypatch, level, "StreamedLevel" if memory else "split_level")
    assert_like_resident(gg.Graph(matrix, device=[device] * 4, memory=memory), [name])
    large = [(host.rows.m, m) for _, _, host, _, m in made if m > 1000]
    assert large
    assert all(own < 0.4 * m for own, m in large)


@pytest.mark.usefixtures("streaming")
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_group_with_more_edges_than_fit_is_contracted_in_pieces(ranks, device, monkeypatch):
    stacked = counted(monkeypatch, contraction, "_stacked")
    graph = gg.Graph(looped("social8"), device=[device] * ranks, memory=10**8)
    assert_like_resident(graph, ["louvain"])
    assert stacked


@pytest.mark.parametrize("n", [0, 1, 3])
def test_a_directed_graph_without_edges(n, device):
    graph = gg.Graph(sp.csr_array((n, n)), directed=True, device=[device] * 2)
    assert_like_resident(graph, ["louvain", "label_propagation"])


@pytest.mark.parametrize("name", ["core_number", "truss_number"])
def test_ranks_never_hand_thin_rounds_to_the_host(name, device, tune, monkeypatch):
    """One that did would hold the host's lock while it waited for the others."""
    matrix = looped("kron9")
    expected = CALLS[name](gg.Graph(matrix, device="cpu"))
    tune("algos.frontier.FREE_THIN_ROUNDS", -(10**9))
    monkeypatch.setattr(PlacedGraph, "on_cpu", lambda _: pytest.fail("a rank handed over"))
    assert_alike(CALLS[name](gg.Graph(matrix, device=[device] * 2)), expected)
