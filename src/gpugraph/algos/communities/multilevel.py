"""Louvain and Leiden: move vertices and contract, level by level, then move them again.

The way back, from the coarsest level to the graph itself, lets vertices leave the groups that they
joined too early. Leiden refines each community into well-connected parts, and contracts those
instead. If a level's moves do not raise modularity, they are undone.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import AnyLevel, singletons
from gpugraph.algos.communities.objective import Objective, Scored
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.types import MoveState, Partition, Plan
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress

GAIN_UNITS = 2**46  # in a modularity of 1; the sum of all passes must still fit an int64
# A pass is its level's last if it adds under 1 / PATIENCE of the level's gain, or no more than
# MIN_RELATIVE_GAIN of the modularity. Other levels then find the rest more cheaply.
PATIENCE = 50
REFINING_PATIENCE = 5
MIN_RELATIVE_GAIN = 1e-4
# Refinement must make over this share of the merges that would rebuild the communities. Otherwise
# levels would shrink slowly, so the communities themselves are contracted.
MIN_REFINED_SHARE = 0.05
# To bound memory and time, a level is saved for the way back only if it has at most this share of
# the entries of the last one saved.
SHRINKAGE = 2 / 3
MIN_SCRATCH_ENTRIES = 1 << 18  # for contraction, which otherwise takes as many as the graph has
# More runs find better communities. The limits on their entries and levels, in all, bound the time.
MAX_RUNS = 5
MAX_ENTRIES_IN_RUNS = 1 << 20
MAX_LEVELS_IN_RUNS = 20


class Hierarchy(NamedTuple):
    """The result of one run."""

    communities: Scored  # of the graph's own vertices
    groupings: list[Array]  # for each level but the last: each vertex's vertex in the next


@dataclass(frozen=True)
class Optimizer:
    """Louvain or Leiden, with one call's options."""

    objective: Objective
    refines: bool  # true for Leiden
    by_sorting: bool
    batches: int
    tol: float
    max_levels: int | None
    salts: random.Random  # one is drawn each time that a level's vertices move
    bar: Progress

    def best_run(self, initial: np.ndarray | None) -> Hierarchy:
        """The best of a few runs. They differ most on small graphs, where several cost little."""
        best = self._run(initial)
        finest = self.objective.graph.exact
        runs_by_size = MAX_ENTRIES_IN_RUNS // max(finest.m, finest.n)
        runs_by_depth = MAX_LEVELS_IN_RUNS // (len(best.groupings) + 1)
        for _ in range(min(MAX_RUNS, runs_by_size, runs_by_depth) - 1):
            best = max(best, self._run(initial), key=lambda run: run.communities.modularity)
        return best

    def _run(self, initial: np.ndarray | None) -> Hierarchy:
        communities, groupings, saved_levels = self._coarsen(initial)
        for grouping in reversed(groupings):
            communities = communities._replace(label=communities.label.take(grouping))
            if (level := saved_levels.pop()) is not None:
                communities = self._improved(level, communities)
        if self.refines:
            return Hierarchy(self._connected(communities), groupings)
        exact = self.objective.graph.exact
        return Hierarchy(self.objective.score(exact, communities.groups), groupings)

    def _coarsen(
        self, initial: np.ndarray | None
    ) -> tuple[Scored, list[Array], list[AnyLevel | None]]:
        """The coarsest level's communities, and the groupings and levels that led there.

        A level that the way back will skip is None.
        """
        objective = self.objective
        if initial is None:
            communities = objective.score_singletons()
        else:
            communities = objective.score_given(initial)
        level = objective.graph.rounded
        scratch_entries = max(level.m, MIN_SCRATCH_ENTRIES)
        groupings: list[Array] = []
        saved_levels: list[AnyLevel | None] = []
        saved_entries = math.inf
        while True:
            began_alone = len(communities.volume) == level.n
            modularity_before = communities.modularity
            communities = self._improved(level, communities)
            has_stalled = began_alone and communities.modularity - modularity_before <= self.tol
            ended_alone = len(communities.volume) == level.n
            if has_stalled or ended_alone or len(groupings) + 1 == self.max_levels:
                return communities, groupings, saved_levels

            groups = communities.groups
            if self.refines:
                groups = self._refined(level, groups)
            groupings.append(groups.label)
            if level.m <= SHRINKAGE * saved_entries:
                saved_levels.append(level)
                saved_entries = level.m
            else:
                saved_levels.append(None)
            level = level.contracted(groups, scratch_entries)
            # Each new vertex starts in the community of the vertices that it stands for.
            label = level.device.xp.empty(level.n, np.uint32)
            label[groups.label] = communities.label
            communities = communities._replace(label=label)

    def _improved(self, level: AnyLevel, start: Scored) -> Scored:
        """The communities after moving vertices, or `start` if that is no worse."""
        min_gain = max(self.tol, MIN_RELATIVE_GAIN * start.modularity)
        plan = self._plan(min_gain, PATIENCE, self.batches)
        no_parents = Partition(start.label[:0], start.volume[:0])
        state = _starting_state(level, start.groups, no_parents, parent_links=start.volume[:0])
        moved = self._moved(level, state, plan)
        del state
        scored = self.objective.score(level, moved)
        self.bar.advance(1)
        return scored if scored.modularity > start.modularity else start

    def _refined(self, level: AnyLevel, parents: Partition) -> Partition:
        """Well-connected parts of each parent, which grow from single vertices."""
        # Vertices of one batch do not join each other here, so there must be two batches.
        plan = self._plan(0.0, REFINING_PATIENCE, max(self.batches, 2))
        inner, parent_links = level.within(parents.label)
        state = _starting_state(level, singletons(level), parents, parent_links)
        parts = self._moved(inner, state, plan)
        del inner, parent_links, state
        parts = level.renumber_and_score(parts, total_degree=0)[0]
        merges = level.n - len(parts.volume)
        possible_merges = level.n - len(parents.volume)
        return parts if merges > MIN_REFINED_SHARE * possible_merges else parents

    def _plan(self, min_gain: float, patience: int, batches: int) -> Plan:
        total_degree = max(self.objective.graph.total_degree, 1)
        return Plan(
            resolution_per_unit=self.objective.resolution / total_degree,
            modularity_per_unit=2 * GAIN_UNITS / total_degree,
            min_gain=int(min(min_gain, 1) * GAIN_UNITS),
            patience=patience,
            batches=batches,
            salt=self.salts.getrandbits(31),
        )

    def _moved(self, level: AnyLevel, state: MoveState, plan: Plan) -> Partition:
        """Where the vertices end up. Some of those communities may be empty."""
        level.move_vertices(state, plan, self.by_sorting)
        return Partition(state.label, state.volume)

    def _connected(self, communities: Scored) -> Scored:
        """Each community split into its components, which never lowers modularity."""
        roots = self.objective.graph.rounded.roots_within(communities.label)
        return self.objective.score_labels(roots, len(roots))


