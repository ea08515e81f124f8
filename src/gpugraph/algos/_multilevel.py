"""Louvain and Leiden: move vertices and contract, level by level, then move them again.

The second pass, from the coarsest level back to the graph itself, lets vertices leave the groups
that they joined too early. Sweeps that end with a lower modularity than they began are undone.
"""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpugraph import kernels
from gpugraph._batches import Progress
from gpugraph.algos._partitions import Objective, Scored
from gpugraph.device import Array, Device
from gpugraph.kernels.arrays import Level, Moves, Partition, Plan
from gpugraph.layouts.pattern import Pattern

GAIN_UNITS = 2**46  # in a modularity of 1; sums of all sweeps must still fit an int64
SLIGHT_GAIN = 1e-4  # a sweep that adds this share of the modularity leaves the rest to other levels
MOST_RUNS, ENTRIES_FOR_RUNS, LEVELS_FOR_RUNS = 5, 1 << 20, 24  # the last two are for all together
LEAST_ROOM = (
    1 << 18
)  # entries of scratch for contraction, which otherwise gets the graph's own size
SHRINKAGE = 2 / 3  # only levels this much smaller than the last one kept are kept, to save memory


class Hierarchy(NamedTuple):
    communities: Scored  # of the graph's own vertices
    groupings: list[Array]  # each level's vertices, by their vertex in the next


@dataclass(frozen=True)
class Search:
    objective: Objective
    refines: bool  # Leiden
    job: str  # the kernels that move vertices
    batches: int
    tol: float
    max_levels: int | None
    salts: random.Random
    bar: Progress

    @property
    def device(self) -> Device:
        return self.objective.finest.device

    def best_run(self, initial: np.ndarray | None) -> Hierarchy:
        """Runs differ most on small graphs, where several cost little."""
        objective, finest = self.objective, self.objective.finest
        if initial is None:
            alone = singles(self.device, finest.exact)
            start = Scored(*alone, objective.score(finest.exact, alone).modularity)
        else:
            start = objective.score_given(initial)
        best = self._run(start)
        by_size = ENTRIES_FOR_RUNS // max(finest.m, finest.n)
        by_depth = LEVELS_FOR_RUNS // (len(best.groupings) + 1)
        for _ in range(min(MOST_RUNS, by_size, by_depth) - 1):
            best = max(best, self._run(start), key=lambda run: run.communities.modularity)
        return best

    def _run(self, start: Scored) -> Hierarchy:
        finest = self.objective.finest
        found, groupings, kept = self._coarsen(start)
        for grouping in reversed(groupings):
            found = found._replace(label=found.label.take(grouping))
            if (finer := kept.pop()) is not None:
                found = self._improved(finer, found)
        if self.refines:
            return Hierarchy(self._connected(found), groupings)
        return Hierarchy(self.objective.score(finest.exact, found.groups), groupings)

    def _coarsen(self, found: Scored) -> tuple[Scored, list[Array], list[Level | None]]:
        """The coarsest level's communities, and the groupings and levels that led there."""
        device, level, kept_entries = self.device, self.objective.finest.rounded, np.inf
        room = max(len(level.neighbour), LEAST_ROOM)
        groupings: list[Array] = []
        kept: list[Level | None] = []
        while True:
            n, began_with, began_at = len(level.degree), len(found.volume), found.modularity
            found = self._improved(level, found)
            has_stalled = began_with == n and found.modularity - began_at <= self.tol
            if has_stalled or len(found.volume) == n or len(groupings) + 1 == self.max_levels:
                return found, groupings, kept
            groups = self._refined(level, found.groups) if self.refines else found.groups
            is_kept = len(level.neighbour) <= SHRINKAGE * kept_entries
            kept_entries = len(level.neighbour) if is_kept else kept_entries
            kept.append(level if is_kept else None)
            groupings.append(groups.label)
            level = kernels.load(device, "contract").contract(device, level, *groups, room)
            label = device.xp.empty(len(groups.volume), np.uint32)
            label[groups.label] = found.label
            found = found._replace(label=label)

    def _improved(self, level: Level, start: Scored) -> Scored:
        n, nothing = len(level.degree), (start.label[:0], start.volume[:0], start.volume[:0])
        homes = 0 if len(start.volume) == n else n
        least_gain = max(self.tol, SLIGHT_GAIN * start.modularity)
        moved = self._settled(level, start.groups, homes, nothing, self.batches, least_gain)
        found = self.objective.score(level, moved)
        self.bar.advance(1)
        return found if found.modularity > start.modularity else start

    def _refined(self, level: Level, parents: Partition) -> Partition:
        """Well-connected parts of each parent, which grow from single vertices."""
        device = self.device
        inner, links = kernels.load(device, "links").inside(device, level, parents.label)
        # Vertices of one batch do not join each other here, so there must be two.
        batches = max(self.batches, 2)
        within = level._replace(neighbour=inner)
        parts = self._settled(within, singles(device, level), 0, (*parents, links), batches, 0.0)
        del inner, links, within
        parts = kernels.load(device, "groups").survey(device, level, parts, 0)[0]
        return parts if len(parts.volume) < len(level.degree) else parents

    def _settled(
        self,
        level: Level,
        start: Partition,
        homes: int,
        refinement: tuple[Array, ...],
        batches: int,
        least_gain: float,
    ) -> Partition:
        device, total = self.device, max(self.objective.finest.total, 1)
        state = kernels.load(device, "groups").starting_moves(device, level, start, homes)
        moves = Moves(*state, *refinement)
        plan = Plan(
            pressure=self.objective.resolution / total,
            worth=2 * GAIN_UNITS / total,
            least_gain=int(min(least_gain, 1) * GAIN_UNITS),
            batches=batches,
            salt=self.salts.getrandbits(31),
        )
        kernels.load(device, self.job).settle(device, level, moves, plan)
        return Partition(moves.label, moves.volume)

    def _connected(self, found: Scored) -> Scored:
        """Each community split into its components, which never lowers modularity."""
        device, level = self.device, self.objective.finest.rounded
        inner = kernels.load(device, "links").inside(device, level, found.label)[0]
        pattern = Pattern(device, level.start, inner, directed=False)
        roots = kernels.load(device, "components").roots(device, pattern)
        return self.objective.score_labels(roots.view(np.uint32), len(roots))


def singles(device: Device, level: Level) -> Partition:
    return Partition(device.xp.arange(len(level.degree), dtype=np.uint32), level.degree)


def nested_levels(device: Device, hierarchy: Hierarchy) -> list[np.ndarray]:
    """Each level's groups of the graph's vertices, cut where the final communities divide them."""
    final, levels, pair_up = hierarchy.communities, [], kernels.load(device, "groups").pair_up
    # A piece is the vertices that share a group and a community. At first each is one vertex.
    community, group, piece_of_vertex = final.label, None, None
    for grouping in hierarchy.groupings:
        group = grouping if group is None else grouping.take(group)
        piece, group, community = pair_up(device, group, len(grouping), community)
        if len(group) == len(final.volume):
            break
        if len(group) < len(piece):
            piece_of_vertex = piece if piece_of_vertex is None else piece.take(piece_of_vertex)
            levels.append(device.download(piece_of_vertex.view(np.int32)))
    return [*levels, device.download(final.label.view(np.int32))]
