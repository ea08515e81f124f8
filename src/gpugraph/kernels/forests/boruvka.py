"""Borůvka's algorithm on a list of edges, of which the one with the lower entry wins a tie.

In one round, each edge between two trees offers itself to both. In the next, each tree hangs itself
from the other end of its lightest offer. The order is strict, so only two trees that chose the same
edge could make a cycle, and that edge hangs just one of them.
"""

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.frontier.operations import compare_and_swap, push
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.types import NOBODY, Integer
from gpugraph.kernels.primitives.union_find import find
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    entries: Array  # of each edge, in the graph
    weights: Array
    ends: tuple[Array, Array]  # which are overwritten with their roots
    parent: Array
    hung_by: Array  # for each vertex that is no longer a root: the entry of that edge
    lightest: Array  # for each root: the edge, or NOBODY


def level_of(state: State, now: Now, edge: Integer) -> Integer:
    return 0


def expand(state: State, now: Now, queue: Queue, edge: Integer) -> Row:
    one, other = state.ends[0][edge], state.ends[1][edge]
    if now.round & 1:
        one, other = find(state.parent, one), find(state.parent, other)
        if one != other:
            state.ends[0][edge], state.ends[1][edge] = one, other
            _offer(state, edge, one)
            _offer(state, edge, other)
            push(queue, edge)
    else:
        if state.lightest[one] != edge:
            one, other = other, one
        if state.lightest[one] == edge:
            state.hung_by[one] = state.entries[edge]
            state.parent[one] = other
            if state.lightest[other] == edge:  # it stays a root, and so needs new offers
                state.lightest[other] = NOBODY
        else:
            push(queue, edge)
    return 0, 0, 0


def visit(
    state: State, now: Now, queue: Queue, edge: Integer, label: Integer, entry: Integer
) -> None:
    """An edge has no entries."""


def _offer(state: State, edge: Integer, root: Integer) -> None:
    rival = state.lightest[root]
    while rival == NOBODY or _is_lighter(state, edge, rival):
        found = u32(compare_and_swap(state.lightest, root, rival, edge))
        if found == rival:
            return
        rival = found


def _is_lighter(state: State, edge: Integer, rival: Integer) -> bool:
    weight, rival_weight = state.weights[edge], state.weights[rival]
    if weight != rival_weight:
        return weight < rival_weight
    return state.entries[edge] < state.entries[rival]
