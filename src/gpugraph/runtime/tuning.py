"""The figures in which devices differ. Drivers and layouts read these, not the device's kind."""

import math
from typing import NamedTuple

CPU_MIN_BUCKET_SORT_EDGES = 200_000  # fewer do not repay compiling the bucket sort
CPU_EDGES_PER_THREAD_SECOND = 5e7
GPU_EDGES_PER_MULTIPROCESSOR_SECOND = 6e8
CPU_TRIVIAL_WORK = 1e7
GPU_TRIVIAL_WORK = 3e8


class Tuning(NamedTuple):
    """A device's tuning record. No figure here can change an answer."""

    # A cautious guess, which only sizes the first batch of a long call.
    edges_per_second: float
    # Edge visits. For fewer, choosing a method costs more than it can save.
    trivial_work: float
    # How many searches repay reducing and renumbering the graph.
    searches_per_layout: int
    # Whether sampling the graph's depth is cheap enough to guide a call with few searches.
    samples_depth: bool
    # Whether counting on a kept graph repays renumbering it for locality.
    renumbers_for_counting: bool
    # From this many edges on, the bucket sort builds CSR in place of the array module's sort.
    min_bucket_sort_edges: float
    # The most entries that one call of a move kernel reads, which bounds the wait for Ctrl-C.
    max_move_entries: int


def for_cpu(threads: int) -> Tuning:
    return Tuning(
        edges_per_second=CPU_EDGES_PER_THREAD_SECOND * threads,
        trivial_work=CPU_TRIVIAL_WORK,
        searches_per_layout=max(256, 100 * threads),
        samples_depth=False,
        renumbers_for_counting=False,
        min_bucket_sort_edges=CPU_MIN_BUCKET_SORT_EDGES,
        max_move_entries=1 << 24,
    )


def for_gpu(multiprocessors: int) -> Tuning:
    return Tuning(
        edges_per_second=GPU_EDGES_PER_MULTIPROCESSOR_SECOND * multiprocessors,
        trivial_work=GPU_TRIVIAL_WORK,
        searches_per_layout=256,
        samples_depth=True,  # it takes a few milliseconds
        renumbers_for_counting=True,  # it takes as long as ten counts
        min_bucket_sort_edges=math.inf,
        max_move_entries=1 << 27,
    )
