"""Rules that add up each triangle's strength, which is the product of those of its three arcs.

The triangle u > v > w is found from the arc u → v, and is credited to both arcs from u.
"""

from typing import NamedTuple

from gpugraph.kernels.frontier.operations import atomic_add
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.intersections.types import Arcs
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False


class State(NamedTuple):
    arcs: Arcs
    strength: Array
    credit: Array
    first_arc: int  # which is item 0


def level_of(state: State, now: Now, item: Integer) -> Integer:
    return 0


def expand(state: State, now: Now, queue: Queue, item: Integer) -> Row:
    to_v = state.first_arc + item
    return state.arcs.indptr[state.arcs.tail[to_v]], to_v, state.arcs.head[to_v]


def visit(state: State, now: Now, queue: Queue, item: Integer, v: Integer, to_w: Integer) -> None:
    heads, end = state.arcs.head, state.arcs.indptr[v + 1]
    between = first_from(heads, state.arcs.indptr[v], end, heads[to_w])
    if between < end and heads[between] == heads[to_w]:
        to_v = state.first_arc + item
        product = state.strength[to_v] * state.strength[to_w] * state.strength[between]
        atomic_add(state.credit, to_v, product)
        atomic_add(state.credit, to_w, product)
