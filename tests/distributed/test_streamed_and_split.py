"""Graphs that stream from the host, or are split among threads, give the resident answers."""

import gc
import logging
import threading

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import gpugraph as gg
from benchmarks import graphs
from gpugraph.kernels.paths import path_kernels
from tests import programs, reference
from tests.calls import (
    CALLS,
    NEED_A_VERTEX,
    SEARCHES,
    STREAMED,
    TOLERANCES,
    TRAVERSALS,
    assert_alike,
    assert_like_resident,
    looped,
)
from tests.reference import assert_same
from tests.strategies import undirected_matrices, weighted_matrices

PARTITIONS = ["oec", "iec", "cvc"]
VERTEX_BYTES = 128  # enough for every function that streams, with one column of volumes
COLUMNS = {"leiden_multiplex": 3}


def tight(matrix, device, name=None):
    """A GPU's allocator rounds, and keeps a few kilobytes back."""
    vertex_bytes = VERTEX_BYTES * COLUMNS.get(name, 1)
    return vertex_bytes * matrix.shape[0] + 4 * matrix.nnz // 10 + 2**16 * (device != "cpu")


@pytest.fixture(autouse=True)
def as_if_large(tune):
    """Ranks read their edges in several blocks, and share a few levels of communities."""
    tune("layouts.on_host.csr.BLOCK_ENTRIES", 5000)
    tune("algos.communities.streamed.split_level.MAX_COPIED_ENTRIES", 1000)


@pytest.mark.parametrize(
    ("ranks", "name"), [(1, "ring8"), (2, "kron10"), (3, "geo10"), (4, "social10")]
)
def test_every_function_on_several_ranks(ranks, name, device):
    assert_like_resident(gg.Graph(looped(name), device=[device] * ranks), CALLS)


@pytest.mark.parametrize("balance", ["edges", "vertices"])
@pytest.mark.parametrize("partition", PARTITIONS)
@pytest.mark.parametrize(("ranks", "name"), [(2, "road10"), (3, "social9"), (4, "kron10")])
def test_every_partition(ranks, name, partition, balance, device):
    matrix = graphs.one_way(looped(name)) if balance == "edges" else looped(name)
    graph = gg.Graph(matrix, device=[device] * ranks, partition=partition, balance=balance)
    assert_like_resident(graph, TRAVERSALS.keys() - {"widest", "walks"})


@pytest.mark.parametrize(("ranks", "name"), [(1, "kron11"), (1, "social11"), (3, "geo10")])
def test_the_vertex_data_and_a_tenth_of_the_edges_are_enough(ranks, name, device):
    matrix = looped(name)
    graph = gg.Graph(matrix, device=[device] * ranks, memory=tight(matrix, device))
    assert_like_resident(graph, STREAMED.keys() - COLUMNS.keys())
    for call in COLUMNS:
        graph = gg.Graph(matrix, device=[device] * ranks, memory=tight(matrix, device, call))
        assert_like_resident(graph, [call])


@pytest.mark.parametrize("name", ["kron16", "social16", "road18"])
def test_the_allocator_stays_within_the_budget(name, gpu):
    import cupy

    matrix, default = graphs.build(name, cupy), cupy.get_default_memory_pool()
    resident = gg.Graph(matrix, device=gpu)
    for name, call in STREAMED.items():
        expected = call(resident)
        default.free_all_blocks()
        before, graph = default.total_bytes(), gg.Graph(matrix, memory=tight(matrix, gpu, name))
        assert_alike(call(graph), expected, TOLERANCES.get(name, 0))
        assert graph._placed.device._pool.total_bytes() <= tight(matrix, gpu, name)
        assert default.total_bytes() == before


def test_garbage_does_not_count_against_a_budget(gpu, request):
    matrix = looped("kron11")
    graph = gg.Graph(matrix, memory=tight(matrix, gpu))
    assert_like_resident(graph, ["predecessors"])
    gc.disable()
    request.addfinalizer(gc.enable)
    with graph._placed.device.active():
        cycle = [graph._placed.device.xp.empty(graph._placed.device.spare_bytes(), np.uint8)]
        cycle.append(cycle)
        del cycle
    assert_like_resident(graph, ["predecessors"])


def test_without_a_budget_edges_stream_when_memory_runs_out(gpu):
    import cupy

    matrix, pool = graphs.build("social16", cupy), cupy.get_default_memory_pool()
    expected = [call(gg.Graph(matrix)) for call in STREAMED.values()]
    pool.free_all_blocks()
    held = pool.total_bytes()
    pool.set_limit(held + tight(matrix, gpu))
    try:
        graph = gg.Graph(matrix)
        for (name, call), answer in zip(STREAMED.items(), expected, strict=True):
            pool.free_all_blocks()
            pool.set_limit(held + tight(matrix, gpu, name))
            assert_alike(call(graph), answer, TOLERANCES.get(name, 0))
    finally:
        pool.set_limit(0)


def test_a_budget_that_was_too_small_is_not_tried_again(gpu, caplog):
    matrix = graphs.build("social12")
    graph = gg.Graph(matrix, device=gpu, memory=tight(matrix, gpu))
    with caplog.at_level(logging.INFO, "gpugraph"):
        assert_like_resident(graph, ["louvain"] * 2)
    assert caplog.text.count("leaving the edges on the host") == 1


