"""Large graphs: streaming, the least memory, the time and traffic of ranks, and over 2³¹ edges.

pytest benchmarks/test_scale.py -s --benchmark-disable
"""

import logging
import statistics
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial
from itertools import product

import numpy as np
import pytest

import gpugraph as gg
from benchmarks import graphs
from benchmarks.subjects import graph_of, matrix_of
from benchmarks.timing import needs_gpu
from gpugraph.layouts.on_host.partitions import PARTITIONS, Part
from gpugraph.runtime import threads
from tests.calls import STREAMED, TOLERANCES, assert_alike
from tests.reference import assert_same

ITERATIONS, SPLIT = 20, "kron20"
TASKS = {
    "bfs": lambda graph, root: gg.bfs(graph, root),
    "components": lambda graph, _: gg.connected_components(graph),
    "pagerank": lambda graph, _: gg.pagerank(graph, weighted=False, tol=0, max_iter=ITERATIONS),
    "triangles": lambda graph, _: gg.triangles(graph),
    "scan": lambda graph, _: gg.scan(graph, 0.3, 5),
    "louvain": lambda graph, _: gg.louvain(graph, weighted=False),
    "leiden": lambda graph, _: gg.leiden(graph, weighted=False),
}
VERTEX_BYTES = dict(zip(TASKS, [16, 16, 40, 32, 40, 96, 112], strict=True))
TASKS["sssp"] = lambda graph, root: gg.sssp(graph, root)
TASKS["bc"] = lambda graph, _: gg.bc(graph, k=4096)


def task_on(name, task):
    root = graphs.root(matrix_of(name))
    return lambda graph: TASKS[task](graph, root)


def seconds(call, *arguments):
    began = time.perf_counter()
    answer = call(*arguments)
    return time.perf_counter() - began, answer


