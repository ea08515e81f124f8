"""The CPU's threads: how many to use for some work, and a pool of our own to run it on."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import TypeVar

Answer = TypeVar("Answer")

MAX_THREADS = 1024
WORK_PER_THREAD = 4000  # edge visits; with fewer, handing them over takes as long as making them
MIN_SHARED_WORK = 50_000  # edge visits; less is not worth starting threads for
WORK_PER_CALL = 1 << 24  # edge visits, after which a thread's searches pause for Ctrl-C


def count() -> int:
    """How many threads may run: as many as Numba is told to use."""
    import numba

    try:
        numba.threading_layer()
    except ValueError:  # its threads have not been started, and `get_num_threads` would do so
        return min(numba.config.NUMBA_NUM_THREADS, MAX_THREADS)
    return min(numba.get_num_threads(), MAX_THREADS)


def threads_for(work: float) -> int:
    """How many threads to use for so many edge visits."""
    return 1 if work < MIN_SHARED_WORK else min(int(work) // WORK_PER_THREAD or 1, count())


def vertices_per_call(n: int, m: int) -> int:
    """How many vertices a thread's searches may reach before they pause, so that Ctrl-C is heard.

    Short batches cannot ensure that, since a search may cost a million times the one before.
    """
    return max(WORK_PER_CALL * n // max(n + m, 1), 1)


def per_part(work: Callable[[int], Answer], parts: int) -> list[Answer]:
    """[work(0), work(1), ...], shared between this thread and others. One part starts no thread.

    It suits long parts that need Python. For short ones, see `jit.parallel`.
    """
    if parts == 1:
        return [work(0)]
    answers: dict[int, Answer] = {}
    waiting = iter(range(parts))  # shared, so a thread that is slow to wake holds nobody up

    def take_parts() -> None:
        for part in waiting:
            answers[part] = work(part)

    helpers: list[Future[None]] = []
    try:
        with suppress(RuntimeError):  # no thread can start, as when Python is shutting down
            for _ in range(min(parts, count()) - 1):
                helpers.append(_pool().submit(take_parts))
        take_parts()
    finally:  # after Ctrl-C too, since the next call may use the same arrays
        list(waiting)
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [answers[part] for part in range(parts)]


def shares(length: int, parts: int) -> list[slice]:
    """range(length), cut into `parts` slices of like length."""
    return [slice(length * part // parts, length * (part + 1) // parts) for part in range(parts)]


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """Its threads start as they are needed, and sleep between calls."""
    import numba

    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "gpugraph-core")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of those threads
