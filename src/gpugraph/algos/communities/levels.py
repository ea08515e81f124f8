"""A graph with weights in whole units, from which community detection starts."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Level, Moves, Partition, Plan
from gpugraph.kernels.components import component_kernels
from gpugraph.kernels.primitives.types import Csr
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device

TOTAL_BITS = 60  # the degrees add up to about 2**TOTAL_BITS units
MIN_TOTAL_BITS = 54  # with fewer, a few heavy edges have left the others too coarse a unit


def singles(device: Device, level: Level) -> Partition:
    return Partition(device.xp.arange(len(level.degree), dtype=np.uint32), level.degree)


class Passes:
    """Every step that reads a level's edges, for a `Level` that is on the device."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._kernels = community_kernels(device)

    def degrees(self, level: Any) -> Array:
        return self._kernels.degrees(self.device, level)

    def rounded(self, level: Any) -> Any:
        """With float32 weights and no shift, like every contracted level."""
        weight = self._kernels.rounded_weights(self.device, level)
        return level._replace(weight=weight, shift=0)

    def survey(self, level: Any, given: Partition, total: int) -> tuple[Partition, int, int]:
        """The groups, renumbered; and unless `total` is 0, their cut and their squared shares."""
        return self._kernels.survey(self.device, level, given, total)

    def inside(self, level: Any, label: Array) -> tuple[Any, Array]:
        """The level without edges between groups, and each vertex's units within its own."""
        inner, links = self._kernels.inside(self.device, level, label)
        return level._replace(indices=inner), links

    def roots_inside(self, level: Any, label: Array) -> Array:
        """The lowest vertex that each can reach within its group."""
        rows = Csr(level.indptr, self.inside(level, label)[0].indices)
        return component_kernels(self.device).roots(self.device, rows, False).view(np.uint32)

    def settle(self, method: str, level: Any, moves: Moves, plan: Plan) -> None:
        kernels = self._kernels
        settle = kernels.settle_by_sorting if method == "sort" else kernels.settle_by_hashing
        settle(self.device, level, moves, plan)

    def contract(self, level: Any, groups: Partition, room: int) -> Any:
        return self._kernels.contract_level(self.device, level, *groups, room)


class Finest:
    """`exact` holds the graph's own weights, and `total` is the sum of its degrees."""

    def __init__(self, passes: Passes, level: Any, n: int, weights: Weights | None) -> None:
        self.passes, self.device, self.n, self.m = passes, passes.device, n, len(level.indices)
        # Python 3.11's cached_property has one lock for all objects, which would deadlock ranks.
        self._rounded: Any = None
        self._sums: tuple[int, int] | None = None
        if weights is None:
            self._weigh(level)
            return
        shift = TOTAL_BITS - self.m.bit_length() - math.frexp(weights.most)[1]
        self._weigh(level._replace(shift=shift))
        if 0 < (bits := self.total.bit_length()) < MIN_TOTAL_BITS:
            self._weigh(self.exact._replace(shift=shift + TOTAL_BITS - bits))

    @property
    def rounded(self) -> Any:
        self._rounded = self._rounded or self.passes.rounded(self.exact)
        return self._rounded

    @property
    def sums_when_alone(self) -> tuple[int, int]:
        """The cut and the squared shares, if each vertex is a group of one."""
        if self._sums is None:
            alone = singles(self.device, self.exact)
            self._sums = self.passes.survey(self.exact, alone, self.total)[1:]
        return self._sums

    def _weigh(self, level: Any) -> None:
        degree = self.passes.degrees(level)
        self.exact, self.total = level._replace(degree=degree), int(degree.sum())


def resident(pattern: DeviceGraph, weights: Weights | None) -> Finest:
    weight, degree = (pattern.device.xp.empty(0, dtype) for dtype in (np.float32, np.int64))
    weight = weight if weights is None else weights.values
    level = Level(*pattern.outgoing, weight, degree, int(pattern.degrees().max()))
    return Finest(Passes(pattern.device), level, pattern.n, weights)
