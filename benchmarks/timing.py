"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import pytest

from gpugraph.graph.devices import gpu_problem

SECONDS_PER_CASE = 1.5
MAX_ROUNDS = 7

needs_gpu = pytest.mark.skipif(gpu_problem(0) is not None, reason="needs a GPU")


def timed(benchmark, call, group):
    """Time `call`, and return its last answer."""
    benchmark.group = group
    began = time.perf_counter()
    call()  # shows how many rounds there is time for
    rounds = min(MAX_ROUNDS, 1 + int(SECONDS_PER_CASE / (time.perf_counter() - began)))
    return benchmark.pedantic(call, rounds=rounds)


def seconds(function: Callable[..., Any], *args: Any, **options: Any) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def median_seconds(call: Callable[[], Any], budget: float = SECONDS_PER_CASE) -> float:
    """Of up to MAX_ROUNDS calls, and fewer once they have taken `budget` seconds."""
    times = [seconds(call)]
    while len(times) < MAX_ROUNDS and sum(times) < budget:
        times.append(seconds(call))
    return statistics.median(times)


def in_milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:,.{int(seconds < 0.02)}f}"
