"""Keeping masters and mirrors in step, as in Gluon (Dathathri et al., PLDI 2018).

In a round, mirrors reduce their values into their masters, and then masters broadcast to their
mirrors. Either step is one gather for all ranks, one exchange and one apply, and sends only values
that have changed. Kernels record those in a bitset.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gpugraph.distributed.routes import Route, Routes
from gpugraph.kernels.mirrors import mirror_kernels
from gpugraph.kernels.mirrors.forms import smallest_form
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device

WORD_BYTES = itemsize(np.uint32)

_log = logging.getLogger("gpugraph")


class Traffic(NamedTuple):
    """What one rank sent in a call."""

    rounds: int
    sent_bytes: int
    every_mirror_bytes: int  # if no value had been left out


class Channel:
    """One rank's side of one step, in every round of a call. It sends fields along a route.

    The arguments after `route` are those of `prepare_gather`. Values that arrive overwrite the
    fields, unless there are `marks` for `prepare_lower`.
    """

    def __init__(
        self,
        device: Device,
        comm: Comm,
        route: Route,
        fields: Sequence[Array],
        changed: Array,
        reset_to: Sequence[np.generic] = (),
        clears: bool = True,
        marks: tuple[Array, Array] | None = None,
    ) -> None:
        self._device = device
        self._comm = comm
        self._bounds = list(pairwise(route.senders.start))
        record_bytes = itemsize(*(field.dtype for field in fields))
        self._width = record_bytes // WORD_BYTES
        kernels = mirror_kernels(device)
        self._gather = kernels.prepare_gather(
            device, route.senders, fields, changed, reset_to, clears
        )
        if marks is None:
            self._apply = kernels.prepare_store(device, route.receivers, fields)
        else:
            self._apply = kernels.prepare_lower(device, route.receivers, fields[0], marks)
        self.full_bytes = len(route.senders.rows) * record_bytes
        # A slow rank may still hold what was sent in the round before.
        self.scratch_bytes = 2 * self.full_bytes + len(route.receivers.rows) * record_bytes
        self._nothing = device.xp.empty(0, np.uint32)
        self.rounds = self.sent_bytes = 0

    def run(self, note: Callable[[], Any] = lambda: None, has_changes: bool = True) -> list[Any]:
        """Take the step, with all the other ranks, and return each one's `note()`.

        That is called after the gather, so it need not wait for the device again.
        """
        buffer, counts = self._gather() if has_changes else (self._nothing, [0] * self._comm.size)
        messages = []
        for (first, end), count in zip(self._bounds, counts, strict=True):
            start, length = first * self._width, smallest_form(count, end - first, self._width)[1]
            messages.append(buffer[start : start + length] if length else self._nothing)
            self.sent_bytes += WORD_BYTES * length
        (received,), notes = self._comm.exchange(self._device, [messages], (counts, note()))
        del buffer, messages
        if len(received):
            self._apply(received, [counts[self._comm.rank] for counts, _ in notes])
        self.rounds += 1
        return [heard for _, heard in notes]


class Mirrors(NamedTuple):
    """The steps of a round, each None if the partition makes it needless."""

    comm: Comm
    reduce: Channel | None
    broadcast: Channel | None

    @classmethod
    def keeping_lowest(
        cls, device: Device, comm: Comm, routes: Routes, field: Array, changed: Array, fell: Array
    ) -> Mirrors:
        """The steps for a minimum. A vertex that another rank lowers is marked in `fell`."""
        reduce = broadcast = None
        if routes.reduce:
            is_last = routes.broadcast is None
            marks = fell, fell if is_last else changed
            reduce = Channel(device, comm, routes.reduce, [field], changed, (), is_last, marks)
        if routes.broadcast:
            broadcast = Channel(
                device, comm, routes.broadcast, [field], changed, marks=(fell, fell)
            )
        return cls(comm, reduce, broadcast)

    @property
    def channels(self) -> list[Channel]:
        return [one for one in (self.reduce, self.broadcast) if one]

    @property
    def scratch_bytes(self) -> int:
        """The memory to leave for a round's messages."""
        return max((one.scratch_bytes for one in self.channels), default=0)

    def run_round(self, is_busy: bool) -> bool:
        """Take both steps, and return whether any rank was busy. One that is not has no changes."""
        if not (channels := self.channels):
            return any(self.comm.allgather(is_busy))
        is_any_busy = any(channels[0].run(lambda: is_busy, has_changes=is_busy))
        if is_any_busy and len(channels) > 1:
            channels[1].run()
        return is_any_busy

    def log_traffic(self) -> None:
        if self.comm.size > 1:
            traffic = Traffic(
                max((one.rounds for one in self.channels), default=0),
                sum(one.sent_bytes for one in self.channels),
                sum(one.rounds * one.full_bytes for one in self.channels),
            )
            text = "rank %d: in %d rounds it sent %d bytes, where every mirror would take %d"
            _log.info(text, self.comm.rank, *traffic, extra={"traffic": traffic})


def empty_bitset(device: Device, count: int) -> Array:
    """A bitset of `count` zeros, with a spare word for kernels that read across two."""
    return device.xp.zeros(count // 32 + 2, np.uint32)
