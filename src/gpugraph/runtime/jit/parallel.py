"""Kernels that run on several threads at once, which take their work without Python's lock.

Numba's `prange` is not used. Its threads belong to the whole process, so starting them would decide
how a user's own Numba code runs, and with OpenMP they kill any forked child that needs them.
Calling a kernel from each Python thread would be simpler, but on 16 cores the threads then queue
for the interpreter's lock, and a kernel that is called hundreds of times takes twice as long.

So each helper thread has a slot on a board, which it watches in compiled code for a few
milliseconds before it goes back to sleep. The caller offers a part in each slot, runs its own, and
takes back any that no helper has taken. It never waits for a helper that has not started.
"""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from gpugraph.runtime import cores
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.jit import atomics, native
from gpugraph.runtime.jit.cpu import inline, serial, threaded
from gpugraph.runtime.jit.native import as_task, call_task, peek

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")

PATIENCE = 200_000  # looks at its slot before a helper sleeps; more waste a core for longer
LOOKS_PER_YIELD = 256  # so that on a busy machine, waiting takes little time from others
SLOT_WORDS = 16  # keeps slots off each other's cache lines
_STATE, _BELL = range(2)  # the words of a helper's slot. It sleeps by waiting for the bell, a lock
_TASK, _TASK_DATA, _PARTS = range(3)  # the words of slot 0, which is the caller's
_IDLE, _ASLEEP, _OFFERED, _TAKEN, _FAILED = range(5)


class Thread(NamedTuple):
    """The first argument of a parallel kernel: which of how many threads is running it."""

    number: int
    total: int


@inline
def own_range(thread: Thread, length: int) -> range:
    """The thread's share of range(length). It is unsigned, which spares the test for negatives."""
    first = length * thread.number // thread.total
    end = length * (thread.number + 1) // thread.total
    return range(np.uint64(first), np.uint64(end))


class parallel(Generic[Arguments]):
    """Compile a kernel whose first argument is a `Thread`, and which returns nothing.

    The caller gives in its place the number of threads, from `cores.threads_for`. With 1, no other
    thread starts.

    A kernel whose steps are too short for Python calls `launch(board, threads, arguments)` instead,
    with the board of `with_helpers`. That returns whether the body raised an error.
    """

    def __init__(self, body: Callable[Concatenate[Thread, Arguments], None], cache: bool = True):
        self._name = body.__name__
        # Each kernel has a copy of `_launch`, which is cached on disk under the kernel's name.
        kernel = inline(body)
        launch = FunctionType(_launch.__code__, globals() | {"_kernel": kernel}, body.__name__)
        launch.__module__ = body.__module__
        self.launch = serial(launch, cache)
        self.jitted = kernel, self.launch

    def __call__(self, threads: int, *arguments: Arguments.args, **_: Arguments.kwargs) -> None:
        if with_helpers(threads, self.launch, int(threads), arguments):
            raise ValueError(f"compiled code raised an error or ran out of memory in {self._name}")


def with_helpers(
    threads: int,
    kernel: Callable[Concatenate[Array, Arguments], Answer],
    *arguments: Arguments.args,
    **keywords: Arguments.kwargs,
) -> Answer:
    """`kernel(board, *arguments)`, which may launch others on up to so many threads."""
    team = _team()
    with team.lock:
        return kernel(team.board_for(threads), *arguments, **keywords)


_kernel: Any = None


def _launch(board: Array, threads: int, arguments: tuple[Any, ...]) -> bool:
    board[0, _TASK], board[0, _TASK_DATA] = as_task(_kernel, Thread(0, 0), arguments)
    board[0, _PARTS] = threads
    return _run_parts(board)


@threaded
def _run_parts(board: Array) -> bool:
    """Have every part of the task run, and return whether any failed."""
    others = range(1, board[0, _PARTS])
    for number in others:
        slot = board[number]
        if not _swap_if(slot, _STATE, _IDLE, _OFFERED):
            _swap_if(slot, _STATE, _ASLEEP, _OFFERED)
            native.release(slot[_BELL])
    has_failed = _run_part(board, 0)
    for number in others:
        if _swap_if(board[number], _STATE, _OFFERED, _IDLE):
            has_failed |= _run_part(board, number)
    for number in others:
        looks = 0
        while peek(board[number], _STATE) == _TAKEN:
            looks = _wait_a_moment(looks)
        has_failed |= _swap_if(board[number], _STATE, _FAILED, _IDLE)
    return has_failed


@threaded
def _watch(board: Array, number: int) -> None:
    """Run the parts that are offered in a helper's slot, for as long as the process lasts."""
    slot = board[number]
    looks = 0
    while number:
        looks = _wait_a_moment(looks)
        if peek(slot, _STATE) == _OFFERED and _swap_if(slot, _STATE, _OFFERED, _TAKEN):
            _swap_if(slot, _STATE, _TAKEN, _FAILED if _run_part(board, number) else _IDLE)
            looks = 0
        elif looks > PATIENCE and _swap_if(slot, _STATE, _IDLE, _ASLEEP):
            native.acquire(slot[_BELL], 1)
            looks = 0


@inline
def _swap_if(words: Array, at: int, expected: int, new: int) -> bool:
    """Atomically set words[at] to `new` if it is `expected`, and return whether it was."""
    return atomics.compare_and_swap(words, at, expected, new) == expected


@inline
def _run_part(board: Array, number: int) -> bool:
    return call_task(board[0, _TASK], board[0, _TASK_DATA], number, board[0, _PARTS])


@inline
def _wait_a_moment(looks: int) -> int:
    """The count of looks, with one more."""
    native.pause()
    if looks % LOOKS_PER_YIELD == LOOKS_PER_YIELD - 1:
        native.yield_core()
    return looks + 1


class _Team:
    """The helpers and their board. A caller holds the lock while the board carries its task."""

    def __init__(self) -> None:
        self.board = np.zeros((cores.MAX_THREADS, SLOT_WORDS), np.int64)
        self.lock = threading.Lock()
        self._size = 1  # with the caller

    def board_for(self, size: int) -> Array:
        """The board, once enough helpers watch it."""
        assert 1 <= size <= cores.MAX_THREADS
        while self._size < size:
            _watch(self.board, 0)  # returns at once, but is compiled here, where Ctrl-C is heard
            number = self._size
            self._size += 1  # first, so that Ctrl-C cannot leave two helpers with one slot
            self.board[number, _BELL] = native.new_held_lock()
            with suppress(RuntimeError):  # no thread can start, so the caller will do its parts
                name = f"gpugraph-helper-{number}"
                threading.Thread(None, _watch, name, (self.board, number), daemon=True).start()
        return self.board


_team = functools.cache(_Team)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_team.cache_clear)  # a child has none of the helpers