def _starting_state(
    level: AnyLevel, start: Partition, parents: Partition, parent_links: Array
) -> MoveState:
    """Unless each vertex starts alone, n empty communities come first, as their homes."""
    device = level.device
    homes = 0 if len(start.volume) == level.n else level.n
    arrays = community_kernels(device).starting_state(device, level.degree, start, homes)
    return MoveState(*arrays, parents.label, parents.volume, parent_links)


def nested_levels(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """The final communities, and then the finer labellings of the result's `levels`, as int32.

    It is lazy, so that each labelling can travel to the host while the next is computed.
    """
    labellings = chain([hierarchy.communities.label], _fragments(device, hierarchy))
    return (label.view(np.int32) for label in labellings)


def _fragments(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """Each level's groups, finest first, split where the way back has divided them.

    A fragment is the vertices that share both a group and a final community. At first each vertex
    is one, and each level merges those of the level before.
    """
    kernels = community_kernels(device)
    final = hierarchy.communities
    community = final.label  # of each fragment
    group = None  # of each fragment
    fragment = None  # of each vertex
    for grouping in hierarchy.groupings:
        group = grouping if group is None else grouping.take(group)
        merged, group, community = kernels.number_pairs(device, group, len(grouping), community)
        n_fragments = len(group)
        if n_fragments == len(final.volume):
            return
        if n_fragments < len(merged):
            fragment = merged if fragment is None else merged.take(fragment)
            yield fragment
