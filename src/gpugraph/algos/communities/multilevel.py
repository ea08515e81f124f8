"""Louvain and Leiden: move vertices and contract, level by level, then move them again.

The way back, from the coarsest level to the graph itself, lets vertices leave the groups that they
joined too early. Leiden refines each community into well-connected parts, and contracts those
instead. If a level's moves lower the score, they are undone.
"""

from __future__ import annotations

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from gpugraph.algos.communities.levels import (
    AnyLevel,
    Interior,
    crowded_passes,
    is_dense,
    singletons,
)
from gpugraph.algos.communities.objective import Objective, Scored
from gpugraph.kernels.communities import community_kernels
from gpugraph.kernels.communities.gains import BATCHES, GAIN_UNITS, MAX_DOUBLINGS
from gpugraph.kernels.communities.types import MoveState, Partition, Plan
from gpugraph.runtime.arrays import Array
from gpugraph.runtime.device import Device
from gpugraph.runtime.progress import Progress

MAX_PENALTY_PER_SHARE = 1e200  # more than any gain, and yet its products stay finite
# A pass is its level's last if it adds under 1 / PATIENCE of the level's gain, or no more than
# MIN_RELATIVE_GAIN of the score so far. Other levels then find the rest more cheaply.
PATIENCE = 50
REFINING_PATIENCE = 5
MIN_RELATIVE_GAIN = 1e-4
MIN_REFINED_GAIN = 1e-3  # instead, if the next level will go on moving the parts of this one
# Refinement must make over this share of the merges that would rebuild the communities. Otherwise
# levels would shrink slowly, so the communities themselves are contracted.
MIN_REFINED_SHARE = 0.05
# So they are once a level gains nothing, and has communities for this share of its vertices.
NEARLY_ALONE = 0.8
FREE_MARGIN = 256  # see `Plan`: so small a penalty hardly does more than break ties
# To bound memory and time, a level is saved for the way back only if it has at most this share of
# the entries of the last one saved.
SHRINKAGE = 2 / 3
COSTLY_SHRINKAGE = 1 / 2  # instead, for a large and dense level, where another look gains least
LARGE_LEVEL = 1 << 20  # entries
MIN_SCRATCH_ENTRIES = 1 << 18  # for contraction, which otherwise takes as many as the graph has
# More runs find better communities. The limits on their entries and levels, in all, bound the time.
MAX_RUNS = 5
MAX_ENTRIES_IN_RUNS = 1 << 20
# However small it is, a level takes a GPU over a millisecond. So a tiny graph, whose answer is
# expected at once, gets the fewest, and one more for each VERTICES_PER_LEVEL.
MIN_LEVELS_IN_RUNS, MAX_LEVELS_IN_RUNS = 12, 20
VERTICES_PER_LEVEL = 512


class Hierarchy(NamedTuple):
    """The result of one run."""

    communities: Scored  # of the graph's own vertices
    groupings: list[Array]  # for each level but the last: each vertex's vertex in the next


