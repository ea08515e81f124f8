"""Louvain and Leiden: move vertices and contract, level by level, then move them again.

The second pass, from the coarsest level back to the graph itself, lets vertices leave the groups
that they joined too early. Sweeps that end with a lower modularity than they began are undone.
"""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import Passes, singles
from gpugraph.algos.communities.objective import Objective, Scored
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import Level, Moves, Partition, Plan
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress

GAIN_UNITS = 2**46  # in a modularity of 1; sums of all sweeps must still fit an int64
PATIENCE, REFINING_PATIENCE = 50, 5  # see `Plan`
SLIGHT_GAIN = 1e-4  # a sweep that adds this share of the modularity leaves the rest to other levels
MIN_REFINED = 0.05  # of the merges that would make the parents; with fewer, levels could be many
SHRINKAGE = 2 / 3  # a level is kept for the way back only if this much smaller than the last kept
MIN_ROOM = 1 << 18  # entries of scratch for contraction; otherwise as many as the graph has
MAX_RUNS = 5
ENTRIES_FOR_RUNS, LEVELS_FOR_RUNS = 1 << 20, 20  # over all runs: these bound their time


class Hierarchy(NamedTuple):
    communities: Scored  # of the graph's own vertices
    groupings: list[Array]  # each level's vertices, by their vertex in the next


@dataclass(frozen=True)
class Search:
    objective: Objective
    refines: bool  # Leiden
    method: str
    batches: int
    tol: float
    max_levels: int | None
    salts: random.Random
    bar: Progress

    @property
    def device(self) -> Device:
        return self.objective.finest.device

    @property
    def _passes(self) -> Passes:
        return self.objective.finest.passes

    def best_run(self, initial: np.ndarray | None) -> Hierarchy:
        """Runs differ most on small graphs, where several cost little."""
        finest, best = self.objective.finest, self._run(initial)
        by_size = ENTRIES_FOR_RUNS // max(finest.m, finest.n)
        by_depth = LEVELS_FOR_RUNS // (len(best.groupings) + 1)
        for _ in range(min(MAX_RUNS, by_size, by_depth) - 1):
            best = max(best, self._run(initial), key=lambda run: run.communities.modularity)
        return best

    def _run(self, initial: np.ndarray | None) -> Hierarchy:
        finest = self.objective.finest
        found, groupings, kept = self._coarsen(initial)
        for grouping in reversed(groupings):
            found = found._replace(label=found.label.take(grouping))
            if (finer := kept.pop()) is not None:
                found = self._improved(finer, found)
        if self.refines:
            return Hierarchy(self._connected(found), groupings)
        return Hierarchy(self.objective.score(finest.exact, found.groups), groupings)

    def _coarsen(
        self, initial: np.ndarray | None
    ) -> tuple[Scored, list[Array], list[Level | None]]:
        """The coarsest level's communities, and the groupings and levels that led there."""
        device, objective = self.device, self.objective
        found = objective.score_singles() if initial is None else objective.score_given(initial)
        level, kept_entries = objective.finest.rounded, np.inf
        room = max(len(level.indices), MIN_ROOM)
        groupings: list[Array] = []
        kept: list[Level | None] = []
        while True:
            n, began_with, began_at = len(level.degree), len(found.volume), found.modularity
            found = self._improved(level, found)
            has_stalled = began_with == n and found.modularity - began_at <= self.tol
            if has_stalled or len(found.volume) == n or len(groupings) + 1 == self.max_levels:
                return found, groupings, kept
            groups = self._refined(level, found.groups) if self.refines else found.groups
            is_kept = len(level.indices) <= SHRINKAGE * kept_entries
            kept_entries = len(level.indices) if is_kept else kept_entries
            kept.append(level if is_kept else None)
            groupings.append(groups.label)
            level = self._passes.contract(level, groups, room)
            label = device.xp.empty(len(groups.volume), np.uint32)
            label[groups.label] = found.label
            found = found._replace(label=label)

    def _improved(self, level: Level, start: Scored) -> Scored:
        plan = self._plan(max(self.tol, SLIGHT_GAIN * start.modularity), PATIENCE, self.batches)
        nothing = start.label[:0], start.volume[:0], start.volume[:0]
        moved = self._settled(level, self._starting(level, start.groups, *nothing), plan)
        found = self.objective.score(level, moved)
        self.bar.advance(1)
        return found if found.modularity > start.modularity else start

    def _refined(self, level: Level, parents: Partition) -> Partition:
        """Well-connected parts of each parent, which grow from single vertices."""
        device, n = self.device, len(level.degree)
        inner, links = self._passes.inside(level, parents.label)
        moves = self._starting(level, singles(device, level), *parents, links)
        # Vertices of one batch do not join each other here, so there must be two.
        plan = self._plan(0.0, REFINING_PATIENCE, max(self.batches, 2))
        parts = self._settled(inner, moves, plan)
        del inner, links, moves
        parts = self._passes.survey(level, parts, 0)[0]
        is_enough = n - len(parts.volume) > MIN_REFINED * (n - len(parents.volume))
        return parts if is_enough else parents

    def _plan(self, least_gain: float, patience: int, batches: int) -> Plan:
        total = max(self.objective.finest.total, 1)
        return Plan(
            pressure=self.objective.resolution / total,
            worth=2 * GAIN_UNITS / total,
            least_gain=int(min(least_gain, 1) * GAIN_UNITS),
            patience=patience,
            batches=batches,
            salt=self.salts.getrandbits(31),
        )

    def _starting(self, level: Level, start: Partition, *refinement: Array) -> Moves:
        """Unless each vertex starts alone, n empty communities come first, as their homes."""
        homes = 0 if len(start.volume) == len(level.degree) else len(level.degree)
        state = community_kernels(self.device).starting_moves(self.device, level, start, homes)
        return Moves(*state, *refinement)

    def _settled(self, level: Level, moves: Moves, plan: Plan) -> Partition:
        self._passes.settle(self.method, level, moves, plan)
        return Partition(moves.label, moves.volume)

    def _connected(self, found: Scored) -> Scored:
        """Each community split into its components, which never lowers modularity."""
        roots = self._passes.roots_inside(self.objective.finest.rounded, found.label)
        return self.objective.score_labels(roots, len(roots))


def nested_levels(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """The final communities, then each level's groups, finest first, cut where those divide them.

    It is lazy, so that each labelling can travel to the host while the next is computed.
    """
    labellings = chain([hierarchy.communities.label], _pieces(device, hierarchy))
    return (label.view(np.int32) for label in labellings)


def _pieces(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """A piece is the vertices that share a group and a community. At first each is one vertex."""
    final, pair_up = hierarchy.communities, community_kernels(device).pair_up
    community, group, piece_of_vertex = final.label, None, None
    for grouping in hierarchy.groupings:
        group = grouping if group is None else grouping.take(group)
        piece, group, community = pair_up(device, group, len(grouping), community)
        if len(group) == len(final.volume):
            return
        if len(group) < len(piece):
            piece_of_vertex = piece if piece_of_vertex is None else piece.take(piece_of_vertex)
            yield piece_of_vertex
