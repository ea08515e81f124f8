"""Keeping masters and mirrors in step, as in Gluon (Dathathri et al., PLDI 2018).

In a round, mirrors reduce their values into their masters, and then masters broadcast to their
mirrors. Only values that have changed are sent. `layouts.partitions` says which rank has what.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gpugraph.distributed import messages
from gpugraph.distributed.messages import as_words
from gpugraph.kernels.mirrors import mirror_kernels
from gpugraph.layouts.partitions import Part
from gpugraph.runtime.arrays import Array, itemsize
from gpugraph.runtime.comm import Comm
from gpugraph.runtime.device import Device

# For a vertex in a message: its offset and its row, and the offset again as sent and as received.
_INDEX_BYTES = itemsize(np.uint32, np.uint32, np.uint32, np.uint32)

_log = logging.getLogger("gpugraph")


class Route(NamedTuple):
    """The vertices that this rank shares with each rank, as rows of its part."""

    mirrors: list[Array]  # ours, of that rank's masters
    masters: list[Array]  # ours, which that rank mirrors


class Traffic(NamedTuple):
    """What one rank sent in a call."""

    rounds: int
    sent_bytes: int
    every_mirror_bytes: int  # if no value had been left out


class Mirrors:
    """One rank's side of the rounds of one call. Every rank must call each method, in one order.

    Kernels set a vertex's bit in `changed`, and only such vertices are sent. Edges write their
    targets and read their sources, so only mirrors of targets reduce, and only those of sources
    receive broadcasts. With `is_both_ways`, all mirrors do both.
    """

    def __init__(self, device: Device, comm: Comm, part: Part, is_both_ways: bool = False) -> None:
        self._device = device
        self._comm = comm
        self._part = part
        self._kernels = mirror_kernels(device)
        self.changed = messages.empty_bitset(device, part.n)
        self._rounds = 0
        self._sent_bytes = 0
        self._every_mirror_bytes = 0
        if is_both_ways:
            self._reduce_route = self._broadcast_route = self._route(_all_vertices)
        else:
            self._reduce_route = self._route(_targets)
            self._broadcast_route = self._route(_sources)

    def scratch_bytes(self, *dtypes: np.dtype) -> int:
        """The memory to leave for a round's messages, in which fields of these dtypes travel."""
        if self._comm.size == 1:
            return 0
        n_vertices = self._part.bounds[-1]
        return n_vertices * (_INDEX_BYTES + 2 * itemsize(*dtypes))  # as sent and as received

    def reduce(
        self,
        fields: Sequence[Array],
        combine: Callable[[Array, list[Array]], None],
        reset_to: Sequence[np.generic] = (),
    ) -> None:
        """Send the changed mirrors' values, and call `combine(masters, values)` on each rank's.

        If `reset_to` has a value for each field, the mirrors that were sent are set to those.
        """
        if route := self._reduce_route:
            for masters, values in self._exchange(route.mirrors, route.masters, fields, reset_to):
                combine(masters, values)

    def broadcast(self, fields: Sequence[Array], updated: Array) -> None:
        """Copy the changed masters' values to their mirrors, and end the round.

        Each mirror that gets a new value has its bit set in `updated`. Then `changed` is cleared.
        """
        if route := self._broadcast_route:
            for mirrors, values in self._exchange(route.masters, route.mirrors, fields):
                for field, new in zip(fields, values, strict=True):
                    self._scatter(field, mirrors, new, updated, keeps_lowest=False)
        self.changed.fill(0)
        self._rounds += 1

    def keep_lowest(self, field: Array, updated: Array) -> None:
        """Run a whole round that reduces by minimum, for values that are never negative.

        Each vertex whose value another rank has lowered has its bit set in `updated`.
        """
        if self._reduce_route:
            lowered = self._device.xp.zeros_like(updated)

            def lower(masters: Array, values: list[Array]) -> None:
                self._scatter(field, masters, values[0], lowered, keeps_lowest=True)

            self.reduce([field], lower)
            self.changed |= lowered
            updated |= lowered
        self.broadcast([field], updated)

    def log_traffic(self) -> None:
        if self._comm.size > 1:
            traffic = Traffic(self._rounds, self._sent_bytes, self._every_mirror_bytes)
            text = "rank %d: in %d rounds it sent %d bytes, where every mirror would take %d"
            _log.info(text, self._comm.rank, *traffic, extra={"traffic": traffic})

    def _scatter(
        self, field: Array, vertices: Array, values: Array, updated: Array, keeps_lowest: bool
    ) -> None:
        self._kernels.scatter(
            self._device, as_words(field), vertices, as_words(values), updated, keeps_lowest
        )

    def _exchange(
        self,
        senders: list[Array],
        receivers: list[Array],
        fields: Sequence[Array],
        reset_to: Sequence[np.generic] = (),
    ) -> Iterator[tuple[Array, list[Array]]]:
        """Send each rank the changes among its `senders`, and yield those for its `receivers`."""
        device = self._device
        dtypes = [field.dtype for field in fields]
        per_rank = []
        for shared in senders:
            message, sent_vertices = messages.pack(device, self.changed, shared, fields)
            for field, value in zip(fields, reset_to, strict=False):
                word = as_words(np.array(value, field.dtype))[()]
                self._kernels.reset(device, as_words(field), sent_vertices, word)
            per_rank.append(message)
            self._sent_bytes += len(message.payload)
            self._every_mirror_bytes += len(shared) * itemsize(*dtypes)
        per_rank = self._comm.exchange(device, per_rank)  # one name, so that those sent are freed
        for message, shared in zip(per_rank, receivers, strict=True):
            if message.items:
                yield messages.unpack(device, message, shared, dtypes)

    def _route(self, select: Callable[[Part], np.ndarray]) -> Route | None:
        """The route of the mirrors that `select` marks, on the device. The part keeps a host copy.

        It is None if no rank has such a mirror, so that all skip the step.
        """
        comm, part = self._comm, self._part
        if comm.size == 1:
            return None
        if not all(comm.allgather(select in part.routes)):
            part.routes[select] = self._agree_on_route(select(part))
        route = part.routes[select]
        if not any(comm.allgather(any(map(len, route.mirrors)))):
            return None
        upload = self._device.upload
        return Route(list(map(upload, route.mirrors)), list(map(upload, route.masters)))

    def _agree_on_route(self, is_selected: np.ndarray) -> Route:
        """Each rank tells each other one, in a bitset, which of its masters it mirrors."""
        part = self._part
        is_mirror = is_selected.copy()
        is_mirror[part.masters] = False
        mirrors = np.flatnonzero(is_mirror).astype(np.uint32)
        mirrors_by_rank = np.split(mirrors, mirrors.searchsorted(part.local_bounds[1:-1]))
        is_mirrored = np.zeros(part.bounds[-1], bool)  # by row of the whole graph
        is_mirrored[part.vertices[mirrors]] = True
        bitsets = [np.packbits(is_mirrored[first:end]) for first, end in pairwise(part.bounds)]
        masters_by_rank = [
            (np.flatnonzero(np.unpackbits(bits)) + part.masters.start).astype(np.uint32)
            for bits in self._comm.alltoall(bitsets)
        ]
        return Route(mirrors_by_rank, masters_by_rank)


def _all_vertices(part: Part) -> np.ndarray:
    return np.ones(part.n, bool)


def _sources(part: Part) -> np.ndarray:
    return part.is_source


def _targets(part: Part) -> np.ndarray:
    return part.is_target
