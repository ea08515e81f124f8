"""Peeling vertices: at level k, one whose degree has fallen to k leaves, and lowers its neighbours.

No degree is lowered below k, so what remains of each is its core number (Kabir and Madduri, PKC).
"""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import atomic_add, push
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = False
PEELS = True


class State(NamedTuple):
    rows: Csr  # of each vertex: those whose degree counts it
    degree: Array


def level_of(state: State, now: Now, vertex: Integer) -> Integer:
    return state.degree[vertex]


def expand(state: State, now: Now, queue: Queue, vertex: Integer) -> Row:
    return state.rows.indptr[vertex], state.rows.indptr[vertex + 1], 0


def visit(
    state: State, now: Now, queue: Queue, vertex: Integer, label: Integer, entry: Integer
) -> None:
    neighbour = state.rows.indices[entry]
    if falls_to(state.degree, neighbour, now.level):
        push(queue, neighbour)


def falls_to(counts: Array, item: Integer, level: Integer) -> bool:
    """Take 1 from a count that is above `level`, and return whether that brings it there."""
    if counts[item] <= level:
        return False
    before = atomic_add(counts, item, -1)
    if before <= level:  # another thread came first
        atomic_add(counts, item, 1)
    return before == level + 1
