"""Checks that `backend_priority` makes no call more than 20% slower than NetworkX alone.

python -m benchmarks.networkx_priority [--short] [--only TEXT ...] [--shapes NAME ...] [--all]

Each offered function is timed on graphs of each shape and size, both new and already converted.
A call is dropped from the larger graphs once NetworkX needs more than a time limit for it.

NetworkX spends 1 to 2 µs whenever it asks a back end about a call, even one that says no at once.
That is over 20% of its quickest calls. So those that are over only by `SECONDS_PER_ASKING` for each
such question are counted apart, and do not fail the check. Nor do calls that end in an error, such
as the diameter of a disconnected graph, which NetworkX may notice before we have converted it.
"""

import argparse
import collections
import contextlib
import gc
import signal
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple
from unittest import mock

import networkx as nx

from benchmarks.networkx_priority.calls import Call, every_call
from benchmarks.networkx_priority.shapes import SHAPES, make
from gpugraph import nx_backend

MAX_RATIO = 1.2
SECONDS_PER_ASKING = 6e-6
MAX_EXCUSED = 0.001  # seconds of asking in one call
RETRIES = 9  # of a call that seems too slow, which noise or a kernel's first launch may explain
MIN_SECONDS = 0.001  # for which a quick call is repeated


class Plan(NamedTuple):
    shapes: list[str]
    sizes: list[int]  # in edges
    time_limit: float  # for one of NetworkX's calls


FULL = Plan(list(SHAPES), [10, 100, 400, 1_500, 6_000, 25_000, 100_000], 0.4)
SHORT = Plan(["scale_free", "directed", "grid"], [10, 500, 12_000], 0.05)


class Times(NamedTuple):
    alone: float
    new: float
    converted: float

    @property
    def slower(self) -> float:
        return max(self.new, self.converted)

    def __str__(self) -> str:
        ratios = self.new / self.alone, self.converted / self.alone
        return f"{self.alone * 1e3:10.3f} {ratios[0]:6.2f} {ratios[1]:6.2f}"


def priority() -> Any:
    return nx.config.backend_priority(algos=["gpugraph"], generators=["gpugraph"])


def seconds(run: Callable[[], Any], clock: Callable[[], float], before: Callable[[], Any]) -> float:
    laps: list[float] = []
    while sum(laps) < MIN_SECONDS:
        before()
        start = clock()
        run()
        laps.append(clock() - start)
    return statistics.median(laps)


def ends_within(run: Callable[[], Any], clock: Callable[[], float], limit: float) -> float | None:
    """NetworkX's own time, or None if that is over the limit."""

    def interrupt(*_: Any) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    with contextlib.suppress(TimeoutError):
        try:
            signal.setitimer(signal.ITIMER_REAL, limit)
            return seconds(run, clock, lambda: None)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    return None


def count_askings(run: Callable[[], Any]) -> int:
    """How often NetworkX looks to the back end during a call, be the function offered or not."""
    can_run = nx._dispatchable._can_backend_run
    with mock.patch.object(nx._dispatchable, "_can_backend_run", autospec=True) as spy, priority():
        spy.side_effect = can_run
        run()
    return sum(one.args[1] == "gpugraph" for one in spy.call_args_list)


def judge(
    call: Call, network: Any, kept: dict[str, Any], clock: Callable[[], float], limit: float
) -> tuple[str, Times] | None:
    """The verdict and the median times. `kept` is the graph's cache once it has been converted."""
    run = call.on(network)
    alone = ends_within(run, clock, limit)
    if alone is None:
        return None
    tries, askings = [], None
    for _ in range(RETRIES):
        with priority():
            network.__networkx_cache__ = {}
            new = seconds(run, clock, network.__networkx_cache__.clear)
            network.__networkx_cache__ = {"gpugraph": dict(kept.get("gpugraph", {}))}
            converted = seconds(run, clock, lambda: None)
        tries.append((alone, new, converted))
        times = Times(*map(statistics.median_low, zip(*tries, strict=True)))
        if times.slower <= MAX_RATIO * times.alone:
            return "within", times
        if not run():
            return "error", times
        network.__networkx_cache__ = {}
        askings = askings or count_askings(run)
        if times.slower <= MAX_RATIO * times.alone + min(askings * SECONDS_PER_ASKING, MAX_EXCUSED):
            return "asking", times
        alone = seconds(run, clock, lambda: None)
    return "SLOWER", times


def cost_of_asking(clock: Callable[[], float]) -> tuple[float, float]:
    """The seconds for a trivial call alone, and with a back end that says no at once."""
    network = nx.path_graph(2)

    def run() -> None:
        for _ in range(1000):
            nx.number_of_selfloops(network)

    def refuse(*_: Any) -> bool:
        return False

    alone = min(seconds(run, clock, lambda: None) for _ in range(RETRIES))
    with priority(), mock.patch.object(nx_backend, "should_run", refuse):
        asked = min(seconds(run, clock, lambda: None) for _ in range(RETRIES))
    return alone / 1000, asked / 1000


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--short", action="store_true", help="fewer and smaller graphs")
    parser.add_argument("--only", nargs="+", default=[""], help="calls that contain any of these")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES)
    parser.add_argument("--all", action="store_true", help="print every call, not just the slow")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine without a GPU")
    return parser.parse_args()


def main() -> None:
    options = parse()
    plan = SHORT if options.short else FULL
    clock = time.process_time if options.cpu_time else time.perf_counter
    warnings.simplefilter("ignore")
    nx.config.warnings_to_ignore.add("cache")
    for call in every_call():  # so that NetworkX's lazy imports do not meet the time limit
        call.on(make("scale_free", 10))()
    verdicts: dict[str, list[Times]] = collections.defaultdict(list)
    print(f"{'':82}{'alone, ms':>10} {'new':>6} {'conv.':>6}")
    for shape in options.shapes or plan.shapes:
        calls = [call for call in every_call() if any(text in call.label for text in options.only)]
        for edges in plan.sizes:
            network = make(shape, edges)
            nx.number_of_selfloops(network, backend="gpugraph")
            kept = network.__networkx_cache__
            gc.collect()
            gc.freeze()  # or a collection, which scans the whole graph, would land on some calls
            for call in list(calls):
                if (judged := judge(call, network, kept, clock, plan.time_limit)) is None:
                    calls.remove(call)
                    continue
                verdict, times = judged
                verdicts[verdict].append(times)
                if options.all or verdict == "SLOWER":
                    print(f"{verdict} {shape:10} {edges:7,} {call.label:56}{times}", flush=True)
            gc.unfreeze()

    print(f"{len(verdicts['within'])} calls are within 20% of NetworkX alone, or quicker.")
    print(f"{len(verdicts['error'])} end in an error, and are over.")
    if asking := verdicts["asking"]:
        worst = max(asking, key=lambda times: times.slower / times.alone)
        longest = max(asking, key=lambda times: times.slower - times.alone)
        print(f"{len(asking)} are over only by the asking, of which the worst are:")
        print(f"{'by ratio':82}{worst}\n{'by time':82}{longest}")
    alone, asked = cost_of_asking(clock)
    print(f"Asking alone slows a call from {alone * 1e6:.1f} to {asked * 1e6:.1f} µs.")
    print(f"{len(verdicts['SLOWER'])} are slower than that.")
    sys.exit(bool(verdicts["SLOWER"]))


if __name__ == "__main__":
    main()
