"""Long runs that look for what the tests are too short to meet.

    python -m benchmarks.soak agree   # random graphs: the GPU against the CPU back end
    python -m benchmarks.soak leaks   # repeated calls: memory must stay flat

Both exit with 1 if they find something. Several processes can share a run through --shard.
"""

import argparse
import gc
import math
import os
import sys
import time
from functools import partial
from pathlib import Path

import networkx as nx
import numba
import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from gpugraph.algos.communities import multilevel
from gpugraph.runtime import tuning
from tests.calls import (
    BRIEF,
    CALLS,
    NAMED_METHODS,
    NEED_A_VERTEX,
    ROWS,
    TOLERANCES,
    UNDIRECTED,
    assert_alike,
)

USUAL_TRIVIAL_WORK = tuning.GPU_TRIVIAL_WORK
SMALL_VERTICES = 300  # most graphs have fewer
LARGE_VERTICES = 4000  # the others have fewer than this
LARGE_SHARE = 0.03  # of the graphs
MAX_MISMATCHES = 50  # after a fault on the device, every call fails

LEAK_GRAPH = "ring15"  # a value for each row takes 128 KiB or more, so results come back pinned
WARM_UP_CALLS = 20
# Pools take another block now and then. One lost result in each of 1,000 calls is 125 MiB.
ALLOWED_GROWTH_BYTES = {"used": 0, "pooled": 16 << 20, "pinned": 16 << 20, "host": 64 << 20}