class _Stage(NamedTuple):
    level: AnyLevel
    volume: Array  # of each of its vertices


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
        baseline = self.objective.score_singletons().score
        best = self._run(initial, baseline)
        finest = self.objective.graph.exact
        runs_by_size = MAX_ENTRIES_IN_RUNS // max(finest.m, finest.n)
        levels = min(MIN_LEVELS_IN_RUNS + finest.n // VERTICES_PER_LEVEL, MAX_LEVELS_IN_RUNS)
        runs_by_depth = levels // (len(best.groupings) + 1)
        for _ in range(min(MAX_RUNS, runs_by_size, runs_by_depth) - 1):
            run = self._run(initial, baseline)
            best = max(best, run, key=lambda run: run.communities.score)
        if self.refines:
            return best._replace(communities=self._connected(best.communities))
        return best

    def _run(self, initial: np.ndarray | None, baseline: float) -> Hierarchy:
        """`baseline` is the score of single vertices, from which relative gains count."""
        communities, groupings, saved = self._coarsen(initial, baseline)
        for grouping in reversed(groupings):
            communities = communities.with_label(communities.groups.label.take(grouping))
            stage, score_then = saved.pop()
            min_gain = self._min_gain(communities, baseline, MIN_RELATIVE_GAIN)
            # If coarser levels have changed little, only the graph itself is worth another look.
            if stage and (not saved or communities.score - score_then > min_gain):
                moved = self._moved(stage, communities.groups, min_gain)
                communities = _better(communities, self.objective.score(stage.level, moved))
                del moved
        return Hierarchy(communities, groupings)

    def _coarsen(
        self, initial: np.ndarray | None, baseline: float
    ) -> tuple[Scored, list[Array], list[tuple[_Stage | None, float]]]:
        """The coarsest level's communities; the groupings that led there; and the levels before.

        Each of those comes with its score, and is None if the way back is to skip it.
        """
        objective = self.objective
        communities = (
            objective.score_singletons() if initial is None else objective.score_given(initial)
        )
        stage = _Stage(objective.graph.rounded, objective.volume)
        scratch_entries = max(stage.level.m, MIN_SCRATCH_ENTRIES)
        groupings: list[Array] = []
        saved: list[tuple[_Stage | None, float]] = []
        saved_entries = math.inf
        while True:
            is_last = len(groupings) + 1 == self.max_levels
            communities, groups = self._grouped(stage, communities, baseline, is_last)
            if groups is None:
                return communities, groupings, saved
            groupings.append(groups.label)
            is_saved = stage.level.m <= _shrinkage(stage.level) * saved_entries
            saved.append((stage if is_saved else None, communities.score))
            saved_entries = stage.level.m if is_saved else saved_entries
            stage = self._contracted(stage, groups, scratch_entries)
            # Each new vertex starts in the community of the vertices that it stands for.
            label = stage.level.device.xp.empty(groups.n_groups, np.uint32)
            label[groups.label] = communities.groups.label
            communities = communities.with_label(label)

    def _grouped(
        self, stage: _Stage, start: Scored, baseline: float, is_last: bool
    ) -> tuple[Scored, Partition | None]:
        """The level's communities; and the groups to contract, unless no level is to follow."""
        level = stage.level
        is_refined_later = self.refines and not is_last
        share = MIN_REFINED_GAIN if is_refined_later else MIN_RELATIVE_GAIN
        moved = self._moved(stage, start.groups, self._min_gain(start, baseline, share))
        interior = level.within(moved.label) if is_refined_later else None  # with the cut
        communities = _better(start, self.objective.score(level, moved, interior and interior.cut))
        del moved
        groups = communities.groups
        has_gained_little = communities.score - start.score <= self.tol
        has_stalled = has_gained_little and start.groups.n_groups == level.n
        if is_last or has_stalled or groups.n_groups == level.n:
            return communities, None
        if interior is None or (has_gained_little and groups.n_groups > NEARLY_ALONE * level.n):
            return communities, groups
        if communities is start:
            del interior
            interior = level.within(groups.label)
        return communities, self._refined(interior, stage.volume, groups)

    def _min_gain(self, communities: Scored, baseline: float, share: float) -> float:
        return max(self.tol, share * (communities.score - baseline))

    def _moved(self, stage: _Stage, start: Partition, min_gain: float) -> Partition:
        """Where the vertices end up. Some of those communities may be empty."""
        level = stage.level
        plan = self._plan(min_gain, PATIENCE, self.batches)
        # With few batches, neighbours that all choose again could swap for ever.
        if start.n_groups == level.n and self.batches >= BATCHES:
            plan = plan._replace(crowded_passes=crowded_passes(level))
        state, n_communities = _starting_state(stage, start)
        if self.objective.needs_admission:
            state = state._replace(inflow=level.device.xp.zeros(n_communities, np.int64))
        level.move_vertices(state, plan, self.by_sorting)
        self.bar.advance(1)
        return Partition(state.label, state.volume, n_communities)

    def _refined(self, interior: Interior, volume: Array, parents: Partition) -> Partition:
        """Well-connected parts of each parent, which grow from single vertices."""
        level, links, _ = interior
        # Vertices of one batch do not join each other here, so there must be two batches.
        plan = self._plan(0.0, REFINING_PATIENCE, max(self.batches, 2))
        if is_dense(level):  # on a sparse level, that would save little and cost modularity
            plan = plan._replace(free_margin=FREE_MARGIN)
        state = _starting_state(_Stage(level, volume), singletons(level, volume))[0]
        state = state._replace(
            parent=parents.label, parent_volume=parents.volume, parent_link=links
        )
        level.move_vertices(state, plan, self.by_sorting)
        parts = Partition(state.label, state.volume, level.n)
        del state
        parts = level.renumber_and_score(parts, self.objective.terms, False)[0]
        merges = level.n - parts.n_groups
        possible_merges = level.n - parents.n_groups
        return parts if merges > MIN_REFINED_SHARE * possible_merges else parents

    def _contracted(self, stage: _Stage, groups: Partition, scratch_entries: int) -> _Stage:
        level = stage.level
        degree = groups.volume
        if self.objective.volume is not self.objective.graph.exact.degree:
            sum_by_label = community_kernels(level.device).sum_by_label
            degree = sum_by_label(level.device, groups.label, groups.n_groups, level.degree)
        return _Stage(level.contracted(groups.label, degree, scratch_entries), groups.volume)

    def _plan(self, min_gain: float, patience: int, batches: int) -> Plan:
        total_degree = max(self.objective.graph.total_degree, 1)
        return Plan(
            self.objective.terms,
            penalty_per_share=min(self.objective.strength * total_degree, MAX_PENALTY_PER_SHARE),
            gain_per_unit=2 * GAIN_UNITS / total_degree,
            min_gain=int(min(min_gain, 1) * GAIN_UNITS),
            patience=patience,
            batches=batches,
            doublings=MAX_DOUBLINGS,
            crowded_passes=0,
            free_margin=0,
            salt=self.salts.getrandbits(31),
        )

    def _connected(self, communities: Scored) -> Scored:
        """Each community split into its components, which cuts no weight and costs no score."""
        roots = self.objective.graph.rounded.roots_within(communities.groups.label)
        return self.objective.score_labels(roots, len(roots), like=communities)


def _shrinkage(level: AnyLevel) -> float:
    return COSTLY_SHRINKAGE if level.m > LARGE_LEVEL and is_dense(level) else SHRINKAGE


def _better(start: Scored, moved: Scored) -> Scored:
    """Moves in the same batch can spoil each other, and so lower the score."""
    return moved if moved.score >= start.score else start


def _starting_state(stage: _Stage, start: Partition) -> tuple[MoveState, int]:
    """The state, and how many communities it has.

    Unless each vertex starts alone, n empty communities come first, as their homes.
    """
    level, volume = stage
    homes = 0 if start.n_groups == level.n else level.n
    kernels = community_kernels(level.device)
    arrays = kernels.starting_state(level.device, level.degree, volume, start, homes)
    return MoveState.unconfined(*arrays, volume), homes + start.n_groups


def nested_levels(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """The final communities, and then the finer labellings of the result's `levels`, as int32.

    It is lazy, so that each labelling can travel to the host while the next is computed.
    """
    labellings = chain([hierarchy.communities.groups.label], _fragments(device, hierarchy))
    return (label.view(np.int32) for label in labellings)


def _fragments(device: Device, hierarchy: Hierarchy) -> Iterator[Array]:
    """Each level's groups, finest first, split where the way back has divided them.

    A fragment is the vertices that share both a group and a final community. At first each vertex
    is one, and each level merges those of the level before.
    """
    kernels = community_kernels(device)
    final = hierarchy.communities.groups
    community = final.label  # of each fragment
    group = None  # of each fragment
    fragment = None  # of each vertex
    for grouping in hierarchy.groupings:
        group = grouping if group is None else grouping.take(group)
        merged, group, community = kernels.number_pairs(device, group, len(grouping), community)
        n_fragments = len(group)
        if n_fragments == final.n_groups:
            return
        if n_fragments < len(merged):
            fragment = merged if fragment is None else merged.take(fragment)
            yield fragment
