"""The levels of community detection: the graph itself, and then its contractions.

`AnyLevel` is all that the algorithm asks of a level, so it is written once for levels that are on
the device and for those that are split or streamed.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Level, MoveState, Partition, Plan, Terms
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

CROWDED_ROW = 8  # entries; with so many on average, nearly every vertex has a neighbour that moves
LOW_MEMORY_SCRATCH = 2  # for contraction, in entries for each of the level's own


class Interior(NamedTuple):
    """What is left of a level without the edges between some groups."""

    level: AnyLevel  # on which to refine the groups
    links: Array  # of each vertex, to the rest of its group
    cut: Integer  # the units of the entries that are gone, perhaps still on the device


class AnyLevel(Protocol):
    """A level, and every step that reads its edges. Arrays of vertices are on the device."""

    device: Device
    n: int
    m: int  # entries
    degree: Array

    def with_degrees(self, shift: int, loop_count: int) -> AnyLevel:
        """This level with its degrees, if a weight is 2**shift units and loops count so often."""

    def rounded(self) -> AnyLevel:
        """This level with float32 weights and no shift, as moving and contracting need."""

    def renumber_and_score(
        self, groups: Partition, terms: Terms, needs_cut: bool
    ) -> tuple[Partition, int, int]:
        """The groups renumbered, their cut and their expected share, as the kernel gives them."""

    def within(self, label: Array) -> Interior:
        """The level without the edges between these groups."""

    def roots_within(self, label: Array) -> Array:
        """The lowest vertex that each can reach within its group, as uint32."""

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> Array:
        """Run passes of moves, which change `state`, until one gains little. Returns each gain."""

    def contracted(self, label: Array, degree: Array, scratch_entries: int) -> AnyLevel:
        """The next level, which has a vertex for each group, with these degrees."""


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

    def with_degrees(self, shift: int, loop_count: int) -> ResidentLevel:
        shifted = self.arrays._replace(shift=shift)
        degree = self._kernels.degrees(self.device, shifted, loop_count)
        return self._with(shifted._replace(degree=degree))

    def rounded(self) -> ResidentLevel:
        weights = self._kernels.rounded_weights(self.device, self.arrays)
        return self._with(self.arrays._replace(weights=weights, shift=0))

    def renumber_and_score(
        self, groups: Partition, terms: Terms, needs_cut: bool
    ) -> tuple[Partition, int, int]:
        return self._kernels.renumber_and_score(self.device, self.arrays, groups, terms, needs_cut)

    def within(self, label: Array) -> Interior:
        indices, links, cut = self._kernels.inner_edges(self.device, self.arrays, label)
        return Interior(self._with(self.arrays._replace(indices=indices)), links, cut)

    def roots_within(self, label: Array) -> Array:
        indices = self._kernels.inner_edges(self.device, self.arrays, label)[0]
        rows = Csr(self.arrays.indptr, indices)
        return component_kernels(self.device).roots(self.device, rows, False).view(np.uint32)

    def move_vertices(self, state: MoveState, plan: Plan, by_sorting: bool) -> Array:
        move = self._kernels.move_by_sorting if by_sorting else self._kernels.move_by_hashing
        return move(self.device, self.arrays, state, plan)

    def contracted(self, label: Array, degree: Array, scratch_entries: int) -> ResidentLevel:
        if self._low_memory:
            scratch_entries = min(scratch_entries, LOW_MEMORY_SCRATCH * self.m)
        coarse = self._kernels.contract_level(
            self.device, self.arrays, label, degree, scratch_entries
        )
        return self._with(coarse)

    def _with(self, arrays: Level) -> ResidentLevel:
        return ResidentLevel(self.device, arrays, self._low_memory)


def singletons(level: AnyLevel, volume: Array) -> Partition:
    """Each vertex, which has this volume, in a group of its own."""
    return Partition(level.device.xp.arange(level.n, dtype=np.uint32), volume, level.n)


def is_dense(level: AnyLevel) -> bool:
    return level.m >= CROWDED_ROW * level.n


def crowded_passes(level: AnyLevel) -> int:
    """`Plan.crowded_passes`, if each vertex starts alone. It is one more as the rows double."""
    return (level.m // (CROWDED_ROW * level.n)).bit_length()
