"""Label propagation (Raghavan et al., 2007): each vertex takes its neighbours' heaviest label.

These are the moves of Louvain's first level, with no penalty. A vertex moves only to a label that
is strictly heavier than its own, which adds to the weight inside communities. Only neighbours that
move in the same batch can undo that, and each pass deals the batches anew. So the moves end, on
bipartite graphs too.
"""

from __future__ import annotations

import random
from typing import Any

import numpy as np

from gpugraph.algos.call import Call
from gpugraph.algos.communities.labels import checked_fixed
from gpugraph.algos.communities.levels import AnyLevel, crowded_passes
from gpugraph.algos.communities.quantized import no_terms, quantized
from gpugraph.algos.runner import run_driver, without_running
from gpugraph.graph.arguments import Seed, check_flag, check_progress, checked_seed
from gpugraph.graph.coerce import GraphLike, as_placed
from gpugraph.graph.collective import collective
from gpugraph.graph.devices import Devices
from gpugraph.kernels.communities.gains import BATCHES, MAX_PASSES
from gpugraph.kernels.communities.types import MoveState, Partition, Plan
from gpugraph.runtime import thin
from gpugraph.runtime.arrays import Array

__all__ = ["label_propagation"]

NAME = "label propagation"


@collective
def label_propagation(
    graph: GraphLike,
    *,
    weighted: bool = True,
    fixed: Any = None,
    seed: Seed = 0,
    progress: bool | None = None,
    directed: bool | None = None,
    device: Devices = None,
) -> np.ndarray:
    """A label for each row, which is a heaviest one among its neighbours. Arcs count both ways.

    Parameters
    ----------
    fixed : array or Series of integers, optional
        Labels that never change, and -1 for the other rows. Only these labels then spread. Rows
        that a Series lacks are free.
    graph, weighted, seed, progress, directed, device
        As for `louvain`.

    Returns
    -------
    int32 array
        Communities from 0, in order of their first rows. With `fixed`, its labels instead, and -1
        for the rows that none reaches.

    Examples
    --------
    >>> import gpugraph as gg
    >>> graph = gg.Graph.from_edges([0, 1, 2, 4], [1, 2, 3, 5], [3, 1, 3, 1])
    >>> gg.label_propagation(graph).tolist()
    [0, 0, 1, 1, 2, 2]
    >>> gg.label_propagation(graph, fixed=[7, -1, -1, 4, -1, -1]).tolist()
    [7, 7, 4, 4, -1, -1]
    """
    check_flag("weighted", weighted)
    check_progress(progress)
    placed = as_placed(graph, directed, device)
    salt_seed = checked_seed(seed, placed.comm)
    known = None if fixed is None else checked_fixed(fixed, placed.data)
    if not placed.n_vertices:
        return without_running(placed, np.zeros(0, np.int32))

    def driver(call: Call) -> Array:
        level = quantized(call, weighted, NAME)[0].rounded
        if known is None:
            return _from_single_vertices(call, level, salt_seed)
        return _from_fixed(call, level, salt_seed, known)

    return run_driver(placed, driver, driver, kind=(NAME, weighted), progress=progress)


def _from_single_vertices(call: Call, level: AnyLevel, seed: int) -> Array:
    state = _state(level, call.xp.arange(level.n, dtype=np.uint32))
    _settle(call, level, state, seed)
    groups = Partition(state.label, state.volume, level.n)
    return level.renumber_and_score(groups, no_terms(call.device), False)[0].label.view(np.int32)


def _from_fixed(call: Call, level: AnyLevel, seed: int, known: np.ndarray) -> Array:
    """Label c is community n + c. Any other vertex waits in its home, which nobody may join."""
    device = call.device
    is_fixed = known >= 0
    homes = np.arange(level.n, dtype=np.uint32)
    label = device.upload(np.where(is_fixed, known.view(np.uint32) + np.uint32(level.n), homes))
    state = _state(level, label)._replace(is_fixed=device.upload(is_fixed.view(np.uint8)))
    _settle(call, level, state, seed)
    label -= np.uint32(level.n)
    return call.xp.maximum(label.view(np.int32), -1)


def _state(level: AnyLevel, label: Array) -> MoveState:
    no_volumes = level.degree[:0]
    return MoveState.unconfined(label, no_volumes, (level.degree > 0).view(np.uint8), no_volumes)


def _settle(call: Call, level: AnyLevel, state: MoveState, seed: int) -> None:
    """Run passes until one finds no vertex that wants to move."""
    salts = random.Random(seed)
    plan = Plan(
        no_terms(call.device),
        penalty_per_share=0.0,
        gain_per_unit=0.0,  # any gain counts as 1, so passes count the vertices that want to move
        min_gain=0,
        patience=0,
        batches=BATCHES,
        doublings=0,
        crowded_passes=0 if len(state.is_fixed) else crowded_passes(level),
        free_margin=0,
        salt=0,
    )
    passes = 0
    budget = thin.round_budget(level.n + level.m)
    with call.progress(None, "pass") as bar:
        while True:
            moves = level.move_vertices(state, plan._replace(salt=salts.getrandbits(31)), False)
            if not int(moves[-1]):
                return
            plan = plan._replace(crowded_passes=0)
            bar.advance(MAX_PASSES)
            passes += MAX_PASSES
            if call.device.tuning.hands_over and not call.partitioned and passes > budget:
                raise thin.ThinWork(f"labels are still spreading after {passes:,} passes")