def planted(n, seed):
    size = math.isqrt(n)
    return nx.planted_partition_graph(n // size, size, 0.5, 1 / n, seed)


def disconnected(n, seed):
    parts = nx.path_graph(n // 4), nx.empty_graph(n // 4), planted(n - n // 4 * 2, seed)
    return nx.disjoint_union_all(parts)


SHAPES = {
    "edgeless": lambda n, seed: nx.empty_graph(n),
    "path": lambda n, seed: nx.path_graph(n),
    "cycle": lambda n, seed: nx.cycle_graph(n),
    "star": lambda n, seed: nx.star_graph(n - 1),
    "grid": lambda n, seed: nx.grid_2d_graph(math.isqrt(n), n // math.isqrt(n)),
    "tree": lambda n, seed: nx.random_labeled_tree(n, seed=seed),
    "clique": lambda n, seed: nx.complete_graph(min(n, 150)),
    "bipartite": lambda n, seed: nx.bipartite.random_graph(n // 3, n - n // 3, 9 / (n + 9), seed),
    "sparse G(n, p)": lambda n, seed: nx.fast_gnp_random_graph(n, 2 / n, seed),
    "dense G(n, p)": lambda n, seed: nx.fast_gnp_random_graph(n, 30 / (n + 30), seed),
    "power law": lambda n, seed: nx.barabasi_albert_graph(n + 3, 3, seed),
    "planted": planted,
    "disconnected": disconnected,
}
WEIGHTS = {
    "equal": lambda random, count: np.ones(count),
    "integer": lambda random, count: random.integers(1, 4, count),  # so that paths tie
    "float32": lambda random, count: random.uniform(0.5, 3, count).astype(np.float32),
    "float64": lambda random, count: random.uniform(0.5, 3, count),
}


def random_matrix(random):
    """A matrix, and a few words about it."""
    shape = str(random.choice(list(SHAPES)))
    kind = str(random.choice(list(WEIGHTS)))
    is_large, is_directed, is_looped, is_shuffled = random.random(4) < (LARGE_SHARE, 0.3, 0.3, 0.5)
    if is_large:
        n = int(random.integers(SMALL_VERTICES, LARGE_VERTICES))
    else:
        n = int(SMALL_VERTICES * random.random() ** 2)
    network = SHAPES[shape](n, int(random.integers(2**31))) if n else nx.Graph()
    network = nx.convert_node_labels_to_integers(network)
    n = len(network)
    if is_looped:
        network.add_edges_from((v, v) for v in np.flatnonzero(random.random(n) < 0.2).tolist())
    edges = np.array(network.edges, np.int32).reshape(-1, 2)
    if is_shuffled:
        edges = random.permutation(n).astype(np.int32)[edges]
    weights = WEIGHTS[kind](random, len(edges))
    is_proper = edges[:, 0] != edges[:, 1]
    arcs = np.concatenate([edges, edges[is_proper, ::-1]])
    weights = np.concatenate([weights, weights[is_proper]])
    is_kept = random.random(len(arcs)) < (0.7 if is_directed else 1)
    matrix = sp.csr_array((weights[is_kept], tuple(arcs[is_kept].T)), shape=(n, n))
    return matrix, f"{shape}, {n} vertices, {matrix.nnz} entries, {kind} weights"


def questions(graph, random):
    """Calls, as a name and options. With each come the methods that must give its answer."""
    is_small = graph.n_vertices <= SMALL_VERTICES
    for name in CALLS:
        if graph.directed and name in UNDIRECTED:
            continue
        if not graph.n_vertices and name in NEED_A_VERTEX:
            continue
        parameters = ROWS[name].parameters
        methods = NAMED_METHODS.get(name, [])
        weightings = [{"weighted": False}, {"weighted": True}]
        for options in weightings if "weighted" in parameters else [{}]:
            if name == "pagerank":
                yield name, options | {"tol": 1e-10}, []
                options |= {"tol": 0, "max_iter": 8}
            elif name == "widest":  # one type of weight, since programs compile in every process
                options["edge_data"] = {"weight": graph.to_scipy().data.astype(float)}
            elif "k" in parameters:
                options["k"] = graph.n_vertices if is_small else 8
            elif "source" in parameters or name == "accessibility":
                options["cutoff"] = float(random.choice([0, 2.5, 9, math.inf]))
            elif "cutoff" in parameters:
                options["cutoff"] = math.inf if is_small else 4
            elif "seed" in parameters and name != "walks":  # that program draws nothing
                options["seed"] = int(random.integers(100))
            if directions := ROWS[name].choices.get("direction"):
                options["direction"] = str(random.choice(list(directions)))
            yield name, options, methods


def outcome(call, *arguments, **options):
    """The call's result, or the error that it raised."""
    try:
        return call(*arguments, **options)
    except Exception as error:
        return error


def mismatch(found, expected, tolerance):
    """How two outcomes differ, or None. No call here should raise."""
    for side, one in (("the reference", expected), ("the call", found)):
        if isinstance(one, Exception):
            return f"{side} raised {one!r}"[:400]
    error = outcome(assert_alike, found, expected, tolerance)
    return error and " ".join(f"differs: {error}".split())[:400]


def compare(matrix, device, random):
    """For each call on this matrix: what it was, and its mismatch or None."""
    reference = gg.Graph(matrix, device="cpu")
    graph = outcome(gg.Graph, matrix, device=device)
    if isinstance(graph, Exception):
        yield "Graph", mismatch(graph, reference, 0)
        return
    built = [(one.directed, one.n_edges, one.to_scipy()) for one in (graph, reference)]
    yield "Graph", mismatch(*built, 0)
    # With no work trivial, "auto" searches as it would on a large graph.
    tuning.GPU_TRIVIAL_WORK = 0 if random.random() < 0.5 else USUAL_TRIVIAL_WORK
    asked = list(questions(reference, random))
    random.shuffle(asked)  # so that each call meets the layouts that others have left
    for name, options, methods in asked:
        expected = outcome(CALLS[name], reference, **options)
        for named in [{}, *({"method": method} for method in methods)]:
            found = outcome(CALLS[name], graph, **options, **named)
            shown = {key: value for key, value in (options | named).items() if key != "edge_data"}
            yield f"{name} {shown}", mismatch(found, expected, TOLERANCES.get(name, 0))


def agree(options):
    """Compare the device with the CPU on random graphs. Returns the number of mismatches."""
    numba.set_num_threads(1)  # the other cores are for the other shards
    began = time.perf_counter()
    done = calls = mismatches = 0
    for seed in range(options.seed, options.seed + options.graphs)[options.shard]:
        if time.perf_counter() - began > options.seconds or mismatches >= MAX_MISMATCHES:
            break
        random = np.random.default_rng(seed)
        matrix, about = random_matrix(random)
        for call, problem in compare(matrix, options.device, random):
            calls += 1
            if problem:
                mismatches += 1
                print(f"agree --graphs 1 --seed {seed} ({about}): {call} {problem}", flush=True)
        done += 1
    seconds = time.perf_counter() - began
    print(f"{done:,} graphs, {calls:,} calls, {mismatches:,} mismatches, {seconds:.0f} s")
    return mismatches


def host_meter():
    """The bytes that this process holds in the host's memory."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {"host": pages * os.sysconf("SC_PAGE_SIZE")}


def gpu_meter():
    """A function that gives the bytes of each kind. The driver's figure is for all processes."""
    import cupy

    def pin(size):
        pinned.append(size)
        memory = cupy.cuda.PinnedMemory(size, cupy.cuda.runtime.hostAllocPortable)
        return cupy.cuda.PinnedMemoryPointer(memory, 0)

    def read():
        host = host_meter()
        free, total = cupy.cuda.runtime.memGetInfo()
        sizes = {"used": pool.used_bytes(), "pooled": pool.total_bytes(), "driver": total - free}
        return sizes | {"pinned": sum(pinned)} | host

    pool = cupy.get_default_memory_pool()
    pinned = []
    # CuPy's own pool of pinned memory does not say how much it holds.
    cupy.cuda.set_pinned_memory_allocator(cupy.cuda.PinnedMemoryPool(pin).malloc)
    return read


def leaks(options):
    """Repeat each call, and compare memory before and after. Returns how many grew."""
    os.environ["GPUGRAPH_DEVICE"] = options.device  # for the calls on a bare matrix
    meter = host_meter if options.device == "cpu" else gpu_meter()
    matrix = graphs.build(LEAK_GRAPH)
    grown = 0
    for name in options.functions[options.shard]:
        call = partial(CALLS[name], **BRIEF.get(name, {}))
        for kind, subject in (("Graph", gg.Graph(matrix)), ("matrix", matrix)):
            readings = []
            for count in WARM_UP_CALLS, options.calls:
                for _ in range(count):
                    call(subject)
                readings.append(meter())
            before, after = readings
            growth = [
                key
                for key in after
                if after[key] - before[key] > ALLOWED_GROWTH_BYTES.get(key, math.inf)
            ]
            sizes = ", ".join(f"{key} {before[key] >> 10} > {after[key] >> 10}" for key in after)
            verdict = f"GREW in {', '.join(growth)}" if growth else "flat"
            print(f"{name} on a {kind}: {verdict}. KiB: {sizes}", flush=True)
            grown += bool(growth)
    return grown


def shard(text):
    """From "i/k", the slice that takes every k-th item, starting at i."""
    number, count = map(int, text.split("/"))
    if not 0 <= number < count:
        raise ValueError(text)
    return slice(number, None, count)


def parse():
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--device", default="cuda", choices=["cuda", "cpu"])
    shared.add_argument("--shard", type=shard, default="0/1", help="i/k: share i of k, from 0")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("agree", parents=[shared])
    command.add_argument("--graphs", type=int, default=2000, help="over all shards")
    command.add_argument("--seed", type=int, default=0, help="of the first graph")
    command.add_argument("--seconds", type=float, default=math.inf, help="then start no more")
    command.set_defaults(run=agree)
    command = commands.add_parser("leaks", parents=[shared])
    command.add_argument("--calls", type=int, default=1000)
    command.add_argument("--functions", nargs="+", choices=CALLS, default=list(CALLS))
    command.set_defaults(run=leaks)
    return parser.parse_args()


if __name__ == "__main__":
    multilevel.MAX_RUNS = 1  # further runs only repeat the first with other seeds
    options = parse()
    sys.exit(bool(options.run(options)))
