"""What a search maximises: modularity or the constant Potts model, over one layer or several.

    score  =  the share of all weight that is inside groups  -  strength * their expected share

The expected share is a sum of products of the groups' volumes, which `Terms` describes. So the
objectives differ only in their volumes and their strength.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import AnyLevel, singletons
from gpugraph.algos.communities.quantized import TOTAL_BITS, QuantizedGraph
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Partition, Terms
from gpugraph.kernels.communities.volumes import SHARE_BITS
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

NEGLIGIBLE_SHIFT = 4096  # for node weights that are all 0: their unit is smaller than any float


class Scored(NamedTuple):
    """Groups that are numbered from 0 by first vertex, and their score."""

    groups: Partition
    score: float
    cut: int  # the units of the entries between groups
    is_exact: bool  # whether those came from the graph's own weights

    def with_label(self, label: Array) -> Scored:
        """The same groups, as another level's vertices make them up."""
        return self._replace(groups=self.groups._replace(label=label))


@dataclass
class Objective:
    """One objective, on any level of one graph."""

    graph: QuantizedGraph
    volume: Array  # of each of the graph's vertices
    terms: Terms
    strength: float
    needs_admission: bool = False  # of the moves in a batch
    _singleton_share: int | None = field(default=None, init=False)

    def score(self, level: AnyLevel, groups: Partition, cut: Integer | None = None) -> Scored:
        """The groups of a level's vertices, renumbered and scored. Their `cut` may be known."""
        groups, new_cut, share = level.renumber_and_score(groups, self.terms, cut is None)
        cut = new_cut if cut is None else int(cut)
        return self._scored(groups, cut, share, is_exact=level is self.graph.exact)

    def score_singletons(self) -> Scored:
        """Each of the graph's vertices in a group of its own."""
        alone = singletons(self.graph.exact, self.volume)
        if self._singleton_share is None:
            self._singleton_share = self.graph.exact.renumber_and_score(alone, self.terms, False)[2]
        return self._scored(alone, self.graph.singleton_cut, self._singleton_share, is_exact=True)

    def score_labels(self, label: Array, bound: int, like: Scored | None = None) -> Scored:
        """Groups of the graph's vertices, whose labels are uint32 below `bound`, on the device.

        Their cut comes from the exact weights, unless they are known to have the cut of `like`.
        """
        device = self.graph.device
        volume = community_kernels(device).sum_by_label(device, label, bound, self.volume)
        groups = Partition(label, volume, bound)
        if like is None:
            return self.score(self.graph.exact, groups)
        groups, _, share = self.graph.exact.renumber_and_score(groups, self.terms, False)
        return self._scored(groups, like.cut, share, like.is_exact)

    def score_given(self, labels: np.ndarray) -> Scored:
        """A user's groups, as `checked_labels` returned them."""
        return self.score_labels(self.graph.device.upload(labels), 2 * len(labels))

    def exactly(self, scored: Scored) -> Scored:
        """The same groups of the graph's vertices, scored by its exact weights."""
        return scored if scored.is_exact else self.score(self.graph.exact, scored.groups)

    def _scored(self, groups: Partition, cut: int, share: int, is_exact: bool) -> Scored:
        total_degree = self.graph.total_degree
        inner_share = (total_degree - cut) / max(total_degree, 1)
        return Scored(groups, inner_share - self.strength * (share / 2**SHARE_BITS), cut, is_exact)


def modularity_objective(
    graph: QuantizedGraph, resolution: float, layers: Sequence[tuple[QuantizedGraph, float]] = ()
) -> Objective:
    """The graph's modularity; or, if it is made of `layers`, the mean of theirs.

    Each layer comes with its share of the graph's weight.
    """
    columns: list[Array] = []
    coefficients: list[float] = []
    paired = 0
    for layer, share in sorted(layers or [(graph, 1.0)], key=lambda one: not one[0].directed):
        width = len(layer.degrees)
        column_total = max(layer.total_degree // width, 1)
        columns += layer.degrees
        coefficients += [share / (width * column_total**2)] * width
        paired += width * layer.directed
    volume = columns[0]
    if len(columns) > 1:
        volume = graph.device.xp.empty(len(columns) * graph.exact.n, np.int64)
        for number, column in enumerate(columns):
            volume[number :: len(columns)] = column
    terms = Terms(graph.device.upload(np.array(coefficients)), paired)
    return Objective(graph, volume, terms, resolution)


def potts_objective(graph: QuantizedGraph, strength: float, sizes: NodeWeights) -> Objective:
    device = graph.device
    volume = (
        device.xp.ones(graph.exact.n, np.int64)
        if sizes.units is None
        else device.upload(sizes.units)
    )
    return Objective(
        graph,
        volume,
        Terms(device.upload(np.array([sizes.total**-2.0])), 0),
        strength,
        needs_admission=True,
    )


class NodeWeights(NamedTuple):
    """The vertices' weights in the constant Potts model, in whole units of 2**-shift."""

    units: np.ndarray | None  # None if all are 1
    total: int
    shift: int

    @classmethod
    def of(cls, weights: np.ndarray | None, n: int) -> NodeWeights:
        if weights is None:
            return cls(None, n, 0)
        shift = -math.frexp(weights.max(initial=0))[1]
        shift += TOTAL_BITS - math.frexp(np.ldexp(weights, shift).sum())[1]
        if not weights.any():
            shift = NEGLIGIBLE_SHIFT
        # A weight of 0 gets one unit, so that a community with members is never taken for empty.
        units = np.maximum(np.rint(np.ldexp(weights, shift)), 1).astype(np.int64)
        return cls(units, int(units.sum()), shift)
