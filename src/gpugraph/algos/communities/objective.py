"""Vertices in groups: scoring the groups, and checking a user's labels."""

from __future__ import annotations

import numbers
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import Finest, singles
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.gains import SQUARE_BITS
from gpugraph.kernels.communities.types import Level, Partition
from gpugraph.runtime.arrays import Array, to_host


class Scored(NamedTuple):
    label: Array  # uint32, from 0 in order of each group's first vertex
    volume: Array
    modularity: float

    @property
    def groups(self) -> Partition:
        return Partition(self.label, self.volume)


@dataclass(frozen=True)
class Objective:
    """Modularity at one resolution, on any level of one graph."""

    finest: Finest
    resolution: float

    def score(self, level: Level, given: Partition) -> Scored:
        return self._scored(*self.finest.passes.survey(level, given, self.finest.total))

    def score_singles(self) -> Scored:
        finest = self.finest
        return self._scored(singles(finest.device, finest.exact), *finest.sums_when_alone)

    def score_labels(self, label: Array, bound: int) -> Scored:
        """Exactly, from the graph's own weights. The labels are uint32 and below `bound`."""
        device, level = self.finest.device, self.finest.exact
        volume = community_kernels(device).totals(device, label, bound, level.degree)
        return self.score(level, Partition(label, volume))

    def score_given(self, labels: np.ndarray) -> Scored:
        """From what `checked_labels` returned."""
        return self.score_labels(self.finest.device.upload(labels), 2 * self.finest.n)

    def _scored(self, groups: Partition, cut: int, squares: int) -> Scored:
        total = self.finest.total
        inside, expected = (total - cut) / max(total, 1), squares / 2**SQUARE_BITS
        return Scored(groups.label, groups.volume, inside - self.resolution * expected)


def checked_labels(name: str, labels: Any, n: int) -> np.ndarray:
    """uint32 labels below 2n that stand for the same groups. A negative label is a group of one."""
    first = labels[0] if isinstance(labels, list | tuple) and labels else None
    if isinstance(first, set | frozenset | list | tuple) or np.ndim(labels) == 0:
        raise TypeError(f"{name} must be a list or array with one label for each row")
    labels = np.asarray(to_host(labels))
    if labels.shape != (n,):
        raise ValueError(
            f"{name} has shape {labels.shape}, but the graph has {n} rows; give one label for each"
        )
    if len(missing := np.flatnonzero(labels != labels)):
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
