"""Peeling edges: at level k, one that is left in k triangles goes, and breaks those triangles.

An edge's row is the shorter list of its two ends, and each entry is looked for in the other list.
If several edges of a triangle go in one round, the lowest breaks it (Kabir and Madduri, PKT).
"""

from typing import NamedTuple

from gpugraph.kernels.cores.cores import falls_to
from gpugraph.kernels.frontier.operations import push
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = True
LONG_SEARCH = 64  # entries: searching a longer list costs more than asking whether an edge has gone


class State(NamedTuple):
    rows: Csr  # symmetric, and with at least the edges that remain
    edge_of_entry: Array
    ends: tuple[Array, Array]  # of each edge
    triangles: Array  # that each edge is still in, but no fewer than its level
    goes_in: Array  # each edge's round, or NOBODY until that is known


def level_of(state: State, now: Now, edge: Integer) -> Integer:
    if state.triangles[edge] == now.level:
        state.goes_in[edge] = now.round + 1
    return state.triangles[edge]


def expand(state: State, now: Now, queue: Queue, edge: Integer) -> Row:
    indptr = state.rows.indptr
    u, v = state.ends[0][edge], state.ends[1][edge]
    if indptr[u + 1] - indptr[u] > indptr[v + 1] - indptr[v]:
        u, v = v, u
    return indptr[u], indptr[u + 1], v


def visit(state: State, now: Now, queue: Queue, edge: Integer, v: Integer, entry: Integer) -> None:
    indptr, indices = state.rows
    start, end = indptr[v], indptr[v + 1]
    if end - start > LONG_SEARCH and state.goes_in[state.edge_of_entry[entry]] < now.round:
        return
    found = first_from(indices, start, end, indices[entry])
    if found == end or indices[found] != indices[entry]:
        return
    first, second = state.edge_of_entry[entry], state.edge_of_entry[found]
    if not (_goes_before(state, now, first, edge) or _goes_before(state, now, second, edge)):
        _lose_triangle(state, now, queue, first)
        _lose_triangle(state, now, queue, second)


def _goes_before(state: State, now: Now, other: Integer, edge: Integer) -> bool:
    its_round = state.goes_in[other]
    return its_round < now.round or (its_round == now.round and other < edge)


def _lose_triangle(state: State, now: Now, queue: Queue, edge: Integer) -> None:
    if falls_to(state.triangles, edge, now.level):
        state.goes_in[edge] = now.round + 1
        push(queue, edge)
