"""Rules that add up the terms of each pair's common neighbours.

Each entry of the shorter row is looked for in the longer one.
"""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import atomic_add
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    rows: Csr
    term: Array  # float64, of each vertex
    added_by_edge: float
    shorter: Array  # of each pair: the vertex with the shorter row
    longer: Array
    total: Array


def level_of(state: State, now: Now, pair: Integer) -> Integer:
    return 0


def expand(state: State, now: Now, queue: Queue, pair: Integer) -> Row:
    vertex = state.shorter[pair]
    return state.rows.indptr[vertex], state.rows.indptr[vertex + 1], state.longer[pair]


def visit(
    state: State, now: Now, queue: Queue, pair: Integer, longer: Integer, entry: Integer
) -> None:
    indptr, indices = state.rows
    neighbour = indices[entry]
    if neighbour == state.shorter[pair]:  # a loop
        return
    if neighbour == longer:
        atomic_add(state.total, pair, state.added_by_edge)
        return
    found = first_from(indices, indptr[longer], indptr[longer + 1], neighbour)
    if found < indptr[longer + 1] and indices[found] == neighbour:
        atomic_add(state.total, pair, state.term[neighbour])
