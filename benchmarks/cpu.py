"""Times the CPU back end beside other libraries, checks their answers, and prints Markdown rows.

python -m benchmarks.cpu [LIBRARY ...]

gpugraph starts from the SciPy matrix, and each peer from its own loaded graph.
"""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs, peers
from benchmarks.timing import SECONDS_PER_CASE, in_milliseconds, median_seconds

LIBRARIES = ["igraph", "networkit", "networkx", "scipy"]
SINGLE_PASS = ["bfs", "sssp", "pagerank", "connected_components", "clustering"]
ROWS = {
    "social12": ["bc", "closeness"],
    "road12": ["bc", "bc, weighted"],
    "social18": SINGLE_PASS,
    "road18": SINGLE_PASS,
    "social16": ["louvain", "leiden"],
}


def ours(matrix: sp.csr_array, root: int) -> dict[str, Callable[[], Any]]:
    def on_cpu(function: Callable[..., Any], *arguments: Any, **options: Any) -> Callable[[], Any]:
        return functools.partial(function, matrix, *arguments, device="cpu", **options)

    return {
        "bc": on_cpu(gg.bc),
        "bc, weighted": on_cpu(gg.bc, weighted=True),
        "closeness": on_cpu(gg.closeness),
        "bfs": on_cpu(gg.bfs, root),
        "sssp": on_cpu(gg.sssp, root),
        "pagerank": on_cpu(gg.pagerank, weighted=False, tol=peers.PAGERANK_TOL),
        "connected_components": on_cpu(gg.connected_components),
        "clustering": on_cpu(gg.clustering),
        "louvain": lambda: on_cpu(gg.louvain, weighted=False)().labels,
        "leiden": lambda: on_cpu(gg.leiden, weighted=False)().labels,
    }


def cell(task: str, call: Callable[[], Any], matrix: sp.csr_array, expected: np.ndarray) -> str:
    """The time, and for communities the modularity. A call that takes long is made only once."""
    began, answer = time.perf_counter(), call()
    seconds, answer = time.perf_counter() - began, np.asarray(answer)
    shown = in_milliseconds(seconds if seconds > SECONDS_PER_CASE else median_seconds(call))
    if task in ("louvain", "leiden"):
        return f"{shown}, {gg.modularity(matrix, answer, weighted=False, device='cpu'):.4f}"
    if task == "connected_components":
        pairs = np.unique([answer, expected], axis=1)
        assert pairs.shape[1] == len(np.unique(answer)) == expected.max() + 1
    elif task == "pagerank":
        assert abs(answer - expected).sum() < 20 * peers.PAGERANK_TOL
    else:
        is_reached = (expected >= 0) & (expected < np.inf)
        np.testing.assert_allclose(answer[is_reached], expected[is_reached], 1e-9, 1e-9)
    return shown


def main() -> None:
    names = sys.argv[1:] or LIBRARIES
    print(f"| Call | Graph | gpugraph, {numba.get_num_threads()} threads |", " | ".join(names), "|")
    for name, tasks in ROWS.items():
        matrix = graphs.build(name)
        loaders = [ours, *(getattr(peers, library) for library in names)]
        libraries = [load(matrix, graphs.root(matrix)) for load in loaders]
        for task in tasks:
            expected = libraries[0][task]()
            cells = [
                cell(task, calls[task], matrix, expected) if task in calls else ""
                for calls in libraries
            ]
            print("|", " | ".join([task, name, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