def warm_ms(call, graph):
    """After the calls that compile and pin."""
    times = [seconds(call, graph)[0]]
    while len(times) < 3 or (len(times) < 9 and sum(times[1:]) < 3):
        times.append(seconds(call, graph)[0])
    return 1e3 * statistics.median(times[len(times) // 2 :])


@contextmanager
def bytes_sent():
    """The bytes of device arrays that each rank sends to the others."""
    sent, exchange = Counter(), threads._Threads.exchange

    def counting(comm, device, columns, note=None):
        for column in columns:
            sent[comm.rank] += sum(array.nbytes for array in column) - column[comm.rank].nbytes
        return exchange(comm, device, columns, note)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads._Threads, "exchange", counting)
        yield sent


def traffic_of(call, graph, caplog):
    """Each rank's rounds, bytes sent, and bytes for every mirror."""
    caplog.clear()
    with caplog.at_level(logging.INFO, "gpugraph"):
        call(graph)
    return np.array([record.traffic for record in caplog.records if "traffic" in vars(record)])


@needs_gpu
@pytest.mark.parametrize(
    ("name", "task"),
    [("kron22", task) for task in ("pagerank", "bfs", "components")]
    + [("social22", task) for task in ("triangles", "scan", "louvain", "leiden")]
    + [("kron20", "triangles"), ("road22", "bfs")],
)
def test_a_quarter_of_the_edges_fit(name, task):
    from benchmarks import copies

    matrix, call = matrix_of(name), task_on(name, task)
    graph = gg.Graph(matrix, memory=VERTEX_BYTES[task] * matrix.shape[0] + matrix.nnz)
    resident, streamed = warm_ms(call, graph_of(name, "cuda")), warm_ms(call, graph)
    with copies.counted() as sizes:
        found = call(graph)
    assert_alike(found, call(graph_of(name, "cuda")), 1e-5 * (task == "pagerank"))
    rate = copies.pinned_rate()
    print(
        f"\n{task} {name}: resident {resident:.1f} ms, streamed {streamed:.1f} ms, "
        f"{sum(sizes) / 1e6:,.0f} MB, which take {1e3 * sum(sizes) / rate:.1f} ms at "
        f"{rate / 1e9:.1f} GB/s"
    )


@needs_gpu
@pytest.mark.parametrize(
    ("name", "task"),
    [*product(["social18", "road18"], STREAMED), *product(["follows18"], ["louvain", "leiden"])],
)
def test_least_memory(name, task):
    """Bytes per vertex, besides a tenth of the edges' columns."""
    from benchmarks import copies

    matrix = matrix_of(name)
    expected = STREAMED[task](graph_of(name, "cuda"))
    for each in [*range(8, 128, 4), *range(128, 512, 16)]:
        memory = each * matrix.shape[0] + 4 * matrix.nnz // 10
        try:
            with copies.Peak() as peak:
                found = STREAMED[task](gg.Graph(matrix, memory=memory))
        except MemoryError:
            continue
        finally:
            assert peak.most <= memory
        assert_alike(found, expected, TOLERANCES.get(task, 0))
        return print(f"\n{task} {name}: {each} bytes per vertex")
    pytest.fail("no budget was enough")


@pytest.mark.parametrize("parts", [2, 4, 8, 16, 32, 64])
@pytest.mark.parametrize("partition", PARTITIONS)
def test_traffic_and_balance(partition, parts, caplog):
    """The bytes are counted on the CPU, whose ranks send the same messages."""
    matrix = matrix_of(name := SPLIT)
    graph = gg.Graph(matrix, device=["cpu"] * parts, partition=partition)
    search, sweeps = (traffic_of(task_on(name, t), graph, caplog) for t in ("bfs", "pagerank"))
    own = [
        graph._placed.on_host().layout(Part, "out", rank, parts, partition, "edges")
        for rank in range(parts)
    ]
    most_edges = max(part.outgoing.m for part in own) * parts / matrix.nnz
    print(
        f"\n{partition} {parts}: most edges {most_edges:.3f}"
        f" of the mean, {sum(p.n for p in own) / matrix.shape[0]:.2f} copies of a vertex; per round"
        f" PageRank's busiest rank sends {sweeps[:, 1].max() / ITERATIONS / 1e6:.2f} MB and BFS's"
        f" {search[:, 1].max() / search[0, 0] / 1e6:.2f} MB, in all"
        f" {search[:, 1].sum() / search[:, 2].sum():.1%} of every mirror"
    )


@needs_gpu
@pytest.mark.parametrize("partition", PARTITIONS)
def test_traffic_on_a_shared_gpu(partition, caplog):
    graph = gg.Graph(matrix_of(SPLIT), device=["cuda"] * 4, partition=partition)
    bfs = task_on(SPLIT, "bfs")
    assert_same(bfs(graph), bfs(graph_of(SPLIT, "cuda")))
    _, sent, every_mirror = traffic_of(bfs, graph, caplog).sum(0)
    print(f"\n{partition}: BFS sends {sent:,} bytes, {sent / every_mirror:.1%} of every mirror")


@needs_gpu
@pytest.mark.parametrize(
    ("name", "tasks", "rank_counts"),
    [
        ("social18", "bc", [4]),
        ("kron22", "bfs sssp components pagerank", [4]),
        ("road22", "bfs", [4]),
        ("social22", "pagerank triangles scan louvain leiden", [4]),
        ("kron24", "pagerank", [2, 4, 8]),
        ("social24", "louvain", [2, 4, 8]),
        ("social24", "pagerank", [4]),
    ],
)
def test_ranks_that_share_a_gpu(name, tasks, rank_counts):
    """They take turns, so their time is about the sum of what as many GPUs would spend."""
    matrix = matrix_of(name)
    calls = {task: task_on(name, task) for task in tasks.split()}
    alone = gg.Graph(matrix)
    expected = {task: (call(alone), warm_ms(call, alone)) for task, call in calls.items()}
    del alone
    for ranks in rank_counts:
        graph = gg.Graph(matrix, device=["cuda"] * ranks)
        for task, call in calls.items():
            answer, one_ms = expected[task]
            first, _ = seconds(call, graph)
            with bytes_sent() as sent:
                assert_alike(call(graph), answer, 1e-5 * (task in ("pagerank", "bc")))
            print(
                f"\n{task} {name}: one rank {one_ms:.1f} ms, {ranks} ranks "
                f"{warm_ms(call, graph):.1f} ms after a first call of {first:.1f} s; the busiest "
                f"sends {max(sent.values()) / 1e6:,.0f} MB"
            )


@needs_gpu
@pytest.mark.parametrize("partition", PARTITIONS)
def test_fixed_cost_of_a_round(partition):
    """The graph is so small that its edges take no time."""
    for ranks in 2, 4, 8:
        graph = gg.Graph(matrix_of("kron12"), device=["cuda"] * ranks, partition=partition)
        few, many = (
            warm_ms(partial(gg.pagerank, weighted=False, tol=0, max_iter=rounds), graph)
            for rounds in (2, 2 + ITERATIONS)
        )
        print(f"\n{partition}, {ranks} ranks: {(many - few) / ranks / ITERATIONS:.2f} ms each")


@needs_gpu
def test_over_two_billion_edges():
    from benchmarks.huge import COMMUNITY, Huge

    huge, took = Huge(), {}
    matrix = huge.matrix()
    assert matrix.nnz > 2**31
    took["Graph"], graph = seconds(gg.Graph, matrix)
    assert (graph.directed, graph.n_edges) == (False, matrix.nnz // 2)
    for task in "bfs", "components", "pagerank", "louvain":
        took[task], found = seconds(TASKS[task], graph, huge.n - 1)
        print(f"\n{matrix.nnz:,} entries, seconds so far: {took}")
        if task == "pagerank":
            assert_alike(found, huge.pagerank(ITERATIONS), 1e-5)
        elif task == "louvain":
            planted = huge.modularity(np.arange(huge.n) // COMMUNITY)
            print(f"modularity {found.modularity:.6f}, planted {planted:.6f}")
            assert planted <= found.modularity == pytest.approx(huge.modularity(found.labels), 1e-9)
        else:
            expected = huge.depths(huge.n - 1) if task == "bfs" else huge.components()
            assert_same(found, expected.astype(np.int32))
