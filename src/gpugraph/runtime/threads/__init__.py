"""Ranks that are threads of one process, one for each device."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Aborted, Comm, Received
from gpugraph.runtime.device import Device
from gpugraph.runtime.threads.turns import Turns, on_this_core

WAKE_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait for threads
Answer = TypeVar("Answer")
Mail: TypeAlias = list[list[Any]]  # for each rank, what each has sent it


class _Threads(Comm):
    def __init__(self, rank: int, device: Device, mail: list[Mail], turns: Turns) -> None:
        """Steps use two `mail` in turn, so a quick rank can post before a slow one has read."""
        self.rank, self.size = rank, turns.size
        self.has_caller = rank == 0
        self._device = device
        self._mail = itertools.cycle(mail)
        self._turns = turns

    def alltoall(self, items: Sequence[Any]) -> list[Any]:
        self.check_abort()
        mail = next(self._mail)
        for mailbox, item in zip(mail, items, strict=True):
            mailbox[self.rank] = item
        with self._device.idle():
            self._turns.meet(self.rank)
        received, mail[self.rank] = mail[self.rank], [None] * self.size
        return received

    def exchange(
        self, device: Device, columns: Sequence[Sequence[Array]], note: Any = None
    ) -> Received:
        letters = self.alltoall(list(zip([note] * self.size, *columns, strict=True)))
        notes, *received = zip(*letters, strict=True)
        return Received(list(map(device.joined, received)), list(notes))

    @contextmanager
    def on_host(self) -> Iterator[None]:
        with self._device.idle():
            self._turns.give_way(self.rank, hands_over_core=False)
            yield

    def check_abort(self) -> None:
        if self._turns.is_aborted:
            raise Aborted


def on_threads(devices: Sequence[Device], work: Callable[[Comm], Answer]) -> Answer:
    """Rank 0's answer from `work`, which runs on one thread for each device."""
    mail = [[[None] * len(devices) for _ in devices] for _ in range(2)]
    turns = Turns(devices)

    def run(rank: int) -> Answer:
        comm = _Threads(rank, devices[rank], mail, turns)
        try:
            turns.await_turn(rank)
            with comm.current():
                return work(comm)
        except BaseException:
            turns.abort()
            raise
        finally:
            turns.give_way(rank, hands_over_core=True)

    with ThreadPoolExecutor(len(devices), "gpugraph-rank") as threads:
        try:
            with on_this_core():
                runs = [threads.submit(run, rank) for rank in range(len(devices))]
            turns.start()
            while wait(runs, WAKE_SECONDS).not_done:
                pass
        finally:
            turns.abort()  # after Ctrl-C, this ends the ranks
    for mailboxes in mail:  # an error's traceback would hold what nobody has read
        mailboxes.clear()
    for error in (one.exception() for one in runs):
        if error is not None and not isinstance(error, Aborted):
            raise error
    return runs[0].result()
