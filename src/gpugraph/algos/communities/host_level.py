"""A level of communities whose edges are on the host, and fetching any of its rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Level, Stored
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.chunks import ChunkStream, HostArray, HostCsr, Scratch, full_height
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

KEPT_SHARE = 0.5  # of the room: if a rank's rows need no more, they stay on its device


class HostLevel(NamedTuple):
    """As `Level`. With `rounds`, each weight is turned into float32 units as it arrives."""

    rows: HostCsr
    weight: HostArray | None
    degree: Array  # on the device
    shift: int = 0
    rounds: bool = False

    @property
    def indices(self) -> np.ndarray:
        return self.rows.indices.values

    @property
    def columns(self) -> list[HostArray]:
        return [self.rows.indices, *filter(None, [self.weight])]

    def on_device(self, device: Device, start: Array, neighbour: Array, *weight: Array) -> Level:
        values = weight[0] if weight else device.xp.empty(0, np.float32)
        level = Level(start, neighbour, values, self.degree, self.rows.longest, self.shift)
        if not self.rounds:
            return level
        values = community_kernels(device).rounded_weights(device, level)
        return level._replace(weight=values, shift=0)

    def chunks(self, device: Device, span: range, room: int) -> Iterator[tuple[Chunk, Level]]:
        """Each chunk of the rows `span`, and a level that has only its edges."""
        stream = ChunkStream(device, self.rows, room, self.columns[1:], span, Scratch(8))
        for chunk, weight in stream.chunks():
            if len(chunk.indices):
                start = full_height(device, chunk, self.rows.n)
                yield chunk, self.on_device(device, start, chunk.indices, *weight)
                del start


class Fetcher:
    """Gathers rows from among those `span`: from the device, from pinned memory, or on the host.

    A batch's rows are scattered, so a kernel reads just those across the bus.
    """

    def __init__(self, device: Device, level: HostLevel, span: range, room: int) -> None:
        self._device, self._level, rows = device, level, level.rows
        self.indptr, self._start = rows.offsets.on(device), device.xp.empty(rows.n + 1, np.uint32)
        run, self._stored = rows.entries(span), None
        size = rows.count(span) * sum(column.dtype.itemsize for column in level.columns)
        if size <= KEPT_SHARE * room:
            arrays = [column.on(device, run) for column in level.columns]
            self._stored = self._as_stored(self.indptr, run.start, *arrays)
            return
        sources = [column.source(device, is_reused=True) for column in level.columns]
        if all(source.is_pinned for source in sources):
            arrays = [device.mapped(source.values) for source in sources]
            self._stored = self._as_stored(self.indptr, 0, *arrays)

    def before(self, vertices: Array) -> Array:
        """The entries before each of these rows, and one more, as int64."""
        before = self._device.xp.zeros(len(vertices) + 1, np.int64)
        self.indptr[1:].take(vertices, out=before[1:])
        before[1:] -= self.indptr.take(vertices)
        return self._device.xp.cumsum(before, out=before)

    def fetch(
        self, vertices: Array, before: Array, entries: int, parent: Array
    ) -> tuple[Level, Array]:
        """A level that holds these rows, end to end, and int32 `before` from 0.

        If `vertices` ascend, the level's offsets are right for them. Unless `parent` is empty,
        edges between its groups become loops.
        """
        device, stored = self._device, self._stored or self._gathered(vertices)
        before, *arrays = community_kernels(device).fetch_rows(
            device, stored, vertices, before, entries, parent, self._start
        )
        return self._level.on_device(device, self._start, *arrays), before

    def _gathered(self, listed: Array) -> Stored:
        device, indptr = self._device, self._level.rows.indptr
        vertices = device.download(listed)
        lengths = indptr[1:][vertices] - indptr[vertices]
        places = np.repeat(indptr[vertices] - (np.cumsum(lengths) - lengths), lengths)
        places += np.arange(len(places))
        arrays = [device.upload(one.values[places], one.dtype) for one in self._level.columns]
        return self._as_stored(self.indptr[:0], 0, *arrays)

    def _as_stored(self, indptr: Array, base: int, neighbour: Array, *weight: Array) -> Stored:
        values = weight[0] if weight else self._device.xp.empty(0, np.float32)
        return Stored(indptr, base, neighbour, values)
