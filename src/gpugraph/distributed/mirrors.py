"""Gluon's synchronisation: mirrors reduce into their masters, and masters broadcast back."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from gpugraph.distributed import messages
from gpugraph.distributed.messages import as_words
from gpugraph.kernels.mirrors import mirror_kernels
from gpugraph.layouts.partitions import Part
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device

_log = logging.getLogger("gpugraph")


class Route(NamedTuple):
    """For each rank: our mirrors of its vertices, and our masters that it mirrors."""

    mirrors: list[Array]
    masters: list[Array]


class Traffic(NamedTuple):
    """What one rank sent in a call."""

    rounds: int
    sent: int
    every_mirror: int  # the bytes if no value had been left out


class Mirrors:
    """Kernels set a vertex's bit in `changed`, and only such vertices are sent.

    Edges write their targets and read their sources, so only mirrors of targets reduce, and only
    those of sources hear broadcasts. With `is_both_ways`, all do both.
    """

    def __init__(self, device: Device, comm: Comm, part: Part, is_both_ways: bool = False) -> None:
        self._device = device
        self._comm = comm
        self._sync = mirror_kernels(device)
        self.changed = messages.empty_bitset(device, part.n)
        self._rounds = self._sent = self._every_mirror = 0
        self._inward = self._route(part, "all" if is_both_ways else "is_target")
        self._outward = self._inward if is_both_ways else self._route(part, "is_source")

    def reduce(
        self,
        fields: Sequence[Array],
        fold: Callable[[Array, list[Array]], None],
        reset_to: Sequence[Any] = (),
    ) -> None:
        """`fold(masters, values)` for each rank's message. Mirrors that were sent are reset."""
        if self._inward:
            for masters, values in self._trade(*self._inward, fields, reset_to):
                fold(masters, values)

    def broadcast(self, fields: Sequence[Array], heard: Array) -> None:
        """Mirrors that get a new value have their bits set in `heard`. It ends a round."""
        if self._outward:
            for mirrors, values in self._trade(
                self._outward.masters, self._outward.mirrors, fields
            ):
                for field, new in zip(fields, values, strict=True):
                    self._apply(field, mirrors, new, heard, keeps_lowest=False)
        self.changed.fill(0)
        self._rounds += 1

    def keep_lowest(self, field: Array, heard: Array) -> None:
        """A whole round, for values that only fall and are never negative."""
        if self._inward:
            lowered = self._device.xp.zeros_like(heard)
            self.reduce([field], lambda at, new: self._apply(field, at, new[0], lowered, True))
            self.changed |= lowered
            heard |= lowered
        self.broadcast([field], heard)

    def report(self) -> None:
        if self._comm.size > 1:
            traffic = Traffic(self._rounds, self._sent, self._every_mirror)
            text = "rank %d: in %d rounds it sent %d bytes, where every mirror would take %d"
            _log.info(text, self._comm.rank, *traffic, extra={"traffic": traffic})

    def _apply(self, field: Array, at: Array, new: Array, bits: Array, keeps_lowest: bool) -> None:
        self._sync.apply(self._device, as_words(field), at, as_words(new), bits, keeps_lowest)

    def _trade(
        self,
        out: list[Array],
        back: list[Array],
        fields: Sequence[Array],
        reset_to: Sequence[Any] = (),
    ) -> Iterator[tuple[Array, list[Array]]]:
        device, outgoing = self._device, []
        for shared in out:
            message, covered = messages.pack(device, self.changed, shared, fields)
            for field, identity in zip(fields, reset_to, strict=False):
                bits = as_words(np.array(identity, field.dtype))[()]
                self._sync.reset(device, as_words(field), covered, bits)
            outgoing.append(message)
            self._sent += len(message.payload)
            self._every_mirror += len(shared) * sum(field.itemsize for field in fields)
        outgoing = self._comm.exchange(device, outgoing)
        for message, shared in zip(outgoing, back, strict=True):
            if message.items:
                yield messages.unpack(device, message, shared, [field.dtype for field in fields])

    def _route(self, part: Part, which: str) -> Route | None:
        """None if no rank has such a mirror, so that all skip the step."""
        comm = self._comm
        if comm.size == 1:
            return None
        if not all(comm.allgather(which in part.routes)):
            part.routes[which] = self._agreed(part, which)
        if not any(comm.allgather(any(map(len, part.routes[which].mirrors)))):
            return None
        return Route(*([*map(self._device.upload, lists)] for lists in part.routes[which]))

    def _agreed(self, part: Part, which: str) -> Route:
        """Each rank tells each owner, in a bitset, which of its vertices it mirrors."""
        is_listed = np.ones(part.n, bool) if which == "all" else getattr(part, which).copy()
        is_listed[part.masters] = False
        listed = np.flatnonzero(is_listed).astype(np.uint32)
        mirrors = np.split(listed, listed.searchsorted(part.first_of[1:-1]))
        is_mirrored = np.zeros(part.bounds[-1], bool)
        is_mirrored[part.vertices[listed]] = True
        told = [np.packbits(is_mirrored[first:end]) for first, end in pairwise(part.bounds)]
        masters = [
            (np.flatnonzero(np.unpackbits(bits)) + part.masters.start).astype(np.uint32)
            for bits in self._comm.alltoall(told)
        ]
        return Route(mirrors, masters)