@pytest.mark.usefixtures("streaming")
def test_edges_that_are_too_many_to_pin(gpu, tune):
    tune("runtime.gpu.Gpu.may_pin", lambda *_: False)
    graph = gg.Graph(looped("kron9"), device=gpu, memory=10**8)
    assert_like_resident(graph, ["sssp", "pagerank", "triangles", "leiden"])


@pytest.mark.parametrize("name", [name for name in CALLS if name != "degree"])  # the host does that
def test_too_little_for_the_vertex_data_says_what_is_needed(name, device):
    graph = gg.Graph(looped("road14"), device=device, memory=30_000)
    with pytest.raises(MemoryError, match=r"needs (at least )?[\d,]+ bytes .* 30,000 bytes are"):
        CALLS[name](graph)


@pytest.mark.usefixtures("streaming")
@pytest.mark.parametrize(
    ("names", "methods"),
    [
        (["bfs", "sssp", "components", "pagerank"], reference.SWEEP_METHODS),
        (["common_neighbors", "scan"], reference.COUNTING_METHODS),
        (["louvain", "leiden"], reference.COMMUNITY_METHODS),
    ],
)
@pytest.mark.parametrize("memory", [None, 10**8], ids=["kept", "streamed"])
def test_named_methods(memory, names, methods, device):
    graph = gg.Graph(looped("kron9"), device=[device] * 2, memory=memory)
    for method in methods[1:]:
        assert_like_resident(graph, names, method=method)


@pytest.mark.parametrize("check", programs.CHECKS)
def test_users_programs(check, device, monkeypatch):
    def on_a_grid(matrix, *arguments, run=gg.run, **options):
        return run(gg.Graph(matrix, device=[device] * 4, partition="cvc"), *arguments, **options)

    monkeypatch.setattr(gg, "run", on_a_grid)
    check(graphs.one_way(graphs.build("kron7")))


@pytest.mark.parametrize("dense", reference.TINY.values(), ids=reference.TINY)
def test_more_ranks_than_vertices(dense, device):
    graph = gg.Graph(np.array(dense, float), device=[device] * 4, partition="cvc")
    assert_like_resident(graph, CALLS.keys() - (NEED_A_VERTEX if not len(dense) else set()))


@pytest.mark.usefixtures("streaming")
@settings(max_examples=25)
@given(
    matrix=weighted_matrices() | undirected_matrices(),
    ranks=st.integers(1, 4),
    partition=st.sampled_from(PARTITIONS),
    memory=st.sampled_from([None, 10**8]),
)
def test_random_graphs(matrix, ranks, partition, memory, device):
    graph = gg.Graph(matrix, device=[device] * ranks, partition=partition, memory=memory)
    assert_like_resident(graph, STREAMED)


@pytest.mark.parametrize("shape", [reference.star, reference.two_hubs, reference.path])
def test_awkward_shapes(shape, device):
    matrix = shape(3000)
    graph = gg.Graph(matrix, device=[device] * 2, memory=2 * tight(matrix, device))
    assert_like_resident(graph, STREAMED.keys() - {"widest", "pagerank", *COLUMNS})
    for call in COLUMNS:
        graph = gg.Graph(matrix, device=[device] * 2, memory=2 * tight(matrix, device, call))
        assert_like_resident(graph, [call])


def test_weighted_searches_split_their_sources(device):
    matrix = graphs.build("geo8")
    graph = gg.Graph(matrix, device=[device] * 3)
    reference.assert_shares(graph, reference.igraph_bc(matrix, False), weighted=True)
    assert_like_resident(graph, SEARCHES)


def test_an_error_on_one_thread_ends_them_all(device, monkeypatch):
    graph, threads = gg.Graph(looped("road10"), device=[device] * 3), threading.active_count()
    steps = path_kernels(graph._placed.device)

    def fail(*_):
        raise OSError("the card fell out")

    with monkeypatch.context() as patch:
        patch.setattr(steps, "prepare_chunks", lambda *_: fail)  # only the source's rank calls it
        with pytest.raises(OSError, match="the card fell out"):
            gg.bfs(graph, 0)
    assert threading.active_count() == threads
    assert_same(gg.bfs(graph, 0), reference.depths(looped("road10"), 0))


@pytest.mark.usefixtures("streaming")
@pytest.mark.parametrize("ranks", [1, 3])
def test_the_next_call_works_after_ctrl_c(ranks, device, ctrl_c_after):
    graph = gg.Graph(looped("kron10"), device=[device] * ranks, memory=10**8)
    endless = gg.VertexProgram(lambda value: value, "max", lambda value: value + 1)
    gg.run(graph, endless, 0, max_iter=1)
    ctrl_c_after(0.3)
    with pytest.raises(KeyboardInterrupt):
        gg.run(graph, endless, 0, max_iter=10**5)
    assert (gg.run(graph, endless, 0, max_iter=9).values == 9).all()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"device": []}, ValueError, "one or more"),
        ({"device": ["cpu", "cuda"]}, ValueError, "only 'cpu'"),
        ({"device": ["cpu", 0]}, TypeError, "not a device"),
        ({"partition": "OEC"}, ValueError, "'oec', 'iec', 'cvc'"),
        ({"balance": None}, ValueError, "'edges', 'vertices'"),
        ({"comm": "world"}, TypeError, "mpi4py communicator"),
    ],
)
def test_bad_placement(options, error, message):
    with pytest.raises(error, match=message):
        gg.Graph(sp.eye_array(2), **options)
