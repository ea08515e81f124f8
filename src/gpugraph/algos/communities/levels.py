"""The levels of community detection: the graph itself, and then its contractions.

`AnyLevel` is all that the algorithm asks of a level, so it is written once for levels that are on
the device and for those that are streamed.
"""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Level, MoveState, Partition, Plan
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

TOTAL_BITS = 60  # the degrees add up to about 2**TOTAL_BITS units
MIN_TOTAL_BITS = 54  # with fewer, a few heavy edges have left the others too coarse a unit
LOW_MEMORY_SCRATCH = 2  # for contraction, in entries for each of the level's own


class AnyLevel(Protocol):
    """A level, and every step that reads its edges. Arrays of vertices are on the device."""

    device: Device
    n: int
    m: int  # entries
    degree: Array

    def with_degrees(self, shift: int) -> AnyLevel:
        """This level with its degrees added up, if a weight of 1 is 2**shift units."""

    def rounded(self) -> AnyLevel:
        """This level with float32 weights and no shift, as moving and contracting need."""

    def renumber_and_score(
        self, groups: Partition, total_degree: int
    ) -> tuple[Partition, int, int]:
        """The groups renumbered, their cut and their squared shares, as the kernel gives them."""

    def within(self, label: Array) -> tuple[AnyLevel, Array]:
        """The level on which to refine these groups, and each vertex's link to its own."""

    def roots_within(self, label: Array) -> Array:
        """The lowest vertex that each can reach within its group, as uint32."""

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> None:
        """Run passes of moves, which change `state`, until one gains little."""

    def contracted(self, groups: Partition, scratch_entries: int) -> AnyLevel:
        """The next level, which has a vertex for each group."""


class ResidentLevel(AnyLevel):
    """A level that is all on the device. With `low_memory`, its scratch shrinks as it does."""

    def __init__(self, device: Device, arrays: Level, low_memory: bool = False) -> None:
        self.device = device
        self.arrays = arrays
        self.n = len(arrays.indptr) - 1
        self.m = len(arrays.indices)
        self.degree = arrays.degree
        self._low_memory = low_memory
        self._kernels = community_kernels(device)

    def with_degrees(self, shift: int) -> ResidentLevel:
        shifted = self.arrays._replace(shift=shift)
        return self._with(shifted._replace(degree=self._kernels.degrees(self.device, shifted)))

    def rounded(self) -> ResidentLevel:
        weights = self._kernels.rounded_weights(self.device, self.arrays)
        return self._with(self.arrays._replace(weights=weights, shift=0))

    def renumber_and_score(
        self, groups: Partition, total_degree: int
    ) -> tuple[Partition, int, int]:
        return self._kernels.renumber_and_score(self.device, self.arrays, groups, total_degree)

    def within(self, label: Array) -> tuple[ResidentLevel, Array]:
        indices, links = self._kernels.inner_edges(self.device, self.arrays, label)
        return self._with(self.arrays._replace(indices=indices)), links

    def roots_within(self, label: Array) -> Array:
        indices = self._kernels.inner_edges(self.device, self.arrays, label)[0]
        rows = Csr(self.arrays.indptr, indices)
        return component_kernels(self.device).roots(self.device, rows, False).view(np.uint32)

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> None:
        move = self._kernels.move_by_sorting if by_sorting else self._kernels.move_by_hashing
        move(self.device, self.arrays, state, plan)

    def contracted(self, groups: Partition, scratch_entries: int) -> ResidentLevel:
        if self._low_memory:
            scratch_entries = min(scratch_entries, LOW_MEMORY_SCRATCH * self.m)
        coarse = self._kernels.contract_level(self.device, self.arrays, groups, scratch_entries)
        return self._with(coarse)

    def _with(self, arrays: Level) -> ResidentLevel:
        return ResidentLevel(self.device, arrays, self._low_memory)


class QuantizedGraph:
    """The first level, with a unit of weight so small that the total nearly fills an int64.

    Vertices move on `rounded`. Final scores come from `exact`, with the graph's own weights.
    """

    def __init__(self, level: AnyLevel, weights: Weights | None) -> None:
        self.device = level.device
        # Python 3.11's cached_property has one lock for all objects, which would deadlock ranks.
        self._rounded: AnyLevel | None = None
        self._singleton_sums: tuple[int, int] | None = None
        if weights is None:
            self._quantize(level, shift=0)
            return
        # The first guess takes every edge to be as heavy as the heaviest.
        shift = TOTAL_BITS - level.m.bit_length() - math.frexp(weights.largest)[1]
        self._quantize(level, shift)
        if 0 < (bits := self.total_degree.bit_length()) < MIN_TOTAL_BITS:
            self._quantize(level, shift + TOTAL_BITS - bits)

    @property
    def rounded(self) -> AnyLevel:
        if self._rounded is None:
            self._rounded = self.exact.rounded()
        return self._rounded

    @property
    def singleton_sums(self) -> tuple[int, int]:
        """The cut and the squared shares, if each vertex is a group of one."""
        if self._singleton_sums is None:
            groups = singletons(self.exact)
            self._singleton_sums = self.exact.renumber_and_score(groups, self.total_degree)[1:]
        return self._singleton_sums

    def _quantize(self, level: AnyLevel, shift: int) -> None:
        self.exact = level.with_degrees(shift)
        self.total_degree = int(self.exact.degree.sum())


def resident_graph(graph: DeviceGraph, weights: Weights | None) -> QuantizedGraph:
    """A layout of the device's graph, which later calls reuse."""
    xp = graph.device.xp
    values = xp.empty(0, np.float32) if weights is None else weights.values
    no_degrees = xp.empty(0, np.int64)
    arrays = Level(*graph.outgoing, values, no_degrees, longest_row=int(graph.degrees().max()))
    return QuantizedGraph(ResidentLevel(graph.device, arrays), weights)


def singletons(level: AnyLevel) -> Partition:
    """Each vertex in a group of its own."""
    return Partition(level.device.xp.arange(level.n, dtype=np.uint32), level.degree)
