"""The ranks that share a call: one alone, threads of one process, or MPI's processes."""

from __future__ import annotations

import atexit
import functools
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

if TYPE_CHECKING:
    from gpugraph.runtime.device import Array, Device

WAKE_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait for threads

Answer = TypeVar("Answer")
Arguments = ParamSpec("Arguments")


class Parcel(NamedTuple):
    items: int  # what the receiver needs, besides the size, to read it
    payload: Array  # uint8, on the device


class Abandoned(KeyboardInterrupt):
    """Another rank has failed. Like Ctrl-C, it stops kernels and passes every `except`."""


class Comm:
    """One rank alone. All ranks must call `deal`, `exchange` and `together` in the same order."""

    rank, size, local_rank = 0, 1, 0

    def deal(self, items: Sequence[Any]) -> list[Any]:
        """Give a host object to each rank, and get one from each. Neither side may change it."""
        return list(items)

    def exchange(self, device: Device, parcels: Sequence[Parcel]) -> list[Parcel]:
        """Likewise for bytes on the ranks' devices."""
        return list(parcels)

    def together(self, call: Callable[[], str] | None = None) -> AbstractContextManager[None]:
        """An error inside this, on any rank, is raised on all. `call` is for `agree`."""
        return nullcontext()

    def agree(self) -> None:
        """Raise unless all ranks are in the same call, with the same arguments."""

    def heed(self) -> None:
        """Raise `Abandoned` if another rank has failed. Long work asks now and then."""

    def gather(self, item: Any) -> list[Any]:
        return self.deal([item] * self.size)

    def require_alike(self, own: Any, rule: str) -> None:
        found = self.gather(own)
        if other := next((rank for rank, one in enumerate(found) if one != found[0]), 0):
            raise ValueError(
                f"all ranks must {rule}: rank 0 has {found[0]} and rank {other} has {found[other]}"
            )

    def joined(self, part: np.ndarray) -> np.ndarray:
        """Every rank's array, end to end."""
        return part if self.size == 1 else np.concatenate(self.gather(part))

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of every rank's array, the same to the last bit on all."""
        if self.size == 1:
            return values
        shares = self.deal(np.array_split(values, self.size))
        return self.joined(functools.reduce(np.add, shares))

    @contextmanager
    def current(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


ALONE = Comm()
_current = ContextVar("comm", default=ALONE)
current = _current.get  # the rank that this thread is working as


class _Threads(Comm):
    def __init__(self, rank: int, device: Device, table: list[Any], barrier: threading.Barrier):
        self.rank, self.size = rank, len(table)
        self._device, self._table, self._barrier = device, table, barrier

    def deal(self, items: Sequence[Any]) -> list[Any]:
        return self._swap(items, lambda item: item)

    def exchange(self, device: Device, parcels: Sequence[Parcel]) -> list[Parcel]:
        return self._swap(parcels, lambda one: Parcel(one.items, device.copy_of(one.payload)))

    def heed(self) -> None:
        if self._barrier.broken:
            raise Abandoned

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
                raise Abandoned from None


def on_threads(devices: Sequence[Device], work: Callable[[Comm], Answer]) -> Answer:
    """Rank 0's answer from `work`, which runs on one thread for each device."""
    table, barrier = [None] * len(devices), threading.Barrier(len(devices))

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
        if error is not None and not isinstance(error, Abandoned):
            raise error
    return runs[0].result()


def as_comm(given: Any) -> Comm:
    """From the argument `comm=`."""
    if given is None or isinstance(given, Comm):
        return given or ALONE
    from gpugraph.runtime.mpi import attach

    return attach(given)


@atexit.register  # mpi4py finalises after every such function
def _leave_mpi() -> None:
    """From import on, because a rank may fail while the others are building their first graph."""
    if "mpi4py.MPI" in sys.modules:
        from gpugraph.runtime.mpi import leave

        leave()


def collective(function: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Marks a public function that all MPI ranks call, so that none is left waiting by an error.

    The ranks are those of `comm=`, or of the argument that has a `_comm`.
    """

    @functools.wraps(function)
    def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        comm = as_comm(keywords.get("comm"))
        for subject in *arguments[:2], keywords.get("graph"):
            if isinstance(found := getattr(subject, "_comm", None), Comm):
                comm = found
        if comm.size == 1:
            return function(*arguments, **keywords)
        from gpugraph.graph.digests import describe_call

        with comm.together(lambda: describe_call(function, arguments, keywords)):
            return function(*arguments, **keywords)

    return guarded
