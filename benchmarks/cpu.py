"""Times the CPU back end beside other libraries, checks their answers, and prints Markdown tables.

python -m benchmarks.cpu [--tables ...] [--calls ...] [--graphs ...] [--libraries ...]

Times are in milliseconds. Each peer starts from its own loaded graph. gpugraph is timed on a
`Graph` that it has used before, and from the SciPy matrix. NUMBA_NUM_THREADS sets the threads.
"""

import argparse
import functools
import statistics
import time
import warnings
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import event

import gpugraph as gg
from benchmarks import peers
from benchmarks.peers import Calls, Subject
from benchmarks.timing import MAX_ROUNDS, in_milliseconds

SECONDS_PER_CELL = 0.5  # a call is repeated until it has taken so long, so a slow one is made once
SETTLING_SECONDS = 0.02  # in which the threads of the library before go to sleep

SINGLE_PASS = ["bfs", "sssp", "pagerank", "connected_components", "clustering", "scan"]
RECOMMENDING = [
    "personalized_pagerank, one seed",
    f"personalized_pagerank, {peers.SEEDS} seeds",
    "pair_similarity, jaccard",
    "pair_similarity, adamic_adar",
    "random_walks",
    "most_similar",
    "layout",
]
TABLES = {
    "basics": {
        "social12": ["bc", "closeness"],
        "road12": ["bc", "bc, weighted", "closeness"],
        "social18": SINGLE_PASS,
        "road18": SINGLE_PASS,
        "social16": ["louvain", "leiden"],
    },
    "structure": {
        "web18": ["strong_components", "core_number", "eigenvector", "hits"],
        "oneway18": ["strong_components"],
        "kron18": ["core_number", "spanning_forest", "eigenvector"],
        "social18": ["core_number", "spanning_forest", "eigenvector", "katz"],
        "road18": ["core_number", "spanning_forest", "eigenvector"],
    },
    "recommending": {"kron14": RECOMMENDING, "road16": RECOMMENDING},
    "communities": {
        "follows16": ["leiden_multiplex"],
        "social16": ["leiden_multiplex, CPM"],
        "social16+follows16": ["leiden_multiplex"],
        "ring6": ["leiden_multiplex"],
    },
}


class Column(NamedTuple):
    title: str
    load: Callable[[Subject], Calls]
    tables: tuple[str, ...] = ("basics", "structure", "recommending")
    max_rounds: int = MAX_ROUNDS


OURS = [Column("On a `Graph`", peers.on_a_graph), Column("From the matrix", peers.from_the_matrix)]
PEERS = {
    "igraph": Column("igraph", peers.igraph),
    "networkit": Column("NetworKit", peers.networkit),
    "scipy": Column("SciPy", peers.scipy, ("basics", "structure")),
    "networkx": Column("NetworkX", peers.networkx, ("basics",)),
    "leidenalg": Column("leidenalg", peers.leidenalg, ("communities",), max_rounds=1),
}
QUICK_PEERS = ["igraph", "networkit", "scipy"]  # the other two take minutes


def measure(call: Callable[[], Any], max_rounds: int) -> tuple[float, Any]:
    """The call's median seconds, and its answer. A call that loads a kernel does not count."""
    times: list[float] = []
    time.sleep(SETTLING_SECONDS)
    while len(times) < max_rounds and sum(times) < SECONDS_PER_CELL:
        with event.install_recorder("numba:compiler_lock") as loading:
            began = time.perf_counter()
            answer = call()
            seconds = time.perf_counter() - began
        if not loading.buffer:
            times.append(seconds)
    return statistics.median(times), answer


def agrees(function: str, answer: np.ndarray, expected: np.ndarray) -> bool:
    if function.endswith("components"):
        pairs = np.unique(answer.astype(np.int64) << 32 | expected)
        return len(pairs) == len(np.unique(answer)) == expected.max() + 1
    if function == "pagerank":
        return abs(answer - expected).sum() < 20 * peers.TOL
    if function in ("eigenvector", "hits", "katz"):
        peaks = [abs(scores).max() / np.linalg.norm(scores) for scores in (answer, expected)]
        return bool(np.isclose(*peaks, rtol=1e-3))
    if function in ("personalized_pagerank", "pair_similarity"):  # NetworKit sorts the pairs
        return bool(np.isclose(answer.sum(), expected.sum(), rtol=1e-3))
    is_reached = (expected >= 0) & (expected < np.inf)
    return np.allclose(answer[is_reached], expected[is_reached], 1e-9, 1e-9)


def note(function: str, subject: Subject, answer: np.ndarray, expected: np.ndarray) -> str:
    """What follows the time: the quality of communities, or that the answer is not gpugraph's."""
    if function in ("louvain", "leiden"):
        return f", {gg.modularity(subject.matrix, answer, weighted=False, device='cpu'):.4f}"
    if function == "leiden_multiplex":
        return f", {answer:,.7g}"
    return "" if agrees(function, answer, expected) else ", differs"


def print_table(rows: dict[str, list[str]], columns: list[Column]) -> None:
    print("| Call | Graph |", " | ".join(column.title for column in columns), "|")
    print("| --- | --- |" + " --: |" * len(columns))
    for name, tasks in rows.items():
        libraries = [load(column.load, name) for column in columns]
        for task in tasks:
            function, comma, variant = task.partition(",")
            expected = np.asarray(libraries[0][task]())  # this also makes the layouts
            cells = [f"`{function}`{comma}{variant}", Path(name).name]
            for column, calls in zip(columns, libraries, strict=True):
                if task in calls:
                    seconds, answer = measure(calls[task], column.max_rounds)
                    remark = note(function, subject_of(name), np.asarray(answer), expected)
                    cells.append(in_milliseconds(seconds) + remark)
                else:
                    cells.append("")
            print("|", " | ".join(cells), "|", flush=True)
    print()


subject_of = functools.cache(Subject)


@functools.cache
def load(library: Callable[[Subject], Calls], name: str) -> Calls:
    return library(subject_of(name))


def chosen_rows(table: str, functions: list[str], names: list[str]) -> dict[str, list[str]]:
    """The table's tasks by graph. Other graphs, if any are named, each get all of its tasks."""
    every_task = list(dict.fromkeys(chain(*TABLES[table].values())))
    rows = {
        name: [task for task in tasks if task.partition(",")[0] in functions]
        for name, tasks in [(name, every_task) for name in names] or TABLES[table].items()
    }
    return {name: tasks for name, tasks in rows.items() if tasks}


def main() -> None:
    every_task = (task for rows in TABLES.values() for tasks in rows.values() for task in tasks)
    functions = sorted({task.partition(",")[0] for task in every_task})
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--calls", nargs="+", choices=functions, default=functions)
    parser.add_argument("--graphs", nargs="+", default=[], help="names or files, in place of ours")
    parser.add_argument("--libraries", nargs="*", choices=PEERS, default=QUICK_PEERS)
    options = parser.parse_args()

    warnings.filterwarnings("ignore", module="benchmarks.peers")  # igraph's, on scores of zero
    print(f"{numba.config.NUMBA_NUM_THREADS} threads\n")
    for table in options.tables:
        columns = [PEERS[name] for name in options.libraries if table in PEERS[name].tables]
        if rows := chosen_rows(table, options.calls, options.graphs):
            print_table(rows, OURS + columns)


if __name__ == "__main__":
    main()
