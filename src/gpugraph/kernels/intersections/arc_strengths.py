"""Rules that add the cube root of each entry's weight to the strength of its arc."""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import atomic_add
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.intersections.types import Arcs
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    rows: Csr
    weights: Array
    vertex_of_row: Array
    arcs: Arcs
    strength: Array


def level_of(state: State, now: Now, row: Integer) -> Integer:
    return 0


def expand(state: State, now: Now, queue: Queue, row: Integer) -> Row:
    return state.rows.indptr[row], state.rows.indptr[row + 1], state.vertex_of_row[row]


def visit(state: State, now: Now, queue: Queue, row: Integer, u: Integer, entry: Integer) -> None:
    v = state.vertex_of_row[state.rows.indices[entry]]
    if u != v:
        tail, head = max(u, v), min(u, v)
        start, end = state.arcs.indptr[tail], state.arcs.indptr[tail + 1]
        weight = state.weights[entry]
        root = 1.0 if weight == 1 else abs(weight) ** (1 / 3)
        arc = first_from(state.arcs.head, start, end, head)
        atomic_add(state.strength, arc, -root if weight < 0 else root)
