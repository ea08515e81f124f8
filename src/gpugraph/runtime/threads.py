"""Ranks that are threads of one process, one for each device."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

from gpugraph.runtime.comm import Aborted, Comm, Message
from gpugraph.runtime.device import Device

WAKE_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait for threads
Answer = TypeVar("Answer")


class _Threads(Comm):
    def __init__(self, rank: int, device: Device, table: list[Any], barrier: threading.Barrier):
        self.rank, self.size = rank, len(table)
        self._device = device
        self._table = table  # what each rank is offering
        self._barrier = barrier

    def alltoall(self, items: Sequence[Any]) -> list[Any]:
        return self._swap(items, lambda item: item)

    def exchange(self, device: Device, messages: Sequence[Message]) -> list[Message]:
        return self._swap(messages, lambda one: Message(one.items, device.copy_of(one.payload)))

    def check_abort(self) -> None:
        if self._barrier.broken:
            raise Aborted

    def _swap(self, items: Sequence[Any], take: Callable[[Any], Any]) -> list[Any]:
        self._table[self.rank] = items
        self._meet()
        taken = [take(offered[self.rank]) for offered in self._table]
        self._meet()
        self._table[self.rank] = None
        return taken

    def _meet(self) -> None:
        with self._device.idle():  # ranks that share a device take turns on it
            try:
                self._barrier.wait()
            except threading.BrokenBarrierError:
                raise Aborted from None


def on_threads(devices: Sequence[Device], work: Callable[[Comm], Answer]) -> Answer:
    """Rank 0's answer from `work`, which runs on one thread for each device."""
    table = [None] * len(devices)
    barrier = threading.Barrier(len(devices))

    def run(rank: int) -> Answer:
        comm = _Threads(rank, devices[rank], table, barrier)
        try:
            with comm.current():
                return work(comm)
        except BaseException:
            barrier.abort()
            raise

    with ThreadPoolExecutor(len(devices), "gpugraph-rank") as threads:
        try:
            runs = [threads.submit(run, rank) for rank in range(len(devices))]
            while wait(runs, WAKE_SECONDS).not_done:
                pass
        finally:
            barrier.abort()  # after Ctrl-C, this ends the ranks
    for error in (one.exception() for one in runs):
        if error is not None and not isinstance(error, Aborted):
            raise error
    return runs[0].result()
