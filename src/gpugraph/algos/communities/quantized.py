"""A graph as the first level of a search: symmetric, and with weights in whole units."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import partial

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.levels import AnyLevel, ResidentLevel, singletons
from gpugraph.algos.communities.streamed.level import partitioned_level, row_bounds
from gpugraph.algos.weights import unequal_weights
from gpugraph.kernels.communities.types import Level, Terms
from gpugraph.layouts.device_graph import DeviceGraph
from gpugraph.layouts.directions import along, rows_on_host, weights_along
from gpugraph.layouts.weights import Weights
from gpugraph.runtime.device import Device

TOTAL_BITS = 60  # the degrees add up to about 2**TOTAL_BITS units
MIN_TOTAL_BITS = 54  # with fewer, a few heavy edges have left the others too coarse a unit


class QuantizedGraph:
    """The first level, with a unit of weight so small that the total nearly fills an int64.

    Vertices move on `rounded`. Final scores come from `exact`, with the graph's own weights.
    """

    def __init__(
        self, level: AnyLevel, weights: Weights | None, outgoing: AnyLevel | None = None
    ) -> None:
        """For a directed graph, `level` has the arcs both ways, and `outgoing` as they point."""
        self.device = level.device
        self.directed = outgoing is not None
        self.weights = weights
        # Python 3.11's cached_property has one lock for all objects, which would deadlock ranks.
        self._rounded: AnyLevel | None = None
        self._singleton_cut: int | None = None
        if weights is None:
            self._quantize(level, shift=0)
        else:
            # The first guess takes every edge to be as heavy as the heaviest.
            self._quantize(
                level, TOTAL_BITS - level.m.bit_length() - math.frexp(weights.largest)[1]
            )
            if 0 < (bits := self.total_degree.bit_length()) < MIN_TOTAL_BITS:
                self._quantize(level, self.shift + TOTAL_BITS - bits)
        self.degrees = [self.exact.degree]  # if it is directed, the out-degrees and the in-degrees
        if outgoing is not None:
            leaving = outgoing.with_degrees(self.shift, loop_count=1).degree
            self.degrees = [leaving, self.exact.degree - leaving]

    @property
    def rounded(self) -> AnyLevel:
        if self._rounded is None:
            self._rounded = self.exact if self.weights is None else self.exact.rounded()
        return self._rounded

    @property
    def singleton_cut(self) -> int:
        """The units of all entries but the loops."""
        if self._singleton_cut is None:
            level = self.exact
            alone = singletons(level, volume=level.degree[:0])
            self._singleton_cut = level.renumber_and_score(alone, no_terms(self.device), True)[1]
        return self._singleton_cut

    def _quantize(self, level: AnyLevel, shift: int) -> None:
        self.shift = shift
        # Listed both ways, a directed graph's loop is two entries already.
        self.exact = level.with_degrees(shift, loop_count=1 if self.directed else 2)
        self.total_degree = int(self.exact.degree.sum())


def no_terms(device: Device) -> Terms:
    """No penalty, and so no volumes."""
    return Terms(device.xp.empty(0, np.float64), 0)


def quantized(call: Call, weighted: bool, needed_by: str) -> tuple[QuantizedGraph, Fraction]:
    """The call's graph, and the weight that one of its units stands for."""
    weights = unequal_weights(call, needed_by) if weighted else None
    if call.partitioned:
        build = partial(_partitioned, call, weights)
        graph = call.kept(call.host_graph, ("quantized", weights), build, together=True)
    else:
        graph = call.device_graph.layout(_resident, weights)
    if weighted and weights is None:
        return graph, Fraction(call.weights().largest)
    return graph, Fraction(2) ** -graph.shift


def resident_level(graph: DeviceGraph, weights: Weights | None) -> ResidentLevel:
    """The graph's outgoing rows, as yet without degrees."""
    xp = graph.device.xp
    values = xp.empty(0, np.float32) if weights is None else weights.values
    no_degrees = xp.empty(0, np.int64)
    arrays = Level(*graph.outgoing, values, no_degrees, longest_row=int(graph.degrees().max()))
    return ResidentLevel(graph.device, arrays)


def _resident(graph: DeviceGraph, weights: Weights | None) -> QuantizedGraph:
    """A layout of the device's graph, which later calls reuse."""
    outgoing = resident_level(graph, weights)
    if not graph.directed:
        return QuantizedGraph(outgoing, weights)
    both_weights = weights and weights_along(graph, weights, "both")
    return QuantizedGraph(resident_level(along(graph, "both"), both_weights), weights, outgoing)


def _partitioned(call: Call, weights: Weights | None) -> QuantizedGraph:
    host = call.host_graph

    def level_along(direction: str) -> AnyLevel:
        bounds = row_bounds(call, [host], direction)
        with call.comm.on_host():
            own = rows_on_host(host, direction, call.own(bounds))
        return partitioned_level(call, own, bounds, is_weighted=weights is not None)

    outgoing = level_along("out") if host.directed else None
    graph = QuantizedGraph(level_along("both"), weights, outgoing)
    if not call.streamed:
        graph.singleton_cut  # noqa: B018 (later, an error could leave only some ranks with it)
    return graph
