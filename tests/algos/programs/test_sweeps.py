"""What the traversals share: layouts, tuning options, tiny graphs, memory and Ctrl-C."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import gpugraph as gg
from benchmarks import graphs
from gpugraph.layouts.shards import ShardedEdges, automatic_size
from tests.reference import (
    assert_same,
    components,
    depths,
    distances,
    from_arcs,
    path,
    power_iteration,
)
from tests.strategies import weighted_matrices


def assert_all_right(graph, matrix, **options):
    root = graphs.root(matrix)
    assert_same(gg.bfs(graph, root, **options), depths(matrix, root))
    assert_same(gg.sssp(graph, root, **options), distances(matrix, root).astype(matrix.dtype))
    assert_same(gg.connected_components(graph, **options), components(matrix))
    assert_allclose(
        gg.pagerank(graph, tol=0, max_iter=4, **options), power_iteration(matrix, 4), 2e-6
    )


@given(matrix=weighted_matrices(), size=st.integers(1, 9))
def test_shards_and_windows_match_their_definition(matrix, size, device):
    graph, edges = gg.Graph(matrix, device=device), matrix.tocoo()
    with graph._placed.device.active():
        on_device = graph._placed.on_device()
        fetch = graph._placed.device.download
        gs, cw = ShardedEdges(on_device, size, False), ShardedEdges(on_device, size, True)
        origin, start, target = map(fetch, (gs.origin(on_device), *gs.shards[1:]))
        window_start, first, length, source = map(fetch, gs.windows)
        list_start, list_entry, list_source = map(fetch, cw.windows)
    tails, heads = edges.row[origin], edges.col[origin]
    assert sorted(origin) == list(range(matrix.nnz))
    keys = list(zip(heads // size, tails // size, heads, strict=True))
    assert keys == sorted(keys)
    assert (np.repeat(np.arange(len(start) - 1), np.diff(start)) * size + target == heads).all()
    assert (source == tails % size).all()
    assert (list_source == source[list_entry]).all()
    for shard in range(len(start) - 1):
        expected = np.flatnonzero(tails // size == shard).tolist()
        assert list_entry[list_start[shard] : list_start[shard + 1]].tolist() == expected
        windows = range(window_start[shard], window_start[shard + 1])
        assert [first[w] + step for w in windows for step in range(length[w])] == expected


def test_the_window_table_stays_bounded(device):
    n, m = 20_000_000, 100_000
    graph = gg.Graph(
        from_arcs(*np.random.default_rng(0).integers(n, size=(2, m)), n), device=device
    )
    with graph._placed.device.active():
        on_device = graph._placed.on_device()
        layout = ShardedEdges(on_device, automatic_size(on_device, 4096, 264), False)
    assert len(layout.shards.start) ** 2 > 100 * m
    assert len(layout.windows.first_entry) <= m


@pytest.mark.parametrize(
    "options",
    [
        *({"method": "vwc", "virtual_warp": lanes} for lanes in (2, 4, 8, 16, 32)),
        *(
            {"method": m, "block_size": size}
            for m in ("gs", "cw", "vwc")
            for size in (32, 96, 1024)
        ),
        *({"method": m, "shard_size": size} for m in ("gs", "cw") for size in (1, 37, 3000)),
    ],
    ids=str,
)
def test_tuning_changes_no_answer(options, device):
    matrix = graphs.one_way(graphs.build("kron13"))
    assert_all_right(gg.Graph(matrix, device=device), matrix, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"method": "csr"}, "method='csr'"),
        ({"method": "vwc", "virtual_warp": 3}, "virtual_warp=3 must be"),
        ({"method": "vwc", "virtual_warp": 2.0}, "virtual_warp=2.0 must be"),
        ({"method": "gs", "virtual_warp": 4}, "needs method='vwc'"),
        ({"method": "vwc", "shard_size": 64}, "needs method='gs' or 'cw'"),
        ({"block_size": 64}, "not 'auto'"),
        ({"method": "cw", "block_size": 100}, "block_size=100 must be"),
        ({"method": "cw", "shard_size": 0}, "shard_size=0 must be"),
        ({"progress": 1}, "progress=1"),
    ],
)
def test_bad_tuning(options, words):
    for call in (gg.pagerank, gg.connected_components, lambda graph, **o: gg.bfs(graph, 0, **o)):
        with pytest.raises((TypeError, ValueError), match=words):
            call(path(3), **options)


def test_a_shard_must_fit_in_shared_memory(gpu):
    with pytest.raises(ValueError, match=r"shard_size=60000.*limit is \d+"):
        gg.bfs(path(3), 0, method="gs", shard_size=60_000, device=gpu)


@pytest.mark.parametrize(
    "matrix", [from_arcs([0], [2], 3), sp.csr_array((3, 3)), sp.csr_array((1, 1))]
)
def test_tiny_graphs(matrix, method, device):
    graph = gg.Graph(matrix, device=device)
    assert_all_right(graph, matrix, method=method)
    assert gg.predecessors(graph, 0).tolist() == [-1, -1, matrix.nnz - 1][: matrix.shape[0]]


def test_no_vertices(method, device):
    graph, program = (
        gg.Graph(np.zeros((0, 0)), device=device),
        gg.VertexProgram(lambda: 1, "sum", lambda: 1),
    )
    assert_same(gg.pagerank(graph, method=method), np.zeros(0))
    assert_same(gg.connected_components(graph, method=method), np.zeros(0, np.int32))
    assert_same(gg.run(graph, program, [], method=method).values, np.zeros(0))


@pytest.mark.parametrize("memory", [300_000, 2_000_000, 8_000_000])
def test_a_small_budget_gives_the_same_answer_or_says_what_it_needs(memory, method, device):
    matrix, refusal = graphs.build("kron12"), ""
    try:
        assert_all_right(gg.Graph(matrix, device=device, memory=memory), matrix, method=method)
    except MemoryError as error:
        refusal = str(error)
    assert not refusal or (memory < 8_000_000 and f"{memory:,} bytes are allowed" in refusal)


def test_the_next_call_works_after_ctrl_c(method, device, ctrl_c_after):
    graph = gg.Graph(path(50_000), device=device)
    endless = gg.VertexProgram(lambda value: value, "max", lambda incoming: incoming + 1)
    gg.run(graph, endless, 0, max_iter=1, method=method)
    ctrl_c_after(0.5)
    with pytest.raises(KeyboardInterrupt):
        gg.run(graph, endless, 0, max_iter=10**12, method=method)
    assert (gg.run(graph, endless, 0, max_iter=9, method=method).values == 9).all()


def test_progress(capsys, device):
    graph = gg.Graph(path(9), device=device)
    gg.pagerank(graph, tol=0, max_iter=7, progress=True)
    assert "7sweep" in capsys.readouterr().err
    for search in (gg.bfs, gg.sssp, gg.predecessors):
        search(graph, 0, progress=True)
        assert "1batch" in capsys.readouterr().err
