"""The layers of a call, of which there is usually one: their objective, and its reported value.

Weights may lie at either end of a float's range, so their totals are exact fractions.
"""

from __future__ import annotations

import dataclasses
import math
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.objective import (
    NodeWeights,
    Objective,
    Scored,
    modularity_objective,
    potts_objective,
)
from gpugraph.algos.communities.quantized import QuantizedGraph, quantized
from gpugraph.algos.communities.union import Addend, union_of
from gpugraph.graph.placed import PlacedGraph


class Layer(NamedTuple):
    call: Call  # with this layer as its graph
    graph: QuantizedGraph
    unit: Fraction  # the weight of one of its units
    weight: Fraction  # how much the layer counts

    @classmethod
    def of(
        cls, call: Call, placed: PlacedGraph, weight: float, weighted: bool, needed_by: str
    ) -> Layer:
        call = dataclasses.replace(call, graph=placed)
        return cls(call, *quantized(call, weighted, needed_by), Fraction(weight))

    def potts_weight(self, units: int) -> Fraction:
        """What so many units add to the quality. leidenalg counts edges twice, but arcs once."""
        return self.weight * self.unit * units / (2 if self.graph.directed else 1)


class Modularity:
    """The sum of the layers' modularities, each times its weight."""

    def __init__(self, layers: Sequence[Layer], resolution: float) -> None:
        self._layers = layers
        self._resolution = resolution
        graph, shares = _combined(layers, [layer.weight for layer in layers])
        self.objective = modularity_objective(graph, resolution, shares)

    def report(self, found: Scored) -> tuple[float, float]:
        """The modularity and the quality of these communities."""
        if len(self._layers) == 1:
            scored = [self.objective.exactly(found)]
        else:
            scored = _by_layer(self._layers, self.objective, found, self._resolution)
        total = _total_modularity(self._layers, scored)
        return _mean(self._layers, total), _as_float(total)


class Potts:
    """The constant Potts model: inner weight, less `resolution` for each pair in a community."""

    def __init__(self, layers: Sequence[Layer], resolution: float, sizes: NodeWeights) -> None:
        self._layers = layers
        self._resolution = Fraction(resolution)
        self._sizes = sizes
        self._size_unit = Fraction(2) ** -sizes.shift
        totals = [layer.potts_weight(layer.graph.total_degree) for layer in layers]
        graph, _ = _combined(layers, totals)
        all_pairs = sum(layer.weight for layer in layers) * (sizes.total * self._size_unit) ** 2
        strength = self._resolution * all_pairs / (sum(totals) or 1)
        self.objective = potts_objective(graph, min(_as_float(strength), sys.float_info.max), sizes)

    def report(self, found: Scored) -> tuple[float, float]:
        """The modularity of these communities at resolution 1, and their quality."""
        scored = _by_layer(self._layers, self.objective, found, 1.0)
        volumes = self.objective.graph.device.download(found.groups.volume)
        squares = Fraction(np.square(volumes, dtype=np.float64).sum()) * self._size_unit**2
        total_size = self._sizes.total * self._size_unit
        quality = Fraction(0)
        for layer, one in zip(self._layers, scored, strict=True):
            pairs = squares - total_size
            if layer.call.graph.data.loops:  # then leidenalg also pairs each vertex with itself
                pairs += total_size * (1 if layer.graph.directed else 2)
            quality += layer.potts_weight(layer.graph.total_degree - one.cut)
            quality -= layer.weight * self._resolution * pairs
        return _mean(self._layers, _total_modularity(self._layers, scored)), _as_float(quality)


def _combined(
    layers: Sequence[Layer], amounts: Sequence[Fraction]
) -> tuple[QuantizedGraph, list[tuple[QuantizedGraph, float]]]:
    """One graph whose weight comes from the layers in these proportions, and each one's share."""
    counted = [
        (layer, amount)
        for layer, amount in zip(layers, amounts, strict=True)
        if amount and layer.graph.total_degree
    ]
    if len(counted) < 2:
        return (counted[0][0] if counted else max(layers, key=lambda one: one.weight)).graph, []
    total = sum(amount for _, amount in counted)
    addends = [Addend(layer.call, layer.graph, float(amount / total)) for layer, amount in counted]
    return union_of(addends), [(addend.graph, addend.share) for addend in addends]


def _by_layer(
    layers: Sequence[Layer], sought: Objective, found: Scored, resolution: float
) -> list[Scored]:
    """The communities, as each layer's own modularity scores them."""
    label, _, n_groups = found.groups
    scored = []
    for layer in layers:
        like = sought.exactly(found) if layer.graph is sought.graph else None
        objective = modularity_objective(layer.graph, resolution)
        scored.append(objective.score_labels(label, n_groups, like))
    return scored


def _total_modularity(layers: Sequence[Layer], scored: Sequence[Scored]) -> Fraction:
    pairs = zip(layers, scored, strict=True)
    return sum((layer.weight * Fraction(one.score) for layer, one in pairs), Fraction(0))


def _mean(layers: Sequence[Layer], total: Fraction) -> float:
    return float(total / sum(layer.weight for layer in layers))


def _as_float(value: Fraction) -> float:
    if abs(value) > sys.float_info.max:
        return math.inf if value > 0 else -math.inf
    return float(value)
