"""Vertices in groups: scoring the groups, and checking a user's labels."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import AnyLevel, QuantizedGraph, singletons
from gpugraph.graph.data import GraphData
from gpugraph.graph.per_vertex import in_row_order
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.gains import SQUARE_BITS
from gpugraph.kernels.communities.types import Partition
from gpugraph.runtime.arrays import Array, to_host


class Scored(NamedTuple):
    """A `Partition` whose groups are numbered from 0 by first vertex, and its modularity."""

    label: Array
    volume: Array
    modularity: float

    @property
    def groups(self) -> Partition:
        return Partition(self.label, self.volume)


@dataclass(frozen=True)
class Objective:
    """Modularity at one resolution, on any level of one graph."""

    graph: QuantizedGraph
    resolution: float

    def score(self, level: AnyLevel, groups: Partition) -> Scored:
        """The groups of a level's vertices, renumbered and scored."""
        return self._scored(*level.renumber_and_score(groups, self.graph.total_degree))

    def score_singletons(self) -> Scored:
        """Each of the graph's vertices in a group of its own."""
        return self._scored(singletons(self.graph.exact), *self.graph.singleton_sums)

    def score_labels(self, label: Array, bound: int) -> Scored:
        """Groups of the graph's vertices, scored by its exact weights.

        The labels are uint32, on the device, and below `bound`.
        """
        device = self.graph.device
        level = self.graph.exact
        volume = community_kernels(device).sum_by_label(device, label, bound, level.degree)
        return self.score(level, Partition(label, volume))

    def score_given(self, labels: np.ndarray) -> Scored:
        """A user's groups, as `checked_labels` returned them."""
        return self.score_labels(self.graph.device.upload(labels), 2 * len(labels))

    def _scored(self, groups: Partition, cut: int, squared_shares: int) -> Scored:
        total_degree = self.graph.total_degree
        inner_share = (total_degree - cut) / max(total_degree, 1)
        expected_share = squared_shares / 2**SQUARE_BITS
        return Scored(groups.label, groups.volume, inner_share - self.resolution * expected_share)


def checked_labels(name: str, labels: Any, graph: GraphData) -> np.ndarray:
    """uint32 labels below 2n that stand for the same groups. A negative label is a group of one."""
    first = labels[0] if isinstance(labels, list | tuple) and labels else None
    if isinstance(first, set | frozenset | list | tuple) or labels is None or np.isscalar(labels):
        raise TypeError(f"{name} must be a list or array with one label for each row")
    n = graph.n_vertices
    labels = np.asarray(to_host(in_row_order(name, labels, graph)))
    if len(missing := np.flatnonzero(labels != labels)):  # finds NaN among objects too
        raise ValueError(f"{name}[{missing[0]}] is NaN; use -1 for a vertex that has no group")
    if labels.dtype == object and all(isinstance(label, numbers.Real) for label in labels):
        labels = np.array(labels.tolist())
    is_alone = labels < 0 if labels.dtype.kind in "if" else np.zeros(n, bool)
    if labels.dtype.kind not in "iu" or labels.max(initial=0) >= n:
        try:
            labels = np.unique(labels, return_inverse=True)[1]
        except TypeError as error:
            raise TypeError(f"{name} must be all numbers or all strings, but {error}") from None
    return np.where(is_alone, np.arange(n, 2 * n, dtype=np.uint32), labels.astype(np.uint32))
