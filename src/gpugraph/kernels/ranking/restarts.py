"""An iteration of personalised PageRank: its arrays, and what a vertex does on either device.

Each seed has a *column*, and up to 32 columns make a *group*. A vertex's values for a group lie
side by side, so one edge brings them all in a single cache line.
"""

from typing import NamedTuple

from numpy import float32 as f32
from numpy import float64 as f64
from numpy import uint32 as u32

from gpugraph.kernels.primitives.types import Csr, Flag, Integer, Number
from gpugraph.kernels.programs.types import LongRows
from gpugraph.runtime.arrays import Array

MAX_WIDTH = 32  # columns in a group
SUMS = 2  # for each column: the rank at vertices without an edge to take, and the total change
DANGLING, CHANGE = range(SUMS)


class Transitions(NamedTuple):
    """The graph, whose vertices may have been renumbered."""

    incoming: Csr
    share: Array | None  # of each entry: its share of its tail's weight. None without weights
    long_rows: LongRows
    out_degree: Array  # int32. With weights, it is 1 for any vertex that has an edge to take
    row: Array  # int32: each vertex's row in the user's graph


class Iteration(NamedTuple):
    """A vertex *sends* its rank, divided by any `out_degree`. Vertex n is a spare that sends 0."""

    seeds: Array  # int32[group, column]
    alpha: float
    tol: float
    sent: Array  # [group, vertex, column]
    next_sent: Array
    piece_sums: Array  # [group, piece of a long row, column]
    sums: Array  # float64[group, SUMS, column]
    next_sums: Array


class Column(NamedTuple):
    seed: Integer
    restart: Number  # the rank that returns to it
    has_settled: Flag  # and so changes no more, however long the other columns take


def rank_from(sent: Number, out_degree: Integer) -> Number:
    """Rounded as `sent` is, which mostly undoes the rounding of the division."""
    return f64(sent * type(sent)(max(out_degree, 1)))


def column_of(iteration: Iteration, group: Integer, column: Integer) -> Column:
    dangling, change = (
        iteration.sums[group, DANGLING, column],
        iteration.sums[group, CHANGE, column],
    )
    restart = iteration.alpha * dangling + (1 - iteration.alpha)
    return Column(u32(iteration.seeds[group, column]), restart, change < iteration.tol)


def share_at(share: Array | None, entry: Integer) -> Number:
    return f32(1) if share is None else share[entry]


def of_pieces(
    graph: Transitions, iteration: Iteration, group: Integer, column: Integer, vertex: Integer
) -> Number:
    """What comes in along a long row."""
    first_piece, total = graph.long_rows.first_piece, 0.0
    for piece in range(first_piece[vertex], first_piece[u32(u32(vertex) + 1)]):
        total += iteration.piece_sums[group, piece, column]
    return iteration.sent.dtype.type(total)


def next_sent_by(
    iteration: Iteration,
    column: Column,
    vertex: Integer,
    incoming: Number,
    old: Number,
    degree: Integer,
) -> Number:
    """What the vertex sends next, from what has come in and what it sent before."""
    rank = iteration.alpha * incoming + (column.restart if vertex == column.seed else 0.0)
    as_sent = iteration.sent.dtype.type
    return old if column.has_settled else as_sent(rank) / as_sent(max(degree, 1))
