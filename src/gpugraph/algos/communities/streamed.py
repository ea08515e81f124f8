"""Louvain's and Leiden's passes over a level whose edges are on the host, as in Nido.

Every rank holds all vertices' labels and reads only its own range of rows. The sums are integers,
so neither the ranks nor the bands can change them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpugraph.algos.communities import streamed_contraction as contraction
from gpugraph.algos.communities import streamed_moves as moves
from gpugraph.algos.communities.host_level import Spilled
from gpugraph.algos.communities.levels import Finest, Passes
from gpugraph.distributed.ranks import Rank
from gpugraph.kernels.primitives.types import Band, Level, Moves, Partition, Plan
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.device import Array

VERTEX_BYTES = 48  # at the least
PASS_BYTES = 16  # per vertex, in a pass over bands
RESIDENT_BYTES = 64, 96  # per entry and per vertex: a level, those after it, and their scratch
MOST_COPIED_ENTRIES = 1 << 22  # with several ranks, each finishes a level this small by itself
MOST_RESIDENT_ENTRIES = 1 << 30


def spilled(rank: Rank, weights: Weights | None) -> Finest:
    host = rank.host
    rank.require(VERTEX_BYTES * host.n)
    weight = None if weights is None else host.weight
    level = Spilled(host.rows, weight, rank.device.xp.empty(0, np.int64))
    return Finest(PassesInParts(rank), level, host.n, weights)


class PassesInParts(Passes):
    """A coarse level that is small enough moves to the device, where the plain passes serve."""

    def __init__(self, rank: Rank) -> None:
        super().__init__(rank.device)
        self._rank, self._comm = rank, rank.comm

    def degrees(self, level: Any) -> Array:
        return self._by_vertex(level, super().degrees)

    def rounded(self, level: Any) -> Any:
        return level._replace(rounds=level.weight is not None)

    def survey(self, level: Any, given: Partition, total: int) -> tuple[Partition, int, int]:
        if isinstance(level, Level):
            return super().survey(level, given, total)
        groups, _, squares = super().survey(self._edgeless(level), given, total)
        cut, cut_of = 0, self._kernels("groups").cut
        for _, own in self._bands(level) if total else ():
            cut += cut_of(self.device, own, groups.label)
        return groups, sum(self._comm.gather(int(cut))), squares

    def inside(self, level: Any, label: Array) -> tuple[Any, Array]:
        """A spilled level drops those edges as its rows are fetched."""
        whole = super().inside
        if isinstance(level, Level):
            return whole(level, label)
        return level, self._by_vertex(level, lambda own: whole(own, label)[1])

    def roots_inside(self, level: Any, label: Array) -> Array:
        device, steps = self.device, self._kernels("band_paths")
        parent = device.xp.arange(len(label), dtype=np.uint32)
        for band, own in self._bands(level):
            inner = super().inside(own, label)[0].neighbour
            steps.unite(device, band._replace(neighbour=inner), parent)
            del inner
        if self._comm.size > 1:
            one_each = device.xp.arange(len(label) + 1, dtype=np.uint32)
            for roots in self._comm.gather(device.download(steps.flatten(device, parent))):
                steps.unite(device, Band(0, one_each, device.upload(roots)), parent)
        return steps.flatten(device, parent)

    def settle(self, job: str, level: Any, state: Moves, plan: Plan) -> None:
        if isinstance(level, Level):
            return super().settle(job, level, state, plan)
        nothing = self.device.xp.empty(0, np.uint32)
        edgeless = level.on_device(self.device, nothing, nothing)
        steps = self._kernels(job).steps(self.device, edgeless, state, plan)
        return moves.settle(self._rank, level, state, plan, steps)

    def contract(self, level: Any, groups: Partition, room: int) -> Any:
        if isinstance(level, Level):
            return super().contract(level, groups, min(room, 2 * len(level.neighbour)))
        device, coarse = self.device, contraction.contract(self._rank, level, groups)
        rows, (entry_bytes, vertex_bytes) = coarse.rows, RESIDENT_BYTES
        most = MOST_RESIDENT_ENTRIES if self._comm.size == 1 else MOST_COPIED_ENTRIES
        fits = rows.m <= most and entry_bytes * rows.m + vertex_bytes * rows.n <= self._rank.room()
        if not all(self._comm.gather(fits)):
            return coarse
        arrays = [device.upload(column.values).copy() for column in coarse.columns]
        return coarse.on_device(device, rows.low_offsets.on(device), *arrays)

    def _edgeless(self, level: Spilled) -> Level:
        start = self.device.xp.zeros(level.rows.n + 1, np.uint32)
        return level.on_device(self.device, start, start[:0])

    def _bands(self, level: Spilled) -> Iterator[tuple[Band, Level]]:
        rank = self._rank
        span = rank.own(rank.bounds(level.rows))
        return level.bands(self.device, span, rank.room(PASS_BYTES * level.rows.n))

    def _by_vertex(self, level: Spilled, sums_of: Any) -> Array:
        device, sums = self.device, self.device.xp.zeros(level.rows.n, np.int64)
        for band, own in self._bands(level):
            rows = slice(band.first, band.first + len(band.start) - 1)
            sums[rows] = sums_of(own)[rows]
        if self._comm.size > 1:
            span = self._rank.own(self._rank.bounds(level.rows))
            sums[:] = device.upload(
                self._comm.joined(device.download(sums[span.start : span.stop]))
            )
        return sums
