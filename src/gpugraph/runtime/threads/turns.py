"""Ranks that share a device take turns on it, and on one of the host's cores."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import SimpleQueue

from gpugraph.runtime.comm import Aborted
from gpugraph.runtime.device import Device


class Turns:
    """A barrier after which the ranks that share a device wake one at a time."""

    def __init__(self, devices: Sequence[Device]) -> None:
        self.size = len(devices)
        self.is_aborted = False
        self._names = [device.name for device in devices]
        self._gates = [_Gate() for _ in devices]
        self._waiting: list[int] = []  # for the ranks that have yet to arrive
        self._ready: dict[str, list[int]] = {name: [] for name in self._names}  # for their device
        self._lock = threading.Lock()

    def start(self) -> None:
        """Wake the first rank on each device. The caller is about to wait for them."""
        with self._lock:
            self._let_through(range(self.size), busy=self._names[0])
        self.give_way(0, hands_over_core=True)

    def await_turn(self, rank: int) -> None:
        self._gates[rank].wait()
        if self.is_aborted:
            raise Aborted

    def meet(self, rank: int) -> None:
        """Wait for all the ranks. The last to arrive goes straight on."""
        with self._lock:
            if len(self._waiting) == self.size - 1:
                self._let_through(self._waiting, busy=self._names[rank])
                self._waiting = []
                return
            self._waiting.append(rank)
            self._wake_next(self._names[rank], hands_over_core=True)
        self.await_turn(rank)

    def give_way(self, rank: int, hands_over_core: bool) -> None:
        """Wake the next rank on this one's device, which it no longer needs."""
        with self._lock:
            self._wake_next(self._names[rank], hands_over_core)

    def abort(self) -> None:
        self.is_aborted = True
        for gate in self._gates:
            gate.open()

    def _let_through(self, ranks: Iterable[int], busy: str) -> None:
        for rank in ranks:
            self._ready[self._names[rank]].append(rank)
        for name in self._ready.keys() - {busy}:
            self._wake_next(name, hands_over_core=False)

    def _wake_next(self, name: str, hands_over_core: bool) -> None:
        if self._ready[name] and not self.is_aborted:  # after that, its thread may have ended
            self._gates[self._ready[name].pop(0)].open(hands_over_core)


class _Gate:
    """Where a rank's thread waits for its turn.

    A thread that is about to wait may hand over its core, with all that is in its caches. On any
    other core, the woken thread's Python would run several times as slowly.
    """

    def __init__(self) -> None:
        self._signals: SimpleQueue[None] = SimpleQueue()
        self._thread = 0  # its number in the system, once it has waited
        self._cores = _allowed_cores()

    def wait(self) -> None:
        self._thread = threading.get_native_id()
        self._signals.get()
        _allow_cores(0, self._cores)

    def open(self, hands_over_core: bool = False) -> None:
        if hands_over_core and self._thread and self._cores:
            _allow_cores(self._thread, {_libc().sched_getcpu()})
        self._signals.put(None)


@contextmanager
def on_this_core() -> Iterator[None]:
    """Threads that start in here need not wait for an idle core to wake."""
    cores = _allowed_cores()
    try:
        _allow_cores(0, cores and {_libc().sched_getcpu()})
        yield
    finally:
        _allow_cores(0, cores)


def _allowed_cores() -> set[int]:
    """This thread's, or none if the system has no way to choose them."""
    return os.sched_getaffinity(0) if sys.platform == "linux" else set()


def _allow_cores(thread: int, cores: set[int]) -> None:
    if cores:
        with suppress(OSError):  # a sandbox may refuse
            os.sched_setaffinity(thread, cores)


@functools.cache
def _libc() -> ctypes.PyDLL:
    return ctypes.PyDLL(None)
