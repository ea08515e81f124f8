"""Borůvka's first step, without atomics: a vertex hangs by the lightest edge of its own row.

That edge is in the forest whatever the others do, so a long row or a near tie can be left to the
later steps.
"""

import math
from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.frontier.types import NEVER, Now, Queue, Row
from gpugraph.kernels.primitives.types import NOBODY, Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False
# An edge's two entries may differ by rounding, and the forest goes by the one above the diagonal.
CLEAR_MARGIN = 1e-3  # relative, and far more than such a difference


class State(NamedTuple):
    rows: Csr
    weights: Array
    sign: float  # -1 turns the weights round, for a maximum forest
    max_row: int  # entries
    parent: Array  # this and `hung_by` are as in `boruvka`, and need no first values
    hung_by: Array


def level_of(state: State, now: Now, vertex: Integer) -> Integer:
    """Hang the vertex. It is queued if its parent is higher, since that may have chosen it too."""
    indptr, indices = state.rows
    entry, end = indptr[vertex], indptr[vertex + 1]
    chosen, lightest, runner_up = u32(NOBODY), math.inf, math.inf
    if u32(end - entry) <= state.max_row:
        while entry < end:
            weight = state.sign * state.weights[entry]
            if weight < runner_up and indices[entry] != vertex:
                runner_up = max(weight, lightest)
                if weight < lightest:
                    chosen, lightest = entry, weight
            entry = u32(entry + 1)
    if not runner_up - lightest > CLEAR_MARGIN * abs(lightest):
        chosen = u32(NOBODY)
    parent = u32(vertex) if chosen == NOBODY else indices[chosen]
    state.parent[vertex] = parent
    state.hung_by[vertex] = chosen
    return 0 if parent > vertex else NEVER


def expand(state: State, now: Now, queue: Queue, vertex: Integer) -> Row:
    """Of two vertices that chose each other, the lower stays a root."""
    if state.parent[state.parent[vertex]] == vertex:
        state.parent[vertex] = vertex
        state.hung_by[vertex] = NOBODY
    return 0, 0, 0


def visit(
    state: State, now: Now, queue: Queue, vertex: Integer, label: Integer, entry: Integer
) -> None:
    """No entries are visited."""
