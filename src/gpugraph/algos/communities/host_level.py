"""A level of communities whose edges are on the host, and fetching any of its rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpugraph import kernels
from gpugraph.kernels.primitives.types import Band, Level, Stored
from gpugraph.layouts.chunks import Column, Feed, HostRows, Scratch, full_height
from gpugraph.runtime.device import Array, Device

KEPT_SHARE = 0.5  # of the room: if a rank's rows need no more, they stay on its device


class Spilled(NamedTuple):
    """As `Level`. With `rounds`, each weight is turned into float32 units as it arrives."""

    rows: HostRows
    weight: Column | None
    degree: Array  # on the device
    shift: int = 0
    rounds: bool = False

    @property
    def neighbour(self) -> np.ndarray:
        return self.rows.neighbour.values

    @property
    def columns(self) -> list[Column]:
        return [self.rows.neighbour, *filter(None, [self.weight])]

    def on_device(self, device: Device, start: Array, neighbour: Array, *weight: Array) -> Level:
        values = weight[0] if weight else device.xp.empty(0, np.float32)
        level = Level(start, neighbour, values, self.degree, self.rows.longest, self.shift)
        if not self.rounds:
            return level
        values = kernels.load(device, "links").rounded_weights(device, level)
        return level._replace(weight=values, shift=0)

    def bands(self, device: Device, span: range, room: int) -> Iterator[tuple[Band, Level]]:
        """Each band of the rows `span`, and a level that has only its edges."""
        feed = Feed(device, self.rows, room, self.columns[1:], span, Scratch(8))
        for band, weight in feed.bands():
            if len(band.neighbour):
                start = full_height(device, band, self.rows.n)
                yield band, self.on_device(device, start, band.neighbour, *weight)
                del start


class Fetcher:
    """Gathers rows from among those `span`: from the device, from pinned memory, or on the host.

    A batch's rows are scattered, so a kernel reads just those across the bus.
    """

    def __init__(self, device: Device, level: Spilled, span: range, room: int) -> None:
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
        before, *arrays = kernels.load(device, "fetch").rows(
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
