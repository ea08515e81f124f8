"""The ranks that share a call. `Comm` is one rank alone; `threads` and `mpi` have several."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device


class Received(NamedTuple):
    columns: list[Array]  # on the device. Each has what all the ranks sent, end to end
    notes: list[Any]  # one from each rank


class Aborted(KeyboardInterrupt):
    """Another rank has failed. Like Ctrl-C, it stops kernels and passes every `except`."""


class Comm:
    """A communicator. All ranks must call `alltoall`, `exchange` and `together` in one order."""

    rank = 0
    size = 1
    local_rank = 0  # among the ranks on this machine
    has_caller = True  # who awaits this rank's answer

    def alltoall(self, items: Sequence[Any]) -> list[Any]:
        """Give a host object to each rank, and get one from each. Neither side may change it."""
        return list(items)

    def exchange(
        self, device: Device, columns: Sequence[Sequence[Array]], note: Any = None
    ) -> Received:
        """Give rank r the device array `column[r]` of each column, and all ranks a small `note`.

        The arrays must not change until the next exchange has ended.
        """
        return Received([own for (own,) in columns], [note])

    def on_host(self) -> AbstractContextManager[None]:
        """A context for long work without the device, which ranks that share one can do at once."""
        return nullcontext()

    def together(self, call: Callable[[], str] | None = None) -> AbstractContextManager[None]:
        """A context in which one rank's error is raised on all. `call` describes the call."""
        return nullcontext()

    def require_same_call(self) -> None:
        """Raise unless all ranks gave `together` the same description of their call."""

    def check_abort(self) -> None:
        """Raise `Aborted` if another rank has failed. Long work asks now and then."""

    def allgather(self, item: Any) -> list[Any]:
        return self.alltoall([item] * self.size)

    def allgather_array(self, part: np.ndarray) -> np.ndarray:
        """Every rank's array, end to end."""
        return part if self.size == 1 else np.concatenate(self.allgather(part))

    def allreduce(self, values: np.ndarray) -> np.ndarray:
        """The sum of every rank's array, the same to the last bit on all."""
        if self.size == 1:
            return values
        shares = self.alltoall(np.array_split(values, self.size))
        return self.allgather_array(functools.reduce(np.add, shares))

    def require_alike(self, own: Any, rule: str) -> None:
        """Raise, citing `rule`, unless all ranks give an equal value."""
        found = self.allgather(own)
        if other := next((rank for rank, one in enumerate(found) if one != found[0]), 0):
            raise ValueError(
                f"all ranks must {rule}: rank 0 has {found[0]} and rank {other} has {found[other]}"
            )

    def describe(self, devices: str | list[str]) -> str:
        """Where this rank works, such as "cuda:1 as rank 1 of 4"."""
        names = devices if isinstance(devices, str) else ", ".join(devices)
        return names if self.size == 1 else f"{names} as rank {self.rank} of {self.size}"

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
