"""Looks for cliffs: times every function on a GPU, beside its named methods, over many graphs.

python -m benchmarks.survey [--scales 10 14 18] [--tasks bc bfs] [FILE ...]

Each family is built with a new seed at each scale: as generated, shuffled and directed. On
the awkward shapes, where the named methods would take hours, the CPU stands in their place.
"""

import argparse
import functools
import itertools
import math
import signal
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import cupy
import scipy.sparse as sp

import gpugraph as gg
from benchmarks import graphs
from benchmarks.shapes import SHAPES
from benchmarks.survey_tasks import TASKS, Inputs
from benchmarks.timing import median_seconds, seconds
from tests import reference

FORMS = {"shuffled": graphs.shuffled, "directed": graphs.one_way}
SLACK = 1.2  # auto may take this many times as long as the best named method
SMALL_VERTICES = 1500
SMALL_SECONDS = 0.02  # no call on a `Graph` of up to SMALL_VERTICES may take longer
CLIFF_FACTOR, CLIFF_SECONDS = 3, 0.05  # auto may take so many times as long as the CPU, and so much
HOPELESS = 3  # a method whose second call takes this many times auto's is not timed again
CASE_SECONDS = 0.02  # for how long each call is repeated

# The most entries on which each named method is worth waiting for.
MAX_ENTRIES = {"work-efficient": 2**23, "hybrid": 2**17, "edge-parallel": 2**17, "sort": 2**16}
USUAL_MAX_ENTRIES = 2**25

Finding = tuple[str, list[str]]  # a line of figures, and what is amiss with them


class TooLong(KeyboardInterrupt):
    """It stops a call as Ctrl-C would."""


def subjects(options: argparse.Namespace) -> Iterator[tuple[str, sp.csr_array]]:
    """Each graph to time, with its title."""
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
            reshaped = matrix if form == "plain" else FORMS[form](matrix, cupy)
            yield f"{family}{scale} {form}", reshaped


def survey(name: str, matrix: sp.csr_array, options: argparse.Namespace) -> Iterator[Finding]:
    """Each task on this graph."""
    graph = gg.Graph(matrix, device="cuda")
    inputs = Inputs(matrix, graphs.root(matrix))
    timed = functools.partial(warm_seconds, limit=options.limit)
    for title in options.tasks:
        task = TASKS[title]
        if graph.n_vertices > task.max_vertices or (graph.directed and task.row.needs_undirected):
            continue
        call = functools.partial(task.call, graph, inputs)
        times = {"auto": timed(call)}
        for method in () if options.auto_only else task.row.methods[1:]:
            is_fit = "error" not in task.arguments
            if is_fit and matrix.nnz <= MAX_ENTRIES.get(method, USUAL_MAX_ENTRIES):
                named = functools.partial(call, method=method)
                times[method] = timed(named, hopeless=HOPELESS * times["auto"])
        if times["auto"] > SLACK * min(times.values()):  # the first to be timed meets cold caches
            times["auto"] = min(times["auto"], timed(call))
        faults = ["BEHIND"] * (times["auto"] > SLACK * min(times.values()))
        is_small = graph.n_vertices <= SMALL_VERTICES and task.function is not gg.layout
        if (is_small and max(times.values()) > SMALL_SECONDS) or times["auto"] == math.inf:
            faults.append("SLOW")
        figures = "  ".join(f"{method} {time * 1e3:.2f}" for method, time in times.items())
        yield f"{name:24} {title:16} {figures}", faults


def survey_awkward(shape: str, options: argparse.Namespace) -> Iterator[Finding]:
    """The same for one of SHAPES, with the CPU as the rival."""

    @functools.cache
    def loaded(n: int) -> tuple[Inputs, gg.Graph, gg.Graph]:
        matrix = SHAPES[shape](n)
        return Inputs(matrix, 0), gg.Graph(matrix, device="cuda"), gg.Graph(matrix, device="cpu")

    for title in options.tasks:
        task = TASKS[title]
        inputs, *rivals = loaded(min(options.awkward_size, task.max_vertices))
        if rivals[0].directed and task.row.needs_undirected:
            continue
        on_gpu, on_cpu = (functools.partial(task.call, graph, inputs) for graph in rivals)
        auto = warm_seconds(on_gpu, options.limit)
        line = f"{shape:24} {title:16} auto {auto * 1e3:.2f}"
        if auto <= CLIFF_SECONDS:  # which is no cliff, however quick the CPU is
            yield line, []
        else:
            cpu = warm_seconds(on_cpu, options.limit)
            yield (
                f"{line}  cpu {cpu * 1e3:.2f}",
                ["CLIFF"] * (auto >= CLIFF_FACTOR * cpu + CLIFF_SECONDS),
            )


def warm_seconds(call: Callable[[], Any], limit: float, hopeless: float = math.inf) -> float:
    """The time of a call after the first. One that takes over `hopeless` is not repeated.

    It is inf if the first two calls take over `limit` together.
    """
    signal.setitimer(signal.ITIMER_REAL, limit)
    try:
        call()
        second = seconds(call)
    except TooLong:
        return math.inf
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    if second > min(hopeless, 10 * CASE_SECONDS):
        return second
    return min(second, median_seconds(call, CASE_SECONDS))


def stop_call(*_: object) -> None:
    raise TooLong


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--scales", nargs="*", type=int, default=[10, 13, 16, 19])
    parser.add_argument("--shapes", nargs="*", default=["path", "star", "clique"])
    parser.add_argument("--awkward", nargs="*", default=list(SHAPES), choices=SHAPES)
    parser.add_argument("--awkward-size", type=int, default=2**17)
    undirected = [name for name in graphs.FAMILIES if name not in graphs.DIRECTED]
    parser.add_argument("--families", nargs="+", default=undirected)
    parser.add_argument("--forms", nargs="+", default=["plain", "shuffled", "directed"])
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=TASKS)
    parser.add_argument("--auto-only", action="store_true", help="leave out the named methods")
    parser.add_argument("--limit", type=float, default=60, help="seconds for a case, compiling too")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, stop_call)
    warnings.filterwarnings("ignore", ".* have no path")  # some trips have none
    cases = amiss = 0
    surveys = itertools.chain(
        (survey(name, matrix, options) for name, matrix in subjects(options)),
        (survey_awkward(shape, options) for shape in options.awkward),
    )
    for line, faults in itertools.chain.from_iterable(surveys):
        print(line, *faults, flush=True)
        cases += 1
        amiss += bool(faults)
    print(f"{cases} cases, in milliseconds; {amiss} amiss")


if __name__ == "__main__":
    main()
