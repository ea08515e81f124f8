"""The figures in which devices differ. Drivers and layouts read these, not the device's kind."""

import math
from typing import NamedTuple

from gpugraph.runtime.nvidia import Card

BATCH_SECONDS = 0.4  # shorter batches answer sooner, but idle the device at each batch's end
WATCHDOG_BATCH_SECONDS = 0.1  # one that takes ten times as long as expected still ends within 1 s
CPU_MIN_BUCKET_SORT_EDGES = 200_000  # fewer do not repay compiling the bucket sort
CPU_EDGES_PER_THREAD_SECOND = 5e7
GPU_EDGES_PER_MULTIPROCESSOR_SECOND = 6e8
GPU_BYTES_PER_EDGE = 42  # of bandwidth. On an H100 this gives the same rate, and on most cards less
CPU_TRIVIAL_WORK = 1e7
GPU_TRIVIAL_WORK = 3e8


class Tuning(NamedTuple):
    """A device's tuning record. No figure here can change an answer."""

    # A cautious guess, which only sizes the first batch of a long call.
    edges_per_second: float
    # How long a batch should take.
    batch_seconds: float
    # A batch has at least as many items as the device runs at once, unless those are over this.
    max_batch_multiple: float
    # Edge visits. For fewer, choosing a method costs more than it can save.
    trivial_work: float
    # How many searches repay reducing and renumbering the graph.
    searches_per_layout: int
    # How many searches in bulk take as long as one on the whole device, with its bounds.
    searches_per_pivot: int
    # How many of those take as long as even a few searches in bulk.
    pivots_per_bulk: int
    # Whether sampling the graph's depth is cheap enough to guide a call with few searches.
    samples_depth: bool
    # Whether counting on a kept graph repays renumbering it for locality.
    renumbers_for_counting: bool
    # Whether one depth-first search finds strong components sooner than frontiers do.
    searches_depth_first: bool
    # Whether thin work goes to the host's cores.
    hands_over: bool
    # An active program pushes so many messages sooner than it could start a pull.
    min_pulled_edges: int
    # From this many edges on, our own sorts build and transpose CSR, not the array module's.
    min_bucket_sort_edges: float
    # The most entries that one call of a move kernel reads, which bounds the wait for Ctrl-C.
    max_move_entries: int
    # The most entries of a result that are listed and sorted at once, which bounds it too.
    max_listed_entries: int
    # How many personalised ranks to iterate on at once, if one group of seeds has fewer.
    max_ranks_at_once: int
    # How many random walks keep the device busy, while those before them travel to the host.
    walks_at_once: float


def for_cpu(threads: int) -> Tuning:
    return Tuning(
        edges_per_second=CPU_EDGES_PER_THREAD_SECOND * threads,
        batch_seconds=BATCH_SECONDS,
        max_batch_multiple=math.inf,
        trivial_work=CPU_TRIVIAL_WORK,
        searches_per_layout=max(256, 100 * threads),
        searches_per_pivot=threads,
        pivots_per_bulk=0,
        samples_depth=False,
        renumbers_for_counting=False,
        searches_depth_first=True,
        hands_over=False,
        min_pulled_edges=1 << 16,
        min_bucket_sort_edges=CPU_MIN_BUCKET_SORT_EDGES,
        max_move_entries=1 << 24,
        max_listed_entries=1 << 23,
        max_ranks_at_once=1 << 18,  # which stay in the cache
        walks_at_once=math.inf,
    )


def for_gpu(card: Card) -> Tuning:
    by_cores = GPU_EDGES_PER_MULTIPROCESSOR_SECOND * card.multiprocessors
    by_memory = card.bytes_per_second / GPU_BYTES_PER_EDGE or by_cores  # some cards do not say
    return Tuning(
        edges_per_second=min(by_cores, by_memory),
        batch_seconds=WATCHDOG_BATCH_SECONDS if card.has_watchdog else BATCH_SECONDS,
        max_batch_multiple=card.multiprocessors if card.has_watchdog else math.inf,
        trivial_work=GPU_TRIVIAL_WORK,
        searches_per_layout=256,
        searches_per_pivot=32,
        pivots_per_bulk=16,
        samples_depth=True,  # it takes a few milliseconds
        renumbers_for_counting=True,  # it takes as long as ten counts
        searches_depth_first=False,
        hands_over=True,
        min_pulled_edges=1 << 21,
        min_bucket_sort_edges=math.inf,
        max_move_entries=1 << (24 if card.has_watchdog else 27),
        max_listed_entries=1 << 26,
        max_ranks_at_once=card.multiprocessors << 21,
        walks_at_once=card.multiprocessors << 10,
    )
