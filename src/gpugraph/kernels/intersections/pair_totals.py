"""Rules that add up the terms of each pair's common neighbours.

The shorter row is cut into runs, and a visit merges one of those with the longer row.
"""

from typing import NamedTuple

from numpy import uint32 as u32

from gpugraph.kernels.frontier.operations import atomic_add
from gpugraph.kernels.frontier.types import Now, Queue, Row
from gpugraph.kernels.primitives.merging import next_common
from gpugraph.kernels.primitives.search import first_from
from gpugraph.kernels.primitives.types import Csr, Integer
from gpugraph.runtime.arrays import Array

IN_ROUNDS = True
PEELS = False
RUN = 32  # entries: longer runs need fewer searches, and shorter ones share out a hub better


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
    indptr, shorter = state.rows.indptr, state.shorter[pair]
    return u32(0), u32((indptr[shorter + 1] + RUN - 1 - indptr[shorter]) // RUN), shorter


def visit(
    state: State, now: Now, queue: Queue, pair: Integer, shorter: Integer, run: Integer
) -> None:
    indptr, indices = state.rows
    longer = state.longer[pair]
    entry = u32(indptr[shorter] + u32(run) * RUN)
    end = min(u32(entry + RUN), indptr[shorter + 1])
    total = 0.0
    if state.added_by_edge and longer != shorter:
        to_longer = first_from(indices, entry, end, longer)
        total = state.added_by_edge if to_longer < end and indices[to_longer] == longer else 0.0
    other, other_end = indptr[longer], indptr[longer + 1]
    while True:
        entry, other = next_common(indices, entry, end, other, other_end)
        if entry == end:
            break
        neighbour = indices[entry]
        if neighbour != shorter and neighbour != longer:  # which a loop would make common
            total += state.term[neighbour]
        entry, other = u32(entry + 1), u32(other + 1)
    if total:
        atomic_add(state.total, pair, total)
