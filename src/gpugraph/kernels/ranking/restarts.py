"""An iteration of personalised PageRank: its arrays, and what a vertex does on either device.

Each seed has a *column*, and up to 32 columns make a *group*. A vertex's values for a group lie
side by side, so one edge brings them all in a single cache line.
"""

from typing import NamedTuple

from numpy import float64 as f64

from gpugraph.kernels.primitives.types import Csr, Integer, Number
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


def rank_from(sent: Number, out_degree: Integer) -> Number:
    return f64(sent) * max(out_degree, 1)


def restart_of(iteration: Iteration, group: Integer, column: Integer) -> Number:
    """The rank that returns to the column's seed."""
    return iteration.alpha * iteration.sums[group, DANGLING, column] + (1 - iteration.alpha)


def has_settled(iteration: Iteration, group: Integer, column: Integer) -> bool:
    """If so, the column changes no more. So its answer does not depend on the other seeds."""
    return iteration.sums[group, CHANGE, column] < iteration.tol
