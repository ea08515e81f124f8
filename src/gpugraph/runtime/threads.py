"""Ranks that are threads of one process, one for each device."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Aborted, Comm, Received
from gpugraph.runtime.device import Device

WAKE_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait for threads
Answer = TypeVar("Answer")
Mail: TypeAlias = list[list[Any]]  # for each rank, what each has sent it


class _Threads(Comm):
    def __init__(self, rank: int, device: Device, mail: list[Mail], barrier: threading.Barrier):
        """Steps use two `mail` in turn, so a quick rank can post before a slow one has read."""
        self.rank, self.size = rank, barrier.parties
        self.has_caller = rank == 0
        self._device = device
        self._mail = itertools.cycle(mail)
        self._barrier = barrier

    def alltoall(self, items: Sequence[Any]) -> list[Any]:
        mail = next(self._mail)
        for mailbox, item in zip(mail, items, strict=True):
            mailbox[self.rank] = item
        with self._device.idle():  # ranks that share a device take turns on it
            try:
                self._barrier.wait()
            except threading.BrokenBarrierError:
                raise Aborted from None
        received, mail[self.rank] = mail[self.rank], [None] * self.size
        return received

    def exchange(
        self, device: Device, columns: Sequence[Sequence[Array]], note: Any = None
    ) -> Received:
        letters = self.alltoall(list(zip([note] * self.size, *columns, strict=True)))
        notes, *received = zip(*letters, strict=True)
        return Received(list(map(device.joined, received)), list(notes))

    def on_host(self) -> AbstractContextManager[None]:
        return self._device.idle()

    def check_abort(self) -> None:
        if self._barrier.broken:
            raise Aborted


def on_threads(devices: Sequence[Device], work: Callable[[Comm], Answer]) -> Answer:
    """Rank 0's answer from `work`, which runs on one thread for each device."""
    mail = [[[None] * len(devices) for _ in devices] for _ in range(2)]
    barrier = threading.Barrier(len(devices))

    def run(rank: int) -> Answer:
        comm = _Threads(rank, devices[rank], mail, barrier)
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
