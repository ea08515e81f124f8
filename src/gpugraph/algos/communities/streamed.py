"""Louvain's and Leiden's passes over a level whose edges are on the host, as in Nido.

Every rank holds all vertices' labels and reads only its own range of rows. The sums are integers,
so neither the ranks nor the chunks can change them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities import streamed_contraction as contraction
from gpugraph.algos.communities import streamed_moves as moves
from gpugraph.algos.communities.host_level import HostLevel
from gpugraph.algos.communities.levels import Finest, Passes
from gpugraph.kernels.communities.types import Level, Moves, Partition, Plan
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Chunk
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array

VERTEX_BYTES = 48  # at the least
PASS_BYTES = 16  # per vertex, in a pass over chunks
RESIDENT_BYTES = 64, 96  # per entry and per vertex: a level, those after it, and their scratch
MAX_COPIED_ENTRIES = 1 << 22  # with several ranks, each finishes a level this small by itself
MAX_RESIDENT_ENTRIES = 1 << 30


def spilled(call: Call, weights: Weights | None) -> Finest:
    host = call.host_graph
    call.require(VERTEX_BYTES * host.n)
    weight = None if weights is None else host.weight
    level = HostLevel(host.rows, weight, call.device.xp.empty(0, np.int64))
    return Finest(PassesInParts(call), level, host.n, weights)


class PassesInParts(Passes):
    """A coarse level that is small enough moves to the device, where the plain passes serve."""

    def __init__(self, call: Call) -> None:
        super().__init__(call.device)
        self._call, self._comm = call, call.comm

    def degrees(self, level: Any) -> Array:
        return self._by_vertex(level, super().degrees)

    def rounded(self, level: Any) -> Any:
        return level._replace(rounds=level.weight is not None)

    def survey(self, level: Any, given: Partition, total: int) -> tuple[Partition, int, int]:
        if isinstance(level, Level):
            return super().survey(level, given, total)
        groups, _, squares = super().survey(self._edgeless(level), given, total)
        cut, cut_of = 0, self._kernels.cut
        for _, own in self._chunks(level) if total else ():
            cut += cut_of(self.device, own, groups.label)
        return groups, sum(self._comm.allgather(int(cut))), squares

    def inside(self, level: Any, label: Array) -> tuple[Any, Array]:
        """A spilled level drops those edges as its rows are fetched."""
        whole = super().inside
        if isinstance(level, Level):
            return whole(level, label)
        return level, self._by_vertex(level, lambda own: whole(own, label)[1])

    def roots_inside(self, level: Any, label: Array) -> Array:
        device, steps = self.device, component_kernels(self.device)
        parent = device.xp.arange(len(label), dtype=np.uint32)
        for chunk, own in self._chunks(level):
            inner = super().inside(own, label)[0].indices
            steps.unite_chunk(device, chunk._replace(indices=inner), parent)
            del inner
        if self._comm.size > 1:
            one_each = device.xp.arange(len(label) + 1, dtype=np.uint32)
            for roots in self._comm.allgather(device.download(steps.flatten(device, parent))):
                steps.unite_chunk(device, Chunk(0, one_each, device.upload(roots)), parent)
        return steps.flatten(device, parent)

    def settle(self, method: str, level: Any, state: Moves, plan: Plan) -> None:
        if isinstance(level, Level):
            return super().settle(method, level, state, plan)
        nothing = self.device.xp.empty(0, np.uint32)
        edgeless = level.on_device(self.device, nothing, nothing)
        kernels = self._kernels
        make_steps = kernels.sorting_steps if method == "sort" else kernels.hashing_steps
        steps = make_steps(self.device, edgeless, state, plan)
        return moves.settle(self._call, level, state, plan, steps)

    def contract(self, level: Any, groups: Partition, room: int) -> Any:
        if isinstance(level, Level):
            return super().contract(level, groups, min(room, 2 * len(level.indices)))
        device, coarse = self.device, contraction.contract(self._call, level, groups)
        rows, (entry_bytes, vertex_bytes) = coarse.rows, RESIDENT_BYTES
        most = MAX_RESIDENT_ENTRIES if self._comm.size == 1 else MAX_COPIED_ENTRIES
        fits = rows.m <= most and entry_bytes * rows.m + vertex_bytes * rows.n <= self._call.room()
        if not all(self._comm.allgather(fits)):
            return coarse
        arrays = [device.upload(column.values).copy() for column in coarse.columns]
        return coarse.on_device(device, rows.low_offsets.on(device), *arrays)

    def _edgeless(self, level: HostLevel) -> Level:
        start = self.device.xp.zeros(level.rows.n + 1, np.uint32)
        return level.on_device(self.device, start, start[:0])

    def _chunks(self, level: HostLevel) -> Iterator[tuple[Chunk, Level]]:
        call = self._call
        span = call.own(call.bounds(level.rows))
        return level.chunks(self.device, span, call.room(PASS_BYTES * level.rows.n))

    def _by_vertex(self, level: HostLevel, sums_of: Any) -> Array:
        device, sums = self.device, self.device.xp.zeros(level.rows.n, np.int64)
        for chunk, own in self._chunks(level):
            rows = slice(chunk.first_row, chunk.first_row + len(chunk.indptr) - 1)
            sums[rows] = sums_of(own)[rows]
        if self._comm.size > 1:
            span = self._call.own(self._call.bounds(level.rows))
            sums[:] = device.upload(self._call.allgather(sums[span.start : span.stop]))
        return sums
