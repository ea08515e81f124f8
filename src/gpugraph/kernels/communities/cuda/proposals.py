"""Recording a vertex's decision, and carrying it out once its batch has decided."""

from typing import Any

from numpy import uint32 as u32

from gpugraph.kernels.communities.cuda.keyed_sums import rules
from gpugraph.kernels.communities.gains import Turn
from gpugraph.kernels.communities.types import Level, Moves, Proposals
from gpugraph.kernels.primitives.cuda.warp import four_from
from gpugraph.kernels.primitives.types import NOBODY
from gpugraph.runtime.jit.cuda import cuda, device_function


@device_function
def record(moves: Moves, turn: Turn, listed: Proposals, at: Any, decision: Any) -> None:
    target, link, worth = decision
    listed.target[at] = target
    if rules.is_refining(moves):
        listed.link[at] = link
    if worth and target == NOBODY:
        moves.woken[listed.vertex[at]] = rules.alarm(turn)


@device_function
def wake(level: Level, moves: Moves, turn: Turn, entry: Any, step: Any, end: Any) -> None:
    """The neighbours of a vertex that moves must think again, except in refinement."""
    if not rules.is_refining(moves):
        while entry < end:
            for neighbour in four_from(level.indices, entry, step, end):
                if entry < end:
                    moves.woken[neighbour] = rules.alarm(turn)
                entry = u32(entry + step)


@device_function
def commit(level: Level, moves: Moves, turn: Turn, listed: Proposals, at: Any) -> None:
    vertex, target = listed.vertex[at], listed.target[at]
    if moves.woken[vertex] != rules.alarm(turn):
        moves.woken[vertex] = 0
    if target != NOBODY:
        degree = level.degree[vertex]
        cuda.atomic.add(moves.volume, moves.label[vertex], -degree)
        cuda.atomic.add(moves.volume, target, degree)
        moves.label[vertex] = target
        if rules.is_refining(moves):
            added = rules.added_to_parent(level, moves, vertex, listed.link[at])
            cuda.atomic.add(moves.to_parent, target, added)
