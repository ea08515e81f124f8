"""Listing both entries of each edge by which a vertex hangs."""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import push
from gpugraph.kernels.frontier.types import NEVER, Now, Queue, Row
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    rows: Csr
    tails: Array  # of each entry
    hung_by: Array


def level_of(state: State, now: Now, vertex: Integer) -> Integer:
    return NEVER if state.hung_by[vertex] == NOBODY else 0


def expand(state: State, now: Now, queue: Queue, vertex: Integer) -> Row:
    indptr, indices = state.rows
    entry = state.hung_by[vertex]
    tail, head = state.tails[entry], indices[entry]
    push(queue, entry)
    push(queue, first_from(indices, indptr[head], indptr[head + 1], tail))
    return 0, 0, 0


def visit(
    state: State, now: Now, queue: Queue, vertex: Integer, label: Integer, entry: Integer
) -> None:
    """No entries are visited."""
