"""Looks for cliffs: times `"auto"` beside every named method, on a GPU, over many graphs.

python -m benchmarks.survey [--scales 10 14 18] [--tasks bc bfs] [FILE ...]

Each family is built with a new seed at each scale: as generated, shuffled and directed.
"""

import argparse
import functools
import itertools
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cupy
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from benchmarks.timing import median_seconds, seconds
from tests import reference

SLACK = 1.2  # auto may take this many times as long as the best named method
SMALL_VERTICES, SMALL_SECONDS = 1500, 0.05  # no call on such a graph may take longer
HOPELESS = 3  # a method whose second call takes this many times auto's is not timed again
CASE_SECONDS = 0.02

SEARCHES = {"work-efficient": 2**23, "hybrid": 2**17, "edge-parallel": 2**17}
SWEEPS = dict.fromkeys(["gs", "cw", "vwc"], 2**25)
COUNTS = dict.fromkeys(["merge", "bitmap"], 2**25)


class Task(NamedTuple):
    call: Callable[..., Any]  # of the graph and a vertex of the highest degree
    methods: dict[str, int]  # each with the most entries that it is worth waiting for
    most_vertices: int = 2**31
    takes_directed: bool = True


def from_sources(function: Callable[..., Any], k: int, **fixed: Any) -> Callable[..., Any]:
    def call(graph: Any, _: int, **options: Any) -> Any:
        n = graph.n_vertices if isinstance(graph, gg.Graph) else graph.shape[0]
        return function(graph, k=min(k, n), **fixed, **options)

    return call


def on_whole(function: Callable[..., Any], **fixed: Any) -> Callable[..., Any]:
    return lambda graph, _, **options: function(graph, **fixed, **options)


TASKS = {
    "bc": Task(from_sources(gg.bc, 1024), SEARCHES, 2**20),
    "bc_few": Task(from_sources(gg.bc, 8), SEARCHES),
    "bc_weighted": Task(from_sources(gg.bc, 256, weighted=True), SEARCHES, 2**18),
    "edge_bc": Task(from_sources(gg.edge_bc, 512), SEARCHES, 2**18),
    "closeness": Task(on_whole(gg.closeness), {}, 2**15),
    "bfs": Task(gg.bfs, SWEEPS),
    "sssp": Task(gg.sssp, SWEEPS),
    "predecessors": Task(gg.predecessors, {}),
    "pagerank": Task(on_whole(gg.pagerank, tol=0, max_iter=20), SWEEPS),
    "components": Task(on_whole(gg.connected_components), SWEEPS),
    "triangles": Task(on_whole(gg.triangles), {}, takes_directed=False),
    "common": Task(on_whole(gg.common_neighbors), COUNTS, 2**20, False),
    "scan": Task(on_whole(gg.scan, eps=0.3, mu=5), COUNTS, takes_directed=False),
    "louvain": Task(on_whole(gg.louvain), {"sort": 2**16}, takes_directed=False),
    "leiden": Task(on_whole(gg.leiden), {"sort": 2**16}, takes_directed=False),
}


def subjects(options: argparse.Namespace) -> Iterator[tuple[str, sp.csr_array]]:
    for path in options.files:
        with warnings.catch_warnings(action="ignore"):
            matrix = gg.read(path, duplicates="min").to_scipy()
        matrix.data[matrix.data <= 0] = 1
        yield path.name, matrix
    for shape in options.shapes:
        matrix = getattr(reference, shape)(1000)
        yield f"{shape} of 1,000", reference.with_weights(matrix, range(1, 256), dtype="float32")
    for scale, family in itertools.product(options.scales, options.families):
        matrix = graphs.build(f"{family}{scale}", cupy, seed=scale)
        for form in options.forms:
            reshaped = matrix if form == "plain" else getattr(graphs, form)(matrix, cupy)
            yield f"{family}{scale} {form}", reshaped


def survey(name: str, matrix: sp.csr_array, tasks: list[str]) -> Iterator[tuple[str, list[str]]]:
    """For each task, a line of figures and what is amiss with them."""
    graph, root = gg.Graph(matrix, device="cuda"), graphs.root(matrix)
    for title in tasks:
        task = TASKS[title]
        if graph.n_vertices > task.most_vertices or graph.directed > task.takes_directed:
            continue
        call = functools.partial(task.call, graph, root)
        times = {"auto": warm_seconds(call)}
        for method, most_entries in task.methods.items():
            if matrix.nnz <= most_entries:
                named = functools.partial(call, method=method)
                times[method] = warm_seconds(named, HOPELESS * times["auto"])
        if times["auto"] > SLACK * min(times.values()):  # the first to be timed meets cold caches
            times["auto"] = min(times["auto"], warm_seconds(call))
        faults = ["BEHIND"] * (times["auto"] > SLACK * min(times.values()))
        if graph.n_vertices <= SMALL_VERTICES:
            times["from-matrix"] = warm_seconds(functools.partial(task.call, matrix, root))
            faults += ["SLOW"] * (max(times.values()) > SMALL_SECONDS)
        figures = "  ".join(f"{method} {time * 1e3:.2f}" for method, time in times.items())
        yield f"{name:24} {title:13} {figures}", faults


def warm_seconds(call: Callable[[], Any], hopeless: float = float("inf")) -> float:
    call()
    second = seconds(call)
    return second if second > hopeless else min(second, median_seconds(call, CASE_SECONDS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--scales", nargs="*", type=int, default=[10, 13, 16, 19])
    parser.add_argument("--shapes", nargs="*", default=["path", "star", "clique"])
    parser.add_argument("--families", nargs="+", default=list(graphs.FAMILIES))
    parser.add_argument("--forms", nargs="+", default=["plain", "shuffled", "directed"])
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    options = parser.parse_args()
    cases = amiss = 0
    for name, matrix in subjects(options):
        for line, faults in survey(name, matrix, options.tasks):
            print(line, *faults, flush=True)
            cases, amiss = cases + 1, amiss + bool(faults)
    print(f"{cases} cases, in milliseconds; {amiss} amiss")


if __name__ == "__main__":
    main()
