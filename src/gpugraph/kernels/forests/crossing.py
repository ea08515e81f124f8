"""Listing the entries above the diagonal that join two trees, and weigh no more than a limit."""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import push
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.kernels.primitives.union_find import find
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    rows: Csr
    weights: Array
    sign: float  # -1 turns the weights round, for a maximum forest
    limit: float
    parent: Array


def level_of(state: State, now: Now, vertex: Integer) -> Integer:
    return 0


def expand(state: State, now: Now, queue: Queue, vertex: Integer) -> Row:
    start, end = state.rows.indptr[vertex], state.rows.indptr[vertex + 1]
    return first_from(state.rows.indices, start, end, vertex + 1), end, find(state.parent, vertex)


def visit(
    state: State, now: Now, queue: Queue, vertex: Integer, root: Integer, entry: Integer
) -> None:
    is_light = state.sign * state.weights[entry] <= state.limit
    if is_light and find(state.parent, state.rows.indices[entry]) != root:
        push(queue, entry)
