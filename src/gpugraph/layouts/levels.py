"""A graph with weights in whole units, from which community detection starts."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from gpugraph import kernels
from gpugraph.device import Device
from gpugraph.kernels.arrays import Level, Partition
from gpugraph.layouts.pattern import Pattern
from gpugraph.layouts.weights import Weights

TOTAL_BITS = 60  # the degrees add up to about 2**TOTAL_BITS units
FEWEST_TOTAL_BITS = 54  # with fewer, a few heavy edges have left the others too coarse a unit


def singles(device: Device, level: Level) -> Partition:
    return Partition(device.xp.arange(len(level.degree), dtype=np.uint32), level.degree)


class Finest:
    """`exact` holds the graph's own weights, and `total` is the sum of its degrees."""

    def __init__(self, pattern: Pattern, weights: Weights | None) -> None:
        self.device, self.n, self.m = pattern.device, pattern.n, pattern.m
        self._links = kernels.load(self.device, "links")
        no_weight, no_degree = (self.device.xp.empty(0, dtype) for dtype in (np.float32, np.int64))
        level = Level(*pattern.outgoing, no_weight, no_degree, int(pattern.degrees().max()))
        if weights is None:
            self._weigh(level)
            return
        shift = TOTAL_BITS - self.m.bit_length() - math.frexp(weights.most)[1]
        self._weigh(level._replace(weight=weights.values, shift=shift))
        if 0 < (bits := self.total.bit_length()) < FEWEST_TOTAL_BITS:
            self._weigh(self.exact._replace(shift=shift + TOTAL_BITS - bits))

    @cached_property
    def rounded(self) -> Level:
        """With float32 weights and no shift, like every contracted level."""
        weight = self._links.rounded_weights(self.device, self.exact)
        return self.exact._replace(weight=weight, shift=0)

    @cached_property
    def sums_when_alone(self) -> tuple[int, int]:
        """The cut and the squared shares, if each vertex is a group of one."""
        survey = kernels.load(self.device, "groups").survey
        return survey(self.device, self.exact, singles(self.device, self.exact), self.total)[1:]

    def _weigh(self, level: Level) -> None:
        degree = self._links.degrees(self.device, level)
        self.exact, self.total = level._replace(degree=degree), int(degree.sum())
